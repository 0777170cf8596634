"""Questions that the data cannot settle, with a button for each answer."""

from collections.abc import Sequence
from typing import Any

from htmltools import Tag, TagChild, tags

from surveyml.app.choices import DATA
from surveyml.app.project import Asking, Project
from surveyml.app.widgets import Action, action, button, hint
from surveyml.app.wording import naming_fields
from surveyml.codebook.questions import together
from surveyml.errors import Answer, Question
from surveyml.sections.records import capitalised
from surveyml.study import ANALYSES


@action
def answer(project: Project, place: str, given: dict[str, int]) -> None:
    """`given` has, for the text of each question that is answered, the position of its answer."""
    if not (asking := project.asking.get(place)):
        return
    fresh = [each for each in asking.questions if each.text in given and each.text not in asking.given]
    options = together(question.answers[given[question.text]] for question in fresh)
    project.choose(project.choices.plus(place if place in ANALYSES else DATA, options), "Answer a question")
    asking.given |= {question.text: given[question.text] for question in fresh}
    project.asking[place] = asking


def question_list(
    project: Project, place: str, questions: Sequence[Question], react: Action = answer
) -> TagChild:
    """The questions that are being asked in a place. Once those are answered, any new `questions` follow."""
    asking = project.asking.setdefault(place, Asking([]))
    if len(asking.given) == len(asking.questions):
        asking.questions += [question for question in questions if question.text not in asking.given]
    if not asking.questions:
        return None

    def choice(question: Question, position: int) -> Tag:
        offered, given = question.answers[position], asking.given.get(question.text)
        if not offered.options:
            return hint(_meaning(offered))
        state: dict[str, Any] = {
            "disabled": given is not None,
            "aria_pressed": str(given == position).lower(),
        }
        return button(_meaning(offered), react, place, {question.text: position}, **state)

    def item(question: Question) -> Tag:
        choices = [choice(question, position) for position in range(len(question.answers))]
        is_answered = question.text in asking.given
        return tags.li(tags.p(naming_fields(question.text)), *choices, data_answered=is_answered)

    guesses = {question.text: 0 for question in asking.questions if question.guessable}
    settled = guesses.keys() <= asking.given.keys()
    everything = button("Take the first answer to each", react, place, guesses, disabled=settled)
    listing = tags.ul(*map(item, asking.questions))
    return tags.div(listing, everything if len(guesses) > 1 else None, class_="questions")


def _meaning(answer: Answer) -> str:
    """An answer's words for a button, without the "If…" that leads up to an option on the command line."""
    return capitalised(naming_fields(answer.meaning).removeprefix("If ").removeprefix("To "))
