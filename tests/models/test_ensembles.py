from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import roc_auc_score

from surveyml.models import boosting, elastic_net, forest, tuning
from surveyml.solvers.trees import forest as bagging
from surveyml.stats.design import Design
from tests.models.published import dealt, held_out, sample_of
from tests.support import shared, training

NHIS = "newrespond20 age sex wborace hispanic2 region educ3 incgrp4 telstat wrkcata ratcat2"


def error(fit, fresh):
    return np.square(fit.model.predict(fresh.values)[:, 0] - fresh.outcome).mean()


@pytest.mark.parametrize("name", ["boosting", "forest"])
def test_nonresponse_is_ranked_well_and_its_probabilities_are_calibrated(name):
    schema, rows = sample_of(pd.read_csv(shared("papers/nhis_response.csv"))[NHIS.split()], "newrespond20")
    predicted = held_out(name, schema, rows, 3)
    assert roc_auc_score(rows.outcome, predicted) > 0.845
    for fifth in np.array_split(np.argsort(predicted), 5):
        assert predicted[fifth].mean() == pytest.approx(rows.outcome[fifth].mean(), abs=0.04)


def test_a_forest_learns_the_repeated_diabetes_records_under_row_wise_folds():
    schema, rows = sample_of(pd.read_csv(shared("papers/diabetes.csv")), "class")
    assert ((held_out("forest", schema, rows, 10) > 0.5) == rows.outcome).mean() >= 0.975


def test_an_uncalibrated_forest_predicts_as_scikit_learns_does(monkeypatch):
    monkeypatch.setattr(forest, "MIN_BINS", forest.MAX_BINS)  # The peer does not bin at all.
    sample, fresh = training(500), training(2000, seed=1).rows
    numbers = tuple(replace(each, kind="numeric", levels=()) for each in sample.schema.predictors)
    sample = replace(sample, schema=replace(sample.schema, predictors=numbers))
    fit = forest.fit(sample, {"variables": (2,), "min_split": (10,), "calibrate": ("no",)})
    peer = RandomForestRegressor(100, max_features=2, min_samples_split=10, random_state=0)
    expected = peer.fit(sample.rows.values, sample.rows.outcome).predict(fresh.values)
    assert np.corrcoef(fit.model.predict(fresh.values)[:, 0], expected)[0, 1] > 0.99
    assert error(fit, fresh) == pytest.approx(np.square(expected - fresh.outcome).mean(), rel=0.03)


@pytest.mark.parametrize("module", [forest, boosting, elastic_net])
@pytest.mark.parametrize("classes", [0, 2])
def test_the_tuning_error_foretells_the_error_on_fresh_rows(module, classes):
    fit = module.fit(training(3000, classes), {})
    assert tuning.best(fit.trials).loss == pytest.approx(
        error(fit, training(9000, classes, seed=1).rows), rel=0.1
    )


@pytest.mark.parametrize("module", [forest, boosting, elastic_net])
def test_noise_is_predicted_by_little_more_than_its_mean(module):
    sample = training(1000, 2)
    sample = replace(
        sample, rows=replace(sample.rows, outcome=np.random.default_rng(1).permutation(sample.rows.outcome))
    )
    assert module.fit(sample, {}).model.predict(training(1000, seed=1).rows.values).std() < 0.05


def test_a_forest_grows_deeper_than_its_grid_when_there_is_no_noise():
    sample = training(2000)
    rows = replace(sample.rows, outcome=np.sin(2 * sample.rows.values[:, 0]) * sample.rows.values[:, 1])
    fit = forest.fit(dealt(sample.schema, rows), {})
    assert min(trial.setting["min_split"] for trial in fit.trials) < min(
        forest.default_grid(2000, 5)["min_split"]
    )


def test_a_users_grid_is_tried_in_full_and_nothing_else():
    fit = boosting.fit(training(), {"depth": (3, 5), "trees": (10, 40), "rate": (0.1, 0.3)})
    tried = {(trial.setting["depth"], trial.setting["trees"], trial.setting["rate"]) for trial in fit.trials}
    assert tried == {(depth, trees, rate) for depth in (3, 5) for trees in (10, 40) for rate in (0.1, 0.3)}
    assert len(fit.model.form.ensemble.roots) == fit.setting["trees"]


def test_tuning_holds_out_more_folds_where_rows_are_worth_less():
    sample = training(9000, 2)
    rare = replace(sample.rows, outcome=1.0 * (np.arange(9000) % 50 == 0))
    clustered = replace(sample.rows, grouping=Design.of(9000, clusters=np.arange(9000) // 3))
    found = [tuning.inner_folds(dealt(sample.schema, rows)) for rows in (sample.rows, clustered, rare)]
    assert [len(folds.held_out) for folds in found] == [1, 3, 5]


def test_a_forest_of_large_leaves_needs_fewer_trees_and_loses_little():
    sample, fresh = training(3000, 2), training(6000, 2, seed=1).rows
    few, many = (forest.fit(sample, {"min_split": (160,), **grid}) for grid in ({}, {"trees": (1000,)}))
    assert len(few.model.form.ensemble.roots) == few.setting["trees"] < forest.MAX_TREES
    assert error(few, fresh) < 1.01 * error(many, fresh)


def test_large_samples_take_short_cuts_and_say_so(monkeypatch):
    monkeypatch.setattr(tuning, "MAX_TUNING_ROWS", 1000)
    for module in (boosting, forest, bagging):
        monkeypatch.setattr(module, "MAX_ROWS_PER_TREE", 500)
    monkeypatch.setattr(forest, "MAX_JUDGED", 1000)
    sample, fresh = training(2000), training(2000, seed=1).rows
    folds = tuning.inner_folds(sample, enough=300)
    assert (len(folds.rows), len(folds.held_out)) == (1000, 2)
    fits = [module.fit(sample, {}) for module in (forest, boosting, elastic_net)]
    assert [[note.code for note in fit.notes] for fit in fits] == [
        ["large_sample_forest"],
        ["large_sample_tuning", "large_sample_boosting"],
        ["large_sample_tuning"],
    ]
    assert max(error(fit, fresh) for fit in fits[:2]) < 1.4
