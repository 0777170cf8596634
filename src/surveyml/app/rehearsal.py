"""Small analyses of made-up rows, so that the solvers compile while the user is still choosing."""

import sys
import threading
from contextlib import ExitStack, suppress

import numpy as np
import pandas as pd

from surveyml import api
from surveyml.errors import Cancelled
from surveyml.runtime.workers import Workers
from surveyml.study import Study

_ROWS = 120


class Rehearsal:
    """It happens once, and gives way to the first real run."""

    def __init__(self) -> None:
        self._workers = Workers(jobs=1)
        self._thread = threading.Thread(target=self._run)

    def start(self) -> None:
        if self._thread.ident is None and not self._workers.stop[0]:
            self._thread.start()

    def stop(self) -> None:
        self._workers.cancel()

    def wait(self) -> None:
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        a, b, c, noise = np.random.default_rng(1).normal(size=(4, _ROWS))
        rows = pd.DataFrame({"a": a, "b": b, "c": c, "number": a + noise, "event": a + noise > 0})
        with ExitStack() as stack, suppress(Cancelled):
            # Compiling is Python code, for which a press would wait a whole interval after each NumPy call.
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(0.0002)
            for analysis in ("compare", "select"):
                for outcome in ("number", "event"):
                    study = Study(analysis, outcome=outcome, predictors=("a", "b", "c"), folds=2)
                    api.perform(study, rows, self._workers)
