import numpy as np
import pandas as pd
import pytest

import surveyml
from benchmarks.accuracy.explanations import SLOPE, corrected, removed
from surveyml.commands import compare

ALONE = {"models": ["regression"], "folds": 2, "importance": "none"}
SCALE = {"scale": {"trust": "q1,q2,q3"}}


def measured(rows=1500, seed=0):
    """`x` has a reliability of .7, and the mean of the three items one of .75."""
    random = np.random.default_rng(seed)
    true, control, noise, *errors = random.normal(size=(7, rows))
    control += 0.5 * true
    data = pd.DataFrame({f"q{i}": true + errors[i] for i in (1, 2, 3)})
    latent = true + 0.5 * control + random.logistic(size=rows)
    return data.assign(
        x=true + errors[0] * (3 / 7) ** 0.5,
        control=control,
        y=true + 0.5 * control + noise,
        bent=true + 0.5 * true**2 + 0.5 * noise,
        band=np.digitize(latent, [-1, 1]),
        group=random.choice(["a", "b", "c"], rows),
        size=random.lognormal(size=rows),
        w=random.gamma(4, size=rows),
    )


def simex(result):
    return result.tables["simex"].set_index("term")


@pytest.mark.parametrize("kind", ["numeric", "binary"])
def test_simex_removes_most_of_a_known_attenuation(kind):
    frame = pd.DataFrame([corrected(kind, 0.6, 2_000, seed) for seed in range(10)])
    assert removed(frame, "estimate") == pytest.approx(1, abs=0.15)
    assert 0.4 < removed(frame, "quadratic") < 0.7
    assert ((frame.low < SLOPE) & (frame.high > SLOPE)).sum() >= 9


def test_least_squares_agrees_with_the_errors_in_variables_formula():
    data = measured()
    result = surveyml.compare(data, "y", ["x", "control"], reliability={"x": 0.7}, weights="w", **ALONE)
    moments = np.cov(data[["x", "control", "y"]].T, aweights=data.w)
    moments[0, 0] *= 0.7
    expected = np.linalg.solve(moments[:2, :2], moments[:2, 2])
    np.testing.assert_allclose(simex(result).estimate[["x", "control"]], expected, rtol=1e-8)


def test_a_curve_is_recovered():
    result = surveyml.compare(measured(8000), "bent", ["x", "x^2"], reliability={"x": 0.7}, **ALONE)
    assert simex(result).uncorrected["x^2"] < 0.3
    np.testing.assert_allclose(simex(result).estimate[["x", "x^2"]], [1, 0.5], atol=0.06)


@pytest.mark.parametrize("options", [{"ordered": True}, {"categorical": ["band"]}])
def test_several_classes_are_corrected_towards_the_fit_without_error(options):
    data = measured(5000)
    data["true"] = np.random.default_rng(0).normal(size=5000)
    result = surveyml.compare(data, "band", ["x", "control"], reliability={"x": 0.7}, **options, **ALONE)
    exact = surveyml.compare(data, "band", ["true", "control"], **options, **ALONE).tables["coefficients"]
    found, target = simex(result).loc[["x"]], exact.query("term == 'true'").estimate.to_numpy()
    assert (abs(found.estimate - target) < 0.25 * abs(found.uncorrected - target)).all()


def test_without_error_the_standard_errors_are_the_sandwich_ones():
    options = {"weights": "w", "ordered": True, "reliability": {"x": 1 - 1e-9}}
    result = surveyml.compare(measured(400), "band", ["x", "control"], **options, **ALONE)
    columns = ["estimate", "se"]
    np.testing.assert_allclose(simex(result)[columns], result.tables["coefficients"][columns], rtol=1e-5)


def test_a_scale_is_corrected_by_its_alpha_only_when_asked():
    assert "simex" not in surveyml.compare(measured(), "y", ["trust", "control"], **SCALE, **ALONE).tables
    result = surveyml.compare(
        measured(), "y", ["trust", "control"], reliability={"trust": "alpha"}, **SCALE, **ALONE
    )
    assert result.tables["reliabilities"].reliability.item() == result.tables["scale_items"].alpha[0]
    assert simex(result).low["trust"] < 1 < simex(result).high["trust"]
    exact = surveyml.compare(
        measured(), "y", ["trust", "control"], reliability={"trust": 1}, **SCALE, **ALONE
    )
    assert "simex" not in exact.tables


def test_added_error_lowers_the_fit_and_moves_importance_to_a_correlate():
    options = {"reliability": {"trust": "alpha"}, "models": ["regression_plus"], "folds": 3}
    result = surveyml.compare(measured(), "y", ["trust", "control"], **SCALE, **options)
    scores = result.tables["error_scores"].query("model == 'regression'")
    assert scores.held_out_r2.iloc[0] == result.tables["models"].held_out_r2[0]
    assert scores.verdict.iloc[0] == result.summary["verdict"]
    assert (np.diff(scores.held_out_r2) < 0).all()
    worth = result.tables["error_importance"].query("model == 'regression'")
    steps = worth.pivot(index="added", columns="variable", values="r2_change").diff().dropna()
    assert (steps.trust < 0).all()
    assert (steps.control > 0).all()


def test_a_reliability_that_the_data_contradict_gives_a_caution_and_no_figures():
    result = surveyml.compare(measured(), "y", ["x", "q1", "q2"], reliability={"x": 0.2}, **ALONE)
    assert "simex" not in result.tables
    assert "too low for these data" in result.tables["notes"].query("code == 'simex_failed'").text.item()


@pytest.mark.parametrize(
    ("reliability", "message"),
    [
        ({"contrl": 0.8}, "not among the predictors. Did you mean 'control'"),
        ({"y": 0.8}, "that is the outcome"),
        ({"group": 0.8}, "read as categories"),
        ({"size": 0.8}, r"log\(size\) is undefined"),
        ({"x": "alpha"}, "only a scale= has an alpha. Give a value, as in x=0.8"),
    ],
)
def test_a_bad_reliability_is_refused_before_fitting(reliability, message, monkeypatch):
    monkeypatch.setattr(compare, "make_plan", None)
    with pytest.raises(surveyml.InputError, match=message):
        surveyml.compare(measured(200), "y", ["x", "control", "group", "log(size)"], reliability=reliability)
