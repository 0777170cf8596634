"""Random completions of a plan's training rows, and the regression of each on one shared basis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.language.terms import Term
from surveyml.models.regression import Regression, fit_regression, has_intercept
from surveyml.sample.basis import Basis, term_basis
from surveyml.sample.sample import Column
from surveyml.validation.crossfit import Plan
from surveyml.validation.missing.chained import Chain
from surveyml.validation.missing.filling import learn_medians

MIN_DRAWS, USUAL_DRAWS, MAX_DRAWS = 5, 20, 50
_BUDGET = 1e9
"""Cells of the predictions' matrices, over all the default completions: some ten seconds of work."""


@dataclass(frozen=True)
class Imputations:
    chain: Chain
    drawn: Sequence[Floats]
    terms: tuple[Term, ...]
    basis: Basis
    """One for all, so that a spline's coefficients mean the same in each."""
    kept: Flags
    """The basis's columns that every completion can estimate."""

    @classmethod
    def of(cls, plan: Plan, terms: Sequence[Term] | None = None) -> Self | None:
        """None where the terms' variables have no gap that can be drawn."""
        study, schema, rows = plan.study, plan.schema, plan.rows.take(~plan.final.test)
        terms, gaps = tuple(schema.terms if terms is None else terms), np.isnan(rows.values)
        # A variable that no training row answers has no donor, and stays the constant that filling makes it.
        gaps &= ~gaps.all(axis=0)
        if not any(gaps[:, schema.position(name)].any() for term in terms for name in term.variables):
            return None
        rows = replace(rows, values=np.where(gaps, np.nan, learn_medians(schema, rows).apply(rows.values)))
        chain = Chain.of(schema, rows, gaps, terms, radial=study.missing == "svm", seed=study.seed)
        drawn = chain.draw(study.draws or default_draws(chain))
        coding = replace(schema, intercept=has_intercept(schema))
        basis = term_basis(coding, chain.completed(drawn[0]), terms)
        return cls(chain, drawn, terms, basis, np.ones(len(basis.headings), dtype=bool))

    def fit(self, drawn: Floats) -> Regression:
        """The regression of one completion, on the shared basis."""
        rows, schema = self.chain.completed(drawn), self.chain.schema
        columns = tuple(Column(str(index), "", "numeric") for index in range(len(self.kept)))
        straight = replace(schema, predictors=columns, terms=tuple(Term.of(each.name) for each in columns))
        fit = fit_regression(straight, replace(rows, values=self.basis.matrix(rows.values) * self.kept))
        return replace(fit, basis=self.basis, rows=rows)


def default_draws(chain: Chain) -> int:
    """One for each per cent of incomplete rows, within limits, and fewer where each takes long."""
    wanted = np.clip(round(100 * chain.gaps.any(axis=1).mean()), USUAL_DRAWS, MAX_DRAWS)
    work = chain.cycles * len(chain.rows) * sum(len(columns) + 20 for columns in chain.inputs.values())
    return int(np.clip(_BUDGET // max(work, 1), MIN_DRAWS, wanted))
