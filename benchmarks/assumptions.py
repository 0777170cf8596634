"""How often the checks of assumptions raise a caution: where the model is true, and with a planted fault."""

import numpy as np
from regression import sample
from threadpoolctl import threadpool_limits
from timing import print_header, print_row

from surveyml.sections.diagnostics.compute import assumption_findings
from surveyml.validation.pooled_regression import regress_rows

SAMPLES = 200
SIZES = (100, 1_000, 5_000)
PREDICTORS = 6


def mistyped(x, index, normal, logistic):
    x[0, 0] = 99
    return index + normal


# Each case: its words, the outcome's kind and classes, the check to watch (None for any), and the outcome.
CASES = (
    ("True linear model", "numeric", 0, None, lambda x, i, e, g: i + e),
    ("True linear model, weighted", "numeric", 0, None, lambda x, i, e, g: i + e),
    ("True logistic model", "binary", 2, None, lambda x, i, e, g: i + g > 0),
    ("True logistic model, weighted", "binary", 2, None, lambda x, i, e, g: i + g > 0),
    ("True ordered model", "ordered", 4, None, lambda x, i, e, g: np.digitize(i + g, [-1, 0, 1])),
    ("Trivial curve, 0.03 x²", "numeric", 0, "linearity", lambda x, i, e, g: i + 0.03 * x[:, 0] ** 2 + e),
    ("Curve, 0.15 x²", "numeric", 0, "linearity", lambda x, i, e, g: i + 0.15 * x[:, 0] ** 2 + e),
    (
        "Curve in the log odds, 0.3 x²",
        "binary",
        2,
        "linearity",
        lambda x, i, e, g: i + 0.3 * x[:, 0] ** 2 > g,
    ),
    (
        "Residual SD of exp(x/4)",
        "numeric",
        0,
        "constant_variance",
        lambda x, i, e, g: i + e * np.exp(x[:, 0] / 4),
    ),
    ("Log-normal residuals", "numeric", 0, "normal_residuals", lambda x, i, e, g: i + np.exp(e)),
    (
        "Undeclared clusters of 10, ICC .2",
        "numeric",
        0,
        "independence",
        lambda x, i, e, g: i + e + (0.276 * g[::10]).repeat(10),
    ),
    ("One value typed as 99", "numeric", 0, "influential_rows", mistyped),
)


def cautioned(case, rows, seed):
    words, kind, classes, check, make = case
    random = np.random.default_rng(seed)
    x = (random.normal(size=(rows, PREDICTORS)) + 0.5 * random.normal(size=(rows, 1))) / 1.25**0.5
    y = make(x, 0.5 * (x[:, 0] + x[:, 1]), random.normal(size=rows), random.logistic(size=rows))
    weights = random.gamma(4, size=rows) if "weighted" in words else None
    notes = assumption_findings(regress_rows(*sample(x, y, kind, classes, weights))).notes
    return any(note.caution and check in (None, note.code) for note in notes)


def main():
    print_header("Data", "Caution from", *(f"n = {rows:,}" for rows in SIZES))
    for case in CASES:
        rates = [np.mean([cautioned(case, rows, seed) for seed in range(SAMPLES)]) for rows in SIZES]
        print_row(case[0], (case[3] or "any check").replace("_", " "), *(f"{rate:.1%}" for rate in rates))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
