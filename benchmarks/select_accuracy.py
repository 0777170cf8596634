"""How often `select` says "something predicts" and "stable", in seeded simulations.

python benchmarks/select_accuracy.py [SAMPLES] [predicts|wide|stable]
"""

import math
import sys
import time
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from surveyml.sections.subsets.search.deadline import Deadline
from surveyml.sections.subsets.search.preparation import SearchSetup
from timing import outcome, print_header, print_row

import surveyml
from surveyml.sections.subsets.checks.null_test import null_test
from surveyml.sections.subsets.search.data import SearchData
from surveyml.study import Study

ROWS = 1000
CANDIDATES = [f"x{number}" for number in range(10)]


def sample(random, *, effects=(), logistic=True, clusters=0, control=False, weighted=False, base=-0.5):
    """Ten correlated candidates. Clusters move the candidates and the outcome alike, and a control drives
    both."""
    groups = random.integers(max(clusters, 1), size=ROWS)
    strong = random.normal(size=ROWS)
    x = random.normal(size=(ROWS, 10)) + 0.6 * (strong if control else random.normal(size=ROWS))[:, None]
    index = base + 1.5 * strong * control
    if clusters:
        x += random.normal(size=(clusters, 10))[groups]
        index = index + random.normal(size=clusters)[groups]
    x /= x.std(axis=0)
    noisy = index + x[:, : len(effects)] @ np.array(effects) + random.logistic(size=ROWS)
    frame = pd.DataFrame(x, columns=CANDIDATES).assign(
        y=(noisy > 0).astype(int) if logistic else noisy,
        control=strong,
        school=groups,
        wt=random.gamma(2, size=ROWS),
    )
    options = {"keep": "control"} if control else {}
    return frame, options | ({"cluster": "school"} if clusters else {}) | (
        {"weights": "wt"} if weighted else {}
    )


def says_something_predicts(frame, options):
    """The test alone, as `select` runs it."""
    study = Study("select", outcome="y", predictors=CANDIDATES, **options)
    return null_test(SearchSetup.of(study, frame).spec).p <= 0.05


def predicts(samples):
    print_header("Truth", "Samples", '"Something predicts"', "Target", "")
    moderate = {"effects": (0.25, 0.25, -0.25)}
    for number, (name, shape) in enumerate(
        [
            ("noise, binary", {}),
            ("noise, numeric", {"logistic": False}),
            ("noise, 40 clusters", {"clusters": 40}),
            ("noise, a strong kept control", {"control": True}),
            ("noise, a kept control and rare events", {"control": True, "base": -4.0}),
            (
                "noise, numeric, 25 clusters, weights, a control",
                {"logistic": False, "clusters": 25, "weighted": True, "control": True},
            ),
            ("three effects (odds ratio 1.28 per SD)", moderate),
            ("the same, with a strong kept control", moderate | {"control": True}),
        ]
    ):
        real = "effects" in shape
        count = samples // 2 if real else samples
        share = np.mean(
            [
                says_something_predicts(*sample(np.random.default_rng([number, seed]), **shape))
                for seed in range(count)
            ]
        )
        met = share >= 0.9 if real else holds_size(share, count)
        print_row(name, count, f"{share:.1%}", "at least 90%" if real else "about 5%", outcome(met))


def wide(samples):
    """Pure noise, where the test's search can cover only a little of the model space. To be quick, the
    candidates stay the same and each test has 199 resamples."""
    print_header("Noise", "Samples", '"Something predicts"', "Target", "")
    for number, (rows, count, options, seconds) in enumerate(
        [
            (50, 200, {"max_size": 2}, math.inf),
            (50, 120, {"max_size": 2}, math.inf),
            (100, 150, {"max_size": 3}, math.inf),
            (400, 40, {}, 0.2),
            (400, 279, {}, 0.0),
        ]
    ):
        random, said = np.random.default_rng(50 + number), 0
        frame = pd.DataFrame(random.normal(size=(rows, count + 1))).add_prefix("x")
        spec = SearchSetup.of(Study("select", outcome="x0", **options), frame).spec
        for seed in range(samples):
            noise = replace(spec.data.rows, outcome=random.normal(size=rows))
            data = SearchData.of(spec.data.candidates, spec.data.family, noise, spec.data.columns)
            with patch(f"{null_test.__module__}.RESAMPLES", 199):
                own = replace(spec, data=data, study=replace(spec.study, seed=seed))
                said += null_test(own, Deadline(time.time() + seconds)).p <= 0.05
        effort = f"at most {options['max_size']} terms" if options else f"{seconds:g} s for the test"
        print_row(
            f"{rows} × {count}, {effort}",
            samples,
            f"{said / samples:.1%}",
            "about 5%",
            outcome(holds_size(said / samples, samples)),
        )


def holds_size(share, samples):
    return abs(share - 0.05) < 2.58 * np.sqrt(0.05 * 0.95 / samples)


def stable(samples):
    print_header("Three strong effects", "The choice", "Samples", '"Stable"', "Target", "")
    for criterion in ("aic", "bic"):
        answers = {True: [], False: []}
        for seed in range(samples):
            frame, _ = sample(np.random.default_rng([99, seed]), effects=(0.6, 0.6, -0.6))
            summary = surveyml.select(frame, "y", CANDIDATES, criterion=criterion, jobs=1).summary
            answers[summary["terms"] == CANDIDATES[:3]].append(summary["stable"])
        for is_true, kind, target in [
            (True, "is the true model", "usually"),
            (False, "holds noise", "seldom"),
        ]:
            count, called = len(answers[is_true]), sum(answers[is_true])
            met = called >= 0.8 * count if is_true else called <= 0.2 * count
            print_row(criterion.upper(), kind, count, called, target, outcome(met))


if __name__ == "__main__":
    samples, parts = int(next(iter(sys.argv[1:]), 160)), sys.argv[2:] or ["predicts", "wide", "stable"]
    if "predicts" in parts:
        predicts(samples)
    if "wide" in parts:
        wide(samples)
    if "stable" in parts:
        stable(samples // 2)
