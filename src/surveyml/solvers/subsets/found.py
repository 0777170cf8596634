"""Sets of fitted models, held compactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surveyml.arrays import Flags, Floats, Ints
from surveyml.solvers.subsets.records import FIGURES


@dataclass(frozen=True)
class Models:
    bits: NDArray[np.uint8]
    """Models × bytes: the terms of each, eight to a byte."""
    figures: Any
    """One `FIGURES` record for each."""
    terms: int

    @classmethod
    def of(cls, masks: Flags, figures: Any) -> Self:
        return cls(np.packbits(masks, axis=1), figures, masks.shape[1])

    @classmethod
    def none(cls, terms: int) -> Self:
        return cls.of(np.empty((0, terms), bool), np.empty(0, FIGURES))

    @classmethod
    def joined(cls, parts: Sequence["Models"]) -> Self:
        # As raw bytes, which NumPy copies many times faster than records.
        raw = np.concatenate([part.figures.view(np.uint8) for part in parts])
        return cls(np.concatenate([part.bits for part in parts]), raw.view(FIGURES), parts[0].terms)

    def __len__(self) -> int:
        return len(self.figures)

    @property
    def masks(self) -> Flags:
        """Models × terms."""
        return np.unpackbits(self.bits, axis=1, count=self.terms).view(bool)

    @property
    def keys(self) -> list[bytes]:
        return [row.tobytes() for row in self.bits]

    def take(self, chosen: Ints | Flags) -> Self:
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return type(self)(self.bits[chosen], self.figures.take(chosen), self.terms)

    def distinct(self) -> Self:
        """Without repeats; the first of each stays."""
        first = {key: place for place, key in reversed(list(enumerate(self.keys)))}
        return self.take(np.array(sorted(first.values()), dtype=np.int64))

    def ranking(self, values: Floats, most: int | None = None) -> Ints:
        """The places of the best models, best first. Ties go to fewer terms, and then to earlier ones."""
        near = np.arange(len(values))
        if most is not None and len(values) > 4 * most:
            near = np.flatnonzero(values <= np.partition(values, most - 1)[most - 1] + 1e-6)
        keys = (*~self.bits[near].T[::-1], self.figures["size"][near], np.round(values[near], 6))
        return near[np.lexsort(keys)][:most]

    def records(self, values: Floats) -> Floats:
        """The lowest value for each number of terms."""
        records = np.full(self.terms + 1, np.inf)
        np.minimum.at(records, self.figures["size"].astype(np.intp), values)
        return records

    def best_by_size(self, values: Floats) -> Ints:
        sizes = self.figures["size"]
        near = np.flatnonzero(values <= self.records(values)[sizes] + 1e-6)
        ranked = near[self.take(near).ranking(values[near])]
        return ranked[np.unique(sizes[ranked], return_index=True)[1]]

    def shortlist(self, values: Floats, top: int, margin: float = 1e-6) -> Self:
        """The best `top` and the best of each size, with those within `margin` of them."""
        bar = np.partition(values, top - 1)[top - 1] if len(values) > top else np.inf
        near = np.flatnonzero(values <= np.maximum(self.records(values)[self.figures["size"]], bar) + margin)
        if len(near) > 4 * (top + self.terms) + 1000:
            near = np.union1d(self.ranking(values, top), self.best_by_size(values))
        return self.take(near)

    def front(self) -> Self:
        return self.take(self.on_front())

    def on_front(self) -> Ints:
        """The places of the models that no other matches on deviance, accuracy and size and beats on one."""
        deviance, accuracy = np.round(self.figures["deviance"], 6), np.round(self.figures["accuracy"], 9)
        sizes, by_fit = self.figures["size"], np.argsort(deviance)
        order = by_fit[np.argsort(sizes[by_fit], kind="stable")]
        # Within a size, only a model as accurate as all that fit better can be on the front.
        lifted = accuracy[order] + 2.0 * sizes[order]
        rises = np.diff(np.maximum.accumulate(lifted), prepend=-1.0) > 0
        tied = np.diff(deviance[order], prepend=-1.0) == 0
        near = order[rises | tied]
        points = np.column_stack([sizes[near], deviance[near], -accuracy[near]])
        beaten = np.zeros(len(near), bool)
        for start in range(0, len(near), 256):
            rivals = points[start : start + 256, None]
            beaten |= ((rivals <= points).all(axis=2) & (rivals < points).any(axis=2)).any(axis=0)
        return np.asarray(near[~beaten])


@dataclass(frozen=True)
class Averages:
    """Sums over models, each weighted by exp(−(value − lowest) / 2)."""

    lowest: float
    best: Flags
    """1 × terms: the model with the lowest value; no row if there is no model."""
    total: float
    terms: Floats
    beta: Floats

    @classmethod
    def of(cls, values: Floats, masks: Flags, beta: Floats) -> Self:
        lowest = float(values.min(initial=np.inf))
        near = np.flatnonzero(values < lowest + 80)
        weights, best = np.exp((lowest - values[near]) / 2), masks[np.flatnonzero(values == lowest)[:1]]
        return cls(lowest, best, float(weights.sum()), weights @ masks[near], weights @ beta[near])

    def plus(self, other: "Averages") -> "Averages":
        if other.lowest < self.lowest:
            return other.plus(self)
        scale = np.exp((self.lowest - other.lowest) / 2) if other.total else 0.0
        terms, beta = self.terms + scale * other.terms, self.beta + scale * other.beta
        return Averages(self.lowest, self.best, self.total + scale * other.total, terms, beta)
