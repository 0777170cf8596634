"""The papers' files as samples, and a model's predictions of rows that it did not see."""

import numpy as np
import pandas as pd

from surveyml import models
from surveyml.language.terms import Term
from surveyml.models.base import Training
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.stats.folds import deal_folds


def sample_of(frame, outcome):
    """Text columns are factors and all others are numbers."""

    def read(name):
        if pd.api.types.is_numeric_dtype(frame[name]):
            return Column(name, "", "numeric"), frame[name].to_numpy(float)
        codes, levels = pd.factorize(frame[name], sort=True)
        return Column(name, "", "binary" if len(levels) == 2 else "nominal", tuple(levels)), codes

    predictors, values = zip(*map(read, frame.columns.drop(outcome)), strict=True)
    column, y = read(outcome)
    schema = Schema(column, predictors, tuple(Term.of(each.name) for each in predictors))
    return schema, Rows.plain(np.column_stack(values), y)


def dealt(schema, rows, folds=5, seed=1):
    return Training(
        schema, rows, deal_folds(rows.outcome, rows.groups, rows.design.strata, folds, seed), seed
    )


def held_out(name, schema, rows, folds):
    outer, predicted = dealt(schema, rows, folds).folds, np.empty(len(rows))
    for held in (outer == fold for fold in range(folds)):
        fit = models.learner(name).fit(dealt(schema, rows.take(~held)), {})
        predicted[held] = fit.model.predict(rows.values[held])[:, 0]
    return predicted
