"""The learning curve, and whether more respondents would change the verdict."""

from surveyml.render import charts
from surveyml.render.blocks import Block, Chapter, Chart, Paragraph
from surveyml.render.numbers import bounded, count, interval
from surveyml.sample.sample import Records
from surveyml.sections.effects.wording import loss_name
from surveyml.sections.learning_curve import TABLES
from surveyml.sections.learning_curve.compute import findings
from surveyml.sections.records import Record, model_titles, records, the_model
from surveyml.sections.result import Result
from surveyml.sections.section import Section
from surveyml.sections.verdict.standings_report import gains_chart, standings_table

_NEXT_GROWTH = 0.6
"""Errors fall as a power of the sample, so a doubling brings about this share of what the last one did."""
_ROWS = "Training rows"


def _chapters(result: Result) -> list[Chapter]:
    if not (rows := records(result, "learning_curve")):
        return []
    gist, text = _outlook(result, [row for row in rows if row["share"] == 1])
    note = (
        "Every model is tuned and fitted afresh on part of each training set, and scored on the same "
        "held-out rows."
    )
    blocks: list[Block] = [
        Paragraph(text),
        _errors_chart(result, rows),
        *gains_chart(result, "learning_gains", "Gain by sample size", rows, "rows", _ROWS, log_x=True),
        standings_table(
            result, "learning_curve", "The comparison by sample size", rows, "rows", _ROWS, count, note
        ),
    ]
    return [Chapter("Learning curve", blocks, gist)]


def learning_methods(result: Result) -> list[str]:
    sentence = (
        "A learning curve repeated the comparison on an eighth, a quarter and half of each training set."
    )
    return [sentence] if "learning_curve" in result.tables else []


def _outlook(result: Result, whole: Records) -> tuple[str, str]:
    """A gist and a paragraph, from how each gain moved when the sample last doubled."""
    summary, margin = result.summary, result.study.margin
    if not (moved := [row for row in whole if row["growth"] is not None]):
        text = "Where the held-out error has levelled off, more rows will not lower it."
        return "error by sample size", text
    if summary["verdict"] == "ml_better":
        best = next((row for row in moved if row["best"]), moved[0])
        if best["growth_high"] < 0 or summary.get("cause") == "overfitting":
            ending = "With more respondents the regression may catch up."
            return "the gain may fade with more respondents", f"{_trend(result, best)} {ending}"
        ending = "More respondents are unlikely to change the verdict."
        gist = (
            "the gain is still growing" if best["growth_low"] > 0 else "more respondents would change little"
        )
        return gist, f"{_trend(result, best)} {ending}"
    rising = max(moved, key=_doubled)
    if rising["growth_low"] > 0 and _doubled(rising) > margin:
        ending = (
            f"At that pace twice the respondents would give a gain of roughly {bounded(_doubled(rising))}, "
            "which could change the verdict."
        )
        return "more respondents could change the verdict", f"{_trend(result, rising)} {ending}"
    text = "No challenger is clearly on course to pass the margin if the sample were doubled."
    if summary["verdict"] == "no_meaningful_gain":
        return "twice the respondents are unlikely to change the verdict", text
    return "more respondents would narrow the interval", text


def _doubled(row: Record) -> float:
    return float(row["gain"] + _NEXT_GROWTH * row["growth"])


def _trend(result: Result, row: Record) -> str:
    return (
        f"From half the training rows to all of them, the gain of {the_model(result, row['model'])} moved by "
        f"{bounded(row['growth'], signed=True)} {interval(row['growth_low'], row['growth_high'], bounded)}."
    )


def _errors_chart(result: Result, rows: Records) -> Chart:
    parts = {"held_out_loss": "Held out", "training_loss": "Training"}
    plots = []
    for model, title in model_titles(result).items():
        if own := [row for row in rows if row["model"] == model and row["training_loss"] is not None]:
            points = [charts.Point(r["rows"], r[column], part) for column, part in parts.items() for r in own]
            plots.append((title, charts.lines(points, _ROWS, loss_name(result), dots=True, log_x=True)))
    note = "Where the two errors have met, more rows will not help that model."
    return Chart("learning_errors", "Error by sample size", charts.panels(plots, share_y=True), note)


LEARNING_CURVE = Section(TABLES, findings, chapters=_chapters, method=learning_methods)
