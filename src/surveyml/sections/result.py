"""What every analysis gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from surveyml.errors import Note
from surveyml.sample.sample import Records, Sample
from surveyml.study import Study

if TYPE_CHECKING:
    from surveyml.validation.pipeline import Pipeline

_PROMISED = {
    "notes": ["code", "text", "variable", "caution"],
    "gains": ["model", "gain", "low", "high"],
    "tuning": ["model", "setting", "score", "chosen"],
    "added_terms": ["term", "folds_chosen", "gain"],
}
"""The columns of the tables that are kept even when their step finds nothing."""


@dataclass(frozen=True)
class Findings:
    """One piece of an analysis: its entries in the summary, its rows of long tables, and its notes."""

    summary: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, Records] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()

    def marked(self, **columns: Any) -> "Findings":
        """With every row of every table led by the same `columns`."""
        return replace(self, tables={name: marked(rows, **columns) for name, rows in self.tables.items()})


@dataclass(frozen=True)
class Result:
    """A report is made from `study`, `summary` and `tables` alone, which is what `results.json` holds."""

    study: Study
    summary: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]
    pipelines: Mapping[str, "Pipeline"] = field(default_factory=dict, repr=False)
    """The fitted models, with the one to predict with by default first."""
    sample: Sample | None = field(default=None, repr=False)
    live: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """What an analysis keeps in memory for further questions, and never saves."""


def marked(records: Records, **columns: Any) -> Records:
    """The records, each led by the same `columns`, such as the model that they describe."""
    return [columns | record for record in records]


def as_records(columns: Mapping[str, Any]) -> Records:
    """Records from arrays or lists of one length."""
    lists = [values.tolist() if isinstance(values, np.ndarray) else values for values in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def joined(pieces: Iterable[Findings]) -> Findings:
    """Several pieces as one. Tables of one name are stacked."""
    summary, tables, notes = dict[str, Any](), dict[str, Records](), list[Note]()
    for piece in pieces:
        summary |= piece.summary
        notes += piece.notes
        for name, rows in piece.tables.items():
            tables.setdefault(name, []).extend(rows)
    return Findings(summary, tables, tuple(notes))


def gather(sample: Sample, pieces: Iterable[Findings], models: Mapping[str, "Pipeline"]) -> Result:
    """One result from the sample's own facts and these pieces."""
    found = joined([Findings(sample.facts, sample.tables, sample.notes), *pieces])
    return replace(result_of(sample.study, found), pipelines=models, sample=sample)


def answered(result: Result, answer: Callable[[Result], str], **live: Any) -> Result:
    """With its answer as the summary's `text`, and with what it keeps in memory."""
    return replace(result, summary={**result.summary, "text": answer(result)}, live=live)


def result_of(study: Study, found: Findings) -> Result:
    tables = {name: table_of(name, rows) for name, rows in found.tables.items() if rows or name in _PROMISED}
    return Result(study, found.summary, tables | {"notes": notes_table(found.notes)})


def table_of(name: str, rows: Records) -> pd.DataFrame:
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=_PROMISED.get(name, []))


def notes_table(notes: Iterable[Note]) -> pd.DataFrame:
    return table_of("notes", [asdict(note) for note in dict.fromkeys(notes)])


def with_notes(result: Result, notes: Sequence[Note]) -> Result:
    """The result with more notes, ahead of its own."""
    if not notes:
        return result
    stacked = pd.concat([notes_table(notes), result.tables["notes"]], ignore_index=True)
    return replace(result, tables={**result.tables, "notes": stacked})
