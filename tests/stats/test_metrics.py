import numpy as np
import pytest
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

from surveyml.stats import curves
from surveyml.stats.design import Design
from surveyml.stats.metrics import class_metrics, numeric_metrics, predicted_classes


def case(classes, rows=150):
    random = np.random.default_rng(classes)
    weights = random.gamma(3, size=rows)
    if not classes:
        y = random.normal(size=(rows, 1))
        return y, y / 2 + random.normal(size=(rows, 1)) / 2, weights
    onehot = np.eye(classes)[random.integers(classes, size=rows)]
    odds = np.exp(np.round(onehot + random.normal(size=onehot.shape), 1))
    first = int(classes == 2)
    return onehot[:, first:], (odds / odds.sum(axis=1, keepdims=True))[:, first:], weights


def measured(classes, targets, predictions, weights):
    if classes:
        return class_metrics(targets, predictions, predicted_classes(predictions), weights)
    return numeric_metrics(targets, predictions, weights)


def assert_values(found, expected):
    assert {name: found[name].value for name in expected} == pytest.approx(expected, abs=1e-12)


def test_numeric_metrics_match_scikit_learn():
    y, p, w = case(0)
    covariance = np.cov(y.T, p.T, aweights=w)
    assert_values(
        measured(0, y, p, w),
        {
            "rmse": sk.root_mean_squared_error(y, p, sample_weight=w),
            "mae": sk.mean_absolute_error(y, p, sample_weight=w),
            "r2": sk.r2_score(y, p, sample_weight=w),
            "correlation": covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]),
        },
    )


@pytest.mark.parametrize("classes", [2, 4])
def test_class_metrics_match_scikit_learn(classes):
    targets, p, w = case(classes)
    y, scores = (targets[:, 0], p[:, 0]) if classes == 2 else (targets.argmax(axis=1), p)
    labels, how = predicted_classes(p), {"sample_weight": w, "average": "binary" if classes == 2 else "macro"}
    expected = {
        "accuracy": sk.accuracy_score(y, labels, sample_weight=w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, labels, sample_weight=w),
        "sensitivity": sk.recall_score(y, labels, **how),
        "precision": sk.precision_score(y, labels, **how),
        "f1": sk.f1_score(y, labels, **how),
        "auc": sk.roc_auc_score(y, scores, sample_weight=w, multi_class="ovr"),
        "brier": sk.brier_score_loss(y, scores, sample_weight=w),
        "log_loss": sk.log_loss(y, scores, sample_weight=w),
    }
    if classes == 2:
        expected["specificity"] = sk.recall_score(y, labels, pos_label=0, sample_weight=w)
    else:
        expected["weighted_f1"] = sk.f1_score(y, labels, average="weighted", sample_weight=w)
    assert_values(measured(classes, targets, p, w), expected)


@pytest.mark.parametrize("classes", [0, 2])
def test_each_influence_is_the_derivative_by_that_rows_weight(classes):
    targets, predictions, weights = case(classes)
    before = measured(classes, targets, predictions, weights)
    for row in range(5):
        after = measured(classes, targets, predictions, weights * (1 + 1e-6 * (np.arange(150) == row)))
        for name, estimate in before.items():
            assert (after[name].value - estimate.value) / 1e-6 == pytest.approx(
                estimate.influence[row], abs=1e-7
            )


@pytest.mark.parametrize("right", [4000, 4990, 5000])
def test_an_unweighted_proportion_gets_wilsons_interval(right):
    targets = np.tile([[0.0], [1.0]], (2500, 1))
    predictions = np.where(np.arange(5000)[:, None] < right, targets, 1 - targets)
    found = measured(2, targets, predictions, np.ones(5000))["accuracy"].interval(Design.of(5000))
    assert found == pytest.approx(proportion_confint(right, 5000, method="wilson"), abs=1e-5)


def test_precision_is_missing_not_zero_when_the_event_is_never_predicted():
    targets, predictions, weights = case(2)
    assert np.isnan(measured(2, targets, predictions / 10, weights)["precision"].value)


def test_the_roc_curve_and_the_best_threshold_agree_with_scikit_learn():
    targets, p, w = case(2)
    false, true, _ = sk.roc_curve(targets[:, 0], p[:, 0], sample_weight=w, drop_intermediate=False)
    np.testing.assert_allclose(
        curves.roc_curve(targets[:, 0] == 1, p[:, 0], w, points=10**5)[1:], [false, true]
    )
    labels = p[:, 0] >= curves.best_threshold(targets[:, 0] == 1, p[:, 0], w)
    assert sk.balanced_accuracy_score(targets, labels, sample_weight=w) == pytest.approx(
        (1 + max(true - false)) / 2
    )
