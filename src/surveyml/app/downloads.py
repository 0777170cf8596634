"""The files that a result can be taken away as. Each is written on its own request's thread."""

import shutil
from pathlib import Path

from surveyml.app import explorer, keeping
from surveyml.app.choices import FILE_OPTIONS
from surveyml.app.project import Project
from surveyml.commands.predict import predict_file
from surveyml.errors import InputError
from surveyml.render.files import report_files
from surveyml.runtime.workers import Workers
from surveyml.sections.history import with_reveals
from surveyml.sections.result import Result
from surveyml.sections.withholding import withheld
from surveyml.storage.folder import report_of, save_result
from surveyml.storage.study_file import as_toml


def offered(result: Result, data: Path | None, *, sealed: bool) -> dict[str, tuple[str, str]]:
    """Each file's name, with its title and a line about it."""
    repeating = "Put it beside the data, and repeat this with: surveyml run study.toml"
    study = {"study.toml": ("study.toml", repeating)}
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
        if run.written and name == "written":
            return run.written
        if name not in offered(run.result, data, sealed=run.sealed):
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
        reading = {each: getattr(project.choices.study(), each) for each in FILE_OPTIONS}
        with Workers():
            predict_file(run.fitted(data), data, file, **reading)
    else:
        files = report_files(explored(report_of(withheld(result))), [file.suffix[1:]])
        file.write_bytes(next(content for title, content in files if title == name))
    return file
