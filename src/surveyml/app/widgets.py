"""The pieces that every screen is made of. Text given to a tag is escaped; only `shown` passes on HTML."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from htmltools import HTML, Tag, TagChild, tags
from shiny import Session, reactive, render, ui

from surveyml.app.fields import naming_fields
from surveyml.app.jobs import explained
from surveyml.codebook.questions import together
from surveyml.errors import Answer, Question
from surveyml.render.blocks import Block, Document, printable
from surveyml.render.html import fragment
from surveyml.sections.records import capitalised
from surveyml.study import as_arguments


def button(label: TagChild, send: str, value: Any = True, look: str = "plain", **attributes: Any) -> Tag:
    """A button that sends `value` to the handler that `on` registered under the name `send`."""
    return tags.button(
        label, type="button", class_=look, data_send=send, data_value=json.dumps(value), **attributes
    )


def on(session: Session, name: str, react: Callable[[Any], object]) -> None:
    """React to each value that the page sends under this name."""

    @reactive.effect
    def listen() -> None:
        if (value := session.input[name]()) is not None:
            with reactive.isolate():
                try:
                    react(value)
                except Exception as error:  # Shiny would end the tab's session, and every choice with it
                    ui.notification_show(problem(explained(error)), duration=None, session=session)


def fill(session: Session, name: str, content: Callable[[], TagChild]) -> None:
    """Keep the output of this name up to date, even while it is hidden."""

    @session.output(id=name, suspend_when_hidden=False)
    @render.ui
    def output() -> TagChild:
        return content()


def pane(session: Session, name: str) -> reactive.Value[Any]:
    """An output that shows whatever it was last set to."""
    content = reactive.Value[Any](None)
    fill(session, name, content)
    return content


def tell(session: Session, kind: str, message: Callable[[], dict[str, Any] | None]) -> None:
    """Send a message to the page's script whenever it changes."""

    @reactive.effect
    async def send() -> None:
        if (content := message()) is not None:
            await session.send_custom_message(kind, content)


def shown(content: Document | Sequence[Block]) -> HTML:
    """Part of a report. Charts take time to draw, so call it in a job if there are any."""
    return HTML(fragment(content))


def problem(error: object) -> Tag:
    return tags.p(naming_fields(error), class_="problem", role="alert")


def hint(text: str, **attributes: Any) -> Tag:
    return tags.p(text, class_="hint", **attributes)


def folded(title: TagChild, *content: TagChild) -> Tag:
    return tags.details(tags.summary(title), *content, class_="group")


def question_list(questions: Sequence[Question], send: str) -> Tag:
    """Each question with a button for each answer. A press sends {question's text: answer's position}."""
    items = [
        tags.li(
            tags.p(printable(question.text)),
            *(
                button(_meaning(answer), send, {question.text: place}, title=as_arguments(answer.options))
                for place, answer in enumerate(question.answers)
            ),
        )
        for question in questions
    ]
    guesses = {question.text: 0 for question in questions if question.guessable}
    everything = button("Take the first answer to each", send, guesses) if len(guesses) > 1 else None
    return tags.div(tags.ul(*items), everything, class_="questions")


def chosen_options(questions: Sequence[Question], press: Mapping[str, int]) -> dict[str, Any]:
    """What a press in a `question_list` adds to a study."""
    return together(
        question.answers[press[question.text]] for question in questions if question.text in press
    )


def _meaning(answer: Answer) -> str:
    """An answer's words for a button, without the "If…" that leads up to an option on the command line."""
    return capitalised(answer.meaning.removeprefix("If ").removeprefix("To "))
