"""The completed data as a frame and as a file. A filled cell is a copy of a cell that holds that answer."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from surveyml.arrays import Floats, Ints
from surveyml.codebook.copying import copied_columns
from surveyml.codebook.survey import Survey
from surveyml.errors import InputError
from surveyml.files.cells import MAX_CELLS
from surveyml.files.writing import Labels, OutputKind, write_table
from surveyml.sections.filled_data.incomplete import Incomplete

COPY, ROW = "Imputation_", "Row_"
"""SPSS knows a file of several completions by the first name."""


def _ends_with_flag(names: Sequence[str]) -> bool:
    """Whether the last column is the flag of another, as `age_filled` is of `age`."""
    flag = re.fullmatch(r"(.+)_filled\d*", names[-1])
    return flag is not None and flag[1].rstrip("_") in (name.rstrip("_") for name in names)


FILLED_DATA = OutputKind("filled data", _ends_with_flag)


def check_room(incomplete: Incomplete) -> None:
    """Refuse completions that could not be stacked."""
    (rows, columns), draws = incomplete.survey.data.shape, incomplete.study.draws
    taken = [name for name in incomplete.source.names if name.casefold() in (COPY.lower(), ROW.lower())]
    if draws and taken:
        raise InputError(
            f"The data has a column {taken[0]}, as a file of completions does. Start from the original.",
            "draws",
        )
    if draws and rows * columns * (draws + 1) > MAX_CELLS:
        raise InputError(
            f"{draws} completions of {rows:,} rows and {columns:,} columns pass the limit of {MAX_CELLS:,} "
            "cells. Use fewer --draws, or a file with only the columns that you need.",
            "draws",
        )


@dataclass(frozen=True)
class FilledData:
    incomplete: Incomplete
    donors: Sequence[Mapping[str, Ints]]
    """For each copy of the data and each target: the row whose cell each row takes, mostly its own."""
    flags: Mapping[str, str]
    """The name of each target's flag."""

    @classmethod
    def of(cls, incomplete: Incomplete, imputations: Sequence[Floats]) -> Self:
        """`imputations` are rows × targets. Several are stacked under the original."""
        own = np.arange(len(incomplete.rows))
        donors = [{name: own.copy() for name in incomplete.targets} for _ in imputations]
        for index, (name, position) in enumerate(incomplete.targets.items()):
            gaps = incomplete.gaps[:, position]
            answers, first = np.unique(incomplete.rows.values[:, position], return_index=True)
            for copy, values in zip(donors, imputations, strict=True):
                copy[name][gaps] = first[np.searchsorted(answers, values[gaps, index])]
        original = [dict.fromkeys(incomplete.targets, own)] if len(imputations) > 1 else []
        return cls(incomplete, original + donors, _flag_names(incomplete.targets, incomplete.source.names))

    def frame(self, data: Any) -> pd.DataFrame:
        """The user's own frame, with its index and types; any other data as `surveyml.read` gives it."""
        given, names = data.data if isinstance(data, Survey) else data, self.incomplete.source.names
        if not isinstance(given, pd.DataFrame):
            given = self.incomplete.survey.data
        # A named index was read as the first columns, and is needed as such only if it is filled.
        if not self.flags.keys().isdisjoint(names[: len(names) - given.shape[1]]):
            given = given.reset_index(names[: len(names) - given.shape[1]])
        copies = self._copies(given, names[len(names) - given.shape[1] :])
        return pd.concat(copies, ignore_index=len(self.donors) > 1 and not any(given.index.names))

    def write(self, target: Path) -> None:
        source = self.incomplete.source
        columns, labels, verbatim = copied_columns(source, {name: name for name in source.names}, target)
        copies, inputs = self._copies(pd.DataFrame(columns), source.names), [source.path, source.study.data]
        write_table(copies, target, self._labels(labels), inputs=inputs, verbatim=verbatim)

    def _copies(self, original: pd.DataFrame, names: Sequence[str]) -> Iterator[pd.DataFrame]:
        own = np.arange(len(original))
        for number, donors in enumerate(self.donors):
            copy = original.copy(deep=False)
            for name, rows in donors.items():
                column = original.iloc[rows, names.index(name)].set_axis(copy.index)
                if number == 0 and len(self.donors) > 1:
                    # Stata and R take only an empty cell of the original for one that was imputed.
                    column = column.mask(self.incomplete.gaps[:, self.incomplete.targets[name]])
                copy.isetitem(names.index(name), column)
            flags = {self.flags[name]: (rows != own).astype(np.int8) for name, rows in donors.items()}
            keys = {COPY: number, ROW: own + 1} if len(self.donors) > 1 else {}
            yield pd.concat([pd.DataFrame(keys, copy.index), copy, pd.DataFrame(flags, copy.index)], axis=1)

    def _labels(self, copied: Labels) -> Labels:
        ours = {COPY: "Imputation number (0 is the original)", ROW: "Row of the original file"}
        ours |= {flag: f"Whether {name} was filled" for name, flag in self.flags.items()}
        flags = {flag: {0: "As in the original", 1: "Filled"} for flag in self.flags.values()}
        return replace(
            copied,
            variables={**ours, **copied.variables},
            values={**copied.values, **flags},
            formats={**dict.fromkeys(ours, "F8.0"), **copied.formats},
        )


def _flag_names(targets: Collection[str], names: Collection[str]) -> dict[str, str]:
    taken, flags = {name.casefold() for name in names}, {}
    for name in targets:
        options = (f"{name}_filled{number if number > 1 else ''}" for number in range(1, len(taken) + 2))
        flags[name] = next(option for option in options if option.casefold() not in taken)
    return flags
