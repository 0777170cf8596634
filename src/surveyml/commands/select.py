"""Which candidate terms make the best linear or logistic model, and would that choice hold on new data?"""

from dataclasses import replace
from typing import Any

from surveyml.models.regression import fit_regression
from surveyml.render.blocks import Document
from surveyml.sections.descriptives.report import DESCRIPTIVES
from surveyml.sections.history import HISTORY
from surveyml.sections.result import Result, gather
from surveyml.sections.sample.report import RECORD, SAMPLE, subtitle
from surveyml.sections.section import Section, findings_of, report_from
from surveyml.sections.subsets import SELECTED
from surveyml.sections.subsets.answer import ANSWER, headline
from surveyml.sections.subsets.checks.report import CHANCE, HELD_OUT, STABILITY
from surveyml.sections.subsets.chosen.report import AVERAGING, CHOSEN
from surveyml.sections.subsets.ranking.report import RANKING
from surveyml.sections.subsets.search.selection import Selection, select
from surveyml.solvers.subsets.work import NO_DEADLINE
from surveyml.study import Study
from surveyml.validation.pipeline import Pipeline

SECTIONS: tuple[Section[Selection], ...] = (
    SAMPLE,
    DESCRIPTIVES,
    RANKING,
    CHOSEN,
    AVERAGING,
    CHANCE,
    HELD_OUT,
    STABILITY,
    HISTORY,
    ANSWER,
    RECORD,
)
"""The checks come last but for the answer, since they share whatever is left of a time limit."""


def analyse(study: Study, data: Any) -> Result:
    run = select(study, data)
    searched = run.spec.data
    model = fit_regression(run.sample.schema, searched.rows, searched.candidates.terms_of(run.winner)).model
    pipeline = Pipeline(model, run.plan.final.filling)
    result = gather(run.sample, [findings_of(SECTIONS, run)], {SELECTED: pipeline})
    return replace(result, live={"setup": replace(run, deadline=NO_DEADLINE)})


def document(result: Result) -> Document:
    title = f"Selecting a model of {result.summary['outcome_label']}"
    return report_from(SECTIONS, result, title, subtitle(result), headline(result))
