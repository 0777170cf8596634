"""How often `select` says "something predicts" and "stable", in seeded simulations.

python benchmarks/select_accuracy.py [CASE ...] [--samples N]
"""

import argparse
import math
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from timing import outcome, print_header, print_row, run_cases

import surveyml
from surveyml.sections.subsets.checks import null_test
from surveyml.sections.subsets.search.selection import SearchSetup
from surveyml.sections.subsets.search.spec import SearchSpec
from surveyml.solvers.subsets.work import Deadline
from surveyml.study import Study

RESAMPLES = 99
"""In place of 999. The test's size is the same, and its power a little lower."""
MODERATE = (0.25, 0.25, -0.25)
TRUTHS = {
    "noise, binary": {},
    "noise, numeric": {"logistic": False},
    "noise, 40 clusters": {"clusters": 40},
    "noise, a strong kept control": {"control": True},
    "noise, a kept control and rare events": {"control": True, "base": -4.0},
    "noise, numeric, 25 clusters, weights": {"logistic": False, "clusters": 25, "weighted": True},
    "noise, 50 rows × 120, at most 2 terms": {"logistic": False, "rows": 50, "count": 120, "max_size": 2},
    "noise, 400 rows × 40, out of time": {"logistic": False, "rows": 400, "count": 40, "time_limit": 1},
    "three odds ratios of 1.28 per SD": {"effects": MODERATE},
    "the same, beyond a kept control": {"effects": MODERATE, "control": True},
}


def sample(
    seed,
    rows=1000,
    count=10,
    effects=(),
    logistic=True,
    clusters=0,
    control=False,
    weighted=False,
    base=-0.5,
    **options,
):
    """Correlated candidates, and a study of them. Clusters and a control move them and the outcome alike."""
    random = np.random.default_rng(seed)
    groups, strong = np.arange(rows) % max(clusters, 1), random.normal(size=rows)
    x = random.normal(size=(rows, count)) + 0.6 * (strong if control else random.normal(size=rows))[:, None]
    index = base + 1.5 * strong * control
    if clusters:
        x += random.normal(size=(clusters, count))[groups]
        index = index + random.normal(size=clusters)[groups]
    x /= x.std(axis=0)
    noisy = index + x[:, : len(effects)] @ np.array(effects) + random.logistic(size=rows)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=1 * (noisy > 0) if logistic else noisy)
    frame = frame.assign(control=strong, school=groups, wt=random.gamma(2, size=rows))
    for option, column, is_used in [
        ("keep", "control", control),
        ("cluster", "school", clusters),
        ("weights", "wt", weighted),
    ]:
        if is_used:
            options[option] = column
    return frame, {"outcome": "y", "predictors": "x*"} | options


def p_values(number, shape, count):
    """The test alone, as `select` runs it. Only the first sample is read; the others take its codebook."""
    frame, options = sample([number, 0], **shape)
    first = SearchSetup.of(Study("select", **options), frame)
    schema, deadline = first.sample.schema, Deadline(0 if "time_limit" in options else math.inf)
    for seed in range(count):
        frame = sample([number, seed], **shape)[0]
        values = frame[[column.name for column in schema.predictors]].to_numpy()
        weights = frame["wt"].to_numpy() if "weights" in options else first.sample.rows.weights
        rows = replace(first.sample.rows, values=values, outcome=frame["y"].to_numpy(float), weights=weights)
        spec = SearchSpec.on(replace(first.spec.study, seed=seed), schema, rows)
        with patch.object(null_test, "RESAMPLES", RESAMPLES):
            yield null_test.null_test(spec, deadline).p


def predicts(arguments):
    """How often the test against chance says yes, on 1,000 rows and ten candidates unless stated."""
    print_header("Truth", "Samples", '"Something predicts"', "Target", "")
    for number, (name, shape) in enumerate(TRUTHS.items()):
        is_real = "effects" in shape
        count = arguments.samples // 2 if is_real else arguments.samples
        share = np.mean([p <= 0.05 for p in p_values(number, shape, count)])
        met = share >= 0.9 if is_real else abs(share - 0.05) < 2.58 * np.sqrt(0.05 * 0.95 / count)
        print_row(name, count, f"{share:.1%}", "at least 90%" if is_real else "about 5%", outcome(met))


def stable(arguments):
    """How often a choice is called stable, with three strong effects among ten candidates."""
    print_header("Criterion", "The choice", "Samples", '"Stable"', "Target", "")
    for criterion in ("aic", "bic"):
        answers = {True: [], False: []}
        for seed in range(arguments.samples // 10):
            frame, options = sample([99, seed], effects=(0.6, 0.6, -0.6), criterion=criterion)
            with patch.object(null_test, "RESAMPLES", 1):
                summary = surveyml.select(frame, **options, folds=2, top=1, jobs=1).summary
            answers[summary["terms"] == ["x0", "x1", "x2"]].append(summary["stable"])
        for is_true, kind, target in [
            (True, "is the true model", "usually"),
            (False, "holds noise", "seldom"),
        ]:
            count, called = len(answers[is_true]), sum(answers[is_true])
            met = called >= 0.8 * count if is_true else called <= 0.2 * count
            print_row(criterion.upper(), kind, count, called, target, outcome(met))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=200, help="of noise; the other truths have fewer")
    run_cases(parser, [predicts, stable])
