"""A plot of each interaction, and the simple slopes of the regression's own."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from surveyml.errors import listed
from surveyml.render import charts
from surveyml.render.blocks import Block, Cell, Chapter, Chart, Paragraph, Table, under
from surveyml.render.charts.style import Spec
from surveyml.render.numbers import p_phrase, p_value, significant
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import (
    errors_prefix,
    inference_cells,
    se_title,
)
from surveyml.sections.effects.wording import charted_models, predicted, prediction_phrase, prediction_plot
from surveyml.sections.interactions import TABLES
from surveyml.sections.interactions.compute import findings
from surveyml.sections.records import family_of, in_prose, records, variable_titles
from surveyml.sections.result import Result
from surveyml.sections.section import Section

MAX_SLOPES_STATED = 3


def _chapters(result: Result) -> list[Chapter]:
    pairs = itertools.groupby(records(result, "interaction_curves"), lambda row: (row["variable"], row["by"]))
    plots = [_chart(result, number, list(rows)) for number, (_, rows) in enumerate(pairs, 1)]
    blocks: list[Block] = [*plots, *_slopes_table(result)]
    return [Chapter("Interactions", blocks, listed([plot.title for plot in plots], most=2))]


def _chart(result: Result, number: int, rows: Records) -> Chart:
    titles, rows = variable_titles(result), _most_affected(rows)
    along, by = titles[rows[0]["variable"]], titles[rows[0]["by"]]
    plots = [
        (title, _plot(result, [row for row in rows if row["model"] == model], along, by))
        for model, title in charted_models(result, rows).items()
    ]
    note, is_written = "Mean predictions with both variables set for everyone", len(plots) == 1
    if is_written:
        spec, note = plots[0][1], f"{note}, and their 95% intervals."
    else:
        spec = charts.panels(plots, columns=2, share_y=rows[0]["level"] is None)
        note += ". The interaction is how the two panels differ."
        if rows[0]["level"] is not None:
            spec["resolve"] = {"scale": {"x": "shared"}}
    for_paper = is_written or bool(result.summary.get("terms_gain"))
    return Chart(f"interaction_{number}", f"{along} × {by}", spec, note, for_paper)


def _most_affected(rows: Records) -> Records:
    """Of several classes, the one whose lines are furthest from parallel."""

    def bend(own: Records) -> float:
        last = [row for row in own if row["model"] == own[-1]["model"]]
        lines = np.reshape([row["prediction"] for row in last], (len({row["by_x"] for row in last}), -1))
        return float(np.var(lines - lines.mean(axis=0) - lines.mean(axis=1, keepdims=True)))

    classes = dict.fromkeys(row["class"] for row in rows)
    return max(([row for row in rows if row["class"] == name] for name in classes), key=bend)


def _shown(values: Sequence[float | str]) -> list[str]:
    """Levels as they are, and numbers with just enough digits to tell them apart."""
    numbers = {x for x in values if not isinstance(x, str)}
    digits = next(
        (d for d in range(3, 12) if len({significant(x, d).text for x in numbers}) == len(numbers)), 12
    )
    return [
        x if isinstance(x, str) else f"{x:.0f}" if x % 1 == 0 else significant(x, digits).text for x in values
    ]


def _plot(result: Result, rows: Records, along: str, by: str) -> Spec:
    series = [f"{by}: {text}" for text in _shown([row["by_level"] or row["by_x"] for row in rows])]
    return prediction_plot(result, rows, series, along, predicted(result, rows[0]["class"]))


def _slope_sets(result: Result, quoted: Callable[[str], str] = str) -> Iterator[tuple[str, str, Records]]:
    """Each effect, the variable that it may depend on, and its rows, with `at` as text in `shown`."""
    titles, sets = variable_titles(result), dict[tuple[str, str, str | None], Records]()
    for row in records(result, "slopes"):
        effect = quoted(titles[row["variable"]])
        effect += f" ({row['level']} against {row['reference']})" if row["level"] else ""
        sets.setdefault((effect, quoted(titles[row["by"]]), row["class"]), []).append(row)
    for (effect, by, _), rows in sets.items():
        shown = _shown([row["at"] for row in rows])
        yield effect, by, [row | {"shown": text} for row, text in zip(rows, shown, strict=True)]


def _slopes_table(result: Result) -> Iterator[Table]:
    prefix, lines = errors_prefix(result), []
    for effect, by, rows in _slope_sets(result):
        cells: list[list[Cell]] = [[row["shown"], *inference_cells(row, prefix)] for row in rows]
        cells[0].append(p_value(rows[0][f"{prefix}difference_p"]))
        on = f" on “{rows[0]['class']}”" if rows[0]["class"] else ""
        lines += under(f"{effect}{on}, by {by}", cells)
    if lines:
        note = (
            f"Average marginal effects in {family_of(result).units}, with the second variable set for "
            "everyone: to each category, or to its mean and a standard deviation either side. The last "
            "column tests that they are equal."
        )
        columns = ["", "Effect", se_title(result, prefix), "95% CI", "p", "p (equal)"]
        yield Table("slopes", "Simple slopes", columns, lines, note, for_paper=True)


def _results(result: Result) -> Iterator[str]:
    """The slopes that differ most clearly, in the direction that the plot shows."""
    column = f"{errors_prefix(result)}difference_p"
    plotted = {(row["variable"], row["by"]) for row in records(result, "interaction_curves")}
    sets = _slope_sets(result, in_prose)
    stated = [
        (effect, by, rows) for effect, by, rows in sets if (rows[0]["variable"], rows[0]["by"]) in plotted
    ]
    stated.sort(key=lambda each: np.inf if (p := each[2][0][column]) is None else p)
    for effect, by, rows in stated[:MAX_SLOPES_STATED]:
        where = "for" if isinstance(rows[0]["at"], str) else "at"
        slopes = listed([f"{significant(row['estimate'], 2)} {where} {row['shown']}" for row in rows], most=6)
        p = rows[0][column]
        test = "" if p is None else f" (test of equality: {p_phrase(p)})"
        on = prediction_phrase(result, rows[0]["class"])
        yield f"Across {by}, the effect of {effect} on {on} was {slopes}{test}."


def _lead(result: Result) -> list[Block]:
    return [Paragraph(sentence) for sentence in itertools.islice(_results(result), 1)]


INTERACTIONS = Section(TABLES, findings, _lead, _chapters)
SIMPLE_SLOPES = Section[object](results=_results)
"""Sentences that follow the main effects, from the tables of `INTERACTIONS`."""
