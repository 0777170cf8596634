"""The files that a result can be taken away as."""

import shutil
from dataclasses import replace
from pathlib import Path

from surveyml.app.dataset import FILE_OPTIONS
from surveyml.commands import document_of
from surveyml.commands.predict import predict_file
from surveyml.render import html, pictures
from surveyml.runtime.workers import Workers
from surveyml.sections.result import Result
from surveyml.storage.folder import save_result
from surveyml.storage.study_file import as_toml


def offered(result: Result, data: Path | None, sealed: bool) -> dict[str, tuple[str, str]]:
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
    folder = ("Results folder", "A zip of everything, with the fitted models. Unzip it to reopen it here.")
    return files | study | {"results.zip": folder}


def write_download(name: str, result: Result, data: Path | None, folder: Path, workers: Workers) -> Path:
    file = folder / name
    # An upload's own place will soon be gone, so the study names the data as if it lay beside the download.
    moved = replace(
        result, study=replace(result.study, data=str(folder / Path(result.study.data or "FILE").name))
    )
    if name == "report.html":
        file.write_bytes(html.page(document_of(result)).encode())
    elif name == "report.docx":
        from surveyml.render.word import docx_bytes

        file.write_bytes(docx_bytes(pictures.drawable(document_of(result), pictures.png)))
    elif name == "report.xlsx":
        from surveyml.render.excel import xlsx_bytes

        file.write_bytes(xlsx_bytes(pictures.drawable(document_of(result), pictures.png)))
    elif name == "study.toml":
        file.write_bytes(as_toml(moved, folder).encode(errors="replace"))
    elif name == "results.zip":
        shutil.make_archive(str(folder / "results"), "zip", save_result(moved, folder / "results"))
    elif data:
        with workers:
            predict_file(
                result, data, file, **{option: getattr(result.study, option) for option in FILE_OPTIONS}
            )
    return file
