"""Table 1 and the correlation matrix."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from surveyml.errors import counted, listed
from surveyml.render.blocks import Block, Cell, Chapter, Number, Row, Table
from surveyml.render.numbers import (
    DASH,
    bounded,
    count,
    degrees_of_freedom,
    fixed,
    p_phrase,
    p_value,
    percent,
    significant,
)
from surveyml.sample.sample import Records
from surveyml.sections.descriptives import TABLES
from surveyml.sections.descriptives.compute import (
    MAX_VARIABLES_IN_MATRIX,
    population_findings,
    sample_findings,
)
from surveyml.sections.records import LEVEL, Record, in_prose, records
from surveyml.sections.result import Result
from surveyml.sections.section import Section
from surveyml.stats.disclosure import MIN_ROWS_SHOWN

_MAX_PAIRS_LISTED = 20
_MAX_STEPS_SHOWN = 7
"""A longer rating scale is shown by its mean alone."""
_TESTS = {
    "welch": "Welch's test of means",
    "pearson": "Pearson's χ² test of percentages",
    "wald": "a design-based Wald test of means",
    "rao_scott": "Pearson's test of percentages with the second-order correction (Rao & Scott, 1984)",
}


def table_one(result: Result) -> Table:
    """Two columns for everyone and for each group: a mean and its SD, or a count and its percentage."""
    groups = records(result, "descriptive_groups")
    tests = {row["variable"]: row for row in records(result, "descriptive_tests")}
    variables = _by_variable(result)
    gaps = any(next(iter(levels.values()))[0]["missing"] for levels in variables.values())
    rows = []
    for name, levels in variables.items():
        first = next(iter(levels.values()))[0]
        closing = [count(first["missing"])] if gaps else []
        if groups:
            closing.append(p_value(tests.get(name, {}).get("p")))
        lines = [
            Row([level, *_cells(each)], "indented") for level, each in levels.items() if level is not None
        ]
        if None in levels:
            label = f"{first['label']} ({first['direction']})" if first["direction"] else first["label"]
            rows.append(Row([label, *_cells(levels[None]), *closing]))
            rows += lines if len(lines) <= _MAX_STEPS_SHOWN else []
        else:
            rows += [Row([first["label"], *("" for _ in lines[0].cells[1:]), *closing], "heading"), *lines]
    columns = ["", "M/n", "SD/%"]
    if groups:
        columns = ["", f"All (n = {count(result.summary['rows'])})"]
        columns += [f"{group['group']} (n = {count(group['n'])})" for group in groups]
    columns += (["Missing"] if gaps else []) + (["p"] if groups else [])
    title = f"Descriptive statistics, by {groups[0]['label']}" if groups else "Descriptive statistics"
    return Table("descriptives", title, columns, rows, " ".join(_table_notes(result)), for_paper=True)


def _by_variable(result: Result) -> dict[str, dict[str | None, Records]]:
    """For each variable and level, the record of everyone and then those of the groups."""
    variables: dict[str, dict[str | None, Records]] = defaultdict(lambda: defaultdict(list))
    for row in records(result, "descriptives"):
        variables[row["variable"]][row["level"]].append(row)
    return variables


def _cells(columns: Sequence[Record]) -> list[Cell]:
    """Everyone alone has a cell for each figure. Beside groups, each has one cell such as 4.20 (1.10)."""
    spread = columns[0]["sd"]
    pairs = [
        (count(row["n"]), percent(row["mean"], 1))
        if row["level"] is not None
        else (_measure(row["mean"], spread), _measure(row["sd"], spread))
        for row in columns
    ]
    if len(pairs) == 1:
        return list(pairs[0])
    return [
        Number(
            None, DASH if first.text == DASH else f"{first} ({second})", (("M/n", first), ("SD/%", second))
        )
        for first, second in pairs
    ]


def _measure(value: Any, spread: float | None) -> Number:
    """With the decimals that the variable's spread calls for, so that a row has the same throughout."""
    if spread and spread < 0.1:
        return significant(value)
    return fixed(value, 0 if spread and spread >= 1000 else 2)


def _table_notes(result: Result) -> Iterator[str]:
    groups, rows = records(result, "descriptive_groups"), records(result, "descriptives")
    if groups:
        yield "M (SD), or n (%) of those who answered."
    else:
        yield f"N = {count(result.summary['rows'])}. Percentages are of those who answered."
    if result.study.weights or result.study.fpc:
        yield "Counts are unweighted, and the other figures weighted."
    if result.study.plausible:
        yield "Figures for plausible values are pooled over them."
    if groups and (outside := result.summary["rows"] - sum(group["n"] for group in groups)):
        yield f"“All” includes {count(outside)} without a group."
    if any(row["mean"] is None and row["n"] != 0 for row in rows):
        yield f"Figures from under {MIN_ROWS_SHOWN} rows are not shown."
    if tests := _tests_used(result):
        yield f"p is from {tests}."


