"""From a file, a frame or an earlier survey to a `Survey`, reading only the columns that are asked for."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import pandas as pd

from surveyml.codebook import read_variable
from surveyml.codebook.conventions import Conventions
from surveyml.codebook.edited import Edited
from surveyml.codebook.exports import REPEAT, box_of, list_separator, options_of, split_columns, with_baseline
from surveyml.codebook.names import BOX, column_named, find_column
from surveyml.codebook.override import FILE_OPTIONS, overrides_of, reading_options
from surveyml.codebook.questions import with_decisions
from surveyml.codebook.survey import Origin, Survey, Variable
from surveyml.codebook.tally import tally_of
from surveyml.codebook.usable import ROLES, claims, design_role, platform_columns
from surveyml.errors import InputError
from surveyml.files import failing_clearly, open_file
from surveyml.files.cells import Cells, RawTable
from surveyml.files.frames import Frame
from surveyml.runtime import workers
from surveyml.study import Study, flag

_OVERRULED_BY = {"categorical": "numeric", "numeric": "categorical", "levels": "levels", "label": "label"}
HEAD_ROWS, HEAD_CELLS = 2000, 2_000_000
"""The size of the sample from which a file's conventions are learnt."""


@dataclass
class Source:
    table: RawTable
    study: Study
    """The study that it is read under; for an earlier survey, with the options that one was read with."""
    path: Path | None = None
    """The file; None for data from memory, or a survey that was edited."""
    _cells: dict[str, Cells] = field(default_factory=dict, repr=False)
    _head: dict[str, Cells] = field(default_factory=dict, repr=False)
    _conventions: Conventions | None = field(default=None, repr=False)

    @cached_property
    def names(self) -> list[str]:
        """The file's columns, and after a ticked list its boxes."""
        boxes = {column: list(own) for column, own in groupby(self._boxes, lambda box: self._boxes[box][0])}
        return [name for column in self.table.names for name in (column, *boxes.get(column, ()))]

    def under(self, study: Study) -> Self:
        """This source under a study with more answers. Columns that were read are not read again."""
        return replace(self, study=_on_top(self.table, study))

    def read(self, columns: Sequence[str] | None = None, *, remember: bool = True) -> Survey:
        """Some columns, or all. Row i is the file's i-th row of data."""
        if columns is None:  # before the names, so that the file's first rows need no pass of their own
            self._cells |= self._whole([name for name in self.table.names if name not in self._cells])
        names, options = self._named(columns), reading_options(self.study, dict.fromkeys(self.names))
        cells, overrides = self.cells(names, remember), overrides_of(self.study, dict.fromkeys(self.names))
        labels = {name: self.table.value_labels(name) for name in self.table.names}
        self._conventions = known = self._conventions or Conventions(self._sample, labels)
        variables, values, numbers, answers = {}, {}, {}, {}
        for name in names:
            workers.check()
            variable, numbers[name], column = read_variable(name, cells[name], overrides[name], known)
            variables[name] = variable if overrides[name].role else self._as_exported(variable)
            values[name] = pd.array(column, "str") if variable.text else column
            if variable.text:
                first = ~pd.Index(numbers[name]).duplicated()
                answers[name] = dict(zip(column[first].tolist(), numbers[name][first].tolist(), strict=True))
        data, whole = pd.DataFrame(values, copy=False), names == self.names
        origin = Origin(self.path if whole else None, cells, options, data.copy(deep=False), whole)
        return Survey(data, variables, tuple(self.table.notes), origin, numbers, answers)

    def cells(self, names: Sequence[str], remember: bool = True) -> dict[str, Cells]:
        """Whole columns before any rule is applied."""
        known = self._cells if remember else dict(self._cells)
        known |= self._whole([name for name in names if name not in known and name not in self._boxes])
        for name in self._boxes.keys() & set(names) - known.keys():
            column, mark, option = self._boxes[name]
            label = f"{self.table.labels.get(column) or column}: {option}"
            known[name] = replace(box_of(self._cells[column], mark, option), label=label)
        return {name: known[name] for name in names}

    def head(self, names: Sequence[str] | None = None) -> dict[str, Cells]:
        """The first rows of some of the file's columns, or of all."""
        names = self.table.names if names is None else names
        rows = max(min(HEAD_ROWS, HEAD_CELLS // len(self.table.names)), 200)
        whole = {name: self._cells[name] for name in names if name in self._cells and name not in self._head}
        self._head |= {name: replace(cells, values=cells.values[:rows]) for name, cells in whole.items()}
        self._head |= self._load([name for name in names if name not in self._head], rows)
        return {name: self._head[name] for name in names}

    def raw(self, columns: Sequence[str] | None = None) -> dict[str, Cells]:
        """The cells as the file has them, with its labels and declared missing values. No rule is applied."""
        return self._load([name for name in self._named(columns) if name not in self._boxes], verbatim=True)

    def blocks(
        self, columns: Sequence[str], verbatim: Collection[str] = (), rows: int = 50_000
    ) -> Iterator[dict[str, Cells]]:
        """The cells in blocks, however long the file is. `verbatim` columns keep their spelling."""
        with failing_clearly(self.table.title):
            yield from self.table.blocks(self._named(columns), verbatim, rows)

    def design_columns(self) -> dict[str, list[str]]:
        """The columns that look like weights, strata and clusters. A role with none is left out."""
        labels, own = self.table.labels, self.table.weighted_by
        named = [n for n in self.table.names if claims(n, labels.get(n, "")) & {*ROLES, "weights if scaled"}]
        tallies = {name: tally_of(cells).distinct() for name, cells in self.head(named).items()}
        roles = {name: design_role(name, labels.get(name, ""), *tallies[name]) for name in named}
        roles |= {own: "weights"} if own else {}
        best = sorted(roles, key=lambda n: (n != own, not re.search("final|fnl|psp|post|comb", n.lower())))
        found = {role: [n for n in best if roles[n] == role] for role in ("weights", "strata", "cluster")}
        return {role: names for role, names in found.items() if names}

    def _sample(self, words_only: bool) -> dict[str, Cells]:
        return self.head(list(filter(self.table.may_hold_words, self.table.names)) if words_only else None)

    @cached_property
    def _boxes(self) -> dict[str, tuple[str, str, str]]:
        """Each box of each ticked list, with the list's column, its separator and the option."""
        study = self.study
        if study.analysis in ("impute", "rake"):  # they write the file's own columns back
            return {}
        kept = {*study.categorical, *study.levels, study.outcome, *split_columns(self.table.names)}
        marks = {
            name: list_separator(cells) for name, cells in self._sample(True).items() if name not in kept
        }
        lists = {name: mark for name, mark in marks.items() if mark}
        self._cells |= self._whole([name for name in lists if name not in self._cells])
        return {
            name + BOX + option: (name, mark, option)
            for name, mark in lists.items()
            for option in options_of(self._cells[name], mark)
        }

    @cached_property
    def _export(self) -> tuple[dict[str, str], set[str]]:
        return split_columns(self.names), platform_columns(self.table.names)

    def _as_exported(self, variable: Variable) -> Variable:
        """A variable with what the file as a whole shows it to be."""
        name, (split, platform) = variable.name, self._export
        if name in split and (variable.text or split[name] == BOX):
            return replace(variable, left_out="ticked list", questions=())
        reason = "metadata" if name in platform else "weights" if name == self.table.weighted_by else None
        return replace(variable, left_out=variable.left_out or reason, ticked_in=self._boxes.get(name, ()))

    def _whole(self, names: list[str]) -> dict[str, Cells]:
        cells, outcome = self._load(names), column_named(self.study.outcome or "", self.table.positions)
        if cells and outcome and REPEAT in self.table.positions:
            return with_baseline(cells, self.table, outcome)
        return cells

    def _named(self, columns: Sequence[str] | None) -> list[str]:
        known = dict.fromkeys(self.names)
        return list(known if columns is None else dict.fromkeys(find_column(name, known) for name in columns))

    def _load(self, names: list[str], limit: int | None = None, verbatim: bool = False) -> dict[str, Cells]:
        if not names:
            return {}
        with failing_clearly(self.table.title):
            cells = self.table.read(names, limit, verbatim)
        if not len(cells[names[0]].values):
            raise InputError(f"{self.table.title} has column names but no rows of data under them.")
        return cells


def open_source(data: Any, study: Study) -> Source:
    """Open a path, a frame or a `Survey`, and learn its column names."""
    if isinstance(data, Survey):
        table = Edited(data)
        path = data.origin.path if data.origin and table.untouched else None
        return Source(table, _on_top(table, study), path)
    if isinstance(data, str | os.PathLike):
        path = Path(os.path.expanduser(data))  # noqa: PTH111  (Path.expanduser fails on a file named ~$a.xlsx)
        return Source(open_file(path, study), study, path)
    return Source(Frame(data), study)


def _on_top(table: RawTable, study: Study) -> Study:
    """A study with the options that its survey was read with, where it does not say otherwise."""
    if not isinstance(table, Edited) or table.origin is None:
        return study
    before, now = table.origin.options, reading_options(study, table.positions)
    for option in FILE_OPTIONS:
        if now[option] not in (None, before[option]):
            raise InputError(f"{flag(option)} applies when a file is read. Give it to surveyml.read.", option)
    options = {option: before[option] for option in (*FILE_OPTIONS, "decimal") if not now[option]}
    for option in ("categorical", "numeric", "keep_codes", "levels", "label", "missing_codes"):
        kept = [
            n
            for n in before[option]
            if n in table.positions and n not in now.get(_OVERRULED_BY.get(option, ""), ())
        ]
        options[option] = kept if isinstance(before[option], list) else {n: before[option][n] for n in kept}
    # Codes that were found in the whole file stay missing in a subset too small to show them up.
    variables = () if table.untouched and table.origin.is_whole else table.survey.variables.values()
    found = [v for v in variables if v.name in table.positions and v.name not in now["keep_codes"]]
    return with_decisions(study.plus({option: value for option, value in options.items() if value}), found)
