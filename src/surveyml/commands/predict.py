"""Applying a fitted model to new rows. A row that it cannot predict gets a reason instead."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from surveyml.arrays import Floats
from surveyml.codebook.ids import as_numbers, harmless, id_columns, predictions_kind
from surveyml.codebook.matching import Matcher
from surveyml.codebook.names import find_column
from surveyml.codebook.reading import Source, open_source
from surveyml.codebook.survey import Survey
from surveyml.errors import InputError, counted, did_you_mean, listed
from surveyml.files.cells import Cells
from surveyml.files.writing import Labels, check_target, write_table
from surveyml.models.unsaved import Unsaved
from surveyml.option_readers import several
from surveyml.runtime import workers
from surveyml.sample.new_rows import BETWEEN_REMARKS, NewRows
from surveyml.sections.records import records
from surveyml.sections.result import Result
from surveyml.stats.metrics import predicted_classes
from surveyml.study import Study

_MAX_REASONS = 1000
_PIECE_ROWS = 6250
"""Rows for one thread at a time: fixed, so that no prediction depends on the number of threads."""


@dataclass
class Predicted:
    """What `predict_file` wrote."""

    path: Path
    model: str
    meaning: str
    """What the `prediction` column holds."""
    rows: int = 0
    empty: int = 0
    filled: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    notes: Sequence[str] = ()

    @property
    def text(self) -> str:
        share = f"{self.rows - self.empty:,} of {counted(self.rows, 'row')}"
        lines = [f"Predicted {share} with {self.model}, in {self.path}.", f"`prediction` is {self.meaning}."]
        if self.empty:
            commonest = "; ".join(f"{reason} ({rows:,})" for reason, rows in self.reasons.most_common(4))
            more = "; and others" if len(self.reasons) > 4 else ""
            lines.append(f"Left empty, each with its `reason`: {commonest}{more}.")
        if self.filled:
            lines.append(f"Missing cells were filled in {counted(self.filled, 'row')}, as `filled` shows.")
        return "\n".join([*lines, *self.notes])

    def count(self, block: pd.DataFrame) -> None:
        self.rows, self.empty = self.rows + len(block), self.empty + int(block["reason"].count())
        for reasons, rows in block["reason"].value_counts().items():
            self.reasons.update(dict.fromkeys(str(reasons).split(BETWEEN_REMARKS), rows))
        self.filled += int(block["filled"].count()) if "filled" in block else 0
        self.reasons = Counter(dict(self.reasons.most_common(_MAX_REASONS)))


def predict(
    result: Result, data: Any, model: str | None = None, ids: Iterable[str] = (), **file_options: Any
) -> pd.DataFrame:
    """A row for each row of a path, frame or survey: its ids, its `prediction`, or the `reason` for none.

    `file_options` are `sheet`, `encoding`, `decimal` and `header_row`, for this file.
    """
    predictor = _Predictor(result, model, data, ids, **file_options)
    table = pd.concat(predictor.blocks(), ignore_index=True)
    frame = data.data if isinstance(data, Survey) else data
    if isinstance(frame, pd.DataFrame):
        own = {new: frame[old].array for old, new in predictor.ids.items() if list(frame).count(old) == 1}
        in_index = [new for old, new in predictor.ids.items() if old in frame.index.names and new not in own]
        return table.assign(**own).drop(columns=in_index).set_axis(frame.index)
    return table.assign(**{name: as_numbers(table[name]) for name in predictor.ids.values()})


def predict_file(
    result: Result,
    source: str | os.PathLike[str],
    to: str | os.PathLike[str],
    model: str | None = None,
    ids: Iterable[str] = (),
    **file_options: Any,
) -> Predicted:
    """The same from file to file, a block of rows at a time. Without ids, the rows are numbered."""
    inputs = [Path(source).expanduser(), result.study.data]
    target = check_target(to, inputs, predictions_kind(ids, records(result, "variables")))
    predictor = _Predictor(result, model, source, ids, **file_options)
    done = Predicted(target, predictor.name, predictor.meaning)
    as_text = target.suffix.lower() in (".csv", ".tsv")

    def blocks() -> Iterator[pd.DataFrame]:
        for block in predictor.blocks():
            if not predictor.ids:
                block.insert(0, "row", np.arange(len(block)) + done.rows + 1)
            for name in predictor.ids.values() if as_text else ():
                block[name] = harmless(block[name])
            done.count(block)
            workers.check()
            yield block

    labels = Labels({"prediction": predictor.meaning[0].upper() + predictor.meaning[1:]})
    write_table(blocks(), target, labels, inputs=inputs, verbatim=list(predictor.ids.values()))
    done.notes = [note.text for note in predictor.source.table.notes]
    return done


class _Predictor:
    def __init__(
        self, result: Result, model: str | None, data: Any, ids: Iterable[str], **reading: Any
    ) -> None:
        if not result.pipelines or result.sample is None:
            raise InputError("These results hold no model to predict with. Use those of compare or select.")
        self.name = _model_name(model, list(result.pipelines))
        self.pipeline, self.outcome = result.pipelines[self.name], result.sample.schema.outcome
        self.outcome_name = self.outcome.title if result.study.plausible else self.outcome.name
        if isinstance(form := self.pipeline.model.form, Unsaved):
            raise form.error
        self.fills = self.pipeline.filling is not None and result.study.missing != "drop"
        regression = result.pipelines.get("regression", self.pipeline).model.basis
        self.reader = NewRows.of(result.sample, self.pipeline.model.basis, regression, self.fills)
        self.source = open_source(data, Study.of("inspect", None, reading))
        self.columns = _locate(self.reader.matchers, self.source)
        ours = ("prediction", "predicted_class", "reason", "filled")
        found = id_columns(self.source, several(ids), records(result, "variables"))
        self.ids = {name: f"{name}_id" if name in ours else name for name in found}

    @property
    def meaning(self) -> str:
        name, levels = self.outcome_name, self.outcome.levels
        if len(levels) == 2:
            return f"the probability that {name} is '{levels[1]}'"
        return f"the most probable class of {name}" if levels else f"the predicted value of {name}"

    def blocks(self) -> Iterator[pd.DataFrame]:
        # A model without predictors still needs a column, to count the rows.
        wanted = list(dict.fromkeys([*self.ids, *(self.columns.values() or self.source.names[:1])]))
        worded = [column for name, column in self.columns.items() if self.reader.matchers[name].variable.text]
        cells = None
        for cells in self.source.blocks(wanted, verbatim=[*self.ids, *worded]):
            yield self._block(cells)
        if cells is None:
            raise InputError(f"{self.source.table.title} has column names but no rows of data under them.")

    def _block(self, cells: Mapping[str, Cells]) -> pd.DataFrame:
        rows = len(next(iter(cells.values())).values)
        given = {name: cells[column] for name, column in self.columns.items()}
        values, reasons, filled = self.reader.read(given, rows, self.source.study.decimal)
        predictions = np.full((rows, len(self.outcome.levels) if len(self.outcome.levels) > 2 else 1), np.nan)
        if (usable := pd.isna(reasons)).any():
            complete = values if usable.all() else values[usable]
            pieces = [complete[start : start + _PIECE_ROWS] for start in range(0, len(complete), _PIECE_ROWS)]
            predictions[usable] = np.concatenate(workers.threaded(self._piece, pieces))
        failed = ~np.isfinite(predictions).all(axis=1)
        reasons[failed & usable] = "its values are beyond what the model can compute"
        predictions[failed], filled[failed] = np.nan, None
        table = {new: cells[old].values for old, new in self.ids.items()} | self._answers(predictions)
        table["reason"] = pd.array(reasons, "str")
        return pd.DataFrame(table | ({"filled": pd.array(filled, "str")} if self.fills else {}))

    def _piece(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.pipeline.predict(values)

    def _answers(self, predictions: Floats) -> dict[str, Any]:
        if not (levels := self.outcome.levels):
            return {"prediction": predictions[:, 0]}
        chosen = predicted_classes(predictions, self.pipeline.threshold)
        classes = pd.array([*levels, None], "str")[np.where(np.isnan(predictions[:, 0]), -1, chosen)]
        if len(levels) == 2:
            return {"prediction": predictions[:, 0], "predicted_class": classes}
        shares = {f"probability[{level}]": predictions[:, k] for k, level in enumerate(levels)}
        return {"prediction": classes, "predicted_class": classes, **shares}


def _model_name(word: str | None, names: Sequence[str]) -> str:
    if word is None:
        return names[0]
    if found := [name for name in names if name.lower() == str(word).lower()]:
        return word if word in found else found[0]
    hint = did_you_mean(str(word), names) or f" They hold {listed(names, most=20)}."
    raise InputError(f"These results have no model {word!r}.{hint}", "model")


def _locate(needed: Mapping[str, Matcher], source: Source) -> dict[str, str]:
    """The new file's column for each variable."""
    columns, absent = {}, []
    for name, matcher in needed.items():
        try:
            columns[name] = find_column(matcher.column, source.names)
        except InputError:
            absent.append(matcher.column)
    if absent:
        hint = did_you_mean(absent[0], set(source.names) - set(columns.values()))
        raise InputError(
            f"{source.table.title} has no column {listed([repr(name) for name in absent], 'or')}, which the "
            f"model needs.{hint} Give the columns the names that they had when it was fitted."
        )
    return columns
