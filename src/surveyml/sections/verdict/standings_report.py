"""A comparison that was run again under changing conditions, as a chart and a table."""

import itertools

from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chart, Row, Table
from surveyml.render.numbers import Style, bounded, gain_cells
from surveyml.sample.sample import Records
from surveyml.sections.effects.wording import VERDICTS
from surveyml.sections.records import deciding_model, model_titles, the_model
from surveyml.sections.result import Result


def gains_chart(
    result: Result, key: str, title: str, rows: Records, column: str, axis: str, *, log_x: bool = False
) -> list[Block]:
    titles, best = model_titles(result), deciding_model(result)
    points = [
        charts.Point(
            r[column], r["gain"], titles[r["model"]], *([r["low"], r["high"]] if r["model"] == best else [])
        )
        for r in sorted(rows, key=lambda row: row["model"] != best)
        if r["gain"] is not None
    ]
    if not points:
        return []
    spec = charts.lines(
        points, axis, "Gain in held-out R²", dots=True, log_x=log_x, y_references={0: "no gain"}
    )
    note = f"Over the regression. The band is the 95% interval for {the_model(result, best)}."
    return [Chart(key, title, spec, note)]


def standings_table(
    result: Result, key: str, title: str, rows: Records, column: str, heading: str, style: Style, note: str
) -> Table:
    titles, lines = model_titles(result), []
    for at, group in itertools.groupby(rows, lambda row: row[column]):
        own = list(group)
        cells: list[Cell] = [
            style(at),
            bounded(next((row["held_out_r2"] for row in own if row["model"] == "regression"), None)),
        ]
        if best := next((row for row in own if row["best"]), None):
            cells += [titles[best["model"]], bounded(best["held_out_r2"])]
            cells += [
                *gain_cells(best["gain"], best["best_low"], best["best_high"]),
                VERDICTS[best["verdict"]],
            ]
        lines.append(Row(cells))
    columns = [heading, "Regression's R²", "Against", "Its R²", "Gain", "95% interval", "Verdict"]
    return Table(key, title, columns[: max(len(line.cells) for line in lines)], lines, note)
