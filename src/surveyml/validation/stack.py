"""The stack: the blend of all the models that predicts held-out rows best.

It is the super learner of van der Laan, Polley and Hubbard (2007). Its weights are not negative and sum to 1,
and lean towards the regression where the evidence is weak. Each fold is predicted with weights learned on the
other folds, and a holdout with weights learned by cross-validation within the training rows.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from surveyml.arrays import Floats
from surveyml.models import regression_plus
from surveyml.models.base import Fit, Grid, Learner, Model, Training, Value
from surveyml.sample.basis import raw_basis
from surveyml.sample.sample import Schema
from surveyml.solvers.simplex import simplex_weights
from surveyml.stats.curves import best_threshold
from surveyml.validation.challengers import BASELINE
from surveyml.validation.crossfit import CrossFit, Fitted, Plan, held_out_predictions
from surveyml.validation.gains import PairedComparison
from surveyml.validation.pipeline import Pipeline, Recipe, fit_pipeline

STACK = "stack"
HALF_TRUSTED = 10
MEAN = "the overall mean"
"""Not a member of the stack, but a yardstick for it."""


@dataclass(frozen=True)
class Blend:
    """The stack's fitted form. It takes the predictors as they are, and holds the models that have weight."""

    names: tuple[str, ...]
    weights: Floats
    parts: tuple[Pipeline, ...]

    def predict(self, matrix: Floats) -> Floats:
        predictions = [part.predict(matrix) for part in self.parts]
        return np.asarray(sum(w * each for w, each in zip(self.weights, predictions, strict=True)))


@dataclass(frozen=True)
class Stacking:
    """Held-out predictions by model, from which any of the models can be blended."""

    plan: Plan
    held_out: Mapping[str, Floats]
    """For the plan's scored rows. The overall mean is among them."""
    within: "Stacking | None" = None
    """With a holdout, the same by cross-validation within the training rows."""
    terms_gain: float = 0.0
    """What the terms that the search finds on all the rows add to the regression's R² on those rows."""
    slopes: int = 0
    """How many the regression has."""

    @classmethod
    def of(cls, plan: Plan, fits: Mapping[str, CrossFit]) -> Self:
        held_out = {name: crossed.held_out for name, crossed in fits.items()} | {MEAN: plan.held_out_means()}
        if plan.part == "cv":
            slopes = len(fits[BASELINE].final.pipeline.model.basis.headings) if BASELINE in fits else 0
            return cls(plan, held_out, None, _terms_gain(plan, fits), slopes)
        inner, recipes = plan.within_training(), [c.recipe.holding(c.final.fit) for c in fits.values()]
        within = cls(inner, held_out_predictions(inner, recipes) | {MEAN: inner.held_out_means()})
        return cls(plan, held_out, within)

    def of_others(self, held_out: Mapping[str, Floats]) -> Self:
        """The same for other fits of these models. With a holdout they keep the weights of the first."""
        return replace(self, held_out={**held_out, MEAN: self.held_out[MEAN]})

    @property
    def models(self) -> list[str]:
        return [name for name in self.held_out if name != MEAN]

    def weights(self, names: Sequence[str]) -> Floats:
        """(Splits + 1) × names: the weights for each split, and last for the final model.

        The first name is the regression's.
        """
        if self.within:
            known = [name for name in names if name in self.within.held_out] or names[:1]
            learned = self.within.weights(known)[-1] if len(known) > 1 else [1.0]
            by_name = dict(zip(known, learned, strict=True))
            return np.array([[by_name.get(name, 0.0) for name in names]] * 2)
        places = [list(self.held_out).index(name) for name in names]
        grams = self._grams[:, places][:, :, places]
        total = grams.sum(axis=0)
        shares = self.plan.rows.weights / self.plan.rows.weights.sum()
        rows = np.array([1 - shares[split.test].sum() for split in self.plan.fitted_splits]) / (
            shares @ shares
        )
        return np.array([*map(_cautious_weights, (*(total - grams), total), rows)])

    def blended(self, names: Sequence[str], weights: Floats | None = None) -> Floats:
        """The held-out predictions of the best blend of these models, or of the blend with these weights."""
        weights = self.weights(names) if weights is None else weights
        by_row = weights[self.plan.folds]
        return np.asarray(sum(by_row[:, [j]] * self.held_out[name] for j, name in enumerate(names)))

    @cached_property
    def _grams(self) -> Floats:
        """Folds × models × models: the weighted sums of the products of held-out errors."""
        plan, grams = self.plan, []
        for split in plan.splits:
            targets, roots = (
                plan.schema.targets(plan.rows.outcome[split.test]),
                plan.rows.weights[split.test] ** 0.5,
            )
            errors = [(targets - each[split.test]) * roots[:, None] for each in self.held_out.values()]
            flat = np.reshape(errors, (len(errors), -1))
            grams.append(flat @ flat.T)
        return np.array(grams)


