"""The spread of the weights, its cost, and where the weights were written."""

from collections.abc import Iterator
from pathlib import Path

from surveyml.errors import counted
from surveyml.render.blocks import Cell, Chapter, Paragraph, Row, Table
from surveyml.render.numbers import count, fixed, significant
from surveyml.sections.result import Result
from surveyml.sections.section import Section

_KISH = "Design effects are Kish's, from unequal weights alone."
_PRODUCT = "A respondent's weight is the base weight times the adjustment."


def _file(result: Result) -> Iterator[Paragraph]:
    if to := result.study.to:
        yield Paragraph(
            f"{Path(to).name} has every row of the input, in order. Analyse with its column “weight”."
        )
    else:
        yield Paragraph(
            "No file of weights was written: add --to weights.csv. In Python they are in .weights."
        )


def _chapters(result: Result) -> list[Chapter]:
    summary = result.summary
    costs: list[tuple[str, Cell]] = [
        ("Respondents", count(summary["respondents"])),
        ("Adjustments trimmed", count(summary["trimmed"])),
        ("Design effect of the base weights", fixed(summary["design_effect_before"])),
        ("Design effect of the adjusted weights", fixed(summary["design_effect"])),
        ("Effective sample size", count(summary["effective_rows"])),
    ]
    spreads = {"adjustments": "Adjustment", "relative_weights": "Weight, over the mean weight"}
    quartiles = ["", "Smallest", "Lower quartile", "Median", "Upper quartile", "Largest"]
    rows = [Row([title, *map(significant, summary[key])]) for key, title in spreads.items() if key in summary]
    blocks = [
        Table("weights", "What the weights cost", ["", "Value"], list(map(Row, costs)), _KISH),
        Table("weight_spread", "The spread of the weights", quartiles, rows, _PRODUCT),
    ]
    return [Chapter("The weights", blocks, f"design effect {fixed(summary['design_effect'])}")]


def _method(result: Result) -> list[str]:
    if not (trimmed := result.summary["trimmed"]):
        return []
    quantile = f"{result.study.trim:g}".removeprefix("0")
    return [f"The adjustment was capped at its {quantile} quantile, for {counted(trimmed, 'respondent')}."]


def _results(result: Result) -> list[str]:
    summary = result.summary
    return [
        f"Kish's design effect of the weights was {fixed(summary['design_effect'])}, for an effective sample "
        f"size of {count(summary['effective_rows'])}."
    ]


WEIGHTS = Section[object](lead=_file, chapters=_chapters, method=_method, results=_results)
