from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from surveyml.errors import FitError, InputError
from surveyml.models import learner
from surveyml.models.custom import estimator_learner
from tests.support import training


def fit(estimator, sample):
    return estimator_learner("mine", estimator).fit(sample, {})


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (LinearRegression(), 0),
        (make_pipeline(StandardScaler(), LinearRegression()), 0),
        (GridSearchCV(Ridge(), {"alpha": [1e-6]}), 0),
        (LogisticRegression(C=1e8, tol=1e-10, max_iter=1000), 2),
        (LogisticRegression(C=1e8, tol=1e-10, max_iter=1000), 3),
    ],
)
def test_an_estimator_gets_the_weights_and_equals_our_regression(estimator, classes):
    sample = training(classes=classes, weighted=True)
    found, expected = fit(estimator, sample), learner("regression").fit(sample, {}).model
    assert found.model.predict(sample.rows.values) == pytest.approx(
        expected.predict(sample.rows.values), abs=1e-4
    )
    assert [note.code for note in found.notes] == ["model_not_saved"]
    assert not hasattr(estimator, "n_features_in_")


def test_an_estimator_without_weights_sees_rows_in_proportion_to_them():
    sample = training(400)
    rows = replace(sample.rows, weights=np.where(sample.rows.outcome > 1, 1.9, 0.1))
    found = fit(KNeighborsRegressor(400), replace(sample, rows=rows))
    assert found.model.predict(rows.values[:1])[0, 0] == pytest.approx(
        np.average(rows.outcome, weights=rows.weights), abs=0.05
    )
    assert "weights_by_resampling" in [note.code for note in found.notes]


def test_a_classifier_without_probabilities_is_calibrated():
    fresh = training(2000, 2, seed=1).rows
    predicted = fit(LinearSVC(), training(600, 2, weighted=True)).model.predict(fresh.values)[:, 0]
    assert np.square(predicted - fresh.outcome).mean() < 0.175


def test_an_absent_class_keeps_its_column():
    sample = training(classes=3)
    kept = sample.rows.outcome != 0
    found = fit(LogisticRegression(), replace(sample, rows=sample.rows.take(kept), folds=sample.folds[kept]))
    assert (found.model.predict(sample.rows.values).max(axis=0) > 0).tolist() == [False, True, True]


def test_an_unseeded_estimator_repeats():
    values = training(seed=1).rows.values
    first, second = (fit(ExtraTreesRegressor(3), training()).model.predict(values) for _ in range(2))
    assert np.array_equal(first, second)


def test_an_estimators_own_search_keeps_copies_in_one_fold():
    sample, copies = training(80), np.tile(np.arange(80), 5)
    sample = replace(sample, rows=sample.rows.take(copies), folds=sample.folds[copies])
    found = fit(GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 30]}), sample)
    assert found.model.form.estimator.best_params_ == {"n_neighbors": 30}


@pytest.mark.parametrize(
    ("estimator", "classes", "reason"),
    [
        (LogisticRegression(), 0, "is a classifier"),
        (Ridge(), 3, "is a regressor"),
        (Ridge(alpha=-1), 0, "raised InvalidParameterError"),
    ],
)
def test_an_estimator_that_cannot_fit_fails_alone_with_its_reason(estimator, classes, reason):
    with pytest.raises(FitError, match=reason):
        fit(estimator, training(classes=classes))


@pytest.mark.parametrize("thing", [Ridge, StandardScaler(), "ridge"])
def test_anything_else_is_refused(thing):
    with pytest.raises(InputError, match="not a scikit-learn classifier or regressor"):
        estimator_learner("mine", thing)
