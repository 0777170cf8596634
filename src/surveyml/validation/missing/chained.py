"""Multiple imputation by chained equations, for inference. Unlike filling, it sees the outcome.

Each imputation reweights whole clusters at random (a Bayesian bootstrap), then redraws each variable's gaps
in turn by predictive mean matching. A prediction that is linear in the outcome would flatten the regression's
curves and interactions. So a variable in such a term is matched without the outcome, and one of several
donors is chosen by how likely each makes the row's outcome under the regression.
"""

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
from surveyml.validation.missing.donors import NEAREST, Donors
from surveyml.validation.missing.relevance import gap_basis, gap_matrix, most_relevant, relevance

MAX_COLUMNS = 100
CYCLES = 5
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

    def draw(self, count: int) -> list[Floats]:
        """For each imputation, the values of the gaps."""
        return workers.distribute(_complete, self, range(count), "Drawing imputations")

    def completed(self, drawn: Floats) -> Rows:
        values = self.rows.values.copy()
        values[self.gaps] = drawn
        return replace(self.rows, values=values)


def _complete(chain: Chain, number: int) -> Floats:
    chain = replace(chain, rows=chain.rows.with_plausible_value(number))
    state, tilted = _Imputation(chain, np.random.default_rng([chain.seed, number])), chain.tilted
    for _ in range(chain.cycles):
        fit = fit_regression(chain.schema, state.rows, chain.terms) if tilted else None
        for target in chain.inputs:
            workers.check()
            if fit and target in tilted:
                state.tilt(target, fit)
            else:
                state.match(target)
    return np.asarray(state.rows.values[chain.gaps])


class _Imputation:
    """One imputation as it is redrawn."""

    def __init__(self, chain: Chain, random: np.random.Generator) -> None:
        self.chain, self.random, given = chain, random, chain.rows
        weights = given.weights * random.exponential(size=given.design.units.max() + 1)[given.design.units]
        self.rows = rows = replace(given, values=given.values.copy(), weights=weights / weights.mean())
        self.known = ~np.isnan(given.values)
        for target in np.flatnonzero(chain.gaps.any(axis=0)):
            gaps = chain.gaps[:, target]
            rows.values[gaps, target] = random.choice(rows.values[self.known[:, target], target], gaps.sum())
        self.matrix = np.asfortranarray(gap_matrix(chain.basis, rows.values))
        self.shapes = term_basis(chain.schema, rows, chain.shaped).standardised(rows)
        self.shaped = self.shapes.matrix(rows.values)
        unasked = np.isnan(rows.values)
        skipped = np.unique(unasked, axis=1) if unasked.any() else unasked[:, :0]
        self.design = _standardised(np.column_stack([np.log(given.weights), skipped]))
        self.outcome = _standardised(
            chain.schema.targets(rows.outcome) if chain.terms else self.matrix[:, :0]
        )
        self.groups = given.design.units if given.design.clustered else given.design.strata

    def match(self, target: int) -> None:
        donors, gaps = self.known[:, target], self.chain.gaps[:, target]
        peers = self._peers(self.outcome, np.ones(len(donors), dtype=bool))
        predictions = self._predict(target, donors, self.outcome, peers, self.shaped)
        pool = Donors(self.rows.values[donors, target], predictions[donors], self.rows.weights[donors])
        self._put(target, pool.draw(predictions[gaps], self.random))

    def tilt(self, target: int, fit: Regression) -> None:
        """Every row is a donor: without the outcome, those who answered are no fair sample."""
        rows, gaps = self.rows, self.chain.gaps[:, target]
        predictions = self._predict(target, np.ones(len(rows), dtype=bool))
        pool = Donors(rows.values[:, target], predictions, rows.weights, max(int(len(rows) ** 0.5), NEAREST))
        offered = pool.draw(np.tile(predictions[gaps], (_CANDIDATES, 1)), self.random)
        # With the present value among them, the choice has the right distribution however few they are.
        candidates = np.vstack([rows.values[gaps, target], offered.reshape(_CANDIDATES, -1)])
        trial = rows.take(gaps)
        chances = np.asarray(self.random.gumbel(size=candidates.shape))
        for values, chance in zip(candidates, chances, strict=True):
            trial.values[:, target] = values
            predictions = fit.model.predict(trial.values)
            chance += fit.family.log_density(fit.likelihood, fit.deviance, trial.outcome, predictions)
        self._put(target, candidates[chances.argmax(axis=0), np.arange(len(trial))])
        self.shaped[gaps] = self.shapes.matrix(rows.values[gaps])

    def _put(self, target: int, values: Floats) -> None:
        basis, gaps = self.chain.basis, np.flatnonzero(self.chain.gaps[:, target])
        self.rows.values[gaps, target], own = values, np.flatnonzero(basis.owners == target)
        columns = basis.blocks[target][0].columns(self.rows.values[gaps])
        self.matrix[np.ix_(gaps, own)] = (columns - basis.centre[own]) / basis.scale[own]

    def _predict(self, target: int, donors: Flags, *more: Floats) -> Floats:
        """Every row's prediction, by weighted least squares on the donors."""
        own = self.matrix[:, self.chain.basis.owners == target]
        levels = self.chain.schema.predictors[target].levels
        if len(levels) > 2:
            own = (self.rows.values[:, target, None] == np.arange(len(levels))) * 1.0
        inputs = self.matrix[:, self.chain.inputs[target]]
        parts = np.ones((len(own), 1)), inputs, self.design, self._peers(own, donors), *more
        columns = np.vstack([part.T for part in parts])
        penalty: Floats = _RIDGE * np.eye(len(columns))
        if self.chain.radial:
            columns, penalty = self._with_kernel(columns, np.flatnonzero(donors))
        roots = np.sqrt(self.rows.weights)
        columns *= roots
        others = columns[:, ~donors]
        gram = columns @ columns.T - others @ others.T
        slopes = np.linalg.solve(gram + penalty, columns @ (own * (roots * donors)[:, None]))
        return np.asarray(columns.T @ slopes / roots[:, None])

    def _with_kernel(self, columns: Floats, donors: Ints) -> tuple[Floats, Floats]:
        """The columns (× rows) and the penalty of a least-squares SVM: lines, and a kernel at some rows."""
        from surveyml.solvers.svm.kernels import Kernel

        width = len(columns)
        landmarks = self.random.choice(donors, min(_LANDMARKS, len(donors) // 10 + 1), replace=False)
        bumps = Kernel("rbf", 0.5 / width).matrix(columns.T[landmarks], columns.T)
        penalty = _RIDGE * np.eye(width + len(landmarks))
        penalty[width:, width:] += bumps[:, landmarks]
        return np.vstack([columns, bumps]), penalty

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


def _standardised(columns: Floats) -> Floats:
    varying = columns[:, np.ptp(columns, axis=0) > 1e-12 * np.abs(columns).max(axis=0)]
    return np.asarray((varying - varying.mean(axis=0)) / varying.std(axis=0))
