"""The regression that reports describe: fitted once to each imputation or plausible value, and pooled."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, TypeVar

import numpy as np
from scipy.linalg import block_diag

from surveyml.arrays import Flags, Floats
from surveyml.errors import FitError
from surveyml.inference.estimates import Estimates
from surveyml.inference.pooling import pool
from surveyml.inference.variance import design_deviations, estimate_all
from surveyml.inference.wald import Test
from surveyml.language.terms import Term
from surveyml.models.regression import Regression, fit_on_basis, regression_basis
from surveyml.runtime import workers
from surveyml.sample.basis import Basis
from surveyml.sample.sample import Rows, Schema
from surveyml.validation.crossfit import Plan
from surveyml.validation.missing.imputations import Imputations

Found = TypeVar("Found")

_NOT_AVERAGED = ("log_likelihood", "aic", "bic")


def regress(plan: Plan, terms: Sequence[Term] | None = None) -> "PooledRegression":
    """The regression on the schema's terms, or on the given ones, in the plan's training rows."""
    return PooledRegression.of(plan.schema, Imputations.of(plan, terms), terms)


def regress_rows(schema: Schema, rows: Rows, terms: Sequence[Term] | None = None) -> "PooledRegression":
    """The same for rows that have no gaps."""
    return PooledRegression.of(schema, Imputations(rows), terms)


@dataclass(frozen=True)
class _Analysis:
    fit: Regression
    """Only the first keeps its predictors' values, so that memory does not grow with the imputations."""
    estimates: dict[str, Estimates]
    statistics: dict[str, float]


@dataclass(frozen=True)
class PooledRegression:
    """With complete data there is one fit, and pooling changes nothing.

    A `prefix` chooses the standard errors: "" for the usual ones, or "robust_" if it is in `working`.
    """

    schema: Schema
    terms: tuple[Term, ...]
    imputations: Imputations
    analyses: Sequence[_Analysis]
    working: dict[str, Estimates]
    """By prefix: the pooled parameters of the first fit's working columns."""

    @classmethod
    def of(cls, schema: Schema, imputations: Imputations, terms: Sequence[Term] | None = None) -> Self:
        """All the fits share one basis, and the columns that every one of them can estimate."""
        terms = tuple(schema.terms if terms is None else terms)
        basis, kept = regression_basis(schema, imputations[0], terms), None
        while True:
            analyse = partial(_analyse, schema, imputations, basis, kept)
            analyses = workers.threaded(analyse, range(len(imputations)))
            kept = np.logical_and.reduce([each.fit.kept for each in analyses])
            if all((each.fit.kept == kept).all() for each in analyses):
                break
        first = analyses[0]
        if any(each.fit.classes != first.fit.classes for each in analyses):
            raise FitError("a class of the outcome occurs in only some of its plausible values")
        plausible = imputations.rows.plausible is not None
        working = {
            prefix: pool(_comparable(analyses, prefix), plausible=plausible) for prefix in first.estimates
        }
        return cls(schema, terms, imputations, analyses, working)

    def refit(self, terms: Sequence[Term] | None = None, within: Flags | None = None) -> Self:
        """On other terms, or `within` a subpopulation of these rows, with the same imputations.

        Raises `FitError` where the rows are too few.
        """
        imputations = self.imputations if within is None else self.imputations.take(within)
        if len(imputations.rows) < 2 or not all(map(np.ptp, imputations.rows.outcomes)):
            raise FitError("the outcome does not vary in these rows")
        found = self.of(self.schema, imputations, self.terms if terms is None else terms)
        if len(found.first.rows) <= found.first.width:
            raise FitError("there are no more rows than coefficients")
        return found

    @property
    def first(self) -> Regression:
        """The fit to the first imputation, whose layout of parameters they all share."""
        return self.analyses[0].fit

    @property
    def fit(self) -> Regression:
        """The pooled estimates as a model, on the first imputation's rows."""
        if len(self.analyses) == 1:
            return self.first
        return replace(self.first, parameters=self.working[""].values)

    def coefficients(self, prefix: str = "") -> Estimates:
        """In the variables' own units, in the order of the table `coefficients`."""
        return self.working[prefix].linear(self.first.transform)

    @cached_property
    def least_df(self) -> dict[str, float]:
        """By prefix: the fewest degrees of freedom that any coefficient has."""
        return {prefix: self.coefficients(prefix).df_each.min(initial=np.inf) for prefix in self.working}

    def test(self, terms: Collection[Term] | None = None, prefix: str = "") -> Test:
        """The Wald test that all the coefficients of these terms are zero; by default, of every term."""
        places = [place for place, term in enumerate(self.terms) if terms is None or term in terms]
        contrasts = self.first.contrasts(np.isin(self.first.owners, places))
        return self.working[prefix].linear(contrasts.T).test()

    def derived(self, function: Callable[[Regression], tuple[Floats, Floats]], prefix: str = "") -> Estimates:
        """Estimates of a smooth function, which gives its values and their gradient by working parameter."""
        return self.working[prefix].through(*function(self.fit))

    def fit_to(self, number: int) -> Regression:
        """The fit to one imputation, with its rows. Nothing is refitted."""
        fit = self.analyses[number].fit
        return fit.with_values(self.imputations[number].values) if number else fit

    def each(self, function: Callable[[Regression], Found]) -> list[Found]:
        """Any function of each imputation's fit."""
        return workers.threaded(lambda number: function(self.fit_to(number)), range(len(self.analyses)))

    def pool(self, each: Sequence[Estimates]) -> Estimates:
        """Rubin's rules, for estimates of anything from each of these imputations."""
        return pool(each, plausible=self.imputations.rows.plausible is not None)

    def statistics(self) -> dict[str, float]:
        """R² and the other measures of fit: after pooling, the means of those whose mean has a meaning."""
        each = [analysis.statistics for analysis in self.analyses]
        if len(each) == 1:
            return dict(each[0])
        names = [name for name in each[0] if name not in (*_NOT_AVERAGED, "penalised")]
        found = {name: float(np.mean([one[name] for one in each])) for name in names}
        if self.imputations.drawn:
            found["draws"] = len(each)
        if self.imputations.rows.plausible is not None:
            found["plausible_values"] = len(self.imputations.rows.outcomes)
        return found | ({"penalised": 1} if any("penalised" in one for one in each) else {})


