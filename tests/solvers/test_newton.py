import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, linprog

from surveyml.models.regression import fit_regression
from surveyml.solvers.conditioning import condition
from surveyml.solvers.firth import firth, penalised
from surveyml.solvers.logit import Logit
from surveyml.solvers.newton import Separated, maximise
from surveyml.solvers.ordered import OrderedLogit, with_pseudo_observations
from tests.regressions import arrays


def small_problem(seed, kind):
    """Few rows, rare dummies and strong effects, so that about half are separated."""
    random = np.random.default_rng(seed)
    rows, classes = random.integers(15, 70), 2 if kind == "binary" else 3
    values = np.column_stack(
        [random.normal(size=rows), random.integers(1, 6, rows), random.random((rows, 2)) < 0.15]
    )
    weights = random.gamma(2, size=rows) / 2 if seed % 2 else np.ones(rows)
    matrix = condition(np.column_stack([np.ones(rows), values]), weights, True).matrix
    index = matrix @ random.normal(size=matrix.shape[1]) * random.choice([0.2, 1, 5]) + random.logistic(
        size=rows
    )
    outcome = np.digitize(index, np.quantile(index, np.arange(1, classes) / classes))
    if kind == "ordered":
        return OrderedLogit(matrix[:, 1:], outcome, weights, classes - 1)
    return Logit(matrix, outcome, weights, classes - 1)


def separable(likelihood):
    """Konis's linear programme: can some margins rise while none falls?"""
    margins = np.column_stack([likelihood.margins(unit).ravel() for unit in np.eye(len(likelihood.start()))])
    return linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1)).fun < -1e-6


@pytest.mark.parametrize("kind", ["binary", "multinomial", "ordered"])
def test_separation_is_found_exactly_when_a_linear_programme_finds_it(kind):
    verdicts = []
    for seed in range(60):
        likelihood = small_problem(seed, kind)
        verdicts.append(isinstance(maximise(likelihood), Separated))
        assert verdicts[-1] == separable(likelihood), seed
        if verdicts[-1]:
            found = with_pseudo_observations(likelihood) if kind == "ordered" else firth(likelihood)
            assert np.abs(found).max() < 100
            assert kind == "ordered" or np.abs(penalised(likelihood, found).gradient).max() < 1e-7
    assert 10 < sum(verdicts) < 55


@pytest.mark.parametrize("kind", ["binary", "multinomial", "ordered"])
def test_derivatives_agree_with_differences(kind):
    likelihood = small_problem(3, kind)
    at = likelihood.start() + 0.1
    point = likelihood.at(at)
    assert_allclose(approx_fprime(at, lambda b: -likelihood.at(b).deviance / 2), point.gradient, atol=1e-4)
    assert_allclose(approx_fprime(at, lambda b: -likelihood.at(b).gradient), point.information, atol=1e-4)
    assert_allclose(likelihood.scores(at).sum(axis=0), point.gradient, atol=1e-10)


@pytest.mark.parametrize("far", [1e2, 1e4, 1e6])
def test_one_far_row_is_not_separation(far):
    random = np.random.default_rng(0)
    x = np.append(random.normal(size=200), far)
    outcome = (x + random.logistic(size=201) > 0).astype(int)
    columns = condition(np.column_stack([np.ones(201), x]), np.ones(201), True)
    with_it = maximise(Logit(columns.matrix, outcome, np.ones(201)))
    without = maximise(Logit(np.column_stack([np.ones(200), x[:-1]]), outcome[:-1], np.ones(200)))
    assert_allclose(columns.transform @ with_it.parameters, without.parameters, rtol=1e-5)


@pytest.mark.parametrize("events", [[1], [1, 0], [1, 1, 0], [0], [1, 1]])
@pytest.mark.parametrize(("rate", "weight"), [(0.002, 1), (0.02, 0.05), (0.995, 5)])
def test_a_tiny_category_beside_a_rare_outcome_is_judged_rightly(events, rate, weight):
    random, rows = np.random.default_rng(0), 20_000
    values = np.column_stack([random.normal(size=(rows, 4)), np.arange(rows) < len(events)])
    outcome = np.log(rate / (1 - rate)) + values[:, 0] + random.logistic(size=rows) > 0
    outcome[: len(events)] = events
    fit = fit_regression(*arrays(values, outcome, classes=2, weights=np.where(values[:, 4], weight, 1.0)))
    assert np.flatnonzero(fit.ruled_out).tolist() == ([] if len(set(events)) > 1 else [0, 1][: len(events)])
    assert np.abs(fit.estimates).max() < 15


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table():
    matrix = np.array([[1.0, 0], [1, 0], [1, 1]])
    found = firth(Logit(matrix, np.array([0, 1, 1]), np.array([7.0, 3, 12])))
    assert_allclose(found, [np.log(3.5 / 7.5), np.log(12.5 / 0.5 * 7.5 / 3.5)], rtol=1e-8)


@pytest.mark.parametrize(("classes", "separated"), [(2, False), (2, True), (3, True)])
def test_sparse_columns_give_the_fit_of_dense_ones(monkeypatch, classes, separated):
    random = np.random.default_rng(0)
    values = np.column_stack([random.integers(12, size=(900, 2)), random.normal(size=900)])
    outcome = np.digitize(values[:, 2] + random.logistic(size=900), [0, 1][: classes - 1])
    outcome[(values[:, 0] == 5) & separated] = 0
    given = arrays(
        values,
        outcome,
        ["factor(x0)", "factor(x1)", "x2", "x0"],
        "nominal",
        classes,
        random.gamma(4, size=900),
    )
    dense = fit_regression(*given)
    monkeypatch.setattr("surveyml.solvers.logit._WORTH_COMPILING", 0)
    sparse = fit_regression(*given)
    assert sparse.likelihood.on_sparse_columns()
    assert sparse.dropped == ["x0"]
    assert_allclose(sparse.estimates, dense.estimates, atol=1e-8)
    assert sparse.ruled_out.any() == separated
    assert (sparse.ruled_out == dense.ruled_out).all()
