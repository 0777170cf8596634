"""The specification of one search, checked against the data, with its size and the method that suits it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import InputError, counted
from surveyml.sample.sample import Rows, Schema
from surveyml.sections.subsets.search.candidates import candidates_of
from surveyml.sections.subsets.search.data import SearchData
from surveyml.sections.subsets.search.requirements import Requirements
from surveyml.solvers.subsets.counting import count_models
from surveyml.solvers.subsets.criteria import Criterion
from surveyml.solvers.subsets.design_bic import MaximalModel
from surveyml.solvers.subsets.records import FIXED, FREE, SubsetProblem
from surveyml.solvers.subsets.subtrees import Request
from surveyml.solvers.subsets.work import NO_DEADLINE, SECOND, Deadline, pass_work
from surveyml.study import Study

MAX_TABLE_MODELS = 2**20
MAX_SEARCH_WORK = 3600 * SECOND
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
    maximal: MaximalModel | None = None
    """Where models are ranked by the design-based BIC."""

    @classmethod
    def on(cls, study: Study, schema: Schema, rows: Rows) -> Self:
        """The study's own search of some complete rows."""
        data = SearchData.of(candidates_of(study, schema, rows), schema.family, rows)
        return cls.of(data, study, np.full(len(data.problem.needs), FREE, np.int8))

    @classmethod
    def of(cls, data: SearchData, study: Study, root: Ints, min_size: int = 0) -> Self:
        spec = cls(data, study, root, min_size)
        _check_criterion(spec)
        _check_rows(spec)
        if study.criterion == "bic" and data.rows.design_based:
            return replace(spec, maximal=_maximal(data))
        return spec

    @cached_property
    def criterion(self) -> Criterion:
        return replace(Criterion.named(self.study.criterion, self.data.problem.rows), maximal=self.maximal)

    @cached_property
    def requirements(self) -> Requirements:
        return Requirements(self.data, self.study.require, self.min_size)

    @property
    def max_size(self) -> int:
        return min(self.study.max_size or len(self.root), len(self.root))

    @cached_property
    def models(self) -> int:
        """How many models respect the hierarchy and the bound on size."""
        free, room = self.root == FREE, self.max_size - int((self.root == FIXED).sum())
        return count_models(self.data.problem.needs[np.ix_(free, free)], room) if room >= 0 else 0

    @cached_property
    def exhaustive_work(self) -> float:
        """Roughly the work of fitting every model."""
        problem, share = self.data.scored_problem, min(self.max_size / len(self.root), 0.5)
        columns = (problem.owners < 0).sum() + share * (problem.owners >= 0).sum()
        each = 800 + 3 * columns**2 + pass_work(problem, columns)
        each *= 1 if self.max_size == len(self.root) else 3
        if "significant" in self.study.require and not self.requirements.critical:
            each += self.requirements.test_work
        return float(min(self.models, 10**200) * each)

    @property
    def needs_exhaustive(self) -> bool:
        """Whether nothing bounds the criterion, so that every model has to be fitted."""
        return self.study.criterion == "accuracy" or self.data.too_wide

    @property
    def method(self) -> str:
        """`all` or `bound`."""
        study = self.study
        if study.search != "auto":
            return study.search
        worth_it = min(_WORTH_IT[study.checks], (study.time_limit or math.inf) * SECOND / 10)
        return "all" if self.needs_exhaustive or self.exhaustive_work <= worth_it else "bound"

    def request(self, deadline: Deadline = NO_DEADLINE) -> Request:
        """To fit models to the rows, with all their figures."""
        return self._request(self.data.scored_problem, self.max_size, deadline)

    def bounding_request(self, design_effects: Floats | None, deadline: Deadline = NO_DEADLINE) -> Request:
        """For branch and bound, which needs the criterion alone.

        Under a design, fixed `design_effects` of the columns may stand in for each model's own trace.
        """
        problem, most = self.data.problem, self.max_size
        if self.maximal is not None:
            problem = self.maximal.bounding_problem(problem)
        elif design_effects is not None:
            problem = problem._replace(effective=design_effects)
        elif self.criterion.slope:
            problem = self.data.scored_problem
        if "events" in self.study.require:
            room = self.requirements.most_slopes + 1 - int((problem.owners < 0).sum())
            most = min(most, max(room, int((self.root == FIXED).sum())))
        return self._request(problem, most, deadline, unfitted=self.maximal is not None)

    def _request(
        self, problem: SubsetProblem, most: int, deadline: Deadline, unfitted: bool = False
    ) -> Request:
        filtering = self.study.require or self.min_size
        model_filter = replace(self.requirements, unfitted=unfitted) if filtering else None
        problem, critical = problem._replace(max_size=most), self.requirements.critical
        return Request(problem, self.criterion, self.study.top, model_filter, critical, self.root, deadline)


