"""Numbers that stand apart from the rest of their column. A shape alone only ever raises a question."""

import re
from functools import lru_cache

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.files.spelling import spelt_number

SHORT_SCALE = 20
"""The highest answer of a short answer scale."""
MAX_CODES = 12
"""At one end of a column. More values than that are answers."""
MIN_ROWS = 3
"""A gap that lacks fewer rows, or a heap of fewer, may be an accident."""
_NINES = [10**digits - less for digits in range(2, 10) for less in (1, 2, 3)]


def is_usual(code: float) -> bool:
    """Whether survey files often use a number for no answer: 77, 98, 999, -1, -99."""
    return bool(re.fullmatch(r"-[1-9]|-?(66+|77+|88+|9+[7-9]|99+\.9+)", spelt_number(code)))


def is_aside(code: float) -> bool:
    """Whether they often use it for an answer such as "other" or "never": 55, 95, 111."""
    return bool(re.fullmatch(r"9+[1-6]|99+0|55|([1-5])\1\1+", spelt_number(code)))


@lru_cache(maxsize=1024)
def may_be_code(number: float) -> bool:
    return number in (6, 7, 8, 9) or is_usual(number) or is_aside(number)


def short_scale(values: Floats) -> bool:
    """Whether distinct values are whole numbers that fill most of a short range near zero."""
    is_short = len(values) > 1 and -SHORT_SCALE <= values[0] <= 2 and values[-1] <= SHORT_SCALE
    return bool(is_short and len(values) > (values[-1] - values[0]) / 2 and not (values % 1).any())


def lengths_away(code: float, low: float, high: float) -> float:
    """How far a number lies outside a scale, in lengths of the scale. Yes and no count as five steps."""
    return max(low - code, code - high) / max(high - low, 4)


def standing_apart(values: Floats, counts: Ints) -> list[float]:
    """The values that stand apart, from a column's distinct values in rising order and their counts."""
    found, rest = list[float](), np.isfinite(values)
    while rest.sum() > 1 and (new := next(filter(None, (s(values[rest], counts[rest]) for s in SHAPES)), [])):
        found += new
        rest &= ~np.isin(values, new)
    return found


def _rows_in_gap(rising: Floats, rows: Ints, split: int, is_ragged: bool = True) -> float:
    """The rows that a smooth tail would have put in the gap below `rising[split]`."""
    steps = np.diff(rising[max(split - 6, 0) : split])
    step = steps.max(initial=1) if is_ragged else max(min(steps, default=1), 1)
    skipped = round((rising[split] - rising[split - 1]) / step) - 1
    return float(skipped * np.sqrt(rows[split - 1] * rows[split]))


def _beyond_a_gap(values: Floats, counts: Ints) -> list[float]:
    """The values at either end that lie very far out, or that look like codes and follow a gap."""
    for sign in (1, -1):
        rising, rows, are_codes = sign * values[::sign], counts[::sign], True
        for split in range(len(values) - 1, 0, -1)[:MAX_CODES]:
            code, top = rising[split], rising[split - 1]
            if code < (6 if split > 1 else 10) or (code % 1 and not is_usual(code)):
                break
            answers, are_codes = (sign * rising[:split])[::sign], are_codes and may_be_code(code)
            scale = answers[answers >= 0] if code > 2 * top else answers[:0]
            away = lengths_away(sign * code, scale[0], scale[-1]) if len(scale) > 1 else 0
            is_gap = are_codes and _rows_in_gap(rising, rows, split, code > 9 or sign < 0) >= MIN_ROWS
            if is_gap and rows[split:].max() < MIN_ROWS and (code > 9 or values[0] <= 0):
                # A long tail throws up single outliers, and a count, which starts at 0, often skips a number.
                quartile = rising[np.searchsorted(np.cumsum(rows), 0.75 * rows[:split].sum())]
                is_gap = code - top > 3 * (top - quartile)
            if is_gap or away >= (5 if short_scale(scale) else 100):
                return list((sign * rising[split:]).tolist())
    return []


def _below_zero(values: Floats, counts: Ints) -> list[float]:
    """A few negative whole numbers, unless they are one side of a scale or the thin tail of a measurement."""
    negative, below = values[values < 0], int((values < 0).sum())
    if not 0 < below < min(MAX_CODES + 1, len(values)) or (negative % 1).any():
        return []
    if _rows_in_gap(-values[::-1], counts[::-1], len(values) - below) >= MIN_ROWS:
        are_answers = np.array_equal(values, -values[::-1]) and counts[:below].sum() > counts.sum() / 10
    else:
        # Rows pile up at a code, and at zero where the answers stop there. A measurement has two thin ends.
        is_thin = counts[: below + 1].max() <= 2 + 1.5 * counts[below + 1 : below + 4].max(initial=0)
        is_measurement = len(values) > MAX_CODES and counts[-1] <= max(2, counts.sum() / 100)
        are_answers = -values[0] > values[-1] / 2 or (is_thin and is_measurement)
    return [] if are_answers else list(negative.tolist())


def _heaped(values: Floats, counts: Ints) -> list[float]:
    """Far more rows than the numbers below have, at 99 on top of the values or at 9998 among them."""
    is_on_top = values[-1] in _NINES and values[-1] - 3 not in values
    nines = np.isin(values, _NINES) & (values > min(9000, values[-1] - 3 if is_on_top else np.inf))
    nearby = [counts[(values > code - 10) & (values <= code - 3)].sum() for code in values[nines]]
    return list(values[nines][counts[nines] >= MIN_ROWS + np.array(nearby) / 2].tolist())


def _lone_zero(values: Floats, counts: Ints) -> list[float]:
    """A zero far below a measurement such as height. Where many have it, it may well mean none."""
    if values[0] != 0 or len(values) <= MAX_CODES:
        return []
    low, high = values[1:][np.searchsorted(np.cumsum(counts[1:]), counts[1:].sum() * np.array([0.25, 0.75]))]
    spreads = 2 if counts[0] < counts.sum() / 5 else 10
    return [0.0] if values[1] > low / 3 and low > spreads * (high - low) else []


SHAPES = [_beyond_a_gap, _below_zero, _heaped, _lone_zero]
