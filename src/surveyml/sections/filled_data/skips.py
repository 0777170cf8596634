"""Missing cells that have no true value, because the question did not apply. They are never filled."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.codebook import value_labels
from surveyml.codebook.survey import Survey
from surveyml.codebook.tally import tally_of
from surveyml.errors import Note, counted
from surveyml.files.cells import Cells
from surveyml.study import as_arguments

_WORDS = r"not (applicable|asked|in universe)|inapplicable|does( not|n.?t) apply|\bskip|\b(iap|nap)\b"
_SIXES = (66, 666, 6666, 66666)
"""The European Social Survey's codes for "not applicable", which its CSV files do not label."""
_MIN_SKIPPED, _MAX_VALUES, _CHANCE = 20, 120, 1e-9


@dataclass(frozen=True)
class Skips:
    rows: Flags
    notes: tuple[Note, ...]


def coded_skips(cells: Cells, missing: Flags) -> Flags:
    """The missing cells whose label, words or code say that the question did not apply."""
    tally, labels = tally_of(cells), value_labels(cells)
    found = np.zeros(len(tally.numbers) + 1, dtype=bool)
    for k in np.unique(tally.index[missing & (tally.index >= 0)]).tolist():
        number, text = float(tally.numbers[k]), tally.texts[k] if tally.texts else ""
        label = labels.get(number) or labels.get(text)
        # As a label N/A means what it says; as a cell's text it is a common mark for any gap.
        pattern = f"{_WORDS}|^n/a$" if label else _WORDS
        found[k] = bool(re.search(pattern, label or text, re.IGNORECASE)) or (not label and number in _SIXES)
    return np.asarray(found[tally.index] & missing)


def skips_of(name: str, cells: Cells, survey: Survey, filters: Iterable[str]) -> Skips:
    """The coded skips of a variable, and those that an answer to one of the `filters` evidently caused."""
    missing = np.isnan(survey.codes(name))
    coded, notes = coded_skips(cells, missing), []
    if coded.any():
        text = f"In {name}, {counted(int(coded.sum()), 'cell')} coded as not applicable stayed unfilled."
        notes.append(Note("not_applicable", text, name))
    gaps, routed, cause = missing & ~coded, np.zeros_like(missing), ""
    for other in filters if gaps.sum() >= _MIN_SKIPPED else ():
        if other != name:
            ranked = survey.variables[other].kind in ("numeric", "ordered")
            found = gaps & _never_asked(survey.codes(other), ~missing, ranked)
            routed, cause = (found, other) if found.sum() > routed.sum() else (routed, cause)
    count, share = int(routed.sum()), gaps.sum() / np.count_nonzero(~coded)
    if count < max(_MIN_SKIPPED, gaps.sum() / 2) or share**count > _CHANCE:
        return Skips(coded, tuple(notes))
    text = (
        f"In {name}, {counted(count, 'cell')} stayed unfilled: nobody with those values of {cause} answered, "
        "so the question seems not to apply to them. "
        f"To fill them anyway: {as_arguments({'exclude': [cause]})}"
    )
    return Skips(coded | routed, (*notes, Note("skip_pattern", text, name, caution=True)))


def _never_asked(codes: Floats, answered: Flags, ranked: bool) -> Flags:
    """The rows with a category, or beyond a whole-number limit such as an age, at which no row answered."""
    known = ~np.isnan(codes)
    seen = np.unique(codes[answered & known])
    if not 0 < len(seen) <= _MAX_VALUES or (seen % 1).any():
        return np.zeros_like(answered)
    return np.asarray((codes < seen[0]) | (codes > seen[-1]) if ranked else known & ~np.isin(codes, seen))
