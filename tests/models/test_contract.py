"""What every learner promises, whatever it is inside."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from surveyml import models
from surveyml.errors import Cancelled, FitError
from surveyml.models.base import held
from surveyml.runtime.workers import Workers
from surveyml.sample.sample import Rows
from surveyml.stats.design import Design
from surveyml.storage import codec
from tests.support import training

pytestmark = pytest.mark.filterwarnings("error")

ROWS = 150
UNTUNED = ("regression", "regression_plus")
LEAN = {
    "elastic_net": {"mix": (0.5,)},
    "sgd": {"update": ("plain", "adam"), "rate": (0.01, 0.1)},
    "forest": {"trees": (100,)},
    "neural_net": {"decay": (0.1, 0.01)},
} | {name: {"C": (0.3, 3.0)} for name in models.MODULES if name.startswith("svm")}
CASES = [
    (name, classes)
    for name in models.MODULES
    for classes in (0, 2, 3)
    if classes < 3 or models.learner(name).multiclass
]
every_case = pytest.mark.parametrize(("name", "classes"), CASES)
every_learner = pytest.mark.parametrize("name", models.MODULES)


def fit(name, sample, grid=None):
    return models.learner(name).fit(sample, LEAN.get(name, {}) if grid is None else grid)


@cache
def tuned(name, classes):
    """A weighted sample, the learner's fit to it, and fresh rows."""
    sample = training(ROWS, classes, weighted=True)
    return sample, fit(name, sample), training(600, classes, seed=1).rows


def changed(sample, **changes):
    return replace(sample, rows=replace(sample.rows, **changes))


def closeness(name):
    """The SVMs stop at a tolerance, so the order of their steps shows in the third decimal."""
    return 0.01 if name.startswith("svm") else 1e-7


@every_case
def test_predictions_have_the_outcomes_shape_and_beat_its_mean(name, classes):
    sample, found, fresh = tuned(name, classes)
    predicted, actual = found.model.predict(fresh.values), sample.schema.targets(fresh.outcome)
    assert predicted.shape == actual.shape
    assert found.model.predict(fresh.values[:0]).shape == (0, actual.shape[1])
    assert np.square(predicted - actual).mean() < 0.95 * actual.var(axis=0).mean()
    if classes:
        assert ((predicted >= 0) & (predicted <= 1)).all()
        assert predicted.mean(axis=0) == pytest.approx(actual.mean(axis=0), abs=0.1)
    if classes > 2:
        assert predicted.sum(axis=1) == pytest.approx(1)


@every_case
def test_a_seed_repeats_whatever_the_threads(name, classes):
    sample, found, fresh = tuned(name, classes)
    with Workers(jobs=3):
        again = fit(name, sample)
    assert (again.setting, again.trials) == (found.setting, found.trials)
    assert np.array_equal(again.model.predict(fresh.values), found.model.predict(fresh.values))


@every_case
def test_a_held_setting_refits_the_same_model_without_tuning(name, classes):
    sample, found, fresh = tuned(name, classes)
    refit = fit(name, sample, held(found.setting))
    assert refit.setting == found.setting
    assert len(refit.trials) <= 1
    assert refit.model.predict(fresh.values) == pytest.approx(
        found.model.predict(fresh.values), abs=closeness(name)
    )


@pytest.mark.parametrize(("name", "classes"), [case for case in CASES if case[0] not in UNTUNED])
def test_the_chosen_setting_was_tried_and_could_be_set_by_hand(name, classes):
    sample, found, _ = tuned(name, classes)
    for setting, value in found.setting.items():
        allowed = models.learner(name).settings[setting]
        assert value in allowed.words if allowed.words else allowed.low <= value <= allowed.high
    (loss,) = (trial.loss for trial in found.trials if trial.setting == found.setting)
    assert 0.1 < loss / sample.schema.targets(sample.rows.outcome).var(axis=0).sum() < 1


@every_case
def test_the_saved_form_predicts_what_the_fitted_model_does(name, classes):
    _, found, fresh = tuned(name, classes)
    loaded = codec.decode(*codec.encode(found.model))
    assert np.array_equal(loaded.predict(fresh.values), found.model.predict(fresh.values))


@every_case
def test_weights_count(name, classes):
    """Every row has a twin with a contrary outcome, and only the weights say which to believe."""
    sample, _, fresh = tuned(name, classes)
    rows = sample.rows
    contrary = classes - 1 - rows.outcome if classes else -rows.outcome
    twins = Rows.plain(np.tile(rows.values, (2, 1)), np.r_[rows.outcome, contrary])
    twins = replace(twins, grouping=Design.of(2 * ROWS, clusters=np.tile(np.arange(ROWS), 2)))
    for sign, weights in ((1, [1.9, 0.1]), (-1, [0.1, 1.9])):
        both = replace(
            sample, rows=replace(twins, weights=np.repeat(weights, ROWS)), folds=np.tile(sample.folds, 2)
        )
        predicted = fit(name, both).model.predict(fresh.values)[:, -1]
        assert sign * np.corrcoef(predicted, fresh.outcome)[0, 1] > 0.3


