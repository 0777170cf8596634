"""Open questions: one message that asks them all, and their answers written into the study."""

from collections.abc import Iterable, Sequence
from typing import Any

from surveyml.codebook.survey import Variable
from surveyml.errors import Answer, OpenQuestions, Question, counted
from surveyml.study import Study, as_arguments


def settle(study: Study, questions: Iterable[Question]) -> Study:
    """The study with each question's guess, if it accepts guesses; else stop and ask."""
    asked = list(questions)
    still_open = [question for question in asked if not (study.accept_guesses and question.guessable)]
    if still_open:
        raise OpenQuestions(message(asked), asked)
    for question in asked:
        study = study.plus(question.answers[0].options)
    return study


def with_decisions(study: Study, variables: Iterable[Variable]) -> Study:
    """The study with the missing codes that the rules decided, so that it records the whole reading."""
    return study.plus({"missing_codes": {v.name: v.decided_codes for v in variables if v.decided_codes}})


def message(questions: Sequence[Question]) -> str:
    """Every question, with the options that settle it."""
    suspected = [question for question in questions if question.code == "suspected_codes"]
    parts = [_about_codes(suspected)] if suspected else []
    for question in questions:
        if question.code != "suspected_codes":
            choices = [(answer.meaning, as_arguments(answer.options)) for answer in question.answers]
            parts.append("\n".join([question.text, *_aligned(choices, "  ")]))
    if questions and all(question.guessable for question in questions):
        guesses = as_arguments(together(question.answers[0] for question in questions))
        mixed = len(parts) > 1 or any("keep_codes" in question.answers[0].options for question in questions)
        parts.append(f"--accept-guesses takes {guesses if mixed and guesses else 'the first answer.'}")
    return "\n\n".join(parts)


def together(answers: Iterable[Answer]) -> dict[str, Any]:
    """The options of several answers as one set of options."""
    study, names = Study(), dict[str, None]()
    for answer in answers:
        study, names = study.plus(answer.options), names | dict.fromkeys(answer.options)
    return {name: getattr(study, name) for name in names}


def _about_codes(questions: Sequence[Question]) -> str:
    several, width = len(questions) > 1, min(24, max(len(question.variable or "") for question in questions))
    lines = [f"{counted(len(questions), 'variable')} may hold missing-value codes:"]
    for question in questions:
        finding = question.text.removeprefix(f"In {question.variable}, ").removesuffix(".")
        lines.append(f"  {question.variable:<{width}}  {finding}")
    answers = [answer for question in questions for answer in question.answers]
    do, do_not = (
        as_arguments(together(answer for answer in answers if ("keep_codes" in answer.options) == keeps))
        for keeps in (False, True)
    )
    subject = "If they do" if several else "If it does"
    return "\n".join([*lines, *_aligned([(subject, do), (f"{subject} not", do_not)])])


def _aligned(choices: Sequence[tuple[str, str]], indent: str = "") -> list[str]:
    width = max((len(meaning) for meaning, options in choices if options), default=0) + 1
    return [
        f"{indent}{meaning + ':':<{width}}  {options}" if options else f"{indent}{meaning}"
        for meaning, options in choices
    ]
