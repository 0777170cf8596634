"""The flags that say whether a model is fit to report, cheapest first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surveyml.arrays import Flags
from surveyml.sections.subsets.data import Inference, SearchData
from surveyml.solvers.subsets.found import Models
from surveyml.solvers.subsets.refit import refit

FLAGS = ("events", "signs", "no_separation", "above_chance", "no_collinearity", "significant")
LEVEL = 0.05
EVENTS_PER_SLOPE = 10
LARGEST_INFLATION = 10.0
"""Of a variance; for a factor, of the generalised variance per coefficient."""
_NEVER_SIGNIFICANT = 3.84 / 2


@dataclass(frozen=True)
class Screen:
    """The search's judge: it applies `--require`, and under a design it sets each model's charge."""

    data: SearchData
    require: tuple[str, ...] = ()
    charging: bool = False
    min_size: int = 0

    def __call__(self, models: Models) -> tuple[Flags, float]:
        fitted = len(models) if self.charging else 0
        if self.charging:
            self._charge(models)
        passing = self.at_sight(models)
        if "significant" in self.require and not self.charging:
            fitted = int(passing.sum())
            passing[passing] = self.significant(models.take(passing))
        return passing, fitted * self.fit_work + len(models) * 2000.0

    @property
    def fit_work(self) -> float:
        """Roughly the work of examining one model in full."""
        data, columns = self.data, len(self.data.problem.owners)
        per_row = 8 + columns * (0.2 + 0.6 * data.problem.logistic + 3 * data.rows.design_based)
        return 10_000 + len(data.rows) * per_row

    @property
    def most_slopes(self) -> int:
        """What `events` allows: a slope for every ten of the rarer outcome, or for every ten rows."""
        share = self.data.rows.outcome.mean()
        cases = self.data.problem.rows * (min(share, 1 - share) if self.data.problem.logistic else 1)
        return int((cases + 1e-6) // EVENTS_PER_SLOPE)

    def at_sight(self, models: Models) -> Flags:
        """The models that pass all that takes no pass over the data; some may yet fail `significant`."""
        figures = models.figures
        passing: Flags = figures["size"] >= self.min_size
        for name in set(self.require) - {"significant", "no_collinearity"}:
            passing &= self.flag(name, models)
        if "significant" in self.require and (self.charging or not self.data.rows.design_based):
            passing &= figures["weakest"] > _NEVER_SIGNIFICANT
        if "no_collinearity" in self.require:
            passing[passing] = self.flag("no_collinearity", models.take(passing))
        return passing

    def flag(self, name: str, models: Models) -> Flags:
        figures, data = models.figures, self.data
        if name == "events":
            return np.asarray(figures["rank"] - 1 <= self.most_slopes)
        if name in ("signs", "no_separation"):
            return np.asarray(~figures["wrong_sign" if name == "signs" else "separated"])
        if name == "above_chance" and data.problem.logistic:
            return np.asarray(figures["accuracy"] > max(data.mean, 1 - data.mean) + 1e-9)
        if name == "above_chance":
            rows = data.problem.rows
            return np.asarray(
                figures["deviance"] * (rows - 1) < data.null_deviance * (rows - figures["rank"]) * (1 - 1e-9)
            )
        if name == "no_collinearity":
            return np.ones(len(models), bool) if self._none_overlap else self._apart(models.masks)
        return self.significant(models)

    def significant(self, models: Models) -> Flags:
        masks, passing = models.masks, np.zeros(len(models), bool)
        for batch in self.data.batches(len(models)):
            passing[batch] = self._all_significant(masks[batch], self.data.infer(masks[batch]))
        return passing

    def _all_significant(self, masks: Flags, inference: Inference) -> Flags:
        """A term that another in the model needs is exempt, and so are the kept ones."""
        tested = masks & ~(masks @ self.data.problem.needs)
        passing: Flags = np.asarray((~tested | (inference.term_p() < LEVEL)).all(axis=1))
        return passing & ~(inference.fits.separated & self.data.rows.design_based)

    def _charge(self, models: Models) -> None:
        """The exact tests come with the charges, so `weakest` is set to say whether they passed."""
        masks = models.masks
        for batch in self.data.batches(len(models)):
            inference = self.data.infer(masks[batch])
            models.figures["charge"][batch] = inference.charges
            models.figures["weakest"][batch] = np.where(
                self._all_significant(masks[batch], inference), np.inf, 0
            )

    @cached_property
    def _none_overlap(self) -> bool:
        """Inflation only grows as terms are added, so the full model can answer for all."""
        return bool(self._apart(np.ones((1, len(self.data.problem.needs)), bool))[0])

    def _apart(self, masks: Flags) -> Flags:
        """Whether no added main effect is nearly a combination of the other main effects and kept terms."""
        problem = self.data.problem
        mains = problem.needs.sum(axis=1) == 0
        rowless = problem._replace(logistic=False, x=problem.x[:, :0].copy(), weights=problem.weights[:0])
        starts = np.searchsorted(problem.owners, np.arange(len(mains) + 1))
        passing, step = np.ones(len(masks), bool), max(2**18 // len(problem.owners) ** 2, 1)
        for batch in (slice(start, start + step) for start in range(0, len(masks), step)):
            present = masks[batch] & mains
            inverse = refit(rowless, present).inverse
            inflation = (np.diagonal(inverse, axis1=1, axis2=2) * np.diag(problem.gram)[:-1])[:, starts[:-1]]
            for term in np.flatnonzero((np.diff(starts) > 1) & mains):
                own = slice(starts[term], starts[term + 1])
                volume = np.linalg.det(inverse[:, own, own] @ problem.gram[own, own])
                inflation[:, term] = np.abs(volume) ** (1 / (own.stop - own.start))
            passing[batch] = (~present | ((inflation > 0.5) & (inflation < LARGEST_INFLATION))).all(axis=1)
        return passing
