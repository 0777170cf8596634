"""Plots of the interactions that the search found."""

import itertools

from surveyml.errors import listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Chapter, Chart
from surveyml.render.charts.style import Spec
from surveyml.render.numbers import significant
from surveyml.sample.sample import Records
from surveyml.sections.effects.wording import charted_models, predicted
from surveyml.sections.interactions import TABLES
from surveyml.sections.interactions.compute import findings
from surveyml.sections.records import records, variable_titles
from surveyml.sections.result import Result
from surveyml.sections.section import Section


def _chapters(result: Result) -> list[Chapter]:
    titles, names, blocks = variable_titles(result), list[str](), list[Block]()
    pairs = itertools.groupby(records(result, "interaction_curves"), lambda row: (row["variable"], row["by"]))
    for number, ((along, by), group) in enumerate(pairs, 1):
        rows = _most_affected(list(group))
        plots = [
            (title, _plot(result, [row for row in rows if row["model"] == model], titles[along], titles[by]))
            for model, title in charted_models(result, rows).items()
        ]
        names.append(f"{titles[along]} × {titles[by]}")
        spec = charts.panels(plots, columns=2, share_y=rows[0]["level"] is None)
        if rows[0]["level"] is not None:
            spec["resolve"] = {"scale": {"x": "shared"}}
        note = "Mean predictions with both variables set. The interaction is how the two panels differ."
        blocks.append(
            Chart(
                f"interaction_{number}",
                names[-1],
                spec,
                note,
                for_paper=bool(result.summary.get("terms_gain")),
            )
        )
    return [Chapter("Interactions", blocks, listed(names, most=2))]


def _most_affected(rows: Records) -> Records:
    """Of several classes, the one on which the two models differ most."""
    half, gaps = len(rows) // 2, dict.fromkeys((row["class"] for row in rows), 0.0)
    for plain, flexible in zip(rows[:half], rows[half:], strict=True):
        gaps[plain["class"]] += (plain["prediction"] - flexible["prediction"]) ** 2
    chosen = max(gaps, key=lambda name: gaps[name])
    return [row for row in rows if row["class"] == chosen]


def _plot(result: Result, rows: Records, along: str, by: str) -> Spec:
    values = [row["by_x"] for row in rows]
    digits = next(
        (d for d in range(3, 12) if len({significant(v, d).text for v in values}) == len(set(values))), 12
    )
    series = [
        f"{by}: {row['by_level'] or (f'{x:.0f}' if x % 1 == 0 else significant(x, digits))}"
        for row, x in zip(rows, values, strict=True)
    ]
    title, pairs = predicted(result, rows[0]["class"]), list(zip(rows, series, strict=True))
    if rows[0]["level"] is None:
        return charts.lines(
            [charts.Point(row["x"], row["prediction"], name) for row, name in pairs], along, title
        )
    return charts.intervals(
        [charts.Estimate(row["level"], row["prediction"], series=name) for row, name in pairs], title
    )


INTERACTIONS = Section(TABLES, findings, chapters=_chapters)
