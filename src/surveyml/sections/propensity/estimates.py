"""Cross-fitted, calibrated propensities from each model, and the fitted forms that give them for new rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from surveyml.arrays import Floats, Ints
from surveyml.language.terms import Term
from surveyml.models.base import Form, Model
from surveyml.sample.basis import raw_basis
from surveyml.sample.sample import Column, Sample, Schema
from surveyml.validation.crossfit import CrossFit
from surveyml.validation.pipeline import Pipeline

MIN_GAPS_FLAGGED = 10
"""A predictor that is missing in fewer rows is filled without a flag."""

_MIN_PROPENSITY = 1e-3
"""Probabilities are kept this far from 0 and 1 before their log odds are taken."""


@dataclass(frozen=True)
class Recalibrated:
    """A model whose log odds are rescaled to match the response rates of held-out rows."""

    form: Form
    slope: float
    shift: float

    def predict(self, matrix: Floats) -> Floats:
        return self.apply(self.form.predict(matrix))

    def apply(self, probabilities: Floats) -> Floats:
        return np.asarray(expit(self.slope * _log_odds(probabilities) + self.shift))


@dataclass(frozen=True)
class GapsFlagged:
    """A pipeline that is also told which of some predictors are missing."""

    pipeline: Pipeline
    flagged: Ints

    def predict(self, matrix: Floats) -> Floats:
        return self.pipeline.predict(_with_flags(matrix, self.flagged))


@dataclass(frozen=True)
class GapsKept:
    """An imputer that fills nothing, for a `GapsFlagged` model, which must see the gaps first."""

    def apply(self, values: Floats) -> Floats:
        return values


@dataclass(frozen=True)
class Propensities:
    held_out: Floats
    """Each row's, from a model that never saw its response."""
    slope: float
    pipeline: Pipeline


def flag_gaps(sample: Sample) -> tuple[Sample, Ints]:
    """The sample with a yes/no predictor for each pattern of gaps, since a gap can foretell refusal."""
    schema, gaps = sample.schema, np.isnan(sample.rows.values)
    patterns = {np.packbits(gaps[:, k]).tobytes(): k for k in reversed(range(gaps.shape[1]))}
    flagged = np.array(
        sorted(k for k in patterns.values() if gaps[:, k].sum() >= MIN_GAPS_FLAGGED), dtype=np.int64
    )
    if not len(flagged):
        return sample, flagged
    taken, flags = {predictor.name for predictor in schema.predictors}, []
    for predictor in (schema.predictors[position] for position in flagged):
        name = f"{predictor.name} is missing"
        while name in taken:
            name += "_"
        flags.append(Column(name, f"{predictor.title} is missing", "binary", ("no", "yes")))
    terms = (*schema.terms, *(Term.of(flag.name) for flag in flags))
    schema = replace(schema, predictors=(*schema.predictors, *flags), terms=terms)
    rows = replace(sample.rows, values=_with_flags(sample.rows.values, flagged))
    return replace(sample, schema=schema, rows=rows), flagged


def calibrated(sample: Sample, crossed: CrossFit, flagged: Ints) -> Propensities:
    """Platt's scaling of one model's held-out probabilities."""
    from surveyml.solvers.svm.calibration import fit_sigmoids

    rows, pipeline = sample.rows, crossed.final.pipeline
    slopes, shifts = fit_sigmoids(_log_odds(crossed.held_out), 2 * rows.outcome[:, None] - 1, rows.weights)
    form = Recalibrated(pipeline.model.form, float(slopes[0]), float(shifts[0]))
    pipeline = replace(pipeline, model=replace(pipeline.model, form=form))
    return Propensities(
        form.apply(crossed.held_out)[:, 0], form.slope, _flagging(pipeline, sample.schema, flagged)
    )


def _flagging(pipeline: Pipeline, schema: Schema, flagged: Ints) -> Pipeline:
    if not len(flagged):
        return pipeline
    return Pipeline(Model(raw_basis(schema), GapsFlagged(pipeline, flagged)), GapsKept())


def _with_flags(values: Floats, flagged: Ints) -> Floats:
    return np.hstack([values, np.isnan(values[:, flagged])])


def _log_odds(probabilities: Floats) -> Floats:
    return np.asarray(logit(np.clip(probabilities, _MIN_PROPENSITY, 1 - _MIN_PROPENSITY)))
