"""Which candidate terms make the best linear or logistic model, and would that choice hold on new data?"""

from dataclasses import replace
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.errors import counted
from surveyml.render.blocks import Document, Paragraph
from surveyml.runtime import workers
from surveyml.sections.result import Findings, Result, gather
from surveyml.sections.sample.report import sample_lead, sample_sections, subtitle
from surveyml.sections.subsets.checks import Checked, check_search, held_out_findings
from surveyml.sections.subsets.checks_report import held_out_section, stability_section
from surveyml.sections.subsets.chosen import SELECTED, after_search, averaged_rows, model_findings, term_rows
from surveyml.sections.subsets.chosen_report import averaging_section, chosen_section
from surveyml.sections.subsets.listing import averages_of, coefficients, model_tables, search_summary
from surveyml.sections.subsets.models_report import models_section, ranked_table, trade_off_section
from surveyml.sections.subsets.notes import nothing_qualifies, search_notes
from surveyml.sections.subsets.paper import methods_section
from surveyml.sections.subsets.preparation import Setup
from surveyml.sections.subsets.repeating import beside_rivals
from surveyml.sections.subsets.searching import search
from surveyml.sections.subsets.spec import model_count
from surveyml.sections.subsets.wording import answers
from surveyml.study import Study
from surveyml.validation.pipeline import Pipeline


def analyse(study: Study, data: Any) -> Result:
    return _selection(study, Setup.of(study, data))


def _selection(study: Study, setup: Setup) -> Result:
    sample, spec, data = setup.sample, setup.spec, setup.spec.data
    how = "fitting every one" if spec.method == "all" else "by branch and bound"
    workers.announce(
        f"Searching {model_count(spec.models)} of {counted(len(spec.root), 'candidate')}, {how}."
    )
    searched = search(spec)
    if not len(searched.listed):
        raise nothing_qualifies(spec, searched)

    beta, mask = coefficients(data, searched.listed.masks), searched.listed.masks[0]
    fitted, tested = data.predict(beta[:1])[0], sample.held_out is not None
    checked = Checked()
    if study.checks == "all":
        checked = check_search(spec, searched, setup.folds, fitted, tested=tested)
    averages, p = averages_of(spec, searched, beta), after_search(data, mask)
    chosen, model = model_findings(data, setup.plan, mask, p)
    tables = model_tables(spec, searched, setup.folds, beta) | {
        "terms": term_rows(data, mask, averages, p, checked.shares),
        "averaged_coefficients": averaged_rows(data, averages),
    }
    filled = bool(np.isnan(sample.training.values).any())
    pieces = [
        Findings(search_summary(spec, searched), tables, search_notes(spec, searched, filled=filled)),
        chosen,
        *checked.findings,
        *([_test_findings(setup, mask, fitted)] if tested else []),
    ]
    result = gather(sample, pieces, {SELECTED: Pipeline(model, setup.plan.final.filling)})
    sentences = answers(result.summary, tables["terms"])
    summary = {**result.summary, "text": " ".join(sentences.values()), "answers": sentences}
    return replace(result, summary=summary, live={"setup": setup, "table": searched.table})


def _test_findings(setup: Setup, mask: Flags, fitted: Floats) -> Findings:
    plan, data = setup.plan, setup.spec.data
    values, filling = plan.rows.values[plan.final.test], plan.final.filling
    columns = data.candidates.columns(values if filling is None else filling.apply(values))
    return held_out_findings(setup.spec, plan, beside_rivals(data, mask, columns), fitted)


def document(result: Result) -> Document:
    summary = result.summary
    sections = [
        chosen_section(result),
        models_section(result),
        stability_section(result),
        trade_off_section(result),
        held_out_section(result),
        averaging_section(result),
        methods_section(result),
        *sample_sections(result),
    ]
    answers = [Paragraph(text) for text in summary["answers"].values()]
    return Document(
        f"Selecting a model of {summary['outcome_label']}",
        subtitle(result),
        _headline(result),
        [*answers, ranked_table(result), *sample_lead(result)],
        sections,
    )


def _headline(result: Result) -> str:
    predicts, stable = result.summary["predicts"], result.summary["stable"]
    if predicts is None:
        return "The best model, unchecked" if result.summary["exact"] else "The best model found, unchecked"
    if not predicts:
        return "No evidence that any candidate predicts"
    if stable is None:
        return "Something predicts"
    return f"Something predicts, {'and this choice is' if stable else 'but this choice is not'} stable"
