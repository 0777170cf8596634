"""Records that repeat far more often than chance allows, and so must share a fold."""

import zlib
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from surveyml.arrays import Floats, Ints
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Survey

MATERIAL_SHARE = 0.01
"""Fewer repeats than this share of the rows, beyond chance, cannot move a verdict."""
MIN_REPEATS = 5
TIMES_CHANCE = 2.0
MIN_GROUPS = 20
"""Fewer distinct records are the cells of a table, not copies."""
CROWD = 10
"""Times the median size of a group."""

_NOT_PART_OF_A_RECORD = ("id", "timestamp", "split")
_FEW_VALUES = 30
_FIRST_BATCH, _BATCH_CELLS = 30, 20_000_000


def repeat_groups(
    source: Source, survey: Survey, rows: Ints, ignore: Collection[str], seed: int, outcome: Floats
) -> Ints | None:
    """A group code for each of the file's `rows`, equal where records are identical; None if few are.

    Each further column can only split groups, so the search ends as soon as too few repeats are left. A
    recode of the `outcome` is no part of a record: groups split by outcome would unbalance the folds.
    """
    groups: Ints = np.zeros(len(rows), dtype=np.intp)
    shuffled, classes = groups, pd.factorize(outcome)[0]
    material = max(MIN_REPEATS, MATERIAL_SHARE * len(rows))
    for part in _parts(source, survey, ignore):
        for name, variable in part.variables.items():
            if name in ignore or variable.left_out in _NOT_PART_OF_A_RECORD:
                continue
            codes = pd.factorize(part.codes(name)[rows], use_na_sentinel=False)[0]
            if _recodes(codes, classes):
                continue
            groups = _split(groups, codes)
            if _repeats(groups) < material:
                return None
            if _repeats(shuffled):
                # Seeded by name, so that the order of the file's columns changes nothing.
                random = np.random.default_rng([seed, zlib.crc32(name.encode())])
                shuffled = _split(shuffled, random.permutation(codes))
    found, by_chance = _repeats(groups), _repeats(shuffled)
    commoner = found >= TIMES_CHANCE * by_chance and found - by_chance >= material
    if not commoner or len(rows) - found < MIN_GROUPS:
        return None
    return _without_crowds(groups, classes)


def _without_crowds(groups: Ints, classes: Ints) -> Ints:
    """Set free the rows of a very common answer pattern, such as "no" throughout, whose outcomes differ.

    They are different people. Held out together they would make every model extrapolate to a pattern that any
    new sample is full of, which overstates the flexible models' gain.
    """
    sizes, outcomes = (
        np.bincount(groups),
        np.bincount(groups[np.unique(_split(groups, classes), return_index=True)[1]]),
    )
    crowded = ((sizes >= CROWD * np.median(sizes)) & (outcomes > 1))[groups]
    return np.asarray(pd.factorize(np.where(crowded, -1 - np.arange(len(groups)), groups))[0])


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
    few = [count for count in (codes.max() + 1, classes.max() + 1) if count <= _FEW_VALUES]
    return bool(few) and _split(codes, classes).max() + 1 in few


def _split(groups: Ints, codes: Ints) -> Ints:
    split: Ints = pd.factorize(groups * (codes.max(initial=0) + 1) + codes)[0]
    return split


def _repeats(groups: Ints) -> int:
    """The rows that repeat an earlier one."""
    return len(groups) - int(groups.max(initial=-1)) - 1
