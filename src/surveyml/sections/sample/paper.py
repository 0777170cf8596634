"""The sentences on the sample that open every methods paragraph."""

from surveyml import __version__
from surveyml.errors import counted, listed
from surveyml.sections.derived.report import derived_sentences
from surveyml.sections.imputation.report import imputation_methods
from surveyml.sections.records import family_of, records, variable_titles
from surveyml.sections.result import Result

MAX_LABEL_LENGTH = 60


def sample_sentences(result: Result) -> list[str]:
    study, summary, words = result.study, result.summary, _variable_words(result)
    predictors = records(result, "variables", role="predictor")
    event = f" (event: {summary['event']})" if summary["event"] is not None else ""
    outcome = f"“{summary['outcome_label']}”" if study.plausible else words[summary["outcome"]]
    sentences = [
        f"We modelled {outcome}{event} from {counted(len(predictors), 'predictor')}: "
        f"{listed([words[row['variable']] for row in predictors], most=15)}.",
        *derived_sentences(result),
        rows_sentence(result),
    ]
    rated = [row for row in predictors if row["kind"] == "ordered"]
    if family_of(result).is_number:
        rated += records(result, "variables", role="outcome", kind="ordered")
    if rated:
        sentences.append(
            f"Ordered answers were treated as numbers ({listed([words[r['variable']] for r in rated])})."
        )
    if coded := [words.get(name, name) for name in study.missing_codes]:
        sentences.append(f"Undeclared missing-value codes were set to missing in {listed(coded)}.")
    if records(result, "notes", code="cells_filled"):
        how = "medians and modes" if study.missing == "median" else "support vector machines"
        sentences.append(
            f"For prediction, missing predictors were filled by {how} learned from the training rows alone."
        )
    sentences += imputation_methods(result)
    if summary["design"]:
        method = "from the replicates" if study.replicates else "by linearisation (Binder, 1983)"
        errors = f", with standard errors {method}" if "coefficients" in result.tables else ""
        sentences.append(f"The survey design ({summary['design']}) was used throughout{errors}.")
    return sentences


def _variable_words(result: Result) -> dict[str, str]:
    """Each variable as a sentence can name it: by its label, unless that is long or lists codes."""
    return {
        name: f"“{title}”" if title != name and len(title) <= MAX_LABEL_LENGTH and "=" not in title else name
        for name, title in variable_titles(result).items()
    }


def rows_sentence(result: Result) -> str:
    used, total = result.summary["rows"], result.summary["rows_in_file"]
    reasons = {
        "outside the subpopulation": f"outside the subpopulation {result.study.where}",
        "missing any predictor": "missing a predictor",
    }
    lost = [
        f"{row['rows']:,} {reasons.get(row['reason'], row['reason'])}"
        for row in records(result, "lost_rows")
        if row["reason"] != "missing this predictor"
    ]
    if used == total:
        return f"All {counted(total, 'record')} were used."
    return f"Of {counted(total, 'record')}, {used:,} were used" + (
        f", leaving out {listed(lost)}." if lost else "."
    )


def software_sentence(result: Result) -> str:
    version = result.summary.get("versions", {}).get("surveyml", __version__)
    seed = f" with seed {result.study.seed}" if "seed" in result.study.options() else ""
    return f"Analyses used surveyml {version}{seed}."