def _tests_used(result: Result) -> str:
    used = {row["test"] for row in records(result, "descriptive_tests")}
    return listed([words for test, words in _TESTS.items() if test in used])


def _correlations(result: Result) -> list[Table]:
    """The lower triangle; where that would not fit a page, the strongest pairs."""
    if not (pairs := records(result, "correlations")):
        return []
    titles = {}
    for name, levels in _by_variable(result).items():
        last = levels[None][0] if None in levels else list(levels.values())[-1][0]
        titles[name] = last["label"] if last["level"] is None else f"{last['label']}: {last['level']}"
    numbers = {name: number for number, name in enumerate(dict.fromkeys(row["variable"] for row in pairs), 1)}
    below = [row for row in pairs if numbers[row["other"]] < numbers[row["variable"]]]
    least, most = min(row["n"] for row in below), max(row["n"] for row in below)
    note = f"{'Weighted ' if result.study.weights or result.study.fpc else ''}Pearson correlations"
    note += (
        f", n = {count(most)}."
        if least == most
        else f" of complete pairs, n = {count(least)} to {count(most)}."
    )
    if len(numbers) > MAX_VARIABLES_IN_MATRIX:
        strongest = sorted(below, key=lambda row: -abs(row["r"] or 0))[:_MAX_PAIRS_LISTED]
        rows = [
            Row([titles[row["other"]], titles[row["variable"]], bounded(row["r"], 2)]) for row in strongest
        ]
        note += " The table “correlations” has the whole matrix."
        return [Table("correlations", "The strongest correlations", ["Variable", "With", "r"], rows, note)]
    rows = [
        Row(
            [f"{number}. {titles[name]}", *(bounded(row["r"], 2) for row in below if row["variable"] == name)]
        )
        for name, number in numbers.items()
    ]
    return [Table("correlations", "Correlations", ["", *map(str, range(1, len(numbers)))], rows, note)]


def _tests(result: Result) -> Records:
    labels = {row["variable"]: row["label"] for row in records(result, "descriptives")}
    return [row | {"label": labels[row["variable"]]} for row in records(result, "descriptive_tests")]


def _detail(result: Result) -> Iterator[Chapter]:
    rows = []
    for row in _tests(result):
        kind, residual = ("χ²", None) if row["test"] == "pearson" else ("F", row["df_residual"])
        df = degrees_of_freedom(row["df"], residual, 2)
        rows.append(Row([row["label"], kind, fixed(row["statistic"]), df, p_value(row["p"])]))
    if rows:
        columns, note = (
            ["", "Test", "Statistic", "df", "p"],
            "No p-value is adjusted for the number of tests.",
        )
        table = Table("descriptive_tests", "Tests of differences between groups", columns, rows, note)
        yield Chapter("Tests", [table], "statistics and degrees of freedom")


def _results(result: Result) -> Iterator[str]:
    if tests := sorted((row for row in _tests(result) if row["p"] is not None), key=lambda row: row["p"]):
        clear = [f"{in_prose(row['label'])} ({p_phrase(row['p'])})" for row in tests if row["p"] < LEVEL]
        found = f"differed in {listed(clear, most=8)}" if clear else "did not clearly differ"
        yield f"The groups {found}, in {counted(len(tests), 'unadjusted test')}."


def _method(result: Result) -> list[str]:
    tests = _tests_used(result)
    return [f"Groups were compared by {tests}."] if tests else []


def _described(result: Result) -> list[str]:
    design = result.summary["design"]
    sentences = [f"Estimates and standard errors allow for the survey design ({design})."] if design else []
    if result.study.plausible:
        sentences.append("Figures for plausible values were pooled by Rubin's rules (Rubin, 1987).")
    return [*sentences, *_method(result)]


def answer(result: Result) -> str:
    size = f"{counted(len(_by_variable(result)), 'variable')} in {counted(result.summary['rows'], 'row')}"
    groups = records(result, "descriptive_groups")
    return f"{size}, by {groups[0]['variable']}" if groups else size


def _beside_a_model(result: Result) -> list[Chapter]:
    return [Chapter("Descriptive statistics", [table_one(result), *_correlations(result)], "correlations")]


def _lead(result: Result) -> list[Block]:
    return [table_one(result), *(replace(table, for_paper=True) for table in _correlations(result))]


DESCRIPTIVES = Section(
    TABLES, sample_findings, chapters=_beside_a_model, method=_method, needs="descriptives"
)
"""Opens the paper of a model with the rows that it used."""
DESCRIPTION = Section(TABLES, population_findings, _lead, _detail, _described, _results)
"""The answer of `describe`."""
