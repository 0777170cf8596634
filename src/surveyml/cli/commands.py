"""What each command does with its arguments."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from rich.console import Console

from surveyml import api
from surveyml.cli.conversation import ask, progress_bar
from surveyml.cli.parser import DEMO_FOLDER, RESULTS_FOLDER
from surveyml.commands import document_of
from surveyml.errors import OpenQuestions
from surveyml.render import terminal
from surveyml.render.blocks import Code, Paragraph
from surveyml.runtime.workers import Workers
from surveyml.storage.folder import claim, load_result
from surveyml.storage.results_json import as_json
from surveyml.storage.study_file import read_study
from surveyml.study import Study

Given = dict[str, Any]


def analyse(analysis: str, given: Given) -> None:
    as_text, data = not given.pop("json", False), str(Path(given.pop("data")).expanduser().absolute())
    defaults = {} if analysis == "inspect" else {"out": RESULTS_FOLDER}
    _perform(Study.of(analysis, data, defaults | given), as_text)


def demo(_: str, given: Given) -> None:
    from surveyml.files.examples import EXAMPLES

    example, as_text = EXAMPLES[given.pop("example")], not given.pop("json", False)
    options = {"out": DEMO_FOLDER, **example.options, **given}
    Study.of("compare", None, options)
    data = example.write(claim(options["out"]))
    terminal.show_blocks([Paragraph(example.about)], Console(stderr=not as_text))
    _perform(Study.of("compare", str(data.absolute()), options), as_text)


def run(_: str, given: Given) -> None:
    as_text = not given.pop("json", False)
    study, recorded = read_study(given.pop("study"), given.pop("data", None))
    _perform(study.plus({"out": study.out or RESULTS_FOLDER, **given}), as_text, recorded)


def predict(_: str, given: Given) -> None:
    from surveyml.commands.predict import predict_file

    results = load_result(given.pop("results"), given.pop("training_data", None))
    jobs = Study(jobs=given.pop("jobs", None)).jobs
    with progress_bar(Console(stderr=True)) as progress, Workers(jobs, progress):
        done = predict_file(results, given.pop("data"), **given)
    terminal.show_blocks([Paragraph(done.text)], Console())


def app(_: str, given: Given) -> None:
    from surveyml.app import serve

    serve(**given)


def _perform(study: Study, as_text: bool, recorded: Mapping[str, Any] | None = None) -> None:
    messages = Console(stderr=True)
    while True:
        try:
            with progress_bar(messages) as progress:
                results = api.perform(study, workers=Workers(study.jobs, progress), recorded=recorded)
            break
        except OpenQuestions as stop:
            if not (sys.stdin and sys.stdin.isatty() and messages.is_terminal):
                raise
            study = ask(study, stop, messages)
    if not as_text:
        print(as_json(results))
        return
    console = Console()
    terminal.show(document_of(results), console)
    if study.out:
        terminal.show_blocks([Code(f"Report: {Path(study.out) / 'report.html'}")], console)


COMMANDS: dict[str, Callable[[str, Given], None]] = {"demo": demo, "run": run, "predict": predict, "app": app}
