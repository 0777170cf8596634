"""How often the regression's intervals cover, and how often its checks raise a caution."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri

from benchmarks.samples import as_sample
from benchmarks.timing import outcome, print_header, print_row
from surveyml.language.terms import parse_term
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.sections.coefficients.compute import coefficient_findings, regression_findings
from surveyml.sections.diagnostics.compute import assumption_findings
from surveyml.sections.quantiles.compute import quantile_findings
from surveyml.stats.design import Design
from surveyml.study import Study
from surveyml.validation.crossfit import Plan, Split
from surveyml.validation.missing.filling import learn_medians
from surveyml.validation.pooled_regression import regress, regress_rows

ROWS, CLUSTERS = 600, 60
QUANTILES = (0.1, 0.5, 0.9)
INCOMPLETE = {
    "linear": {},
    "logistic": {"binary": True},
    "linear, with a square and an interaction": {"shaped": True},
    "logistic, with a square and an interaction": {"binary": True, "shaped": True},
    "linear, clustered and weighted": {"clustered": True},
}


def incomplete(seed, binary=False, shaped=False, clustered=False):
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
        schema, rows, truth = incomplete(seed, **case)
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


def imputation(options):
    """Coverage of the pooled 95% intervals from five imputations, with a fifth missing at random."""
    print_header("Regression", "Method", "Mean coverage", "Lowest", "Largest bias", "Lowest at least 90%")
    for name, case in INCOMPLETE.items():
        for method in ("median", "svm"):
            covered, errors = coverage(method, options.samples or 200, 5, **case)
            figures = f"{covered.mean():.1%}", f"{covered.min():.1%}", f"{np.abs(errors).max():.3f}"
            print_row(name, method, *figures, outcome(covered.min() >= 0.9))


def mistyped(x, index, normal, logistic):
    x[0, 0] = 99
    return index + normal


# Each case: its words, the outcome's kind and classes, the check to watch (None for any), and the outcome
# from the predictors x, their linear index i, and normal and logistic errors e and g.
PLANTED = (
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
    x = (random.normal(size=(rows, 6)) + 0.5 * random.normal(size=(rows, 1))) / 1.25**0.5
    y = make(x, 0.5 * (x[:, 0] + x[:, 1]), random.normal(size=rows), random.logistic(size=rows))
    weights = random.gamma(4, size=rows) if "weighted" in words else None
    notes = assumption_findings(regress_rows(*as_sample(x, y, kind, classes, weights))).notes
    return any(note.caution and check in (None, note.code) for note in notes)


def assumptions(options):
    """How often a check raises a caution, where the model is true and with a planted fault."""
    sizes, seeds = (100, 1_000), range(options.samples or 200)
    print_header("Data", "Caution from", *(f"n = {rows:,}" for rows in sizes))
    for case in PLANTED:
        rates = [np.mean([cautioned(case, rows, seed) for seed in seeds]) for rows in sizes]
        print_row(case[0], (case[3] or "any check").replace("_", " "), *(f"{rate:.1%}" for rate in rates))


def fanning(rows, clusters, random):
    """Five predictors of slope 1, of which the first also widens the errors.

    With clusters, a fifth of the errors' variance and half of the second predictor's are shared, and
    weights vary.
    """
    units = np.arange(rows) % (clusters or rows)
    shared = random.normal(size=(2, units.max() + 1))[:, units]
    x = np.column_stack([random.random(rows), random.normal(size=(rows, 3)), random.random(rows) < 0.3])
    x[:, 1] = (x[:, 1] + shared[0]) / 2**0.5
    y = x.sum(axis=1) + (1 + x[:, 0]) * (0.8**0.5 * random.normal(size=rows) + 0.2**0.5 * shared[1])
    schema, data = as_sample(x, y, weights=random.gamma(4, size=rows) if clusters else None)
    return schema, replace(data, design=Design.of(rows, clusters=units)) if clusters else data


def quantiles(options):
    """Coverage of the 95% intervals of quantile regression's slopes."""
    truth = np.ones((len(QUANTILES), 5))
    truth[:, 0] += ndtri(QUANTILES)
    print_header("Rows", "Design", *(f"Quantile {each}" for each in QUANTILES))
    for rows, clusters in ((200, 0), (1000, 0), (500, 40), (2000, 100)):
        random, covered = np.random.default_rng(rows), []
        for _ in range(options.samples or 200):
            found = quantile_findings(regress_rows(*fanning(rows, clusters, random)), QUANTILES)
            ends = [(row["low"], row["high"]) for row in found.tables["quantiles"] if row["role"] == "slope"]
            low, high = np.transpose(ends).reshape(2, *truth.shape)
            covered.append((low <= truth) & (truth <= high))
        design = f"weights, {clusters} clusters" if clusters else "none"
        print_row(f"{rows:,}", design, *(f"{share:.1%}" for share in np.mean(covered, axis=(0, 2))))
