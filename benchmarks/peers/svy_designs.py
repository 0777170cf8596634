"""The jobs of speed/designs.py in Python's svy, as `timing.run_peer` describes."""

import json
import sys
from pathlib import Path

from benchmarks.timing import timed

try:
    import numpy as np
    import polars
    import svy
except ModuleNotFoundError:
    print("null")
    sys.exit()


def replicates(data, job):
    weights = svy.BrrWgts(prefix="rep", n_reps=80, fay_coef=0.5)
    sample, fits = svy.Sample(data, svy.Design(wgt="w", rep_wgts=weights)), []
    for outcome in job["outcomes"]:
        fit = sample.glm.fit(outcome, x=job["predictors"], family="binomial", method="replication")
        fits.append([(each.est, each.se) for each in fit.coefs])
    estimates, errors = np.transpose(fits, (2, 0, 1))
    return np.sqrt((errors**2).mean(axis=0) + (1 + 1 / len(fits)) * estimates.var(axis=0, ddof=1))


def rake(data, job):
    targets = {name: dict(enumerate(sizes, 1)) for name, sizes in job["sizes"].items()}
    raked = svy.Sample(data, svy.Design(wgt="base")).weighting.rake(
        controls=targets, tol=1e-10, max_iter=1000
    )
    return raked.data["rk_wgt"].to_numpy()[: job["compared"]]


def main(folder):
    job = json.loads((folder / "job.json").read_text())
    data = polars.read_csv(folder / "data.csv", infer_schema_length=None)
    seconds, answer = timed(lambda: {"replicates": replicates, "rake": rake}[job["name"]](data, job))
    print(json.dumps([seconds, answer.tolist()]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
