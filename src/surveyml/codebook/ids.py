"""Id columns, which pass from a user's file into a file of predictions or weights."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from surveyml.codebook import read_variable
from surveyml.codebook.names import find_columns
from surveyml.codebook.override import Override
from surveyml.codebook.reading import Source
from surveyml.codebook.usable import named_like_id
from surveyml.files.writing import OutputKind, guarded

_RUNNABLE = re.compile("[=(|!]")


def id_columns(source: Source, given: Sequence[str], variables: Iterable[Mapping[str, Any]]) -> list[str]:
    """Those asked for; else those that the `variables` table took for ids, and those that look like ids."""
    if given:
        return find_columns(given, source.names, "ids")
    known = {name.casefold() for name in _taken_for_ids(variables)}
    named = [name for name in source.names if named_like_id(name, source.table.labels.get(name, ""))]
    # PID may be party identification: with rows enough to tell, its values decide.
    answers = {
        name
        for name, cells in source.head([n for n in named if n in source.table.positions]).items()
        if len(cells.values) > 50 and not read_variable(name, cells, Override())[0].left_out
    }
    return [name for name in source.names if name.casefold() in known or name in set(named) - answers]


def _taken_for_ids(variables: Iterable[Mapping[str, Any]]) -> list[str]:
    return [str(row.get("variable")) for row in variables if row.get("left_out") == "id"]


def predictions_kind(given: Iterable[str], variables: Iterable[Mapping[str, Any]]) -> OutputKind:
    """What `predict` writes, with the ids that were asked for or that the `variables` table found."""
    ids = [*([given] if isinstance(given, str) else given), *_taken_for_ids(variables)]
    own = r"row|predicted_class|filled|probability[\[_].*"
    return output_beside_ids("predictions", ("prediction", "reason"), own, ids)


def output_beside_ids(title: str, required: Collection[str], own: str, ids: Collection[str]) -> OutputKind:
    """A kind of file that holds the `required` columns, others whose names match `own`, and ids.

    Any further column may be a user's own work, so a file that has one is not taken for such an output.
    """

    def is_id(name: str) -> bool:
        asked_for = any(name == each or fnmatchcase(name.casefold(), each.casefold()) for each in ids)
        return asked_for or named_like_id(name, "")

    def recognises(names: Sequence[str]) -> bool:
        others = [name for name in names if name not in required and not re.fullmatch(own, name)]
        return set(required) <= set(names) and all(map(is_id, others))

    return OutputKind(title, recognises)


def as_numbers(ids: pd.Series) -> pd.Series:
    """Ids as whole numbers, if that changes none of them."""
    texts = ids.astype("str").str.removesuffix(".0" if ids.dtype.kind == "f" or ids.dtype == object else "")
    return texts.astype("int64") if texts.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").fillna(False).all() else ids


def harmless(ids: pd.Series) -> pd.Series:
    """An id must still join, so -Nx3 stays as it is. Only one that a spreadsheet could run is guarded."""
    if ids.dtype.kind in "fiu" or not _RUNNABLE.search("".join(map(str, np.asarray(ids)))):
        return ids
    return ids.map(lambda text: guarded(text) if isinstance(text, str) and _RUNNABLE.search(text) else text)