def _terms_gain(plan: Plan, fits: Mapping[str, CrossFit]) -> float:
    if not fits.keys() >= {BASELINE, regression_plus.NAME}:
        return 0.0
    paired = PairedComparison.of(plan)
    without, with_terms = (fits[name].final.pipeline for name in (BASELINE, regression_plus.NAME))
    return paired.r2(with_terms.predict(plan.rows.values)) - paired.r2(without.predict(plan.rows.values))


def _cautious_weights(gram: Floats, effective_rows: float) -> Floats:
    """The best weights, drawn towards the first model where they beat it by little.

    The best of many blends gains something by chance alone. Its lead is measured in costs of one estimated
    parameter, and a lead of `HALF_TRUSTED` moves the weights halfway.
    """
    weights = simplex_weights(gram)
    loss = max(float(weights @ gram @ weights), 0)
    lead = effective_rows * max(gram[0, 0] - loss, 0)
    weights *= lead / (lead + HALF_TRUSTED * loss) if lead else 0
    weights[0] = max(1 - weights[1:].sum(), 0)
    return weights


def stack_of(stacking: Stacking, fits: Mapping[str, CrossFit]) -> CrossFit:
    """The stack as a model like the others, put together from their fits."""
    start, plan, names = time.perf_counter(), stacking.plan, list(fits)
    weights = stacking.weights(names)
    held_out, fitted = stacking.blended(names, weights), []
    for place, split in enumerate(plan.fitted_splits):
        members = {name: (*crossed.folds, crossed.final)[place] for name, crossed in fits.items()}
        shares = dict(zip(names, weights[place].tolist(), strict=True))
        fit = _blend(plan.schema, shares, {name: (each.pipeline, each.fit) for name, each in members.items()})
        pipeline = Pipeline(fit.model, split.filling, threshold=_threshold(stacking, shares, place))
        fitted.append(Fitted(pipeline, fit, held_out[split.test[plan.scored]], 0.0))
    fitted[-1] = replace(fitted[-1], seconds=time.perf_counter() - start)
    learner = Learner(STACK, "stack", partial(_refit, tuple(crossed.recipe for crossed in fits.values())))
    return CrossFit.of(plan, Recipe(learner), fitted)


def _blend(schema: Schema, weights: Mapping[str, float], members: Mapping[str, tuple[Pipeline, Fit]]) -> Fit:
    """Its setting holds each model's weight and, as `model.setting`, what tuning chose for that model."""
    used = tuple(name for name, weight in weights.items() if weight > 0)
    parts = tuple(members[name][0] for name in used)
    setting: dict[str, Value] = dict(weights)
    setting |= {f"{name}.{key}": value for name in used for key, value in members[name][1].setting.items()}
    form = Blend(used, np.array([weights[name] for name in used]), parts)
    return Fit(Model(raw_basis(schema), form), setting)


def _refit(recipes: tuple[Recipe, ...], training: Training, grid: Grid) -> Fit:
    """The stack on other rows or variables, with the weights and settings of an earlier fit."""
    weights, members = {recipe.name: float(grid[recipe.name][0]) for recipe in recipes}, {}
    for recipe in (recipe for recipe in recipes if weights[recipe.name] > 0):
        prefix = f"{recipe.name}."
        own = {key.removeprefix(prefix): value for key, value in grid.items() if key.startswith(prefix)}
        settled = replace(recipe, grid={**recipe.grid, **own}, threshold=0.5)
        members[recipe.name] = fit_pipeline(settled, training)
    return _blend(training.schema, weights, members)


def _threshold(stacking: Stacking, weights: Mapping[str, float], place: int) -> float:
    """A tuned threshold comes from the predictions that the weights came from."""
    if (threshold := stacking.plan.study.threshold) != "tuned":
        return float(threshold)
    source = stacking.within or stacking
    taught = np.ones(len(source.plan.rows), dtype=bool) if stacking.within else source.plan.folds != place
    blended = sum(weight * source.held_out[name][taught, 0] for name, weight in weights.items() if weight > 0)
    rows = source.plan.rows.take(taught)
    return best_threshold(rows.outcome == 1, np.asarray(blended), rows.weights)
