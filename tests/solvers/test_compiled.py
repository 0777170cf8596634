import os
import shutil
import subprocess
import sys
from pathlib import Path

import surveyml

HEAD = "from surveyml.solvers.compiled import inlined, kernel\n"
OUTER = HEAD + "from surveyml.solvers.inner import inner\n@kernel\ndef outer():\n    return inner()\n"
RUN = "from surveyml.solvers.outer import outer; print(outer(), sum(outer.stats.cache_hits.values()))"


def test_a_change_to_any_solver_recompiles_the_kernels_that_take_it_in(tmp_path):
    package = Path(surveyml.__file__).parent
    solvers = (
        shutil.copytree(package, tmp_path / "surveyml", ignore=shutil.ignore_patterns("__pycache__"))
        / "solvers"
    )
    (solvers / "outer.py").write_text(OUTER)

    def value_and_hits(value):
        (solvers / "inner.py").write_text(f"{HEAD}@inlined\ndef inner():\n    return {value}\n")
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-B", "-c", RUN], env=environment, text=True).split()

    assert [value_and_hits(value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
