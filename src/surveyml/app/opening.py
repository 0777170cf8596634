"""Opening things: data, an example, saved results or a project. Nothing that is open is lost by it."""

import uuid
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from htmltools import Tag, TagChild, TagList, tags

from surveyml.app import keeping
from surveyml.app.choices import DATA, FILE_OPTIONS, Choices
from surveyml.app.dataset import Dataset
from surveyml.app.desk import Desk, Notice, Offer
from surveyml.app.fields import OptionForm
from surveyml.app.guard import MAX_UPLOAD_MB
from surveyml.app.project import Project
from surveyml.app.widgets import action, button, hint, problem, small_button, upload
from surveyml.errors import InputError
from surveyml.files.examples import EXAMPLES
from surveyml.storage.folder import load_result
from surveyml.storage.replacing import RESULTS
from surveyml.storage.stored import file_sha256
from surveyml.study import ANALYSES, DEFAULTS

MAX_UNPACKED_MB = 10 * MAX_UPLOAD_MB

_FORMAT = "format"
"""The form with the options of a file that is not open yet."""
_EXAMPLE_TITLES = {"anes96": "US election, 1996", "screening": "Health screening (simulated)"}


def uploaded(project: Project, batch: str) -> Path:
    """The one file or folder of an upload."""
    return next((project.desk.scratch / str(uuid.UUID(batch))).iterdir())


@action
def open_upload(project: Project, batch: str) -> str | None:
    return open_path(project.desk, uploaded(project, batch))


@action
def open_example(project: Project, name: str) -> str:
    path = EXAMPLES[name].write(project.desk.new_folder())
    options = EXAMPLES[name].options
    choices = Choices(path).with_options("compare", options).with_options("select", options)
    _begin(project.desk, choices).keeps_data = True
    return DATA


@action
def open_kept(project: Project, name: str) -> str | None:
    return open_path(project.desk, project.desk.home / Path(name).name)


@action
def delete_kept(project: Project, name: str) -> None:
    desk, folder = project.desk, project.desk.home / Path(name).name
    loaded = [each for each in desk.projects if each.folder == folder]
    if project in loaded or any(job.running for each in loaded for job in each.jobs.values()):
        raise InputError(f"{name} is still at work, so it is not deleted.")
    keeping.forget(desk, folder)
    desk.projects = [each for each in desk.projects if each not in loaded]


@action
def settle_offer(project: Project, how: str) -> str | None:
    """The user's word on a file that waits: "again" under other options, "new" project, "here", or "no"."""
    desk, offered, words = project.desk, project.desk.offer, project.words(_FORMAT)
    desk.offer = None
    if not offered or how == "no":
        return None
    if how == "again":
        return open_data(desk, offered.path, words)
    if how == "new":
        _begin(desk, Choices(offered.path).with_words(DATA, words))
    else:
        project.choose(_with_file(project, offered.path, words), f"Open {offered.path.name}")
    return DATA


def open_path(desk: Desk, path: Path) -> str | None:
    """Open whatever is there, and give the screen that shows it."""
    if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
        path = _unpacked(path, desk.new_folder() / path.stem)
    elif path.name in (keeping.RECORD, RESULTS):
        path = path.parent
    if not path.is_dir():
        return open_data(desk, path, {})
    if found := [*path.glob(keeping.RECORD), *path.glob(f"*/{keeping.RECORD}")][:2]:
        return _open_project(desk, _only(found, "project"))
    found = list(path.glob(RESULTS)) or list(path.glob(f"*/{RESULTS}"))
    return _open_results(desk, _only(found, "folder of results") if found else path)


def open_data(desk: Desk, path: Path, words: Mapping[str, Any]) -> str | None:
    """A corrected copy of the open file takes its place and its choices. Any other file waits for a word.

    `words` are the options of the file's format, which are not carried over from another file.
    """
    project = desk.project
    if not (words or project.dataset) and path.name == str(project.choices.file):
        words = {name: held for name, held in project.words(DATA).items() if name in FILE_OPTIONS}
    project.drafts[_FORMAT] = dict(words)
    try:
        dataset = Dataset.read((fresh := Choices(path).with_words(DATA, dict(words))).study())
    except InputError as error:
        if error.option not in FILE_OPTIONS:
            raise
        desk.offer = Offer(path, str(error))
        return None
    if not project.has_work:
        _begin(desk, fresh, dataset)
        return DATA
    before, choices = project.dataset, _with_file(project, path, words)
    try:
        dataset = Dataset.read(choices.study(), dataset)
    except InputError as error:
        desk.offer = Offer(path, f"This project's choices do not fit it: {error}", readable=True)
        return None
    if before and not set(before.source.names) <= set(dataset.source.names):
        desk.offer = Offer(path, "It lacks some of the open file's columns.", readable=True, fits=True)
    elif not before and not _is_awaited(project, path, dataset):
        desk.offer = Offer(path, "It is not the file that this project used.", readable=True, fits=True)
    else:
        project.choose(choices, f"Open {path.name}", dataset)
        desk.notice = Notice(f"Opened {path.name}, with this project's choices.")
    return None


def ways_to_open(project: Project) -> Tag:
    formats = f"SPSS, Stata, SAS, Excel or CSV, up to {MAX_UPLOAD_MB} MB. It stays on this computer."
    examples = [
        tags.li(button(_EXAMPLE_TITLES.get(name, name), open_example, name), hint(example.about))
        for name, example in EXAMPLES.items()
    ]
    kept = [_kept_item(each) for each in keeping.kept_projects(project.desk.home) if each != project.folder]
    dropping = tags.strong("Drop or choose a data file"), tags.span(formats)
    return tags.div(
        tags.label(*dropping, for_="upload", class_="drop"),
        tags.p(
            tags.label("Reopen a zip of a project or results", for_="upload", class_="link"),
            " or ",
            upload("a folder", open_upload, "link", id="upload-folder", webkitdirectory=True),
        ),
        TagList(tags.h2("Kept projects"), tags.ul(*kept, class_="listing", id="kept")) if kept else None,
        tags.h2("Examples"),
        tags.ul(*examples, class_="examples"),
        class_="opening",
    )


