from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC, SVR

from surveyml.errors import FitError
from surveyml.models import learner
from surveyml.solvers.svm.calibration import SCHEMES
from tests.support import training

SVMS = ["svm_linear", "svm_rbf", "svm_poly", "svm_sigmoid", "svm_laplace", "svm_spline"]
pytestmark = pytest.mark.filterwarnings("error")


def with_rows(data, **changes):
    return replace(data, rows=replace(data.rows, **changes))


def explained(fit, fresh):
    targets = fresh.schema.targets(fresh.rows.outcome)
    return 1 - ((fit.model.predict(fresh.rows.values) - targets) ** 2).sum() / (
        len(targets) * targets.var(0).sum()
    )


def test_the_form_gives_libsvms_decision_values_and_support_vectors():
    data = training(300, 2, weighted=True)
    model = learner("svm_rbf").fit(data, {"C": (2,), "gamma": (0.1,)}).model
    matrix = model.basis.matrix(data.rows.values)
    peer = SVC(C=2, gamma=0.1).fit(matrix, data.rows.outcome, sample_weight=data.rows.weights)
    np.testing.assert_allclose(model.form.decisions(matrix)[:, 0], peer.decision_function(matrix), atol=0.01)
    supports = (matrix[:, None] == model.form.vectors).all(axis=2).any(axis=1)
    assert len(set(np.flatnonzero(supports)) ^ set(peer.support_)) <= 2


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_cost_and_epsilon_are_for_the_standardised_outcome(kernel):
    data = training(200)
    y = 5000 + 300 * data.rows.outcome
    grid = {"C": (2,), "epsilon": (0.2,)} | ({"gamma": (0.1,)} if kernel == "rbf" else {})
    model = learner(f"svm_{kernel}").fit(with_rows(data, outcome=y), grid).model
    matrix = model.basis.matrix(data.rows.values)
    peer = SVR(kernel=kernel, C=2, gamma=0.1, epsilon=0.2).fit(matrix, (y - y.mean()) / y.std())
    found = (model.predict(data.rows.values)[:, 0] - y.mean()) / y.std()
    np.testing.assert_allclose(found, peer.predict(matrix), atol=0.01)


@pytest.mark.parametrize("name", SVMS[1:])
def test_every_kernel_finds_what_a_straight_line_misses(name):
    data, fresh = training(500), training(2000, seed=1)
    assert (
        explained(learner(name).fit(data, {}), fresh)
        > explained(learner("regression").fit(data, {}), fresh) + 0.15
    )


def test_probabilities_are_calibrated_even_when_the_training_rows_are_memorised():
    data, fresh = training(600, 2), training(4000, 2, seed=1)
    predicted = (
        learner("svm_rbf").fit(data, {"C": (100,), "gamma": (2,)}).model.predict(fresh.rows.values)[:, 0]
    )
    for half in (predicted < 0.5, predicted >= 0.5):
        assert predicted[half].mean() == pytest.approx(fresh.rows.outcome[half].mean(), abs=0.05)


@pytest.mark.parametrize("name", SVMS[:2])
def test_both_schemes_serve_several_classes_and_can_compete(name):
    data, fresh = training(500, 4), training(2000, 4, seed=1)
    baseline = explained(learner("regression").fit(data, {}), fresh)
    for scheme in SCHEMES:
        assert explained(learner(name).fit(data, {"multiclass": (scheme,)}), fresh) > baseline - 0.05
    assert {
        trial.setting["multiclass"] for trial in learner(name).fit(data, {"multiclass": SCHEMES}).trials
    } == {*SCHEMES}


@pytest.mark.parametrize("name", SVMS[:2])
def test_a_rare_event_is_ranked_and_keeps_its_prevalence(name):
    def rare(rows, seed):
        latent = training(rows, seed=seed).rows.outcome + 2 * np.random.default_rng(seed + 9).normal(
            size=rows
        )
        return with_rows(training(rows, 2, seed), outcome=1.0 * (latent > np.quantile(latent, 0.97)))

    fresh = rare(5000, 1)
    predicted = learner(name).fit(rare(2000, 0), {}).model.predict(fresh.rows.values)[:, 0]
    assert roc_auc_score(fresh.rows.outcome, predicted) > 0.75
    assert predicted.mean() == pytest.approx(0.03, abs=0.01)


@pytest.mark.parametrize("name", SVMS[:2])
@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("members", [0, 1])
def test_a_class_that_is_absent_or_alone_gets_almost_no_probability(name, scheme, members):
    data = training(300, 3)
    outcome = np.where(np.arange(300) < members, 2.0, np.minimum(data.rows.outcome, 1))
    fit = learner(name).fit(with_rows(data, outcome=outcome), {"multiclass": (scheme,)})
    predicted = fit.model.predict(training(300, 3, seed=1).rows.values)
    np.testing.assert_allclose(predicted.sum(axis=1), 1)
    assert predicted[:, 2].mean() < 0.03


