"""Rows laid out for a search, and the predictions and fits of any model on them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.inference.estimates import Estimates
from surveyml.inference.fit import LikelihoodFit
from surveyml.inference.variance import estimate
from surveyml.inference.variance.taylor import taylor
from surveyml.inference.wald import wald_statistic
from surveyml.outcomes.family import Family
from surveyml.sample.sample import Rows
from surveyml.sections.subsets.search.candidates import SearchTerms
from surveyml.sections.subsets.search.unit_variance import unit_variance
from surveyml.solvers.subsets.criteria import misfit
from surveyml.solvers.subsets.design_bic import MaximalModel
from surveyml.solvers.subsets.logit import FLAT
from surveyml.solvers.subsets.problem import Observations, lay_out, merged
from surveyml.solvers.subsets.records import SubsetProblem
from surveyml.solvers.subsets.subtrees import fit_given
from surveyml.solvers.subsets.work import NO_DEADLINE, Deadline
from surveyml.validation.crossfit import Plan, Split

FULL_PRECISION = 1e-14
"""Of the rows: the Newton decrement at which a fit that is shown has converged."""
_RIDGE = 1e-10
"""Of the rows: the information given to a separated model in every direction, so that it has an inverse."""


class SubsetFit(NamedTuple):
    columns: Ints
    """The search's columns that the model can estimate, in the order of the fit's parameters."""
    fit: LikelihoodFit
    separated: bool

    def estimates(self, *, quick: bool = False) -> Estimates:
        """As if the model had been chosen in advance. If `quick`, replicates are linearised, not refitted."""
        linearised = self.fit.rows.design_based and (quick or self.separated)
        return taylor(self.fit) if linearised else estimate(self.fit)

    def naive_covariance(self) -> Floats:
        """The model-based one, with the likelihood's own estimate of a residual variance."""
        variance = self.fit.deviance / len(self.fit.rows) if self.fit.family.least_squares else 1
        return np.linalg.inv(self.fit.information) * variance


class FullModelTests(NamedTuple):
    """Wald p-values with Bonferroni's correction for the candidates; NaN where there is no test."""

    terms: Floats
    columns: Floats


def term_p_values(estimates: Estimates, owners: Ints, terms: Ints) -> Iterator[float]:
    """The Wald test of each of some terms. `owners` has each estimate's term."""
    singly = estimates.table()["p"]
    for own in owners == terms[:, None]:
        yield singly[own][0] if own.sum() == 1 else estimates.take(own).test().p


