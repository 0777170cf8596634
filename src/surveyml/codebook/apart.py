"""Numbers that stand apart from the rest of their column. A shape alone only ever raises a question."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Literal

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.files.spelling import spelt_number

SHORT_SCALE = 20
"""The highest answer of a short answer scale."""
MAX_CODES = 8
"""At one end of a column. More values than that are answers."""
GAP_ROWS = 3
"""A gap that lacks fewer rows may be an accident."""
RAGGED_GAP_ROWS = 10
"""The same for the tail of a count or a measurement."""

Pattern = Literal["negative", "high", "near", "heap", "zero", "no gap", "tail", "label", "word"]
"""A "tail" is a value that the answers may well run on to. It counts only if it is a code of its file."""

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


def _step(rising: Floats, split: int) -> float:
    """The widest step among the last values before `rising[split]`."""
    return float(np.diff(rising[max(split - 6, 0) : split]).max(initial=1))


def _rows_in_gap(rising: Floats, rows: Ints, split: int) -> float:
    """The rows that a smooth tail would have put in the gap below `rising[split]`."""
    skipped = (rising[split] - rising[split - 1]) / _step(rising, split) - 1
    return float(skipped * np.sqrt(rows[split - 1] * rows[split]))


def _beyond_a_gap(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """The whole numbers or usual codes at either end, from the first gap that is too wide for the answers."""
    sides: list[tuple[int, Pattern]] = [(1, "high"), (-1, "negative")]
    for sign, pattern in sides:
        rising, rows = sign * values[::sign], counts[::sign]
        for split in range(len(values) - 1, max(len(values) - 1 - MAX_CODES, 0), -1):
            if rising[split] < 10 or (rising[split] % 1 and not is_usual(rising[split])):
                break
            if rising[split] > 1.5 * rising[split - 1] and _is_too_wide(rising, rows, split, sign):
                return dict.fromkeys((sign * rising[split:]).tolist(), pattern)
    return {}


def _is_too_wide(rising: Floats, rows: Ints, split: int, sign: int) -> bool:
    """A gap of many times the answers' range always is. Before usual codes, one wider than their spread."""
    code, top, answers = rising[split], rising[split - 1], np.sort(sign * rising[:split])
    scale = answers[answers >= 0]
    if len(scale) > 1 and lengths_away(sign * code, scale[0], scale[-1]) >= (
        5 if short_scale(scale) else 100
    ):
        return True
    if not all(is_usual(c) or is_aside(c) for c in rising[split:].tolist()) or (split == 1 and top >= 10):
        return False
    median, quartile = rising[np.searchsorted(np.cumsum(rows), rows[:split].sum() * np.array([0.5, 0.75]))]
    # A long tail throws up single outliers.
    spread = 3 * (top - quartile) if rows[split:].max() == 1 else top - median
    return bool(code - top > max(spread, 3 * _step(rising, split)))


def _below_zero(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """A few negative whole numbers. Those that the answers run on to are a tail."""
    below = int(np.searchsorted(values, 0))
    if not 0 < below <= MAX_CODES + 4 or (values[:below] % 1).any():
        return {}
    if below == len(values):
        return dict.fromkeys(values.tolist(), "tail")
    negative, joined = values[below - 1 :: -1].tolist(), 0
    step = 1.5 * np.diff(values[below:][:10]).max(initial=1)
    for above, code in pairwise([0, *negative]):
        lacking = _rows_in_gap(-values[::-1], counts[::-1], len(values) - below + joined)
        if above - code > step and lacking >= (GAP_ROWS if is_usual(code) else RAGGED_GAP_ROWS):
            break
        joined += 1
    if joined and _run_on(values[below - joined :], counts[below - joined :], joined):
        return {code: "tail" if k < joined else "negative" for k, code in enumerate(negative)}
    return {c: "no gap" if c + k == values[below] else "negative" for k, c in enumerate(negative, 1)}


def _run_on(values: Floats, counts: Ints, below: int) -> bool:
    """Whether the first `below` values, which are negative, look like the lower end of the others."""
    depth, top, rows, at_zero = -values[0], values[-1], counts[:below], counts[below]
    if depth >= 0.7 * top and (below > 2 or rows.sum() >= counts.sum() / 10):
        return True  # a two-sided scale
    # Rows pile up at a code, and at zero where the answers stop there.
    if len(values) - below < 4 or max(*rows, at_zero) > 2 + 1.5 * counts[below + 1 : below + 4].max():
        return False
    if depth >= top / 20 and not all(map(is_usual, values[:below].tolist())):
        return True
    # A lone -1 is no tail of a scale, but may be that of a measurement, which thins out at its top too.
    is_measurement = len(values) > 8 and counts[-1] <= max(2, counts.sum() / 100)
    is_smooth = values[below + 2] <= 5 and rows[-1] >= at_zero / 4
    return bool(is_smooth and (is_measurement or (below > 1 and values[below] == 0)))


def _just_above_scale(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """6 to 9 after a gap above a shorter scale. A count, which starts at 0, often skips a number."""
    if not 6 <= values[-1] <= 9 or values[0] > 2:
        return {}
    for split in range(max(int(np.searchsorted(values, 6)), 2), len(values)):
        if (rows := _rows_in_gap(values, counts, split)) > 0 and not (values[split:] % 1).any():
            clear = rows >= (GAP_ROWS if values[0] else RAGGED_GAP_ROWS)
            return dict.fromkeys(values[split:].tolist(), "near" if clear else "tail")
    return {}


def _heaped(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """Many rows at 99 on top of the values, or at 9998 and the like among them, where others have few."""
    if values[-1] < 97 or (nines := np.isin(values, _NINES)).sum() not in range(1, len(values) - 4):
        return {}
    codes, rows, places = values[nines], counts[nines], np.searchsorted(values[~nines], values[nines])
    around = np.array([counts[~nines][max(at - 5, 0) : at + 5].mean() for at in places])
    on_top = (places == len(values) - len(codes)) & ~np.isin(values[~nines][-1] + 1, codes)
    heaped = (rows >= 3) & np.where(on_top, rows > around, (codes > 9000) & (rows > 3 * around))
    return dict.fromkeys(codes[heaped | (on_top & heaped.any())].tolist(), "heap")


def _lone_zero(values: Floats, counts: Ints) -> dict[float, Pattern]:
    """A zero far below a measurement such as height. Where many have it, it may well mean none."""
    if values[0] != 0 or len(values) <= 12:
        return {}
    low, high = values[1:][np.searchsorted(np.cumsum(counts[1:]), counts[1:].sum() * np.array([0.25, 0.75]))]
    spreads = 2 if counts[0] < counts.sum() / 5 else 10
    return {0.0: "zero"} if values[1] > low / 3 and low > spreads * (high - low) else {}


SHAPES: list[Callable[[Floats, Ints], dict[float, Pattern]]] = [
    _beyond_a_gap,
    _just_above_scale,
    _below_zero,
    _heaped,
    _lone_zero,
]
