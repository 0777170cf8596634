"""What the SVMs' shortcuts cost in accuracy, and how often quantile regression's intervals cover.

python benchmarks/svm_accuracy.py [shortcuts] [quantiles]
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.special import ndtri
from svm_speed import items
from timing import print_header, print_row

from surveyml.language.terms import Term
from surveyml.models import learner
from surveyml.models.base import Training
from surveyml.runtime.workers import Workers
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.sections.quantiles.compute import quantile_findings
from surveyml.stats.design import Design
from surveyml.validation.pooled_regression import regress_rows

QUANTILES = (0.1, 0.5, 0.9)


def schema_of(columns, classes=False):
    predictors = tuple(Column(f"x{number:02}", "", "numeric") for number in range(columns))
    outcome = Column("y", "", "binary", ("0", "1")) if classes else Column("y", "", "numeric")
    return Schema(outcome, predictors, tuple(Term.of(each.name) for each in predictors))


def shortcuts():
    """R² on 10,000 fresh rows, averaged over samples."""
    wide = {"C": (0.0625, 0.25, 1, 4, 16, 64), "gamma": (0.00078, 0.0031, 0.0125, 0.05, 0.2), "race": ("no",)}
    print_header("Outcome", "Rows", "Samples", "Default", "6 × 5 grid, no racing", "Low rank")
    for classes in (True, False):
        for rows, samples in ((500, 20), (2000, 5), (6000, 2)):
            scores = []
            for seed in range(samples):
                X, y = items(rows + 10_000, classes, seed)
                data = Training(
                    schema_of(20, classes), Rows.plain(X[:rows], y[:rows]), np.arange(rows) % 5, seed
                )
                runs = [(data, {}), (data, wide)] + [(replace(data, exact_rows=50), {})] * (rows > 2000)
                predicted = [learner("svm_rbf").fit(*run).model.predict(X[rows:])[:, 0] for run in runs]
                scores.append([1 - np.mean((each - y[rows:]) ** 2) / y[rows:].var() for each in predicted])
            means = [f"{score:.3f}" for score in np.mean(scores, axis=0)]
            print_row(
                "binary" if classes else "numeric", f"{rows:,}", samples, *means, *[""] * (3 - len(means))
            )


def survey(rows, clusters, random):
    """Five predictors of slope 1. The first also widens the errors; with clusters, a fifth of the errors'
    variance and half of the second's are shared, and weights vary."""
    units = np.arange(rows) % (clusters or rows)
    shared = random.normal(size=(2, units.max() + 1))[:, units]
    X = np.column_stack([random.random(rows), random.normal(size=(rows, 3)), random.random(rows) < 0.3])
    X[:, 1] = (X[:, 1] + shared[0]) / 2**0.5
    errors = 0.8**0.5 * random.normal(size=rows) + 0.2**0.5 * shared[1]
    data = Rows.plain(
        X, X.sum(axis=1) + (1 + X[:, 0]) * errors, random.gamma(4, size=rows) if clusters else None
    )
    return replace(data, design=Design.of(rows, clusters=units)) if clusters else data


def quantiles(samples=400):
    """The share of 95% intervals for slopes that hold the truth."""
    truth = np.ones((len(QUANTILES), 5))
    truth[:, 0] += ndtri(QUANTILES)
    print_header("Rows", "Design", *(f"Quantile {each}" for each in QUANTILES))
    for rows, clusters in ((200, 0), (1000, 0), (500, 40), (2000, 100)):
        random, covered = np.random.default_rng(rows), []
        for _ in range(samples):
            table = quantile_findings(
                regress_rows(schema_of(5), survey(rows, clusters, random)), QUANTILES
            ).tables["quantiles"]
            ends = np.array([(row["low"], row["high"]) for row in table if row["role"] == "slope"]).reshape(
                3, 5, 2
            )
            covered.append((ends[..., 0] <= truth) & (truth <= ends[..., 1]))
        design = f"weights, {clusters} clusters" if clusters else "none"
        print_row(f"{rows:,}", design, *(f"{share:.1%}" for share in np.mean(covered, axis=(0, 2))))


if __name__ == "__main__":
    with Workers():
        for name in sys.argv[1:] or ["shortcuts", "quantiles"]:
            {"shortcuts": shortcuts, "quantiles": quantiles}[name]()
