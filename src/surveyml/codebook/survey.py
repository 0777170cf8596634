"""A survey: its values, and the codebook that says how each variable was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from surveyml.arrays import Floats
from surveyml.errors import Note, Question, counted
from surveyml.files.cells import Cells
from surveyml.files.spelling import spelt_number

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
    ticked list, weights, strata, cluster, fpc or split."""
    notes: tuple[Note, ...] = ()
    questions: tuple[Question, ...] = ()
    decided_codes: tuple[float | str, ...] = ()
    """Those of the missing codes that a rule found."""
    missing_ranges: tuple[tuple[float, float], ...] = ()
    """Every number or range that would be read as missing, whether or not it occurs."""
    spellings: Mapping[str, float] = field(default_factory=dict)
    """Words that stand for a number or a level's code, beside the levels' own labels."""
    ends: tuple[Level, ...] = ()
    """The lowest and highest step of its scale, chosen by anyone or not; empty unless they are known from
    labels, words or a declared order."""
    declared_order: bool = False
    """Whether the user set the order of its levels, with `--levels` or a frame's categories."""
    span: tuple[float, ...] = ()
    """The range of a numeric variable, rounded outwards. New rows are checked against it."""
    whole: bool = False
    """Whether its values are all whole numbers."""
    unit: str = ""
    """The percent sign, currency or unit that its numbers were typed with."""
    decimal: str | None = field(default=None, compare=False)
    """The decimal mark of its file, where that showed one."""
    ticked_in: tuple[str, ...] = ()
    """For one box of a ticked list: the list's column, its separator and the option."""

    @classmethod
    def of(
        cls, name: str, codes: Floats, kind: Kind = "numeric", labels: Mapping[float, str] | None = None
    ) -> Self:
        """A computed variable, to which no rule of reading applies. Two categories make it binary."""
        if kind == "numeric":
            return cls(name, "", kind)
        present, labels = np.unique(codes[~np.isnan(codes)]).tolist(), labels or {}
        levels = tuple(Level(code, labels.get(code) or spelt_number(code)) for code in present)
        steps = [Level(code, labels[code]) for code in sorted(labels)] if kind == "ordered" else []
        kind = "binary" if len(levels) == 2 else kind
        return cls(name, "", kind, levels, ends=(*steps[:1], *steps[-1:]), declared_order=True)

    @property
    def direction(self) -> str:
        """Which way a scale runs: "1 = Agree … 5 = Disagree". Empty where its ends have no words."""
        if self.kind not in ("numeric", "ordered") or all(e.label == spelt_number(e.code) for e in self.ends):
            return ""
        return " … ".join(f"{spelt_number(end.code)} = {end.label}" for end in self.ends)


@dataclass(frozen=True)
class Origin:
    """What a survey was read from, so that it can be read again under other options."""

    path: Path | None
    cells: Mapping[str, Cells]
    options: Mapping[str, Any]
    data: pd.DataFrame
    """The values as they were read, which shows what the user has changed since."""
    is_whole: bool = True
    """Whether it has all the columns, from which the file's conventions were learnt."""


@dataclass
class Survey:
    """A file as surveyml reads it. `data` is a DataFrame, and `codebook` says how each variable was read."""

    data: pd.DataFrame
    """Numbers and codes as floats, words as text, and every missing value as NaN."""
    variables: Mapping[str, Variable]
    notes: tuple[Note, ...] = ()
    """What was decided about the file as a whole."""
    origin: Origin | None = field(default=None, compare=False)
    numbers: Mapping[str, Floats] = field(default_factory=dict, compare=False)
    """Each column's codes, to hand. Empty in a survey that a user holds, and so may edit."""
    answer_codes: Mapping[str, Mapping[str, float]] = field(default_factory=dict, compare=False)
    """For each variable in words, the code of each answer in `data`, those that no level names included."""

    def __repr__(self) -> str:
        size = f"{counted(len(self.data), 'row')} and {counted(self.data.shape[1], 'variable')}"
        return f"Survey of {size}. The values are in .data and the codebook is in .codebook."

    @property
    def codebook(self) -> pd.DataFrame:
        """A row for each variable: its label, kind, answers by code, and missing values."""
        columns = ["variable", "label", "kind", "levels", "missing", "missing_codes", "left_out"]
        missing = self.data.isna().sum()
        rows = [
            (name, v.label, v.kind, levels, missing[name], list(v.missing_codes), v.left_out)
            for name, v in self.variables.items()
            if name in missing
            for levels in [{level.code: level.label for level in v.levels}]
        ]
        return pd.DataFrame(rows, columns=columns).set_index("variable")

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_rows", 40):
            return f"<p>{self!r}</p>{self.codebook._repr_html_()}"

    def with_variable(self, variable: Variable, codes: Floats) -> Self:
        """This survey with a computed variable added, or put in place of the one of that name."""
        name = variable.name
        return replace(
            self,
            data=self.data.assign(**{name: codes}),
            variables={**self.variables, name: variable},
            numbers={**self.numbers, name: codes},
        )

    def codes(self, name: str) -> Floats:
        """A variable as numbers: its values, or the codes of its levels. Missing is NaN."""
        if name in self.numbers:
            return self.numbers[name]
        variable, column = self.variables[name], self.data[name]
        if variable.text:
            named = {level.label: level.code for level in variable.levels}
            column = column.astype(object).map(self.answer_codes.get(name, named))
        return np.asarray(column, dtype=float)
