import numpy as np
import pytest
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

from surveyml.solvers.links import predictions
from surveyml.solvers.trees.boosting import Booster, Steps
from tests.solvers.trees.test_trees import coded, sample


def boosted(data, targets, weights, link, steps, rounds=20, fitted=None):
    booster = Booster(data, targets, weights, link, fitted or len(targets), steps, seed=0)
    trees = booster.advance(rounds)
    return predictions(booster.start + trees.totals(data), link), predictions(booster.scores, link)


def outcome_for(link, outcome):
    classes = np.eye(3)[np.digitize(outcome[:, 0], [0.3, 1.2])]
    return {"identity": outcome, "logit": classes[:, :1], "softmax": classes}[link]


def test_weighted_least_squares_boosting_is_scikit_learns():
    values, outcome, weights = sample(0)
    peer = GradientBoostingRegressor(
        n_estimators=20, max_depth=3, min_weight_fraction_leaf=9.5 / weights.sum()
    )
    expected = peer.fit(values, outcome[:, 0], weights).predict(values)
    found, _ = boosted(coded(values), outcome, weights, "identity", Steps(3, 0.1, 9.5, 0.0, 1.0))
    assert found[:, 0] == pytest.approx(expected)


def test_logistic_boosting_is_scikit_learns():
    values, outcome, _ = sample(1)
    events = outcome_for("logit", outcome)
    peer = HistGradientBoostingClassifier(max_iter=20, max_depth=2, min_samples_leaf=10, l2_regularization=2)
    expected = peer.fit(values, events[:, 0]).predict_proba(values)[:, 1:]
    found, _ = boosted(coded(values), events, np.ones(400), "logit", Steps(2, 0.1, 10, 2.0, 1.0))
    assert found == pytest.approx(expected, abs=1e-6)


def test_poisson_boosting_is_scikit_learns():
    values, outcome, _ = sample(1)
    counts = np.random.default_rng(0).poisson(np.exp(outcome / 2)) * 1.0
    options = {"max_iter": 20, "max_depth": 2, "min_samples_leaf": 10, "l2_regularization": 2}
    expected = HistGradientBoostingRegressor("poisson", **options).fit(values, counts[:, 0]).predict(values)
    found, _ = boosted(coded(values), counts, np.ones(400), "log", Steps(2, 0.1, 10, 2.0, 1.0))
    assert found[:, 0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("link", ["identity", "logit", "softmax"])
def test_a_whole_number_weight_equals_repeated_rows(link):
    values, outcome, weights = sample(2)
    targets, data, steps = outcome_for(link, outcome), coded(values), Steps(3, 0.1, 10, 2.0, 1.0)
    copies = np.repeat(np.arange(400), weights.astype(int))
    repeated, _ = boosted(data.take(copies), targets[copies], np.ones(len(copies)), link, steps)
    assert boosted(data, targets, weights, link, steps)[0][copies] == pytest.approx(repeated)


@pytest.mark.parametrize("link", ["identity", "logit", "softmax"])
def test_held_out_rows_are_scored_and_teach_nothing(link):
    values, outcome, weights = sample(3)
    targets, data, steps = outcome_for(link, outcome), coded(values), Steps(3, 0.1, 5, 2.0, 0.5)
    found, ridden = boosted(data, targets, weights, link, steps, rounds=130, fitted=300)
    alone, _ = boosted(data.take(np.arange(300)), targets[:300], weights[:300], link, steps, rounds=130)
    assert found[:300] == pytest.approx(alone)
    assert ridden == pytest.approx(found)
