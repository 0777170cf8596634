"""The weights as a table with a row for every row of the input, and that table as a file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from surveyml.arrays import Flags, Floats
from surveyml.codebook.copying import copied_columns
from surveyml.codebook.ids import as_numbers, harmless, id_columns, output_beside_ids
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Survey
from surveyml.files.writing import check_target, write_table
from surveyml.sample.losses import Losses
from surveyml.sample.sample import Records

_LABELS = {
    "row": "Row of the input file",
    "responded": "Responded (1) or not (0)",
    "propensity": "Estimated probability of responding",
    "propensity_class": "Propensity class, from the lowest",
    "base_weight": "Weight before the adjustment",
    "adjustment": "What the base weight was multiplied by",
    "weight": "Adjusted weight",
    "reason": "Why the weight is zero or empty",
}
_ALWAYS = ("row", "base_weight", "adjustment", "weight", "reason")


def weights_table(
    losses: Losses, base: Floats, factors: Floats, why_zero: str, **columns: Floats
) -> pd.DataFrame:
    """`base` is for each row of the file; `factors` and other `columns` are for the rows kept."""
    kept = losses.kept
    used = columns | {"base_weight": base[kept], "adjustment": factors, "weight": factors * base[kept]}
    table = pd.DataFrame(used, index=np.flatnonzero(kept)).reindex(range(len(base)))
    table.insert(0, "row", np.arange(len(base)) + 1)
    causes: dict[str, Flags] = {
        f"{reason} ({name})" if name else reason: rows for (reason, name), rows in losses.steps.items()
    }
    if losses.dropping:
        causes |= {f"missing a predictor ({name})": rows for name, rows in losses.gaps.items()}
    causes[why_zero] = table["adjustment"].to_numpy() == 0
    first = np.select(list(causes.values()), range(len(causes)), -1)
    return table.assign(reason=pd.array([*causes, None], "str")[first])


@dataclass(frozen=True)
class WeightsFile:
    """The input's columns that go beside the weights, and where both are to be written."""

    source: Source
    ids: Mapping[str, pd.Series]
    """As the file spells them."""
    others: Collection[str]
    """Further columns to copy into the file, with their labels."""
    target: Path | None

    @classmethod
    def of(
        cls, source: Source, data: Any, variables: Records, own: Collection[str] = (), *, whole: bool = False
    ) -> Self:
        """`--to` may replace only an earlier file of this command's, known by its `own` columns."""
        study = source.study
        names = id_columns(source, study.ids, variables)
        ids = {name: pd.Series(cells.values) for name, cells in (source.raw(names) if names else {}).items()}
        file = cls(source, ids, [name for name in source.names if whole and name not in ids], None)
        if not study.to:
            return file
        origin = data.origin.path if isinstance(data, Survey) and data.origin else None
        kind = output_beside_ids(
            f"weights from {study.analysis}", [*_ALWAYS, *own], "propensity_class", list(file._names.values())
        )
        return replace(file, target=check_target(study.to, [source.path, study.data, origin], kind))

    def frame(self, table: pd.DataFrame, data: Any) -> pd.DataFrame:
        """The table with its ids, and with the index of the user's own frame so that it can be assigned."""
        table = self._with_ids(table, as_text=False)
        frame = data.data if isinstance(data, Survey) else data
        return table.set_axis(frame.index) if isinstance(frame, pd.DataFrame) else table

    def write(self, table: pd.DataFrame) -> None:
        if self.target is None:
            return
        shown = self._with_ids(table, as_text=self.target.suffix.lower() in (".csv", ".tsv"))
        names = {name: self._names[name] for name in self.others}
        columns, labels, verbatim = copied_columns(self.source, names, self.target)
        order = ["row", *(self._names[name] for name in self.source.names if name in self._names)]
        shown = pd.concat([shown, pd.DataFrame(columns, shown.index)], axis=1)[[*order, *table.columns[1:]]]
        ours = {name: _LABELS[name] for name in table}
        labels = replace(
            labels, variables={**labels.variables, **ours}, weighted_by="weight" if names else None
        )
        write_table(shown, self.target, labels, verbatim=[*map(self._names.__getitem__, self.ids), *verbatim])

    @cached_property
    def _names(self) -> dict[str, str]:
        """Each copied column's name in the file. One that is named like a column of ours gets a suffix."""
        taken, names = {*_LABELS, *map(str.casefold, self.source.names)}, {}
        for name in (*self.ids, *self.others):
            names[name] = name
            while name.casefold() in _LABELS and names[name].casefold() in taken:
                names[name] += "_id" if name in self.ids else "_input"
        return names

    def _with_ids(self, table: pd.DataFrame, *, as_text: bool) -> pd.DataFrame:
        ids = {
            self._names[name]: (harmless if as_text else as_numbers)(own) for name, own in self.ids.items()
        }
        return pd.concat([table[["row"]], pd.DataFrame(ids, table.index), table.iloc[:, 1:]], axis=1)
