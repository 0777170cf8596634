"""The checks of the search itself: does anything predict, is the choice stable, and how does it fare?"""

from dataclasses import asdict, dataclass

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.errors import Note
from surveyml.sections.performance.scoring import Scored
from surveyml.sections.result import Findings, marked
from surveyml.sections.subsets.chosen import SELECTED
from surveyml.sections.subsets.null_test import RESAMPLES, null_test
from surveyml.sections.subsets.repeating import BOOTSTRAPS, Pick, Repeats
from surveyml.sections.subsets.searching import Searched
from surveyml.sections.subsets.spec import SearchSpec
from surveyml.sections.subsets.suitability import LEVEL
from surveyml.sections.verdict.gains import few_groups_notes, seen_rows_notes
from surveyml.stats.metrics import r2
from surveyml.validation.crossfit import Plan
from surveyml.validation.gains import PairedComparison

FIRMLY_IN = 0.9
FIRMLY_OUT = 0.6
"""A choice is stable if each of its terms is chosen in at least the first share of the bootstrap samples, and
no other term in more than the second. A term on the very edge of being chosen is chosen in about half."""


@dataclass(frozen=True)
class Checked:
    findings: tuple[Findings, ...] = ()
    shares: Floats | None = None
    """Of the bootstrap samples that chose each term."""


def check_search(
    spec: SearchSpec, searched: Searched, plan: Plan, fitted: Floats, *, tested: bool
) -> Checked:
    """`fitted` holds the winner's own predictions. Where it is `tested` on a holdout, no folds are needed."""
    test, mask = null_test(spec), searched.listed.masks[0]
    notes = []
    if test.resamples < RESAMPLES:
        text = (
            f"With so many rows, the test against chance uses {test.resamples} resamples instead of "
            f"{RESAMPLES}."
        )
        notes.append(Note("checks_reduced", text))
    notes += few_groups_notes(test.groups, "Each check of the search")
    summary = {
        "predicts": test.p <= LEVEL,
        "null_p": test.p,
        "null_test": test.method,
        "null_resamples": test.resamples,
    }
    findings, repeats = [Findings(summary, notes=tuple(notes))], Repeats.of(spec, plan, searched)
    if not repeats.bootstraps:
        text = (
            "The search was neither cross-validated nor bootstrapped: each repeat would have to fit every "
            "model again, which would take too long. Use fewer candidates or a smaller --max-size."
        )
        return Checked((*findings, Findings(notes=(Note("checks_skipped", text, caution=True),))))
    picks = repeats.bootstrap()
    masks = np.array([pick.mask for pick in picks])
    findings.append(_stability(mask, masks))
    if not tested:
        predictions, in_folds = repeats.cross_validate()
        findings.append(held_out_findings(spec, plan, predictions, fitted))
        picks += in_folds
    findings.append(Findings(notes=_effort_notes(repeats, picks)))
    return Checked(tuple(findings), masks.mean(axis=0))


def _stability(mask: Flags, masks: Flags) -> Findings:
    shares = masks.mean(axis=0)
    stable = bool(np.where(mask, shares >= FIRMLY_IN, shares <= FIRMLY_OUT).all())
    same = float((masks == mask).all(axis=1).mean())
    return Findings({"stable": stable, "bootstraps": len(masks), "same_model_share": same})


def _effort_notes(repeats: Repeats, picks: list[Pick]) -> tuple[Note, ...]:
    texts = []
    if repeats.bootstraps < BOOTSTRAPS:
        texts.append(
            f"To save time there are {repeats.bootstraps} bootstrap samples instead of {BOOTSTRAPS}."
        )
    if unproved := sum(not pick.proved for pick in picks):
        texts.append(
            f"To save time, {unproved} of the {len(picks)} repeats of the search stopped at the best model "
            "that they had found, without proving it the best."
        )
    return tuple(Note("checks_reduced", text) for text in texts)


def held_out_findings(spec: SearchSpec, plan: Plan, predictions: Floats, fitted: Floats) -> Findings:
    """Scores and gains. `predictions` are rows × (the search's, the full model's, the kept model's)."""
    data, schema, judge = spec.data, plan.schema, PairedComparison.of(plan)
    named = {name: predictions[:, [at]] for at, name in enumerate([SELECTED, "full", "kept"])}
    trained = len(data.rows) * (1 - 1 / len(plan.splits) if plan.part == "cv" else 1)
    if len(data.problem.owners) >= trained - 1:
        del named["full"]
    rows = plan.rows.take(plan.scored)
    own = Scored(schema, data.rows, fitted[:, None]).scores(intervals=False)
    scores = marked(own, model=SELECTED, part="train")
    for name, held_out in named.items():
        scores += marked(Scored(schema, rows, held_out).scores(), model=name, part=plan.part)
    selected = named.pop(SELECTED)
    gains = {
        name: judge.gain_among(judge.saved_loss(rival, selected))
        for name, rival in named.items()
        if judge.able
    }
    apparent = r2(data.rows.outcome[:, None], fitted[:, None], data.rows.weights).value
    held_out_r2 = r2(rows.outcome[:, None], selected, rows.weights).value
    summary = {"part": plan.part, "apparent_r2": apparent, "held_out_r2": held_out_r2}
    summary["optimism"] = apparent - held_out_r2
    if gain := gains.get("full"):
        summary |= asdict(gain) | {"beats_full": gain.is_clear}
    records = [{"model": SELECTED, "against": name, **asdict(gain)} for name, gain in gains.items()]
    return Findings(summary, {"scores": scores, "gains": records}, seen_rows_notes(judge))
