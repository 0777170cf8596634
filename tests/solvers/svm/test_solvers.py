import threading

import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from surveyml.errors import Cancelled
from surveyml.runtime.workers import Workers
from surveyml.solvers.svm.exact import Exact
from surveyml.solvers.svm.interior_point import Plane
from surveyml.solvers.svm.kernels import Kernel
from surveyml.solvers.svm.low_rank import Approximation, LowRank
from surveyml.solvers.svm.problem import Problem, Start
from surveyml.solvers.svm.search import TOLERANCE

RADIAL = Kernel("rbf", 0.2)
SPACES = {
    "exact": lambda points, memory=1e9: Exact(RADIAL, points, memory),
    "low rank": lambda points, memory=1e9: LowRank(RADIAL, points, memory, Approximation()),
    "linear": Plane,
}
TASKS = pytest.mark.parametrize("classes", [True, False], ids=["classes", "numbers"])


def sample(rows, classes, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(rows, 5))
    outcome = (points[:, 0] + points[:, 1] * points[:, 2] + random.normal(size=rows)) / 1.7
    return points, np.sign(outcome) if classes else outcome, random.gamma(4, 0.25, rows)


def problem_of(outcome, costs, classes):
    return Problem.classification(outcome, costs) if classes else Problem.regression(outcome, costs, 0.1)


def libsvm(classes, **options):
    return SVC(tol=1e-5, **options) if classes else SVR(tol=1e-5, epsilon=0.1, **options)


def dual(problem, matrix, beta):
    return problem.targets @ beta - problem.epsilon * np.abs(beta).sum() - beta @ matrix @ beta / 2


@TASKS
@pytest.mark.parametrize("name", ["rbf", "laplace", "poly", "spline"])
def test_the_dual_objective_matches_libsvm_cold_and_along_a_path(name, classes):
    points, outcome, weights = sample(600, classes)
    kernel = Kernel(name, 0.1, 2, 1.0)
    space, matrix, start = Exact(kernel, points, 1e9), kernel.matrix(points, points).astype(float), None
    for cost in (0.05, 0.5, 5.0):
        problem = problem_of(outcome, cost * weights, classes)
        peer = libsvm(classes, kernel="precomputed", C=cost).fit(matrix, outcome, sample_weight=weights)
        beta = np.zeros(len(points))
        beta[peer.support_] = peer.dual_coef_[0]
        cold, warm = space.solve(problem, None, 1e-3), space.solve(problem, start, TOLERANCE)
        for solution in (cold, warm):
            assert dual(problem, matrix, solution.coefficients) == pytest.approx(
                dual(problem, matrix, beta), 1e-4
            )
            assert abs(solution.coefficients.sum()) < 1e-8
            assert (problem.lower <= solution.coefficients).all() and (
                solution.coefficients <= problem.upper
            ).all()
        np.testing.assert_allclose(cold.decisions, matrix @ beta + peer.intercept_, atol=0.01)
        start = Start(warm, 10.0)


def test_a_mild_sigmoid_kernel_matches_libsvm():
    points, outcome, _ = sample(400, True)
    solution = Exact(Kernel("sigmoid", 0.02, coef0=-1), points, 1e9).solve(
        problem_of(outcome, np.full(400, 2.0), True), None, 1e-3
    )
    peer = libsvm(True, kernel="sigmoid", gamma=0.02, coef0=-1, C=2).fit(points, outcome)
    np.testing.assert_allclose(solution.decisions, peer.decision_function(points), atol=0.01)


@TASKS
@pytest.mark.parametrize("cost", [0.01, 1.0, 20.0])
def test_the_linear_solver_matches_libsvm(cost, classes):
    points, outcome, weights = sample(200, classes)
    problem = problem_of(outcome, cost * weights, classes)
    solution = Plane(points).solve(problem, None, 1e-3)
    peer = libsvm(classes, kernel="linear", C=cost).fit(points, outcome, sample_weight=weights)
    beta = np.zeros(len(points))
    beta[peer.support_] = peer.dual_coef_[0]
    primal = problem.loss(solution.decisions) + solution.coefficients @ solution.coefficients / 2
    assert primal == pytest.approx(dual(problem, points @ points.T, beta), 1e-6)
    np.testing.assert_allclose(solution.coefficients, peer.coef_[0], atol=1e-3)


