"""Weights that make the respondents resemble the whole sample, from estimated response propensities."""

from typing import Any

from surveyml.codebook.reading import open_source
from surveyml.errors import Note, counted
from surveyml.models.regression_plus import NAME as SEARCHED
from surveyml.render.blocks import Document
from surveyml.sample.draft import settled_draft
from surveyml.sample.losses import Losses
from surveyml.sample.prepare import sample_of
from surveyml.sections.imputation.compute import filler_for
from surveyml.sections.propensity.candidates import ResponseModels
from surveyml.sections.propensity.estimates import flag_gaps
from surveyml.sections.propensity.report import PROPENSITIES, answer, headline
from surveyml.sections.propensity.response import weighting_study
from surveyml.sections.result import Findings, Result, answered, gather
from surveyml.sections.sample.report import RECORD, SAMPLE, subtitle
from surveyml.sections.section import Section, findings_of, report_from
from surveyml.sections.weights.file import WeightsFile, weights_table
from surveyml.sections.weights.report import WEIGHTS
from surveyml.study import Study
from surveyml.validation.challengers import recipes_of
from surveyml.validation.crossfit import cross_fit, make_plan
from surveyml.validation.requirements import check_size

DEFAULT_CANDIDATES = (SEARCHED, "boosting")
SECTIONS: tuple[Section[ResponseModels], ...] = (SAMPLE, PROPENSITIES, WEIGHTS, RECORD)


def analyse(study: Study, data: Any) -> Result:
    recipes, source = recipes_of(study, DEFAULT_CANDIDATES), open_source(data, study)
    study, notes = weighting_study(source)
    draft = settled_draft(source.under(study))
    sample = sample_of(draft)
    file = WeightsFile.of(source, data, sample.tables["variables"], ("responded", "propensity"))
    modelled, flagged = flag_gaps(sample)
    check_size(modelled, challenged=len(recipes) > 1)
    plan = make_plan(modelled, filler_for(study))
    run = ResponseModels(sample, plan, recipes, *cross_fit(plan, recipes), flagged)

    pieces = [Findings(notes=(*notes, *_unweighted(draft.losses))), findings_of(SECTIONS, run)]
    pipelines = {name: run.candidates[name].propensities.pipeline for name in [run.chosen, *run.fits]}
    result, best = gather(sample, pieces, pipelines), run.candidates[run.chosen]
    columns = {"responded": sample.rows.outcome, "propensity": best.propensities.held_out}
    if best.adjustment.classes is not None:
        columns["propensity_class"] = best.adjustment.classes + 1.0
    table = weights_table(
        draft.losses, draft.declared.weights, best.adjustment.factors, "nonrespondent", **columns
    )
    file.write(table)
    return answered(result, answer, weights=file.frame(table, data))


def document(result: Result) -> Document:
    title = f"Nonresponse weights for {result.summary['outcome_label']}"
    return report_from(SECTIONS, result, title, subtitle(result), headline(result))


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
