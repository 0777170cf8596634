"""Exploring a finished selection: re-ranking, filtering, and models pinned side by side."""

import html
import re
from collections.abc import Callable
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from markupsafe import Markup

from surveyml.app.exploring import Terms, brief_ranked_table, named_pareto_chart, pinned_blocks
from surveyml.app.fields import OptionForm
from surveyml.app.jobs import Job
from surveyml.app.project import Project, Run
from surveyml.app.running import run_again
from surveyml.app.widgets import (
    action,
    button,
    call,
    folded,
    hint,
    large,
    offer,
    shown,
    small_button,
    state_of,
)
from surveyml.errors import InputError
from surveyml.option_readers import several
from surveyml.render.blocks import Block, Caution, Chapter, Code, Document, Paragraph, Row
from surveyml.render.html import fragment
from surveyml.respelling import as_keyword
from surveyml.sections.records import capitalised, records
from surveyml.sections.result import Result
from surveyml.sections.subsets.explore import model_detail, refine, usable_options
from surveyml.sections.subsets.ranking import CRITERIA
from surveyml.sections.subsets.ranking.report import FLAG_TITLES, MAX_MODELS_SHOWN, ranked_table
from surveyml.sections.withholding import withheld

MAX_PINNED_MODELS = 4

_LABELS = {
    "criterion": "Rank by",
    "top": "Show",
    "min_size": "Fewest terms",
    "max_size": "Most terms",
    "include": "Must include",
    "exclude": "Must leave out",
    "require": "Suitability",
}
_UNCHECKED = (
    "This ranking and any pinned models were chosen after seeing the search's results, and are not checked. "
    "The test against chance and the stability below are those of the search as it was run."
)


@action
def pin(project: Project, key: str, terms: list[str]) -> None:
    pins = dict(project.words(key).get("pins", {}))
    if terms not in pins.values():
        if len(pins) == MAX_PINNED_MODELS:
            raise InputError(f"At most {MAX_PINNED_MODELS} models can be pinned. Unpin one first.")
        project.write(key, {"pins": pins | {min(set(ascii_uppercase) - set(pins)): terms}})


@action
def unpin(project: Project, key: str, letter: str) -> None:
    pins = project.words(key).get("pins", {})
    project.write(key, {"pins": {each: terms for each, terms in pins.items() if each != letter}})


def view(project: Project, run: Run) -> TagChild:
    if "setup" not in run.result.live:
        again = button("Search again", run_again, run.key, disabled=not project.file)
        text = "Exploring needs the rows, which saved results do not hold. Filters and pins are kept."
        return TagList(offer(text, again), shown([ranked_table(run.result)]))
    ranking, letters = _ranking(project, run), _letters(project, run)
    form = OptionForm(project, run.key, ranking.error)
    parts: list[TagChild] = [_filters(form, run)]
    if not (ranking.error and ranking.error.option in _LABELS):
        parts.append(tags.div(state_of(f"ranking {run.key}", ranking, "Ranking"), id="refining"))
    if found := ranking.output:
        parts.append(_table(run, found, letters))
        if "subsets" in found.tables:
            plot = project.jobs.get(name := f"plot {run.key}")
            if not ranking.running:
                plot = project.computed(name, (ranking, letters), lambda: _pareto(run.key, found, letters))
            parts.append(tags.div(plot.output if plot else None, id="pareto"))
    return tags.div(*parts, _side_by_side(project, run), class_="explorer")


def is_explored(project: Project, run: Run) -> bool:
    words = project.words(run.key)
    changed = any(words.get(name) for name in (*_LABELS, "pins")) or "require" in words
    return changed and "setup" in run.result.live


def explored_report(project: Project, run: Run) -> Callable[[Document], Document]:
    """A function that puts what is on the screen at the head of the run's report. It waits for the jobs."""
    if not is_explored(project, run):
        return lambda document: document
    words, ranking, pinned = project.words(run.key), _ranking(project, run), _pinned(project, run)

    def with_exploration(document: Document) -> Document:
        for job in (ranking, *pinned.values()):
            job.wait()
            if job.cancelled:
                raise InputError("The Explore tab was cancelled. Try it again, and then download.")
            if job.error:
                raise job.error
        given = [f"{_LABELS[name]}: {', '.join(several(words[name]))}" for name in _LABELS if words.get(name)]
        said = f"{'; '.join(given)}. {ranking.output.summary['text']}".lstrip(". ")
        lead: list[Block] = [Caution(_UNCHECKED), Paragraph(said)]
        if "subsets" in ranking.output.tables:
            table = ranked_table(ranking.output)
            lead.append(replace(table, key="explored", title=f"{table.title} (unchecked)"))
        if details := {f"Model {letter}": withheld(job.output) for letter, job in pinned.items()}:
            lead += pinned_blocks(run.result, details)
        first = Chapter("The search as it was run", document.lead, document.headline, folded=False)
        sections = [first, *document.sections]
        return replace(document, headline="Explored models, unchecked", lead=lead, sections=sections)

    return with_exploration


def _letters(project: Project, run: Run) -> dict[Terms, str]:
    return {tuple(terms): letter for letter, terms in sorted(project.words(run.key).get("pins", {}).items())}


