"""The Python interface. Every analysis, from Python, the command line or the app, comes through `perform`."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from surveyml.errors import enough_memory
from surveyml.render import pictures
from surveyml.render.blocks import Block, Caution, Document, Paragraph, Table
from surveyml.runtime.workers import Workers
from surveyml.sections.history import with_history
from surveyml.sections.result import Result, with_notes
from surveyml.storage.folder import check_destination, claim, save_result
from surveyml.storage.journal import Journal
from surveyml.storage.stored import file_sha256
from surveyml.storage.study_file import changes
from surveyml.study import Study


def perform(
    study: Study, data: Any = None, workers: Workers | None = None, recorded: Mapping[str, Any] | None = None
) -> Result:
    """Run a study, and save it if it has `out`. `recorded` is what an earlier run of it noted."""
    workers = workers or Workers(study.jobs)
    journal = _make_room(study)
    workers.journal = journal.stage if journal else None
    with journal or nullcontext(), workers:
        result = _analysed(study, data, workers, recorded)
        if study.out:
            save_result(result, study.out)
    return result


def reworded(report: Document, reword: Callable[[str], str]) -> Document:
    """A report whose advice names keyword arguments or the app's fields, in place of flags."""

    def changed(block: Block) -> Block:
        if isinstance(block, Paragraph | Caution):
            return replace(block, text=reword(block.text))
        return replace(block, note=reword(block.note)) if isinstance(block, Table) else block

    sections = [replace(each, blocks=list(map(changed, each.blocks))) for each in report.sections]
    return replace(report, lead=list(map(changed, report.lead)), sections=sections)


def _analysed(study: Study, data: Any, workers: Workers, recorded: Mapping[str, Any] | None) -> Result:
    with _cluster(study, workers), enough_memory():
        analysis = import_module(f"surveyml.commands.{study.analysis}")
        result: Result = analysis.analyse(study, study.data if data is None else data)
    if study.data and study.analysis != "inspect":
        digest = file_sha256(Path(study.data))
        result = replace(result, summary={**result.summary, "data_sha256": digest})
        result = with_notes(result, changes(recorded or {}, digest))
    return with_history(result)


def _make_room(study: Study) -> Journal | None:
    """Check the results folder before any fitting, and give the place for unfinished work beside it."""
    if not study.out:
        return None
    folder = Path(study.out).expanduser().resolve()
    check_destination(study.out, study.data)
    if study.to and Path(study.to).expanduser().resolve().is_relative_to(folder):
        claim(folder)
    pictures.warm_up()
    return Journal(folder)


def _cluster(study: Study, workers: Workers) -> AbstractContextManager[None]:
    if not study.scheduler:
        return nullcontext()
    from surveyml.runtime.cluster import connected

    return connected(study.scheduler, workers)
