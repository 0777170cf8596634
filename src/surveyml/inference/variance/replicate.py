"""The variance from replicate weights: refit under each, and sum the squared changes from the full sample.

All the replicates are refitted together. Each starts from the full sample's estimates and keeps the
information that it has there, so that a step needs only gradients, and one pass over the rows gives them all.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.errors import FitError, Note
from surveyml.inference.estimates import Estimates
from surveyml.inference.fit import LikelihoodFit
from surveyml.inference.variance.taylor import taylor
from surveyml.solvers.matrices import row_blocks
from surveyml.solvers.newton import Evaluation, RowSum, maximise
from surveyml.stats.replicates import ReplicateDesign

_CONVERGED = 1e-13
"""The squared length of a replicate's last step, over that of the mean first step."""
_SLOWEST = 0.25
_MIN_INFORMATION = 1e-8
"""A replicate cannot estimate a coefficient of which it has less than this share of the information."""


@dataclass(frozen=True)
class Replicated(Estimates):
    deviations: Floats
    """Replicates × the fit's parameters: their changes, scaled so that their cross-product is `vcov`."""


def replicate(fit: LikelihoodFit) -> Estimates:
    design = fit.rows.design
    assert isinstance(design, ReplicateDesign)
    if fit.separation is not None or not len(fit.parameters):
        return taylor(fit)
    parameters, solved = _refit_together(fit, design)
    for number in np.flatnonzero(~solved).tolist():
        with suppress(FitError):
            point = maximise(_reweighted(fit, design, number), fit.parameters)
            if isinstance(point, Evaluation) and _is_estimable(fit, point.information):
                parameters[number], solved[number] = point.parameters, True
    changes, failed, notes = parameters - fit.parameters, np.flatnonzero(~solved), []
    if len(failed):
        gradients = design.deviations(fit.scores())[failed] / np.sqrt(design.scale)
        changes[failed] = np.linalg.solve(fit.information, gradients.T).T
        text = (
            f"{len(failed):,} of the {len(solved):,} replicates have no estimate of some coefficient, as "
            "when a category or an event lies in few sampling units, so a linear approximation stands in. "
            "Such a coefficient's standard error is unreliable; merge rare categories."
        )
        notes.append(Note("replicates_failed", text, caution=True))
    deviations = changes * np.sqrt(design.scale)
    found = fit.design_estimates(deviations.T @ deviations)
    return Replicated(
        found.values, found.vcov, found.df, deviations, adjusted=found.adjusted, notes=tuple(notes)
    )


def _refit_together(fit: LikelihoodFit, design: ReplicateDesign) -> tuple[Floats, Flags]:
    """Replicates × parameters, and which of them converged. A slow replicate is given up."""
    informations = _informations(fit, design)
    active = np.flatnonzero([_is_estimable(fit, information) for information in informations])
    informations[active] = np.linalg.inv(informations[active])
    parameters, lengths = np.tile(fit.parameters, (design.count, 1)), np.full(design.count, np.inf)
    enough = 0.0
    while active.size:
        with np.errstate(all="ignore"):
            gradients = _gradients(fit, design, parameters[active], active)
            steps = np.einsum("rjk,rk->rj", informations[active], gradients)
            latest = (steps * gradients).sum(axis=1)
        parameters[active] += steps
        enough = enough or _CONVERGED * float(latest.mean())
        going = (latest > enough) & (latest < _SLOWEST * lengths[active])
        lengths[active], active = latest, active[going]
    return parameters, lengths <= enough


def _informations(fit: LikelihoodFit, design: ReplicateDesign) -> Floats:
    """Each replicate's at the full sample's estimates. With a single index, one product gives them all."""
    if not fit.family.single_index:
        each = (_reweighted(fit, design, number) for number in range(design.count))
        return np.array([likelihood.at(fit.parameters).information for likelihood in each])
    weights, size = fit.rows.weights * fit.family.curvature(fit.likelihood, fit.fitted), len(fit.parameters)
    first, second = np.triu_indices(size)
    upper, informations = np.zeros((len(first), design.count)), np.empty((design.count, size, size))
    for block in row_blocks(len(weights), design.count):
        columns = fit.likelihood.matrix[block].T
        upper += columns[first] * columns[second] @ (design.factors(block) * weights[block]).T
    informations[:, first, second] = informations[:, second, first] = upper.T
    return informations


def _reweighted(fit: LikelihoodFit, design: ReplicateDesign, number: int) -> RowSum:
    """The likelihood under one replicate. The rare negative weights of some files count as zero here."""
    factors = np.maximum(design.all_factors[number, design.places], 0)
    return replace(fit.likelihood, weights=fit.likelihood.weights * factors)


def _gradients(fit: LikelihoodFit, design: ReplicateDesign, parameters: Floats, numbers: Ints) -> Floats:
    total = np.zeros_like(parameters)
    for block in row_blocks(len(fit.rows), len(numbers)):
        total += fit.likelihood.take(block).gradients(parameters, design.factors(block)[numbers])
    return total


def _is_estimable(fit: LikelihoodFit, information: Floats) -> bool:
    try:
        np.linalg.cholesky(information - _MIN_INFORMATION * fit.information)
    except np.linalg.LinAlgError:
        return False
    return True
