from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.svm import SVC
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_fprime

import surveyml
from surveyml.models.regression import fit_regression
from surveyml.sections.effects.margins import Margins
from surveyml.sections.effects.scenarios import systematic_sample
from surveyml.sections.svm_planes.boundary import contour
from tests.support import training

ALONE = {"models": ["regression"], "folds": 2}


@pytest.fixture
def data(people):
    random = np.random.default_rng(2)
    return people.assign(
        event=(people.voted == "Yes") * 1,
        west=(people.region == "West") * 1,
        income=random.lognormal(size=len(people)),
        band=np.digitize(people.score, [-0.5, 1]),
    )


def effects(result, model="regression"):
    return result.tables["marginal_effects"].query("model == @model").set_index("variable")


def assert_matches(ours, estimates, errors):
    np.testing.assert_allclose(ours.estimate, estimates, rtol=1e-6)
    np.testing.assert_allclose(ours.se, errors, rtol=1e-6)


def test_logit_effects_match_statsmodels(data):
    names = ["age", "trust", "west"]
    theirs = smf.logit("event ~ age + trust + west", data).fit(disp=0, tol=1e-12).get_margeff(dummy=True)
    ours = effects(surveyml.compare(data, "event", names, **ALONE)).loc[names]
    assert_matches(ours, theirs.margeff, theirs.margeff_se)
    np.testing.assert_allclose(ours[["low", "high"]], theirs.conf_int(), rtol=1e-6)


def test_multinomial_effects_match_statsmodels(data):
    theirs = smf.mnlogit("band ~ age + trust", data).fit(disp=0, tol=1e-12).get_margeff()
    ours = effects(surveyml.compare(data, "band", ["age", "trust"], categorical=["band"], **ALONE))
    assert_matches(ours, theirs.margeff.ravel(), theirs.margeff_se.ravel())


def test_ordered_effects_match_statsmodels_probabilities(data):
    x = data[["age", "trust"]].to_numpy()
    fit = OrderedModel(data.band, x, distr="logit").fit(method="newton", disp=0, tol=1e-12)

    def slopes(parameters):
        up, down = (
            fit.model.predict(parameters, x + np.array([0, step])).mean(axis=0) for step in (1e-4, -1e-4)
        )
        return (up - down) / 2e-4

    gradient = approx_fprime(fit.params.to_numpy(), slopes, 1e-4, centered=True)
    ours = effects(surveyml.compare(data, "band", ["age", "trust"], ordered=True, **ALONE)).loc["trust"]
    np.testing.assert_allclose(ours.estimate, slopes(fit.params.to_numpy()), atol=1e-6)
    np.testing.assert_allclose(
        ours.se, np.sqrt(np.diag(gradient @ fit.cov_params().to_numpy() @ gradient.T)), atol=1e-6
    )


def test_effects_run_through_powers_logs_and_interactions(data):
    terms = ["age", "age^2", "log(income)", "trust", "region", "trust:region"]
    ours = effects(surveyml.compare(data, "score", terms, reference={"region": "North"}, **ALONE))
    model = smf.ols("score ~ age + I(age**2) + np.log(income) + trust * region", data)
    south, west = ((data.region == name).mean() for name in ("South", "West"))
    contrasts = [
        {"age": 1, "I(age ** 2)": 2 * data.age.mean()},
        {"np.log(income)": (1 / data.income).mean()},
        {"region[T.South]": 1, "trust:region[T.South]": data.trust.mean()},
        {"region[T.West]": 1, "trust:region[T.West]": data.trust.mean()},
        {"trust": 1, "trust:region[T.South]": south, "trust:region[T.West]": west},
    ]
    matrix = pd.DataFrame(contrasts, columns=model.exog_names).fillna(0).to_numpy()
    assert_matches(ours, *(getattr(model.fit().t_test(matrix), name) for name in ("effect", "sd")))
    np.testing.assert_allclose(ours.robust_se, model.fit(cov_type="HC3").t_test(matrix).sd, rtol=1e-6)


def test_effects_and_curves_are_weighted(data):
    result = surveyml.compare(data, "event", ["age", "trust"], weights="wt", cluster="school", **ALONE)
    fit = smf.glm("event ~ age + trust", data, family=sm.families.Binomial(), var_weights=data.wt).fit(
        tol=1e-12
    )
    slope = np.average(fit.mu * (1 - fit.mu), weights=data.wt) * fit.params["trust"]
    assert effects(result).estimate["trust"] == pytest.approx(slope, rel=1e-6)
    curve = result.tables["effect_curves"].query("variable == 'age'")
    means = [np.average(fit.predict(data.assign(age=age)), weights=data.wt) for age in curve.x]
    np.testing.assert_allclose(curve.prediction, means, rtol=1e-6)


