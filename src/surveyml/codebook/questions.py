"""Open questions: one for each pattern, one message that asks them all, and their answers in the study."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from surveyml.codebook.survey import Variable
from surveyml.codebook.tally import in_order
from surveyml.errors import Answer, OpenQuestions, Question, listed
from surveyml.files.spelling import spelt
from surveyml.study import Study, as_arguments

MAX_QUESTIONS = 8


@dataclass(frozen=True)
class Doubt(Question):
    """A question about one variable that can be asked together with others of its pattern."""

    codes: tuple[float | str, ...] = ()


def by_pattern(questions: Iterable[Question]) -> list[list[Question]]:
    """Variables with the same codes go together. If those are too many, so do codes of one kind."""
    kinds: dict[object, dict[object, list[Question]]] = {}
    for place, each in enumerate(questions):
        # A pattern is a kind of question with one suggested answer.
        pattern = (each.code, each.answers[0].meaning, each.guessable)
        kind, codes = (pattern, each.codes) if isinstance(each, Doubt) else (place, ())
        kinds.setdefault(kind, {}).setdefault(codes, []).append(each)
    groups = [list(kind.values()) for kind in kinds.values()]
    while sum(map(len, groups)) > MAX_QUESTIONS and len(most := max(groups, key=len)) > 1:
        most[-2:] = [most[-2] + most[-1]]
    return [group for kind in groups for group in kind]


def as_one(group: Sequence[Question]) -> Question:
    """Several variables' questions of one pattern as one, filed under the first of them."""
    first, names = group[0], [question.variable or "" for question in group]
    if len(group) == 1:
        return first
    codes = in_order(code for question in group if isinstance(question, Doubt) for code in question.codes)
    text = f"In {len(names)} variables, {listed([*map(spelt, codes)])} may stand for no answer"
    text = f"{text}: {listed(names)}." if codes else f"{first.text} So it is in {listed(names[1:])}."
    answers = [
        Answer(each[0].meaning, together(each)) for each in zip(*(q.answers for q in group), strict=True)
    ]
    return Question(first.code, first.variable, text, tuple(answers), first.guessable)


def settle(study: Study, questions: Iterable[Question]) -> Study:
    """The study with each question's guess, if it accepts guesses; else stop and ask."""
    asked = list(map(as_one, by_pattern(questions)))
    if not all(study.accept_guesses and question.guessable for question in asked):
        raise OpenQuestions(message(asked), asked)
    return study.plus(together(question.answers[0] for question in asked))


def with_decisions(study: Study, variables: Iterable[Variable]) -> Study:
    """The study with the missing codes that the rules decided, so that it records the whole reading."""
    return study.plus({"missing_codes": {v.name: v.decided_codes for v in variables if v.decided_codes}})


def message(questions: Sequence[Question]) -> str:
    """Every question, with the options that settle it."""
    parts = []
    for question in questions:
        choices = [(answer.meaning, as_arguments(answer.options)) for answer in question.answers]
        width = max((len(meaning) for meaning, options in choices if options), default=0) + 1
        lines = [
            f"{meaning + ':':<{width}}  {options}" if options else meaning for meaning, options in choices
        ]
        parts.append("\n  ".join([question.text, *lines]))
    if questions and all(question.guessable for question in questions):
        parts.append(f"--accept-guesses takes the first answer{' to each' if len(questions) > 1 else ''}.")
    return "\n\n".join(parts)


def together(answers: Iterable[Answer]) -> dict[str, Any]:
    """The options of several answers as one set of options."""
    study, names = Study(), dict[str, None]()
    for answer in answers:
        study, names = study.plus(answer.options), names | dict.fromkeys(answer.options)
    return {name: getattr(study, name) for name in names}
