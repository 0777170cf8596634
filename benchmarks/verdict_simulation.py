"""How often the verdict is wrong, how often its interval covers, and how often it finds a real gain.

Each sample goes through `surveyml.compare` with the default challengers. The true gain is that of the stack
which it fitted, on a large fresh sample.

    python -m benchmarks.verdict_simulation [SAMPLES_PER_CELL [SCENARIO ...]]
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np
import pandas as pd

import surveyml
from benchmarks.timing import print_header, print_row
from benchmarks.verdict_scenarios import PREDICTORS, SCENARIOS, draw

SEED = 2029
FRESH_ROWS = 5_000
MARGIN = 0.01


@cache
def fresh_sample(name, bend):
    return draw(name, FRESH_ROWS, bend, np.random.default_rng([SEED, 0]), fresh=True)


def true_gains(results, fresh, truth):
    """Each model's gain. Distances to the true mean leave the fresh sample's own noise out."""
    weights, values = fresh.get("weight"), fresh[PREDICTORS].to_numpy(float)
    errors = {
        name: np.average(((truth - fit.final.pipeline.predict(values)) ** 2).sum(axis=1), weights=weights)
        for name, fit in results.live["fits"].items()
    }
    targets = np.eye(truth.shape[1])[fresh.y] if truth.shape[1] > 1 else fresh[["y"]].to_numpy()
    spread = ((targets - np.average(targets, axis=0, weights=weights)) ** 2).sum(axis=1)
    return {
        name: (errors["regression"] - own) / np.average(spread, weights=weights)
        for name, own in errors.items()
    }


def one_sample(name, rows, bend, seed, options=()):
    random = np.random.default_rng([SEED, 1, list(SCENARIOS).index(name), rows, bend > 0, seed])
    given = {"seed": seed, "importance": "none", "jobs": 1, **SCENARIOS[name].options, **dict(options)}
    results = surveyml.compare(draw(name, rows, bend, random)[0], "y", PREDICTORS, **given)
    summary, gains = results.summary, true_gains(results, *fresh_sample(name, bend))
    return {
        **{end: summary[end] for end in ("gain", "low", "high")},
        "truth": gains["stack"],
        "covered": summary["low"] <= gains["stack"] <= summary["high"],
        "better": summary["verdict"] == "ml_better",
        "no_gain": summary["verdict"] == "no_meaningful_gain",
        "wrongly_no_gain": summary["verdict"] == "no_meaningful_gain" and max(gains.values()) > MARGIN,
    }


def simulate(name, rows, bend, samples, run=map, **options):
    """A row for each sample of one cell."""
    same = [[each] * samples for each in (name, rows, bend)]
    return pd.DataFrame(run(one_sample, *same, range(samples), [options] * samples))


def main(samples=100, *names):
    linear = ["Linear truth: said better", "said no gain", "covered"]
    print_header("Sample", "Rows", *linear, "True gain", "found", "covered", "Wrongly said no gain")
    coverages = []
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for name in names or SCENARIOS:
            for rows in SCENARIOS[name].sizes:
                bends = (0, SCENARIOS[name].bend)
                null, real = (simulate(name, rows, bend, int(samples), pool.map).mean() for bend in bends)
                wrongly = max(null.wrongly_no_gain, real.wrongly_no_gain)
                first, last = (null.better, null.no_gain, null.covered), (real.better, real.covered, wrongly)
                shares = [[f"{share:.0%}" for share in part] for part in (first, last)]
                print_row(name, f"{rows:,}", *shares[0], f"{real.truth:.3f}", *shares[1])
                coverages += [null.covered, real.covered]
    print(f"Mean coverage: {np.mean(coverages):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
