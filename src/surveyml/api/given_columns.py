"""Options that were given as arrays or Series, turned into columns of the data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from surveyml.codebook.survey import Survey
from surveyml.errors import InputError, counted
from surveyml.opening import read
from surveyml.signatures import ONE_COLUMN, SEVERAL_COLUMNS
from surveyml.study import OPTIONS, flag


def with_given_columns(data: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The data with a column for each array among the options, and the options with those columns' names.

    Values that are a column already take its name, so that it does not stay behind as a predictor.
    """
    for option in ("predictors", "columns"):
        _require_names(option, options.get(option))
    arrays = {name: value for name, value in options.items() if _holds_values(name, value)}
    if not arrays:
        return data, dict(options)
    if not isinstance(data, pd.DataFrame | Survey):
        reading = [name for name in options if name in OPTIONS and OPTIONS[name].group == "File"]
        data = read(data, **{name: options[name] for name in reading})
    frame = (data.data if isinstance(data, Survey) else data).copy(deep=False)
    named = dict(options)
    for option, values in arrays.items():
        names = [_place(frame, column, option) for _, column in _aligned(values, frame.index, option).items()]
        named[option] = names[0] if option in ONE_COLUMN else names
    if "where" in arrays:
        named["where"] = f"`{named['where']}`"
    return replace(data, data=frame) if isinstance(data, Survey) else frame, named


def _require_names(option: str, value: Any) -> None:
    """Refuse a column's values where names belong, before a search for each as a name would print them."""
    if len(getattr(value, "shape", ())) == 1:
        words = list(value)
        if not all(isinstance(word, str) for word in words) or len(set(words)) < len(words):
            raise InputError(f"{flag(option)} takes the names of columns, not their values.", option)


def _holds_values(option: str, value: Any) -> bool:
    if option in ONE_COLUMN:
        return isinstance(value, list | tuple | range) or len(getattr(value, "shape", ())) > 0
    return option in SEVERAL_COLUMNS and len(getattr(value, "shape", ())) == 2


def _aligned(values: Any, index: pd.Index, option: str) -> pd.DataFrame:
    """Rows of pandas objects are matched by their index, as pandas does, and all others by position."""
    if isinstance(values, pd.Series | pd.DataFrame):
        table = pd.DataFrame(values)
        if not table.index.equals(index):
            if not (table.index.is_unique and index.isin(table.index).all()):
                raise InputError(
                    f"{flag(option)} has an index that does not match the rows of the data. Give it the "
                    "data's index, or pass .to_numpy() to match the rows by position.",
                    option,
                )
            table = table.reindex(index)
    else:
        table = pd.DataFrame(np.asarray(values, dtype=object)).infer_objects()
    if len(table) != len(index):
        found, wanted = counted(len(table), "value"), counted(len(index), "row")
        raise InputError(f"{flag(option)} has {found}, but the data has {wanted}. Give one a row.", option)
    if option in ONE_COLUMN and table.shape[1] != 1:
        raise InputError(f"{flag(option)} takes one column, but got {table.shape[1]:,}.", option)
    return table.set_axis(index)


def _place(frame: pd.DataFrame, column: pd.Series, option: str) -> str:
    """The name of the frame's column that holds these values, which is added if there is none."""
    own = column.name if isinstance(column.name, str) and option != "where" else option
    twins = [
        name for name, other in frame.items() if _same(other.head(), column.head()) and _same(other, column)
    ]
    if twins:
        return str(own if own in twins else twins[0])
    name = next(
        name for name in (own, *(f"{own}_{n}" for n in range(2, frame.shape[1] + 3))) if name not in frame
    )
    frame[name] = column
    return name


def _same(first: pd.Series, second: pd.Series) -> bool:
    return np.array_equal(*(each.to_numpy(dtype=object, na_value=None) for each in (first, second)))
