import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import surveyml
from benchmarks.verdict_scenarios import PREDICTORS, SCENARIOS, draw
from benchmarks.verdict_simulation import simulate
from surveyml.commands import document_of
from surveyml.errors import FitError
from surveyml.models import elastic_net
from surveyml.render.numbers import bounded
from surveyml.sections.verdict.paper import comparison_method
from surveyml.validation.gains import Gain
from surveyml.validation.verdict import Verdict

X, ENDS = ["age", "trust", "region"], ["gain", "low", "high"]


def test_gains_and_their_intervals_follow_the_stated_formulas(people):
    results = surveyml.compare(
        people, "score", X, weights="wt", cluster="school", strata="area", models="forest", importance="none"
    )
    y, w, gains = people.score, people.wt / people.wt.mean(), results.tables["gains"].set_index("model")
    z = (y - np.average(y, weights=w)) ** 2

    def gain_and_error(name):
        base, other = (results.live["fits"][each].held_out[:, 0] for each in ("regression", name))
        d = (y - base) ** 2 - (y - other) ** 2
        gain = (w * d).mean() / (w * z).mean()
        totals = (w * (d - gain * z) / (w * z).sum()).groupby([people.area, people.school]).sum()
        return gain, np.sqrt((totals.groupby("area").var() * 10).sum())

    gain, error = gain_and_error("forest")
    reach = stats.t.ppf(1 - 0.025 / 4, 40 - 4) * error
    assert list(gains.loc["forest", ENDS]) == pytest.approx(
        [gain, gain - reach, gain + 1.2 * reach], abs=1e-12
    )
    r2 = results.tables["scores"].query("part == 'cv' and metric == 'r2'").set_index("model").value
    gain, error = gain_and_error("stack")
    assert gain == pytest.approx(r2["stack"] - r2.regression)
    e = y - results.live["fits"]["stack"].held_out[:, 0]
    e, share = e - np.average(e, weights=w), w / w.sum()
    independent, kurtosis = (share @ e**2) * (share @ share), (share @ e**4) / (share @ e**2) ** 2
    clustered = ((share * e).groupby([people.area, people.school]).sum().groupby("area").var() * 10).sum()
    unit, design_effect = independent * max(kurtosis / 3, 1) / (share @ z), max(clustered / independent, 1)
    noise = np.array([2.25, 2.5]) * unit * (1 + design_effect) / 2
    below, above = stats.t.ppf(0.975, 36) * np.hypot(1.1 * error, noise)
    assert [results.summary[end] for end in ENDS] == pytest.approx(
        [gain, gain - below, max(gain, 0) + above], abs=1e-12
    )
    assert list(gains.loc["stack", ENDS]) == [results.summary[end] for end in ENDS]


@pytest.mark.parametrize(
    ("gain", "over_mean", "reading"),
    [
        ((0.001, 0.005), (0.1, 0.2), "ml_better"),
        ((-0.02, 0.009), (0.1, 0.2), "no_meaningful_gain"),
        ((-0.001, 0.02), (0.1, 0.2), "inconclusive"),
        ((0.02, 0.05), (-0.004, 0.004), "no_meaningful_gain"),
        ((0.02, 0.05), (-0.01, 0.02), "inconclusive"),
    ],
)
def test_the_stack_must_beat_both_the_regression_and_the_mean(gain, over_mean, reading):
    assert Verdict(*(Gain(np.mean(ends), *ends) for ends in (gain, over_mean)), True, 0.01).reading == reading


def test_the_rows_that_would_settle_it_follow_the_root_of_the_sample():
    verdict = Verdict(Gain(0.0, -0.02, 0.02), Gain(0.3, 0.2, 0.4), True, 0.01)
    assert verdict.growth_to_settle() == pytest.approx(4)


def answered(data, **options):
    result = surveyml.compare(data, "y", **{"folds": 5, "importance": "none", "jobs": 1} | options)
    return result.summary, document_of(result)


@pytest.mark.parametrize("seed", range(4))
def test_a_gain_over_a_regression_that_fits_noise_is_no_finding(seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {"y": random.normal(size=600), "place": [f"p{k}" for k in random.integers(31, size=600)]}
    )
    summary, document = answered(data, predictors="place", models="elastic_net")
    assert summary["gain"] > 0.02
    assert (summary["cause"], summary["verdict"] == "ml_better") == ("nothing_predicts", False)
    assert document.headline.startswith("Nothing predicts") and "no finding" in summary["text"]


