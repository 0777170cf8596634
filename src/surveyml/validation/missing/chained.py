"""Multiple imputation by chained equations, for inference. Unlike filling, it sees the outcome.

Each imputation reweights whole clusters at random (a Bayesian bootstrap), then redraws each variable's gaps
in turn by predictive mean matching. A prediction that is linear in the outcome would flatten the regression's
curves and interactions. So a variable in such a term is matched without the outcome, and one of several
donors is chosen by how likely each makes the row's outcome under the regression.

Fitting the equations is dear, and drawing from them is cheap. So one pilot chain, which refits them in every
cycle, gives all the imputations a start that has already converged. Each then runs its own cycles, and refits
as often as it takes to forget that start, which is once where few values are missing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.language.terms import Term, distinct
from surveyml.models.regression import Regression, fit_regression
from surveyml.runtime import workers
from surveyml.sample.basis import Basis, term_basis
from surveyml.sample.sample import Rows, Schema
from surveyml.solvers.matrices import row_blocks
from surveyml.validation.missing.donors import NEAREST, CategoryDonors, Donors
from surveyml.validation.missing.relevance import gap_basis, gap_matrix, most_relevant, relevance

MAX_COLUMNS = 100
CYCLES = 5
_SHARED_NOISE = 0.002
"""The most of an estimate's variance that may come from the start, which all the imputations share."""
_CANDIDATES, _LANDMARKS, _ROWS_A_COLUMN, _RIDGE = 15, 48, 3, 0.01


