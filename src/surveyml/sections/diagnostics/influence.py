"""Does any one row carry a result?"""

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import listed
from surveyml.models.regression import Regression
from surveyml.models.regression.influence import Influence, influence
from surveyml.sample.sample import Records
from surveyml.sections.diagnostics.check import Check, CheckedModel, points

LARGE_DISTANCE = 1.0
LARGE_SHIFT = 1.0
LARGE_DESIGN_SHIFT = 0.8
"""A design-based error grows with the row's own influence, so that a shift can barely pass 1."""
_CHANCE_SHIFT = 12
"""Over the root of the effective sample size: what the largest shift of a small, clean sample can reach."""
_LISTED = 5
_PLOTTED = 300


def influential_rows(model: CheckedModel) -> Check:
    found = influence(model.fit, model.errors[""].se, _numeric_slopes(model.fit))
    weights = model.rows.weights
    by_chance = _CHANCE_SHIFT * float(np.linalg.norm(weights) / weights.sum())
    limit = max(LARGE_DESIGN_SHIFT if model.rows.design_based else LARGE_SHIFT, by_chance)
    severity = np.maximum(found.cooks_distance / LARGE_DISTANCE, np.abs(found.shift) / limit)
    worst, plotted = _largest(severity, _LISTED), np.sort(_largest(found.cooks_distance, _PLOTTED))
    table, flagged = _table(model, found, worst), int((severity >= 1).sum())
    text = _warning(table[:flagged], flagged) if flagged else "No single row moves the coefficients by much."
    return Check(
        "failed" if flagged else "ok",
        text,
        figures={"largest_cooks_distance": found.cooks_distance.max(), "influential_rows": flagged},
        points=points(model.positions[plotted] + 1.0, found.cooks_distance[plotted]),
        tables={"influential_rows": table},
    )


def _numeric_slopes(fit: Regression) -> Ints:
    """Any row of a rare category moves that category's coefficient, as its wide interval already says."""
    is_numeric = np.array([all(coding.kind != "lookup" for coding in block) for block in fit.basis.blocks])
    return np.flatnonzero(np.append(is_numeric[fit.basis.owners], False)[fit.positions])


def _largest(values: Floats, count: int) -> Ints:
    top = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    return top[np.lexsort((top, -values[top]))]


def _table(model: CheckedModel, found: Influence, rows: Ints) -> Records:
    fit, has_leverage = model.fit, model.fit.family.single_index
    return [
        {
            "row": int(model.positions[row]) + 1,
            "cooks_distance": float(found.cooks_distance[row]),
            "leverage": float(found.leverage[row]) if has_leverage else np.nan,
            "dfbetas": float(found.shift[row] or np.nan),
            "term": fit.basis.headings[fit.positions[found.shifted[row]]].name if found.shift[row] else None,
        }
        for row in rows
    ]


def _warning(worst: Records, count: int) -> str:
    first = worst[0]
    if abs(first["dfbetas"]) >= LARGE_DESIGN_SHIFT:
        effect = f"moves the coefficient of {first['term']} by {abs(first['dfbetas']):,.1f} standard errors"
    else:
        effect = f"has a Cook's distance of {first['cooks_distance']:,.1f}"
    others = [f"row {row['row']}" for row in worst[1:]]
    others += [f"{count - len(worst):,} more"] if count > len(worst) else []
    also = f"; {listed(others)} {'stands' if count == 2 else 'stand'} out too"
    them = "it" if count == 1 else "them"
    return (
        f"Data row {first['row']} alone {effect}{also if count > 1 else ''}. Check {them} for errors, "
        f"and report whether the results hold without {them}."
    )
