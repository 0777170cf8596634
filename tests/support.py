"""What several test modules share: the outside test files, and small generated samples."""

from pathlib import Path

import numpy as np
import pytest

from surveyml.language.terms import Term
from surveyml.models.base import Training
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.stats.folds import deal_folds

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared(name):
    """The path of a public data file; the test is skipped where the folder is absent."""
    if not SHARED.is_dir():
        pytest.skip("needs the public data files in ../shared/data, which may not be redistributed")
    return SHARED / name


def training(rows=300, classes=0, seed=0, weighted=False):
    """Three numbers, a binary and a factor, with a curve and an interaction in the outcome."""
    random = np.random.default_rng(seed)
    values = np.column_stack(
        [random.normal(size=(rows, 3)), random.integers(2, size=rows), random.integers(4, size=rows)]
    )
    a, b, _, d, e = values.T
    outcome = a + 0.7 * b**2 + a * d + (e == 2) + random.normal(size=rows)
    if classes:
        outcome = np.digitize(outcome, np.quantile(outcome, np.arange(1, classes) / classes))
    kind = {0: "numeric", 2: "binary"}.get(classes, "nominal")
    predictors = (
        *(Column(name, "", "numeric") for name in "abc"),
        Column("d", "", "binary", ("no", "yes")),
        Column("e", "", "nominal", ("north", "east", "south", "west")),
    )
    schema = Schema(
        Column("y", "", kind, tuple(f"class {k}" for k in range(classes))),
        predictors,
        tuple(Term.of(predictor.name) for predictor in predictors),
    )
    data = Rows.plain(values, outcome, random.gamma(4, size=rows) if weighted else None)
    return Training(schema, data, deal_folds(data.outcome, data.groups, data.design.strata, 5, seed), seed)