def test_a_straight_line_has_its_design_based_coefficient_as_its_effect(data):
    result = surveyml.compare(data, "score", ["age", "trust"], weights="wt", cluster="school", **ALONE)
    columns = ["estimate", "se", "low", "high"]
    coefficients = result.tables["coefficients"].set_index("term").loc[["age", "trust"], columns]
    np.testing.assert_allclose(effects(result)[columns], coefficients, rtol=1e-6)


def test_a_collinear_variable_has_no_effect_to_report(data):
    result = surveyml.compare(data.assign(twice=2 * data.age), "event", ["age", "twice"], **ALONE)
    assert effects(result).estimate.isna().to_dict() == {"age": False, "twice": True}


@pytest.mark.parametrize("kind", ["nominal", "ordered"])
def test_gradients_hold_when_a_class_is_absent(kind):
    data = training(classes=4, weighted=True)
    schema = replace(data.schema, outcome=replace(data.schema.outcome, kind=kind))
    rows = data.rows.take(data.rows.outcome != 1)
    fit = fit_regression(schema, rows)
    numerical = approx_fprime(
        fit.parameters, lambda at: Margins(replace(fit, parameters=at), rows).at(4, 2.0).value, centered=True
    )
    np.testing.assert_allclose(Margins(fit, rows).at(4, 2.0).gradient, numerical, atol=1e-8)


def test_a_few_rows_stand_for_the_weighted_sample():
    rows = training(5000).rows
    rows = replace(rows, weights=np.exp(rows.values[:, 0]))
    few = systematic_sample(rows, 200, rows.outcome)
    assert few.outcome.mean() == pytest.approx(np.average(rows.outcome, weights=rows.weights), abs=0.02)


def test_flexible_models_show_the_planted_curve_and_interaction():
    random = np.random.default_rng(3)
    a, b, noise = random.normal(size=(3, 1200))
    d = random.integers(2, size=1200)
    data = pd.DataFrame({"a": a, "b": b, "d": d, "y": a + a**2 + 2 * b * d + 0.3 * noise})
    result = surveyml.compare(
        data, "y", models=["regression_plus", "tree", "boosting"], folds=2, importance="all"
    )
    for model, roughness in (("regression_plus", 0.15), ("boosting", 0.5)):
        np.testing.assert_allclose(
            effects(result, model).estimate[["a", "b"]], [1 + 2 * a.mean(), 2 * d.mean()], atol=0.1
        )
        curve = result.tables["effect_curves"].query("model == @model and variable == 'a'")
        np.testing.assert_allclose(curve.prediction, curve.x + curve.x**2, atol=roughness)
    lines = (
        result.tables["interaction_curves"].query("variable == 'b' and by == 'd'").groupby(["model", "by_x"])
    )
    slopes = {key: np.polyfit(line.x, line.prediction, 1)[0] for key, line in lines}
    assert slopes["regression", 0] == pytest.approx(slopes["regression", 1])
    assert [slopes["stack", x] for x in (0, 1)] == pytest.approx([0, 2], abs=0.1)


def test_a_contour_follows_a_circle():
    axis = np.linspace(-2, 2, 41)
    segments = contour(axis, axis, axis[:, None] ** 2 + axis**2 - 1.1)
    np.testing.assert_allclose(np.hypot(*segments.reshape(-1, 2).T), 1.1**0.5, atol=0.003)
    assert np.hypot(*(segments[:, :2] - segments[:, 2:]).T).sum() == pytest.approx(
        2 * np.pi * 1.1**0.5, rel=0.01
    )


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("event", [0, 1])
def test_boundary_margins_and_support_vectors_match_libsvm(data, kernel, event):
    name, x = f"svm_{kernel}", data[["income", "trust"]].to_numpy()
    settings = {f"{name}.C": 1} | ({f"{name}.gamma": 0.3} if kernel == "rbf" else {})
    result = surveyml.compare(
        data, "event", ["income", "trust"], event=event, models=[name], set=settings, folds=2
    )
    theirs = SVC(kernel=kernel, gamma=0.3, tol=1e-6).fit((x - x.mean(0)) / x.std(0), data.event == event)
    lines = result.tables["svm_lines"]
    assert set(lines.level) == {-1, 0, 1}
    decisions = theirs.decision_function((lines[["x", "y"]].to_numpy() - x.mean(0)) / x.std(0))
    np.testing.assert_allclose(decisions, lines.level, atol=0.02)
    assert result.tables["svm_points"].supports.sum() == pytest.approx(len(theirs.support_), abs=1)