def _read(words: dict[str, Any], run: Run) -> dict[str, Any]:
    """The arguments of `refine`."""
    filters = {name: held for name, held in words.items() if held or name == "require"}
    for name in filters.keys() & {"top", "min_size", "max_size"}:
        if not filters[name].isdecimal():
            raise InputError(f"This takes a whole number, not {filters[name]!r}.", name)
        filters[name] = int(filters[name])
    if filters.get("top", 0) > MAX_MODELS_SHOWN:
        raise InputError(f"At most {MAX_MODELS_SHOWN} are shown here. Filter to see others.", "top")
    return {"top": min(run.result.study.top, MAX_MODELS_SHOWN)} | filters


def _ranking(project: Project, run: Run) -> Job:
    words = {name: held for name in _LABELS if (held := project.words(run.key).get(name)) is not None}

    def rank() -> Result:
        ranking = refine(run.result, **(filters := _read(words, run)))
        return replace(ranking, summary={**ranking.summary, "filters": filters})

    return project.computed(f"ranking {run.key}", words, rank)


def _pinned(project: Project, run: Run) -> dict[str, Job]:
    """A job for each pin, so that a new pin fits only its own model."""

    def detail(letter: str, terms: Terms) -> Job:
        return project.computed(f"pin {run.key} {letter}", terms, lambda: model_detail(run.result, terms))

    return {letter: detail(letter, terms) for terms, letter in _letters(project, run).items()}


def _filters(form: OptionForm, run: Run) -> Tag:
    study = run.result.study
    usable = form.project.computed(f"usable {run.key}", None, lambda: usable_options(run.result)).output
    usable = usable or {"criterion": [study.criterion], "require": []}
    terms = [row["term"] for row in records(run.result, "terms", kept=False)]
    criteria = {name: capitalised(CRITERIA[name]) for name in usable["criterion"]}
    flags = {name: title for name, title in FLAG_TITLES.items() if name in usable["require"]}
    controls = {
        "criterion": form.menu("criterion", criteria, study.criterion),
        "top": form.text("top", min(study.top, MAX_MODELS_SHOWN)),
        **{name: form.text(name, "any") for name in ("min_size", "max_size")},
        **{name: form.picker(name, "any", terms) for name in ("include", "exclude")},
        "require": form.ticks("require", flags, study.require),
    }
    return tags.div(*(form.field(name, _LABELS[name], each) for name, each in controls.items()), id="filters")


def _pin_press(key: str, terms: Terms, letters: dict[Terms, str]) -> tuple[Any, ...]:
    return (unpin, key, letters[terms]) if terms in letters else (pin, key, terms)


def _table(run: Run, ranking: Result, letters: dict[Terms, str]) -> Tag:
    scope = hint(ranking.summary["text"], role="status")
    if "subsets" not in ranking.tables:
        return tags.div(scope, id="ranking")
    table, rows = brief_ranked_table(ranking), []
    for row, terms in zip(table.rows, map(tuple, ranking.tables["subsets"]["terms"]), strict=False):
        press, pressed = _pin_press(run.key, terms, letters), str(terms in letters).lower()
        control = button(letters.get(terms, "Pin"), *press, look="small pin", aria_pressed=pressed)
        rows.append(Row([Markup(control), *row.cells], row.style))
    arguments = ", ".join(as_keyword(*each) for each in ranking.summary["filters"].items())
    code = Code(f"ranking = result.refine({arguments})")
    return tags.div(
        # Not a `large` part, so that the keyboard stays on a button when its label changes.
        *shown([replace(table, columns=["", *table.columns], rows=rows)]).children,
        scope,
        folded("The Python for this ranking", tags.div(shown([code]), class_="copyable")),
        id="ranking",
    )


def _pareto(key: str, ranking: Result, letters: dict[Terms, str]) -> Tag:
    chart, models = named_pareto_chart(ranking, letters)

    def pressable(point: re.Match[str]) -> str:
        terms = models[int(point[1]) - 1]
        press = html.escape(call(*_pin_press(key, terms, letters)))
        state = f'class="pin" role="button" tabindex="0" aria-pressed="{str(terms in letters).lower()}"'
        name, shape = point[2], point[3]
        return f'<path {state} data-press="{press}" aria-label="{name}"{shape}><title>{name}</title></path>'

    drawing = fragment([replace(chart, note=f"Click a point to pin its model. {chart.note}")])
    drawing = re.sub(r'<path aria-label="(\d+): ([^"]*)"([^>]*?)/>', pressable, drawing)
    return large(drawing.replace('role="img"', 'role="group"'))


def _side_by_side(project: Project, run: Run) -> TagChild:
    if not (jobs := _pinned(project, run)):
        return None
    states = [
        state_of(f"pin {run.key} {letter}", job, f"Fitting model {letter}") for letter, job in jobs.items()
    ]
    ready = {f"Model {letter}": job.output for letter, job in jobs.items() if job.output and not job.running}
    title = tags.h2(f"Pinned below: {len(jobs)} of at most {MAX_PINNED_MODELS}")
    controls = [small_button(f"Unpin {letter}", unpin, run.key, letter) for letter in jobs]
    return TagList(
        tags.header(title, *controls, *states, id="pins"),
        tags.div(shown(pinned_blocks(run.result, ready)) if ready else None, id="pinned"),
    )
