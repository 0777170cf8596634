"""Tests of the candidates in the model that holds them all, which no search chose."""

from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.sections.subsets.search.data import SearchData
from surveyml.solvers.subsets.logit import FLAT
from surveyml.solvers.subsets.work import NO_DEADLINE, Deadline


@dataclass(frozen=True)
class FullModelTests:
    """Wald p-values with Bonferroni's correction for the candidates; NaN where there is no test."""

    terms: Floats
    columns: Floats


def full_model_tests(data: SearchData, wanted: Flags, deadline: Deadline = NO_DEADLINE) -> FullModelTests:
    """A term is tested without the terms that need it, beside which its coefficient depends on an origin.

    That takes a fit for each such term, and so is done only for the `wanted` ones.
    """
    problem, owners, needs = data.problem, data.problem.owners, data.problem.needs
    terms, columns = np.full(len(needs), np.nan), np.full(len(owners), np.nan)
    needed = problem.dependants > 0
    for number, tested in enumerate([~needed, *np.eye(len(needs), dtype=bool)[wanted & needed]]):
        if data.too_wide or deadline.passed:
            break
        fit = next(data.fits(~(needs @ tested)[None])) if number else data.full_fit
        estimates, own = fit.estimates(), owners[fit.columns]
        finite = ~(fit.separated & (np.diag(fit.naive_covariance()) * problem.rows > FLAT))
        shown = finite & np.append(tested, number == 0)[own]
        columns[fit.columns[shown]] = estimates.table()["p"][shown]
        for term in np.intersect1d(np.flatnonzero(tested), own):
            if finite[own == term].all() or (finite.any() and not data.rows.design_based):
                terms[term] = estimates.take(own == term).test().p
    columns[owners >= 0] *= (owners >= 0).sum()
    return FullModelTests(np.minimum(terms * len(needs), 1), np.minimum(columns, 1))
