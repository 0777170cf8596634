"""Predictive mean matching: a missing value is copied from a row whose prediction is much the same."""

import numpy as np
from numpy.random import Generator

from surveyml.arrays import Floats

NEAREST = 5
_TINY = 1e-6


class Donors:
    """Rows that may give their values, sorted once by their predictions (rows × 1) so that draws are quick.

    `reach` is how many donors on either side of a prediction may give their value.
    """

    def __init__(
        self, values: Floats, predictions: Floats, weights: Floats, random: Generator, reach: int = NEAREST
    ) -> None:
        self.random, self.reach = random, reach
        keys = self._jittered(predictions)
        order = np.argsort(keys)
        self.keys, self.values, self.totals = (
            keys[order],
            values[order],
            np.append(0, weights[order].cumsum()),
        )

    def draw(self, predictions: Floats) -> Floats:
        """A value for each prediction, from one of its neighbours with a chance in proportion to weight."""
        places, count = self.keys.searchsorted(self._jittered(predictions)), len(self.keys)
        # Near the ends a wide window would reach inwards only.
        reach = np.maximum(np.minimum(np.minimum(places, count - places), self.reach), NEAREST)
        low, high = self.totals.take([places - reach, places + reach], mode="clip")
        drawn = low + (high - low) * self.random.random(len(places))
        return np.asarray(self.values[self.totals[1:-1].searchsorted(drawn, side="right")])

    def _jittered(self, predictions: Floats) -> Floats:
        """A trace of noise spreads tied predictions over all the donors that share them."""
        return predictions[:, 0] + 1e-9 * self.random.random(len(predictions))


class CategoryDonors:
    """The same for more than two categories, whose predictions are rows × the share of each.

    A draw takes one category at a time: is it this one, or one of those still to come? Rows are matched on
    the log odds of that, from a linear discriminant analysis of the predictions.
    """

    def __init__(
        self, values: Floats, predictions: Floats, weights: Floats, random: Generator, reach: int = NEAREST
    ) -> None:
        members = (values[:, None] == np.arange(predictions.shape[1])) * 1.0
        totals = weights @ members + _TINY
        means = (members.T * weights) @ predictions / totals[:, None]
        spread = (predictions - members @ means) * np.sqrt(weights / totals.sum())[:, None]
        self.slopes = np.linalg.solve(spread.T @ spread + _TINY * np.eye(len(means)), means.T)
        self.intercepts = np.log(totals) - np.diag(means @ self.slopes) / 2
        *levels, self.last = np.unique(values).astype(np.intp)
        log_odds, self.pools = self._log_odds(predictions), {}
        for level in levels:
            left = values >= level
            self.pools[level] = Donors(
                values[left], log_odds[left, level, None], weights[left], random, reach
            )

    def draw(self, predictions: Floats) -> Floats:
        log_odds, drawn = self._log_odds(predictions), np.full(len(predictions), float(self.last))
        for level, pool in self.pools.items():
            undecided = np.flatnonzero(drawn == self.last)
            drawn[undecided[pool.draw(log_odds[undecided, level, None]) == level]] = level
        return drawn

    def _log_odds(self, predictions: Floats) -> Floats:
        """Of each category but the last, against the later ones."""
        scores = predictions @ self.slopes + self.intercepts
        return np.asarray(scores[:, :-1] - np.logaddexp.accumulate(scores[:, :0:-1], axis=1)[:, ::-1])
