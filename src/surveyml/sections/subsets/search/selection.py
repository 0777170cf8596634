"""A finished search, which the sections of the report read."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.errors import counted
from surveyml.runtime import workers
from surveyml.sample.sample import Sample
from surveyml.sections.subsets.search.deadline import NO_DEADLINE, Deadline
from surveyml.sections.subsets.search.full_model import FullModelTests, full_model_tests
from surveyml.sections.subsets.search.notes import nothing_qualifies
from surveyml.sections.subsets.search.preparation import SearchSetup
from surveyml.sections.subsets.search.searching import Searched, load_kernels, search
from surveyml.sections.subsets.search.spec import SearchSpec, model_count
from surveyml.solvers.subsets.found import Averages
from surveyml.solvers.subsets.refit import refit
from surveyml.study import Study

_AROUND_ANALYSIS = 3.0
"""The seconds that a command needs to start, and to draw and save its report."""
_FOR_SEARCH = {"all": 0.5, "none": 0.8}
"""By `--checks`: the part of the analysis's time that the search itself may take."""


@dataclass(frozen=True)
class Selection:
    setup: SearchSetup
    searched: Searched
    deadline: Deadline = NO_DEADLINE

    @classmethod
    def of(cls, study: Study, data: Any) -> Self:
        deadline = NO_DEADLINE
        if study.time_limit is not None:
            load_kernels()
            limit = study.time_limit
            deadline = Deadline(time.time() + max(0.9 * limit - _AROUND_ANALYSIS, limit / 2))
        setup = SearchSetup.of(study, data)
        spec = setup.spec
        how = "fitting every one" if spec.method == "all" else "by branch and bound"
        workers.announce(
            f"Searching {model_count(spec.models)} of {counted(len(spec.root), 'candidate')}, {how}."
        )
        searched = search(spec, deadline.share(_FOR_SEARCH[study.checks]))
        if not len(searched.listed):
            raise nothing_qualifies(spec, searched)
        return cls(setup, searched, deadline)

    @property
    def sample(self) -> Sample:
        return self.setup.sample

    @property
    def spec(self) -> SearchSpec:
        return self.setup.spec

    @property
    def winner(self) -> Flags:
        """Which candidates the chosen model holds."""
        return np.asarray(self.searched.listed.masks[0])

    @cached_property
    def beta(self) -> Floats:
        """The listed models × the search's columns."""
        data, masks = self.spec.data, self.searched.listed.masks
        return np.concatenate([refit(data.problem, masks[batch]).beta for batch in data.batches(len(masks))])

    @cached_property
    def full_model_tests(self) -> FullModelTests:
        return full_model_tests(self.spec.data, self.winner, self.deadline.share(0.25))

    @cached_property
    def evidence(self) -> Floats:
        """The listed models' values of the criterion that gives their Akaike weights."""
        return self.spec.criterion.information.values(self.spec.data.problem, self.searched.listed)

    @cached_property
    def averages(self) -> Averages:
        """Akaike's sums: over every model where all were fitted, and otherwise over the listed ones."""
        return self.searched.averages or Averages.of(self.evidence, self.searched.listed.masks, self.beta)
