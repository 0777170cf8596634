"""Nested models side by side, and each block's test and held-out gain."""

from collections.abc import Iterator

from surveyml.errors import listed
from surveyml.render.blocks import Chapter, Row, Table
from surveyml.render.numbers import bounded, count, gain_cells, interval, p_phrase
from surveyml.sections.blocks import TABLES
from surveyml.sections.blocks.compute import findings
from surveyml.sections.coefficients.report import errors_prefix, significance_cells
from surveyml.sections.model_columns import model_columns
from surveyml.sections.records import in_prose, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section

_MEASURES = {"r2": "R²", "mcfadden_r2": "McFadden's R²", "deviance_r2": "Deviance R²"}


def _lead(result: Result) -> Iterator[Table]:
    if not (blocks := records(result, "blocks")):
        return
    rows = [
        Row(
            [
                f"Block {row['block']}",
                bounded(row["r2_change"], signed=True),
                *significance_cells(row, errors_prefix(result)),
                *gain_cells(row["gain"], row["low"], row["high"]),
            ]
        )
        for row in blocks
    ]
    measure, test = _MEASURES[blocks[0]["measure"]], "F" if blocks[0]["test"] == "F" else "χ²"
    note = (
        f"Each block against the model before it, and the first against the overall mean. The change is in "
        f"{measure} on the rows that were fitted, and the gain in R² on held-out rows."
    )
    columns = ["", "Change", test, "df", "p", "Gain", "95% interval"]
    yield Table("blocks", "What each block adds", columns, rows, note, for_paper=True)


def _chapters(result: Result) -> Iterator[Chapter]:
    if not (blocks := records(result, "blocks")):
        return
    models = {
        f"Model {row['block']}": records(result, "block_coefficients", block=row["block"]) for row in blocks
    }
    foot = [
        (_MEASURES[blocks[0]["measure"]], [bounded(row["r2"]) for row in blocks]),
        ("Held-out R²", [bounded(row["held_out_r2"]) for row in blocks]),
    ]
    note = f"N = {count(result.summary['training_rows'])} in every model."
    table = Table("block_coefficients", f"Nested models of {result.summary['outcome_label']}", [], [], note)
    yield Chapter("Nested models", list(model_columns(result, table, models, foot)))


def _method(result: Result) -> Iterator[str]:
    if blocks := records(result, "blocks"):
        steps = [listed([in_prose(label) for label in row["labels"]], most=12) for row in blocks]
        yield f"Terms entered in {len(blocks)} blocks, on the same rows: {'; then '.join(steps)}."


def _results(result: Result) -> Iterator[str]:
    for row in records(result, "blocks")[1:]:
        p = row[f"{errors_prefix(result)}p"]
        text = f"Block {row['block']} raised {_MEASURES[row['measure']]} by {bounded(row['r2_change'])}"
        text += "" if p is None else f" ({p_phrase(p)})"
        if row["gain"] is not None:
            ends = interval(row["low"], row["high"], bounded)
            text += f", and its held-out gain was {bounded(row['gain'])} {ends}"
        yield f"{text}."


BLOCKS = Section(TABLES, findings, _lead, _chapters)
BLOCK_SENTENCES = Section[object](method=_method, results=_results)
"""In a paper these come before the comparison, whereas on screen the verdict comes first."""
