"""The flags that say whether a model is fit to report, cheapest first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.inference.inflation import variance_inflation
from surveyml.sections.subsets.search.data import SearchData, SubsetFit, term_p_values
from surveyml.solvers.subsets.found import Models
from surveyml.solvers.subsets.subtrees import fit_models
from surveyml.solvers.subsets.work import pass_work

FLAGS = ("events", "signs", "no_separation", "above_chance", "no_collinearity", "significant")
LEVEL = 0.05
EVENTS_PER_SLOPE = 10
MAX_INFLATION = 10.0
"""Of a variance; for a factor, of the generalised variance per coefficient."""
_CRITICAL = 3.84
"""No Wald statistic below this is significant at LEVEL, on any degrees of freedom."""


@dataclass(frozen=True)
class Requirements:
    """The search's model filter, which applies `--require`."""

    data: SearchData
    require: tuple[str, ...] = ()
    min_size: int = 0
    unfitted: bool = False
    """Whether models come from a search that only scores them, and so have to be fitted first."""

    @property
    def critical(self) -> float:
        """The kernels know only model-based errors."""
        return _CRITICAL if "significant" in self.require and not self.data.rows.design_based else 0.0

    def __call__(self, models: Models) -> tuple[Flags, float]:
        work = len(models) * 2000.0
        if self.unfitted and self.require:
            walked = fit_models(self.data.problem, models.masks)
            models, work = walked.models, work + walked.work
        passing = self.at_sight(models)
        if "significant" in self.require:
            work += passing.sum() * self.test_work
            passing[passing] = self.significant(models.take(passing))
        return passing, work

    @property
    def test_work(self) -> float:
        """Roughly the work of testing one model's terms."""
        data, columns = self.data, len(self.data.problem.owners) / 2
        per_row = 10 + columns * (5 if data.rows.design_based else 1.5)
        return 80_000 + len(data.rows) * per_row + 4 * pass_work(data.problem, columns)

    @property
    def most_slopes(self) -> int:
        """What `events` allows: a slope for every ten of the rarer outcome, or for every ten rows."""
        share = self.data.rows.outcome.mean()
        cases = self.data.problem.rows * (min(share, 1 - share) if self.data.family.has_event else 1)
        return int((cases + 1e-6) // EVENTS_PER_SLOPE)

    def at_sight(self, models: Models) -> Flags:
        """The models that pass all that takes no pass over the data; some may yet fail `significant`."""
        figures = models.figures
        passing: Flags = (figures["size"] >= self.min_size) & ~(figures["weakest"] < self.critical)
        for name in set(self.require) - {"significant", "no_collinearity"}:
            passing &= self.flag(name, models)
        if "no_collinearity" in self.require:
            passing[passing] = self.flag("no_collinearity", models.take(passing))
        return passing

    def flag(self, name: str, models: Models) -> Flags:
        figures, data = models.figures, self.data
        if name == "events":
            return np.asarray(figures["rank"] - 1 <= self.most_slopes)
        if name in ("signs", "no_separation"):
            return np.asarray(~figures["wrong_sign" if name == "signs" else "separated"])
        if name == "above_chance" and data.family.has_event:
            return np.asarray(figures["accuracy"] > max(data.mean, 1 - data.mean) + 1e-9)
        if name == "above_chance":
            return np.asarray(adjusted_r2(data, models) > 1e-9)
        if name == "no_collinearity":
            return self._uninflated(models.masks)
        return self.significant(models)

    def significant(self, models: Models) -> Flags:
        """A term that another in the model needs is exempt, and so are the kept ones."""
        masks = models.masks
        tested = masks & ~(masks @ self.data.problem.needs)
        return np.array(list(map(self._all_significant, self.data.fits(masks), tested)), bool)

    def _all_significant(self, fit: SubsetFit, tested: Flags) -> bool:
        if fit.separated and self.data.rows.design_based:
            return False
        estimates, owners = fit.estimates(quick=True), self.data.problem.owners[fit.columns]
        return all(p < LEVEL for p in term_p_values(estimates, owners, np.flatnonzero(tested)))

    @cached_property
    def _mains(self) -> tuple[Ints, Floats, Ints]:
        """The owners and covariances of the main effects' and kept terms' columns, and the terms that some
        model may inflate. Inflation only grows as terms are added, and a term's is at most its columns'."""
        problem, gram = self.data.problem, self.data.problem.gram
        own = np.flatnonzero(np.append(~problem.needs.any(axis=1), True)[problem.owners])[1:]
        centred = (gram[np.ix_(own, own)] - np.outer(gram[0, own], gram[0, own]) / gram[0, 0]) / problem.total
        centred += 1e-10 * np.eye(len(own))  # This keeps the aliased columns' inflation finite.
        owners, inflated = (
            problem.owners[own],
            np.diag(np.linalg.inv(centred)) * np.diag(centred) >= MAX_INFLATION,
        )
        return owners, centred, np.unique(owners[inflated & (owners >= 0)])

    def _uninflated(self, masks: Flags) -> Flags:
        """The models in which no main effect is nearly made up of the others and the kept terms."""
        owners, centred, suspects = self._mains
        groups, passing = [np.flatnonzero(owners == term) for term in suspects], np.ones(len(masks), bool)
        others, limits = (
            np.flatnonzero(~np.isin(owners, suspects)),
            MAX_INFLATION ** np.array([*map(len, groups)]),
        )
        doubtful, step = np.flatnonzero(masks[:, suspects].any(axis=1)), max(2**18 // max(centred.size, 1), 1)
        for chosen in (doubtful[start : start + step] for start in range(0, len(doubtful), step)):
            present = masks[chosen][:, owners] | (owners < 0)
            # An absent column is made independent of the rest.
            each = np.where(present[:, None] & present[:, :, None], centred, np.eye(len(owners)))
            factors = variance_inflation(np.linalg.cholesky(each).swapaxes(1, 2), [*groups, others])
            passing[chosen] = (factors[:, :-1] < limits).all(axis=1)
        return passing


def adjusted_r2(data: SearchData, models: Models) -> Floats:
    rows, figures = data.problem.rows, models.figures
    return np.asarray(1 - figures["deviance"] / data.null_deviance * (rows - 1) / (rows - figures["rank"]))
