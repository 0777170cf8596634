"""Quantile regressions pooled over the completions that the regression was pooled over."""

from collections.abc import Sequence

import numpy as np

from surveyml.inference.pooling import Pooled
from surveyml.inference.wald import wald_intervals
from surveyml.runtime import workers
from surveyml.sections.coefficients.pooled import PooledRegression, distinct_notes
from surveyml.sections.quantiles.compute import quantile_findings
from surveyml.sections.result import Findings, as_records


def pooled_quantile_findings(pooled: PooledRegression, quantiles: Sequence[float]) -> Findings:
    completions, means = pooled.completions, pooled.pools[""].estimates

    def analyse(number: int) -> Findings:
        mean = completions.fit(completions.drawn[number])
        return quantile_findings(completions.chain.schema, mean.rows, quantiles, mean)

    each, table = workers.threaded(analyse, range(len(completions.drawn))), []
    for quantile in sorted(set(quantiles)):
        fits = [[row for row in one.tables["quantiles"] if row["quantile"] == quantile] for one in each]
        if not all(fits):
            continue
        estimates, errors, standardised = (
            np.array([[row[name] for row in fit] for fit in fits])
            for name in ("estimate", "se", "standardised")
        )
        pool = Pooled(estimates, np.diag((errors**2).mean(axis=0)), pooled.first.df)
        se = np.sqrt(np.diag(pool.covariance))
        columns = dict(zip(("p", "low", "high"), wald_intervals(pool.estimates, se, pool.df), strict=True))
        columns |= {"estimate": pool.estimates, "se": se, "df": pool.df, "least_squares": means}
        columns |= {
            "standardised": standardised.mean(axis=0),
            "missing_information": pool.missing_information,
        }
        table += [row | own for row, own in zip(fits[0], as_records(columns), strict=True)]
    return Findings(tables={"quantiles": table}, notes=tuple(distinct_notes(one.notes for one in each)))
