"""From a file, a frame or an earlier survey to a `Survey`, reading only the columns that are asked for."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from surveyml.codebook import read_variable
from surveyml.codebook.edited import Edited
from surveyml.codebook.names import find_column
from surveyml.codebook.override import LISTS, overrides_of, variable_options
from surveyml.codebook.survey import Origin, Survey
from surveyml.codebook.tally import tally_of
from surveyml.codebook.usable import average_one, design_role, may_be_weights, platform_columns
from surveyml.errors import InputError
from surveyml.files import failing_clearly, open_file
from surveyml.files.cells import Cells, Table
from surveyml.files.frames import Frame
from surveyml.runtime import workers
from surveyml.study import Study, flag

_FILE_OPTIONS = ("sheet", "encoding", "header_row")


@dataclass
class Source:
    table: Table
    study: Study
    """The study that it is read under; for an earlier survey, with the options that one was read with."""
    path: Path | None = None
    """The file; None for data from memory, or a survey that was edited."""
    _cells: dict[str, Cells] = field(default_factory=dict, repr=False)

    @property
    def names(self) -> list[str]:
        return self.table.names

    def under(self, study: Study) -> Self:
        """This source under a study with more answers. Columns that were read are not read again."""
        return replace(self, study=_on_top(self.table, study))

    def read(self, columns: Sequence[str] | None = None, *, remember: bool = True) -> Survey:
        """Some columns, or all. Row i is the file's i-th row of data."""
        names, overrides = self._named(columns), overrides_of(self.study, self.table.positions)
        known = self._cells if remember else dict(self._cells)
        known |= self._load([name for name in names if name not in known])
        variables, values, platform = {}, {}, platform_columns(self.names)
        for name in names:
            workers.check()
            variable, column = read_variable(name, known[name], overrides[name])
            if name in platform and not variable.left_out:
                variable = replace(variable, left_out="metadata")
            variables[name], values[name] = variable, pd.array(column, "str") if variable.text else column
        numbers = {name: values[name] for name in names if not variables[name].text}
        data = pd.DataFrame(values, copy=False)
        origin = Origin(
            self.path if names == self.names else None,
            {name: known[name] for name in names},
            self._options(),
            data.copy(deep=False),
        )
        return Survey(data, variables, tuple(self.table.notes), origin, numbers)

    def raw(self, columns: Sequence[str] | None = None) -> dict[str, Cells]:
        """The cells as the file has them, with its labels and declared missing values. No rule is applied."""
        return self._load(self._named(columns), verbatim=True)

    def blocks(
        self, columns: Sequence[str], verbatim: Collection[str] = (), rows: int = 50_000
    ) -> Iterator[dict[str, Cells]]:
        """The cells in blocks, however long the file is. `verbatim` columns keep their spelling."""
        with failing_clearly(self.table.title):
            yield from self.table.blocks(self._named(columns), verbatim, rows)

    def design_columns(self) -> dict[str, list[str]]:
        """The columns that look like weights, strata and clusters. A role with none is left out."""
        roles = {name: design_role(name, self.table.labels.get(name, "")) for name in self.names}
        if "weights" not in roles.values():
            for name, cells in self._load(list(filter(may_be_weights, self.names)), limit=2000).items():
                roles[name] = "weights" if average_one(*tally_of(cells).distinct()) else roles[name]
        likeliest = sorted(roles, key=lambda name: not re.search("final|fnl|psp|post|comb", name.lower()))
        found = {
            role: [name for name in likeliest if roles[name] == role]
            for role in ("weights", "strata", "cluster")
        }
        return {role: names for role, names in found.items() if names}

    def _named(self, columns: Sequence[str] | None) -> list[str]:
        if columns is None:
            return self.names
        return list(dict.fromkeys(find_column(name, self.table.positions) for name in columns))

    def _load(self, names: list[str], limit: int | None = None, verbatim: bool = False) -> dict[str, Cells]:
        if not names:
            return {}
        with failing_clearly(self.table.title):
            cells = self.table.read(names, limit, verbatim)
        if not len(cells[names[0]].values):
            raise InputError(f"{self.table.title} has column names but no rows of data under them.")
        return cells

    def _options(self) -> dict[str, Any]:
        """The study's reading options, with globs spelt out."""
        options = {name: getattr(self.study, name) for name in (*_FILE_OPTIONS, "decimal")}
        return options | variable_options(self.study, self.table.positions)


def open_source(data: Any, study: Study) -> Source:
    """Open a path, a frame or a `Survey`, and learn its column names."""
    if isinstance(data, Survey):
        table = Edited(data)
        return Source(
            table, _on_top(table, study), data.origin.path if data.origin and table.untouched else None
        )
    if isinstance(data, str | os.PathLike):
        path = Path(os.path.expanduser(data))  # noqa: PTH111  (Path.expanduser fails on a file named ~$a.xlsx)
        return Source(open_file(path, study), study, path)
    return Source(Frame(data), study)


def _on_top(table: Table, study: Study) -> Study:
    """A study with the options that its survey was read with, where it does not say otherwise."""
    if not isinstance(table, Edited) or table.origin is None:
        return study
    before, now = table.origin.options, variable_options(study, table.positions)
    for option in _FILE_OPTIONS:
        if getattr(study, option) not in (None, before[option]):
            raise InputError(f"{flag(option)} applies when a file is read. Give it to surveyml.read.", option)
    retyped = {*now["categorical"], *now["numeric"]}
    options: dict[str, Any] = {
        option: [
            n for n in before[option] if n in table.positions and (option == "keep_codes" or n not in retyped)
        ]
        for option in LISTS
    }
    # Codes that were found in the whole file stay missing in a subset too small to show them up.
    codes = {name: v.decided_codes for name, v in table.survey.variables.items() if not table.untouched}
    codes = {name: found for name, found in codes.items() if found and name not in now["keep_codes"]}
    codes |= {name: given + codes.get(name, ()) for name, given in before["missing_codes"].items()}
    options["missing_codes"] = {name: found for name, found in codes.items() if name in table.positions}
    options |= {
        name: before[name]
        for name in (*_FILE_OPTIONS, "decimal")
        if before[name] and not getattr(study, name)
    }
    return study.plus(options)
