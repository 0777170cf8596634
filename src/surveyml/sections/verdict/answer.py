"""The verdict in words: a headline that names the cause, and the sentences that give the figures."""

from collections.abc import Iterator, Sequence

from surveyml.errors import counted, listed
from surveyml.render.numbers import bounded, count
from surveyml.sections.found_terms.wording import advised_terms
from surveyml.sections.records import Record, deciding_model, records, the_model
from surveyml.sections.result import Result
from surveyml.validation.verdict import FARTHEST

_SMALLEST_SHOWN = 0.001
_LONGEST_HEADLINE = 100


def headline(result: Result) -> str:
    summary = result.summary
    if not summary["best"]:
        return "The regression alone" if len(records(result, "models")) == 1 else "No verdict"
    if summary.get("cause") == "nothing_predicts":
        return "Nothing predicts clearly better than the overall mean"
    if summary["verdict"] != "ml_better":
        ending = ", but a gain that matters is not ruled out" if summary["verdict"] == "inconclusive" else ""
        return f"No model adds more than {_bound(summary)} to the regression's R²{ending}"
    finding = {
        "overfitting": "The regression overfits, and shrinkage helps",
        "missing_terms": f"The regression lacks {_foremost(advised_terms(result))}",
        "flexible": "A flexible model finds more than "
        + ("added terms do" if advised_terms(result) else "the regression does"),
    }.get(summary.get("cause", ""), "Machine learning beats the regression")
    return finding + (
        ", but the gain is too small to matter" if summary["high"] < result.study.margin else ""
    )


def _foremost(terms: Sequence[str]) -> str:
    """The terms if they fit a headline, or else the largest."""
    if len(every := listed(terms)) <= _LONGEST_HEADLINE or len(terms) == 1:
        return every
    return f"{terms[0]}, and {counted(len(terms) - 1, 'smaller term')}"


def answer(result: Result) -> str:
    """The summary's `text`."""
    if result.summary["best"]:
        return " ".join(verdict_sentences(result))
    if any(not row["reason"] for row in records(result, "gains")):
        return "Too few test rows are independent of the training rows. Cross-validate instead."
    return (
        f"No challenger {'could be' if records(result, 'gains') else 'was'} fitted, so there is no verdict."
    )


def verdict_sentences(result: Result) -> Iterator[str]:
    """The gain, what it means, and where it comes from or what would settle it."""
    summary, margin, model = result.summary, bounded(result.study.margin), deciding_model(result)
    who = "the best blend of all the models (the stack)" if model == "stack" else the_model(result, model)
    yield f"Against the regression, {who} {_changes(summary)}."
    over_mean = summary.get("over_mean")
    if over_mean and over_mean["low"] <= 0 and summary["verdict"] != "ml_better":
        yield f"It does not clearly beat the overall mean: there it {_changes(over_mean)}."
        if summary["gain"] - over_mean["gain"] >= _SMALLEST_SHOWN:
            yield "The regression fits noise and does worse than that mean, so a gain over it is no finding."
    if summary["verdict"] == "no_meaningful_gain":
        yield f"A gain of {margin}, the smallest that would matter, is unlikely."
    elif summary["verdict"] == "inconclusive":
        yield f"There may be no gain, or one as large as {_bound(summary)}, against a margin of {margin}."
        yield from _rows_needed(summary)
    else:
        yield from _cause(result)
        if summary["high"] < result.study.margin:
            yield f"The gain is real, but under {margin} and so too small to matter."
        elif summary["gain"] < result.study.margin:
            yield f"The gain is real, but probably under {margin} and so too small to matter."


def _changes(gain: Record) -> str:
    size = round(gain["gain"], 3)
    change = (
        f"{'lowers' if size < 0 else 'raises'} held-out R² by {bounded(abs(size))}"
        if size
        else "adds nothing to held-out R²"
    )
    return f"{change} (95% interval for the gain: {bounded(gain['low'])} to {bounded(gain['high'])})"


def _bound(summary: Record) -> str:
    return bounded(max(summary.get("bound", summary["high"]), _SMALLEST_SHOWN)).text


def _rows_needed(summary: Record) -> Iterator[str]:
    if rows := summary.get("rows_needed"):
        about = count(round(rows, 2 - len(str(rows))))
        yield f"If the gain stayed as it is, roughly {about} rows would settle the question."
    elif "rows_needed" in summary:
        yield f"If the gain stayed as it is, even {FARTHEST} times the rows would not settle the question."


def _cause(result: Result) -> Iterator[str]:
    cause, terms = result.summary.get("cause"), listed(advised_terms(result), most=4)
    if cause == "overfitting":
        yield (
            "Most of that comes from shrinking the coefficients: the regression has more of them than these "
            "rows can estimate well."
        )
    elif cause == "missing_terms":
        yield f"Most of that needs no machine learning: it comes from adding {terms} to the regression."
    elif cause == "flexible":
        beyond = "the added terms" if terms else "any curve or two-way interaction that a search could add"
        searched = f", beyond {beyond}" if "refit_terms" in result.summary else ""
        yield f"Most of that comes from the flexible models{searched}."
