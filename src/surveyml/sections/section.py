"""What a section is, and how a command's list of them becomes a result and a report.

A section's folder holds its tables' columns (`__init__.py`), its computation (`compute.py`), and its blocks
and sentences (`report.py`), which ends with the `Section` that joins them.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Generic, TypeVar

from surveyml.render.arrangement import paper_first
from surveyml.render.blocks import Block, Chapter, Document
from surveyml.render.citations import paper_section
from surveyml.sections.result import Findings, Result, joined

Run = TypeVar("Run", contravariant=True)


class UndeclaredColumn(UserWarning):
    """A section gave a column that no section declares. The tests make this an error."""


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Section(Generic[Run]):
    """One thing that a report says. `Run` is what its command has fitted; the rest read only the result."""

    tables: Mapping[str, str] = field(default_factory=dict)
    """The columns that each of its tables may have, with spaces between. They may be globs."""
    compute: Callable[[Run, Findings], Iterable[Findings]] = _nothing
    """Its findings, given those of the sections that are listed before it."""
    lead: Callable[[Result], Iterable[Block]] = _nothing
    """Its part of the answer, which the terminal shows."""
    chapters: Callable[[Result], Iterable[Chapter]] = _nothing
    """Its detail."""
    method: Callable[[Result], Iterable[str]] = _nothing
    """Its sentences for a paper's method."""
    results: Callable[[Result], Iterable[str]] = _nothing
    """Its sentences for a paper's results."""
    needs: str = ""
    """A table without whose rows it has nothing to report, if there is one."""


def findings_of(sections: Sequence[Section[Run]], run: Run) -> Findings:
    """Compute the sections in order."""
    found = Findings()
    for section in sections:
        found = joined([found, *section.compute(run, found)])
    declared = {name: columns.split() for each in sections for name, columns in each.tables.items()}
    for name, rows in found.tables.items():
        globs = declared.get(name, [])
        if unknown := [c for c in set().union(*rows) if not any(fnmatchcase(c, glob) for glob in globs)]:
            warnings.warn(f"The table {name} has {sorted(unknown)}.", UndeclaredColumn, stacklevel=2)
    return found


def report_from(
    sections: Sequence[Section[Any]], result: Result, title: str, subtitle: str, headline: str
) -> Document:
    """The sections' answers, then what goes into a paper, and then their detail as an appendix."""
    sections = [
        section for section in sections if not section.needs or len(result.tables.get(section.needs, ()))
    ]
    method = [" ".join(section.method(result)) for section in sections]
    results = [" ".join(section.results(result)) for section in sections]
    text = paper_section(list(filter(None, method)), list(filter(None, results)))
    chapters = paper_first(text, [chapter for section in sections for chapter in section.chapters(result)])
    return Document(
        title, subtitle, headline, [block for section in sections for block in section.lead(result)], chapters
    )
