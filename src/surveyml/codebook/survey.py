"""A survey: its values, and the codebook that says how each variable was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from surveyml.arrays import Floats
from surveyml.errors import Note, Question, counted
from surveyml.files.cells import Cells

Kind = Literal["numeric", "binary", "ordered", "nominal"]


@dataclass(frozen=True)
class Level:
    """One answer that occurs in the data. No two levels of a variable share a code or a label."""

    code: float
    label: str


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    """The variable label; empty where the file has none."""
    kind: Kind
    levels: tuple[Level, ...] = ()
    """The answers in order of code; empty for a numeric variable."""
    text: bool = False
    """Whether the file holds words, so that the codes are ours."""
    missing_codes: tuple[float | str, ...] = ()
    """The values read as missing: declared, detected or given."""
    left_out: str | None = None
    """Why it is no default predictor: id, timestamp, free text, many categories, constant, empty, metadata,
    weights, strata, cluster, fpc or split."""
    notes: tuple[Note, ...] = ()
    questions: tuple[Question, ...] = ()
    decided_codes: tuple[float | str, ...] = ()
    """Those of the missing codes that a rule found."""
    missing_ranges: tuple[tuple[float, float], ...] = ()
    """Every number or range that would be read as missing, whether or not it occurs."""
    spellings: Mapping[str, float] = field(default_factory=dict)
    """Words that stand for a number or a level's code, beside the levels' own labels."""


@dataclass(frozen=True)
class Origin:
    """What a survey was read from, so that it can be read again under other options."""

    path: Path | None
    cells: Mapping[str, Cells]
    options: Mapping[str, Any]
    data: pd.DataFrame
    """The values as they were read, which shows what the user has changed since."""


@dataclass
class Survey:
    data: pd.DataFrame
    """Numbers and codes as floats, words as text, and every missing value as NaN."""
    variables: Mapping[str, Variable]
    notes: tuple[Note, ...] = ()
    """What was decided about the file as a whole."""
    origin: Origin | None = field(default=None, compare=False)
    numbers: Mapping[str, Floats] = field(default_factory=dict, compare=False)
    """The numeric columns of `data`, to hand. Empty in a survey that a user holds, and so may edit."""

    def __repr__(self) -> str:
        size = f"{counted(len(self.data), 'row')} and {counted(self.data.shape[1], 'variable')}"
        return f"Survey of {size}. The values are in .data and the codebook is in .variables."

    def codes(self, name: str) -> Floats:
        """A variable as numbers: its values, or the codes of its levels. Missing is NaN."""
        if name in self.numbers:
            return self.numbers[name]
        variable, column = self.variables[name], self.data[name]
        if variable.text:
            column = column.astype(object).map({level.label: level.code for level in variable.levels})
        return np.asarray(column, dtype=float)
