"""Running an analysis, and running it again with a change."""

from dataclasses import replace
from typing import Any

from surveyml import api
from surveyml.app.choices import DATA, block_fields
from surveyml.app.dataset import Dataset
from surveyml.app.drawing import draw, has_holdout
from surveyml.app.fields import OptionForm
from surveyml.app.project import Project
from surveyml.app.questions import answer
from surveyml.app.widgets import action
from surveyml.app.wording import SCREENS, label_of
from surveyml.errors import InputError, listed
from surveyml.runtime.workers import Workers
from surveyml.sections.records import records
from surveyml.sections.result import Result


@action
def run(project: Project, analysis: str) -> None:
    if not (file := project.file):
        raise InputError("Open the data file first.")
    if project.is_running(analysis):
        return
    project.dataset = Dataset.read(project.choices.study(), project.dataset)
    choices, written = project.choices, None
    if writes := SCREENS[analysis].writes:
        suffix = OptionForm(project, analysis).suffix
        written = project.desk.new_folder() / f"{file.stem}_{writes}{suffix}"

    def work(workers: Workers) -> Result:
        study = replace(choices.study(analysis), to=str(written) if written else None)
        result = api.perform(study, workers=workers)
        result = replace(result, study=replace(result.study, to=written.name if written else None))
        if analysis != "select":  # Only exploring needs what a run holds in memory, and runs add up.
            result = replace(result, live={})
        with workers:
            draw(result, sealed=has_holdout(result))
        return result

    def done(result: Result) -> None:
        before = project.shown(analysis)
        made = project.add_run(result, choices, sealed=has_holdout(result), written=written)
        if before and not before.choices.differences(choices, analysis):
            project.drafts[made.key] = dict(project.words(before.key))

    project.asking.pop(analysis, None)
    project.desk.rehearsal.stop()
    project.start(analysis, choices, work, done)


@action
def answer_and_run(project: Project, analysis: str, given: dict[str, int]) -> None:
    answer(project, analysis, given)
    if (asking := project.asking.get(analysis)) and len(asking.given) == len(asking.questions):
        run(project, analysis)


@action
def run_with(project: Project, analysis: str, options: dict[str, Any]) -> None:
    project.set_options(analysis, options, listed(list(map(label_of, options))))
    run(project, analysis)


@action
def carry_terms(project: Project, key: str) -> None:
    """Add the terms that a run found to the predictors as they now are; with blocks, as one more block."""
    found = project.run_of(key)
    result, words = found.result, project.words("compare")
    terms = [row["term"] for row in records(result, "added_terms", in_model=True)]
    fields = block_fields(words)
    if len(fields) > 2:
        held = {term for name in fields for term in words.get(name, ())}
        change = {fields[-1]: [term for term in terms if term not in held]}
    elif words.get("predictors") == found.choices.forms["compare"].get("predictors"):
        change = {"predictors": list(result.summary["refit_terms"])}
    else:
        change = {"predictors": list(dict.fromkeys([*words.get("predictors", ["*"]), *terms]))}
    choices = project.choices.with_words("compare", change).plus("compare", {"searched": terms})
    project.choose(choices, "Add the found terms")
    run(project, "compare")


@action
def restore(project: Project, key: str) -> None:
    run = project.run_of(key)
    forms = {name: run.choices.forms.get(name, {}) for name in (DATA, run.analysis)}
    choices = replace(project.choices, forms={**project.choices.forms, **forms})
    project.choose(choices, f"Return to the choices of run {run.number}")


@action
def run_again(project: Project, key: str) -> None:
    restore(project, key)
    run(project, project.run_of(key).analysis)
