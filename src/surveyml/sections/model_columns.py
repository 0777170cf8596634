"""Several regressions as the columns of one table, as journals print nested models and subgroups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from surveyml.render.blocks import Cell, Row, Table
from surveyml.render.numbers import finite
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.report import by_class, errors_prefix, estimate_style, term_rows
from surveyml.sections.records import Record, family_of, scale_directions
from surveyml.sections.result import Result

_STARS = {0.001: "***", 0.01: "**", 0.05: "*"}


def model_columns(
    result: Result,
    table: Table,
    models: Mapping[str, Records],
    foot: Sequence[tuple[str, Sequence[Cell]]],
    beside: Callable[[Record], Sequence[Cell]] = lambda _: (),
) -> Iterator[Table]:
    """Each model's coefficients and standard errors; a table for each class of a multinomial model.

    `table` gives the key, the title, the headings of any columns `beside` a term, and the end of the note.
    Each line of the `foot` has a label and a cell for each model.
    """
    prefix = errors_prefix(result)
    found = {(name, *_key(row)): row for name, rows in models.items() for row in rows}
    terms = list(
        {_key(row): row for rows in sorted(models.values(), key=len, reverse=True) for row in rows}.values()
    )

    directions = scale_directions(result)
    terms = [row | {"direction": directions.get(row["term"])} for row in terms]

    def cells(term: Record) -> list[Cell]:
        pairs = (_pair(found.get((name, *_key(term))), prefix) for name in models)
        return [*(cell for pair in pairs for cell in pair), *beside(term)]

    columns = ["", *(heading for name in models for heading in (f"{name}: B", "SE")), *table.columns]
    lines = [Row([label, *(each for cell in own for each in (cell, ""))]) for label, own in foot]
    for number, contrast, rows in by_class(sorted(terms, key=lambda row: row.get("class") or "")):
        yield Table(
            table.key + number,
            table.title + contrast,
            columns,
            [*term_rows(rows, cells), *lines],
            f"{_units(result, prefix)} {table.note} * p < .05, ** p < .01, *** p < .001.",
            for_paper=True,
        )


def _key(row: Record) -> tuple[str | None, ...]:
    """Coefficients share a line only if they make the same comparison."""
    return row["term"], row["reference"], row.get("class"), row.get("base_class")


def _pair(row: Record | None, prefix: str) -> tuple[Cell, Cell]:
    if row is None:
        return "", ""
    se, p = row[f"{prefix}se"], finite(row[f"{prefix}p"])
    style, is_tested = estimate_style(se), p is not None and row["role"] == "slope"
    estimate = style(row["estimate"])
    stars = next((marks for level, marks in _STARS.items() if is_tested and (p or 0) < level), "")
    return replace(estimate, text=estimate.text + stars), style(se)


def _units(result: Result, prefix: str) -> str:
    summary, family = result.summary, family_of(result)
    sentences = [f"B is in {family.scale or 'the own units of the variables'}."]
    if summary["event"] is not None:
        sentences.append(f"The event is “{summary['event']}”.")
    if summary["design"]:
        sentences.append(f"Standard errors are design-based ({summary['design']}).")
    elif prefix:
        sentences.append(f"Standard errors are {family.robust}.")
    return " ".join(sentences)
