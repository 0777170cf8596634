"""How far each row moves a regression."""

from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.inference.fit import FULL_LEVERAGE
from surveyml.models.regression import Regression
from surveyml.solvers.matrices import row_blocks


@dataclass(frozen=True)
class Influence:
    """One value per row. Leaving a row out is exact for least squares, and otherwise one Newton step."""

    leverage: Floats
    """Taken as zero beyond two classes."""
    cooks_distance: Floats
    """Zero for a row that a coefficient of its own fits exactly, or that is separated."""
    shift: Floats
    """The row's largest DFBETAS among the watched estimates: how many standard errors it moves one."""
    shifted: Ints
    """Which estimate that is."""


def influence(fit: Regression, errors: Floats, watched: Ints) -> Influence:
    """`errors` are the standard errors of all the estimates."""
    rows, size, inverse = len(fit.rows), len(fit.parameters), np.linalg.inv(fit.information)
    leverage = fit.leverages if fit.family.single_index else np.zeros(rows)
    is_ordinary = (leverage < FULL_LEVERAGE) & ~fit.ruled_out.any(axis=1)
    boost = np.divide(1, 1 - leverage, out=np.zeros(rows), where=is_ordinary)
    spreads = errors[watched]
    in_errors = (fit.transform[watched] / np.where(spreads > 0, spreads, np.inf)[:, None]).T
    distance, shift, shifted = np.zeros(rows), np.zeros(rows), np.zeros(rows, dtype=np.intp)
    for block in row_blocks(rows, size):
        scores = fit.scores(block) * boost[block, None]
        changes = scores @ inverse
        distance[block] = np.einsum("nk,nk->n", changes, scores) / size
        if len(watched):
            shifts = changes @ in_errors
            largest = np.abs(shifts).argmax(axis=1)
            shift[block], shifted[block] = shifts[np.arange(len(shifts)), largest], watched[largest]
    distance /= fit.statistics().get("dispersion", 1)
    if fit.family.least_squares:
        variance = fit.deviance / (rows - size)
        distance /= variance
        if not fit.rows.design_based:
            without_row = (fit.deviance - fit.residuals**2 * boost) / (rows - size - 1)
            shift *= np.sqrt(variance / np.maximum(without_row, 1e-12 * variance))
    return Influence(leverage, distance, shift, shifted)
