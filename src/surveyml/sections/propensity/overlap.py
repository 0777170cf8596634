"""Whether every kind of person in the sample has enough respondents to stand for them."""

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import Note, counted, listed
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.propensity.features import Feature, features_of, product_totals
from surveyml.sections.result import Findings

TIMES_RARER = 5
"""A propensity is low when the overall response rate is this many times as high."""

POOR_SHARE = 0.05
"""Overlap is poor when this share of the sample has a low propensity."""

_BINS = 20
_MIN_ROWS_IN_GROUP = 30


def overlap_findings(schema: Schema, rows: Rows, propensities: Floats, model: str) -> Findings:
    """`propensities` should come from the model that predicts best, since a weak one hides poor overlap."""
    responded, weights = rows.outcome == 1, rows.weights
    floor = float(np.average(responded, weights=weights)) / TIMES_RARER
    low = propensities < floor
    share, respondents = float(np.average(low, weights=weights)), int((low & responded).sum())
    summary = {
        "overlap": "poor" if share >= POOR_SHARE else "adequate",
        "overlap_model": model,
        "low_propensity": floor,
        "low_propensity_share": share,
        "low_propensity_rows": int(low.sum()),
        "low_propensity_respondents": respondents,
    }
    notes = []
    if share >= POOR_SHARE:
        text = (
            f"Poor overlap: {share:.0%} of the sample ({counted(int(low.sum()), 'row')}) has a chance of "
            f"responding under {floor:.1%}, and {respondents:,} of them responded."
            f"{_rarest_group(schema, rows, 2 * floor)} No weights can fully repair this, so estimates will "
            "say little of such people."
        )
        notes.append(Note("poor_overlap", text, caution=True))
    return Findings(summary, {"overlap": _histogram(propensities, rows)}, tuple(notes))


def _histogram(propensities: Floats, rows: Rows) -> Records:
    """The weighted share of respondents, and of nonrespondents, in each range of propensity."""
    edges = np.linspace(0, min(np.ceil(propensities.max() * 10) / 10, 1), _BINS + 1)
    records = []
    for group, own in (("respondents", rows.outcome == 1), ("nonrespondents", rows.outcome == 0)):
        counts, totals = (
            np.histogram(propensities[own], edges, weights=w)[0] for w in (None, rows.weights[own])
        )
        records += [
            {"group": group, "from": low, "to": high, "rows": int(count), "share": total / totals.sum()}
            for low, high, count, total in zip(edges[:-1], edges[1:], counts, totals, strict=True)
        ]
    return records


def _rarest_group(schema: Schema, rows: Rows, ceiling: float) -> str:
    """A sentence on a group that seldom responds: the surest pair of characteristics, narrowed by another."""
    features = features_of(schema, rows, as_groups=True)
    chosen: list[Feature] = []
    for _ in range(2):
        sizes, responses = product_totals(features, rows.values, [(np.ones(len(rows)), 1), (rows.outcome, 1)])
        rates = (responses + 2) / (sizes + 4)
        upper = np.where(
            sizes >= _MIN_ROWS_IN_GROUP, rates + 3 * np.sqrt(rates * (1 - rates) / (sizes + 4)), 2
        )
        # The last place is the constant, so each further characteristic can be made to earn its place.
        cost = np.append(np.full(len(features), 1.15), 1)
        upper *= np.outer(cost, cost)
        places = (upper[-1].argmin(),) if chosen else np.unravel_index(upper.argmin(), upper.shape)
        for place in sorted(set(places) - {len(features)}):
            chosen.append(features[place])
            rows = rows.take(features[place].of(rows.values) == 1)
    if not chosen or rows.outcome.mean() > ceiling:
        return ""
    words = listed([feature.label for feature in chosen])
    return f" Response is rare where {words} ({rows.outcome.sum():,.0f} of {len(rows):,})."
