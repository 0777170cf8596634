import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import surveyml
from surveyml.commands.compare import document
from surveyml.errors import InputError
from tests.regressions import answers, assert_like_r, extended, fit_statistics, notes, of_survey

R = answers("replicates")
DESIGN = {"weights": "weight", "strata": "stratum", "cluster": "psu"}
KINDS = ["poisson", "negative_binomial"]
ALONE = {"models": ["regression"], "folds": 2, "importance": "none", "jobs": 1}


def visits(rows=400, theta=None, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    mean = np.exp(0.3 + 0.5 * x) * (1 if theta is None else random.gamma(theta, 1 / theta, rows))
    return pd.DataFrame({"y": random.poisson(mean), "x": x, "z": z})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("design", [{}, DESIGN])
def test_counts_match_r(kind, design):
    result = of_survey("visits", data=extended(), counts=kind, **design)
    expected, table = R[f"{kind}_design" if design else kind], result.tables["coefficients"]
    assert_like_r(result, expected)
    assert_allclose(table["rate_ratio"], np.exp(expected["estimate"]), rtol=1e-6)
    for name in expected.keys() - {"estimate", "se", "df", "region_p"}:
        assert fit_statistics(result)[name] == pytest.approx(expected[name], rel=1e-6)


def test_counts_with_too_little_variance_make_the_negative_binomial_poisson():
    data = extended().assign(visits=lambda data: data["rating"])
    poisson, negative = (of_survey("visits", data=data, counts=kind).tables["coefficients"] for kind in KINDS)
    assert_allclose(negative["estimate"], poisson["estimate"])
    assert_allclose(negative["robust_se"], poisson["se"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_category_of_zeros_is_named_and_keeps_a_finite_estimate(kind):
    data = extended()
    data.loc[::40, ["region", "visits"]] = ["Abroad", 0]
    result = of_survey("visits", data=data, counts=kind)
    assert "region (Abroad): the count is always zero for 12 rows" in notes(result, "separation")[0]
    row = result.tables["coefficients"].set_index("level").loc["Abroad"]
    assert -6 < row["estimate"] < -2 < 1 < row["se"] < 2


@pytest.mark.parametrize(
    ("kind", "theta", "status"), [("poisson", None, "ok"), ("poisson", 1, "handled"), (KINDS[1], 1, "ok")]
)
def test_the_dispersion_is_checked(kind, theta, status):
    checks = surveyml.compare(visits(theta=theta), "y", counts=kind, **ALONE).tables["assumptions"]
    assert checks.set_index("check").loc["dispersion", "status"] == status


@pytest.mark.parametrize("kind", KINDS)
def test_a_count_gets_all_that_a_number_gets(kind):
    data = visits(200, 2)
    data.loc[::9, "z"] = np.nan
    options = {"models": ["elastic_net", "regression_plus"], "folds": 2, "jobs": 1, "quantiles": [0.5]}
    options |= {"missing": "median", "draws": 2, "reliability": {"x": 0.8}, "learning_curve": True}
    count, number = (surveyml.compare(data, "y", counts=counts, **options) for counts in (kind, None))
    assert number.tables.keys() - count.tables.keys() <= {"side_by_side"}
    assert (count.predict(data, "regression")["prediction"] > 0).all()
    tables = [block for chapter in document(count).sections for block in chapter.blocks]
    main = next(block for block in tables if getattr(block, "key", "") == "coefficients")
    assert main.title.lower().startswith(kind.replace("_", " "))
    assert "Rate ratio" in main.columns


def test_the_marginal_effect_is_the_slope_times_the_mean_count():
    data = visits()
    tables = surveyml.compare(data, "y", ["x"], counts="poisson", **ALONE).tables
    slope = tables["coefficients"]["estimate"].iloc[1]
    assert tables["marginal_effects"]["estimate"].item() == pytest.approx(slope * data["y"].mean())


def test_a_skewed_count_gets_a_note_and_a_measure_does_not():
    data = visits(theta=1)
    assert "--counts poisson" in notes(surveyml.compare(data, "y", **ALONE), "looks_like_count")[0]
    assert not notes(surveyml.compare(data, "x", **ALONE), "looks_like_count")


@pytest.mark.parametrize(("outcome", "found"), [("score", "holds"), ("party", "holds words")])
def test_other_outcomes_are_refused_as_counts(outcome, found):
    with pytest.raises(InputError, match=f"whole numbers from 0, but {outcome} {found}"):
        of_survey(outcome, counts="poisson")
