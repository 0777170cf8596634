import numpy as np
import pytest
from scipy import stats

import surveyml
from surveyml.commands import document_of
from tests.regressions import survey
from tests.sections.by_r import ANSWERS, DESIGN, compared

X = ["age", "trust"]


@pytest.mark.parametrize("outcome", ["score", "voted"])
def test_the_groups_and_their_difference_match_r(outcome):
    tables, expected = (
        compared(outcome, predictors=X, by="female", **DESIGN).tables,
        ANSWERS[outcome]["groups"],
    )
    for (_, own), theirs in zip(tables["coefficients_by"].groupby("group"), expected["each"], strict=True):
        for column, values in theirs.items():
            np.testing.assert_allclose(own[column], values, rtol=1e-6, atol=1e-12)
    statistic = tables["differences_by"].set_index("term").statistic.trust
    assert statistic == pytest.approx(expected["trust_difference"], rel=1e-6)


def test_without_a_design_the_difference_is_the_usual_z_test():
    tables = compared("voted", predictors=[*X, "female"], by="female").tables
    trust = tables["coefficients_by"].query("term == 'trust'")
    z = trust.estimate.diff().iloc[1] / np.hypot(*trust.se)
    assert tables["differences_by"].set_index("term").p.trust == pytest.approx(2 * stats.norm.sf(abs(z)))
    assert "female" not in set(tables["coefficients_by"].whole_term)


def test_a_group_that_the_model_serves_badly_shows_its_bias_and_gain(tmp_path):
    data = survey()
    data["score"] += (data.female == 1) * (3 + 2 * data.trust**2)
    result = compared(
        "score", data, predictors=X, by="female", models="regression_plus", out=tmp_path, format="docx"
    )
    errors = result.live["fits"]["regression"].held_out[:, 0] - data.score
    bias = result.tables["scores_by"].query("model == 'regression' and metric == 'bias'")
    assert list(bias.value) == pytest.approx(list(errors.groupby(data.female).mean()))
    r2 = result.tables["scores_by"].query("metric == 'r2'").set_index(["model", "group"]).value
    gains = result.tables["gains_by"].query("model == 'stack'")
    assert list(gains.gain) == pytest.approx(list(r2["stack"] - r2["regression"]))
    text = " ".join(block.text for block in document_of(surveyml.load(tmp_path)).sections[0].blocks)
    assert "predicted too low for 1" in text


def test_coefficients_that_mean_different_things_are_not_compared():
    data = survey()
    data = data[~((data.female == 1) & (data.region == "East"))]
    options = {"predictors": ["spline(age)", "trust", "region"], "reference": {"region": "East"}}
    assert list(compared("score", data, by="female", **options).tables["differences_by"].term) == ["trust"]


@pytest.mark.parametrize(
    ("outcome", "options"),
    [("party", {"missing": "median", "draws": 3}), ("rating", {"ordered": True, "holdout": 0.3})],
)
def test_a_tiny_group_is_named_and_shows_no_figures(outcome, options):
    data = survey().assign(trust=lambda frame: frame.trust.mask(frame.index % 7 == 0))
    data["kind"] = np.where(data.index % 60 == 1, "rare", np.where(data.female == 1, "women", "men"))
    result = compared(outcome, data, predictors=X, by="kind", **options)
    assert (
        set(result.tables["coefficients_by"].group)
        == set(result.tables["scores_by"].group)
        == {"men", "women"}
    )
    assert "'rare'" in result.tables["notes"].set_index("code").text.group_failed
    assert any(block.key.startswith("coefficients_by") for block in document_of(result).sections[1].blocks)


def test_a_group_that_one_weight_carries_has_no_regression():
    data = survey()
    data["small"] = np.arange(len(data)) < 25
    data["w"] = np.where(data.small & (np.arange(len(data)) > 0), 1e-4, 1)
    tables = compared("score", data, predictors=X, by="small", weights="w").tables
    assert "effective size of 1.0" in tables["notes"].set_index("code").text.group_failed
