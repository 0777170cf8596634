"""Cross-fitting: one set of folds, and from them one set of held-out predictions for each model."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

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

    @cached_property
    def folds(self) -> Ints:
        """The split that holds out each scored row."""
        return np.asarray(np.argmax([split.test for split in self.splits], axis=0)[self.scored])

    @property
    def fitted_splits(self) -> tuple[Split, ...]:
        """The splits that every model is fitted on. The last is the final one."""
        return self.splits if self.part == "test" else (*self.splits, self.final)

    def held_out_means(self) -> Floats:
        """For each scored row, the mean outcome of the rows that trained its models."""
        targets, weights = self.schema.targets(self.rows.outcome), self.rows.weights
        shares = [np.where(split.test, 0, weights) for split in self.splits]
        return np.array([each @ targets / each.sum() for each in shares])[self.folds]

    def within_training(self) -> "Plan":
        """A plan that cross-validates the training rows alone."""
        rows = self.complete(self.final)
        *splits, final = map(Split, _fold_tests(rows, TUNING_FOLDS, self.study.seed + 4))
        return replace(self, rows=rows, splits=tuple(splits), final=final)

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

    @classmethod
    def of(cls, plan: Plan, recipe: Recipe, fitted: Sequence[Fitted]) -> Self:
        """From a fit on each of the plan's fitted splits."""
        folds = tuple(fitted[: len(plan.splits)])
        thresholds = np.array([fold.pipeline.threshold for fold in folds])[plan.folds]
        return cls(recipe, folds, fitted[-1], plan.in_order([fold.predictions for fold in folds]), thresholds)


def make_plan(sample: Sample, filler: Filler = learn_medians, *, final_only: bool = False) -> Plan:
    """With `final_only`, the folds get no filling, so only the final model can be fitted."""
    rows, study = sample.rows, sample.study
    tests = _fold_tests(rows, study.folds, study.seed) if sample.held_out is None else [sample.held_out]
    if any(np.ptp(rows.outcome[~test]) == 0 for test in tests):
        raise InputError(
            f"{sample.schema.outcome.name} varies only within one fold's rows, so a model trained on the "
            "others has nothing to learn. It needs more rows or clusters in which it differs.",
            "outcome",
        )
    splits = [Split(test) for test in tests]
    if study.missing not in (None, "drop"):
        wanted = slice(-1 if final_only else 0, None)
        shared = (sample.schema, rows, filler)
        splits[wanted] = workers.distribute(_filled, shared, splits[wanted], "Filling missing values")
    return Plan(study, sample.schema, rows, tuple(splits[:-1] or splits), splits[-1])


def _fold_tests(rows: Rows, count: int, seed: int) -> list[Flags]:
    """The test rows of each fold, and last none, for the final fit."""
    folds = rows.folds(count, seed)
    return [folds == fold for fold in range(folds.max() + 2)]


def _filled(shared: tuple[Schema, Rows, Filler], split: Split) -> Split:
    schema, rows, filler = shared
    return replace(split, filling=filler(schema, rows.take(~split.test)))


def cross_fit(plan: Plan, recipes: Sequence[Recipe]) -> tuple[dict[str, CrossFit], dict[str, str]]:
    """Each model that could be fitted on every split, and the reason for each that could not."""
    done = _fit_each(plan, recipes, len(plan.fitted_splits), "Fitting")
    fits = {r.name: CrossFit.of(plan, r, own) for r in recipes if not isinstance(own := done[r.name], str)}
    return fits, {name: own for name, own in done.items() if isinstance(own, str)}


def held_out_predictions(plan: Plan, recipes: Sequence[Recipe]) -> dict[str, Floats]:
    """Only the held-out predictions, of each model that could be fitted on every split."""
    done = _fit_each(plan, [replace(r, threshold=0.5) for r in recipes], len(plan.splits), "Blending")
    return {
        name: plan.in_order([fold.predictions for fold in own])
        for name, own in done.items()
        if not isinstance(own, str)
    }


def _fit_each(
    plan: Plan, recipes: Sequence[Recipe], splits: int, stage: str
) -> dict[str, list[Fitted] | str]:
    """Each model's fits on the first so many fitted splits, or why one of them failed."""
    longest_first = sorted(recipes, key=lambda recipe: -recipe.learner.cost)
    # Fold by fold, so that a learner which holds Python's lock runs beside one that is in a compiled kernel.
    tasks = [(recipe, place) for place in range(splits) for recipe in longest_first]
    done: dict[str, list[Fitted] | str] = {recipe.name: [] for recipe in recipes}
    for (recipe, _), output in zip(tasks, workers.distribute(_fit, plan, tasks, stage), strict=True):
        if not isinstance(earlier := done[recipe.name], str):
            done[recipe.name] = output if isinstance(output, str) else [*earlier, output]
    return done


def _fit(plan: Plan, task: tuple[Recipe, int]) -> Fitted | str:
    recipe, place = task
    split = plan.fitted_splits[place]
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
