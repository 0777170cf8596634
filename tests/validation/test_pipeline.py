from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import surveyml
from surveyml import Study, models
from surveyml.sample.prepare import prepare
from surveyml.validation.balancing import balanced
from surveyml.validation.crossfit import cross_fit, make_plan
from surveyml.validation.pipeline import Recipe, fit_pipeline, training_of
from tests.support import training

METHODS = ["weights", "over", "under", "smote"]


def rare_events(rows, seed):
    given = training(rows, seed=seed)
    events = replace(given.rows, outcome=(given.rows.outcome > np.quantile(given.rows.outcome, 0.97)) * 1.0)
    return training_of(training(10, classes=2).schema, events, Study())


@pytest.mark.parametrize("method", METHODS)
def test_balancing_evens_the_classes_and_keeps_copies_in_their_tuning_fold(method):
    given = rare_events(1000, 0)
    even = balanced(given, method)
    assert np.average(even.rows.outcome, weights=even.rows.weights) == pytest.approx(0.5)
    np.testing.assert_array_equal(even.folds, given.folds[even.rows.groups])
    assert set(even.rows.values[:, 3:].ravel()) <= {0, 1, 2, 3}
    assert (len(np.unique(even.rows.values[:, 0])) > 1000) == (method == "smote")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("model", ["elastic_net", "forest"])
def test_at_three_percent_prevalence_probabilities_return_to_it(model, method):
    pipeline, _ = fit_pipeline(Recipe(models.learner(model), balance=method), rare_events(2000, 0))
    assert pipeline.predict(rare_events(5000, 1).rows.values).mean() == pytest.approx(0.03, abs=0.01)


def test_a_tuned_threshold_finds_the_rare_events_that_accuracy_hides():
    given = rare_events(1500, 0).rows
    data = pd.DataFrame(given.values, columns=[*"abcde"]).assign(y=given.outcome)

    def scores(**options):
        table = surveyml.compare(
            data, "y", list("abde"), models="regression", importance="none", **options
        ).tables["scores"]
        return table[table.part == "cv"].set_index("metric").value

    plain, tuned = scores(), scores(threshold="tuned")
    assert plain.majority_accuracy == pytest.approx(0.97)
    assert plain.accuracy > 0.96 > tuned.accuracy
    assert tuned.sensitivity > 0.5 > plain.sensitivity


@pytest.mark.parametrize("model", ["regression", "elastic_net", "svm_rbf", "forest", "boosting"])
def test_nothing_is_learned_from_held_out_rows(people, model):
    people = people.assign(trust=people.trust.mask(people.index % 7 == 0))
    plan = make_plan(
        prepare(Study(outcome="score", predictors=["age", "trust"], missing="median", folds=2), people)
    )
    test, recipes = plan.splits[0].test, [Recipe(models.learner(model))]
    assert plan.splits[0].filling.typical[1] == people.trust[~test].quantile(0.5, interpolation="lower")
    values = plan.rows.values.copy()
    values[np.flatnonzero(test)[1:]] *= 50
    spoilt = replace(plan.rows, outcome=np.where(test, -plan.rows.outcome, plan.rows.outcome), values=values)
    before, after = (
        cross_fit(each, recipes)[0][model].folds[0] for each in (plan, replace(plan, rows=spoilt))
    )
    assert before.predictions[0] == after.predictions[0]
