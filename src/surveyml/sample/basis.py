"""A basis turns a sample's values into a model's matrix, with what it learned from the training rows."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal, Self

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import InputError
from surveyml.language.terms import Part, Term
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.solvers.matrices import row_products

SPLINE_QUANTILES = (0.05, 0.275, 0.5, 0.725, 0.95)
MAX_TERM_COLUMNS = 10_000
"""Columns. Every analysis has a lower limit, but some can only count the columns once they are named."""


@dataclass(frozen=True)
class Coding:
    """How one variable becomes one or more columns."""

    position: int
    kind: Literal["power", "log", "spline", "curve", "lookup"]
    """A `spline` is a natural cubic spline; a `curve` is the same without its straight line."""
    power: int = 1
    points: Floats = field(default_factory=lambda: np.empty(0))
    """A spline's knots, or the values that a lookup knows."""
    table: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """A lookup's columns for each known value, and last for any other: the average of the known ones."""

    def columns(self, values: Floats) -> Floats:
        x = values[:, self.position]
        if self.kind == "lookup":
            nearest = np.minimum(np.searchsorted(self.points, x), len(self.points) - 1)
            return self.table[np.where(self.points[nearest] == x, nearest, -1)]
        if self.kind == "log":
            return np.log(np.where(x > 0, x, np.nan))[:, None]
        if self.kind == "power":
            return (x**self.power)[:, None]
        bends = _bends(x, self.points)
        return bends if self.kind == "curve" else np.column_stack([x, bends])


@dataclass(frozen=True)
class Heading:
    """The names of one column of the matrix."""

    name: str
    """As in results: `age^2`, `age:region[West]`."""
    term: str
    """The whole term: `age:region`."""
    label: str
    """The whole term under its variables' labels."""
    level: str = ""
    """Which of the term's columns this is: `West`."""
    reference: str = ""


@dataclass(frozen=True)
class Basis:
    blocks: tuple[tuple[Coding, ...], ...]
    """For each term, the codings whose columns multiply."""
    headings: tuple[Heading, ...]
    owners: Ints
    """Each column's term, as an index into `blocks`."""
    centre: Floats
    scale: Floats

    def matrix(self, values: Floats) -> Floats:
        """Rows × columns, with no intercept."""
        matrix = np.empty((len(values), len(self.headings)))
        self.fill(values, matrix)
        matrix -= self.centre
        matrix /= self.scale
        return matrix

    def fill(self, values: Floats, out: Floats) -> None:
        """Write the columns into `out`, neither centred nor scaled."""
        start = 0
        for first, *rest in self.blocks:
            if first.kind == "power" and first.power == 1 and not rest:
                out[:, start] = values[:, first.position]
                start += 1
                continue
            columns = reduce(row_products, (coding.columns(values) for coding in (first, *rest)))
            out[:, start : start + columns.shape[1]] = columns
            start += columns.shape[1]

    def standardised(self, rows: Rows) -> Self:
        """The same columns with a weighted mean of 0 and, unless constant, a variance of 1."""
        matrix, shares = self.matrix(rows.values), rows.weights / rows.weights.sum()
        mean = shares @ matrix
        varies = np.ptp(matrix, axis=0) > 0
        matrix -= mean
        spread = np.sqrt(shares @ np.square(matrix, out=matrix))
        spread = np.where(varies & (spread > 0), spread, 1.0)
        return replace(self, centre=self.centre + mean * self.scale, scale=self.scale * spread)


def term_basis(schema: Schema, rows: Rows, terms: Sequence[Term] | None = None) -> Basis:
    """The regression's columns (or those of other `terms`), in the variables' own units.

    As in R, a factor drops its reference level only where the rest of its term is in the model.
    """
    terms = schema.terms if terms is None else terms
    present = {frozenset(term.parts) for term in terms}
    if schema.intercept:
        present.add(frozenset())
    coded = []
    for term in terms:
        parts = []
        for part in term.parts:
            rest = frozenset(term.parts) - {part}
            has_line = rest | {Part(part.variable)} in present
            parts.append(_code(part, schema, rows, every_level=rest not in present, has_line=has_line))
            if parts[-1].coding.kind == "lookup" and not rest:
                present.add(rest)
        coded.append(parts)
    return _assemble(coded)


def distance_basis(schema: Schema, rows: Rows) -> Basis:
    """Columns in which no level is special, for kernels and networks.

    Numbers are standardised, and any two levels of a factor lie as far apart as two random rows do on a
    standardised number.
    """
    coded = [
        [_code(Part(predictor.name), schema, rows, every_level=len(predictor.levels) > 2)]
        for predictor in schema.predictors
    ]
    basis = _assemble(coded).standardised(rows)
    levels = np.array([len(predictor.levels) for predictor in schema.predictors])[basis.owners]
    return replace(basis, scale=np.where(levels > 2, 1.0, np.where(levels == 2, 0.5**0.5, basis.scale)))


