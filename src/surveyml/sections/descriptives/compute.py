"""The tables of descriptive statistics."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, Protocol

import numpy as np

from surveyml.errors import InputError, Note, counted, listed
from surveyml.runtime import workers
from surveyml.sample.sample import Records, Sample
from surveyml.sections.descriptives.population import Described, Population
from surveyml.sections.descriptives.summaries import Summary, summarise
from surveyml.sections.result import Findings, as_records, marked
from surveyml.stats.association import expected_counts, pairwise_correlations
from surveyml.stats.disclosure import MIN_ROWS_SHOWN, varies_in_few_rows

MAX_LEVELS_DESCRIBED = 60
MAX_CELLS_DESCRIBED = 1000
"""One variable's levels times the groups."""
MAX_VARIABLES_CORRELATED = 200
MAX_VARIABLES_IN_MATRIX = 15
"""Beyond this a correlation matrix does not fit a page."""


class _Modelled(Protocol):
    @property
    def sample(self) -> Sample: ...


def sample_findings(run: _Modelled, _: Findings) -> list[Findings]:
    """The outcome and the predictors in the rows that a model used, before any gap was filled.

    The variable of `--by` heads the columns, and has no rows.
    """
    schema, rows = run.sample.schema, run.sample.rows
    in_order = dict.fromkeys(name for term in schema.terms for name in term.variables)
    columns = [(schema.outcome, rows.outcomes)]
    columns += [(schema.predictors[k], [rows.values[:, k].copy()]) for k in map(schema.position, in_order)]
    by = run.sample.by[0].name if run.sample.by else None
    variables = [
        Described(column, draws, run.sample.variables[column.name].direction)
        for column, draws in columns
        if column.name != by
    ]
    population = Population(variables, rows.weights, rows.design, rows.design_based, run.sample.by)
    return [_findings(population, MAX_VARIABLES_IN_MATRIX)]


def population_findings(population: Population, _: Findings) -> list[Findings]:
    found = _findings(population, MAX_VARIABLES_CORRELATED)
    if not found.tables["descriptives"]:
        raise InputError(f"{found.notes[-1].text} Merge some with recode() in --derive.", "columns")
    numbers = {each.column.name for each in population.variables if len(each.column.levels) <= 2}
    if found.tables["correlations"] or len(numbers) <= MAX_VARIABLES_CORRELATED:
        return [found]
    text = (
        f"Correlations are given for at most {MAX_VARIABLES_CORRELATED} variables. Name some with --columns."
    )
    return [found, Findings(notes=(Note("not_correlated", text),))]


def _findings(population: Population, most_correlated: int) -> Findings:
    """Table 1, its tests, and the correlations if there are at most `most_correlated` numbers."""
    most = min(MAX_LEVELS_DESCRIBED, MAX_CELLS_DESCRIBED // max(len(population.group_labels), 1))
    variables = [each for each in population.variables if len(each.column.levels) <= most]
    summaries = workers.threaded(lambda variable: summarise(variable, population), variables)
    firsts: dict[str, tuple[Described, Summary]] = {}
    for variable, summary in zip(variables, summaries, strict=True):
        firsts.setdefault(variable.column.name, (variable, summary))
    numbers = [
        variable
        for variable, summary in firsts.values()
        if len(variable.column.levels) <= 2
        and summary.sds[0, 0] > 0
        and not varies_in_few_rows(variable.draws[0])
    ]
    tables = {
        "descriptives": [
            record
            for variable, summary in zip(variables, summaries, strict=True)
            for record in _records(variable, summary, population)
        ],
        "descriptive_groups": _groups(population),
        "descriptive_tests": [
            {"variable": name, "test": summary.test[0], **asdict(summary.test[1])}
            for name, (_, summary) in firsts.items()
            if summary.test
        ],
        "correlations": _correlations(numbers, population) if 1 < len(numbers) <= most_correlated else [],
    }
    sparse = [name for name, (_, summary) in firsts.items() if _is_sparse(summary)]
    crowded = [each.column.name for each in population.variables if each.column.name not in firsts]
    return Findings(tables=tables, notes=tuple(_notes(sparse, crowded, most, population.lopsided_groups)))


def _records(variable: Described, summary: Summary, population: Population) -> Records:
    column, sizes, records = variable.column, population.sizes, Records()
    for row, group in enumerate((None, *population.group_labels)):
        answered = round(summary.counts[row].sum())
        is_shown = answered >= MIN_ROWS_SHOWN
        for place, level in enumerate(column.levels or [None]):
            # How a group's few rows divide among the levels is their answers.
            n = round(summary.counts[row, place]) if is_shown or level is None or not answered else np.nan
            record: dict[str, Any] = {"variable": column.name, "level": level, "group": group}
            record |= {"n": n, "missing": round(sizes[row]) - answered}
            for name, figures in (("mean", summary.means), ("sd", summary.sds), ("se", summary.ses)):
                record[name] = float(figures[row, place]) if is_shown else np.nan
            records.append(record | {"label": column.title, "direction": variable.direction or None})
    return records


def _groups(population: Population) -> Records:
    if population.by is None:
        return []
    column, count = population.by[0], len(population.group_labels)
    sizes, totals = population.sizes[1:], np.bincount(population.groups, population.weights, count)[:count]
    groups = as_records({"group": column.levels, "n": sizes.astype(int), "share": totals / totals.sum()})
    return marked(groups, variable=column.name, label=column.title)


def _correlations(variables: Sequence[Described], population: Population) -> Records:
    """The whole matrix, averaged over plausible values. A binary variable counts 1 for its second level."""
    each = [
        pairwise_correlations([v.draws[draw % len(v.draws)] for v in variables], population.weights)
        for draw in range(max(len(variable.draws) for variable in variables))
    ]
    r, rows = np.mean(each, axis=0)
    r = np.where(rows >= MIN_ROWS_SHOWN, r, np.nan)
    names = [variable.column.name for variable in variables]
    return [
        {"variable": name, "other": other, "r": float(r[i, j]), "n": round(rows[i, j])}
        for i, name in enumerate(names)
        for j, other in enumerate(names)
    ]


def _is_sparse(summary: Summary) -> bool:
    """Cochran's rule: an expected count under 1, or over a fifth of them under 5."""
    if summary.test is None or summary.counts.shape[1] == 1:
        return False
    expected = expected_counts(summary.counts[1:])
    expected = expected[expected > 0]
    return bool(expected.min() < 1 or np.mean(expected < 5) > 0.2)


def _notes(
    sparse: Sequence[str], crowded: Sequence[str], most_levels: int, lopsided: Sequence[str]
) -> Iterator[Note]:
    if lopsided:
        text = (
            f"Table 1 has no tests, since a few rows carry nearly all the weight of {listed(lopsided)}. "
            "Check the largest weights, or merge groups with --derive."
        )
        yield Note("lopsided_groups", text, caution=True)
    if sparse:
        text = (
            f"Some categories of {listed(sparse)} have so few rows in a group that the p-value is only "
            "approximate. Merge categories with --derive."
        )
        yield Note("sparse_table", text)
    if crowded:
        text = (
            f"Table 1 leaves out {counted(len(crowded), 'variable')} with over {most_levels} "
            f"categories: {listed(crowded)}."
        )
        yield Note("not_described", text)
