"""How well the challengers predict, and how much nonresponse bias their weights remove."""

from dataclasses import replace

import numpy as np
import statsmodels.api as sm
from scipy.special import logit

import surveyml
from benchmarks.samples import as_sample, items
from benchmarks.timing import SHARED, outcome, print_header, print_row
from surveyml.models import learner
from surveyml.models.base import Training
from tests.nonresponse import FRAME, NHIS, error, sampled

FILES = {
    "NHIS": ("papers/nhis_response.csv", "newrespond20", NHIS),
    "Diabetes": ("papers/diabetes.csv", "class", None),
    "German credit": ("classic/german_credit.csv", "class", None),
    "Heart disease": ("classic/SAheart.csv", "chd", None),
}
WIDE_GRID = {
    "C": (0.0625, 0.25, 1, 4, 16, 64),
    "gamma": (0.00078, 0.0031, 0.0125, 0.05, 0.2),
    "race": ("no",),
}
NONRESPONSE = {
    # The population, and the options of `propensity`.
    "2,000 rows": ({}, {}),
    "2,000 rows, base weights and 100 clusters": ({"design": True}, {"weights": "wt", "cluster": "school"}),
    "500 rows": ({"rows": 500}, {}),
}


def held_out(result, metric):
    return result.tables["scores"].query("part == 'cv'").set_index(["metric", "model"])["value"][metric]


def calibration_slope(result, model):
    """The coefficient of the held-out log odds in a logit, which is 1 for well calibrated probabilities."""
    odds = logit(np.clip(result.live["fits"][model].held_out[:, 0], 1e-6, 1 - 1e-6))
    return sm.Logit(result.sample.rows.outcome, sm.add_constant(odds)).fit(disp=False).params[1]


def public(options):
    """The default models' held-out R², and in brackets their calibration slopes, on four public files."""
    if not SHARED.is_dir():
        print(f"Skipped, since {SHARED} is absent.")
        return
    results = {
        name: surveyml.compare(SHARED / file, *variables, importance="none", accept_guesses=True, jobs=1)
        for name, (file, *variables) in FILES.items()
    }
    print_header("Model", *FILES)
    for model in results["NHIS"].live["fits"]:
        cells = [
            f"{held_out(each, 'r2')[model]:.3f} ({calibration_slope(each, model):.2f})"
            for each in results.values()
        ]
        print_row(model, *cells)
    auc, summary = held_out(results["NHIS"], "auc")["regression_plus"], results["NHIS"].summary
    share = summary["recovered"]
    print_header("regression_plus on NHIS", "Reached", "Target", "")
    print_row("Held-out AUC", f"{auc:.3f}", 0.83, outcome(auc >= 0.83))
    print_row(
        f"Share of the gain of {summary['recovered_from']}", f"{share:.1%}", "80%", outcome(share >= 0.8)
    )


def shortcuts(options):
    """The radial SVM's R² on 10,000 fresh rows, with racing and the low-rank approximation and without."""
    print_header("Outcome", "Rows", "Samples", "Default", "Exact, on a whole 6 × 5 grid")
    for kind, classes in (("binary", 2), ("numeric", 0)):
        for rows, samples in ((500, 20), (2_000, 5), (6_000, 2)):
            scores = []
            for seed in range(options.samples or samples):
                x, y = items(rows + 10_000, classes, seed)
                training = Training(*as_sample(x[:rows], y[:rows], kind, classes), np.arange(rows) % 5, seed)
                runs = (training, {}), (replace(training, exact_rows=rows), WIDE_GRID)
                predicted = [learner("svm_rbf").fit(*run).model.predict(x[rows:])[:, 0] for run in runs]
                scores.append([1 - np.mean((each - y[rows:]) ** 2) / y[rows:].var() for each in predicted])
            print_row(kind, f"{rows:,}", len(scores), *(f"{score:.3f}" for score in np.mean(scores, axis=0)))


def weighting_errors(seed, population, options):
    """The error of the respondents' mean answer: unadjusted, and weighted by a logit and by default."""
    frame = sampled(seed, **population)
    plain, default = (
        surveyml.propensity(frame, "responded", FRAME, models=models, jobs=1, **options).weights["weight"]
        for models in ("regression", None)
    )
    return [error(frame, weights) for weights in (frame["wt"] * frame["responded"], plain, default)]


def weighting(options):
    """How much of a nonresponse bias that comes from an interaction the default weights remove."""
    print_header("Sample", "Bias, unadjusted", "Main-effects logit", "Default", "Removed", "Over half")
    for name, case in NONRESPONSE.items():
        biases = np.mean([weighting_errors(seed, *case) for seed in range(options.samples or 15)], axis=0)
        removed = 1 - abs(biases[2] / biases[0])
        print_row(name, *(f"{bias:.3f}" for bias in biases), f"{removed:.0%}", outcome(removed > 0.5))
