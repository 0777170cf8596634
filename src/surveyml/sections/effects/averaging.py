"""One model's effects and curves as rows of tables, and the respondents that they are averaged over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from surveyml.arrays import Floats
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.effects.margins import Margin, Margins, margin_figures
from surveyml.sections.effects.mean_predictions import MeanPredictions
from surveyml.sections.effects.scenarios import systematic_sample
from surveyml.validation.crossfit import CrossFit
from surveyml.validation.pooled_regression import PooledRegression

MAX_REGRESSION_ROWS = 200_000
MAX_REGRESSION_CELLS = 10_000_000
MAX_REGRESSION_CURVE_ROWS = 10_000
CURVE_ROWS = 200
SLOPE_ROWS = 1_000
_SLOPE_CELLS = 20_000
_SCREENED_ROWS = 5_000

Mean = TypeVar("Mean", Margin, Floats)
Words = dict[str, Any]
"""The columns of a table that say which figure a row holds."""


class Averager(Protocol[Mean]):
    """A model's mean predictions over some rows: `Margins`, or `MeanPredictions`."""

    @property
    def rows(self) -> Rows: ...
    def given(self, position: int, x: float) -> Self: ...
    def curve(self, position: int, points: Floats) -> list[Mean]: ...
    def slope(self, position: int) -> Mean: ...


@dataclass(frozen=True)
class Effects(Generic[Mean]):
    schema: Schema
    everyone: Rows
    few: Averager[Mean]
    """Over fewer rows, for curves."""
    many: Averager[Mean]
    """Over more, for slopes and contrasts."""
    figures: Callable[[Mean, str], dict[str, Floats]]
    """The columns for a mean, given the name of the first."""

    def records(self, words: Words, mean: Mean, name: str, **more: Floats) -> Records:
        """One for each output of the model. Only beyond two classes is there a `class`."""
        figures = self.figures(mean, name) | more
        return [
            words | {"class": of_class} | {column: float(each[output]) for column, each in figures.items()}
            for output, of_class in enumerate(
                self.schema.outcome.levels if self.schema.classes > 2 else [None]
            )
        ]

    def curve(self, position: int, points: Floats, means: Sequence[Mean], **words: Any) -> Records:
        table = Records()
        for x, mean in zip(points, means, strict=True):
            table += self.records(self.point_words(position, x) | words, mean, "prediction")
        return table

    def point_words(self, position: int, x: float) -> Words:
        column = self.schema.predictors[position]
        return {
            "variable": column.name,
            "x": float(x),
            "level": column.levels[int(x)] if column.levels else None,
        }

    def marginal(self, position: int, over: Averager[Mean]) -> tuple[list[tuple[Words, Mean]], list[Mean]]:
        """A number's slope, or each level against the reference; and the means at the levels, if any.

        Where the training rows lack the reference, their first level takes its place.
        """
        column = self.schema.predictors[position]
        if not column.levels:
            return [({"variable": column.name, "level": None, "reference": None}, over.slope(position))], []
        points = np.unique(self.everyone.values[:, position])
        means, base = over.curve(position, points), int(np.argmax(points == column.reference))
        levels = [column.levels[int(x)] for x in points]
        return [
            ({"variable": column.name, "level": level, "reference": levels[base]}, mean - means[base])
            for place, (level, mean) in enumerate(zip(levels, means, strict=True))
            if place != base
        ], means


def regression_effects(regression: PooledRegression, seed: int) -> Effects[Margin]:
    """With delta-method intervals, and over all the rows unless they are very many."""
    fit = regression.fit
    most = min(MAX_REGRESSION_ROWS, MAX_REGRESSION_CELLS // len(fit.columns.gram))
    few = many = Margins(fit, _random_rows(fit.rows, most, seed))
    if len(many.rows) > MAX_REGRESSION_CURVE_ROWS:
        few = Margins(fit, _random_rows(fit.rows, MAX_REGRESSION_CURVE_ROWS, seed))
    return Effects(regression.schema, fit.rows, few, many, partial(margin_figures, regression))


def model_effects(schema: Schema, rows: Rows, crossed: CrossFit, seed: int) -> Effects[Floats]:
    """Over rows that are spread evenly along the model's predictions, so that a few stand for them all."""
    pipeline = replace(crossed.final.pipeline, filling=None)
    screened = _random_rows(rows, _SCREENED_ROWS, seed)
    predictions = pipeline.predict(screened.values)
    keys = predictions[:, predictions.var(axis=0).argmax()]
    more = min(max(_SLOPE_CELLS // rows.values.shape[1], CURVE_ROWS), SLOPE_ROWS)
    few, many = (
        MeanPredictions(pipeline, systematic_sample(screened, n, keys), rows) for n in (CURVE_ROWS, more)
    )
    return Effects(schema, rows, few, many, lambda mean, name: {name: mean})


def _random_rows(rows: Rows, most: int, seed: int) -> Rows:
    return systematic_sample(rows, most, np.random.default_rng(seed + 5).random(len(rows)))
