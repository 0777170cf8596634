"""A look at each predictor alone against the outcome: does it give the answer away, or hide categories?"""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from surveyml.arrays import Floats, Ints
from surveyml.codebook.survey import Variable
from surveyml.errors import Answer, Note, Question
from surveyml.stats.metrics import auc
from surveyml.study import Study, as_arguments

LEAK_R2 = 0.9
LEAK_RANK_R2 = 0.98
LEAK_AUC = 0.99
_CURVED_R2 = 0.05
"""Even the steepest restatement explains this much as a straight line."""
_MIN_ROWS = 20
_MAX_ROWS = 50_000
_WIDEST_CODES = 10_000


def leak_question(
    variable: Variable, x: Floats, outcome: Variable, y: Floats, study: Study
) -> Question | None:
    """Ask about a predictor that alone all but determines the outcome."""
    x, y = _complete(x, y)
    if len(x) < _MIN_ROWS or np.ptp(x) == 0 or np.ptp(y) == 0:
        return None
    is_factor = variable.kind == "nominal"
    classes = np.unique(y, return_inverse=True)[1]
    if classes.max() == 1:
        score = _group_means(_groups(x), classes[:, None].astype(float))[:, 0] if is_factor else x
        area = auc(classes == 1, score, np.ones(len(x))).value
        found = f"AUC {max(area, 1 - area):.3f}" if abs(area - 0.5) > LEAK_AUC - 0.5 else None
    else:
        if outcome.kind == "nominal":
            common = np.argsort(-np.bincount(classes))[:30]
            indicators = (classes[:, None] == common).astype(float)
            r2 = _explained_by_groups(_groups(x) if is_factor else _bins(x), indicators)
        else:
            r2 = _explained_by_groups(_groups(x), y[:, None]) if is_factor else _explained_by_line(x, y)
        found = f"R² {r2:.2f}" if r2 > LEAK_R2 else None
        if _CURVED_R2 < r2 <= LEAK_R2 and not (is_factor or outcome.kind == "nominal"):
            # A logarithm or any other curved restatement keeps the order of the rows.
            ranks = _explained_by_line(*(pd.Series(values).rank().to_numpy() for values in (x, y)))
            found = f"R² {ranks:.2f} in ranks" if ranks > LEAK_RANK_R2 else None
    if found is None:
        return None
    answers = (
        Answer("If it is derived from the outcome", {"exclude": [variable.name]}),
        Answer("If it is a real predictor", {"predictors": [*(study.predictors or ["*"]), variable.name]}),
    )
    text = f"{variable.name} alone predicts {outcome.name} almost perfectly ({found})."
    return Question("leak", variable.name, text, answers)


def categories_note(variable: Variable, x: Floats, targets: Floats) -> Note | None:
    """Say so where a few unlabelled whole numbers fit clearly better as categories than as a slope."""
    if variable.kind != "numeric":
        return None
    x, targets = _complete(x, targets)
    codes = x - x.min()
    if codes.max() > _WIDEST_CODES or ((whole := codes.astype(np.intp)) != codes).any():
        return None
    counts, centred = np.bincount(whole), targets - targets.mean(axis=0)
    rows, levels, total = len(x), np.count_nonzero(counts), np.vdot(centred, centred)
    if not 3 <= levels <= min(12, rows / 5) or total == 0:
        return None
    sums, codes = np.array([np.bincount(whole, column) for column in centred.T]), codes - codes.mean()
    as_categories = np.sum(sums**2 / np.maximum(counts, 1)) / total
    as_slope = np.sum((codes @ centred) ** 2) / (codes @ codes) / total
    ratio = (as_categories - as_slope) / (levels - 2) / max((1 - as_categories) / (rows - levels), 1e-300)
    if as_categories - as_slope < 0.01 or fdtrc(levels - 2, rows - levels, ratio) > 0.001:
        return None
    text = (
        f"{variable.name} enters as one slope, but alone it fits clearly better as {levels} categories (R² "
        f"{as_categories:.3f} against {as_slope:.3f}). If its numbers are codes: "
        f"{as_arguments({'categorical': [variable.name]})}"
    )
    return Note("better_as_categories", text, variable.name)


def _complete(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The rows where the predictor is known, evenly thinned to as many as a screen needs."""
    if len(x) <= _MAX_ROWS and np.isfinite(x).all():
        return x, y
    known = np.flatnonzero(np.isfinite(x))
    known = known[:: max(-(-len(known) // _MAX_ROWS), 1)]
    return x[known], y[known]


def _groups(x: Floats) -> Ints:
    return np.unique(x, return_inverse=True)[1]


def _bins(x: Floats) -> Ints:
    edges = np.quantile(x, np.linspace(0, 1, min(len(x) // 5, 100)))
    return np.unique(np.searchsorted(edges, x), return_inverse=True)[1]


def _group_means(groups: Ints, targets: Floats) -> Floats:
    sums = np.column_stack([np.bincount(groups, column) for column in targets.T])
    return np.asarray((sums / np.bincount(groups)[:, None])[groups])


def _explained_by_groups(groups: Ints, targets: Floats) -> float:
    """Adjusted R², since many small groups explain anything."""
    within = np.sum((targets - _group_means(groups, targets)) ** 2) / max(len(groups) - groups.max() - 1, 1)
    return float(1 - within / targets.var(axis=0, ddof=1).sum())


def _explained_by_line(x: Floats, y: Floats) -> float:
    x, y = ((centred := values - values.mean()) / np.abs(centred).max() for values in (x, y))
    return float((x @ y) ** 2 / (x @ x) / (y @ y))
