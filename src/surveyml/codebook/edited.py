"""A survey from an earlier read as a table, with whatever its user has done to the data since."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from surveyml.arrays import Flags, Ints
from surveyml.codebook.survey import Survey, Variable
from surveyml.files.cells import Cells
from surveyml.files.frames import Frame
from surveyml.files.spelling import spelt_number


class Edited(Frame):
    """An untouched column gives the file's own cells. An edited one keeps its labels while they still fit."""

    def __init__(self, survey: Survey) -> None:
        super().__init__(survey.data, "The survey")
        self.survey, self.origin = survey, survey.origin
        self.labels = {name: survey.variables[name].label for name in self.names if name in survey.variables}
        self.notes += survey.notes
        self.rows = self._original_rows()

    @property
    def untouched(self) -> bool:
        return self.origin is not None and bool(self.survey.data.equals(self.origin.data))

    def read(
        self, names: Sequence[str], limit: int | None = None, verbatim: bool = False
    ) -> dict[str, Cells]:
        cells = super().read(names, limit)
        for name in self.survey.variables.keys() & set(names):
            same = None if self.rows is None else self._unchanged(name, self.rows)
            if self.origin and self.rows is not None and same is not None and same.all():
                original = self.origin.cells[name]
                cells[name] = replace(original, values=original.values[self.rows[:limit]])
            else:
                present = self._column(self.positions[name]).notna().to_numpy()
                recoded = same is not None and bool((~same & present).sum() > present.sum() / 10)
                cells[name] = _with_codebook(cells[name], self.survey.variables[name], recoded)
        return cells

    def value_labels(self, name: str) -> Mapping[float | str, str]:
        return self.origin.cells[name].value_labels if self.origin and name in self.origin.cells else {}

    def _original_rows(self) -> Ints | None:
        """Where each row stood when it was read, if the index still says so."""
        index = self.data.index
        if self.origin is None or index.dtype.kind != "i" or not index.isin(self.origin.data.index).all():
            return None
        rows: Ints = index.to_numpy()
        sample = [name for name in self.names if name in self.origin.cells][:40]
        intact = [bool(same.all()) for name in sample if (same := self._unchanged(name, rows)) is not None]
        whole = len(rows) == len(self.origin.data) and any(intact)
        return rows if whole or sum(intact) > len(intact) / 2 else None

    def _unchanged(self, name: str, rows: Ints) -> Flags | None:
        if self.origin is None or name not in self.origin.cells:
            return None
        column = self._column(self.positions[name])
        if isinstance(column.dtype, pd.CategoricalDtype):
            return None
        now, before = column.to_numpy(na_value=np.nan), self.origin.data[name].to_numpy()[rows]
        same: Flags = (now == before) | (pd.isna(now) & pd.isna(before))
        return same


def _with_codebook(cells: Cells, variable: Variable, recoded: bool) -> Cells:
    """Edited cells with what still holds of their codebook. A recoded column's value labels would mislead."""
    cells = replace(cells, label=variable.label)
    if variable.kind == "numeric":
        return cells
    present = set(pd.unique(cells.values[~pd.isna(cells.values)]).tolist())
    if variable.text:
        answers = tuple(level.label for level in variable.levels)
        fits = present <= set(answers) and not cells.categories and variable.kind == "ordered"
        return replace(cells, categories=answers, ordered=True) if fits and recoded else cells
    if not recoded:
        named = [level for level in variable.levels if level.label != spelt_number(level.code)]
        cells = replace(cells, value_labels={level.code: level.label for level in named})
    if variable.kind == "nominal" and len(present) <= len(variable.levels) and not cells.categories:
        return replace(cells, categories=tuple(spelt_number(level.code) for level in variable.levels))
    return cells
