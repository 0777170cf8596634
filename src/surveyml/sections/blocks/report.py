"""Nested models side by side, and each block's test and held-out gain."""

from collections.abc import Iterator

from surveyml.errors import listed
from surveyml.render.blocks import Chapter, Row, Table
from surveyml.render.numbers import bounded, count, gain_cells, interval, p_phrase
from surveyml.sections.blocks import TABLES
from surveyml.sections.blocks.compute import findings
from surveyml.sections.coefficients.wording import (
    errors_prefix,
    fit_statistics,
    significance_cells,
    symbol_of,
)
from surveyml.sections.model_columns import model_columns
from surveyml.sections.records import capitalised, family_of, in_prose, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section


def _lead(result: Result) -> Iterator[Table]:
    blocks, prefix, rows = records(result, "blocks"), errors_prefix(result), []
    for row in blocks:
        change, gain = (
            bounded(row["r2_change"], signed=True),
            gain_cells(row["gain"], row["low"], row["high"]),
        )
        rows.append(Row([f"Block {row['block']}", change, *significance_cells(row, prefix), *gain]))
    note = (
        "Each block against the model before it, and the first against the overall mean. The change is in "
        f"{family_of(result).r2_title} on the rows that were fitted, and the gain in R² on held-out rows."
    )
    fit = fit_statistics(result, "regression")
    note += " Likelihood-ratio tests." if "chi_squared" in fit and "penalised" not in fit else " Wald tests."
    columns = ["", "Change", symbol_of(blocks[0], prefix), "df", "p", "Gain", "95% interval"]
    yield Table("blocks", "What each block adds", columns, rows, note, for_paper=True)


def _chapters(result: Result) -> Iterator[Chapter]:
    blocks = records(result, "blocks")
    models = {
        f"Model {row['block']}": records(result, "block_coefficients", block=row["block"]) for row in blocks
    }
    foot = [
        (capitalised(family_of(result).r2_title), [bounded(row["r2"]) for row in blocks]),
        ("Held-out R²", [bounded(row["held_out_r2"]) for row in blocks]),
    ]
    note = f"N = {count(result.summary['training_rows'])} in every model."
    title = f"Nested {family_of(result).title}s of {result.summary['outcome_label']}"
    table = Table("block_coefficients", title, [], [], note)
    yield Chapter("Nested models", list(model_columns(result, table, models, foot)))


def _method(result: Result) -> Iterator[str]:
    steps = [listed(list(map(in_prose, row["labels"])), most=12) for row in records(result, "blocks")]
    yield f"Terms entered in {len(steps)} blocks, on the same rows: {'; then '.join(steps)}."


def _results(result: Result) -> Iterator[str]:
    for row in records(result, "blocks")[1:]:
        p = row[f"{errors_prefix(result)}p"]
        change = bounded(row["r2_change"], signed=True)
        text = f"Block {row['block']} changed {family_of(result).r2_title} by {change}"
        text += "" if p is None else f" ({p_phrase(p)})"
        if row["gain"] is not None:
            ends = interval(row["low"], row["high"], bounded)
            text += f", and its held-out gain was {bounded(row['gain'])} {ends}"
        yield f"{text}."


BLOCKS = Section(TABLES, findings, _lead, _chapters, needs="blocks")
BLOCK_SENTENCES = Section[object](method=_method, results=_results, needs="blocks")
"""In a paper these come before the comparison, whereas on screen the verdict comes first."""
