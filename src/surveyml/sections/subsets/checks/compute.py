"""What each check finds: the test against chance, the held-out scores and the bootstrap's shares."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import Note
from surveyml.sample.sample import Records
from surveyml.sections.performance.scoring import Scored
from surveyml.sections.result import Findings, as_records, marked
from surveyml.sections.subsets import SELECTED
from surveyml.sections.subsets.checks import FIRMLY_IN, FIRMLY_OUT
from surveyml.sections.subsets.checks.null_test import RESAMPLES, null_test
from surveyml.sections.subsets.checks.repeating import (
    BOOTSTRAPS,
    Pick,
    beside_rivals,
    bootstrap,
    cross_validate,
)
from surveyml.sections.subsets.search.requirements import LEVEL
from surveyml.sections.subsets.search.selection import Selection
from surveyml.sections.verdict.gains import few_groups_notes, seen_rows_notes
from surveyml.stats.metrics import r2
from surveyml.validation.gains import PairedComparison


def chance_findings(run: Selection, _: Findings) -> Iterator[Findings]:
    if run.spec.study.checks == "none":
        return
    test = null_test(run.spec, run.deadline.share(0.3))
    summary = {"predicts": test.p <= LEVEL, "null_p": test.p, "null_test": test.method}
    yield Findings(summary | {"null_resamples": test.resamples})
    if test.resamples < RESAMPLES:
        yield _reduced(f"the test against chance uses {test.resamples} resamples instead of {RESAMPLES}")
    yield Findings(notes=few_groups_notes(test.groups, "Each check of the search"))


def held_out_findings(run: Selection, _: Findings) -> Iterator[Findings]:
    """On the test rows where there are any, and otherwise by cross-validating the whole search."""
    plan, data = run.plan, run.spec.data
    if run.sample.held_out is not None:
        values, filling = plan.rows.values[plan.final.test], plan.final.filling
        columns = data.candidates.columns(values if filling is None else filling.apply(values))
        yield _scores(run, beside_rivals(data, run.winner, columns))
    elif run.spec.study.checks == "all":
        predictions, picks = cross_validate(run, run.deadline.share(0.6))
        if predictions is None:
            yield _skipped("cross-validated", run)
        else:
            yield _scores(run, predictions)
            yield from _unproved(picks, "folds")


def stability_findings(run: Selection, _: Findings) -> Iterator[Findings]:
    shares = None
    if run.spec.study.checks == "all":
        if picks := bootstrap(run, run.deadline):
            masks = np.array([pick.mask for pick in picks])
            shares, same = masks.mean(axis=0), float((masks == run.winner).all(axis=1).mean())
            stable = bool(np.where(run.winner, shares >= FIRMLY_IN, shares <= FIRMLY_OUT).all())
            yield Findings({"stable": stable, "bootstraps": len(masks), "same_model_share": same})
            if len(picks) < BOOTSTRAPS:
                yield _reduced(f"there are {len(picks)} bootstrap samples instead of {BOOTSTRAPS}")
            yield from _unproved(picks, "bootstrap samples")
        else:
            yield _skipped("bootstrapped", run)
    yield Findings(tables={"terms": _term_rows(run, shares)})


def _reduced(how: str) -> Findings:
    return Findings(notes=(Note("checks_reduced", f"To save time, {how}."),))


def _unproved(picks: Sequence[Pick], repeats: str) -> Iterator[Findings]:
    if unproved := sum(not pick.proved for pick in picks):
        yield _reduced(
            f"the search in {unproved} of the {len(picks)} {repeats} stopped at the best model that it had "
            "found, without proving it the best"
        )


def _skipped(what: str, run: Selection) -> Findings:
    remedy = "fewer candidates or a smaller --max-size"
    if run.spec.study.time_limit is not None:
        remedy = f"a longer --time-limit, {remedy}"
    text = f"The search was not {what}, since repeating it would take too long. Use {remedy}."
    return Findings(notes=(Note("checks_skipped", text, caution=True),))


def _scores(run: Selection, predictions: Floats) -> Findings:
    """Scores and gains. `predictions` are rows × (the search's, the full model's, the kept model's)."""
    data, plan, schema, paired = run.spec.data, run.plan, run.plan.schema, PairedComparison.of(run.plan)
    named = {name: predictions[:, [at]] for at, name in enumerate([SELECTED, "full", "kept"])}
    if np.isnan(named["full"]).any():
        del named["full"]
    rows, fitted = plan.rows.take(plan.scored), data.predict(run.beta[:1]).T
    scores = marked(Scored(schema, data.rows, fitted).scores(intervals=False), model=SELECTED, part="train")
    for name, held_out in named.items():
        scores += marked(Scored(schema, rows, held_out).scores(), model=name, part=plan.part)
    selected = named.pop(SELECTED)
    rivals = named if paired.able else {}
    gains = {name: paired.gain_among(paired.saved_loss(rival, selected)) for name, rival in rivals.items()}
    apparent = r2(data.rows.outcome[:, None], fitted, data.rows.weights).value
    held_out_r2 = r2(rows.outcome[:, None], selected, rows.weights).value
    summary = {"part": plan.part, "apparent_r2": apparent, "held_out_r2": held_out_r2}
    summary["optimism"] = apparent - held_out_r2
    if gain := gains.get("full"):
        summary |= asdict(gain) | {"beats_full": gain.is_clear}
    records = [{"model": SELECTED, "against": name, **asdict(gain)} for name, gain in gains.items()]
    return Findings(summary, {"scores": scores, "gains": records}, seen_rows_notes(paired))


def _term_rows(run: Selection, shares: Floats | None) -> Records:
    """The table `terms`, in the user's order. `shares` are of the bootstrap samples that chose each term."""
    candidates, averages = run.spec.data.candidates, run.averages
    labels = {heading.term: heading.label for heading in candidates.basis.headings}
    names, placed = [term.name for term in candidates.every], candidates.in_order
    return as_records(
        {
            "term": names,
            "label": [labels[name] for name in names],
            "kept": placed(False, True),
            "chosen": placed(run.winner, True),
            "inclusion_weight": placed(np.minimum(averages.terms / averages.total, 1.0), 1.0),
            "bootstrap_share": placed(np.nan, np.nan) if shares is None else placed(shares, 1.0),
            "p": placed(run.full_model_tests.terms, np.nan),
        }
    )
