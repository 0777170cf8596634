"""The flags that say whether a model is fit to report, cheapest first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.inference.inflation import variance_inflation
from surveyml.sections.subsets.search.data import SearchData, SubsetFit
from surveyml.solvers.subsets.criteria import Criterion
from surveyml.solvers.subsets.found import Models
from surveyml.solvers.subsets.subtrees import Request, fit_models, pass_work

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
            walked = fit_models(Request(self.data.problem, Criterion("aic"), 1), models.masks)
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
        passing: Flags = (models.figures["size"] >= self.min_size) & ~(
            models.figures["weakest"] < self.critical
        )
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
            return np.asarray(~self._inflated(models.masks, self._ever_inflated).any(axis=1))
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
        wide = np.bincount(owners[owners >= 0], minlength=len(tested)) > 1
        if not (estimates.table()["p"][np.append(tested & ~wide, False)[owners]] < LEVEL).all():
            return False
        return all(estimates.take(owners == term).test().p < LEVEL for term in np.flatnonzero(tested & wide))

    @cached_property
    def _ever_inflated(self) -> Flags:
        """Inflation only grows as terms are added, so a term that passes in the full model always does."""
        every = np.ones((1, len(self.data.problem.needs)), bool)
        return np.asarray(self._inflated(every, every[0])[0])

    def _inflated(self, masks: Flags, suspects: Flags) -> Flags:
        """Models × terms: the suspects that are nearly made up of the other main effects and kept terms."""
        problem = self.data.problem
        mains, owners, gram = ~problem.needs.any(axis=1), problem.owners[1:], problem.gram[:-1, :-1]
        terms, inflated = np.flatnonzero(suspects & mains), np.zeros(masks.shape, bool)
        groups = [np.flatnonzero(owners == term) for term in terms]
        others = np.flatnonzero(np.append(mains & ~suspects, True)[owners])
        centred = (gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0]) / problem.total
        doubtful, step = np.flatnonzero(masks[:, terms].any(axis=1)), max(2**18 // len(owners) ** 2, 1)
        for chosen in (doubtful[start : start + step] for start in range(0, len(doubtful), step)):
            present = np.column_stack([masks[chosen] & mains, np.ones(len(chosen), bool)])[:, owners]
            # An absent column is made independent of the rest, and the ridge keeps aliased ones finite.
            each = (
                centred * (present[:, None] & present[:, :, None])
                + np.eye(len(owners)) * (~present + 1e-10)[:, None]
            )
            factors = variance_inflation(np.linalg.cholesky(each).swapaxes(1, 2), [*groups, others])
            inflated[np.ix_(chosen, terms)] = factors[:, :-1] >= MAX_INFLATION ** np.array(
                list(map(len, groups))
            )
        return inflated


def adjusted_r2(data: SearchData, models: Models) -> Floats:
    rows, figures = data.problem.rows, models.figures
    return np.asarray(1 - figures["deviance"] / data.null_deviance * (rows - 1) / (rows - figures["rank"]))
