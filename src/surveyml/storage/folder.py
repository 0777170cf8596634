"""The results folder: checking its place, saving it and loading it."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from surveyml import shell
from surveyml.errors import InputError
from surveyml.files.writing import csv_bytes
from surveyml.files.writing_safely import check_writable
from surveyml.render.blocks import Document
from surveyml.runtime import workers
from surveyml.sections.records import records
from surveyml.sections.result import Result
from surveyml.sections.withholding import withheld
from surveyml.storage import replacing
from surveyml.storage.refitting import Refitter
from surveyml.storage.results_json import as_json, plain, read_results
from surveyml.storage.saved_models import load_models, model_files
from surveyml.storage.stored import sound
from surveyml.storage.study_file import as_toml, read_study_file

Place = str | os.PathLike[str]


def check_destination(path: Place, data: str | None = None) -> None:
    """Refuse, before any fitting, a place where the results could not be saved. Nothing is made."""
    folder = Path(path).expanduser()
    with _explained(folder):
        nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, not a folder. Choose another --out.", "out")
        check_writable(nearest)
        if not folder.exists():
            return
        with replacing.held(folder):
            if not replacing.is_ours(folder):
                raise InputError(
                    f"{folder} holds other files and is not a surveyml results folder. "
                    "Choose a new or empty folder with --out.",
                    "out",
                )
            written = [folder / name for name in replacing.written(folder)]
        replacing.check_spared(Path(data) if data else None, written)


def claim(path: Place) -> Path:
    """Make an empty results folder, so that other files can be put in it before the results are."""
    check_destination(folder := Path(path).expanduser())
    if not (folder / replacing.LIST).exists():
        with _explained(folder):
            replacing.replace_files(folder, (), None)
    return folder


def save_result(result: Result, path: Place, formats: Iterable[str] = (), save_rows: bool = False) -> Path:
    """Write the folder, with the report also in `formats` and in those that the study asks for.

    It may hold rows if `save_rows` or the study says so. Such a study's tables may already show rare text.
    """
    folder, data = Path(path).expanduser(), result.study.data
    study = result.study.plus({"format": formats, "save_rows": save_rows or result.study.save_rows})
    check_destination(folder, data)
    result = withheld(replace(result, study=study))
    with _explained(folder):
        kept = replacing.replace_files(folder, _files(result, folder), Path(data) if data else None)
    for note in records(result, "notes", code="figures_withheld"):
        workers.announce(note["text"])
    for name, new_name in kept.items():
        if name == replacing.STUDY:
            rerun = f"surveyml run {shell.quoted(str(folder / new_name))}"
            workers.announce(f"These results replace others, whose study is kept. To repeat it: {rerun}")
        else:
            workers.announce(f"Your own {name} is kept as {folder / new_name}.")
    return folder


def load_result(path: Place, training_data: Any = None) -> Result:
    """A saved result, from its folder. No code in it is run.

    Models that hold rows are refitted on first use: to `training_data` (a path, frame or survey) if it is
    given, and else to the study's data file.
    """
    folder = Path(path).expanduser()
    folder = folder.parent if folder.name == replacing.RESULTS else folder
    with replacing.held(folder):
        return _loaded(folder, training_data)


def _loaded(folder: Path, training_data: Any) -> Result:
    if not (os.path.lexists(folder / replacing.RESULTS) or os.path.lexists(folder / replacing.LIST)):
        found = f"it holds no {replacing.RESULTS}" if os.path.isdir(folder) else "there is no such folder"  # noqa: PTH112
        raise InputError(f"{folder} is not a results folder: {found}. Give the folder that --out named.")
    result = replace(read_results(folder / replacing.RESULTS), live={"file": folder / replacing.RESULTS})
    # Only the study file knows where the data lies from here, and predicting does not need it.
    with suppress(InputError):
        located = read_study_file(folder / replacing.STUDY)[0]
        study = replace(result.study, data=located.data, to=located.to, targets=located.targets)
        result = replace(result, study=study)
    if not (folder / "models").is_dir():
        return result
    refitter = Refitter(result.study, result.summary.get("data_sha256"), training_data)
    models, sample = load_models(folder / "models", refitter)
    return replace(result, pipelines=models, sample=sample)


def report_of(result: Result) -> Document:
    """A result's report. Where the tables came from a file, an edit may have left them unfit for one."""
    from surveyml.commands import document_of

    with sound(result.live["file"]) if "file" in result.live else nullcontext():
        return document_of(result)


def _files(result: Result, folder: Path) -> Iterator[tuple[str, bytes]]:
    from surveyml.render.files import report_files

    yield replacing.RESULTS, as_json(result).encode()
    yield replacing.STUDY, as_toml(result, folder).encode(errors="replace")
    for name, table in result.tables.items():
        yield f"tables/{name}.csv", csv_bytes(_flat(table))
    for name, content in model_files(result, folder / "models"):
        yield f"models/{name}", content
    yield from report_files(report_of(result), result.study.format)


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """A table whose lists and mappings are JSON text."""

    def cell(value: Any) -> Any:
        value = plain(value)
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value

    return table.assign(
        **{name: column.map(cell) for name, column in table.items() if column.dtype == object}
    )


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot save results in {folder}: {error.strerror or error}. Nothing there was changed. "
            "Close any of its files that are open, make room, or choose another --out.",
            "out",
        ) from None
