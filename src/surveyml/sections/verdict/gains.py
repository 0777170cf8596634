"""What compare and select share in judging a gain in held-out R²: the gains, their cautions and figures."""

from collections.abc import Mapping

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import Note, counted
from surveyml.validation.challengers import BASELINE
from surveyml.validation.gains import Gain, Judge

FEW_GROUPS = 30
UNKNOWN_GAIN = Gain(np.nan, np.nan, np.nan)


def gains_over_baseline(judge: Judge, held_out: Mapping[str, Floats]) -> dict[str, Gain]:
    """Each challenger's gain, with an interval that allows for their number; none if it cannot be judged."""
    if BASELINE not in held_out or not judge.able:
        return {}
    challengers = [name for name in held_out if name != BASELINE]
    return {name: judge.gain(held_out[BASELINE], held_out[name], len(challengers)) for name in challengers}


def seen_rows_notes(judge: Judge) -> tuple[Note, ...]:
    twins = int((~judge.eligible).sum())
    text = (
        f"{twins:,} of the {counted(len(judge.eligible), 'test row')} have a twin or a cluster-mate among "
        "the training rows. The scores use them, and so flatter the flexible models; gains use only the "
        f"other {len(judge.rows):,}."
    )
    return (Note("test_rows_seen", text, caution=True),) if twins else ()


def few_groups_notes(groups: int, what: str) -> tuple[Note, ...]:
    """`what` is the subject of the sentence, in the singular."""
    text = f"{what} rests on only {groups} independent rows or clusters, so it is rough."
    return (Note("few_groups", text, caution=True),) if groups < FEW_GROUPS else ()


def figure(value: float) -> str:
    """An R², a gain or a p-value within a sentence: .069 or −.004."""
    size = f"{abs(value):{'.3f' if abs(value) < 1e6 else '.3g'}}"
    return "−" * bool(round(value, 3) < 0) + size.removeprefix("0")