def jointly(regressions: Sequence[PooledRegression], prefix: str = "") -> Estimates:
    """The coefficients of refits to separate subpopulations, end to end, with their covariance.

    Under a design they covary through shared clusters, strata and replicates, and have the fewest degrees of
    freedom that any of them has. Otherwise they are independent, and their degrees of freedom add up.
    """
    design_based = regressions[0].first.rows.design_based

    def joined(number: int) -> Estimates:
        fits = [regression.fit_to(number) for regression in regressions]
        working = [regression.analyses[number].estimates[prefix] for regression in regressions]
        own = [each.linear(fit.transform) for each, fit in zip(working, fits, strict=True)]
        vcov, degrees = block_diag(*(each.vcov for each in own)), [each.df for each in own]
        if design_based:
            parts = [
                design_deviations(f, each) @ f.transform.T for f, each in zip(fits, working, strict=True)
            ]
            is_own = block_diag(*(np.ones_like(each.vcov) for each in own)) > 0
            vcov = np.where(is_own, vcov, np.hstack(parts).T @ np.hstack(parts))
        if len(regressions[0].analyses) > 1:
            degrees = [regression.working[prefix].df for regression in regressions]
        values, df = (
            np.concatenate([each.values for each in own]),
            min(degrees) if design_based else sum(degrees),
        )
        return Estimates(values, vcov, df, adjusted=any(each.adjusted for each in own))

    return regressions[0].pool(workers.threaded(joined, range(len(regressions[0].analyses))))


def _analyse(
    schema: Schema, imputations: Imputations, basis: Basis, kept: Flags | None, number: int
) -> _Analysis:
    fit = fit_on_basis(schema, imputations[number], basis, kept)
    estimates, statistics = estimate_all(fit), fit.statistics()
    return _Analysis(fit.with_values(fit.rows.values[:0].copy()) if number else fit, estimates, statistics)


def _comparable(analyses: Sequence[_Analysis], prefix: str) -> list[Estimates]:
    """Each fit's estimates in the first one's working columns, with the finite df that pooling needs."""
    first, *others = analyses
    if not others:
        return [first.estimates[prefix]]
    each = [first.estimates[prefix]] + [
        one.estimates[prefix].linear(np.linalg.solve(first.fit.transform, one.fit.transform))
        for one in others
    ]
    spare = max(len(first.fit.rows) - len(first.fit.parameters), 1)
    return [replace(one, df=spare) if np.isinf(one.df) else one for one in each]
