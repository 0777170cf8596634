"""Which rows and values the effects are averaged over, and what those are called in the tables."""

from dataclasses import replace
from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.effects.mean_predictions import Effects
from surveyml.sections.effects.scenarios import systematic_sample
from surveyml.validation.crossfit import CrossFit

CURVE_ROWS = 200
SLOPE_ROWS = 1_000
_SLOPE_CELLS = 20_000
_SCREENED_ROWS = 5_000


def random_rows(rows: Rows, most: int, seed: int) -> Rows:
    return systematic_sample(rows, most, np.random.default_rng(seed + 5).random(len(rows)))


def averagers(crossed: CrossFit, rows: Rows, seed: int) -> tuple[Effects, Effects]:
    """A model's effects over fewer rows, for curves, and over more, for slopes.

    The rows are spread evenly over the model's predictions, so that a few give nearly the mean of them all.
    """
    pipeline = replace(crossed.final.pipeline, filling=None)
    screened = random_rows(rows, _SCREENED_ROWS, seed)
    predictions = pipeline.predict(screened.values)
    keys = predictions[:, predictions.var(axis=0).argmax()]
    more = min(max(_SLOPE_CELLS // rows.values.shape[1], CURVE_ROWS), SLOPE_ROWS)
    few, many = (Effects(pipeline, systematic_sample(screened, most, keys)) for most in (CURVE_ROWS, more))
    return few, many


def point_words(schema: Schema, position: int, x: float) -> dict[str, Any]:
    column = schema.predictors[position]
    return {"variable": column.name, "x": float(x), "level": column.levels[int(x)] if column.levels else None}


def by_class(schema: Schema, words: dict[str, Any], **figures: Floats) -> Records:
    """A record for each output of a model. Only beyond two classes is there a `class`."""
    classes = schema.outcome.levels if schema.classes > 2 else (None,)
    return [
        {**words, "class": name, **{column: float(values[output]) for column, values in figures.items()}}
        for output, name in enumerate(classes)
    ]