@pytest.mark.parametrize("race", ["yes", "no"])
def test_a_given_grid_is_listed_whole_and_the_best_is_chosen(race):
    fit = learner("svm_rbf").fit(
        training(700, 2), {"C": (0.1, 1, 10), "gamma": (0.01, 0.1, 1), "race": (race,)}
    )
    assert len(fit.trials) == 9
    assert min(fit.trials, key=lambda trial: trial.loss).setting == fit.setting


def test_the_default_grid_widens_past_its_edge():
    data = training(400)
    fit = learner("svm_rbf").fit(with_rows(data, outcome=data.rows.values[:, 0] * data.rows.values[:, 1]), {})
    assert fit.setting["C"] > 4 and fit.setting["epsilon"] < 0.3


def test_the_approximation_takes_more_landmarks_only_where_they_help():
    def sample(rows, seed, shape):
        data = replace(training(rows, seed=seed), exact_rows=1000)
        return with_rows(data, outcome=shape(*data.rows.values[:, :3].T) + data.rows.outcome / 9)

    def intricate(a, b, c):
        return np.sin(2 * a) * b * c

    svm, grid = learner("svm_rbf"), {"epsilon": (0.1,), "C": (16,), "gamma": (0.2,)}
    data, fresh = sample(1500, 0, intricate), sample(3000, 1, intricate)
    chosen, fewest = svm.fit(data, grid), svm.fit(data, grid | {"landmarks": (128,)})
    assert chosen.setting["landmarks"] >= 512
    assert explained(chosen, fresh) > explained(fewest, fresh) + 0.1
    noisy = sample(1500, 0, lambda a, b, c: a + np.random.default_rng(5).normal(size=len(a)))
    assert svm.fit(noisy, {}).setting["landmarks"] == 128


def test_the_approximation_is_named():
    data, grid = training(200, 2), {"C": (1,), "gamma": (0.1,)}
    assert not learner("svm_rbf").fit(replace(data, exact_rows=200), grid).notes
    (note,) = learner("svm_rbf").fit(replace(data, exact_rows=199), grid).notes
    assert note.code == "svm_low_rank" and "low-rank approximation" in note.text


@pytest.mark.parametrize("exact_rows", [10_000, 50])
@pytest.mark.parametrize("classes", [0, 2])
class TestHostileSettings:
    def test_an_overflowing_polynomial_fails_with_its_reason(self, classes, exact_rows):
        data = replace(training(150, classes), exact_rows=exact_rows)
        with pytest.raises(FitError, match="smaller gamma or degree"):
            learner("svm_poly").fit(data, {"degree": (7,), "gamma": (4000,)})
        assert learner("svm_poly").fit(data, {"degree": (7,), "gamma": (4000, 0.01)}).setting["gamma"] == 0.01

    @pytest.mark.parametrize(
        ("name", "grid"),
        [
            ("svm_poly", {"degree": 7, "gamma": 30, "C": 1e6, "coef0": 1}),
            ("svm_poly", {"degree": 3, "gamma": 1, "C": 1000, "coef0": -50}),
            ("svm_sigmoid", {"gamma": 10, "C": 1e6, "coef0": 5}),
            ("svm_sigmoid", {"gamma": 1e-9, "C": 1, "coef0": -1e6}),
            ("svm_rbf", {"gamma": 1e6, "C": 1e-6, "epsilon": 10}),
            ("svm_spline", {"gamma": 50, "C": 1e6, "epsilon": 0}),
            ("svm_linear", {"C": 1e6, "epsilon": 0}),
        ],
    )
    def test_extreme_and_indefinite_kernels_end_with_finite_predictions(
        self, name, grid, classes, exact_rows
    ):
        data = replace(training(150, classes), exact_rows=exact_rows)
        fit = learner(name).fit(data, {setting: (value,) for setting, value in grid.items()})
        assert np.isfinite(fit.model.predict(training(50, seed=1).rows.values)).all()

    @pytest.mark.parametrize("name", SVMS[:2])
    def test_identical_rows_with_opposite_labels_give_the_middle(self, name, classes, exact_rows):
        data = replace(training(120, classes), exact_rows=exact_rows, folds=np.arange(120) // 2 % 5)
        values = np.repeat(data.rows.values[:60], 2, axis=0)
        fit = learner(name).fit(with_rows(data, values=values, outcome=np.arange(120) % 2.0), {"C": (1e4,)})
        np.testing.assert_allclose(fit.model.predict(values), 0.5, atol=0.01 if classes else 0.5)


def test_a_fit_that_meets_the_step_limit_says_so():
    grid = {"degree": (2,), "gamma": (100,), "coef0": (1,), "C": (1e6,), "epsilon": (0.1,)}
    (note,) = learner("svm_poly").fit(training(200), grid).notes
    assert note.code == "svm_not_converged" and note.caution
