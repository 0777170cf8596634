"""Data in memory: pandas, polars and pyarrow frames, and mappings of columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from surveyml.errors import InputError
from surveyml.files.cells import Cells, RawTable, objects
from surveyml.files.spelling import spelt


class Frame(RawTable):
    def __init__(self, data: Any, title: str = "The data") -> None:
        if hasattr(data, "collect") and hasattr(data, "collect_schema"):
            data = data.collect()
        if isinstance(data, Mapping) or getattr(getattr(data, "dtype", None), "names", None):
            try:
                data = pd.DataFrame(data)
            except (ValueError, TypeError):
                raise InputError("The columns of the data must be lists of one length.") from None
        if isinstance(data, pd.DataFrame):
            named = [name for name in data.index.names if name is not None and name not in data.columns]
            data = data.reset_index(named) if named else data
            names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in data.columns]
        elif hasattr(data, "column_names") or hasattr(data, "get_column"):
            names = data.column_names if hasattr(data, "column_names") else data.columns
        else:
            raise InputError(f"The data must be a path, a DataFrame or a Survey, not {type(data).__name__}.")
        self.data = data
        super().__init__(title, names)
        self.types = list(data.dtypes) if isinstance(data, pd.DataFrame) else []

    def may_hold_words(self, name: str) -> bool:
        return not self.types or self.types[self.positions[name]].kind == "O"

    def read(
        self, names: Sequence[str], limit: int | None = None, verbatim: bool = False
    ) -> dict[str, Cells]:
        self.check_size(limit or len(self.data), len(names))
        from_stata = _may_be_from_stata(self.types)
        return {name: cells_of(self._column(self.positions[name]).iloc[:limit], from_stata) for name in names}

    def _column(self, position: int) -> pd.Series:
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[:, position]
        if hasattr(self.data, "column_names"):
            return self.data.column(position).to_pandas()
        column = self.data.to_series(position)
        if type(column.dtype).__name__ == "Enum":
            return pd.Series(pd.Categorical(column.to_list(), column.dtype.categories.to_list(), True))
        return pd.Series(column.to_numpy() if column.dtype.is_float() else objects(column.to_list()))


def _may_be_from_stata(types: list[Any]) -> bool:
    """`pd.read_stata` marks every labelled variable as ordered, even sex, and keeps Stata's narrow types."""
    labelled = [kind for kind in types if isinstance(kind, pd.CategoricalDtype)]
    narrow = any(str(kind) in ("int8", "int16", "int32", "float32") for kind in types)
    are_labels = all(kind.ordered and not isinstance(kind.categories, pd.IntervalIndex) for kind in labelled)
    return (narrow or len(labelled) > 1) and "int64" not in map(str, types) and are_labels


def cells_of(column: pd.Series, from_stata: bool = False) -> Cells:
    kind = column.dtype
    if isinstance(kind, pd.CategoricalDtype):
        categories = tuple(spelt(category) for category in kind.categories)
        ordered = None if from_stata else bool(kind.ordered)
        return Cells(column.astype(object).to_numpy(), categories=categories, ordered=ordered)
    if kind.kind in "fiu":
        numbers = column.array.to_numpy(dtype=float, na_value=np.nan, copy=True)
        if kind.kind == "f" or not (np.abs(numbers) >= 2**53).any():
            return Cells(numbers)
    return Cells(column.astype(object).to_numpy(copy=True))


def read_arrow(path: Path, kind: str) -> Frame:
    try:
        data = pd.read_parquet(path) if kind == "parquet" else pd.read_feather(path)
    except ImportError:
        raise InputError(f"Reading {path.name} needs pyarrow: pip install 'surveyml[parquet]'.") from None
    return Frame(data, path.name)
