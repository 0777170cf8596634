"""Weights that make the respondents resemble the whole sample, from estimated response propensities."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from surveyml.codebook.reading import open_source
from surveyml.codebook.survey import Survey
from surveyml.errors import InputError, Note, counted
from surveyml.files.writing import check_target
from surveyml.models.regression_plus import NAME as SEARCHED
from surveyml.sample.draft import settled_draft
from surveyml.sample.losses import Losses
from surveyml.sample.prepare import sample_of
from surveyml.sections.found_terms.compute import added_terms
from surveyml.sections.imputation.compute import filler_for
from surveyml.sections.performance.compute import failure_findings, plan_findings
from surveyml.sections.propensity.balance import Balance
from surveyml.sections.propensity.candidates import Candidate, candidate_findings
from surveyml.sections.propensity.estimates import flag_gaps
from surveyml.sections.propensity.report import document as document
from surveyml.sections.propensity.response import weighting_study
from surveyml.sections.propensity.weights_file import (
    read_ids,
    weights_kind,
    weights_table,
    with_ids,
    write_weights,
)
from surveyml.sections.result import Findings, Result, gather
from surveyml.study import Study
from surveyml.validation.challengers import BASELINE, recipes_of
from surveyml.validation.crossfit import cross_fit, make_plan
from surveyml.validation.requirements import check_size

DEFAULT_CANDIDATES = (SEARCHED, "boosting")


def analyse(study: Study, data: Any) -> Result:
    recipes, source = recipes_of(study, DEFAULT_CANDIDATES), open_source(data, study)
    inputs = [source.path, study.data, data.origin.path if isinstance(data, Survey) and data.origin else None]
    study, notes = weighting_study(source)
    draft = settled_draft(source.under(study))
    sample = sample_of(draft)
    ids = read_ids(source, sample)
    target = check_target(study.to, inputs, weights_kind(ids)) if study.to else None
    modelled, flagged = flag_gaps(sample)
    check_size(modelled, challenged=len(recipes) > 1)
    plan = make_plan(modelled, filler_for(study))
    fits, failures = cross_fit(plan, recipes)

    candidates = {name: Candidate.of(sample, crossed, flagged) for name, crossed in fits.items()}
    balance = Balance.of(sample.schema, sample.rows, {n: c.adjustment.factors for n, c in candidates.items()})
    eligible = _eligible(study, list(candidates), failures)
    chosen = min(eligible, key=lambda name: round(balance.summary(name)["imbalance"], 9))
    facts = {"candidates": eligible, "flagged": [sample.schema.predictors[k].name for k in flagged]}
    pieces = [
        Findings(facts, notes=(*notes, *_unweighted(draft.losses))),
        *candidate_findings(sample, candidates, balance, chosen),
        plan_findings(plan),
        failure_findings(plan, recipes, failures),
        Findings(
            tables={"added_terms": added_terms(plan.schema, fits[SEARCHED]) if SEARCHED in fits else []}
        ),
    ]
    result = gather(sample, pieces, {n: candidates[n].propensities.pipeline for n in [chosen, *candidates]})

    best = candidates[chosen]
    table = weights_table(
        sample, draft.losses, draft.declared.weights, best.propensities.held_out, best.adjustment
    )
    if target:
        write_weights(table, ids, target)
    return replace(result, live={"weights": _aligned(with_ids(table, ids), data)})


def _eligible(study: Study, fitted: Sequence[str], failures: Mapping[str, str]) -> list[str]:
    """The models that may give the weights. If `--models` omits it, the regression is only a yardstick."""
    yardstick = study.models and not any(model in (BASELINE, "all") for model in study.models)
    if eligible := [name for name in fitted if not (yardstick and name == BASELINE)]:
        return eligible
    reasons = "; ".join(f"{name}: {reason.rstrip('.')}" for name, reason in failures.items())
    raise InputError(f"No model of response could be fitted ({reasons}).", "models")


def _unweighted(losses: Losses) -> list[Note]:
    """A caution for rows that are in the population, yet take no part in the weighting."""
    meant = [rows for (reason, _), rows in losses.steps.items() if not reason.startswith("missing")]
    lost = ~losses.kept
    for rows in meant:
        lost &= ~rows
    if not lost.any():
        return []
    text = (
        f"{counted(int(lost.sum()), 'row')} with a missing value got no weight, and no respondent "
        f"stands for them. Rows left out: {losses.summary()}. If an empty outcome means nonresponse, code "
        "it so."
    )
    return [Note("rows_without_weight", text, caution=True)]


def _aligned(table: pd.DataFrame, data: Any) -> pd.DataFrame:
    """With the index of the user's own frame, so that a column can be assigned to it."""
    frame = data.data if isinstance(data, Survey) else data
    return table.set_axis(frame.index) if isinstance(frame, pd.DataFrame) else table
