"""The files that a result can be taken away as. Each is written on its own request's thread."""

import shutil
from pathlib import Path

from surveyml.app import explorer, keeping
from surveyml.app.choices import FILE_OPTIONS
from surveyml.app.project import Project
from surveyml.commands.predict import predict_file
from surveyml.errors import InputError
from surveyml.render import html, pictures
from surveyml.render.blocks import Document
from surveyml.runtime.workers import Workers
from surveyml.sections.history import with_reveals
from surveyml.sections.result import Result
from surveyml.storage.folder import report_of, save_result
from surveyml.storage.study_file import as_toml


def offered(result: Result, data: Path | None, *, sealed: bool) -> dict[str, tuple[str, str]]:
    """Each file's name, with its title and a line about it."""
    study = {
        "study.toml": ("study.toml", "Put it beside the data, and repeat this with: surveyml run study.toml")
    }
    if sealed:
        return study
    files = {
        "report.html": ("Report", "One web page with every table and chart."),
        "report.docx": ("Word tables", "The report with tables that you can edit, for a paper."),
        "report.xlsx": ("Excel tables", "The report's tables, with unrounded numbers."),
    }
    if result.pipelines and data:
        model = next(iter(result.pipelines))
        about = f"For each row of {data.name}, from the {model} model. Its training rows will fit too well."
        files["predictions.csv"] = ("Predictions", about)
    return files | study | {"results.zip": ("Results folder", "A zip of this run, which the app reopens.")}


def write_download(project: Project, name: str, key: str = "") -> Path:
    """The file of this name for the run with this key; or the whole project, or the last predictions."""
    folder = project.desk.new_folder()
    if name == "project":
        return keeping.write_zip(project, folder)
    with project.desk.lock:
        if name == "predicted":
            return Path(project.jobs["predict"].output.path)
        run, data = project.run_of(key), project.file
        if run and run.written and name == "written":
            return run.written
        if not run or name not in offered(run.result, data, sealed=run.sealed):
            raise InputError("That file is not on offer any more.")
        result, explored = run.result, explorer.explored_report(project, run)
        if run.sealed and (reveals := project.desk.reveals(run)):
            result = with_reveals(result, reveals)
    file = folder / name
    if name == "study.toml":
        file.write_bytes(as_toml(keeping.beside(result, folder), folder).encode(errors="replace"))
    elif name == "results.zip":
        saved = save_result(keeping.beside(result, folder), folder / "results")
        shutil.make_archive(str(saved), "zip", saved)
    elif name == "predictions.csv" and data:
        study = project.choices.study()
        with Workers():
            predict_file(
                run.fitted(data), data, file, **{each: getattr(study, each) for each in FILE_OPTIONS}
            )
    else:
        file.write_bytes(_report(explored(report_of(result)), file.suffix))
    return file


def _report(document: Document, suffix: str) -> bytes:
    if suffix == ".html":
        return html.page(document).encode()
    from surveyml.render.excel import xlsx_bytes
    from surveyml.render.word import docx_bytes

    return (docx_bytes if suffix == ".docx" else xlsx_bytes)(pictures.drawable(document, pictures.png))