def offer_dialog(project: Project) -> TagChild:
    if not (offered := project.desk.offer):
        return None
    name, form = offered.path.name, OptionForm(project, _FORMAT)
    if offered.readable:
        title, why = f"Open {name}?", tags.p(f"{offered.why} Whichever you choose, your work is kept.")
        choices = [button("Start a new project with it", settle_offer, "new", look="primary")]
        choices += [button("Use it in this project", settle_offer, "here")] if offered.fits else []
    else:
        title, why, choices = f"{name} cannot be read yet", problem(offered.why), []
    again = button("Read it again", settle_offer, "again", look="plain" if offered.readable else "primary")
    options = form.group("File format", FILE_OPTIONS)
    options.append(again)
    options.attrs.update(open=not offered.readable)
    return tags.dialog(
        tags.h2(title, id="offer-title"),
        why,
        options,
        tags.div(*choices, button("Cancel", settle_offer, "no", id="offer-cancel")),
        aria_labelledby="offer-title",
    )


def _kept_item(folder: Path) -> Tag:
    changed = datetime.fromtimestamp((folder / keeping.RECORD).stat().st_mtime)
    question = f"Delete the project {folder.name}, with all its runs?"
    return tags.li(
        button(folder.name, open_kept, folder.name),
        hint(f"{changed:%Y-%m-%d %H:%M}"),
        small_button("Delete", delete_kept, folder.name, data_confirm=question),
    )


def _begin(desk: Desk, choices: Choices, dataset: Dataset | None = None) -> Project:
    """A new project. The one that was open stays in the list of those that are kept."""
    project = Project(desk, choices, Dataset.of(choices, dataset))
    _switch(desk, project, [])
    return project


def _switch(desk: Desk, project: Project, troubles: list[str]) -> None:
    left = desk.project
    if left is not project and left.folder:
        troubles.append(f"Your work on {left.folder.name} is kept. Return to it on the Project screen.")
    desk.notice = Notice(" ".join(troubles)) if troubles else None
    desk.switch_to(project)
    desk.rehearsal.start()


def _with_file(project: Project, path: Path, words: Mapping[str, Any]) -> Choices:
    choices = project.choices.with_words(DATA, dict.fromkeys(FILE_OPTIONS) | dict(words))
    return replace(choices, file=path)


def _is_awaited(project: Project, path: Path, dataset: Dataset) -> bool:
    used = {run.result.summary.get("data_sha256") for run in project.runs}
    return path.name == str(project.choices.file) or dataset.sha256 in used


def _open_project(desk: Desk, folder: Path) -> str:
    if folder.is_relative_to(desk.scratch):
        keeping.reopened(desk, folder)  # A damaged one is refused before it is given a place.
        folder = keeping.adopted(desk, folder)
    desk.claim(folder := folder.resolve())
    loaded = next((each for each in desk.projects if each.folder == folder), None)
    project, troubles = (loaded, []) if loaded else keeping.reopened(desk, folder)
    _switch(desk, project, troubles)
    return project.runs[-1].analysis if project.runs else DATA


def _open_results(desk: Desk, folder: Path) -> str:
    """Saved results join the open project if they are of its file, and else begin one. They are not sealed,
    since whoever saved them has seen the test scores."""
    result, project = load_result(folder), desk.project
    study, sha256 = result.study, result.summary.get("data_sha256")
    if study.analysis not in ANALYSES[1:]:
        raise InputError(f"The app does not show the results of {study.analysis}.")
    options, name = DEFAULTS | study.options(), Path(study.data or f"{folder.name}-data").name
    made = Choices(Path(name)).with_options(study.analysis, options)
    if project.has_work and project.dataset and project.dataset.sha256 == sha256:
        forms = {**project.choices.forms, **made.forms}
        project.choose(replace(project.choices, forms=forms), "Open saved results")
    else:
        places = [Path(study.data or "").absolute(), folder / name, folder.parent / name, project.file]
        found = [each for each in places if each and each.is_file() and file_sha256(each) == sha256]
        project = _begin(desk, made)
        with suppress(InputError):
            if found:
                project.choose(replace(made, file=found[0]), f"Open {found[0].name}")
                project.earlier.clear()
    run = project.add_run(result, made)
    project.reveals[run.tested] = max(project.reveals[run.tested], study.reveals or 0)
    return study.analysis


def _only(found: list[Path], what: str) -> Path:
    if len(found) > 1:
        raise InputError(f"That holds more than one {what}. Choose one of them.")
    return found[0].parent


def _unpacked(path: Path, folder: Path) -> Path:
    name = path.name
    try:
        with zipfile.ZipFile(path) as archive:
            if not any(Path(each).name in (keeping.RECORD, RESULTS) for each in archive.namelist()):
                raise InputError(f"{name} holds no project and no results. Unzip it, and open the data file.")
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_MB * 10**6:
                raise InputError(f"{name} holds over {MAX_UNPACKED_MB:,} MB. Unzip it, and open its folder.")
            archive.extractall(folder)
    except (zipfile.BadZipFile, OSError, RuntimeError) as error:
        raise InputError(f"{name} cannot be unpacked: {error}. Download it again.") from None
    return folder
