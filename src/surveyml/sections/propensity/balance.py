"""How far the weighted respondents stand from the whole sample: on variables, squares and products."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from surveyml.arrays import Floats, Ints
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.propensity.features import Feature, features_of, product_totals

KINDS = ("variable", "square", "product")
MIN_ROWS_IN_PRODUCT = 10
_MAX_PRODUCTS_SAVED = 200
"""Listed for each model. Every product counts in the largest and the mean."""


@dataclass(frozen=True)
class Balance:
    """Differences of means, in standard deviations of the whole sample."""

    features: list[Feature]
    left: Ints
    right: Ints
    """Each term is the product of two features; the one past the last is a constant."""
    before: Floats
    after: Mapping[str, Floats]

    @classmethod
    def of(cls, schema: Schema, rows: Rows, factors: Mapping[str, Floats]) -> Self:
        """`factors` multiply the base weights, for each model."""
        features, base = features_of(schema, rows), rows.weights
        weights = [base, base * rows.outcome, *(base * each for each in factors.values())]
        sums = [(np.ones(len(rows)), 0), (base / base.sum(), 2), *((w / w.sum(), 1) for w in weights)]
        counts, squares, target, *means = product_totals(features, rows.values, sums)
        variances = squares - target**2
        left, right = _pairs(features)
        supported = (counts[left, right] >= MIN_ROWS_IN_PRODUCT) | (right == len(features))
        kept = supported & (variances[left, right] > 1e-12)
        pairs = left[kept], right[kept]
        before, *after = ((mean - target)[pairs] / np.sqrt(variances[pairs]) for mean in means)
        return cls(features, *pairs, before, dict(zip(factors, after, strict=True)))

    @property
    def kinds(self) -> Ints:
        """Indexes into `KINDS`."""
        return np.where(self.right == len(self.features), 0, np.where(self.left == self.right, 1, 2))

    def summary(self, model: str | None = None) -> dict[str, Any]:
        """The largest and the mean absolute difference; without a model, before any adjustment."""
        sizes, kinds = np.abs(self.before if model is None else self.after[model]), self.kinds
        return {
            "imbalance": float(sizes.max()),
            "imbalance_on": self._words(int(sizes.argmax()))["label"],
            **{f"{kind}_imbalance": _largest(sizes[kinds == k]) for k, kind in enumerate(KINDS)},
            "mean_imbalance": float(sizes.mean()),
        }

    def records(self, model: str) -> Records:
        """Every variable and square, and the products that stand farthest off before or after."""
        after, kinds = self.after[model], self.kinds
        listed, products = kinds < 2, np.flatnonzero(kinds == 2)
        for differences in (self.before, after):
            listed[products[np.argsort(-np.abs(differences[products]))[:_MAX_PRODUCTS_SAVED]]] = True
        return [
            {"model": model, **self._words(int(k)), "kind": KINDS[kinds[k]]}
            | {"before": float(self.before[k]), "after": float(after[k])}
            for k in sorted(np.flatnonzero(listed), key=lambda k: kinds[k])
        ]

    def by_chance(self, base: Floats, factors: Floats) -> float:
        """The largest difference that perfect propensities would leave in about one sample in twenty."""
        error = np.linalg.norm(base * (factors - 1)) / base.sum()
        return float(-ndtri(0.025 / len(self.before)) * error)

    def _words(self, term: int) -> dict[str, str]:
        first = self.features[self.left[term]]
        if self.right[term] == len(self.features):
            return {"term": first.name, "label": first.label}
        if self.right[term] == self.left[term]:
            return {"term": f"{first.name}^2", "label": f"{first.label}²"}
        second = self.features[self.right[term]]
        return {"term": f"{first.name}:{second.name}", "label": f"{first.label} × {second.label}"}


def _pairs(features: list[Feature]) -> tuple[Ints, Ints]:
    """Each feature alone, each number squared, and each two features of different variables."""
    left, right = np.triu_indices(len(features), m=len(features) + 1)
    variables = np.array([*(feature.position for feature in features), -1])
    numbers = np.array([feature.kind == "number" for feature in features])
    wanted = (variables[left] != variables[right]) | ((left == right) & numbers[left])
    return left[wanted], right[wanted]


def _largest(sizes: Floats) -> float:
    return float(sizes.max()) if len(sizes) else np.nan
