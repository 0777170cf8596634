"""Fitting a model again on changed rows or fewer variables, where a failure is an answer and not an error."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from surveyml.arrays import Floats
from surveyml.models.base import Training
from surveyml.validation.crossfit import failure, finite
from surveyml.validation.pipeline import Recipe, fit_pipeline


def attempted(predict: Callable[[], Floats]) -> Floats | str:
    """The predictions, or the reason why there are none."""
    try:
        return finite(predict())
    except Exception as error:
        return failure(error)


def refitted(recipe: Recipe, training: Training, values: Floats) -> Floats | str:
    """Predictions for complete `values`. No loss depends on the threshold, so it is not tuned."""
    return attempted(lambda: fit_pipeline(replace(recipe, threshold=0.5), training)[0].predict(values))


def refitted_without(position: int, recipe: Recipe, training: Training, values: Floats) -> Floats | str:
    """The same without one variable and every term that it is in."""
    schema, rows = training.schema, training.rows
    name = schema.predictors[position].name
    rest = replace(
        schema,
        predictors=schema.predictors[:position] + schema.predictors[position + 1 :],
        terms=tuple(term for term in schema.terms if name not in term.variables),
    )
    if not rest.predictors:
        mean = np.average(schema.targets(rows.outcome), axis=0, weights=rows.weights)
        return np.tile(mean, (len(values), 1))
    fewer = replace(
        training, schema=rest, rows=replace(rows, values=np.delete(rows.values, position, axis=1))
    )
    return refitted(recipe, fewer, np.delete(values, position, axis=1))