def raw_basis(schema: Schema) -> Basis:
    """The values as they are, a factor as its level's index: for trees."""
    return _assemble(
        [
            [_Coded(Part(predictor.name), predictor, Coding(position, "power"))]
            for position, predictor in enumerate(schema.predictors)
        ]
    )


@dataclass(frozen=True)
class _Coded:
    """A coding, with the words for its columns."""

    part: Part
    column: Column
    coding: Coding
    levels: tuple[str, ...] = ("",)
    reference: str = ""


def _code(part: Part, schema: Schema, rows: Rows, *, every_level: bool, has_line: bool = False) -> _Coded:
    position = schema.position(part.variable)
    column, x = schema.predictors[position], rows.values[:, position]
    if column.levels or part.transform == "factor":
        return _dummies(part, column, position, rows, every_level)
    if part.transform == "spline":
        knots = _knots(x)
        bends = tuple(f"bend {number}" for number in range(1, len(knots) - 1))
        coding = Coding(position, "curve" if has_line else "spline", points=knots)
        return _Coded(part, column, coding, bends if has_line else ("line", *bends))
    return _Coded(part, column, Coding(position, "log" if part.transform == "log" else "power", part.power))


def _dummies(part: Part, column: Column, position: int, rows: Rows, every_level: bool) -> _Coded:
    seen, inverse = np.unique(rows.values[:, position], return_inverse=True)
    shares = np.bincount(inverse, rows.weights) / rows.weights.sum()
    names = [column.levels[int(value)] if column.levels else f"{value:.10g}" for value in seen]
    wanted = column.levels[column.reference] if column.levels else names[0]
    reference = names.index(wanted) if wanted in names else int(shares.argmax())
    kept = [index for index in range(len(seen)) if every_level or index != reference]
    table = np.vstack([np.eye(len(seen)), shares])[:, kept]
    coding = Coding(position, "lookup", points=seen, table=table)
    if column.levels == ("0", "1") and [names[index] for index in kept] == ["1"]:
        return _Coded(part, column, coding)
    return _Coded(
        part, column, coding, tuple(names[i] for i in kept), "" if every_level else names[reference]
    )


def _knots(x: Floats) -> Floats:
    """Harrell's five quantiles; where ties merge them, those of the distinct values."""
    knots = np.unique(np.quantile(x, SPLINE_QUANTILES, method="inverted_cdf"))
    if len(knots) < 4:
        knots = np.unique(np.quantile(np.unique(x), SPLINE_QUANTILES, method="inverted_cdf"))
    return np.asarray(knots, dtype=float)


def _bends(x: Floats, knots: Floats) -> Floats:
    """The restricted cubic terms, which are straight beyond the outer knots, in the units of `x`."""
    if len(knots) < 3:
        return np.empty((len(x), 0))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    inner, before_last, last = knots[:-2], knots[-2], knots[-1]
    tail = (cubes[:, -1:] * (before_last - inner) - cubes[:, -2:-1] * (last - inner)) / (last - before_last)
    bends: Floats = (cubes[:, :-2] + tail) / (last - knots[0]) ** 2
    return bends


def _assemble(coded: Sequence[Sequence[_Coded]]) -> Basis:
    headings, owners = [], []
    for owner, parts in enumerate(coded):
        names = [each.part.spelled(each.column.name) for each in parts]
        if (width := math.prod(len(each.levels) for each in parts)) > MAX_TERM_COLUMNS:
            raise InputError(
                f"{':'.join(names)} would have {width:,} columns, which is far too many. Leave the term out, "
                "or merge categories with recode() in --derive.",
                "predictors",
            )
        label = " × ".join(each.part.labelled(each.column.title) for each in parts)
        reference = " × ".join(each.reference for each in parts if each.reference)
        for levels in itertools.product(*(each.levels for each in parts)):
            name = ":".join(f"{n}[{level}]" if level else n for n, level in zip(names, levels, strict=True))
            headings.append(
                Heading(name, ":".join(names), label, " × ".join(filter(None, levels)), reference)
            )
            owners.append(owner)
    blocks = tuple(tuple(each.coding for each in parts) for parts in coded)
    width = len(headings)
    return Basis(blocks, tuple(headings), np.array(owners, dtype=np.int64), np.zeros(width), np.ones(width))
