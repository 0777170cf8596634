"""What a comparison needs of its sample and options, checked before any fitting."""

import math

import numpy as np

from surveyml.errors import InputError, counted
from surveyml.language.terms import Part
from surveyml.sample.limits import require_effective
from surveyml.sample.sample import Sample, Schema
from surveyml.study import DEFAULTS, Study

MIN_COMPARED_ROWS = 30
MAX_COMPARED_COEFFICIENTS = 2000
MAX_COMPARED_CELLS = 400_000_000


def check_options(study: Study, schema: Schema) -> None:
    """Refuse an option that means nothing for this kind of outcome."""
    needs = {
        "balance": "an outcome with classes",
        "threshold": "a binary outcome",
        "quantiles": "a numeric outcome",
    }
    for option, wanted in needs.items():
        if getattr(study, option) != DEFAULTS[option] and option not in schema.family.options:
            outcome = schema.outcome
            raise InputError(f"--{option} needs {wanted}, and {outcome.name} is {outcome.kind}.", option)


def check_size(sample: Sample, *, challenged: bool) -> None:
    schema, rows = sample.schema, len(sample.rows)
    if challenged and rows < MIN_COMPARED_ROWS:
        raise InputError(
            f"Too few rows: comparing models needs at least {MIN_COMPARED_ROWS}, and {rows} can be used. "
            "For the regression alone, add --models regression."
        )
    if challenged:
        require_effective(sample.rows.weights, MIN_COMPARED_ROWS)
    columns = 1 + sum(math.prod(_width(sample, part) for part in term.parts) for term in schema.terms)
    coefficients = columns * schema.family.equations(schema.classes)
    trained = len(sample.training) if sample.held_out is not None else rows - -(-rows // sample.study.folds)
    remedy = "Choose fewer predictors with -x, or merge categories."
    if columns >= trained:
        raise InputError(
            f"Too few rows: the regression has {counted(columns, 'coefficient')} and only "
            f"{counted(trained, 'row')} to train on. {remedy}",
            "predictors",
        )
    if coefficients > MAX_COMPARED_COEFFICIENTS or columns * rows > MAX_COMPARED_CELLS:
        raise InputError(
            f"The regression is too large: {counted(coefficients, 'coefficient')} on "
            f"{counted(rows, 'row')}. The limits are {MAX_COMPARED_COEFFICIENTS:,} coefficients and "
            f"{MAX_COMPARED_CELLS:,} rows × columns. {remedy}",
            "predictors",
        )


def _width(sample: Sample, part: Part) -> int:
    position = sample.schema.position(part.variable)
    if levels := sample.schema.predictors[position].levels:
        return len(levels) - 1
    if part.transform == "factor":
        return len(np.unique(sample.rows.values[:, position])) - 1
    return 4 if part.transform == "spline" else 1
