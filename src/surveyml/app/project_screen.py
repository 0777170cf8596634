"""The Project screen: where the work is kept, every run so far, and runs set side by side."""

from collections.abc import Sequence

from htmltools import Tag, TagChild, TagList, tags

from surveyml.app import keeping
from surveyml.app.choices import DATA
from surveyml.app.exploring import coefficient_rows
from surveyml.app.fields import tick
from surveyml.app.opening import ways_to_open
from surveyml.app.project import VIEW, Project, Run
from surveyml.app.widgets import (
    action,
    button,
    checkbox,
    download_button,
    hint,
    laid_out,
    shown,
    small_button,
)
from surveyml.app.wording import SCREENS, label_of
from surveyml.option_readers import with_commas
from surveyml.render.blocks import Cell, Row, Table, under
from surveyml.render.numbers import bounded, count
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import errors_prefix
from surveyml.sections.records import model_titles, records
from surveyml.sections.subsets import SELECTED
from surveyml.study import DEFAULTS, OPTIONS, as_words

_NO_COPY = "Without the copy, it holds no respondent's answers, and you open the file again after a restart."


@action
def new_project(project: Project) -> str:
    project.desk.switch_to(Project(project.desk))
    return DATA


@action
def keep_data(project: Project, keeps: bool) -> None:
    project.keeps_data = keeps


@action
def show_run(project: Project, key: str) -> str:
    analysis = project.run_of(key).analysis
    project.write(VIEW, {analysis: key})
    return analysis


@action
def delete_run(project: Project, key: str) -> None:
    keeping.forget_run(project, project.run_of(key))


def view(project: Project) -> Tag:
    where = f"It is kept as you work, in {project.folder}, where only you can read it."
    if not project.folder:
        where = f"From your first choice on, it is kept in {project.desk.home}, where only you can read it."
    copying = checkbox(project.keeps_data, keep_data, id="keep-data")
    column = tags.div(
        tags.h1("This project"),
        tags.p(f"A project holds your choices, runs, pins and reveals. {where}"),
        tags.label(copying, "Keep a copy of the data file in it", class_="ticked"),
        hint(_NO_COPY),
        download_button("Download the project as a zip", "project"),
        button("Start a new project", new_project),
        _runs(project),
        tags.h2("Open something else"),
        ways_to_open(project),
        class_="column",
    )
    return laid_out("project", column)


def _runs(project: Project) -> TagChild:
    if not project.runs:
        return None
    ticked = project.words(VIEW).get("beside", [])
    items = [_run_item(run, run.key in ticked) for run in reversed(project.runs)]
    chosen = [run for run in project.runs if run.key in ticked]
    return TagList(
        tags.h2("Runs"),
        hint("Tick two or more to set them side by side."),
        tags.ul(*items, class_="listing", id="runs"),
        tags.div(shown([side_by_side(chosen)]) if len(chosen) > 1 else None, id="beside"),
    )


def _run_item(run: Run, is_ticked: bool) -> Tag:
    box, title = checkbox(is_ticked, tick, VIEW, "beside", [], run.key), tags.strong(f"Run {run.number}")
    return tags.li(
        tags.label(box, title, f" {_about(run)}", class_="ticked"),
        hint(run.time),
        small_button("Open", show_run, run.key),
        small_button("Delete", delete_run, run.key, data_confirm=f"Delete run {run.number} for good?"),
    )


def _about(run: Run) -> str:
    outcome = run.result.summary.get("outcome")
    parts = [SCREENS[run.analysis].title, outcome, "sealed" if run.sealed else None]
    return " · ".join(filter(None, parts))


def side_by_side(runs: Sequence[Run]) -> Table:
    """The choices in which the runs differ, their rows, their held-out scores and their coefficients."""
    studies = [run.choices.study(run.analysis) for run in runs]
    choices: list[list[Cell]] = [
        [label_of(name), *(_spelt(name, getattr(study, name)) for study in studies)]
        for name in OPTIONS
        if any(getattr(study, name) != getattr(studies[0], name) for study in studies)
    ]
    models = {name: title for run in runs for name, title in model_titles(run.result).items()}
    scores: list[list[Cell]] = [
        [title, *(_score(run, name) for run in runs)] for name, title in models.items()
    ]
    coefficients = coefficient_rows(list(map(_coefficients, runs)))
    rows = [
        Row(["Analysis", *map(_about, runs)]),
        Row(["Rows", *(count(run.result.summary["rows"]) for run in runs)]),
        *under("Choices that differ", choices),
        *under("Held-out R²", scores),
        *([Row(["Coefficients: B (SE)"], "heading"), *coefficients] if coefficients else []),
    ]
    note = "Scores can be compared only between runs on the same rows and outcome."
    if any(run.analysis == "select" for run in runs):
        note += " A selected model's p-values are corrected for the search."
    return Table("runs", "Runs side by side", ["", *(f"Run {run.number}" for run in runs)], rows, note)


def _spelt(name: str, value: object) -> str:
    if value == DEFAULTS[name]:
        return "default"
    if isinstance(value, tuple) and OPTIONS[name].repeated:
        return " | ".join(map(with_commas, value))
    return ", ".join(as_words(name, value)) or "yes"


def _score(run: Run, model: str) -> Cell:
    found = records(run.result, "models", model=model)
    return "sealed" if run.sealed else bounded(found[0].get("held_out_r2")) if found else ""


def _coefficients(run: Run) -> Records:
    """Those of its regression, with the standard errors that its report shows, if it has one equation."""
    model = SELECTED if run.analysis == "select" else "regression"
    rows = records(run.result, "coefficients", model=model)
    prefix = errors_prefix(run.result) if rows and run.analysis == "compare" else ""
    is_one_equation = len({row["term"] for row in rows}) == len(rows)
    return [row | {"se": row[f"{prefix}se"], "p": row[f"{prefix}p"]} for row in rows if is_one_equation]
