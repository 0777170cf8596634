from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from surveyml.errors import FitError
from surveyml.inference.variance import estimate
from surveyml.models.regression import fit_regression
from tests.regressions import answers, arrays, fit_statistics, of_survey, survey
from tests.support import training

DESIGN = {"weights": "weight", "strata": "stratum", "cluster": "psu", "fpc": "schools"}
KINDS = [(0, "numeric"), (2, "binary"), (4, "nominal"), (4, "ordered")]


def sample(classes, kind, **options):
    made = training(classes=classes, **options)
    return replace(made.schema, outcome=replace(made.schema.outcome, kind=kind)), made.rows


@pytest.mark.parametrize(
    ("name", "outcome", "options"),
    [
        ("ordered", "rating", {"ordered": True}),
        ("ordered_design", "rating", {"ordered": True} | DESIGN),
        ("multinomial", "party", {}),
        ("multinomial_design", "party", DESIGN),
    ],
)
def test_several_classes_match_r(name, outcome, options):
    expected, result = answers("classes")[name], of_survey(outcome, **options)
    table = result.tables["coefficients"]
    assert_allclose(table["estimate"], expected["estimate"], atol=1e-6, rtol=0)
    assert_allclose(table["se"], expected["se"], rtol=1e-6)
    if "deviance" in expected:
        assert fit_statistics(result)["deviance"] == pytest.approx(expected["deviance"], rel=1e-9)
    if "df" in expected:
        assert set(table["df"]) == {expected["df"]}


@pytest.mark.parametrize("name", ["firth_quasi", "firth_complete", "firth_multinomial"])
def test_firth_matches_a_direct_maximisation_in_r(name):
    data = survey()[:60]
    party = data["party"].mask((data["female"] == 1) & (data["party"] == "Red"), "Blue")
    outcome = {
        "firth_quasi": data["voted"] | data["female"],
        "firth_complete": data["trust"] > 0,
        "firth_multinomial": party.map({"Blue": 0, "Green": 1, "Red": 2}),
    }[name].to_numpy(float)
    fit = fit_regression(*arrays(data[["trust", "female"]], outcome, None, "nominal", int(outcome.max()) + 1))
    assert fit.separation is not None
    assert_allclose(fit.estimates, answers("classes")[name], atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize(("classes", "kind"), KINDS)
def test_no_terms_predict_the_weighted_mean(classes, kind):
    schema, rows = sample(classes, kind, weighted=True)
    predicted = fit_regression(schema, rows, terms=()).model.predict(rows.values[:1])
    assert_allclose(predicted[0], np.average(schema.targets(rows.outcome), axis=0, weights=rows.weights))


@pytest.mark.parametrize(("classes", "kind"), KINDS)
def test_whole_weights_equal_repeated_rows(classes, kind):
    schema, rows = sample(classes, kind)
    counts = np.random.default_rng(0).integers(1, 4, len(rows))
    weighted = fit_regression(schema, replace(rows, weights=counts * 1.0))
    repeated = fit_regression(schema, rows.take(np.arange(len(rows)).repeat(counts)))
    assert_allclose(weighted.estimates, repeated.estimates, atol=1e-9)


@pytest.mark.parametrize(("classes", "kind"), KINDS)
def test_a_collinear_column_changes_no_prediction(classes, kind):
    schema, rows = sample(classes, kind)
    rows.values[:, 2] = 3 * rows.values[:, 0] - rows.values[:, 3] + 1e4
    order = [schema.terms[index] for index in (0, 3, 2, 1, 4)]
    fit, without = fit_regression(schema, rows, order), fit_regression(schema, rows, order[:2] + order[3:])
    assert fit.dropped == ["c"]
    assert_allclose(fit.model.predict(rows.values), without.model.predict(rows.values), atol=1e-9)


@pytest.mark.parametrize("kind", ["nominal", "ordered"])
@pytest.mark.parametrize("absent", [[0], [1], [3], [0, 2]])
def test_a_class_absent_from_training_gets_no_probability(kind, absent):
    schema, rows = sample(4, kind)
    kept = rows.take(~np.isin(rows.outcome, absent))
    predicted = fit_regression(schema, kept).model.predict(kept.values)
    assert_allclose(predicted.sum(axis=1), 1)
    assert not predicted[:, absent].any()
    assert_allclose(predicted.mean(axis=0), schema.targets(kept.outcome).mean(axis=0), atol=0.01)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_quick_approach_of_large_samples_ends_at_the_maximum(classes):
    schema, rows = sample(classes, "nominal", rows=20_000)
    fit = fit_regression(schema, rows)
    theirs = sm.MNLogit(rows.outcome, sm.add_constant(fit.basis.matrix(rows.values))).fit(disp=False)
    assert_allclose(fit.estimates, theirs.params.T.ravel(), rtol=1e-8)
    assert_allclose(estimate(fit).linear(fit.transform).se, theirs.bse.T.ravel(), rtol=1e-8)


def test_one_class_of_several_is_a_failed_fit():
    schema, rows = sample(3, "nominal")
    with pytest.raises(FitError, match="only one class"):
        fit_regression(schema, rows.take(rows.outcome == 1))


def test_a_fold_without_events_predicts_small_probabilities():
    schema, rows = sample(2, "binary")
    predicted = fit_regression(schema, rows.take(rows.outcome == 0)).model.predict(rows.values)
    assert predicted.min() > 0
    assert np.median(predicted) < 0.05


@pytest.mark.parametrize(("classes", "kind"), KINDS)
def test_the_saved_form_gives_the_fitted_deviance(classes, kind):
    schema, rows = sample(classes, kind, weighted=True)
    rows.values[:, 0] = 2000 + 10 * rows.values[:, 0]
    fit = fit_regression(schema, rows)
    predicted = fit.model.predict(rows.values)
    if classes:
        every = np.column_stack([1 - predicted, predicted]) if classes == 2 else predicted
        losses = -2 * np.log(every[np.arange(len(rows)), rows.outcome.astype(int)])
    else:
        losses = (rows.outcome - predicted[:, 0]) ** 2
    assert rows.weights @ losses == pytest.approx(fit.deviance)
