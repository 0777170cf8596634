"""Do pooled 95% intervals cover the true slopes when a fifth of the values are missing at random?

Usage: python benchmarks/imputation.py [samples] [draws]
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.special import expit
from timing import outcome, print_header, print_row

from surveyml.language.terms import parse_term
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.sections.coefficients.compute import coefficient_findings, regression_findings
from surveyml.stats.design import Design
from surveyml.study import Study
from surveyml.validation.crossfit import Plan, Split
from surveyml.validation.missing.filling import learn_medians
from surveyml.validation.pooled_regression import regress

ROWS, CLUSTERS, TARGET = 600, 60, 0.9
CASES = {
    "linear": {},
    "logistic": {"binary": True},
    "linear, with a square and an interaction": {"shaped": True},
    "logistic, with a square and an interaction": {"binary": True, "shaped": True},
    "linear, clustered and weighted": {"clustered": True},
}


def simulated(seed, binary=False, shaped=False, clustered=False):
    """The factor g and the number x each lack about 20%, more often where z and the outcome are high."""
    random, clusters = np.random.default_rng(seed), np.arange(ROWS) % CLUSTERS

    def noise():
        shared = 0.2 * clustered
        return random.normal(0, (1 - shared) ** 0.5, ROWS) + random.normal(0, shared**0.5, CLUSTERS)[clusters]

    z = noise()
    x, g = 0.5 * z + 0.87 * noise(), np.argmax(np.outer(z, [0, 0.5, -0.5]) + random.gumbel(size=(ROWS, 3)), 1)
    truth = {"x": 0.5, "z": 0.3, "g[b]": 0.5, "g[c]": -0.5} | ({"x^2": 0.3, "x:z": -0.4} if shaped else {})
    columns = {"x": x, "z": z, "g[b]": g == 1, "g[c]": g == 2, "x^2": x**2, "x:z": x * z}
    signal = sum(slope * columns[name] for name, slope in truth.items())
    y = (random.random(ROWS) < expit(signal)) * 1.0 if binary else signal + noise()
    values, risk = np.column_stack([g, x, z]), expit(-1.65 + 0.8 * (y - y.mean()) / y.std() + 0.4 * z)
    values[:, :2][random.random((ROWS, 2)) < risk[:, None]] = np.nan
    rows = Rows.plain(values, y, random.gamma(4, size=ROWS) if clustered else None)
    schema = Schema(
        Column("y", "", "binary", ("no", "yes")) if binary else Column("y", "", "numeric"),
        (Column("g", "", "nominal", tuple("abc")), Column("x", "", "numeric"), Column("z", "", "numeric")),
        tuple(parse_term(word, "gxz") for word in ["x", "z", "g"] + ["x^2", "x:z"] * shaped),
    )
    return schema, replace(rows, design=Design.of(ROWS, None, clusters)) if clustered else rows, truth


def coverage(method, samples, draws, **case):
    """For each slope: the share of intervals that hold it, and its mean error."""
    covered, errors = [], []
    for seed in range(samples):
        schema, rows, truth = simulated(seed, **case)
        split = Split(np.zeros(ROWS, dtype=bool), learn_medians(schema, rows))
        plan = Plan(Study(missing=method, draws=draws, seed=seed), schema, rows, (split,), split)
        findings = (
            coefficient_findings(regress(plan))
            if method
            else regression_findings(schema, plan.complete(split))
        )
        found = {row["term"]: row for row in findings.tables["coefficients"]}
        covered.append([found[term]["low"] <= slope <= found[term]["high"] for term, slope in truth.items()])
        errors.append([found[term]["estimate"] - slope for term, slope in truth.items()])
    return np.mean(covered, axis=0), np.mean(errors, axis=0)


def main(samples=200, draws=5):
    print_header("Regression", "Method", "Mean coverage", "Lowest", "Largest bias", f"Target {TARGET:.0%}")
    for name, case in CASES.items():
        for method in ("median", "svm", None):
            covered, errors = coverage(method, samples, draws, **case)
            figures = f"{covered.mean():.1%}", f"{covered.min():.1%}", f"{np.abs(errors).max():.3f}"
            verdict = outcome(covered.min() >= TARGET) if method else ""
            print_row(name, method or "one filling by medians", *figures, verdict)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
