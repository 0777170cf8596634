"""What compare and select share in judging a gain in held-out R²: the gains, their cautions and figures."""

from collections.abc import Mapping

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import Note, counted
from surveyml.validation.challengers import BASELINE
from surveyml.validation.gains import Gain, PairedComparison
from surveyml.validation.stack import STACK, Stacking
from surveyml.validation.verdict import Verdict

FEW_GROUPS = 30
UNKNOWN_GAIN = Gain(np.nan, np.nan, np.nan)


def gains_over_baseline(paired: PairedComparison, held_out: Mapping[str, Floats]) -> dict[str, Gain]:
    """Each model's gain; none if it cannot be judged. A challenger's interval allows for their number."""
    if BASELINE not in held_out or not paired.able:
        return {}
    base, singles = held_out[BASELINE], [name for name in held_out if name not in (BASELINE, STACK)]
    gains = {
        name: paired.gain_among(paired.saved_loss(base, held_out[name]), len(singles)) for name in singles
    }
    return gains | ({STACK: paired.gain(base, held_out[STACK])} if STACK in held_out else {})


def judged(stacking: Stacking, held_out: Mapping[str, Floats]) -> tuple[dict[str, Gain], Verdict | None]:
    """Each model's gain on all the scored rows, and the verdict if the stack's can be judged."""
    gains = gains_over_baseline(PairedComparison.of(stacking.plan), held_out)
    if STACK not in gains:
        return gains, None
    verdict = Verdict.of(stacking, held_out[STACK])
    return gains | {STACK: verdict.gain}, verdict


def seen_rows_notes(paired: PairedComparison) -> tuple[Note, ...]:
    twins = int((~paired.eligible).sum())
    text = (
        f"{twins:,} of the {counted(len(paired.eligible), 'test row')} have a twin or a cluster-mate among "
        "the training rows. The scores use them, and so flatter the flexible models; gains use only the "
        f"other {len(paired.rows):,}."
    )
    return (Note("test_rows_seen", text, caution=True),) if twins else ()


def few_groups_notes(groups: int, what: str) -> tuple[Note, ...]:
    """`what` is the subject of the sentence, in the singular."""
    text = f"{what} rests on only {groups} independent rows or clusters, so it is rough."
    return (Note("few_groups", text, caution=True),) if groups < FEW_GROUPS else ()
