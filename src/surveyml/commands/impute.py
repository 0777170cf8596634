"""A copy of the data with some variables' gaps filled: by SVMs' best guesses, or several times at random."""

from pathlib import Path
from typing import Any

import pandas as pd

from surveyml.arrays import Floats
from surveyml.codebook.reading import open_source
from surveyml.errors import Note, counted, listed
from surveyml.files.writing import check_target
from surveyml.sample.sample import Records
from surveyml.sections.filled_data.accuracy import distribution_rows, error_rows
from surveyml.sections.filled_data.incomplete import Incomplete
from surveyml.sections.filled_data.output import FILLED_DATA, Output, check_room
from surveyml.sections.filled_data.report import document as document
from surveyml.sections.result import Result, notes_table
from surveyml.study import Study
from surveyml.validation.missing.chained import Chain
from surveyml.validation.missing.svm_filling import SvmFiller

MAX_TRAINING_ROWS = 5000
_UNDERSTATES = (
    "A single completion understates standard errors, because an analysis takes its guesses for answers. "
    "For tests and intervals, write several with --draws 20 and pool them."
)


def analyse(study: Study, data: Any) -> Result:
    source = open_source(data, study)
    target = check_target(study.to, [source.path, study.data], FILLED_DATA) if study.to else None
    incomplete = Incomplete.of(source)
    check_room(incomplete)
    filler = SvmFiller(study.seed, study.memory, min(study.exact_rows, MAX_TRAINING_ROWS))
    errors, completions = error_rows(incomplete, filler), _completions(incomplete, filler)
    output = Output.of(incomplete, completions)
    if target:
        output.write(target)
    summary = {
        "rows": len(incomplete.rows),
        "rows_in_file": len(incomplete.rows),
        "design": incomplete.design,
        "filled": sum(row["filled"] for row in errors),
        "draws": len(completions),
        "text": _text(study, errors),
    }
    records = {
        "imputation": [row | {"flag": output.flags[row["variable"]]} for row in errors],
        "filled_values": distribution_rows(incomplete, completions),
        "variables": incomplete.variables,
    }
    tables = {name: pd.DataFrame(rows) for name, rows in records.items() if rows}
    tables["notes"] = notes_table([*incomplete.notes, *_notes(study, errors, len(incomplete.rows))])
    return Result(incomplete.study, summary, tables, live={"filled": output.frame(data)})


def _completions(incomplete: Incomplete, filler: SvmFiller) -> list[Floats]:
    """Each as rows × targets, of which only the gaps are used."""
    study, schema, rows = incomplete.study, incomplete.schema, incomplete.rows
    targets = list(incomplete.targets.values())
    if not (study.draws and incomplete.gaps[:, targets].any()):
        return [filler(schema, rows, targets).apply(rows.values)[:, targets]] * (study.draws or 1)
    chain = Chain.of(schema, rows, incomplete.gaps, (), radial=True, seed=study.seed)
    return [chain.completed(drawn).values[:, targets] for drawn in chain.draw(study.draws)]


def _text(study: Study, errors: Records) -> str:
    filled = {row["variable"]: row["filled"] for row in errors if row["filled"]}
    written = f" The data are in {Path(study.to).name}." if study.to else " No file was written (see --to)."
    if not filled:
        return f"There was no gap to fill in {listed([row['variable'] for row in errors])}.{written}"
    what = f"{counted(sum(filled.values()), 'cell')} of {listed(list(filled))}"
    if study.draws:
        return f"Drew {study.draws} random completions of {what}, to be analysed apart and pooled.{written}"
    return f"Filled {what} with support vector machines' best guesses.{written} {_UNDERSTATES}"


def _notes(study: Study, errors: Records, rows: int) -> list[Note]:
    filled = [row for row in errors if row["filled"]]
    notes = [Note("filled_once", _UNDERSTATES)] if filled and not study.draws else []
    if poor := [row["variable"] for row in filled if row["error"] >= row["median_error"]]:
        text = (
            f"For {listed(poor)}, the SVM guesses no better than the median or the commonest answer: the "
            "other variables say little about single answers."
        )
        notes.append(Note("no_better_than_median", text, caution=not study.draws))
    if mostly := [row["variable"] for row in filled if row["filled"] > (rows - row["not_applicable"]) / 2]:
        text = f"Over half of {listed(mostly)} is filled in. Check that the question was put to everyone."
        notes.append(Note("mostly_imputed", text, caution=True))
    return notes
