"""Predictive mean matching: a missing value is copied from a row whose prediction is much the same."""

from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats

NEAREST = 5
_TINY = 1e-6


@dataclass(frozen=True)
class Donors:
    values: Floats
    predictions: Floats
    """Rows × 1; for more than two categories, rows × the predicted share of each."""
    weights: Floats
    reach: int = NEAREST
    """How many donors on either side of a prediction may give their value."""

    def draw(self, predictions: Floats, random: np.random.Generator) -> Floats:
        """A value for each prediction, from one of its neighbours with a chance in proportion to weight."""
        if predictions.shape[1] > 1:
            return self._categories(predictions, random)
        # A trace of noise spreads tied predictions over all the donors that share them.
        own, wanted = (p[:, 0] + 1e-9 * random.random(len(p)) for p in (self.predictions, predictions))
        order = np.argsort(own)
        places, totals = np.searchsorted(own[order], wanted), np.append(0, np.cumsum(self.weights[order]))
        # Near the ends a wide window would reach inwards only.
        reach = np.clip(np.minimum(places, len(own) - places), NEAREST, self.reach)
        low, high = (totals[np.clip(places + side * reach, 0, len(own))] for side in (-1, 1))
        chosen = np.searchsorted(totals[1:-1], random.uniform(low, high), side="right")
        return np.asarray(self.values[order[chosen]])

    def _categories(self, predictions: Floats, random: np.random.Generator) -> Floats:
        """One category at a time: is it this one, or one of those still to come?"""
        own, wanted = self._log_odds(self.predictions, predictions)
        drawn = np.full(len(predictions), np.nan)
        for level in np.unique(self.values).astype(np.intp):
            left, open_ = self.values >= level, np.flatnonzero(np.isnan(drawn))
            rest = Donors(self.values[left], own[left, level, None], self.weights[left], self.reach)
            drawn[open_[rest.draw(wanted[open_, level, None], random) == level]] = level
        return drawn

    def _log_odds(self, *predictions: Floats) -> list[Floats]:
        """Of each category against the later ones, by linear discriminant analysis."""
        members = self.values[:, None] == np.arange(self.predictions.shape[1])
        totals = self.weights @ members + _TINY
        means = (members.T * self.weights) @ self.predictions / totals[:, None]
        spread = (self.predictions - members @ means) * np.sqrt(self.weights / totals.sum())[:, None]
        slopes = np.linalg.solve(spread.T @ spread + _TINY * np.eye(len(means)), means.T)
        scores = [(each @ slopes + np.log(totals) - np.diag(means @ slopes) / 2) for each in predictions]
        later = [np.logaddexp.accumulate(each[:, :0:-1], axis=1)[:, ::-1] for each in scores]
        return [each - np.pad(rest, ((0, 0), (0, 1))) for each, rest in zip(scores, later, strict=True)]