def model_count(models: int) -> str:
    """A count of models: in full up to a trillion, and then as 1.2 × 10^18."""
    if models < 10**12:
        return counted(models, "model")
    mantissa, _, power = f"{models:.1e}".partition("e+")
    return f"{mantissa} × 10^{power} models"


def _check_criterion(spec: SearchSpec) -> None:
    study, data = spec.study, spec.data
    name = study.criterion
    if name == "accuracy" and not data.family.has_event:
        raise InputError(
            "--criterion accuracy needs a binary outcome. Use aic, bic or adjusted_r2.", "criterion"
        )
    if name == "adjusted_r2" and not data.family.least_squares:
        raise InputError("--criterion adjusted_r2 needs a numeric outcome. Use aic or bic.", "criterion")
    if data.rows.design_based and name in ("aicc", "adjusted_r2"):
        raise InputError(
            f"--criterion {name} counts independent rows, so it does not hold under weights, strata or "
            "clusters. Use aic or bic, which are then design-based.",
            "criterion",
        )
    if name == "accuracy" and study.search == "bound":
        raise InputError(
            "A bound on the likelihood says nothing of accuracy. Use --search all, or another --criterion.",
            "search",
        )
    if "signs" in study.require and not study.signs:
        raise InputError("--require signs needs the signs that you expect, as in --signs age=+.", "signs")


def _maximal(data: SearchData) -> MaximalModel:
    if data.maximal is not None:
        return data.maximal
    columns, df = int((data.problem.owners >= 0).sum()), data.rows.design.degrees_of_freedom
    if columns > df or data.too_wide:
        why = f"its {columns:,} coefficients are too many for the design's {df:,} degrees of freedom"
    elif data.full_fit.separated:
        why = "that model predicts some rows perfectly"
    else:
        why = "some of its terms overlap exactly, or vary in too few sampling units"
    raise InputError(
        f"The design-based BIC scores each model from the one with every candidate, and {why}. Offer fewer "
        "candidates, or use --criterion aic.",
        "criterion",
    )


def _check_rows(spec: SearchSpec) -> None:
    problem, rows = spec.data.problem, spec.data.rows
    if rows.design_based and rows.design.degrees_of_freedom < 1:
        raise InputError(
            "The design has no degrees of freedom (sampling units minus strata), so models have no "
            "design-based criterion. Check --cluster, --strata and --where.",
            "cluster",
        )
    widths = np.sort(np.bincount(problem.owners[problem.owners >= 0]))[::-1]
    largest = (problem.owners < 0).sum() + np.append(0, np.cumsum(widths))
    if largest[spec.max_size] >= problem.rows - 1:
        fitting = int((largest < problem.rows - 1).sum()) - 1
        size = max(min(fitting, int(problem.rows) // 10, 4), 1)
        remedy = f"Add --max-size {size}, or use" if fitting > 0 else "Use"
        raise InputError(
            f"The largest model would have {largest[spec.max_size]:,} coefficients for "
            f"{counted(len(rows), 'row')}, and would fit any outcome perfectly. {remedy} fewer terms or "
            "levels.",
            "max_size",
        )
