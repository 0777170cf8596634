"""Sharing `--time-limit` among the stages of a run."""

import math
import time
from dataclasses import dataclass

from surveyml.solvers.subsets.subtrees import work_until


@dataclass(frozen=True)
class Deadline:
    at: float = math.inf
    """As `time.time` counts."""

    @property
    def passed(self) -> bool:
        return time.time() >= self.at

    @property
    def work(self) -> float:
        """The work that there is still time for."""
        return max(work_until(self.at), 0.0)

    def share(self, part: float) -> "Deadline":
        """For a stage that may take this part of the time that is left."""
        now = time.time()
        return Deadline(now + part * (self.at - now))


NO_DEADLINE = Deadline()
