"""The regression's tables from multiple imputation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.errors import Note, listed
from surveyml.inference.pooling import Pooled
from surveyml.inference.wald import Test
from surveyml.language.terms import Term
from surveyml.models.regression.inference import Uncertainty, uncertainty
from surveyml.runtime import workers
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.compute import (
    add_robust,
    as_row,
    coefficient_rows,
    regression_findings,
    regression_tables,
    standardisers,
    uncertainties,
)
from surveyml.sections.result import Findings
from surveyml.validation.crossfit import Plan
from surveyml.validation.missing.completions import Imputations

_MOSTLY_MISSING = 0.5
_AVERAGED = (
    *("rows", "parameters", "design_df", "deviance", "null_deviance", "r2", "adjusted_r2", "residual_sd"),
    *("mcfadden_r2", "cox_snell_r2", "nagelkerke_r2"),
)


@dataclass(frozen=True)
class _Analysed:
    """What is kept of one completion's regression."""

    kept: Flags
    estimates: Floats
    covariances: dict[str, Floats]
    """By the prefix of their columns: "", and for plain least squares "robust_"."""
    standardised: Floats
    statistics: dict[str, float]
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class PooledRegression:
    model: str
    completions: Imputations
    each: Sequence[_Analysed]

    @classmethod
    def of(cls, plan: Plan, terms: Sequence[Term] | None = None, model: str = "regression") -> Self | None:
        """None where the terms' variables have no gap in the training rows."""
        completions = Imputations.of(plan, terms)
        while completions:
            each = workers.threaded(partial(_analyse, completions, model), completions.drawn)
            kept = np.logical_and.reduce([one.kept for one in each])
            if all((one.kept == kept).all() for one in each):
                return cls(model, completions, each)
            completions = replace(completions, kept=kept)
        return None

    @cached_property
    def first(self) -> Uncertainty:
        return uncertainty(self.completions.fit(self.completions.drawn[0]))

    @cached_property
    def pools(self) -> dict[str, Pooled]:
        fit, draws = self.first.fit, np.array([one.estimates for one in self.each])
        df = self.first.df if np.isfinite(self.first.df) else max(len(fit.rows) - len(fit.parameters), 1)
        return {
            prefix: Pooled(draws, np.mean([one.covariances[prefix] for one in self.each], axis=0), df)
            for prefix in self.each[0].covariances
        }

    def uncertainties(self) -> dict[str, Uncertainty]:
        """The pooled estimates as one fit, on the first completion's rows, for figures derived from them."""
        inverse = np.linalg.inv(self.first.fit.transform)
        fit = replace(self.first.fit, parameters=inverse @ self.pools[""].estimates)
        return {
            prefix: Uncertainty(fit, inverse @ pool.covariance @ inverse.T, float(pool.df.min()))
            for prefix, pool in self.pools.items()
        }

    def findings(self) -> Findings:
        """What `regression_findings` gives, with `missing_information` and the statistic `draws`."""
        coefficients, tests, overall = self._inferences(self.pools[""])
        for index, row in enumerate(coefficients):
            row["standardised"] = float(np.mean([one.standardised[index] for one in self.each]))
            row["missing_information"] = float(self.pools[""].missing_information[index])
        statistics = self._averages()
        if tests:
            statistics |= {"f": overall.statistic, "df_model": overall.df}
            statistics |= {"df_residual": overall.df_residual, "p": overall.p}
        if "robust_" in self.pools:
            robust, robust_tests, overall = self._inferences(self.pools["robust_"])
            add_robust([*coefficients, *tests], [*robust, *robust_tests])
            statistics |= {"robust_f": overall.statistic, "robust_p": overall.p}
        notes = (*distinct_notes(one.notes for one in self.each), *self._cautions(coefficients))
        return Findings(tables=regression_tables(self.model, coefficients, tests, statistics), notes=notes)

    def _inferences(self, pool: Pooled) -> tuple[Records, Records, Test]:
        schema, fit = self.completions.chain.schema, self.first.fit
        rows = coefficient_rows(schema, fit, pool.estimates, pool.covariance, pool.df, self.model)
        wholes = np.array([row["whole_term"] if row["role"] == "slope" else "" for row in rows], object)
        labels = {row["whole_term"]: row["label"] for row in rows if row["role"] == "slope"}
        tests = [
            {"term": term, "label": label} | as_row(self._test(pool, wholes == term))
            for term, label in labels.items()
        ]
        return rows, tests, self._test(pool, fit.positions >= 0)

    def _test(self, pool: Pooled, chosen: Flags) -> Test:
        """Adjusted as in `Uncertainty.test` where the model used up the design's degrees of freedom."""
        test = pool.test(chosen)
        share = max(1 - (test.df - 1) / pool.complete_df, 0) if self.first.exhausted else 1
        return Test.of(test.statistic * test.df * share, test.df, test.df_residual * share)

    def _averages(self) -> dict[str, float]:
        """The fit statistics whose mean has a meaning, which the likelihood and its criteria do not."""
        names = [name for name in _AVERAGED if name in self.each[0].statistics]
        means = {name: float(np.mean([one.statistics[name] for one in self.each])) for name in names}
        penalised = any("penalised" in one.statistics for one in self.each)
        return means | {"draws": len(self.each)} | ({"penalised": 1} if penalised else {})

    def _cautions(self, coefficients: Records) -> list[Note]:
        doubtful = [row for row in coefficients if row["missing_information"] > _MOSTLY_MISSING]
        terms = list(dict.fromkeys(row["whole_term"] for row in doubtful if row["role"] == "slope"))
        text = (
            f"Over half the information on {listed(terms)} is missing, so the imputation decides much of "
            "the result. If a question was not put to everyone, use --where to keep those who were asked."
        )
        return [Note("mostly_imputed", text, caution=True)] if terms and self.model == "regression" else []


def distinct_notes(by_completion: Iterable[Sequence[Note]]) -> list[Note]:
    """Each completion's notes, unless an earlier one had that code for that variable."""
    notes: list[Note] = []
    for own in by_completion:
        seen = {(note.code, note.variable) for note in notes}
        notes += [note for note in own if (note.code, note.variable) not in seen]
    return notes


def _analyse(completions: Imputations, model: str, drawn: Floats) -> _Analysed:
    fit = completions.fit(drawn)
    covariances = {prefix: errors.covariance for prefix, errors in uncertainties(fit).items()}
    alone = regression_findings(completions.chain.schema, fit.rows, completions.terms, model)
    statistics = {row["statistic"]: row["value"] for row in alone.tables["fit"]}
    standardised = fit.estimates * standardisers(fit)
    return _Analysed(fit.kept, fit.estimates, covariances, standardised, statistics, alone.notes)
