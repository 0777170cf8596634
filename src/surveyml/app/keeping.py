"""A project on disk, written as it changes: `project.json`, a results folder for each run, and, only if the
user asks, a copy of the data. The folder is readable by its owner alone."""

import json
import re
import shutil
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surveyml.app.choices import Choices
from surveyml.app.dataset import Dataset
from surveyml.app.project import Project, Run
from surveyml.errors import InputError
from surveyml.sections.result import Result
from surveyml.storage.folder import load_result, save_result
from surveyml.storage.stored import check_format, read_bytes, sound

if TYPE_CHECKING:
    from surveyml.app.desk import Desk

RECORD = "project.json"
SAVING = "saving "
"""The start of the name of a job that saves a run."""

_FORMAT = 1


def keep(project: Project) -> None:
    """Bring the project's folder up to date. Runs are saved by jobs, since their charts take time to draw."""
    if not project.has_work:
        return
    record, copied = _record(project), project.kept[1]
    try:
        folder = project.folder = project.folder or _free_folder(project.desk, _stem(project))
        wanted = (project.file or copied) if project.keeps_data else None
        if wanted != copied:
            if wanted:
                shutil.copy(wanted, _private(folder / "data"))
            if copied and not (wanted and wanted.name == copied.name):
                (folder / "data" / copied.name).unlink(missing_ok=True)
        if record != project.kept[0]:
            _private(folder).chmod(0o700)
            (draft := folder / f".{RECORD}").write_text(record, encoding="utf-8")
            draft.replace(folder / RECORD)
    except OSError as error:
        raise InputError(
            f"The project cannot be kept in {project.folder or project.desk.home}: {error.strerror}. Until "
            "that is mended, download it from the Project screen before you stop the app."
        ) from None
    project.kept = record, wanted
    for run in project.runs:
        if not run.saved:
            _save(project, run, folder)


def reopened(desk: "Desk", folder: Path) -> tuple[Project, list[str]]:
    """The project in a folder, and a sentence for each part that could not be opened."""
    text, project, troubles = read_bytes(folder / RECORD), Project(desk, folder=folder), []
    with sound(folder / RECORD):
        record = json.loads(text)
        check_format(folder / RECORD, record["format"])
        project.drafts, project.reveals = dict(record["drafts"]), Counter(record["reveals"])
        project.keeps_data, name = record["keeps_data"], Path(record["file"]).name
        project.choices = Choices(Path(name), record["forms"])
        project.choices.study()
        for entry in record["runs"]:
            if not re.fullmatch("[0-9a-f]+", key := entry["key"]):
                raise ValueError("a run has no proper name")
            try:
                result = load_result(folder / "runs" / key)
            except InputError as error:
                why = "A zip leaves out sealed results, so run it again." if entry["sealed"] else error
                troubles.append(f"Run {entry['number']} is not there. {why}")
                continue
            choices = Choices(Path(name), entry["forms"])
            run = Run(int(entry["number"]), result, choices, entry["sealed"], None, entry["time"], key, True)
            project.runs.append(run)
    file = Path(record["file"])
    if project.keeps_data and (copy := folder / "data" / name).is_file():
        file = Path(shutil.copy(copy, desk.new_folder()))
        project.kept = "", file
    if file.is_absolute() and file.is_file():
        try:
            project.dataset = Dataset.read(replace(project.choices, file=file).study())
            project.choices = replace(project.choices, file=file)
        except InputError as error:
            troubles.append(str(error))
    return project, troubles


def adopted(desk: "Desk", unpacked: Path) -> Path:
    """A lasting place for a project that was uploaded."""
    folder = _free_folder(desk, unpacked.name)
    for part in (RECORD, "runs", "data"):
        if (unpacked / part).exists():
            shutil.move(unpacked / part, folder / part)
    return folder


def write_zip(project: Project, folder: Path) -> Path:
    """The project as one file, made from memory in case its folder could not be written."""
    with project.desk.lock:
        name, record, runs = _stem(project), _record(project), [run for run in project.runs if not run.sealed]
        data = project.file if project.keeps_data else None
    inside = folder / name
    with zipfile.ZipFile(target := folder / f"{name}-project.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{name}/{RECORD}", record)
        if data:
            archive.write(data, f"{name}/data/{data.name}")
        for run in runs:
            saved = save_result(beside(run.result, inside / "data"), inside / "runs" / run.key)
            for file in saved.rglob("*"):
                archive.write(file, file.relative_to(folder))
    return target


def beside(result: Result, folder: Path) -> Result:
    """The result as if its files lay in `folder`, since an upload's own place will soon be gone."""
    study = result.study
    to = study.to and str(folder / Path(study.to).name)
    return replace(result, study=replace(study, data=str(folder / Path(study.data or "FILE").name), to=to))


def forget_run(project: Project, run: Run) -> None:
    project.runs.remove(run)
    project.drafts.pop(run.key, None)
    if folder := project.folder:
        place = folder / "runs" / run.key
        project.start(SAVING + run.key, None, lambda _: shutil.rmtree(place, ignore_errors=True))


def forget(desk: "Desk", folder: Path) -> None:
    """Delete what the app wrote in a project's folder, and the folder if that was all."""
    desk.claim(folder)
    for part in ("runs", "data"):
        shutil.rmtree(folder / part, ignore_errors=True)
    (folder / RECORD).unlink(missing_ok=True)
    desk.claims.pop(folder).close()
    with suppress(OSError):
        folder.rmdir()


def kept_projects(home: Path) -> list[Path]:
    """Their folders, the latest first."""
    records = sorted(home.glob(f"*/{RECORD}"), key=lambda record: -record.stat().st_mtime)
    return [record.parent for record in records]


def _record(project: Project) -> str:
    file = project.choices.file or Path("data")
    record: dict[str, Any] = {
        "format": _FORMAT,
        "file": file.name if file.is_relative_to(project.desk.scratch) else str(file),
        "keeps_data": project.keeps_data,
        "forms": project.choices.forms,
        "drafts": project.drafts,
        "reveals": project.reveals,
        "runs": [
            {name: getattr(run, name) for name in ("key", "number", "time", "sealed")}
            | {"forms": run.choices.forms}
            for run in project.runs
        ],
    }
    return json.dumps(record, indent=1)


def _save(project: Project, run: Run, folder: Path) -> None:
    data, run.saved = Path(run.result.study.data or ""), True
    lasts = data.is_file() and not data.is_relative_to(project.desk.scratch)
    result = run.result if lasts else beside(run.result, folder / "data")
    project.start(SAVING + run.key, None, lambda _: save_result(result, folder / "runs" / run.key))


def _stem(project: Project) -> str:
    return project.folder.name if project.folder else (project.choices.file or Path("project")).stem


def _free_folder(desk: "Desk", stem: str) -> Path:
    """A new folder for a project, which this app alone may use."""
    home, number = _private(desk.home), 1
    while True:
        with suppress(FileExistsError):
            (folder := home / (stem if number == 1 else f"{stem}-{number}")).mkdir(mode=0o700)
            desk.claim(folder)
            return folder
        number += 1


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
