"""Table 1 of 100,000 rows × 50 variables, with a design and five groups, against R's survey.

Both start from a table in memory and use one thread. Both give means or shares with standard errors, and
SDs, for everyone and by group, and a test for each variable. Ours also gives the correlations and applies the
rules for reading codes. Give a number of rows for a smaller run.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from timing import outcome, print_header, print_row, timed, timed_process

import surveyml
from surveyml.runtime.workers import Workers

TARGET = 10
NUMBERS, FACTORS = [f"x{k}" for k in range(25)], [f"f{k}" for k in range(25)]


def survey(rows):
    random = np.random.default_rng(0)
    psu, group = random.integers(1000, size=rows), random.integers(5, size=rows)
    shared = random.normal(size=1000)[psu] / 3 + group / 100
    data = {"stratum": psu // 10, "psu": psu, "weight": random.gamma(4, size=rows).round(3)}
    data["group"] = pd.Categorical.from_codes(group, ["ga", "gb", "gc", "gd", "ge"])
    for name in NUMBERS:
        data[name] = (50 + 10 * (shared + random.normal(size=rows))).round(2)
    for name in FACTORS:
        codes = np.digitize(shared + random.normal(size=rows), [-0.7, 0, 0.7])
        data[name] = pd.Categorical.from_codes(codes, ["ash", "elm", "fir", "oak"])
    return pd.DataFrame(data)


def ours(data):
    with Workers(1):
        return surveyml.describe(
            data, NUMBERS + FACTORS, by="group", weights="weight", strata="stratum", cluster="psu"
        )


def theirs(data):
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(file := Path(folder, "survey.csv"), index=False)
        script = Path(__file__).with_name("describe_peer.R")
        return json.loads(timed_process(["Rscript", script, file])[2])


def main(rows=100_000):
    data = survey(rows)
    ours(survey(3000))  # Imports are not timed, here or in R.
    seconds, results = timed(lambda: ours(data))
    if not shutil.which("Rscript"):
        sys.exit(f"Ours took {seconds:.2f} s. The comparison needs R with survey and jsonlite.")
    peer = theirs(data)
    tests = results.tables["descriptive_tests"].set_index("variable").statistic[NUMBERS + FACTORS]
    difference, ratio = np.abs(tests / peer["statistics"] - 1).max(), peer["seconds"] / seconds
    print_header("Size", "Ours (s)", "R survey (s)", "Ratio", "Difference in F", "Target", "")
    times = f"{seconds:.2f}", f"{peer['seconds']:.1f}", f"{ratio:.0f}×"
    met = outcome(ratio >= TARGET and difference < 1e-6)
    print_row(f"{rows:,} × 50", *times, f"{difference:.0e}", f"{TARGET}×", met)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
