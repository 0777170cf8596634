"""Negative numbers: codes beside a scale or count, but answers on a two-sided scale or in a lower tail."""

import re

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.codebook.conventions import (
    CERTAIN_RATIO,
    NOTHING,
    Found,
    Verdict,
    all_whole,
    is_conventional,
)
from surveyml.codebook.usable import name_words

LARGEST_COUNT = 1000
"""Whole numbers that run higher are amounts, such as money, which can be negative."""
LONGEST_SCALE = 12

_SIGNED = re.compile(
    r"\b(temp|temperature|celsius|(?<!climate )change"
    r"|diff|difference|delta|gain|loss|growth|profit|balance|cent(er|r)ed)\b"
)


def negative_codes(values: Floats, counts: Ints, name: str) -> Found:
    """-1 to -9, -99 and the like, unless the column's answers run below zero."""
    negative, answers = values[values < 0], values[values >= 0]
    if not len(negative) or not is_conventional(negative[0]):
        return NOTHING
    continuous = not all_whole(values) or values[-1] > LARGEST_COUNT
    far = 0
    while far < len(negative) and negative[far] < -9 and is_conventional(negative[far]):
        far += 1
    if 0 < far < len(values) and -negative[far - 1] >= CERTAIN_RATIO * max(-values[far], 1):
        return negative[:far].tolist(), "doubtful" if continuous else "certain"
    if not len(answers) or not all(map(is_conventional, negative)):
        return NOTHING
    if not continuous and (found := _on_two_sided_scale(negative, answers, counts)):
        return found
    if _continue_the_answers(values, counts):
        signed = bool(_SIGNED.search(name_words(name)))
        if _thin_out(values, counts) or (signed and (continuous or answers[-1] > LONGEST_SCALE)):
            return negative.tolist(), _verdict_on_tail(negative, answers, signed)
    # A long run down from zero is no more like a list of codes than like the answers.
    unbroken = answers[0] == 0 and len(negative) == -negative[0]
    unclear = continuous or (unbroken and (len(negative) > 2 or answers[-1] <= len(negative) + 2))
    return negative.tolist(), "doubtful" if unclear else "certain"


def _on_two_sided_scale(negative: Floats, answers: Floats, counts: Ints) -> Found | None:
    """What is still in doubt if the negative values mirror the positive ones; None if they do not."""
    run = int((negative[::-1] == -np.arange(1, len(negative) + 1)).sum())
    top, depth, zero = answers[-1], -negative[0], answers[0] == 0
    mirrored = negative.tolist() == (-answers[answers > 0][::-1]).tolist()
    if depth == top and (len(negative) > depth / 2 or mirrored):
        # Each is also a yes or no question with codes: -2, -1, 1, 2, and -1, 0, 1 with a rare -1.
        yes_or_no = (run == 2 == top and not zero) or (top == 1 and zero and counts[0] < counts[1:].min() / 5)
        return (negative.tolist(), "doubtful") if yes_or_no else NOTHING
    if run and (run >= top or (zero and run > 1 and run == top - 1)):
        return negative[:-run].tolist(), "doubtful"
    return None


def _continue_the_answers(values: Floats, counts: Ints) -> bool:
    """Whether the steps down from the lowest answer are no longer than chance leaves in a tail."""
    first = int((values < 0).sum())
    if values[first] >= (1 if values[-1] <= LONGEST_SCALE else 10):  # a scale from 1, or the ages of adults
        return False
    steps, spread = np.diff(values[: first + 1]), float(np.cov(values, fweights=counts)) ** 0.5
    # Only a stray row or two lies beyond a gap.
    return bool((steps <= np.where(counts[:first] > 2, 3, max(2, 2 * spread))).all())


def _thin_out(values: Floats, counts: Ints) -> bool:
    """Whether the rows dwindle towards zero and go on dwindling below it. Counts pile up at zero instead."""
    answered = values >= 0
    # Narrow bands see a short slope, and wide ones see through the noise of a small sample.
    narrow, wide = (max(1, values[-1] // parts) for parts in (8, 4))
    bands = [np.bincount((values[answered] // w).astype(np.intp), counts[answered]) for w in (narrow, wide)]
    mirror = counts[answered & (values < max(narrow, -values[0]))].sum()
    towards = any(rows[0] < (0.75 if values[0] > -3 else 1) * rows.max() for rows in bands)
    return towards and counts[~answered].sum() <= (mirror + 2 if narrow == 1 else 2 * mirror + 4)


def _verdict_on_tail(negative: Floats, answers: Floats, signed: bool) -> Verdict:
    """Many values under a long range are data, as frosts are. A few could as well be codes."""
    if answers[-1] == 10 and len(negative) <= 2:  # the usual scale from 0 to 10
        return "doubtful" if signed else "certain"
    plain = len(negative) > 4 and negative[0] > -8 and LONGEST_SCALE < answers[-1] <= -10 * negative[0]
    return "spared" if plain or signed else "doubtful"
