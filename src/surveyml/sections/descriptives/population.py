"""The variables to describe, with the weights, design and groups of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.sample.limits import MIN_ROWS, MIN_ROWS_IN_PART, effective_size
from surveyml.sample.sample import Column
from surveyml.stats.design import Design


@dataclass(frozen=True)
class Described:
    """A variable with its values: numbers, or indexes into the column's levels. Missing is NaN."""

    column: Column
    draws: Sequence[Floats]
    """One array, or one for each plausible value."""
    direction: str = ""
    """Which way a rating scale runs, in the words of its ends."""


@dataclass(frozen=True)
class Population:
    variables: Sequence[Described]
    """A rating scale may come twice: first as numbers, which are tested and correlated, then as levels."""
    weights: Floats
    design: Design
    design_based: bool
    by: tuple[Column, Ints] | None = None
    """The groups, and each row's index among them: -1 where it has none."""

    @property
    def group_labels(self) -> tuple[str, ...]:
        return self.by[0].levels if self.by else ()

    @cached_property
    def groups(self) -> Ints:
        """Each row's group. Rows without one are put after the last group, and count only for everyone."""
        if self.by is None:
            return np.zeros(len(self.weights), dtype=np.intp)
        return np.where(self.by[1] < 0, len(self.group_labels), self.by[1])

    @cached_property
    def sizes(self) -> Floats:
        """The number of rows of everyone, and then of each group."""
        return self.members @ np.bincount(self.groups, None, self.members.shape[1])

    @cached_property
    def lopsided_groups(self) -> list[str]:
        """The groups of enough rows whose weights leave too few, so that their variance is unknown."""
        weights = (self.weights[self.groups == index] for index in range(len(self.group_labels)))
        return [
            label
            for label, own in zip(self.group_labels, weights, strict=True)
            if effective_size(own) < MIN_ROWS_IN_PART and len(own) >= MIN_ROWS
        ]

    @cached_property
    def members(self) -> Floats:
        """Which values of `groups` make up each column of Table 1: first everyone, then each group."""
        count = max(len(self.group_labels), self.groups.max() + 1)
        return np.vstack([np.ones(count), np.eye(len(self.group_labels), count)])
