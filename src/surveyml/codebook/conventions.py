"""The numbers that survey files use for something other than an answer, and how sure a rule is of them."""

import re
from typing import Literal

from surveyml.arrays import Floats
from surveyml.files.spelling import spelt_number

CERTAIN_RATIO = 5.0
SUSPECT_RATIO = 1.5
SHORT_SCALE = 20
"""The highest answer of a short answer scale."""

_MISSING = re.compile(r"66+|77+|88+|9+[6-9]|55+|99+\.9+")
_ASIDE = re.compile(r"[789]|9+[0-5]|111+|222+|333+|444+|55+")

Verdict = Literal["certain", "doubtful", "spared"]
"""Missing, worth a question, or data with a note."""
Found = tuple[list[float], Verdict]
NOTHING: Found = [], "spared"


def is_conventional(code: float) -> bool:
    """Whether survey files often use a number for a missing answer: 77, 98, 999, -1, -99."""
    return bool(_MISSING.fullmatch(spelt_number(abs(code)))) or (-9 <= code <= -1 and code % 1 == 0)


def is_aside(code: float) -> bool:
    """Whether they often use it for an answer off the scale, such as "other" or "never": 55, 95, 111."""
    return bool(_ASIDE.fullmatch(spelt_number(code)))


def all_whole(values: Floats) -> bool:
    return bool((values % 1 == 0).all())
