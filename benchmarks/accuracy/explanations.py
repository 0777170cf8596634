"""The error rates of importance and of the search for terms, and what SIMEX corrects."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.timing import outcome, print_header, print_row
from surveyml.sample.prepare import prepare
from surveyml.sections.comparison import Comparison
from surveyml.sections.importance.compute import importance_findings
from surveyml.sections.measurement_error.compute import simex_findings
from surveyml.sections.measurement_error.reliabilities import reliabilities_of
from surveyml.study import Study
from surveyml.validation.challengers import recipes_of
from surveyml.validation.crossfit import cross_fit, make_plan
from surveyml.validation.pooled_regression import regress_rows
from tests.planted import SCENARIOS, rates

USEFUL = ["line", "curve", "moderator"]
USELESS = ["noise", "proxy", "item", "group"]
DESIGNS = {"numeric": {}, "binary": {}, "clustered": {"cluster": "cluster", "weights": "weight"}}
MEASURED = (
    ("regression", "refit"),
    ("regression_plus", "refit"),
    ("boosting", "refit"),
    ("boosting", "permutation"),
    ("svm_rbf", "refit"),
    ("svm_rbf", "permutation"),
    ("forest", "permutation"),
    ("stack", "permutation"),
)
CLUSTER_SIZE = 10
SLOPE = 0.8


def survey(design, rows, random):
    """Of the useless variables one is noise, and the others are correlated with those that matter."""
    x, cluster = random.normal(size=(8, rows)), np.arange(rows) // CLUSTER_SIZE
    if design == "clustered":
        x = 0.7**0.5 * x + 0.3**0.5 * random.normal(size=(8, rows))[:, cluster]
    line, curve, moderator = x[0], 0.3 * x[0] + 0.95 * x[1], x[2]
    truth = 0.7 * line + 0.35 * curve**2 + 0.4 * line * moderator
    columns = {"line": line, "curve": curve, "moderator": moderator, "noise": x[3]}
    columns["proxy"] = 0.7 * line + 0.51**0.5 * x[4]
    columns["item"] = np.clip(np.round(3 + 0.5 * curve + 0.87 * x[5]), 1, 5)
    columns["group"] = np.array(list("abcd"))[np.digitize(0.5 * moderator + 0.87 * x[6], [-0.7, 0, 0.7])]
    y = (random.random(rows) < expit(1.7 * truth - 0.6)) * 1 if design == "binary" else truth + x[7]
    return pd.DataFrame(columns).assign(y=y, cluster=cluster, weight=random.gamma(5, size=rows))


def called_useful(design, rows, seed, measured=MEASURED):
    """For one sample, a frame of model and method by variable."""
    models = [model for model, _ in measured if model != "stack"]
    options = {"outcome": "y", "predictors": USEFUL + USELESS, "models": models, "seed": seed}
    study = Study.of("compare", None, options | DESIGNS[design])
    data = survey(design, rows, np.random.default_rng([list(DESIGNS).index(design), rows, seed]))
    plan, recipes = make_plan(sample := prepare(study, data)), recipes_of(study)
    fits = Comparison(sample, plan, recipes, *cross_fit(plan, recipes)).models
    records = [
        record
        for model, method in measured
        for record in importance_findings(plan, fits, {"regression": "refit", model: method}).tables[
            "importance"
        ]
        if record["model"] == model
    ]
    return pd.DataFrame(records).pivot(index=["model", "method"], columns="variable", values="useful")


def corrected(kind, reliability, rows, seed):
    """The `simex` row of a slope whose predictor is measured with error and correlates with a control."""
    random = np.random.default_rng([rows, seed])
    true, control, error, noise = random.normal(size=(4, rows))
    control = 0.4 * true + 0.84**0.5 * control
    index = SLOPE * true + 0.4 * control
    y = index + noise if kind == "numeric" else (random.random(rows) < expit(index)) * 1
    data = pd.DataFrame({"y": y, "x": true + error * (1 / reliability - 1) ** 0.5, "control": control})
    study = Study.of("compare", None, {"outcome": "y", "reliability": {"x": reliability}})
    sample = prepare(study, data)
    found = simex_findings(regress_rows(sample.schema, sample.rows), reliabilities_of(sample), seed)
    return next(row for row in found.tables["simex"] if row["term"] == "x")


def removed(frame, column):
    """The share of the mean attenuation that a column of estimates removes."""
    return (frame[column].mean() - frame.uncorrected.mean()) / (SLOPE - frame.uncorrected.mean())


def importance(options):
    """How often a useless variable is said to add to the predictions, in samples of 2,000 rows."""
    samples = options.samples or 8
    print_header("Sample", "Model", "Method", *USELESS, "All useless", "Useful found", "At most 5%")
    shares = {
        design: sum(called_useful(design, 2_000, seed) * 1 for seed in range(samples)) / samples
        for design in DESIGNS
    }
    for design, own in (shares | {"all three": sum(shares.values()) / len(shares)}).items():
        for key in MEASURED:
            false, found = own.loc[key, USELESS], own.loc[key, USEFUL]
            cells = [*(f"{share:.0%}" for share in false), f"{false.mean():.1%}", f"{found.mean():.0%}"]
            print_row(design, *key, *cells, outcome(false.mean() <= 0.05))


def simex(options):
    """What SIMEX makes of a true slope of 0.8, in samples of 2,000 rows."""
    print_header("Outcome", "Reliability", "Uncorrected", "Corrected", "Covered", "Bias removed", "Over half")
    for kind in ("numeric", "binary"):
        for reliability in (0.8, 0.5):
            frame = pd.DataFrame(
                [corrected(kind, reliability, 2_000, seed) for seed in range(options.samples or 100)]
            )
            means = (f"{frame[column].mean():.3f}" for column in ("uncorrected", "estimate"))
            covered, share = ((frame.low <= SLOPE) & (frame.high >= SLOPE)).mean(), removed(frame, "estimate")
            print_row(kind, reliability, *means, f"{covered:.0%}", f"{share:.0%}", outcome(share > 0.5))


def terms(options):
    """Whether regression_plus finds a planted curve and interaction, and leaves a linear truth alone."""
    print_header(
        "Outcome", "Sample", "Finds both", "At least 90%", "And no more", "Adds nothing", "At least 80%"
    )
    for kind, design in SCENARIOS:
        found, exact, quiet = rates(kind, design, options.samples or 50)
        cells = f"{found:.0%}", outcome(found >= 0.9), f"{exact:.0%}", f"{quiet:.0%}", outcome(quiet >= 0.8)
        print_row(kind, design, *cells)
