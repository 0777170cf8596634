"""A run on its screen: the report, the seal on a holdout, how to reproduce it, and the downloads."""

from collections.abc import Callable

from htmltools import Tag, TagChild, TagList, tags

from surveyml.app import explorer, threshold
from surveyml.app.choices import DATA
from surveyml.app.downloads import offered
from surveyml.app.drawing import Drawn, draw, has_holdout
from surveyml.app.fields import OptionForm, put
from surveyml.app.opening import open_data
from surveyml.app.project import VIEW, Project, Run
from surveyml.app.running import carry_terms, restore, run_again
from surveyml.app.widgets import action, button, download_button, hint, offer, shown, state_of
from surveyml.app.wording import label_of
from surveyml.errors import listed
from surveyml.sections.found_terms.wording import advised_terms
from surveyml.sections.history import with_reveals
from surveyml.sections.records import records
from surveyml.sections.reproducing import reproducing_blocks


@action
def reveal(project: Project, key: str) -> None:
    if (run := project.run_of(key)).sealed:
        project.reveals[run.tested] = project.desk.reveals(run) + 1
        run.result = with_reveals(run.result, project.reveals[run.tested])
        run.sealed = run.saved = False


@action
def go_on_with(project: Project, key: str) -> str:
    """Make the file that a run wrote the project's data."""
    if (run := project.run_of(key)).written:
        open_data(project.desk, run.written, {})
        if project.file == run.written and run.analysis == "rake":
            project.write(DATA, {"weights": "weight"}, "Weights")
    return DATA


def view(project: Project, run: Run) -> Tag:
    result, sealed, name = run.result, run.sealed, f"report {run.key}"
    job = project.computed(name, sealed, lambda: draw(result, sealed=sealed))
    drawn: Drawn = job.output or Drawn(None, None)
    tabs: dict[str, Callable[[], TagChild]] = {}
    if run.analysis == "select":
        tabs["Explore"] = lambda: explorer.view(project, run)
    tabs["Report"] = lambda: TagList(_found_terms(run), drawn.report)
    if "thresholds" in result.tables and run.analysis == "compare" and not sealed:
        tabs["Threshold"] = lambda: threshold.view(project, run)
    tabs["Reproduce"] = lambda: tags.div(shown(reproducing_blocks(result.study)), class_="copyable")
    tabs["Download"] = lambda: _downloads(project, run)
    field = f"{run.analysis} tab"
    tab = project.chosen(VIEW, field, tabs)
    buttons = [
        button(each, put, VIEW, field, each, look="tab", role="tab", aria_selected=str(each == tab).lower())
        for each in tabs
    ]
    return tags.div(
        _which(project, run),
        _stale(project, run),
        state_of(name, job, "Drawing"),
        tags.div(drawn.heading, class_="heading"),
        _seal(project, run),
        _written(run),
        tags.div(*buttons, role="tablist", class_="tabs"),
        tags.div(tabs[tab](), role="tabpanel", id=tab.lower()),
        class_="results",
        id=f"run-{run.key}",
    )


def _which(project: Project, run: Run) -> TagChild:
    others = [each for each in reversed(project.runs) if each.analysis == run.analysis]
    if len(others) < 2:
        return None
    titles = {each.key: f"Run {each.number} · {each.time}" for each in others}
    chooser = OptionForm(project, VIEW).menu(run.analysis, titles, run.key, aria_label="Run")
    return tags.div(chooser, tags.a("Set runs side by side", href="#project"), class_="which")


def _stale(project: Project, run: Run) -> TagChild:
    if project.is_running(run.analysis):
        return None
    changed = list(map(label_of, run.choices.differences(project.choices, run.analysis)))
    back = button("Return to their choices", restore, run.key) if changed else None
    if project.dataset and project.dataset.sha256 != run.result.summary.get("data_sha256"):
        changed.append("the data file")
    text = f"These results are out of date. Changed since: {listed(changed)}."
    return offer(text, back, look="stale") if changed else None


def _seal(project: Project, run: Run) -> TagChild:
    if not has_holdout(run.result):
        return None
    tally = f"Reveals for this file and outcome: {project.desk.reveals(run)}."
    if not run.sealed:
        return offer(f"The test rows are revealed. {tally}", look="notice")
    text = (
        "What you see comes from the training rows. Settle your choices first: a test set that is looked at "
        "again and again stops being one."
    )
    opening = button("Reveal the test results", reveal, run.key, look="primary")
    return offer(TagList(tags.strong("The test rows are sealed. "), f"{text} {tally}"), opening, look="seal")


def _written(run: Run) -> TagChild:
    if not run.result.study.to:
        return None
    if not run.written:
        again = button("Run it again", run_again, run.key)
        return offer("Its data file holds respondents' rows, so it was not kept.", again, look="notice")
    is_data = run.analysis == "rake" or (run.analysis == "impute" and not run.result.study.draws)
    return offer(
        f"{run.written.name} is ready. It lasts until the app stops.",
        download_button("Download the file", "written", run.key, look="primary"),
        button("Go on with it", go_on_with, run.key) if is_data else None,
    )


def _found_terms(run: Run) -> TagChild:
    found = [row["term"] for row in records(run.result, "added_terms", in_model=True)]
    # Whether they gain on the test rows is itself sealed.
    if not found or run.analysis != "compare" or not (run.sealed or advised_terms(run.result)):
        return None
    again = button("Add to the regression and run again", carry_terms, run.key)
    return offer(f"A search suggests adding {listed(found, most=4)}.", again)


def _downloads(project: Project, run: Run) -> TagChild:
    items = [
        tags.li(download_button(title, name, run.key), hint(about))
        for name, (title, about) in offered(run.result, project.file, sealed=run.sealed).items()
    ]
    rest = "The report, tables and predictions come with the reveal." if run.sealed else ""
    if not run.sealed and explorer.is_explored(project, run):
        rest = (
            "The report and its tables open with the ranking and pins of the Explore tab, marked as "
            "unchecked. The predictions, the study and the folder are those of the search as it was run."
        )
    return TagList(tags.ul(*items, class_="downloads"), offer(rest, look="notice") if rest else None)
