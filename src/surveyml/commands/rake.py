"""Weights that bring the respondents to the population's margins."""

from dataclasses import replace
from typing import Any

import numpy as np

from surveyml.codebook.reading import open_source
from surveyml.language.definitions import Definitions
from surveyml.render.blocks import Document
from surveyml.sample.draft import settled_draft
from surveyml.sections.raking.compute import Raking
from surveyml.sections.raking.report import RAKING, answer
from surveyml.sections.raking.targets import LabelledMargin, population_size, targets_of
from surveyml.sections.result import Findings, Result, joined
from surveyml.sections.sample.report import RECORD, subtitle
from surveyml.sections.section import Section, findings_of, report_from
from surveyml.sections.weights.file import WeightsFile, weights_table
from surveyml.sections.weights.report import WEIGHTS
from surveyml.sections.without_outcome import ROWS, drafted_result, require_rows
from surveyml.study import Study

SECTIONS: tuple[Section[Raking], ...] = (ROWS, RAKING, WEIGHTS, RECORD)


def analyse(study: Study, data: Any) -> Result:
    source, targets = open_source(data, study), targets_of(study)
    file = WeightsFile.of(source, data, [], whole=not study.ids)
    columns = [target.columns(Definitions(study, source.names).names) for target in targets]
    draft = settled_draft(source.under(source.study.plus({"columns": [n for own in columns for n in own]})))
    require_rows(draft)
    kept, base = draft.losses.kept, draft.declared.weights
    population, notes = population_size(targets, int(kept.sum()))
    margins = [LabelledMargin.of(*each, draft.survey, kept) for each in zip(targets, columns, strict=True)]
    raking = Raking(margins, base[kept], study.trim, population)
    found = joined([Findings(notes=tuple(notes)), findings_of(SECTIONS, raking)])

    table = weights_table(draft.losses, base, raking.factors, "in a category with a target of 0")
    table["weight"] = np.where(base == 0, 0.0, table["weight"])
    file.write(table)
    result = drafted_result(draft, found, answer)
    return replace(result, study=replace(result.study, columns=()), live={"weights": file.frame(table, data)})


def document(result: Result) -> Document:
    met = result.summary["margins_met"]
    headline = "The weights meet every target" if met else "The trimmed weights miss some targets"
    return report_from(SECTIONS, result, "Weighting to the population", subtitle(result), headline)
