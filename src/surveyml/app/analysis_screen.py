"""The screen of any analysis: its options, the questions on the way, and its results."""

import itertools
from typing import Any

from htmltools import Tag, TagChild, TagList, tags

from surveyml.app import margins, results
from surveyml.app.choices import DATA, DATA_OPTIONS, block_fields, own_options
from surveyml.app.deriving import in_expression
from surveyml.app.fields import SEARCH, OptionForm, add
from surveyml.app.project import Project
from surveyml.app.questions import question_list
from surveyml.app.running import answer_and_run, run
from surveyml.app.widgets import action, button, call, hint, laid_out, offer, problem, progress, welcome
from surveyml.app.wording import SCREENS
from surveyml.errors import InputError, OpenQuestions, counted
from surveyml.sections.subsets.explore import SearchSize, search_size
from surveyml.sections.subsets.search.spec import model_count
from surveyml.study import OPTIONS, options_of

MAX_VARIABLES_PAIRED = 40

_GROUP_TITLES = {
    **dict.fromkeys(("Model", "Variables", "Imputation"), "More options"),
    "Challengers": "Tuning",
    "Search": "More about the search",
}
_LONG_SECONDS = 300
_SHORTEN = "To shorten it, use fewer candidates, or set --max-size or --time-limit."
_SHARED = ("outcome", "event", "predictors", "exclude", "missing", "holdout", "split", "seed")


@action
def take_from_compare(project: Project, analysis: str) -> None:
    words = project.words("compare")
    terms = [term for name in block_fields(words) for term in words.get(name, ())]
    if analysis == "describe":
        names = [name for name in (words.get("outcome"), *terms) if name in project.variables]
        taken = {"columns": names, "by": words.get("by")}
    else:
        taken = {name: words.get(name) for name in _SHARED} | {"predictors": terms}
    project.write(analysis, taken, "Variables")


def view(project: Project, analysis: str) -> Tag:
    screen, job, running = SCREENS[analysis], project.jobs.get(analysis), project.is_running(analysis)
    ended = job if job and not running and job.inputs == project.choices else None
    error = ended.error if ended else None
    try:
        project.choices.study(analysis)
    except InputError as refusal:
        error = refusal
    form = OptionForm(project, analysis, error)
    status = progress(analysis, job) if job and running else _status(form)
    if ended and ended.cancelled:
        status = tags.p("Cancelled. Your choices are kept.", class_="notice", role="status")
    if shown := project.shown(analysis):
        content: TagChild = results.view(project, shown)
    else:
        content = None if status else welcome(screen.question, screen.about)
    actions = [
        _search_size(project) if analysis == "select" and not running else None,
        button(screen.verb, run, analysis, look="primary", id="run", disabled=running or not project.file),
    ]
    return laid_out(analysis, tags.div(status, id="status"), content, fields=_fields(form), actions=actions)


def _status(form: OptionForm) -> TagChild:
    error, project = form.error, form.project
    questions = list(error.questions) if isinstance(error, OpenQuestions) else []
    if questions or project.asking.get(form.name):
        # An answer about the whole sample can make the other questions moot.
        first = [each for each in questions if each.variable is None] or questions
        title = tags.h2("First, what the data cannot settle")
        return TagList(title, question_list(project, form.name, first, answer_and_run))
    if not error or error.option in own_options(form.name):
        return None
    link = tags.a("Go to the Data screen", href=f"#{DATA}") if error.option in DATA_OPTIONS else None
    return TagList(problem(error), link)


