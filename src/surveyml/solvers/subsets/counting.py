"""Counting the models that respect a hierarchy, without listing them."""

import math
from functools import cache

import numpy as np

from surveyml.arrays import Flags
from surveyml.errors import InputError

_MAX_PATTERNS = 30_000


def count_models(needs: Flags, max_size: int) -> int:
    """How many subsets of at most `max_size` terms hold everything that their terms need.

    The terms that others need are decided one at a time. Each remaining term is then known only by which of
    the undecided ones it waits for, so that choices which leave the same pattern are counted once: for all
    the two-way interactions of some main effects, only the number of those present matters.
    """
    counts = needs.sum(axis=0)
    parents = [int(term) for term in np.argsort(-counts, kind="stable") if counts[term]]
    waits = [sum(1 << int(place) for place in np.flatnonzero(row)) for row in needs[:, parents]]

    @cache
    def count(place: int, barred: int, leaves: tuple[int, ...], room: int) -> int:
        if place == len(parents) or room == 0:
            return sum(math.comb(len(leaves), size) for size in range(min(room, len(leaves)) + 1))
        if count.cache_info().currsize > _MAX_PATTERNS:
            raise InputError(
                "These terms make too many models even to count. Add --max-size, or use fewer candidates.",
                "max_size",
            )
        bit = 1 << place
        lost = sum(1 << later for later in range(place + 1, len(parents)) if waits[parents[later]] & bit)
        total = count(place + 1, (barred | lost) & ~bit, tuple(w for w in leaves if not w & bit), room)
        if not barred & bit:
            total += count(place + 1, barred, tuple(sorted(w & ~bit for w in leaves)), room - 1)
        return total

    leaves = tuple(sorted(waits[term] for term in range(len(needs)) if not counts[term]))
    return count(0, 0, leaves, min(max_size, len(needs)))