@dataclass(frozen=True)
class Chain:
    schema: Schema
    rows: Rows
    gaps: Flags
    """The cells to draw. Any other NaN is a question that did not apply."""
    terms: tuple[Term, ...]
    """The regression that the imputations are for; empty where there is no outcome."""
    radial: bool
    """Whether the predictions come from least-squares SVMs, and not from straight lines alone."""
    seed: int
    basis: Basis
    inputs: dict[int, Ints]
    """For each variable with gaps, the columns of `basis` that predict it."""

    @classmethod
    def of(
        cls, schema: Schema, rows: Rows, gaps: Flags, terms: Sequence[Term], *, radial: bool, seed: int
    ) -> Self:
        basis, inputs = gap_basis(schema, rows), dict[int, Ints]()
        widths = np.bincount(basis.owners, minlength=len(basis.blocks))
        # A factor with a single answer has no column, and its first random draw is final.
        targets = np.flatnonzero(gaps.any(axis=0) & (widths > 0))
        for target, scores in zip(targets.tolist(), relevance(basis, rows, targets), strict=True):
            order, answers = most_relevant(scores), np.count_nonzero(~np.isnan(rows.values[:, target]))
            room = min(MAX_COLUMNS, int(answers) // _ROWS_A_COLUMN)
            order = order[widths[order] <= room]
            inputs[target] = np.flatnonzero(np.isin(basis.owners, order[np.cumsum(widths[order]) <= room]))
        used = {name for term in terms for name in term.variables}
        others = [Term.of(each.name) for each in schema.predictors if terms and each.name not in used]
        return cls(schema, rows, gaps, distinct([*terms, *others]), radial, seed, basis, inputs)

    @property
    def shaped(self) -> list[Term]:
        """The curves and interactions."""
        return [term for term in self.terms if term != Term.of(term.variables[0])]

    @property
    def tilted(self) -> set[int]:
        """The variables with gaps that take part in them."""
        names = {name for term in self.shaped for name in term.variables}
        return set(map(self.schema.position, names)) & self.inputs.keys()

    @property
    def cycles(self) -> int:
        return 2 * CYCLES if self.tilted else CYCLES if len(self.inputs) > 1 else 1

    @property
    def refits(self) -> int:
        """How many times each imputation fits the equations.

        A relation between two variables loses at most the sum λ of their missing shares. The pilot's noise is
        about λ of an estimate's variance, and each fit passes on λ² of what is left of it.
        """
        gaps, answers = self.gaps.sum(axis=0), (~np.isnan(self.rows.values)).sum(axis=0)
        lost = min(max(2 * float((gaps / np.maximum(gaps + answers, 1)).max(initial=0)), 0.01), 0.99)
        return min(max(math.ceil((math.log(_SHARED_NOISE, lost) - 1) / 2), 1), self.cycles)

    def draw(self, count: int) -> list[Floats]:
        """For each imputation, the values of the gaps."""
        (start,) = workers.distribute(_pilot, self, [0], "Starting the imputations")
        return workers.distribute(_complete, (self, start), range(count), "Drawing imputations")

    def completed(self, drawn: Floats) -> Rows:
        values = self.rows.values.copy()
        values[self.gaps] = drawn
        return replace(self.rows, values=values)


def _pilot(chain: Chain, number: int) -> Floats:
    random, rows = np.random.default_rng([chain.seed, number, 1]), chain.rows.with_plausible_value(number)
    values = rows.values.copy()
    for target in np.flatnonzero(chain.gaps.any(axis=0)):
        gaps, column = chain.gaps[:, target], rows.values[:, target]
        values[gaps, target] = random.choice(column[~np.isnan(column)], gaps.sum())
    return _Imputation(chain, replace(rows, values=values), random).run(chain.cycles, chain.cycles)


def _complete(shared: tuple[Chain, Floats], number: int) -> Floats:
    (chain, start), refits = shared, shared[0].refits
    random, rows = np.random.default_rng([chain.seed, number]), chain.completed(start)
    weights = rows.weights * random.exponential(size=rows.design.units.max() + 1)[rows.design.units]
    rows = replace(rows.with_plausible_value(number), weights=weights / weights.mean())
    return _Imputation(chain, rows, random).run(max(min(chain.cycles, CYCLES), refits), refits)


@dataclass(frozen=True)
class _Equation:
    """How one variable's gaps are drawn, until the next refit."""

    fixed: Floats
    """Columns × gaps: the inputs that no draw changes."""
    landmarks: Floats
    slopes: Floats
    donors: Donors | CategoryDonors


class _Imputation:
    """One imputation as it is redrawn, from rows whose gaps already hold values."""

    def __init__(self, chain: Chain, rows: Rows, random: np.random.Generator) -> None:
        self.chain, self.rows, self.random, given = chain, rows, random, chain.rows
        self.known, self.tilted = ~np.isnan(given.values), chain.tilted
        self.gaps = {target: np.flatnonzero(chain.gaps[:, target]) for target in chain.inputs}
        self.own = {target: chain.basis.owners == target for target in chain.inputs}
        self.matrix = gap_matrix(chain.basis, rows.values).T.copy()
        """Columns × rows, like `shaped`."""
        self.shapes = term_basis(chain.schema, rows, chain.shaped).standardised(rows)
        self.shaped = self.shapes.matrix(rows.values).T.copy()
        unasked = np.isnan(rows.values)
        skipped = np.unique(unasked, axis=1) if unasked.any() else unasked[:, :0]
        self.design = _standardised(np.column_stack([np.log(given.weights), skipped]))
        self.outcome = _standardised(
            chain.schema.targets(rows.outcome) if chain.terms else rows.values[:, :0]
        )
        self.groups = given.design.units if given.design.clustered else given.design.strata

    def run(self, cycles: int, refits: int) -> Floats:
        """The values of the gaps after some cycles, among which the refits are spread evenly."""
        chain, equations = self.chain, {}
        for cycle in range(cycles):
            if refitting := cycle * refits % cycles < refits:
                fit = fit_regression(chain.schema, self.rows, chain.terms) if self.tilted else None
            for target, gaps in self.gaps.items():
                workers.check()
                if refitting:
                    equations[target] = self._fit(target)
                equation = equations[target]
                inputs = self._inputs(target, gaps, equation.fixed)
                predictions = _with_bumps(inputs, equation.landmarks).T @ equation.slopes
                if fit and target in self.tilted:
                    offered = equation.donors.draw(np.tile(predictions, (_CANDIDATES, 1)))
                    self._put(target, self._chosen(target, offered, fit))
                else:
                    self._put(target, equation.donors.draw(predictions))
        return np.asarray(self.rows.values[chain.gaps])

    def _fit(self, target: int) -> _Equation:
        """Weighted least squares on the donors: lines, and for an SVM a radial kernel at some of the rows.

        A tilted variable's donors are all the rows: without the outcome, its answers are no fair sample.
        """
        rows, everyone, is_tilted = self.rows, np.ones(len(self.rows), dtype=bool), target in self.tilted
        known, levels = (
            everyone if is_tilted else self.known[:, target],
            self.chain.schema.predictors[target].levels,
        )
        own, donors = self.matrix[self.own[target]].T, np.flatnonzero(known)
        if len(levels) > 2:
            own = (rows.values[:, target, None] == np.arange(len(levels))) * 1.0
        outcome = () if is_tilted else (self.outcome, self._peers(self.outcome, everyone))
        fixed = np.vstack([everyone, *(part.T for part in (self.design, self._peers(own, known), *outcome))])
        inputs = self._inputs(target, donors, fixed.take(donors, axis=1))
        count = min(_LANDMARKS, len(donors) // 10 + 1) if self.chain.radial else 0
        places = self.random.choice(len(donors), count, replace=False)
        columns, weights = _with_bumps(inputs, inputs[:, places]), rows.weights[donors]
        penalty = _RIDGE * np.eye(len(columns))
        penalty[len(inputs) :, len(inputs) :] += columns[len(inputs) :, places]
        columns *= (roots := np.sqrt(weights))
        slopes = np.linalg.solve(columns @ columns.T + penalty, columns @ (own[donors] * roots[:, None]))
        reach = max(int(len(rows) ** 0.5), NEAREST) if is_tilted else NEAREST
        matched = (
            rows.values[donors, target],
            columns.T @ slopes / roots[:, None],
            weights,
            self.random,
            reach,
        )
        pool = CategoryDonors(*matched) if len(levels) > 2 else Donors(*matched)
        return _Equation(fixed[:, self.gaps[target]], inputs[:, places], slopes, pool)

    def _inputs(self, target: int, rows: Ints, fixed: Floats) -> Floats:
        """Columns × rows: all that predicts a variable, as it now stands."""
        shaped = self.shaped[:0] if target in self.tilted else self.shaped
        others = self.matrix.take(rows, axis=1)[self.chain.inputs[target]]
        return np.concatenate([fixed, others, shaped.take(rows, axis=1)])

    def _chosen(self, target: int, offered: Floats, fit: Regression) -> Floats:
        """For each gap one of the offered values, by how likely each makes the row's outcome."""
        rows, gaps = self.rows, self.gaps[target]
        # With the present value among them, the choice has the right distribution however few they are.
        candidates = np.vstack([rows.values[gaps, target], offered.reshape(_CANDIDATES, -1)])
        chances = np.asarray(self.random.gumbel(size=candidates.shape))
        for block in row_blocks(len(gaps), rows.values.shape[1]):
            tried = np.tile(gaps[block], len(candidates))
            values = rows.values.take(tried, axis=0)
            values[:, target] = candidates[:, block].ravel()
            predictions = fit.model.predict(values)
            densities = fit.family.log_density(fit.likelihood, fit.deviance, rows.outcome[tried], predictions)
            chances[:, block] += densities.reshape(len(candidates), -1)
        return np.asarray(candidates[chances.argmax(axis=0), np.arange(len(gaps))])

    def _put(self, target: int, values: Floats) -> None:
        basis, gaps, own = self.chain.basis, self.gaps[target], self.own[target]
        self.rows.values[gaps, target] = values
        changed = self.rows.values.take(gaps, axis=0)
        columns = (basis.blocks[target][0].columns(changed) - basis.centre[own]) / basis.scale[own]
        self.matrix[own.nonzero()[0][:, None], gaps] = columns.T
        if target in self.tilted:
            self.shaped[:, gaps] = self.shapes.matrix(changed).T

    def _peers(self, columns: Floats, known: Flags) -> Floats:
        """For each row, the columns' shrunken means in a random half of its cluster or stratum.

        It is the half that the row is not in. From all the others, a regression could work out its own value.
        """
        if not (columns.size and np.ptp(self.groups)):
            return columns[:, :0]
        halves = 2 * self.groups + self.random.integers(2, size=len(known))
        size, centred = 2 * self.groups.max() + 2, columns - columns[known].mean(axis=0)
        totals = np.column_stack([np.bincount(halves, column * known, size) for column in centred.T])
        return np.asarray((totals / (np.bincount(halves, known, size)[:, None] + 1))[halves ^ 1])


def _with_bumps(inputs: Floats, landmarks: Floats) -> Floats:
    """Columns × rows of inputs, and below them the radial kernel at each landmark (a column of inputs)."""
    points, centres = inputs.astype(np.float32), landmarks.astype(np.float32)
    exponents = (centres.T / len(inputs)) @ points
    exponents -= np.einsum("kn,kn->n", points, points) / (2 * len(inputs))
    exponents -= np.einsum("kn,kn->n", centres, centres)[:, None] / (2 * len(inputs))
    return np.concatenate([inputs, np.exp(exponents, out=exponents)])


def _standardised(columns: Floats) -> Floats:
    varying = columns[:, np.ptp(columns, axis=0) > 1e-12 * np.abs(columns).max(axis=0)]
    return np.asarray((varying - varying.mean(axis=0)) / varying.std(axis=0))
