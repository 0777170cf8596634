"""Numbers that look like missing-value codes: which are beyond doubt, and which need a question."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook.conventions import (
    CERTAIN_RATIO,
    NOTHING,
    SHORT_SCALE,
    SUSPECT_RATIO,
    Found,
    Verdict,
    all_whole,
    is_aside,
    is_conventional,
)
from surveyml.codebook.negatives import negative_codes
from surveyml.files.spelling import spelt_number


@dataclass(frozen=True)
class Suspects:
    certain: list[float]
    doubtful: list[float]
    spared: list[float]
    """Values that look like codes, but are more likely the thin end of the answers."""
    top_code: bool
    """Whether the doubtful code is more likely a real top value."""


def find_suspects(name: str, values: Floats, counts: Ints, labelled: Collection[float]) -> Suspects:
    """Peel codes off both ends of a column's distinct values. Codes with a substantive label are answers."""
    rules = (_high_codes, _far_codes, _heaped_codes, _codes_after_gap, _codes_after_cliff)
    found: dict[Verdict, list[float]] = {"certain": [], "doubtful": [], "spared": []}
    kept = np.isfinite(values)
    while kept.sum() > 1:
        rest, tallies = values[kept], counts[kept]
        for rule in (*rules, partial(negative_codes, name=name)):
            codes, verdict = rule(rest, tallies)
            if codes := [code for code in codes if not _spoken_for(code, labelled)]:
                break
        else:
            break
        for code in codes:
            found["doubtful" if verdict == "certain" and is_aside(code) else verdict].append(code)
        kept &= ~np.isin(values, codes)
    doubtful, spared = found["doubtful"], found["spared"]
    if doubtful and _in_long_tail(values, counts, kept, doubtful):
        doubtful, spared = [], spared + doubtful
    nines = len(doubtful) == 1 and set(spelt_number(doubtful[0])) == {"9"} and doubtful[0] > 9
    top_code = nines and _may_be_top_coded(values[kept], counts[kept], doubtful[0])
    return Suspects(found["certain"], doubtful, spared, top_code)


def _spoken_for(code: float, labelled: Collection[float]) -> bool:
    """Whether a code has a label, or lies between the labelled ends of a short scale."""
    ends = [end for end in labelled if abs(end) <= SHORT_SCALE]
    return code in labelled or (len(ends) > 1 and min(ends) < code < max(ends))


def _first_code(values: Floats, aside: bool = False) -> int:
    """Where the run of codes at the top of the values starts."""
    first = len(values)
    while (
        first > 1 and (top := values[first - 1]) > 9 and (is_conventional(top) or (aside and is_aside(top)))
    ):
        first -= 1
    return first


def _high_codes(values: Floats, counts: Ints) -> Found:
    """66, 77, 88, 96 to 99, 999 and the like, standing clear of the values below."""
    first = _first_code(values)
    # From the top, so that a certain 999 is not held up by a doubtful 99.
    for split in range(len(values) - 1, first - 1, -1):
        if values[split] >= CERTAIN_RATIO * max(values[split - 1], 1):
            return values[split:].tolist(), "certain" if split > 1 or values[0] != 0 else "doubtful"
    for split in range(first, len(values)):
        below = values[:split]
        if values[split] >= SUSPECT_RATIO * below[-1] and (values[split] != 55 or below[-1] <= 15):
            on_scale = split > 1 and below[-1] <= SHORT_SCALE and all_whole(below)
            return values[split:].tolist(), "certain" if on_scale else "doubtful"
    return NOTHING


def _far_codes(values: Floats, counts: Ints) -> Found:
    """95, 111, 995 and the like, with any codes above them, at five times the values below."""
    first = _first_code(values, aside=True)
    if 1 < first < len(values) and values[first] >= CERTAIN_RATIO * max(values[first - 1], 1):
        return values[first:].tolist(), "doubtful"
    return NOTHING


def _heaped_codes(values: Floats, counts: Ints) -> Found:
    """Several rows at 99 or the like, well clear of values that lie close together, as ages do."""
    first = max(_first_code(values), int(np.searchsorted(values, 96)))
    if not 10 < first < len(values) or counts[first:].max() < 3:
        return NOTHING
    gap, steps = values[first] - values[first - 1], np.diff(values[first - 6 : first])
    clear = gap >= 0.08 * values[first] and gap > 3 * steps.max()
    return (values[first:].tolist(), "doubtful") if clear else NOTHING


def _codes_after_gap(values: Floats, counts: Ints) -> Found:
    """6 to 9 above a shorter scale, with a gap between."""
    if not 6 <= values[-1] <= 9 or _are_doses(values, counts):
        return NOTHING
    for split in range(1, len(values)):
        below, top, code = values[:split], values[split - 1], values[split]
        answers = below[below >= 0]
        if code < 6 or code - top <= 1 or len(answers) < 2 or answers[0] > 2 or not all_whole(values[split:]):
            continue
        if not all_whole(below):  # the means of items, or a measure with an outlier
            return (values[split:].tolist(), "doubtful") if code >= SUSPECT_RATIO * top else NOTHING
        # A count thins out towards its top, where it may well skip a number.
        last = counts[split - 1]
        thin = counts[split:].max() <= min(last, max(3, 0.02 * counts.sum())) and last <= 0.1 * counts.sum()
        is_count = thin and code - top == 2 and (values[0] == 0 or top > 5)
        return values[split:].tolist(), "spared" if is_count else "doubtful"
    return NOTHING


def _are_doses(values: Floats, counts: Ints) -> bool:
    """Whether values rise by one rule and are all common: months 0, 3, 6 and 9, or doses 1, 2, 4 and 8."""
    positive = values[values > 0]
    regular = len(set(np.diff(values))) == 1 or len(set(positive[1:] / positive[:-1])) == 1
    return bool(len(values) > 3 and regular and counts[-1] >= counts.mean() / 3)


def _codes_after_cliff(values: Floats, counts: Ints) -> Found:
    """7, 8 and 9 right above a scale of 1 to 6: all rare, yet not thinning out as a count would."""
    if len(values) > 9 or values[:8].tolist() != [*range(1, 9)] or values[-1] not in (8, 9):
        return NOTHING
    rare = counts[6:].sum() <= 0.03 * counts.sum() and counts[6:].max() < counts[:6].mean() / 8
    return (
        (values[6:].tolist(), "doubtful") if rare and counts[7:].max() >= max(4, 2 * counts[6]) else NOTHING
    )


def _median(values: Floats, counts: Ints) -> float:
    return float(values[np.searchsorted(np.cumsum(counts), counts.sum() / 2)])


def _in_long_tail(values: Floats, counts: Ints, kept: Flags, codes: list[float]) -> bool:
    """Whether lone values under 100 top a skewed column of many values, as a percentage's outliers do."""
    rest, lone = values[kept], (counts[np.isin(values, codes)] == 1).all()
    near = 0 < min(codes) <= max(codes) < min(100, 2.5 * rest[-1])
    return bool(lone and near and len(rest) >= 30 and rest[-1] >= 2.5 * _median(rest, counts[kept]))


def _may_be_top_coded(values: Floats, counts: Ints, code: float) -> bool:
    if all_whole(values) and len(values) <= SHORT_SCALE:
        return False
    return bool(code >= 999 or values[-1] > 3 * _median(values, counts))
