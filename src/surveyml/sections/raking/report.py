"""The shares before and after raking."""

from surveyml.errors import counted, listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Chapter, Chart, Paragraph, Table, under
from surveyml.render.numbers import count, fixed, percent
from surveyml.sections.raking import TABLES
from surveyml.sections.raking.compute import raking_findings
from surveyml.sections.records import in_prose, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section

_MAX_CATEGORIES_CHARTED = 20


def answer(result: Result) -> str:
    summary = result.summary
    return (
        f"Weighting {counted(summary['respondents'], 'respondent')} to {listed(summary['margins'])} takes "
        f"the largest gap from a target from {fixed(100 * summary['largest_gap_before'], 1)} to "
        f"{fixed(100 * summary['largest_gap'], 1)} percentage points, with a design effect of "
        f"{fixed(summary['design_effect'])} (effective sample size {count(summary['effective_rows'])})."
    )


def _lead(result: Result) -> list[Block]:
    rows = []
    for name in result.summary["margins"]:
        own = records(result, "margins", variable=name)
        lines = (
            [row["level"], count(row["n"]), *(percent(row[key], 1) for key in ("before", "after", "target"))]
            for row in own
        )
        rows += under(own[0]["label"], lines)
    note = "Percentages are of the respondents who have a value."
    if result.study.weights:
        note += " “Before” is under the base weights."
    columns = ["", "n", "Before", "After", "Target"]
    table = Table("margins", "Shares before and after weighting", columns, rows, note, for_paper=True)
    return [Paragraph(answer(result)), table]


def _chapters(result: Result) -> list[Chapter]:
    every = records(result, "margins")
    shown = sorted(every, key=lambda row: -abs(row["before"] - row["target"]))[:_MAX_CATEGORIES_CHARTED]
    estimates = [
        charts.Estimate(f"{row['label']}: {row['level']}", 100 * (row[when] - row["target"]), series=title)
        for when, title in (("after", "After weighting"), ("before", "Before weighting"))
        for row in shown
    ]
    spec = charts.intervals(estimates, "Sample less population, in percentage points", references={0: ""})
    note = (
        f"The {len(shown)} of {len(every)} categories that were farthest off."
        if len(shown) < len(every)
        else ""
    )
    return [Chapter("Gaps from the targets", [Chart("margin_gaps", "Gaps from the targets", spec, note)])]


def _method(result: Result) -> list[str]:
    summary = result.summary
    labels = listed(
        [in_prose(label) for label in dict.fromkeys(row["label"] for row in records(result, "margins"))],
        most=20,
    )
    subject = "The base weights" if result.study.weights else "The respondents"
    if len(summary["margins"]) == 1:
        sentences = [f"{subject} were post-stratified to the population's distribution of {labels}."]
    else:
        sentences = [
            f"{subject} were raked to the population's margins of {labels} (Deming & Stephan, 1940)."
        ]
    if records(result, "notes", code="raking_gaps"):
        sentences.append("Respondents who lacked one of these were adjusted on the others.")
    if summary["population"]:
        sentences.append(f"The weights add up to the population of {count(summary['population'])}.")
    return sentences


def _results(result: Result) -> list[str]:
    summary = result.summary
    return [
        f"Among {counted(summary['respondents'], 'respondent')}, the largest difference from a population "
        f"share was {fixed(100 * summary['largest_gap_before'], 1)} percentage points before weighting and "
        f"{fixed(100 * summary['largest_gap'], 1)} after."
    ]


RAKING = Section(TABLES, raking_findings, _lead, _chapters, _method, _results)
