"""Talking to the user while a command runs: progress, and the open questions."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar
from rich.prompt import IntPrompt
from rich.text import Text

from surveyml.errors import OpenQuestions
from surveyml.render.blocks import printable
from surveyml.runtime.workers import Progress
from surveyml.study import Study, as_arguments

MAX_PROMPTS = 20


@contextmanager
def progress_bar(console: Console) -> Iterator[Progress]:
    """A bar that vanishes when the work is done. Away from a terminal, only plain messages are printed."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Bar(
        *columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=5
    ) as bar:
        task = bar.add_task("Reading", total=None)

        def report(stage: str, done: int, total: int) -> None:
            if total:
                bar.update(task, description=stage, completed=done, total=total)
            else:
                console.print(Text(printable(stage), "dim"), soft_wrap=True)

        yield report


def ask(study: Study, stop: OpenQuestions, console: Console) -> Study:
    """The study with the user's answers. A question about the whole sample comes first, and alone."""
    questions = [question for question in stop.questions if question.variable is None] or stop.questions
    if len(questions) > MAX_PROMPTS:
        raise stop
    for question in questions:
        console.print(Text(printable(f"\n{question.text}"), "bold"))
        for number, answer in enumerate(question.answers, 1):
            console.print(Text(printable(f"  {number}. {answer.meaning}: {as_arguments(answer.options)}")))
        choices = [str(number) for number in range(1, len(question.answers) + 1)]
        try:
            chosen = IntPrompt.ask("Your answer", console=console, choices=choices, default=1)
        except EOFError:
            raise stop from None
        study = study.plus(question.answers[chosen - 1].options)
    return study
