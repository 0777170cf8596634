"""Quantile regressions as tables and a plot of each coefficient across the quantiles."""

from collections.abc import Iterator, Sequence

from surveyml.errors import listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Paragraph, Row, Table
from surveyml.render.charts.style import Spec
from surveyml.render.numbers import count, interval, significant
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import (
    outcome_note,
    term_name,
)
from surveyml.sections.comparison import Comparison
from surveyml.sections.quantiles import TABLES
from surveyml.sections.records import records
from surveyml.sections.result import Findings, Result
from surveyml.sections.section import Section

_PER_TABLE, _MAX_PANELS = 3, 18


def quantile_sections(result: Result) -> list[Chapter]:
    terms: dict[str, Records] = {}
    for row in sorted(records(result, "quantiles"), key=lambda row: row["role"] != "slope"):
        terms.setdefault(row["term"], []).append(row)
    fits = list(terms.values())
    quantiles = [f"{row['quantile']:g}" for row in fits[0]]
    blocks: list[Block] = [
        Paragraph(
            "Least squares describes the outcome's mean. A quantile regression describes another point "
            "of its distribution: 0.5 is the median, and 0.9 the value that nine in ten similar cases fall "
            "below. Where a coefficient changes across quantiles, its predictor is related to the spread too."
        ),
        *(_table(result, fits, start) for start in range(0, len(quantiles), _PER_TABLE)),
    ]
    if slopes := [rows for rows in fits if rows[0]["role"] == "slope"]:
        blocks.append(_chart(slopes))
    return [Chapter("Quantile regression", blocks, f"At {listed(quantiles)}")]


def _table(result: Result, fits: Sequence[Records], start: int) -> Table:
    shown = slice(start, start + _PER_TABLE)
    columns = [name for row in fits[0][shown] for name in (f"B at {row['quantile']:g}", "95% CI")]
    body = []
    for rows in fits:
        cells: list[Cell] = [term_name(rows[0])]
        for row in rows[shown]:
            cells += [significant(row["estimate"]), interval(row["low"], row["high"])]
        body.append(Row(cells))
    note = "B is in the variables' own units. Intervals are from Powell's kernel sandwich"
    is_pooled = "missing_information" in fits[0][0]
    note += ", pooled by Rubin's rules as the regression is." if is_pooled else "."
    if design := result.summary.get("design"):
        note += f" They are design-based ({design})"
        note += "." if is_pooled else f", on {count(fits[0][0]['df'])} degrees of freedom."
    note = " ".join([note, *outcome_note(result, fits[0][0])])
    key, more = (f"quantiles_{start // _PER_TABLE + 1}", ", continued") if start else ("quantiles", "")
    title = f"Quantile regressions of {result.summary['outcome_label']}{more}"
    return Table(key, title, ["", *columns], body, note)


def _chart(slopes: Sequence[Records]) -> Chart:
    def panel(rows: Records) -> Spec:
        mean = {rows[0]["least_squares"]: "mean"}
        if len(rows) == 1:
            row = rows[0]
            estimate = charts.Estimate(f"At {row['quantile']:g}", row["estimate"], row["low"], row["high"])
            return charts.intervals([estimate], "B", references=mean)
        points = [charts.Point(row["quantile"], row["estimate"], "", row["low"], row["high"]) for row in rows]
        return charts.lines(points, "Quantile", "B", dots=True, x_range=(0, 1), y_references=mean)

    note = "With 95% intervals. The line marked “mean” is the least-squares coefficient."
    if len(slopes) > _MAX_PANELS:
        note += f" The first {_MAX_PANELS} of {count(len(slopes))} coefficients are shown."
    columns = 3 if len(slopes[0]) > 1 else 2
    spec = charts.panels(
        [(term_name(rows[0]), panel(rows)) for rows in slopes[:_MAX_PANELS]], columns=columns
    )
    return Chart("quantile_coefficients", "Coefficients by quantile", spec, note)


def _findings(run: Comparison, _: Findings) -> Iterator[Findings]:
    if quantiles := run.plan.study.quantiles:
        from surveyml.sections.quantiles.compute import quantile_findings

        yield quantile_findings(run.regression, quantiles)


def _method(result: Result) -> Iterator[str]:
    yield "Quantile regressions (Koenker & Bassett, 1978) were fitted to the same terms."


QUANTILES = Section(TABLES, _findings, chapters=quantile_sections, method=_method, needs="quantiles")
