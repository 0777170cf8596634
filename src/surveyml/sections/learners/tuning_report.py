"""The settings that tuning chose, and how the error moved with each."""

from surveyml.render import charts
from surveyml.render.blocks import Block, Chapter, Chart, Row, Table
from surveyml.render.charts.style import Spec
from surveyml.sample.sample import Records
from surveyml.sections.records import model_titles, records
from surveyml.sections.result import Result

_ERROR = "Tuning error"


def tuning_section(result: Result) -> Chapter:
    titles = model_titles(result)
    chosen = [
        Row([titles[row["model"]], row["setting"]]) for row in records(result, "models") if row.get("setting")
    ]
    note = "Of the final fit. Each fold is tuned afresh on its own training rows."
    blocks: list[Block] = (
        [Table("settings", "Chosen settings", ["Model", "Setting"], chosen, note)] if chosen else []
    )
    curves: dict[tuple[str, str], Records] = {}
    for row in records(result, "tuning_curves"):
        curves.setdefault((row["model"], row["setting"]), []).append(row)
    plots = [(titles[model], _curve(setting, rows)) for (model, setting), rows in curves.items()]
    if plots:
        note = (
            "The lowest squared error in the tuning folds at each value of a setting. The choice is ringed."
        )
        blocks.append(Chart("tuning", "Tuning curves", charts.panels(plots), note))
    return Chapter("Tuning", blocks, "settings and their curves")


def _curve(setting: str, rows: Records) -> Spec:
    if rows[0].get("word"):
        return charts.intervals([charts.Estimate(row["word"], row["score"]) for row in rows], _ERROR)
    points = [charts.Point(row["number"], row["score"], marked=row["chosen"]) for row in rows]
    numbers = [row["number"] for row in rows]
    wide = 0 < 15 * min(numbers) < max(numbers)
    return charts.lines(points, setting, _ERROR, dots=len(points) < 12, log_x=wide)
