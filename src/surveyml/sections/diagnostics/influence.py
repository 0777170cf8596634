"""Does any one row carry a result?"""

import math

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import listed
from surveyml.models.regression import Regression
from surveyml.models.regression.influence import Influence, influence
from surveyml.sample.sample import Records
from surveyml.sections.diagnostics.check import Check, CheckedModel

LARGE_DISTANCE = 1.0
LARGE_SHIFT = 1.0
LARGE_DESIGN_SHIFT = 0.8
"""A design-based error grows with the row's own influence, so that a shift can barely pass 1."""
_CHANCE_SHIFT = 12
"""Over the root of the effective sample size: what the largest shift of a small, clean sample can reach."""
_LISTED = 5


def influential_rows(model: CheckedModel) -> Check:
    found = influence(model.fit, model.errors[""].se, _numeric_slopes(model.fit))
    weights = model.rows.weights
    by_chance = _CHANCE_SHIFT * float(np.linalg.norm(weights) / weights.sum())
    limit = max(LARGE_DESIGN_SHIFT if model.rows.design_based else LARGE_SHIFT, by_chance)
    severity = np.maximum(found.cooks_distance / LARGE_DISTANCE, np.abs(found.shift) / limit)
    flagged = int((severity >= 1).sum())
    table = _table(model, found, _largest(severity, _LISTED if model.with_rows else min(flagged, _LISTED)))
    text = _warning(table[:flagged], flagged) if flagged else "No single row moves the coefficients by much."
    largest = float(found.cooks_distance.max())
    if not model.with_rows:
        # Beside a row's number, its distance and leverage would give away its residual and its values.
        table = [row | dict.fromkeys(("cooks_distance", "leverage", "dfbetas"), np.nan) for row in table]
        largest = _one_digit(largest)
    figures = {"largest_cooks_distance": largest, "influential_rows": flagged}
    return Check("failed" if flagged else "ok", text, figures=figures, tables={"influential_rows": table})


def _one_digit(value: float) -> float:
    return round(value, -math.floor(math.log10(value))) if value > 0 else value


def _numeric_slopes(fit: Regression) -> Ints:
    """Any row of a rare category moves that category's coefficient, as its wide interval already says."""
    has_no_levels = np.array([all(coding.kind != "lookup" for coding in block) for block in fit.basis.blocks])
    return np.flatnonzero(np.append(has_no_levels[fit.basis.owners], False)[fit.positions])


def _largest(values: Floats, count: int) -> Ints:
    top = np.argpartition(-values, max(min(count, len(values)) - 1, 0))[:count]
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
        shift = _one_digit(abs(first["dfbetas"]))
        effect = f"moves the coefficient of {first['term']} by about {shift:,g} times its standard error"
    else:
        effect = f"has a Cook's distance of about {_one_digit(first['cooks_distance']):,g}"
    others = [f"row {row['row']}" for row in worst[1:]]
    others += [f"{count - len(worst):,} more"] if count > len(worst) else []
    also = f"; {listed(others)} {'stands' if count == 2 else 'stand'} out too"
    them = "it" if count == 1 else "them"
    return (
        f"Data row {first['row']} alone {effect}{also if count > 1 else ''}. Check {them} for errors, "
        f"and report whether the results hold without {them}."
    )
