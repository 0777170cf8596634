"""The terms that could be added to a regression, and a quick ranking of them all.

The ranking needs no candidate's columns: the scores of all two-way products are one cross-product of the
main effects' columns, weighted by the residuals.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy import special

from surveyml.arrays import Floats, Ints
from surveyml.errors import InputError
from surveyml.language.terms import Part, Term, parse_term
from surveyml.sample.basis import term_basis
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.matrices import row_blocks, row_products

MAX_CATEGORIES = 12
"""A number with more values than this is never recoded to categories."""

MAX_CANDIDATE_COLUMNS = 60
MIN_CELL_ROWS = 5
_MIN_SPLINE_VALUES = 8
_FARTHEST_SQUARED = 6
"""In standard deviations. A square would run away with a longer tail, where a spline goes straight."""


class PossibleAdditions:
    """Curves, recodings and products for the variables that have a main effect."""

    def __init__(self, schema: Schema, rows: Rows) -> None:
        self._schema, self._rows, self._shares = schema, rows, rows.weights / rows.weights.sum()
        self._names = {predictor.name for predictor in schema.predictors}
        self.supported = cache(self._is_supported)
        self._codes: dict[Part, Ints] = {}
        self._shapes: dict[Term, Floats] = {}
        self._sides: dict[Part, Floats] = {}
        """The columns with which a variable enters products."""
        for line in _lines(schema.terms):
            own = self._shapes_of(line)
            straight, *bent = self._columns_of([line, *own])
            if (side := self._net(straight)).size:
                self._sides[line] = side
                for shape, columns in zip(own, bent, strict=True):
                    if (columns := self._net(columns, side)).size:
                        self._shapes[Term((shape,))] = columns
        widths = np.array([columns.shape[1] for columns in self._sides.values()])
        products = np.triu(np.outer(widths, widths) <= MAX_CANDIDATE_COLUMNS, 1).sum()
        self.count = len(self._shapes) + int(products)

    def columns(self, term: Term) -> Floats:
        """Columns of about unit size that add to the regression what the term would."""
        if len(term.parts) == 1:
            return self._shapes[term]
        return row_products(*(self._sides[part] for part in term.parts))

    def width(self, term: Term) -> int:
        blocks = [self._shapes[term]] if len(term.parts) == 1 else [self._sides[p] for p in term.parts]
        return math.prod(block.shape[1] for block in blocks)

    def accept(self, term: Term) -> None:
        """Once a number is recoded, its categories may interact too."""
        if len(term.parts) == 1 and term.parts[0].transform == "factor":
            self._sides[term.parts[0]] = self._net(*self._columns_of(term.parts))

    def ranked(self, residuals: Floats, level: float) -> Iterator[Term]:
        """The terms with any promise, by how far a rough statistic exceeds its critical value.

        `residuals` (rows × equations) are weighted, and uncorrelated between equations.
        """
        shapes, sides = list(self._shapes), list(self._sides)
        statistics, widths = _shape_statistics(list(self._shapes.values()), residuals)
        left, right = np.triu_indices(len(sides), 1)
        products, sizes = _product_statistics(list(self._sides.values()), residuals)
        statistics = np.r_[statistics, products[left, right]]
        widths = np.r_[widths, sizes[left] * sizes[right]]
        distinct, inverse = np.unique(widths, return_inverse=True)
        df = distinct * residuals.shape[1]
        critical, df = special.chdtri(df, level)[inverse], df[inverse]
        promising = np.flatnonzero(
            (statistics > df + (critical - df) / 4) & (widths <= MAX_CANDIDATE_COLUMNS)
        )
        excess = statistics - critical
        for index in promising[np.argsort(-excess[promising], kind="stable")]:
            pair = index - len(shapes)
            term = shapes[index] if pair < 0 else Term((sides[left[pair]], sides[right[pair]]))
            if len(term.variables) == len(term.parts):
                yield term

    def _is_supported(self, term: Term) -> bool:
        """Whether the rows can bear the term's coefficients, and `-x` can spell it."""
        try:
            if parse_term(term.name, self._names) != term:
                return False
        except InputError:
            return False
        codes = [self._categories(part) for part in term.parts if self._is_factor(part)]
        if not codes:
            return True
        cells = np.bincount(codes[0] if len(codes) == 1 else codes[0] * (codes[1].max() + 1) + codes[1])
        small = np.mean(cells[cells > 0] < MIN_CELL_ROWS)
        # A slope through a handful of rows can be wild, while a small cell's mean harms that cell alone.
        return bool(small <= 0.2 if len(codes) == len(term.parts) else small == 0)

    def _shapes_of(self, line: Part) -> list[Part]:
        if self._is_factor(line):
            return []
        name, x = line.variable, self._values(line)
        values = len(np.unique(x))
        short_tails = np.abs(x - x.mean()).max() <= _FARTHEST_SQUARED * x.std()
        offered = {
            Part(name, power=2): values > 3 and short_tails and line == Part(name),
            Part(name, "spline"): values >= _MIN_SPLINE_VALUES,
            Part(name, "factor"): 3 <= values <= MAX_CATEGORIES,
        }
        return [part for part, is_offered in offered.items() if is_offered]

    def _columns_of(self, parts: Sequence[Part]) -> list[Floats]:
        basis = term_basis(self._schema, self._rows, [Term((part,)) for part in parts])
        matrix = basis.matrix(self._rows.values)
        return [matrix[:, basis.owners == place] for place in range(len(parts))]

    def _net(self, columns: Floats, line: Floats | None = None) -> Floats:
        """Orthonormal columns for what some add to a constant, and to an orthonormal `line`."""
        shares = self._shares
        sizes = shares @ np.square(columns)
        columns = columns - shares @ columns
        if line is not None:
            columns -= line @ ((shares * line.T) @ columns)
        return np.asarray(columns @ _orthonormaliser((shares * columns.T) @ columns, sizes))

    def _values(self, part: Part) -> Floats:
        return self._rows.values[:, self._schema.position(part.variable)]

    def _is_factor(self, part: Part) -> bool:
        column = self._schema.predictors[self._schema.position(part.variable)]
        return part.transform == "factor" or bool(column.levels)

    def _categories(self, part: Part) -> Ints:
        if part not in self._codes:
            self._codes[part] = np.unique(self._values(part), return_inverse=True)[1]
        return self._codes[part]