@every_case
def test_renaming_levels_and_classes_changes_nothing(name, classes):
    sample, found, fresh = tuned(name, classes)
    order = np.array([2, 0, 3, 1])

    def renamed(values):
        return np.column_stack([values[:, :3], 1 - values[:, 3], order[values[:, 4].astype(int)]])

    outcome = classes - 1 - sample.rows.outcome if classes else sample.rows.outcome
    again = fit(name, changed(sample, values=renamed(sample.rows.values), outcome=outcome))
    predicted = again.model.predict(renamed(fresh.values))
    predicted = 1 - predicted if classes == 2 else predicted[:, ::-1]
    assert predicted == pytest.approx(found.model.predict(fresh.values), abs=closeness(name))


@every_learner
def test_units_of_measurement_change_nothing(name):
    sample, found, fresh = tuned(name, 0)

    def rescaled(values):
        return values * [1000, 0.01, 1, 1, 1] + [0, 0, 2000, 0, 0]

    other = changed(sample, values=rescaled(sample.rows.values), outcome=500 * sample.rows.outcome + 9000)
    predicted = (fit(name, other).model.predict(rescaled(fresh.values)) - 9000) / 500
    assert predicted == pytest.approx(found.model.predict(fresh.values), abs=closeness(name))


@every_case
def test_a_level_or_class_may_be_absent_and_a_variable_constant(name, classes):
    sample, _, fresh = tuned(name, classes)
    kept = (sample.rows.values[:, 4] != 0) & ((sample.rows.outcome != 1) | (classes < 3))
    rows = sample.rows.take(kept)
    rows = replace(rows, values=rows.values * [1, 1, 0, 0, 1])
    predicted = fit(name, replace(sample, rows=rows, folds=sample.folds[kept])).model.predict(fresh.values)
    assert np.isfinite(predicted).all()
    if classes > 2:
        assert predicted[:, 1].max() < 1 / len(rows)


@every_learner
@pytest.mark.parametrize("classes", [0, 2])
def test_without_predictors_the_mean_is_predicted(name, classes):
    """Importance refits without a variable, which may have been the only one."""
    sample, found, _ = tuned(name, classes)
    empty = changed(sample, values=sample.rows.values[:, :0])
    empty = replace(empty, schema=replace(sample.schema, predictors=(), terms=()))
    predicted = fit(name, empty, held(found.setting)).model.predict(np.empty((2, 0)))
    mean = np.average(sample.rows.outcome, weights=sample.rows.weights)
    assert predicted == pytest.approx(mean, abs=0.25 * sample.rows.outcome.std())


@every_learner
@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_counts_are_predicted_on_their_own_scale_and_never_below_zero(name, family):
    def counted(rows, seed):
        sample, random = training(rows, seed=seed), np.random.default_rng(seed + 5)
        mean = np.exp(sample.rows.values @ [0.7, -0.4, 0, 0.5, 0])
        schema = replace(sample.schema, outcome=replace(sample.schema.outcome, family=family))
        return changed(replace(sample, schema=schema), outcome=random.poisson(mean) * 1.0)

    sample, fresh = counted(400, 0), counted(2000, 1).rows
    found = fit(name, sample)
    model = codec.decode(*codec.encode(found.model))
    predicted = model.predict(fresh.values)[:, 0]
    assert np.square(predicted - fresh.outcome).mean() < 0.75 * fresh.outcome.var()
    assert predicted.mean() == pytest.approx(fresh.outcome.mean(), rel=0.15)
    assert model.predict(fresh.values * [5, 5, 5, 1, 1]).min() >= 0
    assert all(trial.loss / fresh.outcome.var() > 0.1 for trial in found.trials)


@every_learner
def test_a_single_event_gives_low_probabilities_or_a_reason(name):
    sample = changed(training(60, 2), outcome=np.eye(60)[7])
    try:
        predicted = fit(name, sample).model.predict(sample.rows.values)
    except FitError as error:
        assert str(error)
    else:
        assert predicted.mean() < 0.15


@pytest.mark.parametrize("name", [name for name in models.MODULES if name not in UNTUNED])
def test_tuning_never_scores_a_row_whose_copy_it_trained_on(name):
    sample, noise = training(80), np.random.default_rng(3).normal(size=80)
    copies = np.repeat(np.arange(80), 4)
    found = fit(
        name,
        replace(sample, rows=replace(sample.rows, outcome=noise).take(copies), folds=sample.folds[copies]),
    )
    assert min(trial.loss for trial in found.trials) > 0.8 * noise.var()


@every_learner
def test_a_cancelled_run_stops(name):
    with Workers(jobs=1) as run, pytest.raises(Cancelled):
        run.cancel()
        fit(name, training(ROWS, 2))
