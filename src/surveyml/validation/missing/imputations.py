"""The complete data sets that inference is pooled over: imputations, plausible values, or just the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.language.terms import Term
from surveyml.sample.sample import Rows
from surveyml.validation.crossfit import Plan
from surveyml.validation.missing.chained import Chain
from surveyml.validation.missing.filling import learn_medians

MIN_DRAWS, USUAL_DRAWS, MAX_DRAWS = 5, 20, 50
_BUDGET = 1e9
"""Cells of the predictions' matrices, over all the default imputations: some ten seconds of work."""


@dataclass(frozen=True)
class Imputations:
    """A sequence of complete versions of some rows. Imputations take the plausible values in turn."""

    rows: Rows
    gaps: Flags | None = None
    drawn: Sequence[Floats] = ()
    """For each imputation, the values of the gaps."""

    @classmethod
    def of(cls, plan: Plan, terms: Sequence[Term] | None = None) -> Self:
        """The plan's training rows, imputed for a regression on these terms if its variables have gaps."""
        study, schema, rows = plan.study, plan.schema, plan.rows.take(~plan.final.test)
        terms, gaps = tuple(schema.terms if terms is None else terms), np.isnan(rows.values)
        # A variable that no training row answers has no donor, and stays the constant that filling makes it.
        gaps &= ~gaps.all(axis=0)
        if not any(gaps[:, schema.position(name)].any() for term in terms for name in term.variables):
            return cls(plan.complete(plan.final))
        rows = replace(rows, values=np.where(gaps, np.nan, learn_medians(schema, rows).apply(rows.values)))
        chain = Chain.of(schema, rows, gaps, terms, radial=study.missing == "svm", seed=study.seed)
        outcomes = len(rows.outcomes)
        # Reusing plausible values would understate their variance, so by default each gets one imputation.
        wanted = study.draws or (outcomes if outcomes > 1 else default_draws(chain))
        return cls(rows, gaps, chain.draw(math.ceil(wanted / outcomes) * outcomes))

    def __len__(self) -> int:
        return len(self.drawn) or len(self.rows.outcomes)

    def __getitem__(self, number: int) -> Rows:
        values = self.rows.values
        if self.drawn:
            values = values.copy()
            values[self.gaps] = self.drawn[number]
        return replace(self.rows.with_plausible_value(number), values=values)

    def take(self, rows: Flags) -> Self:
        if self.gaps is None:
            return replace(self, rows=self.rows.take(rows))
        kept = rows[np.nonzero(self.gaps)[0]]
        return type(self)(self.rows.take(rows), self.gaps[rows], [each[kept] for each in self.drawn])


def default_draws(chain: Chain) -> int:
    """One for each per cent of incomplete rows, within limits, and fewer where each takes long."""
    wanted = np.clip(round(100 * chain.gaps.any(axis=1).mean()), USUAL_DRAWS, MAX_DRAWS)
    work = chain.refits * len(chain.rows) * sum(len(columns) + 20 for columns in chain.inputs.values())
    return int(np.clip(_BUDGET // max(work, 1), MIN_DRAWS, wanted))