def _fields(form: OptionForm) -> list[TagChild]:
    screen, project, groups = SCREENS[form.name], form.project, dict[str, list[str]]()
    for name in own_options(form.name):
        if name not in (*screen.first, "blocks"):
            group = OPTIONS[name].group
            groups.setdefault(_GROUP_TITLES.get(group, group), []).append(name)
    fields: list[TagChild] = []
    if form.name in ("describe", "select") and project.words("compare").get("outcome"):
        title = "Use the variables of Compare"
        fields.append(button(title, take_from_compare, form.name, look="small above"))
    for name, label in screen.first.items():
        if name == "targets":
            fields.append(margins.field(form))
        elif name == "predictors" and form.name == "compare":
            fields += _blocks(form)
        else:
            fields.append(form.option(name, label))
    if screen.writes:
        fields.append(form.suffix_field())
    if project.words(DATA).get("where") and "where" not in options_of(form.name):
        fields.append(offer("This analysis takes every row, not only the subpopulation.", look="notice"))
    return [*fields, *(form.group(title, names) for title, names in groups.items())]


def _blocks(form: OptionForm) -> list[TagChild]:
    """The predictors, which become the first block once a second has a term."""
    names = block_fields(form.project.words(form.name))
    known = form.project.variables
    chosen = list(dict.fromkeys(term for name in names for term in form.held(name, ()) if term in known))
    fields: list[TagChild] = []
    for number, name in enumerate(names, 1):
        terms = _term_menu(form, name, chosen[:MAX_VARIABLES_PAIRED])
        if name == "predictors":
            field = form.option(name, "Block 1" if len(names) > 2 else None)
            field.insert(-1, terms)
        elif form.held("predictors") or len(names) > 2:
            spare = name == names[-1]
            control = TagList(form.picker(name, "Optional" if spare else SEARCH), terms)
            help = "Each block is tested for what it adds to those before it." if spare else ""
            field = form.field(name, f"Block {number}", control, help, "--block")
        else:
            continue
        fields.append(field)
    return [*fields, problem(form.error) if form.error and form.error.option == "blocks" else None]


def _term_menu(form: OptionForm, name: str, chosen: list[str]) -> TagChild:
    """Interactions and curves of the chosen variables, to add without typing."""
    known = form.project.variables
    pairs = {
        f"{in_expression(a)}:{in_expression(b)}": f"{a} × {b}" for a, b in itertools.combinations(chosen, 2)
    }
    curves = {
        shape.format(in_expression(each)): shape.format(each)
        for each in chosen
        if known[each].kind in ("numeric", "ordered")
        for shape in ("{}^2", "log({})", "spline({})")
    }
    groups = [
        tags.optgroup(*(tags.option(title, value=term) for term, title in terms.items()), label=label)
        for label, terms in (("Interactions", pairs), ("Curves", curves))
        if terms
    ]
    prompt = "Add an interaction or a curve…"
    wiring: dict[str, Any] = {"id": form.id_of(f"{name} term"), "data_change": call(add, form.name, name)}
    first = tags.option(prompt, value="", selected=True, disabled=True)
    return tags.select(first, *groups, class_="terms", aria_label=prompt, **wiring) if groups else None


def _search_size(project: Project) -> TagChild:
    """The size of a search, shown while its candidates are being chosen."""
    try:
        study = project.choices.study("select")
    except InputError:
        return None
    if not (study.outcome and project.file):
        return None
    job = project.computed("size", study, lambda: search_size(study, study.data))
    if job.running or job.cancelled:
        content = hint("Measuring the search…")
    elif isinstance(job.error, OpenQuestions):
        content = hint("The size of the search depends on questions that it will ask.")
    else:
        content = problem(job.error) if job.error else _described(job.output, study.checks)
    return tags.div(content, id="search-size", role="status")


def _described(size: SearchSize, checks: str) -> Tag:
    space = f"{model_count(size.models)} of {counted(len(size.candidates), 'candidate')}"
    space += f", on {counted(size.rows, 'row')}."
    if size.refusal:
        return problem(f"{space} {size.refusal}")
    minutes = round(size.seconds / 60)
    span = f"about {counted(minutes, 'minute')} on one core" if minutes else "seconds"
    text = f"{space} The search{' with its checks' if checks == 'all' else ''} takes {span}."
    return problem(f"{text} {_SHORTEN}") if size.seconds > _LONG_SECONDS else hint(text)
