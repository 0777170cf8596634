"""A logistic regression with 80 replicate weights and 5 plausible values on 20,000 rows, on one thread.

    python benchmarks/replicates.py [PYTHON]

PYTHON is an interpreter that has the package svy. Every program is timed from data in memory to pooled
standard errors, and R needs the packages survey and mitools. svy centres the replicates on their own mean, so
its errors differ a little. The environment variable ROWS sets a smaller size.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import hadamard
from threadpoolctl import threadpool_limits
from timing import outcome, print_header, print_row, timed

from surveyml.sample.prepare import prepare
from surveyml.study import Study
from surveyml.validation.pooled_regression import regress_rows

ROWS, REPLICATES, PLAUSIBLE, PREDICTORS = int(os.environ.get("ROWS", "20000")), 80, 5, 10
NAMES = [f"x{number}" for number in range(PREDICTORS)]

SURVEY = """
suppressMessages({library(survey); library(mitools)})
data <- read.csv(commandArgs(TRUE)[1])
seconds <- system.time({
  design <- svrepdesign(data = data, weights = ~w, repweights = "rep[0-9]+",
                        type = "Fay", rho = 0.5, mse = TRUE)
  pooled <- MIcombine(lapply(paste0("top", 1:5), function(y) {
    svyglm(reformulate(paste0("x", 0:9), y), design, family = quasibinomial())
  }))
})[["elapsed"]]
cat(jsonlite::toJSON(c(seconds, sqrt(diag(vcov(pooled)))), digits = NA))
"""
SVY = """
import json, sys, time
import numpy as np, polars, svy
data = polars.read_csv(sys.argv[1], infer_schema_length=None)
start = time.perf_counter()
weights = svy.BrrWgts(prefix="rep", n_reps=80, fay_coef=0.5)
sample = svy.Sample(data, svy.Design(wgt="w", rep_wgts=weights))
x, fits = [f"x{number}" for number in range(10)], []
for number in range(1, 6):
    fit = sample.glm.fit(f"top{number}", x=x, family="binomial", method="replication")
    fits.append([(each.est, each.se) for each in fit.coefs])
estimates, errors = np.transpose(fits, (2, 0, 1))
pooled = np.sqrt((errors**2).mean(axis=0) + 1.2 * estimates.var(axis=0, ddof=1))
print(json.dumps([time.perf_counter() - start, *pooled]))
"""


def students():
    """Like PISA: pairs of schools in 80 zones, with Fay's factors of 0.5 and 1.5."""
    random = np.random.default_rng(0)
    school = random.integers(2 * REPLICATES, size=ROWS)
    x = (
        random.normal(size=(ROWS, PREDICTORS)) + 0.4 * random.normal(size=2 * REPLICATES)[school, None]
    ).round(3)
    ability = x @ random.normal(0, 0.25, PREDICTORS) + random.normal(size=ROWS)
    weights = random.gamma(4, 10, ROWS).round(2)
    signs = hadamard(128)[1 : REPLICATES + 1, :REPLICATES][school // 2] * (2 * (school % 2) - 1)[:, None]
    columns = dict(zip(NAMES, x.T, strict=True)) | {"w": weights}
    columns |= {f"top{n}": 1 * (ability + random.normal(0, 0.3, ROWS) > 0.7) for n in range(1, PLAUSIBLE + 1)}
    return pd.DataFrame(columns | {f"rep{n}": weights * (1 + own / 2) for n, own in enumerate(signs.T, 1)})


def ours(data):
    design = {"weights": "w", "replicates": "rep*", "replicate_method": "fay", "fay": 0.5}
    sample = prepare(Study(plausible="top?", predictors=NAMES, **design), data)
    return regress_rows(sample.schema, sample.rows).coefficients().se


def main():
    data = students()
    seconds, errors = timed(lambda: ours(data))
    peers = [("R's survey", ["Rscript", "-e", SURVEY], 10)]
    peers += [("svy", [python, "-c", SVY], 2) for python in sys.argv[1:]]
    one_thread = dict.fromkeys(
        ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"], "1"
    )
    print_header("Ours (s)", "Peer", "Peer (s)", "Ratio", "Difference of the errors", "Target", "")
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "students.csv"), index=False)
        for name, command, target in peers:
            output = subprocess.check_output([*command, path], env=os.environ | one_thread, text=True)
            theirs, *their_errors = json.loads(output.splitlines()[-1])
            ratio, difference = theirs / seconds, np.abs(errors / their_errors - 1).max()
            cells = (
                f"{seconds:.2f}",
                name,
                f"{theirs:.2f}",
                f"{ratio:.1f}×",
                f"{difference:.0e}",
                f"{target}×",
            )
            print_row(*cells, outcome(ratio >= target))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
