"""A copy of the data with some variables' gaps filled: by SVMs' best guesses, or several times at random."""

from dataclasses import replace
from typing import Any

from surveyml.arrays import Floats
from surveyml.codebook.reading import open_source
from surveyml.errors import counted, listed
from surveyml.files.writing import check_target
from surveyml.render.blocks import Document
from surveyml.sections.filled_data.compute import Imputed
from surveyml.sections.filled_data.incomplete import Incomplete
from surveyml.sections.filled_data.output import FILLED_DATA, FilledData, check_room
from surveyml.sections.filled_data.report import ACCURACY, FILLED_FILE, FILLED_VALUES, answer
from surveyml.sections.records import records
from surveyml.sections.result import Result, joined, result_of
from surveyml.sections.sample.report import RECORD, subtitle
from surveyml.sections.section import Section, findings_of, report_from
from surveyml.study import Study
from surveyml.validation.missing.chained import Chain
from surveyml.validation.missing.svm_filling import SvmFiller

MAX_TRAINING_ROWS = 5000
SECTIONS: tuple[Section[Imputed], ...] = (ACCURACY, FILLED_VALUES, FILLED_FILE, RECORD)


def analyse(study: Study, data: Any) -> Result:
    source = open_source(data, study)
    target = check_target(study.to, [source.path, study.data], FILLED_DATA) if study.to else None
    incomplete = Incomplete.of(source)
    check_room(incomplete)
    filler = SvmFiller(study.seed, study.memory, min(study.exact_rows, MAX_TRAINING_ROWS))
    imputations = _imputations(incomplete, filler)
    run = Imputed(incomplete, filler, imputations, FilledData.of(incomplete, imputations))
    found = joined([incomplete.findings, findings_of(SECTIONS, run)])
    if target:
        run.output.write(target)
    result = replace(result_of(incomplete.study, found), live={"filled": run.output.frame(data)})
    return replace(result, summary={**found.summary, "text": answer(result)})


def document(result: Result) -> Document:
    summary, names = result.summary, [row["variable"] for row in records(result, "imputation")]
    times = f" in each of {summary['draws']} completions" if summary["draws"] > 1 else ""
    headline = (
        f"{counted(summary['filled'], 'cell')} filled{times}" if summary["filled"] else "Nothing to fill"
    )
    return report_from(SECTIONS, result, f"Filling: {listed(names, most=4)}", subtitle(result), headline)


def _imputations(incomplete: Incomplete, filler: SvmFiller) -> list[Floats]:
    """Each as rows × targets, of which only the gaps are used."""
    study, schema, rows = incomplete.study, incomplete.schema, incomplete.rows
    targets = list(incomplete.targets.values())
    if not (study.draws and incomplete.gaps[:, targets].any()):
        return [filler(schema, rows, targets).apply(rows.values)[:, targets]] * (study.draws or 1)
    chain = Chain.of(schema, rows, incomplete.gaps, (), radial=True, seed=study.seed)
    return [chain.completed(drawn).values[:, targets] for drawn in chain.draw(study.draws)]
