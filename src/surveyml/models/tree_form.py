"""The fitted form of the tree, the forest and boosting."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from surveyml.arrays import Floats
from surveyml.models.base import Training
from surveyml.models.linear import Linear
from surveyml.solvers.links import Link, scores_of
from surveyml.solvers.trees.binning import MAX_BINS, Bins
from surveyml.solvers.trees.ensemble import Coded, Ensemble
from surveyml.solvers.trees.growing import CHILD, COLUMN


@dataclass(frozen=True)
class Trees:
    bins: Bins
    ensemble: Ensemble
    output: Linear
    """From the sum of a row's leaves to the prediction."""
    floor: float = 0.0
    """Above zero, the sums are probabilities or counts, kept this far from their limits and made scores."""

    def predict(self, matrix: Floats) -> Floats:
        return self.from_totals(self.ensemble.totals(Coded.of(self.bins, matrix)))

    def require_sound(self) -> None:
        """Refuse loaded arrays that would lead the kernel, which checks no index, astray."""
        nodes, roots, columns = self.ensemble.nodes, self.ensemble.roots, len(self.bins.sources)
        forks = np.flatnonzero(nodes[:, CHILD])
        steps, used = nodes[forks, CHILD], nodes[forks, COLUMN]
        if not (
            nodes.dtype == roots.dtype == np.int64
            and nodes.shape == (len(self.ensemble.values), 3)
            and len(self.bins.factors) == len(self.bins.points) == columns
            and ((roots >= 0) & (roots < len(nodes))).all()
            and ((steps > 0) & (steps < len(nodes) - forks - 1) & (used >= 0) & (used < columns)).all()
        ):
            raise ValueError("a tree points outside itself")

    def from_totals(self, totals: Floats) -> Floats:
        if self.floor:
            totals = scores_of(totals, cast(Link, self.output.link), self.floor)
        return self.output.predict(totals)


def binned(training: Training, most: int = MAX_BINS) -> tuple[Bins, Coded]:
    rows = training.rows
    factors = np.array([bool(predictor.levels) for predictor in training.schema.predictors], dtype=bool)
    bins = Bins.of(rows.values, rows.weights, factors, most)
    return bins, Coded.of(bins, rows.values)
