"""Rows laid out for a search, and the predictions and Wald tests of any model on them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtrc, expit, fdtrc

from surveyml.arrays import Flags, Floats, Ints
from surveyml.sample.sample import Rows
from surveyml.sections.subsets.candidates import Candidates
from surveyml.solvers.subsets.problem import Observations, lay_out, merged
from surveyml.solvers.subsets.records import Problem
from surveyml.solvers.subsets.refit import Fits, refit

_BATCH_CELLS = 2**19
_FLAT = 1e-4


@dataclass(frozen=True)
class SearchData:
    candidates: Candidates
    rows: Rows
    """Complete, with weights that sum to the sample size."""
    columns: Floats
    problem: Problem
    """Identical rows may be merged in it, unless there is a design."""

    @classmethod
    def of(
        cls,
        candidates: Candidates,
        rows: Rows,
        logistic: bool,
        columns: Floats | None = None,
        size: float | None = None,
    ) -> Self:
        """`size` is the sample size of a resample, where that is not its number of rows."""
        size = size or len(rows)
        rows = replace(rows, weights=rows.weights * (size / rows.weights.sum()))
        columns = candidates.columns(rows.values) if columns is None else columns
        observed = Observations(columns, rows.outcome, rows.weights, logistic)
        observed = merged(observed) if logistic and not rows.design_based else observed
        return cls(candidates, rows, columns, lay_out(candidates.space, observed, size))

    def part(self, chosen: Ints | Flags) -> "SearchData":
        return self.of(self.candidates, self.rows.take(chosen), self.problem.logistic, self.columns[chosen])

    @cached_property
    def mean(self) -> float:
        return float(self.rows.weights @ self.rows.outcome / self.problem.total)

    @cached_property
    def null_deviance(self) -> float:
        if not self.problem.logistic:
            return float(self.problem.gram[-1, -1])
        shares = np.array([self.mean, 1 - self.mean])
        return float(-2 * self.problem.total * shares @ np.log(shares))

    def predict(self, beta: Floats, columns: Floats | None = None) -> Floats:
        """Models × rows, for these rows or for others' columns."""
        index = beta[:, 1:] @ (self.columns if columns is None else columns).T + beta[:, :1]
        return np.asarray(expit(index) if self.problem.logistic else index + self.mean)

    def batches(self, count: int) -> Iterator[slice]:
        """Runs of models whose fits take little memory."""
        side = len(self.problem.owners)
        step = max(_BATCH_CELLS // (side**2 + len(self.rows) * (1 + side * self.rows.design_based // 2)), 1)
        return (slice(start, start + step) for start in range(0, count, step))

    def infer(self, masks: Flags) -> "Inference":
        """Fit a batch of models, with model-based or design-based covariances."""
        problem, fits = self.problem, refit(self.problem, masks, exact=True)
        ranks = np.count_nonzero(np.diagonal(fits.inverse, axis1=1, axis2=2), axis=1)
        if problem.logistic:
            residuals, squares = problem.weights * expit(-fits.eta), np.ones(len(masks))
        else:
            errors = problem.x[-1] - fits.eta
            residuals = problem.weights * errors
            squares = np.maximum(np.einsum("mn,mn->m", residuals, errors), 1e-24 * problem.gram[-1, -1])
        if self.rows.design_based:
            return self._design_based(
                fits, residuals, ranks, squares / (1 if problem.logistic else problem.rows)
            )
        df = np.full(len(masks), np.inf) if problem.logistic else np.maximum(problem.rows - ranks, 1)
        scales = squares if problem.logistic else squares / df
        return Inference(problem, fits, fits.inverse * scales[:, None, None], df, ranks.astype(float))

    def _design_based(self, fits: Fits, residuals: Floats, ranks: Ints, dispersions: Floats) -> "Inference":
        """The charge is Lumley and Scott's trace of V₀⁻¹V, over the slopes as in R's survey package."""
        design, count = self.rows.design, len(self.rows)
        models, columns = np.nonzero(np.diagonal(fits.inverse, axis1=1, axis2=2))
        deviations = design.deviations((self.problem.x[columns, :count] * residuals[models, :count]).T)
        meat, ends = np.zeros_like(fits.inverse), np.cumsum(ranks)
        for model, (start, end) in enumerate(zip(ends - ranks, ends, strict=True)):
            own, block = columns[start:end], deviations[:, start:end]
            meat[model, own[:, None], own] = block.T @ block
        effects = fits.inverse @ meat
        curvatures = residuals * expit(fits.eta) if self.problem.logistic else self.problem.weights[None]
        charges = np.trace(effects, axis1=1, axis2=2) - meat[:, 0, 0] / curvatures.sum(axis=1)
        # Perfectly predicted rows have no residuals, which would make the terms that separate them free.
        for model in np.flatnonzero(fits.separated).tolist():
            charges[model] += ranks[model] - np.count_nonzero(np.linalg.eigvals(effects[model]).real > _FLAT)
        available = max(design.degrees_of_freedom, 1)
        df = np.where(ranks <= available, available + 1.0 - ranks, available)
        covariance = effects @ fits.inverse
        return Inference(
            self.problem, fits, covariance, df, np.maximum(charges / dispersions, 0), dispersions
        )

    def design_effects(self) -> Floats:
        """A fixed charge for each column that stands in for the trace: its design effect in the full model,
        or where that cannot be trusted in a model with its term alone."""
        owners, needs = self.problem.owners, self.problem.needs
        if 3 * len(owners) < self.rows.design.degrees_of_freedom:
            effects = self.infer(np.ones((1, len(needs)), bool)).design_effects()[0]
        else:
            alone = needs | np.eye(len(needs), dtype=bool)
            each = np.concatenate(
                [self.infer(alone[batch]).design_effects() for batch in self.batches(len(alone))]
            )
            effects = each[np.maximum(owners, 0), np.arange(len(owners))]
        return np.append(0.0, np.where(effects > 0.01, effects, 1.0)[1:])


@dataclass(frozen=True)
class Inference:
    """One row for each of some models, as if each had been chosen in advance."""

    problem: Problem
    fits: Fits
    covariance: Floats
    df: Floats
    charges: Floats
    dispersions: Floats | None = None

    @property
    def variances(self) -> Floats:
        return np.diagonal(self.covariance, axis1=1, axis2=2)

    def design_effects(self) -> Floats:
        plain = np.diagonal(self.fits.inverse, axis1=1, axis2=2) * np.asarray(self.dispersions)[:, None]
        return np.asarray(self.variances / np.where(plain > 0, plain, np.inf))

    def column_p(self) -> Floats:
        """Models × columns: Wald tests; NaN where the column is absent."""
        return self._p(self.fits.beta**2 / np.where(self.variances > 0, self.variances, np.nan), 1.0)

    def term_p(self) -> Floats:
        """Models × terms: the same for all of a term's columns together."""
        owners = self.problem.owners
        starts = np.searchsorted(owners, np.arange(len(self.problem.needs) + 1))
        p = self.column_p()[:, starts[:-1]]
        for term in np.flatnonzero(np.diff(starts) > 1):
            own = slice(starts[term], starts[term + 1])
            present = self.variances[:, own] > 0
            errors = np.sqrt(np.where(present, self.variances[:, own], 1.0))
            correlations = self.covariance[:, own, own] / errors[:, None] / errors[:, :, None]
            values, vectors = np.linalg.eigh(correlations + np.eye(present.shape[1]) * ~present[:, None])
            turned = np.einsum("mk,mkj->mj", self.fits.beta[:, own] / errors, vectors)
            statistic = (turned**2 / np.where(values > 1e-12, values, np.nan)).sum(axis=1, keepdims=True)
            p[:, term] = self._p(
                statistic, np.where(present.any(axis=1), present.sum(axis=1), np.nan)[:, None]
            )[:, 0]
        return p

    def _p(self, statistics: Floats, df: Floats | float) -> Floats:
        if np.isinf(self.df).all():
            return np.asarray(chdtrc(df, statistics))
        return np.asarray(fdtrc(df, self.df[:, None], statistics / df))
