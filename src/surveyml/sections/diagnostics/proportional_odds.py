"""Does each term have one effect at every cut point? Compare binary logits at the cuts, as Brant did."""

import numpy as np
from scipy.linalg import block_diag

from surveyml.arrays import Floats, Ints
from surveyml.errors import listed
from surveyml.inference.wald import Test, wald_statistic
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.compute import as_row
from surveyml.sections.diagnostics.check import Check, CheckedModel, Status, gravest, judged, points
from surveyml.solvers.logit import Logit
from surveyml.solvers.newton import Evaluation, maximise

LARGE_DIFFERENCE = 0.25
"""In log odds, per standard deviation of the column."""
_SMALLEST_SIDE = 0.05
_MAX_CUTS = 4
_MAX_PANELS = 6


def proportional_odds(model: CheckedModel) -> Check:
    fit, splits = model.fit, _splits(model)
    if len(splits) < 2 or not fit.kept.any():
        return Check("unchecked", "Too few cut points have enough rows on both sides to be compared.")
    estimates, covariance = _joint(model, list(splits.values()))
    places = np.arange(len(estimates)).reshape(len(splits), -1)[:, 1:]
    owners = fit.basis.owners[fit.kept]
    table: Records = []
    headings = [heading for heading, kept in zip(fit.basis.headings, fit.kept, strict=True) if kept]
    ranges = np.ptp(estimates[places], axis=0) * fit.columns.spreads[1:]
    for owner in (terms := np.unique(owners)):
        own = np.flatnonzero(owners == owner)
        test = _equal_across(places[:, own], estimates, covariance, model.errors[""].df)
        status = judged(test.p * len(terms), ranges[own].max() >= LARGE_DIFFERENCE)
        words = {"term": headings[own[0]].term, "label": headings[own[0]].label}
        table.append(words | as_row(test) | {"difference": float(ranges[own].max()), "status": status})
    plotted: Records = []
    for column in np.argsort(-ranges)[:_MAX_PANELS]:
        at, heading = places[:, column], headings[column]
        panel = ": ".join(filter(None, [heading.label, heading.level]))
        plotted += points(np.array(list(splits)), estimates[at], 1.96 * np.diag(covariance)[at] ** 0.5, panel)
    status = gravest(row["status"] for row in table)
    text = _text(status, listed([row["term"] for row in table if row["status"] == status]))
    return Check(status, text, points=plotted, tables={"proportional_odds": table})


def _splits(model: CheckedModel) -> dict[float, tuple[Logit, Evaluation]]:
    """Binary logits for being above each of a few well-spread cuts, by the share of rows below the cut."""
    rows, fit = model.rows, model.fit
    below = np.cumsum(np.bincount(rows.outcome.astype(np.intp), rows.weights)) / rows.weights.sum()
    cuts = [level for level in fit.classes if _SMALLEST_SIDE <= below[level] <= 1 - _SMALLEST_SIDE]
    if len(cuts) > _MAX_CUTS:
        cuts = [cuts[round(place)] for place in np.linspace(0, len(cuts) - 1, _MAX_CUTS)]
    logits = {
        cut: Logit(fit.columns.matrix, (rows.outcome > cut).astype(np.intp), rows.weights) for cut in cuts
    }
    found = {cut: maximise(logit) for cut, logit in logits.items()}
    return {
        float(below[cut]): (logits[cut], point)
        for cut, point in found.items()
        if isinstance(point, Evaluation)
    }


def _joint(model: CheckedModel, splits: list[tuple[Logit, Evaluation]]) -> tuple[Floats, Floats]:
    """All the logits' estimates in their own units, and their joint sandwich covariance."""
    transform = model.fit.columns.transform

    def scores(block: slice) -> Floats:
        return np.hstack([logit.take(block).scores(point.parameters) for logit, point in splits])

    bread = block_diag(*(transform @ np.linalg.inv(point.information) for _, point in splits))
    estimates = np.concatenate([transform @ point.parameters for _, point in splits])
    return estimates, bread @ model.rows.design.covariance_of(scores, len(bread)) @ bread.T


def _equal_across(places: Ints, estimates: Floats, covariance: Floats, df: float) -> Test:
    contrasts = np.kron(np.diff(np.eye(len(places)), axis=0), np.eye(places.shape[1]))
    own = covariance[np.ix_(places.ravel(), places.ravel())]
    statistic = wald_statistic(contrasts @ estimates[places.ravel()], contrasts @ own @ contrasts.T)
    return Test.of(statistic, len(contrasts), df)


def _text(status: Status, terms: str) -> str:
    return {
        "failed": f"One odds ratio does not describe {terms}: the effect differs from one cut point to "
        "another. Compare the multinomial logit (the outcome in --categorical, without --ordered).",
        "minor": f"The effect of {terms} differs detectably between cut points, but too little to matter.",
        "unchecked": "There are too few sampling units to compare the cut points.",
    }.get(status, "No term's effect clearly differs from one cut point to another.")
