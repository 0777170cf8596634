"""For exploring a selection: a Pareto plot that names its points, and pinned models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from surveyml.render import charts
from surveyml.render.blocks import Block, Caution, Cell, Chart, Row, Table, one_line
from surveyml.render.charts.style import INK, Spec, wrapped
from surveyml.render.numbers import count, p_phrase, significant
from surveyml.sample.sample import Records
from surveyml.sections.coefficients.wording import term_rows
from surveyml.sections.records import records
from surveyml.sections.result import Result
from surveyml.sections.subsets import SELECTED
from surveyml.sections.subsets.chosen.report import AFTER_A_SEARCH
from surveyml.sections.subsets.ranking.report import models_section, pareto_chart, ranked_table

MAX_PLOTTED_MODELS = 300
MAX_TERM_LENGTH = 36

Terms = tuple[str, ...]


def brief_ranked_table(ranking: Result) -> Table:
    """Where variables are named by whole questions, each is cut to its two ends if those tell them apart."""
    listed = ranking.tables["subsets"]
    brief = {term: wrapped(term, MAX_TERM_LENGTH, 1)[0] for terms in listed["terms"] for term in terms}
    if len(set(brief.values())) == len(brief):
        listed = listed.assign(terms=[[brief[term] for term in terms] for terms in listed["terms"]])
    return ranked_table(replace(ranking, tables={"subsets": listed}))


def named_pareto_chart(ranking: Result, letters: Mapping[Terms, str]) -> tuple[Chart, list[Terms]]:
    """The plot and its models. A point's description starts with its model's number among them, from 1."""
    rows = records(ranking, "best_by_size") + records(ranking, "pareto")[:MAX_PLOTTED_MODELS]
    best, *others = records(ranking, "subsets")
    rows += [row for row in others if tuple(row["terms"]) in letters]
    # The model with no term lies so far below the rest that it would squeeze them together.
    models = {tuple(row["terms"]): row for row in [*rows, best] if row["size"] or row is best}
    numbers = {terms: number for number, terms in enumerate(models, 1)}

    def plot(measure: str, title: str) -> Spec:
        # Where points overlap, the better model is drawn last, and so takes the click.
        order = sorted(models, key=lambda terms: (models[terms][measure], -models[terms]["deviance"]))
        series = {True: "On the Pareto front", False: "Not on it"}
        points = [
            charts.Point(row["size"], row[measure], series[row["pareto"]], marked=row is best)
            for terms in order
            for row in [models[terms]]
        ]
        spec = charts.scatter(points, "Number of terms", title)
        for value, terms in zip(spec["data"]["values"], order, strict=True):
            value["name"] = one_line(f"{numbers[terms]}: {', '.join(terms) or '(intercept only)'}")
            value["letter"] = letters.get(terms, "")
        dots = spec["layer"][0]
        place = {axis: dots["encoding"][axis] for axis in "xy"}
        dots["mark"] |= {"aria": True, "size": 60}
        dots["encoding"] = dots["encoding"] | {"description": {"field": "name"}}
        mark = {"type": "text", "dx": -11, "dy": -9, "fontSize": 13, "fontWeight": "bold", "color": INK}
        encoding = place | {"text": {"field": "letter"}}
        spec["layer"].append({"mark": mark | {"aria": False}, "encoding": encoding})
        return spec

    if ranking.summary["event"] is None:
        spec = plot("r2", "R²")
    else:
        both = [("Fit", plot("mcfadden_r2", "McFadden R²")), ("Accuracy", plot("accuracy", "Accuracy"))]
        spec = charts.panels(both, columns=2)
        spec["concat"] = [panel | {"width": 360, "height": 280} for panel in spec["concat"]]
    spec = spec | {"config": spec["config"] | {"aria": True}}
    return replace(pareto_chart(ranking), spec=spec), list(models)


def pinned_blocks(selection: Result, details: Mapping[str, Result]) -> list[Block]:
    """A column for each named model, given its `model_detail`."""
    rankings = pd.concat([detail.tables["subsets"] for detail in details.values()])
    together = replace(selection, tables={**selection.tables, "subsets": rankings.assign(rank=list(details))})
    tables = [block for block in models_section(together).blocks if isinstance(block, Table)]
    checks = [row for table in tables for row in _turned(table)]
    cautions = [
        Caution(f"{name}: {note['text']}")
        for name, detail in details.items()
        for note in records(detail, "notes", caution=True)
    ]
    notes = " ".join(table.note for table in tables)
    rows = coefficient_rows([records(detail, "coefficients", model=SELECTED) for detail in details.values()])
    sizes = Row(["Terms", *(count(len(detail.summary["terms"])) for detail in details.values())])
    about = f"B (SE), in a column for each model. {AFTER_A_SEARCH}"
    return [
        Table("pinned_coefficients", "Coefficients", ["", *details], [*rows, sizes], about),
        Table("pinned_checks", "Checks", ["", *details], checks, notes),
        *cautions,
    ]


def coefficient_rows(tables: Sequence[Records]) -> list[Row]:
    """Several models' coefficients, with a cell of B (SE) and p for each model."""
    models = [{row["term"]: row for row in table} for table in tables]
    every = list({term: row for model in models for term, row in model.items()}.values())
    return term_rows(every, lambda row: [_cell(model.get(row["term"])) for model in models])


def _cell(row: Mapping[str, Any] | None) -> Cell:
    if row is None:
        return ""
    estimate = significant(row["estimate"])
    tested = "" if row["p"] is None else ", " + p_phrase(row["p"]).replace(" ", "\N{NO-BREAK SPACE}")
    return replace(estimate, text=f"{estimate} ({significant(row['se'])}){tested}")


def _turned(table: Table) -> list[Row]:
    """A table with a row for each model, as rows with a cell for each."""
    columns = zip(table.columns, *(row.cells for row in table.rows), strict=True)
    return [Row([table.title], "heading"), *(Row(cells, "indented") for cells in list(columns)[1:])]
