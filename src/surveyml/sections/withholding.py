"""A result as it may be saved: without the figures that rest on only a few rows.

A regression fits a category of one respondent exactly, so its coefficient gives that outcome away. So does
the intercept, or the predictions for the other categories, once they are taken from the outcome's mean. The
fit itself is not changed, and a result in memory keeps every figure.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd

from surveyml.arrays import Flags, Floats
from surveyml.errors import Note, listed
from surveyml.models.regression_plus import NAME as EXTENDED
from surveyml.sample.basis import Basis, Coding, term_basis
from surveyml.sample.sample import Sample, Schema
from surveyml.sections.result import Result, with_notes
from surveyml.solvers.matrices import row_products
from surveyml.stats.disclosure import MIN_ROWS_SHOWN, far_enough_apart, varies_in_few_rows

_FIGURES = (
    r"(robust_)?(estimate|se|p|low|high|statistic|covariance|\w+_ratio(_low|_high)?)|standardised|"
    "least_squares|uncorrected|quadratic|when_present|full_model_p|missing_information|before|after"
)
"""The columns that are emptied, in any table with a row for each `term`."""
_BY_GROUP = ("coefficients_by", "differences_by")


def withheld(result: Result) -> Result:
    """Without the figures of rare categories, and with a note that names them. Curves are thinned."""
    sample, tables = result.sample, dict(result.tables)
    if result.study.save_rows or sample is None or not len(sample.rows):
        return result
    for name in tables.keys() & {"roc", "thresholds"}:
        tables[name] = _thinned(tables[name], result.summary["scored_rows"])
    schema, values, bases = sample.schema, sample.training.values, _bases(result, sample)
    rare = _Rare.of(schema, bases, values)
    tables = {name: table if name in _BY_GROUP else rare.taken_from(table) for name, table in tables.items()}
    variables = {variable for variable, _ in rare.levels}
    if sample.by and "coefficients_by" in tables:
        column, codes = sample.by
        codes = codes if sample.held_out is None else codes[~sample.held_out]
        others = [term for term in schema.terms if column.name not in term.variables]
        own, basis = [], _basis(replace(schema, terms=tuple(others)), sample)
        for group, rows in tables["coefficients_by"].groupby("group", sort=False):
            rare = _Rare.of(schema, [basis], values[codes == column.levels.index(str(group))])
            own.append(rare.taken_from(rows))
            variables |= {variable for variable, _ in rare.levels}
            if "differences_by" in tables:
                tables["differences_by"] = rare.taken_from(tables["differences_by"])
        tables["coefficients_by"] = pd.concat(own)
    text = (
        f"Fewer than {MIN_ROWS_SHOWN} rows are in some category or combination of "
        f"{listed(sorted(variables))}. Its coefficients and effects, and the intercept, would give their "
        "outcomes away, so the saved results leave them out. The model is unchanged. To save them, merge "
        "categories by recode() in --derive, or add --save-rows."
    )
    notes = [Note("figures_withheld", text, caution=True)] if variables else []
    return with_notes(replace(result, tables=tables), notes)


def rare_columns(basis: Basis, values: Floats) -> Flags:
    """Which columns have a coefficient that rests on only a few of these rows, which may have gaps."""
    found = np.zeros(len(basis.headings), dtype=bool)
    for _, columns, _ in _rare_cells(basis, values):
        found |= columns
    return found


def _rare_cells(basis: Basis, values: Floats) -> Iterator[tuple[list[int], Flags, Floats]]:
    """For each term with rare cells: its variables' positions, the columns at risk, and a row of each cell.

    A cell is a category, or a combination of them. A number that is nearly constant counts as categories.
    """
    for owner, block in enumerate(basis.blocks):
        codings = [c for c in block if c.kind == "lookup" or varies_in_few_rows(values[:, c.position])]
        if not codings:
            continue
        positions = [coding.position for coding in codings]
        cells = pd.DataFrame(values[:, positions]).value_counts()
        if not len(rare := cells[cells < MIN_ROWS_SHOWN].index.to_frame().to_numpy()):
            continue
        rows = np.ones((len(rare), values.shape[1]))
        rows[:, positions] = rare
        if all(_has_own_column(coding, rows) for coding in codings):
            parts = (c.columns(rows) if c.kind == "lookup" else np.ones_like(c.columns(rows)) for c in block)
            columns = basis.owners == owner
            columns[columns.copy()] = reduce(row_products, parts).any(axis=0)
        else:  # Every coefficient of the term, and of the terms within it, is measured from a reference.
            variables = {coding.position for coding in block}
            within = [{coding.position for coding in other} <= variables for other in basis.blocks]
            columns = np.array(within)[basis.owners]
        yield positions, columns, rare


def _has_own_column(coding: Coding, rows: Floats) -> bool:
    return coding.kind == "lookup" and bool(coding.columns(rows).any(axis=1).all())


@dataclass(frozen=True)
class _Rare:
    terms: Collection[str]
    """The names of the coefficients at risk, and of the terms that have no others."""
    levels: Collection[tuple[str, str | None]]
    """The variables and levels of the rare cells. A number's level is None."""

    @classmethod
    def of(cls, schema: Schema, bases: Sequence[Basis], values: Floats) -> Self:
        terms, levels = set[str](), set[tuple[str, str | None]]()
        for basis in bases:
            for positions, columns, cells in _rare_cells(basis, values):
                headings = list(zip(basis.headings, columns, strict=True))
                terms |= {each.name for each, at_risk in headings if at_risk}
                partly_safe = {each.term for each, at_risk in headings if not at_risk}
                terms |= {each.term for each in basis.headings} - partly_safe
                for position, codes in zip(positions, cells.T, strict=True):
                    column = schema.predictors[position]
                    levels |= {(column.name, column.levels[int(x)] if column.levels else None) for x in codes}
        return cls(terms, levels)

    def taken_from(self, table: pd.DataFrame) -> pd.DataFrame:
        """Coefficients keep their rows, emptied. Effects and predictions lose theirs."""
        if not self.levels or table.empty:
            return table
        if "term" in table:
            at_risk = table.filter(["term", "other"]).isin(self.terms).any(axis=1)
            models = [table[name] for name in ("model", "block") if name in table] or [np.zeros(len(table))]
            is_constant = table.filter(["term", "other"]).map(_is_constant).any(axis=1)
            at_risk |= is_constant & at_risk.groupby(models).transform("any")
            figures = table.columns[table.columns.str.fullmatch(_FIGURES)]
            return table.assign(**{name: table[name].mask(at_risk) for name in figures})
        if "variable" in table and "prediction" in table:
            variables = [variable for variable, _ in self.levels]
            return table[~table.filter(["variable", "by"]).isin(variables).any(axis=1)]
        if "variable" in table and "estimate" in table:
            return table[[not self._holds(row) for _, row in table.iterrows()]]
        return table

    def _holds(self, effect: pd.Series) -> bool:
        pairs = [("variable", "level"), ("variable", "reference"), ("by", "at")]
        named = [(effect.get(variable), effect.get(level)) for variable, level in pairs]
        return any((name, level if isinstance(level, str) else None) in self.levels for name, level in named)


def _is_constant(term: object) -> bool:
    return term == "Intercept" or str(term).startswith("Cut[")


def _bases(result: Result, sample: Sample) -> list[Basis]:
    """The columns of the user's terms, and of any that a search added."""
    searched = "refit_terms" in result.summary
    return [_basis(sample.schema, sample), *([result.pipelines[EXTENDED].model.basis] if searched else [])]


def _basis(schema: Schema, sample: Sample) -> Basis:
    rows = sample.training
    values = np.where(np.isnan(rows.values), np.fmax.reduce(rows.values), rows.values)
    return term_basis(schema, replace(rows, values=values))


def _thinned(curves: pd.DataFrame, total: int) -> pd.DataFrame:
    """Each model's cuts, less those that would let a step of its curve show a few rows."""

    def kept(rows: pd.Series) -> Flags:
        return np.isin(rows, [0, *far_enough_apart(np.unique(rows), total), total])

    return curves[curves.groupby("model")["rows"].transform(kept).astype(bool)]
