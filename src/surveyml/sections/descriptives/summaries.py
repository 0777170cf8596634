"""One variable's means or shares for everyone and in each group, and the test that the groups differ.

Each row falls in one cell, a group or a group's level, and every figure is a ratio of the cells' totals. So
the design is passed over once for each variable, however many groups and levels there are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.inference.estimates import Estimates
from surveyml.inference.pooling import pool
from surveyml.inference.ratios import ratios
from surveyml.inference.wald import Test
from surveyml.sections.descriptives.population import Described, Population
from surveyml.stats.association import pearson_statistic, rao_scott, welch_statistic

_Scores = Callable[[slice], Floats]
_Ratios = Callable[[_Scores, Floats, Floats, Floats], Estimates]


@dataclass(frozen=True)
class Summary:
    """Each array has a row for everyone and then one for each group, and a column for each level, or one."""

    counts: Floats
    means: Floats
    sds: Floats
    ses: Floats
    test: tuple[str, Test] | None


@dataclass(frozen=True)
class _DrawSummary:
    """The same for one plausible value."""

    counts: Floats
    sds: Floats
    estimates: Estimates
    """The means, row by row; for levels, followed by each cell's share of all the rows in groups."""


def summarise(variable: Described, population: Population) -> Summary:
    levels = len(variable.column.levels)
    classical = not population.design_based and len(variable.draws) == 1
    estimate = _without_covariance if classical else partial(ratios, design=population.design)
    draws = [
        _shares(values, levels, population, estimate) if levels else _means(values, population, estimate)
        for values in variable.draws
    ]
    estimates = pool([draw.estimates for draw in draws], plausible=True)
    counts = np.mean([draw.counts for draw in draws], axis=0)
    sds = np.mean([draw.sds for draw in draws], axis=0)
    means, ses = (each[: counts.size].reshape(counts.shape) for each in (estimates.values, estimates.se))
    if classical:
        ses = sds / np.sqrt(np.maximum(counts.sum(axis=1, keepdims=True), 1))
    summary = Summary(counts, means, sds, ses, None)
    groups, present = counts[1:].any(axis=1), counts[1:].any(axis=0)
    varies = present.sum() > 1 if levels else sds[0, 0] > 0
    if groups.sum() < 2 or not varies or population.lopsided_groups:
        return summary
    if classical:
        return replace(summary, test=_classical_test(summary, groups, present))
    if levels and len(draws) == 1:
        return replace(summary, test=("rao_scott", _rao_scott_test(estimates, groups, present)))
    return replace(summary, test=("wald", _wald_test(draws, variable, population, groups, present)))


def _without_covariance(_: _Scores, totals: Floats, above: Floats, below: Floats) -> Estimates:
    """The ratios alone, where the classical errors and tests need only the SDs and the counts."""
    with np.errstate(invalid="ignore"):
        return Estimates((above @ totals) / (below @ totals), np.zeros((len(above), len(above))), np.inf)


def _means(values: Floats, population: Population, estimate: _Ratios) -> _DrawSummary:
    members, groups, known = population.members, population.groups, ~np.isnan(values)
    width, centre = members.shape[1], values[known.argmax()] if known.any() else 0.0
    weights, centred = population.weights * known, np.where(known, values - centre, 0)
    weighted = weights * centred
    counts, total, sums, squares = (
        np.bincount(groups, each, width) for each in (known, weights, weighted, weighted * centred)
    )
    scores = _in_cells([(groups, weighted), (groups + width, weights)], 2 * width)
    above, below = np.hstack([members, 0 * members]), np.hstack([0 * members, members])
    estimates = estimate(scores, np.concatenate([sums, total]), above, below)
    with np.errstate(invalid="ignore", divide="ignore"):
        variances = (members @ squares) / (members @ total) - estimates.values**2
    rows = (members @ counts)[:, None]
    return _DrawSummary(
        rows, _sd(variances[:, None], rows), replace(estimates, values=estimates.values + centre)
    )


def _shares(indexes: Floats, levels: int, population: Population, estimate: _Ratios) -> _DrawSummary:
    members, known = population.members, ~np.isnan(indexes)
    cells = population.groups * levels + np.where(known, indexes, 0).astype(np.intp)
    weights, width = population.weights * known, members.shape[1] * levels
    within, whole = np.kron(members, np.eye(levels)), np.kron(members, np.ones((levels, levels)))
    table = within[levels:]
    above, below = np.vstack([within, table]), np.vstack([whole, np.tile(table.sum(axis=0), (len(table), 1))])
    totals, scores = np.bincount(cells, weights, width).astype(float), _in_cells([(cells, weights)], width)
    estimates = estimate(scores, totals, above, below)
    counts = members @ np.bincount(cells, known, width).reshape(-1, levels)
    shares = estimates.values[: counts.size].reshape(counts.shape)
    return _DrawSummary(counts, _sd(shares * (1 - shares), counts.sum(axis=1, keepdims=True)), estimates)


def _in_cells(entries: Sequence[tuple[Ints, Floats]], width: int) -> _Scores:
    """Scores for a run of rows, which are zero but for each entry's value in its cell."""

    def scores(block: slice) -> Floats:
        rows = np.arange(len(entries[0][0][block]))
        matrix = np.zeros((len(rows), width))
        for cells, values in entries:
            matrix[rows, cells[block]] = values[block]
        return matrix

    return scores


def _sd(variances: Floats, rows: Floats) -> Floats:
    """From the weighted mean square, with the factor n / (n − 1) of R's `svyvar`."""
    return np.asarray(np.sqrt(np.maximum(variances, 0) * rows / np.where(rows > 1, rows - 1, np.nan)))


def _classical_test(summary: Summary, groups: Flags, levels: Flags) -> tuple[str, Test]:
    counts = summary.counts[1:][np.ix_(groups, levels)]
    if counts.shape[1] > 1:
        return "pearson", Test.of(*pearson_statistic(counts))
    means, sds = summary.means[1:][groups, 0], summary.sds[1:][groups, 0]
    statistic, df_residual = welch_statistic(means, sds**2, counts[:, 0])
    return "welch", Test.of(statistic * (len(means) - 1), len(means) - 1, df_residual)


def _rao_scott_test(estimates: Estimates, groups: Flags, levels: Flags) -> Test:
    present = np.outer(groups, levels).ravel()
    cells = len(estimates.values) - len(present) + np.flatnonzero(present)
    shares = estimates.values[cells].reshape(groups.sum(), -1)
    statistic, df = rao_scott(shares, estimates.vcov[np.ix_(cells, cells)])
    return Test.of(statistic * df, df, df * estimates.df)


def _wald_test(
    draws: Sequence[_DrawSummary], variable: Described, population: Population, groups: Flags, levels: Flags
) -> Test:
    """That every group has the first one's mean or shares, as `regTermTest` gives it for a regression."""
    used = ~np.isnan(variable.draws[0]) & (population.groups < len(groups))
    design = population.design if used.all() else population.design.take(used)
    df, adjusted = design.model_df(int(groups.sum()))
    own = np.eye(len(groups) + 1)[1:][groups]
    free = np.eye(len(levels))[levels][1:] if len(levels) > 1 else np.ones((1, 1))
    contrasts = np.kron(own[1:] - own[0], free)
    size = contrasts.shape[1]
    differences = [
        Estimates(np.nan_to_num(each.values[:size]), each.vcov[:size, :size], df, adjusted=adjusted)
        for each in (draw.estimates for draw in draws)
    ]
    return pool([each.linear(contrasts) for each in differences], plausible=True).test()
