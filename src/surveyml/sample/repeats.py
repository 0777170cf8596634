"""Copies of a record, which must share a fold.

Different people also give the same answers, if the questions are few or related. But then even more of them
differ on just one question, which copies do not. So exact repeats are taken for copies only where they
clearly outnumber those near misses.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from surveyml.arrays import Floats, Ints
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Survey
from surveyml.sample.partition import apart_where
from surveyml.stats.folds import by_first_occurrence

MIN_REPEATED_SHARE = 0.01
"""Fewer repeats than this share of the rows cannot move a verdict."""
MIN_REPEATS = 5
MIN_GROUPS = 20
"""Fewer groups are the cells of a table, not people."""
CROWD_TIMES_MEDIAN = 10
MIN_TIMES_NEAR_MISSES = 1.5

_NOT_PART_OF_A_RECORD = ("id", "timestamp", "split")
_MAX_RECODED_VALUES = 30
_FIRST_BATCH, _BATCH_CELLS = 30, 20_000_000


def enough_repeats(rows: int, groups: int) -> bool:
    return groups >= MIN_GROUPS and rows - groups >= max(MIN_REPEATS, MIN_REPEATED_SHARE * rows)


def copy_groups(
    source: Source, survey: Survey, rows: Ints, ignore: Collection[str], outcome: Floats
) -> Ints | None:
    """A group code for each of the file's `rows`, equal where records are copies; None if few are.

    Each further column can only split groups, so the search ends as soon as too few repeats are left. A
    recode of the `outcome` is no part of a record: groups split by outcome would unbalance the folds.
    """
    groups: Ints = np.zeros(len(rows), dtype=np.intp)
    classes, columns, categories = by_first_occurrence(outcome), dict[bytes, Ints](), 0
    for part in _parts(source, survey, ignore):
        for name in part.data:
            if name in ignore or part.variables[name].left_out in _NOT_PART_OF_A_RECORD:
                continue
            if not _recodes(codes := by_first_occurrence(part.codes(name)[rows]), classes):
                groups = _split(groups, codes)
                if not enough_repeats(len(rows), max(groups.max() + 1, MIN_GROUPS)):
                    return None
                codes = codes.astype(np.min_scalar_type(codes.max()))
                columns[codes.tobytes()] = codes
                categories = max(categories, int(codes.max()) if part.variables[name].levels else 0)
    # Groups that are just one variable's categories are no records.
    if groups.max() == categories or not _outnumber_near_misses(list(columns.values()), groups):
        groups = _split(groups, classes)
        if not _outnumber_near_misses([*columns.values(), classes], groups):
            return None
    groups = _without_crowds(groups, classes)
    return groups if enough_repeats(len(rows), groups.max() + 1) else None


def _outnumber_near_misses(columns: Sequence[Ints], groups: Ints) -> bool:
    """Whether clearly more records occur twice than merge with another when any one column is ignored."""
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)

    def keys(place: int) -> Ints:
        codes = columns[place][firsts]
        return np.random.default_rng(place).integers(2**63, size=int(codes.max()) + 1)[codes]

    whole, room = sum(map(keys, range(len(columns)))), np.count_nonzero(sizes > 1) / MIN_TIMES_NEAR_MISSES
    for place in range(len(columns)):
        room -= len(firsts) - len(pd.unique(whole - keys(place)))
        if room <= 0:
            break
    return bool(room > 0 and len(firsts) >= MIN_GROUPS)


def _without_crowds(groups: Ints, classes: Ints) -> Ints:
    """Set free the rows of a very common answer pattern, such as "no" throughout, whose outcomes differ.

    They are different people. Held out together they would make every model extrapolate to a pattern that any
    new sample is full of, which overstates the flexible models' gain.
    """
    sizes = np.bincount(groups)
    outcomes = np.bincount(groups[np.unique(_split(groups, classes), return_index=True)[1]])
    return apart_where(((sizes >= CROWD_TIMES_MEDIAN * np.median(sizes)) & (outcomes > 1))[groups], groups)


def _parts(source: Source, survey: Survey, ignore: Collection[str]) -> Iterator[Survey]:
    """The columns at hand, then a few from across the file, then the rest."""
    yield survey
    rest = [name for name in source.names if name not in survey.variables and name not in ignore]
    batch = rest[:: len(rest) // _FIRST_BATCH + 1]
    while batch:
        yield source.read(batch, remember=False)
        done = set(batch)
        rest = [name for name in rest if name not in done]
        batch = rest[: max(_FIRST_BATCH, _BATCH_CELLS // max(len(survey.data), 1))]


def _recodes(codes: Ints, classes: Ints) -> bool:
    """Whether a column is a function of the outcome, or the outcome a function of it, on few values."""
    few = [count for count in (codes.max() + 1, classes.max() + 1) if count <= _MAX_RECODED_VALUES]
    return bool(few) and _split(codes, classes).max() + 1 in few


def _split(groups: Ints, codes: Ints) -> Ints:
    return by_first_occurrence(groups * (codes.max(initial=0) + 1) + codes)
