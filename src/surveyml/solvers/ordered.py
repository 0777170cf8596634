"""The ordered (proportional odds) logit: P(class ≤ j) = expit(cut j − x'b)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from surveyml.arrays import Floats
from surveyml.errors import FitError
from surveyml.solvers.matrices import row_blocks
from surveyml.solvers.newton import Evaluation, RowSum, Separated, maximise


@dataclass(frozen=True)
class OrderedLogit(RowSum):
    """The parameters are the rising cut points, then the slopes: no intercept. Every class has rows."""

    cuts: int

    def start(self) -> Floats:
        shares = np.cumsum(np.bincount(self.outcome, self.weights))[:-1] / self.weights.sum()
        return np.concatenate([logit(shares), np.zeros(self.matrix.shape[1])])

    def at(self, parameters: Floats) -> Evaluation:
        """The deviance, its gradient and the observed information.

        A row's probability is expit(upper) · expit(−lower) · (1 − exp(lower − upper)), which loses no digits.
        """
        size, cuts = len(parameters), self.cuts
        gradient, information = np.zeros(size), np.zeros((size, size))
        gaps = np.diff(parameters[:cuts])
        if (gaps <= 0).any():
            return Evaluation(parameters, np.inf, gradient, information)
        totals = np.bincount(self.outcome, self.weights, cuts + 1)[1:-1]
        deviance, narrow = -2 * float(totals @ np.log(-np.expm1(-gaps))), _narrowness(gaps)
        widening = np.diff(np.eye(cuts), axis=0)
        gradient[:cuts] = (totals * narrow) @ widening
        information[:cuts, :cuts] = widening.T * (totals * narrow * (1 + narrow)) @ widening
        for block in row_blocks(*self.matrix.shape):
            x, weights = self.matrix[block], self.weights[block]
            upper, lower = self._bounds(parameters, block)
            above, below = expit(-upper), expit(lower)
            at_upper, at_lower = self._indicators(block)
            deviance += 2 * float(weights @ (np.logaddexp(0, -upper) + np.logaddexp(0, lower)))
            gradient[:cuts] += at_upper @ (weights * above) - at_lower @ (weights * below)
            gradient[cuts:] += (weights * (below - above)) @ x
            top, bottom = weights * above * (1 - above), weights * below * (1 - below)
            by_cut, rooted = at_upper * top + at_lower * bottom, x * np.sqrt(top + bottom)[:, None]
            information[:cuts, :cuts] += np.diag(by_cut.sum(axis=1))
            information[:cuts, cuts:] -= by_cut @ x
            information[cuts:, cuts:] += rooted.T @ rooted
        information[cuts:, :cuts] = information[:cuts, cuts:].T
        return Evaluation(parameters, deviance, gradient, information)

    def index(self, parameters: Floats, block: slice = slice(None)) -> Floats:
        return self.matrix[block] @ parameters[self.cuts :]

    def margins(self, direction: Floats) -> Floats:
        upper, lower = self._bounds(direction, slice(None))
        margins = np.column_stack([upper, -lower])
        return np.where(np.isfinite(margins), margins, margins[:, ::-1])

    def scores(self, parameters: Floats) -> Floats:
        upper, lower = self._bounds(parameters, slice(None))
        above, below, narrow = expit(-upper), expit(lower), _narrowness(upper - lower)
        at_upper, at_lower = self._indicators(slice(None))
        scores = np.empty((len(upper), len(parameters)))
        by_cut = at_upper * (above + narrow) - at_lower * (below + narrow)
        scores[:, : self.cuts] = (self.weights * by_cut).T
        np.multiply(self.matrix, (self.weights * (below - above))[:, None], out=scores[:, self.cuts :])
        return scores

    def _bounds(self, parameters: Floats, block: slice) -> tuple[Floats, Floats]:
        """The cut points above and below each row's class, less the row's index."""
        edges = np.concatenate([[-np.inf], parameters[: self.cuts], [np.inf]])
        index, classes = self.index(parameters, block), self.outcome[block]
        return edges[classes + 1] - index, edges[classes] - index

    def _indicators(self, block: slice) -> tuple[Floats, Floats]:
        """Cuts × rows: which cut point lies above each row's class, and which below."""
        own = np.asarray(self.outcome[block] == np.arange(self.cuts + 1)[:, None], dtype=float)
        return own[:-1], own[1:]


def _narrowness(gaps: Floats) -> Floats:
    """1 / (exp(gap) − 1), without overflow."""
    return np.asarray(np.exp(-gaps) / -np.expm1(-gaps))


@dataclass(frozen=True)
class _Product:
    """The product of several likelihoods with the same parameters."""

    parts: tuple[OrderedLogit, ...]

    def start(self) -> Floats:
        return self.parts[0].start()

    def at(self, parameters: Floats) -> Evaluation:
        points = [part.at(parameters) for part in self.parts]
        gradient = np.sum([point.gradient for point in points], axis=0)
        information = np.sum([point.information for point in points], axis=0)
        return Evaluation(parameters, sum(point.deviance for point in points), gradient, information)

    def index(self, parameters: Floats) -> Floats:
        return self.parts[0].index(parameters)

    def margins(self, direction: Floats) -> Floats:
        return np.hstack([part.margins(direction) for part in self.parts])


def with_pseudo_observations(likelihood: OrderedLogit) -> Floats:
    """A finite fit to separated classes, by adding as many pseudo-observations as there are parameters.

    They are spread over the rows by weight, and over the classes by their overall shares.
    """
    outcome, weights = likelihood.outcome, likelihood.weights
    added = np.bincount(outcome, weights) * len(likelihood.start()) / weights.sum() ** 2
    pseudo = [
        replace(likelihood, outcome=np.full(len(outcome), level), weights=weights * share)
        for level, share in enumerate(added)
    ]
    point = maximise(_Product((likelihood, *pseudo)))
    if isinstance(point, Separated):
        raise FitError("its likelihood did not converge")
    return point.parameters