def _orthonormaliser(gram: Floats, sizes: Floats) -> Floats:
    """Gram-Schmidt on cross-products. It skips a column that is rounding error or repeats the others."""
    rotation = np.zeros_like(gram)
    for column, direction in enumerate(np.eye(len(gram))):
        direction -= rotation @ (gram[column] @ rotation)
        if (variance := direction @ gram @ direction) > max(
            1e-10 * gram[column, column], 1e-22 * sizes[column]
        ):
            rotation[:, column] = direction / math.sqrt(variance)
    return rotation[:, rotation.any(axis=0)]


def _lines(terms: Sequence[Term]) -> list[Part]:
    """Each variable's main effect, as the user coded it; for a spline, its straight line."""
    lines: dict[str, Part] = {}
    for part in (term.parts[0] for term in terms if len(term.parts) == 1 and term.parts[0].power == 1):
        lines.setdefault(part.variable, Part(part.variable) if part.transform == "spline" else part)
    return list(lines.values())


def _shape_statistics(blocks: list[Floats], residuals: Floats) -> tuple[Floats, Ints]:
    """Each block's sum of squared standardised scores, and its width."""
    spread = np.mean(residuals**2, axis=1)
    statistics = [(((residuals.T @ z) ** 2).sum(axis=0) / (spread @ z**2 + 1e-300)).sum() for z in blocks]
    return np.array(statistics), np.array([z.shape[1] for z in blocks], dtype=np.int64)


def _product_statistics(blocks: list[Floats], residuals: Floats) -> tuple[Floats, Ints]:
    """The same for the product of each two blocks. Single precision is enough to rank them."""
    widths = np.array([z.shape[1] for z in blocks], dtype=np.int64)
    spread = np.mean(residuals**2, axis=1)
    # Centring where the residuals are large makes a product nearly orthogonal to its main effects.
    matrix = np.hstack([z - spread @ z / spread.sum() for z in blocks], dtype=np.float32)
    scores = np.zeros((residuals.shape[1], widths.sum(), widths.sum()))
    variances = np.full(scores.shape[1:], 1e-30)
    for block in row_blocks(*matrix.shape):
        z = matrix[block]
        for score, residual in zip(scores, residuals[block].T.astype(np.float32), strict=True):
            score += (z.T * residual) @ z
        rooted = z * z * np.sqrt(spread[block, None]).astype(np.float32)
        variances += rooted.T @ rooted
    starts = np.cumsum(widths) - widths
    cells = (scores**2).sum(axis=0) / variances
    return np.add.reduceat(np.add.reduceat(cells, starts, axis=0), starts, axis=1), widths
