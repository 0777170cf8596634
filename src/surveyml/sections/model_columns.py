"""Several regressions as the columns of one table, as journals print nested models and subgroups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from surveyml.render.blocks import Cell, Row, Table
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import (
    by_class,
    errors_note,
    errors_prefix,
    fit_statistics,
    inference_cells,
    outcome_note,
    ratio_cells,
    term_rows,
    units_note,
)
from surveyml.sections.records import Record, family_of, scale_directions
from surveyml.sections.result import Result

_STARS = {0.001: "***", 0.01: "**", 0.05: "*"}
_LEGEND = "* p < .05, ** p < .01, *** p < .001."


def model_columns(
    result: Result,
    table: Table,
    models: Mapping[str, Records],
    foot: Sequence[tuple[str, Sequence[Cell]]],
    beside: Callable[[Record], Sequence[Cell]] = lambda _: (),
) -> Iterator[Table]:
    """Each model's coefficients and standard errors; a table for each class of a multinomial model.

    Where the family has odds or rate ratios, those go into the paper, and the coefficients into the appendix.
    `table` gives the key, the title, the headings of any columns `beside` a term, and the end of the note.
    Each line of the `foot` has a label and a cell for each model.
    """
    family, prefix, directions = family_of(result), errors_prefix(result), scale_directions(result)
    found = {(name, *_key(row)): row for name, rows in models.items() for row in rows}
    every = [row for rows in sorted(models.values(), key=len, reverse=True) for row in rows]
    terms = [row | {"direction": directions.get(row["term"])} for row in {_key(r): r for r in every}.values()]
    lines = [Row([label, *(each for cell in own for each in (cell, ""))]) for label, own in foot]
    errors = errors_note(result, every, fit_statistics(result, "regression"), prefix)
    note = " ".join([*outcome_note(result, every[0]), *errors, table.note, _LEGEND])

    def cells(term: Record, as_ratios: bool) -> list[Cell]:
        shown: list[Cell] = []
        for row in (found.get((name, *_key(term))) for name in models):
            if row is None:
                shown += ["", ""]
                continue
            first, second = (
                ratio_cells(family, row, prefix) if as_ratios else inference_cells(row, prefix)[:2]
            )
            shown += [replace(first, text=first.text + _stars(row, prefix)), second]
        return [*shown, *beside(term)]

    def columns(first: str, second: str) -> list[str]:
        return ["", *(heading for name in models for heading in (f"{name}: {first}", second)), *table.columns]

    for number, contrast, rows in by_class(sorted(terms, key=lambda row: row.get("class") or "")):
        key, title = table.key + number, table.title + contrast
        if family.effect:
            body = term_rows([row for row in rows if row["role"] != "cut"], partial(cells, as_ratios=True))
            headings = columns(family.effect, "95% CI")
            yield Table(f"{key}_ratios", title, headings, [*body, *lines], note, for_paper=True)
            title += f", in {family.scale}"
        body, units = term_rows(rows, partial(cells, as_ratios=False)), f"{units_note(result)} {note}"
        yield Table(key, title, columns("B", "SE"), [*body, *lines], units, for_paper=not family.effect)


def _key(row: Record) -> tuple[str | None, ...]:
    """Coefficients share a line only if they make the same comparison."""
    return row["term"], row["reference"], row.get("class"), row.get("base_class")


def _stars(row: Record, prefix: str) -> str:
    if (p := row[f"{prefix}p"]) is None or row["role"] != "slope":
        return ""
    return next((marks for level, marks in _STARS.items() if p < level), "")
