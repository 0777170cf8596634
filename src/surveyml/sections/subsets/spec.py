"""The specification of one search, checked against the data, with its size and the method that suits it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import InputError, counted
from surveyml.sections.subsets.data import SearchData
from surveyml.sections.subsets.suitability import Screen
from surveyml.solvers.subsets.counting import count_models
from surveyml.solvers.subsets.criteria import Criterion
from surveyml.solvers.subsets.records import FIXED, FREE
from surveyml.solvers.subsets.subtrees import SECOND, Request, pass_work
from surveyml.study import Study

TABLE_MODELS = 2**20
LONGEST = 3600 * SECOND
"""A search that would take more work than this is refused, unless it has a time limit."""
_WORTH_IT = {"all": 7 * SECOND, "none": 1.5 * SECOND}
"""By `--checks`: the work up to which `auto` fits every model, for complete weights and a complete front."""


@dataclass(frozen=True)
class SearchSpec:
    data: SearchData
    study: Study
    root: Ints
    """Each term's state: free, unless it is held in or out."""
    min_size: int = 0

    @classmethod
    def of(cls, data: SearchData, study: Study, root: Ints | None = None, min_size: int = 0) -> Self:
        free = np.full(len(data.problem.needs), FREE, np.int8)
        spec = cls(data, study, free if root is None else root, min_size)
        _check_criterion(spec)
        _check_rows(spec)
        return spec

    @cached_property
    def criterion(self) -> Criterion:
        return Criterion.named(self.study.criterion, self.data.problem.rows)

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.data, self.study.require, self.data.rows.design_based, self.min_size)

    @property
    def max_size(self) -> int:
        return min(self.study.max_size or len(self.root), len(self.root))

    @cached_property
    def models(self) -> int:
        """How many models respect the hierarchy and the bound on size."""
        free, room = self.root == FREE, self.max_size - int((self.root == FIXED).sum())
        return count_models(self.data.problem.needs[np.ix_(free, free)], room) if room >= 0 else 0

    @property
    def too_wide(self) -> bool:
        """Whether the full model fits the rows so closely that it bounds nothing."""
        return len(self.data.problem.owners) >= self.data.problem.rows - 1

    @cached_property
    def census_work(self) -> float:
        """Roughly the work of fitting every model."""
        problem, share = self.data.problem, min(self.max_size / len(self.root), 0.5)
        columns = (problem.owners < 0).sum() + share * (problem.owners >= 0).sum()
        each = 800 + 3 * columns**2 + pass_work(problem, columns)
        each *= 1 if self.max_size == len(self.root) else 3
        return float(min(self.models, 10**200) * (each + self.screen.charging * self.screen.fit_work / 2))

    @property
    def needs_census(self) -> bool:
        return self.study.criterion == "accuracy" or self.too_wide

    @property
    def method(self) -> str:
        """`all` or `bound`."""
        if self.study.search != "auto":
            return self.study.search
        worth_it = _WORTH_IT["all" if self.screen.charging else self.study.checks]
        return "all" if self.needs_census or self.census_work <= worth_it else "bound"

    def request(self, deadline: float = math.inf, charges: Floats | None = None) -> Request:
        """Under a design the kernel charges nothing and the screen charges exactly, unless fixed `charges`
        stand in for that."""
        problem, screen, most = self.data.problem, self.screen, self.max_size
        if charges is not None:
            screen = replace(screen, charging=False)
        else:
            charges = problem.charges * (not screen.charging)
        if "events" in screen.require and self.method == "bound":
            room = screen.most_slopes + 1 - int((problem.owners < 0).sum())
            most = min(most, max(room, int((self.root == FIXED).sum())))
        judge = screen if screen.require or screen.charging or screen.min_size else None
        problem = problem._replace(charges=charges, max_size=most)
        return Request(problem, self.criterion, self.study.top, judge, self.root, deadline)


def model_count(models: int) -> str:
    """A count of models: in full up to a trillion, and then as 1.2 × 10^18."""
    if models < 10**12:
        return counted(models, "model")
    mantissa, _, power = f"{models:.1e}".partition("e+")
    return f"{mantissa} × 10^{power} models"


def _check_criterion(spec: SearchSpec) -> None:
    study, data = spec.study, spec.data
    name, logistic = study.criterion, data.problem.logistic
    if name == "accuracy" and not logistic:
        raise InputError(
            "--criterion accuracy needs a binary outcome. Use aic, bic or adjusted_r2.", "criterion"
        )
    if name == "adjusted_r2" and logistic:
        raise InputError("--criterion adjusted_r2 needs a numeric outcome. Use aic or bic.", "criterion")
    if data.rows.design_based and name in ("aicc", "bic", "adjusted_r2"):
        raise InputError(
            f"--criterion {name} counts independent rows, so it does not hold under weights, strata or "
            "clusters. Use --criterion aic, which is then design-based.",
            "criterion",
        )
    if name == "accuracy" and study.search == "bound":
        raise InputError(
            "A bound on the likelihood says nothing of accuracy. Use --search all, or another --criterion.",
            "search",
        )
    if "signs" in study.require and not study.signs:
        raise InputError("--require signs needs the signs that you expect, as in --signs age=+.", "signs")


def _check_rows(spec: SearchSpec) -> None:
    problem, rows = spec.data.problem, spec.data.rows
    if rows.design_based and rows.design.degrees_of_freedom < 1:
        raise InputError(
            "The design has no degrees of freedom (sampling units minus strata), so models have no "
            "design-based AIC. Check --cluster, --strata and --where.",
            "cluster",
        )
    widths = np.sort(np.bincount(problem.owners[problem.owners >= 0]))[::-1]
    largest = (problem.owners < 0).sum() + np.append(0, np.cumsum(widths))
    if largest[spec.max_size] >= problem.rows - 1:
        fitting = int((largest < problem.rows - 1).sum()) - 1
        remedy = (
            f"Add --max-size {max(min(fitting, int(problem.rows) // 10, 4), 1)}, or use"
            if fitting > 0
            else "Use"
        )
        raise InputError(
            f"The largest model would have {largest[spec.max_size]:,} coefficients for "
            f"{counted(len(rows), 'row')}, and would fit any outcome perfectly. {remedy} fewer terms or "
            "levels.",
            "max_size",
        )
