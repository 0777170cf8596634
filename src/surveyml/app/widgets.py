"""The pieces that every screen is made of. Text given to a tag is escaped; only `shown` passes on HTML."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from htmltools import HTML, Tag, TagChild, tags

from surveyml.app.guard import MAX_UPLOAD_MB, TOO_LARGE
from surveyml.app.jobs import Job
from surveyml.app.project import Project
from surveyml.app.wording import naming_fields
from surveyml.render.blocks import Block, Document
from surveyml.render.html import fragment

Action = Callable[..., str | None]
"""Changes the project, given it and the press's values. It may return the screen to go to."""
Declared = TypeVar("Declared", bound=Action)

ACTIONS: dict[str, Action] = {}


def action(function: Declared) -> Declared:
    """Let the page call this function."""
    if ACTIONS.setdefault(function.__name__, function) is not function:
        raise ValueError(f"Two actions are called {function.__name__}.")
    return function


def call(function: Action, *values: Any) -> str:
    """A call of an action, for an attribute. A field adds its own value at the end."""
    return json.dumps([function.__name__, *values])


def button(label: TagChild, function: Action, *values: Any, look: str = "plain", **attributes: Any) -> Tag:
    return tags.button(label, type="button", class_=look, data_press=call(function, *values), **attributes)


def small_button(label: TagChild, function: Action, *values: Any, **attributes: Any) -> Tag:
    return button(label, function, *values, look="small", **attributes)


def checkbox(checked: bool, function: Action, *values: Any, **attributes: Any) -> Tag:
    return tags.input(type="checkbox", checked=checked, data_change=call(function, *values), **attributes)


def download_button(label: str, *what: str, look: str = "plain") -> Tag:
    return tags.button(label, type="button", class_=look, data_download=json.dumps(what))


def upload(label: TagChild, function: Action, look: str = "plain", **attributes: Any) -> Tag:
    """A control that uploads files, and then calls the action with the name of their folder."""
    limits: dict[str, Any] = {"data_limit": MAX_UPLOAD_MB * 10**6, "data_too_large": TOO_LARGE}
    chooser = tags.input(type="file", class_="unseen", data_upload=call(function), **limits, **attributes)
    return tags.label(chooser, label, class_=look)


def shown(content: Document | Sequence[Block]) -> Tag:
    """Part of a report. Charts take time to draw, so call it in a job if there are any."""
    return large(fragment(content))


def large(html: str, **attributes: Any) -> Tag:
    """HTML that is sent to a page only once, and that the page then leaves alone."""
    return tags.div(HTML(html), data_key=f"k{hash(html)}", **attributes)


def problem(error: object, **attributes: Any) -> Tag:
    """A message. Where it points at a place in an expression, those two lines get letters of one width."""
    parts = re.split(r"\n?([^\n]*\n *\^+ *)(?:\n|$)", naming_fields(error))
    content = [tags.code(part) if place % 2 else part for place, part in enumerate(parts)]
    return tags.p(*content, class_="problem", role="alert", **attributes)


def hint(text: str, **attributes: Any) -> Tag:
    return tags.p(text, class_="hint", **attributes)


def offer(text: TagChild, *controls: TagChild, look: str = "offer") -> Tag:
    return tags.div(tags.p(text), tags.div(*controls), class_=look)


def folded(title: TagChild, *content: TagChild, **attributes: Any) -> Tag:
    return tags.details(tags.summary(title), *content, class_="group", **attributes)


def laid_out(name: str, *content: TagChild, fields: TagChild = None, actions: Sequence[TagChild] = ()) -> Tag:
    """A screen's content, beside a column of its fields if it has any."""
    side = tags.aside(
        tags.div(fields, class_="scrolls"), tags.div(*actions, class_="actions") if actions else None
    )
    main = tags.section(*content, class_="main")
    return tags.main(side, main, id=name) if fields else tags.main(main, id=name, class_="alone")


def welcome(question: str, about: str) -> Tag:
    return tags.div(tags.h1(question), tags.p(about), class_="welcome")


def progress(name: str, job: Job, doing: str = "Working") -> TagChild:
    """A bar with Cancel, for as long as the job's thread runs."""
    if not job.running:
        return None
    stage, done, total = job.stage
    text = "Stopping…" if job.cancelled else f"{stage}: {done:,} of {total:,}" if total else f"{doing}…"
    bar = tags.progress(value=done if total else None, max=total or None, aria_label="Progress")
    return tags.div(
        tags.strong(text), bar, hint(job.message), button("Cancel", cancel, name), class_="running"
    )


def state_of(name: str, job: Job, doing: str = "Working") -> TagChild:
    """For a job that the page started itself: its progress, its error, or that it was stopped."""
    if job.cancelled and not job.running:
        return offer("Cancelled.", button("Try again", retry, name), look="notice")
    return progress(name, job, doing) or (problem(job.error) if job.error else None)


@action
def cancel(project: Project, name: str) -> None:
    if job := project.jobs.get(name):
        job.cancel()


@action
def retry(project: Project, name: str) -> None:
    if job := project.jobs.get(name):
        job.inputs = object()
