"""What every learner takes and gives."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import Note
from surveyml.sample.basis import Basis
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.study import DEFAULTS

Value = float | str
Setting = Mapping[str, Value]
Grid = Mapping[str, tuple[Value, ...]]

_BLOCK_CELLS = 2**21


class Form(Protocol):
    """A fitted model as a frozen dataclass of arrays, numbers and text, which is how it is saved."""

    def predict(self, matrix: Floats) -> Floats:
        """Rows × 1 (the value, or the event's probability); beyond two classes, rows × probabilities."""
        ...


@dataclass(frozen=True)
class Model:
    basis: Basis
    form: Form

    def predict(self, values: Floats) -> Floats:
        """Predictions for complete values, a block of rows at a time so that memory stays bounded."""
        step = max(_BLOCK_CELLS // max(len(self.basis.headings), 1), 1)
        blocks = (values[start : start + step] for start in range(0, max(len(values), 1), step))
        return np.concatenate([self.form.predict(self.basis.matrix(block)) for block in blocks])


@dataclass(frozen=True)
class Training:
    """All that a model may learn from. No value is missing; a rare class or level may be absent."""

    schema: Schema
    rows: Rows
    folds: Ints
    """Each row's tuning fold, from 0."""
    seed: int
    exact_rows: int = DEFAULTS["exact_rows"]
    memory: float = DEFAULTS["memory"]
    """Gigabytes for kernel matrices, over all threads."""


@dataclass(frozen=True)
class Trial:
    """A setting that tuning tried, with its held-out weighted mean squared error (Brier for classes)."""

    setting: Setting
    loss: float


@dataclass(frozen=True)
class Fit:
    model: Model
    setting: Setting = field(default_factory=dict)
    """What tuning chose. Given back as a grid of single values, it refits without tuning."""
    trials: tuple[Trial, ...] = ()
    notes: tuple[Note, ...] = ()
    tables: Mapping[str, Records] = field(default_factory=dict)
    """The learner's own long tables, such as a loss curve. The analysis adds the `model` column."""


@dataclass(frozen=True)
class Allowed:
    """The values that `--set` accepts for a setting: some words, or a range of numbers."""

    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class Learner:
    name: str
    title: str
    """For sentences: "random forest"."""
    fit: Callable[[Training, Grid], Fit]
    """Tunes and fits, or raises `FitError`. The grid holds only what the user or a refit fixed."""
    settings: Mapping[str, Allowed] = field(default_factory=dict)
    linear: bool = False
    """Whether it is a straight-line model, whose only edge over the regression is shrinkage."""
    multiclass: bool = True
    cost: float = 1.0
    """Rough fitting time beside the others, so that the long tasks start first."""


def held(setting: Setting) -> Grid:
    """The grid that refits with a chosen setting."""
    return {name: (value,) for name, value in setting.items()}
