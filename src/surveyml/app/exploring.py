"""For exploring a selection: the size of a search, a Pareto plot that names its points, and pinned models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from surveyml.errors import counted
from surveyml.render import charts
from surveyml.render.blocks import Block, Caution, Cell, Chart, Row, Table, one_line
from surveyml.render.charts.style import Spec, wrapped
from surveyml.render.numbers import count, p_phrase, significant
from surveyml.sections.coefficients.report import term_rows
from surveyml.sections.records import records
from surveyml.sections.result import Result
from surveyml.sections.subsets import SELECTED
from surveyml.sections.subsets.explore import SearchSize
from surveyml.sections.subsets.ranking.report import models_section, pareto_chart, ranked_table
from surveyml.sections.subsets.search.spec import model_count

MAX_PLOTTED_MODELS = 300
MAX_TERM_LENGTH = 36

Terms = tuple[str, ...]


def size_sentence(size: SearchSize) -> str:
    space = f"{model_count(size.models)} of {counted(len(size.candidates), 'candidate')}"
    if size.refusal:
        how = "That is too many: use fewer candidates, a largest size or a time limit."
    else:
        minutes = round(size.seconds / 60)
        span = f"about {counted(minutes, 'minute')} on one core" if minutes else "seconds"
        how = f"The search and its checks take {span}."
    return f"{space}, on {counted(size.rows, 'row')}. {how}"


def brief_ranked_table(ranking: Result) -> Table:
    """Where variables are named by whole questions, each is cut to its two ends if those tell them apart."""
    listed = ranking.tables["subsets"]
    brief = {term: wrapped(term, MAX_TERM_LENGTH, 1)[0] for terms in listed["terms"] for term in terms}
    if len(set(brief.values())) == len(brief):
        listed = listed.assign(terms=[[brief[term] for term in terms] for terms in listed["terms"]])
    return ranked_table(replace(ranking, tables={"subsets": listed}))


def named_pareto_chart(ranking: Result) -> tuple[Chart, list[Terms]]:
    """The plot and its models. A point's description starts with its model's number among them, from 1."""
    rows = records(ranking, "best_by_size") + records(ranking, "pareto")[:MAX_PLOTTED_MODELS]
    best = records(ranking, "subsets")[0]
    # The model with no term lies so far below the rest that it would squeeze them together.
    models = {tuple(row["terms"]): row for row in [*rows, best] if row["size"] or row is best}
    order = sorted(models, key=lambda terms: (not models[terms]["pareto"], models[terms]["size"]))

    def plot(measure: str, title: str) -> Spec:
        series = {True: "On the Pareto front", False: "Not on it"}
        points = [
            charts.Point(row["size"], row[measure], series[row["pareto"]], marked=row is best)
            for terms in order
            for row in [models[terms]]
        ]
        spec = charts.scatter(points, "Number of terms", title)
        for number, (value, terms) in enumerate(zip(spec["data"]["values"], order, strict=True), 1):
            value["name"] = one_line(f"{number}: {', '.join(terms) or '(intercept only)'}")
        dots = spec["layer"][0]
        dots["mark"] |= {"aria": True, "size": 60}
        dots["encoding"] = dots["encoding"] | {"description": {"field": "name"}}
        return spec

    if ranking.summary["event"] is None:
        spec = plot("r2", "R²")
    else:
        both = [("Fit", plot("mcfadden_r2", "McFadden R²")), ("Accuracy", plot("accuracy", "Accuracy"))]
        spec = charts.panels(both, columns=2)
        spec["concat"] = [panel | {"width": 360, "height": 280} for panel in spec["concat"]]
    return replace(pareto_chart(ranking), spec=spec | {"config": spec["config"] | {"aria": True}}), order


def pinned_blocks(selection: Result, pinned: Mapping[str, tuple[Result, Result]]) -> list[Block]:
    """A column for each named model, given its `model_detail` and a ranking that holds it alone."""
    details = {name: detail for name, (detail, _) in pinned.items()}
    rankings = pd.concat([alone.tables["subsets"] for _, alone in pinned.values()])
    together = replace(selection, tables={**selection.tables, "subsets": rankings.assign(rank=list(pinned))})
    tables = [block for block in models_section(together).blocks if isinstance(block, Table)]
    checks = [row for table in tables for row in _turned(table)]
    cautions = [
        Caution(f"{name}: {note['text']}")
        for name, detail in details.items()
        for note in records(detail, "notes", caution=True)
    ]
    notes = " ".join(table.note for table in tables)
    return [_coefficients(details), Table("pinned_checks", "Checks", ["", *pinned], checks, notes), *cautions]


def _coefficients(details: Mapping[str, Result]) -> Table:
    models = [
        {row["term"]: row for row in records(detail, "coefficients", model=SELECTED)}
        for detail in details.values()
    ]
    every = list({term: row for model in models for term, row in model.items()}.values())

    sizes = Row(["Terms", *(count(len(detail.summary["terms"])) for detail in details.values())])
    note = (
        "B (SE). The search chose these terms for looking strong, so B leans away from zero. Each p is from "
        "the model with every candidate, with a Bonferroni correction."
    )
    rows = [*term_rows(every, lambda row: [_cell(model.get(row["term"])) for model in models]), sizes]
    return Table("pinned_coefficients", "Coefficients", ["", *details], rows, note)


def _cell(row: Mapping[str, Any] | None) -> Cell:
    if row is None:
        return ""
    estimate, tested = significant(row["estimate"]), "" if row["p"] is None else f", {p_phrase(row['p'])}"
    return replace(estimate, text=f"{estimate} ({significant(row['se'])}){tested}")


def _turned(table: Table) -> list[Row]:
    """A table with a row for each model, as rows with a cell for each."""
    columns = zip(table.columns, *(row.cells for row in table.rows), strict=True)
    return [Row([table.title], "heading"), *(Row(cells, "indented") for cells in list(columns)[1:])]
