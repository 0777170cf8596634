"""Drop-one importance: the held-out loss that each variable saves, on the folds of the comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, Self

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.models import learner, regression_plus
from surveyml.models.regression import fit_regression
from surveyml.runtime import workers
from surveyml.sections.importance.permutation import bands_of, permuted
from surveyml.sections.importance.reduced import reduced_predictions
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Fitted, Plan
from surveyml.validation.gains import PairedComparison, losses_of
from surveyml.validation.pipeline import Recipe
from surveyml.validation.refitting import attempted, refitted_without

Method = Literal["refit", "permutation"]
Changes = Sequence[Floats | str]
"""For each predictor, how far each row's loss rises without it; or why that is unknown."""

ENOUGH_ROWS = 50_000
ENOUGH_UNITS = 1_000
PERMUTED_CELLS = 40_000
MAX_PERMUTATIONS = 5


@dataclass(frozen=True)
class Panel:
    """The held-out rows on which importance is measured. In a very large sample the first folds suffice."""

    plan: Plan
    folds: tuple[Ints, ...]
    """For each split that is used, its eligible rows."""
    paired: PairedComparison
    """Of those rows, fold after fold."""

    @classmethod
    def of(cls, plan: Plan) -> Self:
        eligible, folds = plan.scored[PairedComparison.of(plan).eligible], []
        for split in plan.splits:
            folds.append(eligible[split.test[eligible]])
            used = np.concatenate(folds)
            if len(used) >= ENOUGH_ROWS and plan.rows.grouping.take(used).degrees_of_freedom >= ENOUGH_UNITS:
                break
        rows = plan.rows.take(used)
        paired = PairedComparison(plan.schema, np.ones(len(rows), dtype=bool), rows)
        return cls(plan, tuple(folds), paired)

    def values(self, fold: int) -> Floats:
        """A fold's rows, filled as its models saw them."""
        values, filling = self.plan.rows.values[self.folds[fold]], self.plan.splits[fold].filling
        return values if filling is None else filling.apply(values)

    def rise(self, fold: int, fitted: Fitted, other: Floats | str) -> Floats | str:
        """How much worse other predictions of a fold's rows are; the mean, where several are stacked."""
        if isinstance(other, str):
            return other
        schema, rows = self.plan.schema, self.plan.rows.take(self.folds[fold])
        losses = [losses_of(schema, rows, each) for each in np.split(other, len(other) // len(rows))]
        return np.asarray(np.mean(losses, axis=0) - losses_of(schema, rows, self._own(fold, fitted)))

    def noise(self, crossed: CrossFit) -> tuple[float, float]:
        """The luck of fitting a model, on these rows."""
        own = [self._own(fold, crossed.folds[fold]) for fold in range(len(self.folds))]
        return self.paired.fitting_noise(np.concatenate(own))

    def _own(self, fold: int, fitted: Fitted) -> Floats:
        return fitted.predictions[
            np.searchsorted(np.flatnonzero(self.plan.splits[fold].test), self.folds[fold])
        ]


def is_regression(crossed: CrossFit) -> bool:
    """Whether a model is a plain regression on some terms."""
    return crossed.recipe.name in (BASELINE, regression_plus.NAME) and not crossed.recipe.balance


def changes_of(panel: Panel, crossed: CrossFit, method: Method) -> Changes:
    """Refit without each variable, with each fold's settings or terms held; or else permute it."""
    if method == "permutation":
        return _by_permuting(panel, crossed)
    task = _reduce_fold if is_regression(crossed) else _refit_fold
    folds = list(enumerate(crossed.folds[: len(panel.folds)]))
    return _joined(workers.distribute(task, (panel, crossed.recipe), folds, "Importance"))


def _by_permuting(panel: Panel, crossed: CrossFit) -> Changes:
    """Permute each variable among the held-out rows, and halve the rise in loss.

    A wrong value costs twice the squared error of an unknown one, so half is on the scale of a refit.
    """
    plan = panel.plan
    rows = replace(panel.paired.rows, values=np.concatenate([*map(panel.values, range(len(panel.folds)))]))
    bands, random = bands_of(plan.schema, rows, plan.study.seed), np.random.default_rng(plan.study.seed + 2)
    repeats = min(max(PERMUTED_CELLS // rows.values.size, 1), MAX_PERMUTATIONS)
    exchanged = np.array(
        [
            [permuted(x, own, random) for _ in range(repeats)]
            for x, own in zip(rows.values.T, bands, strict=True)
        ]
    )
    by_fold = np.split(exchanged, np.cumsum([len(fold) for fold in panel.folds[:-1]], dtype=int), axis=2)
    tasks = list(zip(range(len(panel.folds)), crossed.folds, by_fold, strict=False))
    return _joined(workers.distribute(_permute_fold, panel, tasks, "Importance"))


def _refit_fold(shared: tuple[Panel, Recipe], task: tuple[int, Fitted]) -> Changes:
    (panel, recipe), (fold, fitted) = shared, task
    training, values = panel.plan.training(panel.plan.splits[fold]), panel.values(fold)
    settled = recipe.holding(fitted.fit)
    return workers.threaded(
        lambda position: panel.rise(fold, fitted, refitted_without(position, settled, training, values)),
        range(values.shape[1]),
    )


def _reduce_fold(shared: tuple[Panel, Recipe], task: tuple[int, Fitted]) -> Changes:
    (panel, _), (fold, fitted) = shared, task
    plan, split, values = panel.plan, panel.plan.splits[fold], panel.values(fold)
    found = regression_plus.found_terms(plan.schema, {"terms": "", **fitted.fit.setting})
    schema = replace(plan.schema, terms=regression_plus.with_terms(plan.schema.terms, found))
    recipe = Recipe(learner(BASELINE))
    quick = reduced_predictions(fit_regression(schema, plan.complete(split)), values)
    training = cache(lambda: replace(plan.training(split), schema=schema))
    return [
        panel.rise(
            fold, fitted, refitted_without(position, recipe, training(), values) if known is None else known
        )
        for position, known in enumerate(quick)
    ]


def _permute_fold(panel: Panel, task: tuple[int, Fitted, Floats]) -> Changes:
    fold, fitted, exchanged = task
    values, pipeline = panel.values(fold), replace(fitted.pipeline, filling=None)

    def change(position: int) -> Floats | str:
        copies = np.tile(values, (exchanged.shape[1], 1))
        copies[:, position] = exchanged[position].ravel()
        rise = panel.rise(fold, fitted, attempted(lambda: pipeline.predict(copies)))
        return rise if isinstance(rise, str) else rise / 2

    return workers.threaded(change, range(values.shape[1]))


def _joined(by_fold: Sequence[Changes]) -> Changes:
    return [
        next((part for part in parts if isinstance(part, str)), None) or np.concatenate(parts)
        for parts in zip(*by_fold, strict=True)
    ]
