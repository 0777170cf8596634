"""Opening things: an upload, an example, or saved results."""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from htmltools import Tag, TagAttrs, tags
from shiny import reactive, ui
from shiny.types import FileInfo

from surveyml.app.dataset import FILE_OPTIONS, Dataset, is_results
from surveyml.app.desk import READING, Desk
from surveyml.app.guard import MAX_UPLOAD_MB, TOO_LARGE
from surveyml.app.jobs import Job
from surveyml.app.widgets import button, fill, hint, on, pane, problem
from surveyml.errors import InputError
from surveyml.files.examples import EXAMPLES
from surveyml.sections.result import Result
from surveyml.storage.folder import load_result
from surveyml.storage.replacing import RESULTS
from surveyml.study import Study

_EXAMPLE_TITLES = {"anes96": "US election, 1996", "screening": "Health screening (simulated)"}


def layout() -> Tag:
    limit: TagAttrs = {"data-limit": MAX_UPLOAD_MB * 10**6}
    examples = [
        tags.li(button(_EXAMPLE_TITLES.get(name, name), "example", name), hint(example.about))
        for name, example in EXAMPLES.items()
    ]
    return tags.div(
        tags.h1("Start with your survey"),
        tags.label(
            tags.input(limit, id="upload", type="file", class_="visually-hidden"),
            tags.strong("Drop or choose a data file"),
            tags.span(
                f"SPSS, Stata, SAS, Excel or CSV, up to {MAX_UPLOAD_MB} MB. It stays on this computer."
            ),
            class_="drop",
        ),
        ui.output_ui("opening"),
        tags.ul(*examples, class_="examples", aria_label="Examples"),
        tags.label(
            tags.input(
                limit, id="upload_results", type="file", webkitdirectory=True, class_="visually-hidden"
            ),
            "Reopen a saved results folder",
            class_="link",
        ),
        class_="opening",
    )


class Opening:
    """Opens files and folders. If one cannot be opened, the earlier file and choices stay."""

    def __init__(self, desk: Desk, start: Path | None) -> None:
        self.desk, session = desk, desk.session
        self.status = pane(session, "opening")
        self.job = Job(session, self._refuse)
        self.columns: set[str] = set()
        """The columns of the last file that could be read."""
        fill(session, "file_name", lambda: tags.span(path.name) if (path := desk.path()) else None)
        on(session, "upload", self._upload)
        on(session, "upload_results", self._upload_results)
        on(session, "uploading", lambda fits: self._wait() if fits else self._refuse(InputError(TOO_LARGE)))
        on(session, "example", self._example)
        if start:
            with reactive.isolate():
                (self._open_results if is_results(start) else self._open_data)(start)

    def _wait(self) -> None:
        self.status.set(hint("Reading…", role="status"))

    def _refuse(self, error: InputError) -> None:
        self.status.set(problem(error))
        self.desk.go_to("data")

    def _upload(self, files: Sequence[FileInfo]) -> None:
        if files[0]["name"] == RESULTS:
            self._upload_results(files)
        else:
            self._open_data(_moved(files[0], self.desk.new_folder()))

    def _upload_results(self, files: Sequence[FileInfo]) -> None:
        """A browser sends a folder's files without their paths, so the models are put back in theirs."""
        names = [file["name"] for file in files]
        if names.count(RESULTS) != 1:
            found = "several" if RESULTS in names else "no"
            self._refuse(InputError(f"That folder holds {found} {RESULTS}. Choose one folder of results."))
            return
        folder = self.desk.new_folder()
        for file in files:
            is_model = f"{Path(file['name']).stem}.npz" in names and file["name"].endswith((".json", ".npz"))
            _moved(file, folder / "models" if is_model else folder)
        self._open_results(folder)

    def _example(self, name: str) -> None:
        self._open_data(EXAMPLES[name].write(self.desk.new_folder()), EXAMPLES[name].options)

    def _open_data(self, path: Path, options: Mapping[str, Any] | None = None) -> None:
        def read(_: object) -> Dataset | None:
            try:
                return Dataset.read(Study("inspect", str(path)))
            except InputError as error:
                if error.option not in FILE_OPTIONS:
                    raise
                return None

        self._wait()
        self.job.start(read, lambda dataset: self._adopt(path, dataset, options))

    def _adopt(self, path: Path, dataset: Dataset | None, options: Mapping[str, Any] | None) -> None:
        """The choices stay if the file has every column of the last one, as a corrected copy does. Without
        a `dataset`, the file is open but waits for an option of its format."""
        if before := self.desk.dataset():
            self.columns = set(before.source.names)
        if options or (dataset and not self.columns <= set(dataset.source.names)):
            self.desk.start_over(options or {})
        elif self.desk.path() and not (before and dataset):
            self.desk.reading.write(dict.fromkeys(FILE_OPTIONS))
        self._use(path, dataset)
        self.desk.go_to("data")

    def _use(self, path: Path | None, dataset: Dataset | None) -> None:
        self.desk.path.set(path)
        self.desk.dataset.set(dataset)
        self.status.set(None)

    def _open_results(self, folder: Path) -> None:
        already_open = self.desk.path()

        def load(_: object) -> tuple[Result, Path | None]:
            result = load_result(folder)
            if result.study.analysis not in self.desk.screens:
                raise InputError(f"The app shows compare and select, not {result.study.analysis}.")
            return result, _data_of(result, already_open, folder / Path(result.study.data or "").name)

        self._wait()
        self.job.start(load, lambda loaded: self._reopen(*loaded))

    def _reopen(self, result: Result, data: Path | None) -> None:
        options, self.columns = result.study.options(), set()
        self.desk.start_over({name: options[name] for name in READING if name in options})
        self._use(data, self.desk.dataset() if data == self.desk.path() else None)
        self.desk.screens[result.study.analysis].reopen(result)
        self.desk.go_to(result.study.analysis)


def _moved(file: FileInfo, folder: Path) -> Path:
    """An upload under its own name, which reports and commands show."""
    folder.mkdir(exist_ok=True)
    return Path(shutil.move(file["datapath"], folder / PureWindowsPath(file["name"]).name))


def _data_of(result: Result, *places: Path | None) -> Path | None:
    """The very file that the results came from, if it is where they say or in one of these places."""
    for path in [result.study.data and Path(result.study.data), *places]:
        if path and path.is_file():
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == result.summary.get("data_sha256"):
                    return path
    return None
