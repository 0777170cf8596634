"""How variables go together: tests of differences between groups, and correlations."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.solvers.matrices import row_blocks


def pearson_statistic(table: Floats) -> tuple[float, int]:
    """Pearson's chi-squared for a two-way table with no empty row or column, and its degrees of freedom."""
    expected = expected_counts(table)
    return float(((table - expected) ** 2 / expected).sum()), (table.shape[0] - 1) * (table.shape[1] - 1)


def expected_counts(table: Floats) -> Floats:
    return np.asarray(np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum())


def rao_scott(shares: Floats, covariance: Floats) -> tuple[float, float]:
    """Pearson's test with the second-order correction of Rao and Scott (1984), as in R's `svychisq`.

    `shares` is a two-way table that sums to 1, and `covariance` is that of its cells, row by row. Gives F and
    its numerator degrees of freedom; those of the denominator are these times the design's.
    """
    interactions = np.kron(*(np.vstack([-np.ones(size - 1), np.eye(size - 1)]) for size in shares.shape))
    inverse = np.divide(1, shares.ravel(), out=np.zeros(shares.size), where=shares.ravel() > 0)
    scaled = interactions * inverse[:, None]
    design_effects = np.linalg.lstsq(interactions.T @ scaled, scaled.T @ covariance @ scaled)[0]
    if (total := np.trace(design_effects)) <= 0:
        return np.nan, np.nan
    return pearson_statistic(shares)[0] / total, total**2 / np.trace(design_effects @ design_effects)


def welch_statistic(means: Floats, variances: Floats, sizes: Floats) -> tuple[float, float]:
    """Welch's (1951) F for equal means with unequal variances, and its denominator degrees of freedom.

    With two groups it is the square of Welch's t. Both are NaN if a group does not vary.
    """
    if not (variances > 0).all():
        return np.nan, np.nan
    groups, precisions = len(means), sizes / variances
    between = precisions @ (means - np.average(means, weights=precisions)) ** 2 / (groups - 1)
    spread = ((1 - precisions / precisions.sum()) ** 2 / (sizes - 1)).sum() / (groups**2 - 1)
    return float(between / (1 + 2 * (groups - 2) * spread)), float(1 / (3 * spread))


def pairwise_correlations(columns: list[Floats], weights: Floats) -> tuple[Floats, Floats]:
    """The weighted correlation of each two columns over the rows that have both, and the number of those.

    A correlation is NaN where either column is constant in those rows.
    """
    centres = [np.nanmean(column) for column in columns]
    rows, total, sums, squares, products = np.zeros((5, len(columns), len(columns)))
    for block in row_blocks(len(weights), len(columns)):
        values = np.array([column[block] - centre for column, centre in zip(columns, centres, strict=True)])
        gaps = np.isnan(values)
        values[gaps] = 0
        # Without gaps every pair has the same rows, so one row of ones stands for them all.
        known = 1.0 - gaps if gaps.any() else np.ones((1, values.shape[1]))
        weighted = values * weights[block]
        rows += known @ known.T
        total += known * weights[block] @ known.T
        sums += weighted @ known.T
        squares += weighted * values @ known.T
        products += weighted @ values.T
    with np.errstate(invalid="ignore", divide="ignore"):
        variations = squares - sums**2 / total
        spreads = np.sqrt(np.where(variations > 1e-12 * squares, variations, np.nan))
        return np.clip((products - sums * sums.T / total) / spreads / spreads.T, -1, 1), rows
