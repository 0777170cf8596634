"""Dealing whole groups into folds, balanced on the outcome and on strata."""

import numpy as np
import pandas as pd

from surveyml.arrays import Flags, Floats, Ints


def deal_folds(outcome: Floats, groups: Ints, strata: Ints, count: int, seed: int) -> Ints:
    """Each row's fold, from 0; fewer than `count` folds where there are fewer groups.

    Groups are lined up by outcome, size and stratum, and each run of `count` neighbours is spread over the
    folds, the largest group going to the emptiest fold. Groups, strata and classes are known only by where
    they first occur, so renaming them or swapping the event changes no fold.
    """
    random = np.random.default_rng(seed)
    groups = by_first_occurrence(groups)
    sizes = np.bincount(groups)
    count = min(count, len(sizes))
    line = _line_up(outcome, groups, by_first_occurrence(strata), random)
    if sizes.max() == 1:
        turns = random.permuted(np.tile(np.arange(count), (-(-len(line) // count), 1)), axis=1).ravel()
    else:
        turns = _fill_evenly(sizes[line], count, random)
    folds = np.empty(len(sizes), dtype=np.int64)
    folds[line] = turns[: len(line)]
    return folds[groups]


def draw_holdout(groups: Ints, share: float, seed: int) -> Flags:
    """The rows of a random `share` of the groups, which are numbered from 0.

    Each row draws a lot, and a group takes that of its first row. So joining some rows into groups changes
    little for the others, and a larger share holds a smaller one.
    """
    lots = np.random.default_rng([seed, 1]).random(len(groups))[np.unique(groups, return_index=True)[1]]
    wanted = max(min(round(share * len(lots)), len(lots) - 1), 1)
    return np.asarray((lots <= np.partition(lots, wanted - 1)[wanted - 1])[groups])


def by_first_occurrence(values: Floats | Ints) -> Ints:
    """Codes from 0 that do not depend on what the values are called."""
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])


def _line_up(outcome: Floats, groups: Ints, strata: Ints, random: np.random.Generator) -> Ints:
    """Groups in an order in which neighbours are alike, and ties fall at random."""
    sizes = np.bincount(groups)
    classes = by_first_occurrence(outcome)
    means = np.bincount(groups, classes if classes.max() < 20 else outcome) / sizes
    distinct, band = np.unique(means, return_inverse=True)
    if len(distinct) > 20:
        band = np.searchsorted(np.sort(means), means) * 10 // len(means)
    group_strata = np.empty(len(sizes), dtype=np.int64)
    group_strata[groups] = strata
    return np.lexsort((random.random(len(sizes)), group_strata, band))


def _fill_evenly(sizes: Ints, count: int, random: np.random.Generator) -> Ints:
    turns = np.empty(len(sizes), dtype=np.int64)
    filled = random.random(count)
    for start in range(0, len(sizes), count):
        largest_first = start + np.argsort(-sizes[start : start + count], kind="stable")
        emptiest_first = np.argsort(filled)[: len(largest_first)]
        turns[largest_first] = emptiest_first
        filled[emptiest_first] += sizes[largest_first]
    return turns