@pytest.mark.parametrize(
    ("cause", "columns", "rows", "signal", "headline"),
    [
        ("overfitting", 70, 200, lambda x: x[:, 0], "The regression overfits"),
        ("missing_terms", 3, 600, lambda x: x[:, 0] ** 2 + x[:, 1], "The regression lacks a curve in x0"),
        ("flexible", 3, 900, lambda x: 2 * np.sign(x).prod(axis=1) + x[:, 0], "A flexible model finds more"),
    ],
)
def test_the_headline_names_where_the_gain_comes_from(cause, columns, rows, signal, headline):
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, columns))
    data = pd.DataFrame(x).add_prefix("x").assign(y=signal(x) + random.normal(size=rows))
    summary, document = answered(data, models=["elastic_net", "svm_rbf", "regression_plus"])
    assert (summary["verdict"], summary["cause"]) == ("ml_better", cause)
    assert document.headline.startswith(headline)


def test_an_open_question_leads_with_its_bound_and_the_rows_it_needs():
    summary, document = answered(draw("plain", 150, 0, np.random.default_rng(3))[0], models="svm_rbf")
    assert (summary["verdict"], summary["cause"]) == ("inconclusive", None)
    assert document.headline.startswith(f"No model adds more than {bounded(summary['high'])}")
    assert summary["rows_needed"] > 150 and "rows would settle" in summary["text"]


def test_a_real_gain_under_the_margin_is_called_too_small():
    data = draw("plain", 1000, 0.5, np.random.default_rng(3))[0]
    summary, document = answered(data, models="regression_plus", margin=0.5)
    assert summary["verdict"] == "ml_better" and document.headline.endswith("too small to matter")


def test_terms_that_most_folds_miss_are_not_ruled_out():
    data = draw("weak", 1000, SCENARIOS["weak"].bend, np.random.default_rng([94, 10, 3]))[0]
    summary = surveyml.compare(data, "y", models="regression_plus", importance="none", seed=3).summary
    without, with_terms = (
        smf.ols("y ~ " + " + ".join(terms).replace("^", "**"), data).fit().rsquared
        for terms in (PREDICTORS, [f"I({term})" if "^" in term else term for term in summary["refit_terms"]])
    )
    assert summary["gain"] < 0.002 and summary["high"] > with_terms - without > 0.008
    assert summary["verdict"] == "inconclusive"


def test_few_rows_for_each_slope_do_not_rule_out_a_gain_from_shrinkage():
    data = draw("yes/no", 300, 0, np.random.default_rng(0))[0]
    results = surveyml.compare(data, "y", models="forest", importance="none")
    r2 = results.tables["scores"].query("part == 'cv' and metric == 'r2'").set_index("model").value
    assert results.summary["high"] == pytest.approx(2 * stats.chi2(10 - 2).std() * (1 - r2["stack"]) / 300)
    assert results.summary["verdict"] == "inconclusive"


def test_a_small_simulation_keeps_its_error_rates():
    names, lean = ("plain", "binary", "weighted", "clustered", "copied"), ["elastic_net", "regression_plus"]
    null = pd.concat(simulate(name, 300, 0, 4, models=lean) for name in names)
    real = pd.concat(simulate(name, 1000, 1.3 * SCENARIOS[name].bend, 1, models=lean) for name in names)
    assert null.better.mean() <= 0.05
    assert pd.concat([null, real]).covered.mean() >= 0.93
    assert real.better.mean() >= 0.8


def test_copied_records_do_not_make_a_forest_look_better():
    data = draw("plain", 200, 0, np.random.default_rng(0))[0]
    results = surveyml.compare(data.loc[data.index.repeat(3)], "y", models="forest", importance="none")
    assert results.summary["verdict"] != "ml_better"
    assert "repeated_records" in set(results.tables["notes"].code)


def test_a_model_that_fails_keeps_its_row_and_its_reason(people, monkeypatch, tmp_path):
    def fail(training, grid):
        raise FitError("it did not converge")

    monkeypatch.setattr(
        elastic_net, "LEARNERS", (type(elastic_net.LEARNERS[0])("elastic_net", "elastic net", fail),)
    )
    results = surveyml.compare(people, "voted", X, models=["elastic_net", "forest"], folds=3, out=tmp_path)
    gains = results.tables["gains"].set_index("model")
    assert np.isnan(gains.gain.elastic_net)
    assert gains.reason.elastic_net == "it did not converge"
    assert results.summary["best"] == "forest"
    assert "it did not converge" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_category_seen_in_one_fold_is_named(people):
    people.loc[5, "region"] = "Islands"
    results = surveyml.compare(people, "voted", X, folds=3)
    assert "'rare answer 1' (1 row)" in results.tables["notes"].set_index("code").text.unseen_category
    assert results.tables["gains"].gain.notna().all()


def test_a_repeated_header_row_is_not_reported_as_repeated_records(people, tmp_path):
    header, *lines = people.to_csv(index=False).splitlines()
    (file := tmp_path / "joined.csv").write_text("\n".join([header, *lines[:100], header, *lines[100:]]))
    result = surveyml.compare(file, "score", ["age", "trust"], models=["elastic_net"], importance="none")
    assert "repeated_header" in set(result.tables["notes"]["code"])
    assert "repeated records" not in " ".join(comparison_method(result))