@dataclass(frozen=True)
class SearchData:
    candidates: SearchTerms
    family: Family
    rows: Rows
    """Complete, with weights that sum to the sample size."""
    columns: Floats
    problem: SubsetProblem
    """Identical rows may be merged in it, unless there is a design."""

    @classmethod
    def of(
        cls, candidates: SearchTerms, family: Family, rows: Rows, columns: Floats | None = None, size: int = 0
    ) -> Self:
        """`size` is the sample size of a resample, where that is not its number of rows."""
        size = size or len(rows)
        rows = replace(rows, weights=rows.weights * (size / rows.weights.sum()))
        columns = candidates.columns(rows.values) if columns is None else columns
        observed = Observations(columns, rows.outcome, rows.weights, logistic=family.has_event)
        observed = merged(observed) if family.has_event and not rows.design_based else observed
        return cls(candidates, family, rows, columns, lay_out(candidates.space, observed, size))

    def split(self, plan: Plan, split: Split) -> tuple[Self, Floats]:
        """A fold's training rows, and its test rows' columns. These data hold the plan's rows."""
        candidates, test = self.candidates, split.test
        if split.filling is None:
            return self.of(candidates, self.family, self.rows.take(~test), self.columns[~test]), self.columns[
                test
            ]
        training = self.of(candidates, self.family, plan.complete(split))
        return training, candidates.columns(split.filling.apply(plan.rows.values[test]))

    @cached_property
    def mean(self) -> float:
        return float(self.rows.weights @ self.rows.outcome / self.problem.total)

    @property
    def offset(self) -> float:
        """What the kernels' intercepts lack: they centre an outcome that is fitted by least squares."""
        return self.mean if self.family.least_squares else 0.0

    @cached_property
    def null_deviance(self) -> float:
        rows = self.rows
        constant = self.family.likelihood(np.ones((len(rows), 1)), rows.outcome, rows.weights, (0, 1), True)
        return max(self.family.null_deviance(constant), 1e-200)

    @property
    def too_wide(self) -> bool:
        """Whether the full model fits the rows so closely that it bounds and tests nothing."""
        return len(self.problem.owners) >= self.problem.rows - 1

    def predict(self, beta: Floats, columns: Floats | None = None) -> Floats:
        """Models × rows, for these rows or for others' columns."""
        index = beta[:, 1:] @ (self.columns if columns is None else columns).T + beta[:, :1]
        return self.family.mean(index + self.offset)

    def beta(self, masks: Flags, starts: Floats | None = None, precision: float = FULL_PRECISION) -> Floats:
        """Models × the search's columns, with zero for those that a model lacks."""
        return np.nan_to_num(fit_given(self.problem, masks, precision * self.problem.rows, starts)[1])

    def fits(self, masks: Flags) -> Iterator[SubsetFit]:
        """Each model's fit by the kernels, in the form that the variance methods take."""
        rows, family = self.rows, self.family
        walked, betas = fit_given(self.problem, masks, FULL_PRECISION * self.problem.rows)
        for beta, separated in zip(betas, walked.models.figures["separated"], strict=True):
            columns = np.flatnonzero(~np.isnan(beta))
            beta[0] += self.offset
            likelihood = family.likelihood(self._matrix[columns].T, rows.outcome, rows.weights, (0, 1), True)
            point = likelihood.at(beta[columns])
            if separated:
                ridge = _RIDGE * len(rows) * np.eye(len(columns))
                point = replace(point, information=point.information + ridge)
            fit = LikelihoodFit(family, rows, likelihood, beta[columns], point, None, len(columns))
            yield SubsetFit(columns, fit, bool(separated))

    @cached_property
    def _matrix(self) -> Floats:
        """Columns × rows, with the intercept."""
        return np.vstack([np.ones(len(self.rows)), self.columns.T])

    @cached_property
    def full_fit(self) -> SubsetFit:
        return next(self.fits(np.ones((1, len(self.problem.needs)), bool)))

    def full_model_tests(self, wanted: Flags, deadline: Deadline = NO_DEADLINE) -> FullModelTests:
        """The candidates' tests in the model that holds them all, which no search chose.

        A term is tested without the terms that need it, beside which its coefficient depends on an origin.
        That takes a fit for each such term, and so is done only for the `wanted` ones.
        """
        owners, needs, needed = self.problem.owners, self.problem.needs, self.problem.dependants > 0
        terms, columns = np.full(len(needs), np.nan), np.full(len(owners), np.nan)
        for number, tested in enumerate([~needed, *np.eye(len(needs), dtype=bool)[wanted & needed]]):
            if self.too_wide or deadline.passed:
                break
            fit = next(self.fits(~(needs @ tested)[None])) if number else self.full_fit
            estimates, own = fit.estimates(), owners[fit.columns]
            finite = ~(fit.separated & (np.diag(fit.naive_covariance()) * self.problem.rows > FLAT))
            shown = finite & np.append(tested, number == 0)[own]
            columns[fit.columns[shown]] = estimates.table()["p"][shown]
            testable = np.intersect1d(np.flatnonzero(tested), own)
            if self.rows.design_based or not finite.any():
                testable = np.setdiff1d(testable, own[~finite])
            terms[testable] = list(term_p_values(estimates, own, testable))
        columns[owners >= 0] *= (owners >= 0).sum()
        return FullModelTests(np.minimum(terms * len(needs), 1), np.minimum(columns, 1))

    @cached_property
    def design_effects(self) -> Floats:
        """Each column's design effect in the full model, or where the design has too few degrees of freedom
        for that, in a model with its term alone. They are a quick stand-in for a model's own trace."""
        owners, needs = self.problem.owners, self.problem.needs
        effects = np.ones(len(owners))
        if not self.rows.design_based:
            return effects
        together = 3 * len(owners) < self.rows.design.degrees_of_freedom
        fits = [self.full_fit] if together else self.fits(needs | np.eye(len(needs), dtype=bool))
        for term, each in enumerate(fits):
            own = together | (np.maximum(owners[each.columns], 0) == term)
            naive = np.maximum(np.diag(each.naive_covariance()), 1e-300)
            ratios = np.diag(each.estimates(quick=True).vcov) / naive
            effects[each.columns[own]] = np.where(ratios > 0.01, ratios, 1.0)[own]
        return np.append(0.0, effects[1:])

    @cached_property
    def scored_problem(self) -> SubsetProblem:
        """The problem in which each model has its own effective parameters, which a design changes."""
        if not self.rows.design_based:
            return self.problem
        design = unit_variance(self.rows.design, self.problem.weights)
        return self.problem._replace(by_trace=True, design=design, effective=self.design_effects)

    @cached_property
    def maximal(self) -> MaximalModel | None:
        """For the design-based BIC; None without a design, or where the design cannot test the full model."""
        problem, rows = self.problem, self.rows
        own = problem.owners >= 0
        if not rows.design_based or self.too_wide or own.sum() > rows.design.degrees_of_freedom:
            return None
        full = self.full_fit
        if full.separated or len(full.columns) < len(own):
            return None
        estimates = full.estimates().take(own)
        if np.isnan(wald_statistic(estimates.values, estimates.vcov)):
            return None
        fit = float(misfit(problem.rows, problem.known_variance, full.fit.deviance))
        return MaximalModel(estimates.values, estimates.vcov, full.naive_covariance()[np.ix_(own, own)], fit)
