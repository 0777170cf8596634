"""Numbers that stand apart from the rest of their column. A shape alone only ever raises a question."""

import re
from collections.abc import Callable
from typing import Literal

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.files.spelling import spelt_number

SHORT_SCALE = 20
"""The highest answer of a short answer scale."""
MAX_CODES = 8
"""At one end of a column. More values than that are a tail."""

Pattern = Literal["negative", "high", "near", "heap", "zero", "no gap", "label", "word"]

_MISSING = re.compile(r"66+|77+|88+|9+[7-9]|99+\.9+")
_NINES = [10**digits - less for digits in range(2, 10) for less in (1, 2, 3)]
_ASIDE = re.compile(r"9+[1-6]|99+0|(\d)\1\1+|55")


def is_usual(code: float) -> bool:
    """Whether survey files often use a number for no answer: 77, 98, 999, -1, -99."""
    return bool(_MISSING.fullmatch(spelt_number(abs(code)))) or (-9 <= code <= -1 and code % 1 == 0)


def is_aside(code: float) -> bool:
    """Whether they often use it for an answer such as "other" or "never": 55, 95, 111."""
    return code > 0 and not is_usual(code) and bool(_ASIDE.fullmatch(spelt_number(code)))


def standing_apart(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """The values that stand apart, from a column's distinct values in rising order and their counts."""
    found: dict[float, Pattern] = {}
    kept = np.isfinite(values)
    while kept.sum() > 1:
        rest, rows = values[kept], counts[kept]
        new = next(filter(None, (shape(rest, rows) for shape in SHAPES)), None)
        if new is None:
            break
        found |= new
        kept &= ~np.isin(values, list(new))
    return found


def short_scale(values: Floats) -> bool:
    """Whether distinct values are whole numbers that fill most of a short range near zero."""
    if not 1 < len(values) <= 2 * SHORT_SCALE + 1 or (values % 1).any() or values[0] > 2:
        return False
    return bool(max(-values[0], values[-1]) <= SHORT_SCALE and len(values) > (values[-1] - values[0]) / 2)


def lengths_away(code: float, low: float, high: float) -> float:
    """How far a number lies outside a scale, in lengths of the scale. Yes and no count as five steps."""
    return max(low - code, code - high) / max(high - low, 4)


def _far_from_scale(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """Any whole number at five lengths from a short scale."""
    is_near = np.abs(values) <= SHORT_SCALE
    if not 0 < (~is_near).sum() <= MAX_CODES or not short_scale(scale := values[is_near & (values >= 0)]):
        return {}
    others = values[~is_near].tolist()
    far = [code for code in others if code % 1 == 0 and lengths_away(code, scale[0], scale[-1]) >= 5]
    if any(code > 0 and not (code in far or is_usual(code) or is_aside(code)) for code in others):
        return {}
    return {code: "negative" if code < 0 else "high" for code in far}


def _beyond_a_gap(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """Usual codes beyond a gap that is wide for the size, the spread and the steps of the values."""
    sides: list[tuple[int, Pattern]] = [(1, "high"), (-1, "negative")]
    for sign, pattern in sides:
        rising, rows = sign * values[::sign], counts[::sign]
        for split in range(len(values) - 1, max(len(values) - 1 - MAX_CODES, 0), -1):
            code, top = rising[split], rising[split - 1]
            if code < 10 or not (is_usual(code) or is_aside(code)):
                break
            steps = np.diff(rising[max(split - 6, 0) : split])
            median, quartile = rising[
                np.searchsorted(np.cumsum(rows), rows[:split].sum() * np.array([0.5, 0.75]))
            ]
            # A long tail throws up single outliers.
            spread = 3 * (top - quartile) if rows[split:].max() == 1 else top - median
            clear = code - top > max(top / 2, spread, 3 * steps.max(initial=1))
            if clear and (split > 1 or top < 10):
                return dict.fromkeys((sign * rising[split:]).tolist(), pattern)
    return {}


def _below_zero(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """A few negative whole numbers, unless the answers run on below zero."""
    negative, answers = values[values < 0][::-1], values[values >= 0]
    if not 0 < len(negative) <= MAX_CODES + 4 or not len(answers) or (negative % 1).any():
        return {}
    step = 1.5 * np.diff(answers[:10]).max(initial=1)
    joined = int(np.cumprod(-np.diff(negative, prepend=0) <= step).sum())
    depth, share = (
        -negative[joined - 1] if joined else 0,
        counts[values < 0][::-1][:joined].sum() / counts.sum(),
    )
    mirrored = depth >= 0.7 * answers[-1] and (share >= 0.1 or joined > 2)
    if mirrored or (joined > 3 and answers[0] <= step and depth >= answers[-1] / 20 and depth != 9):
        return dict.fromkeys(negative[joined:].tolist(), "negative") if len(negative) - joined < 5 else {}
    touching = joined if answers[0] == 0 and (answers[-1] <= SHORT_SCALE or depth == joined) else 0
    return {code: "no gap" if k < touching else "negative" for k, code in enumerate(negative.tolist())}


def _just_above_scale(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """6 to 9 after a gap above a shorter scale."""
    if not 6 <= values[-1] <= 9:
        return {}
    for split in range(max(int(np.searchsorted(values, 6)), 2), len(values)):
        gap, codes = values[split] - values[split - 1], values[split:]
        if gap > max(np.diff(values[:split]).max(), 1) and values[0] <= 2 and not (codes % 1).any():
            # A count thins out towards its top, where it may well skip a number.
            thins = counts[split:].max() <= counts[split - 1] <= 0.03 * counts.sum()
            if not (thins and gap == 2 and (values[0] == 0 or values[split - 1] > 5)):
                return dict.fromkeys(codes.tolist(), "no gap" if thins and values[0] == 0 else "near")
    return {}


def _heaped(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """Many rows at 99 on top of the values, or at 9998 and the like among them, where others have few."""
    nines = np.isin(np.abs(values), _NINES)
    if (~nines).sum() < 5 or not nines.any():
        return {}
    codes, rows, places = values[nines], counts[nines], np.searchsorted(values[~nines], values[nines])
    around = np.array([counts[~nines][max(at - 5, 0) : at + 5].mean() for at in places])
    on_top = (places == len(values) - len(codes)) & ~np.isin(values[~nines][-1] + 1, codes)
    heaped = (rows >= 3) & np.where(on_top, rows > around, (np.abs(codes) > 9000) & (rows > 3 * around))
    return dict.fromkeys(codes[heaped | (on_top & heaped.any())].tolist(), "heap")


def _lone_zero(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """A zero far below a measurement that is never near it, such as a year of birth."""
    if values[0] != 0 or len(values) <= 12:
        return {}
    quartile = values[1:][np.searchsorted(np.cumsum(counts[1:]), counts[1:].sum() / 4)]
    clear = values[1] > max(quartile - values[1], 4 * np.median(np.diff(values[1:13])))
    return {0.0: "zero"} if clear else {}


SHAPES: list[Callable[[Floats, Ints], dict[float, Pattern]]] = [
    _far_from_scale,
    _beyond_a_gap,
    _below_zero,
    _just_above_scale,
    _heaped,
    _lone_zero,
]