@TASKS
@pytest.mark.parametrize("kind", SPACES)
def test_a_whole_number_weight_equals_repeated_rows(kind, classes):
    points, outcome, _ = sample(120, classes)
    counts = np.random.default_rng(1).integers(1, 4, len(points))
    again = np.repeat(np.arange(len(points)), counts)
    weighted = SPACES[kind](points).solve(problem_of(outcome, 1.0 * counts, classes), None, 1e-5)
    repeated = SPACES[kind](points[again]).solve(
        problem_of(outcome[again], np.ones(len(again)), classes), None, 1e-5
    )
    np.testing.assert_allclose(weighted.decisions[again], repeated.decisions, atol=1e-3)


@TASKS
@pytest.mark.parametrize("kind", SPACES)
def test_a_held_out_outcome_changes_nothing(kind, classes):
    points, outcome, weights = sample(200, classes)
    costs, space = weights * (np.arange(200) >= 50), SPACES[kind](points)
    flipped = np.where(costs > 0, outcome, -outcome)
    first, second = (space.solve(problem_of(each, costs, classes), None, 1e-3) for each in (outcome, flipped))
    np.testing.assert_allclose(first.decisions, second.decisions, atol=1e-9)


@TASKS
@pytest.mark.parametrize(("kind", "rows"), [("exact", 700), ("low rank", 4200)])
def test_the_memory_budget_changes_no_bit(kind, rows, classes):
    points, outcome, weights = sample(rows, classes)
    problem = problem_of(outcome, weights, classes)
    budgets = (1e9, 1.0, 6e6 if kind == "low rank" else 1e6)
    whole, *others = (SPACES[kind](points, memory).solve(problem, None, 1e-2) for memory in budgets)
    assert all(np.array_equal(whole.decisions, other.decisions) for other in others)


@pytest.mark.parametrize("name", ["laplace", "poly", "sigmoid", "spline"])
def test_the_row_cache_changes_no_bit_of_any_kernel(name):
    points, outcome, weights = sample(300, False)
    problem, kernel = problem_of(outcome, weights, False), Kernel(name, 0.1, 3, 0.5)
    stored, cached = (Exact(kernel, points, memory).solve(problem, None, 1e-2) for memory in (1e9, 1.0))
    assert np.array_equal(stored.decisions, cached.decisions)


@TASKS
def test_the_low_rank_fit_follows_the_exact_one(classes):
    points, outcome, weights = sample(1500, classes)
    problem = problem_of(outcome, weights, classes)
    exact, approximate = (SPACES[kind](points).solve(problem, None, 1e-3) for kind in ("exact", "low rank"))
    assert approximate.converged
    assert np.std(exact.decisions - approximate.decisions) < 0.06 * np.std(exact.decisions)


@pytest.mark.parametrize("kind", SPACES)
def test_one_class_gives_a_constant(kind):
    points = sample(30, True)[0]
    solution = SPACES[kind](points).solve(Problem.classification(-np.ones(30), np.ones(30)), None, 1e-3)
    assert (solution.decisions == -1).all()


def test_a_flat_linear_optimum_is_exactly_flat():
    points = sample(400, True)[0]
    signs = np.where(np.arange(400) < 12, 1.0, -1.0)
    assert not Plane(points).solve(Problem.classification(signs, np.ones(400)), None, 0.02).coefficients.any()


def test_cancelling_stops_a_fit_that_is_under_way():
    points, outcome, _ = sample(3000, False)
    space = Exact(RADIAL, points, 1.0)
    with Workers(1) as workers, pytest.raises(Cancelled):
        threading.Timer(0.05, workers.cancel).start()
        space.solve(problem_of(outcome, np.full(3000, 1e6), False), None, 1e-9)
