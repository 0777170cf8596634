"""The Predict screen: an earlier run's model, applied to the open file or to another."""

import re
from pathlib import Path

from htmltools import Tag, TagChild, TagList, tags

from surveyml.app.choices import FILE_OPTIONS
from surveyml.app.fields import OptionForm
from surveyml.app.opening import uploaded
from surveyml.app.project import Project, Run
from surveyml.app.widgets import action, button, download_button, laid_out, offer, state_of, upload, welcome
from surveyml.commands.predict import Predicted, predict_file
from surveyml.errors import InputError
from surveyml.runtime.workers import Workers
from surveyml.sections.records import capitalised, model_titles

_FORM = "predict"
_ABOUT = "Apply a model from Compare, Select or Nonresponse to new rows. Recodes and scales are made again."


@action
def choose_new_rows(project: Project, batch: str) -> None:
    project.write(_FORM, {"file": str(uploaded(project, batch)), **dict.fromkeys(FILE_OPTIONS)})


@action
def predict(project: Project) -> None:
    form, training = OptionForm(project, _FORM), project.file
    run, file = _run(project), _file(form)
    if not (run and file):
        raise InputError("Choose a run and a file first.")
    target = project.desk.new_folder() / f"{file.stem}_predicted{form.suffix}"
    reading = project.choices.study() if file == training else None
    options = {name: form.held(name, None) or getattr(reading, name, None) for name in FILE_OPTIONS}
    model, ids = project.chosen(_FORM, "model", run.result.pipelines), form.held("ids", ())

    def work(workers: Workers) -> Predicted:
        with workers:
            return predict_file(run.fitted(training), file, target, model, ids, **options)

    project.start(_FORM, dict(project.words(_FORM)), work)


def view(project: Project) -> Tag:
    job = project.jobs.get(_FORM)
    job = job if job and (job.running or job.inputs == project.words(_FORM)) else None
    form = OptionForm(project, _FORM, job.error if job else None)
    run, file = _run(project), _file(form)
    main: TagChild = welcome("Predict for new people", _ABOUT)
    if job and job.output and not job.running:
        main = TagList(
            tags.h1("The predictions are ready"),
            *map(tags.p, re.sub("`(.*?)`", r"“\1”", job.output.text).splitlines()),
            download_button("Download the file", "predicted", look="primary"),
        )
    elif job and not job.cancelled:
        main = state_of(_FORM, job, "Predicting")
    none_yet = offer("Run an analysis first, and reveal it if it is sealed.", look="notice")
    disabled = not (run and file) or project.is_running(_FORM)
    start = button("Predict", predict, look="primary", id="run", disabled=disabled)
    return laid_out(_FORM, main, fields=_fields(form, run, file) if run else none_yet, actions=[start])


def _fields(form: OptionForm, run: Run, file: Path | None) -> TagChild:
    runs = {
        key: f"Run {each.number}: {each.analysis}, {each.result.summary['outcome']}"
        for key, each in _runs(form.project).items()
    }
    titles = model_titles(run.result)
    models = {name: titles.get(name, capitalised(name)) for name in run.result.pipelines}
    rows = TagList(
        tags.p(file.name if file else "No file is open.", class_="chosen-file"),
        upload("Choose another file", choose_new_rows, id="upload-rows"),
    )
    too_well = "The model was fitted to these rows, so it will fit them too well."
    model = form.menu("model", models, next(iter(models)))
    return TagList(
        form.field("run", "Run", form.menu("run", runs, run.key)),
        form.field("model", "Model", model, "The first is the default.", "--model"),
        form.field("file", "Rows to predict", rows, too_well if file == form.project.file else ""),
        form.option("ids"),
        form.suffix_field(),
        form.group("File format", FILE_OPTIONS),
    )


def _runs(project: Project) -> dict[str, Run]:
    return {run.key: run for run in reversed(project.runs) if run.result.pipelines and not run.sealed}


def _run(project: Project) -> Run | None:
    runs = _runs(project)
    return runs[project.chosen(_FORM, "run", runs)] if runs else None


def _file(form: OptionForm) -> Path | None:
    """The uploaded file, which lasts until the app stops, or else the open one."""
    file = Path(form.held("file"))
    return file if file.is_relative_to(form.project.desk.scratch) else form.project.file
