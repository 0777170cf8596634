"""Cross-fitting: one set of folds, and from them one set of held-out predictions for each model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.errors import Cancelled, FitError, InputError
from surveyml.models.base import Fit, Training
from surveyml.runtime import workers
from surveyml.sample.sample import Rows, Sample, Schema
from surveyml.study import Study
from surveyml.validation.missing.filling import Filler, Imputer, learn_medians
from surveyml.validation.pipeline import TUNING_FOLDS, Pipeline, Recipe, fit_pipeline, training_of


@dataclass(frozen=True)
class Split:
    """Rows to predict; the rest are for training."""

    test: Flags
    filling: Imputer | None = None


@dataclass(frozen=True)
class Plan:
    """The splits of one sample, which every model shares."""

    study: Study
    schema: Schema
    rows: Rows
    splits: tuple[Split, ...]
    """The cross-validation folds, or the one holdout."""
    final: Split
    """Where the reported and saved model is trained: on every row, or on the training part."""

    @property
    def part(self) -> str:
        """What the held-out rows are called in tables."""
        return "test" if len(self.splits) == 1 else "cv"

    @cached_property
    def scored(self) -> Ints:
        """The rows that have a held-out prediction."""
        return np.flatnonzero(np.logical_or.reduce([split.test for split in self.splits]))

    def complete(self, split: Split) -> Rows:
        """A split's training rows, filled."""
        rows = self.rows.take(~split.test)
        return rows if split.filling is None else replace(rows, values=split.filling.apply(rows.values))

    def training(self, split: Split) -> Training:
        folds = self.study.folds if self.part == "test" else TUNING_FOLDS
        return training_of(self.schema, self.complete(split), self.study, folds)

    def in_order(self, by_split: Sequence[Floats]) -> Floats:
        """One array for each split's test rows, joined in the order of `scored`."""
        rows = np.concatenate([np.flatnonzero(split.test) for split in self.splits])
        return np.concatenate(by_split)[np.argsort(rows)]


@dataclass(frozen=True)
class Fitted:
    """One model on one split."""

    pipeline: Pipeline
    fit: Fit
    predictions: Floats
    """For the split's test rows."""
    seconds: float


@dataclass(frozen=True)
class CrossFit:
    recipe: Recipe
    folds: tuple[Fitted, ...]
    """One for each of the plan's splits."""
    final: Fitted
    held_out: Floats
    """Predictions for the plan's scored rows."""
    thresholds: Floats
    """For each scored row, the threshold of the fit that predicted it."""


def make_plan(sample: Sample, filler: Filler = learn_medians) -> Plan:
    rows, study = sample.rows, sample.study
    if sample.held_out is None:
        folds = rows.folds(study.folds, study.seed)
        tests = [folds == fold for fold in range(folds.max() + 1)] + [np.zeros(len(rows), dtype=bool)]
    else:
        tests = [sample.held_out]
    if any(np.ptp(rows.outcome[~test]) == 0 for test in tests):
        raise InputError(
            f"{sample.schema.outcome.name} varies only within one fold's rows, so a model trained on the "
            "others has nothing to learn. It needs more rows or clusters in which it differs.",
            "outcome",
        )
    splits = [Split(test) for test in tests]
    if study.missing not in (None, "drop"):
        splits = workers.distribute(_filled, (sample.schema, rows, filler), splits, "Filling missing values")
    return Plan(study, sample.schema, rows, tuple(splits[:-1] or splits), splits[-1])


def _filled(shared: tuple[Schema, Rows, Filler], split: Split) -> Split:
    schema, rows, filler = shared
    return replace(split, filling=filler(schema, rows.take(~split.test)))


def cross_fit(plan: Plan, recipes: Sequence[Recipe]) -> tuple[dict[str, CrossFit], dict[str, str]]:
    """Each model that could be fitted on every split, and the reason for each that could not."""
    places = range(len(plan.splits) + (plan.part == "cv"))
    longest_first = sorted(recipes, key=lambda recipe: -recipe.learner.cost)
    tasks = [(recipe, place) for recipe in longest_first for place in places]
    outputs = workers.distribute(_fit, plan, tasks, "Fitting")
    done = {(recipe.name, place): output for (recipe, place), output in zip(tasks, outputs, strict=True)}
    fits, failures = {}, {}
    for recipe in recipes:
        own = [done[recipe.name, place] for place in places]
        fitted = [output for output in own if isinstance(output, Fitted)]
        if len(fitted) < len(own):
            failures[recipe.name] = next(output for output in own if isinstance(output, str))
            continue
        folds = tuple(fitted[: len(plan.splits)])
        held_out = plan.in_order([fold.predictions for fold in folds])
        thresholds = plan.in_order(
            [np.full(len(fold.predictions), fold.pipeline.threshold) for fold in folds]
        )
        fits[recipe.name] = CrossFit(recipe, folds, fitted[-1], held_out, thresholds)
    return fits, failures


def _fit(plan: Plan, task: tuple[Recipe, int]) -> Fitted | str:
    recipe, place = task
    split = (*plan.splits, plan.final)[place]
    try:
        start = time.perf_counter()
        pipeline, fit = fit_pipeline(recipe, plan.training(split), split.filling)
        seconds = time.perf_counter() - start
        return Fitted(pipeline, fit, finite(pipeline.predict(plan.rows.values[split.test])), seconds)
    except Exception as error:
        return failure(error)


def finite(predictions: Floats) -> Floats:
    if not np.isfinite(predictions).all():
        raise FitError("its predictions were not finite")
    return predictions


def failure(error: Exception) -> str:
    """Why a model could not be fitted. An error that concerns the whole run is raised again."""
    if isinstance(error, Cancelled | InputError | MemoryError):
        raise error
    return str(error) if isinstance(error, FitError) else f"{type(error).__name__}: {error}"
