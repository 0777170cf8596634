"""Single fits and searches beside other libraries', warm and from arrays in memory."""

import shutil
import sys
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from threadpoolctl import threadpool_limits

from benchmarks.samples import as_sample, items
from benchmarks.timing import print_ratio, print_ratio_header, print_row, run_peer, timed
from surveyml.estimators.svm import SVCCV, SVRCV
from surveyml.models.regression import fit_regression
from surveyml.runtime.workers import Workers, available_cores

LOGITS = {
    "statsmodels": lambda x, y: sm.Logit(y, sm.add_constant(x)).fit(disp=False).params[1:],
    "scikit-learn": lambda x, y: (
        LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(x, y).coef_[0]
    ),
}
GRIDS = {
    "rbf": {"Cs": [0.25, 1, 4, 16, 64], "gammas": [each / 20 for each in (1 / 16, 1 / 4, 1, 4)]},
    "linear": {"Cs": [0.1, 1, 10, 100], "gammas": [1.0]},
}
FOLDS = 5


def logistic(options):
    """One logistic fit on one thread, beside the faster of statsmodels and scikit-learn."""
    print_ratio_header("Difference in slopes")
    random = np.random.default_rng(0)
    for rows, columns in [(500, 5)] if options.tiny else [(2_000, 12), (20_000, 40), (1_000_000, 20)]:
        x = np.clip(np.round(3 + random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))), 1, 5)
        y = 1.0 * ((x - 3) @ random.normal(size=columns) / columns**0.5 > random.logistic(size=rows))
        with threadpool_limits(1), Workers(1):
            fit_regression(*as_sample(x[:500], y[:500], "binary", 2))
            seconds, fit = timed(partial(fit_regression, *as_sample(x, y, "binary", 2)), repeats=30)
            runs = {name: timed(partial(peer, x, y), repeats=30) for name, peer in LOGITS.items()}
        name, (theirs, slopes) = min(runs.items(), key=lambda run: run[1][0])
        difference = np.abs(fit.estimates[fit.positions >= 0] - slopes).max()
        print_ratio(f"{rows:,} × {columns}", seconds, name, theirs, 2, difference, 1e-6)


def search(x, y, job, race):
    folds = PredefinedSplit(np.arange(len(x)) % FOLDS)
    model = (SVCCV if job["classes"] else SVRCV)(job["Cs"], job["gammas"], job["kernel"], folds, race)
    return model.set_params(n_jobs=job["threads"], exact_rows=len(x)).fit(x, y).best_score_


def svm_peers(job, python):
    """For each peer: its command, our targets without and with racing, and how far its score may differ."""
    script = ["-m", "benchmarks.peers.scikit_learn_svm"]
    if job["kernel"] == "linear":
        return {"scikit-learn": ([sys.executable, *script, "sklearn"], (50, None), 0.003)}
    peers = {
        "scikit-learn": ([sys.executable, *script, "sklearn"], (15, 30), 0.003),
        "intelex": ([python, *script, "sklearnex"], (15, None), 0.003),
    }
    if job["classes"] and shutil.which("Rscript"):
        peers["liquidSVM"] = ["Rscript", "benchmarks/peers/liquid_svm.R"], (1.3, 3), 0.02
    return peers


def svm(options):
    """Tuning an SVM of 20 items over five folds, on every core: the whole grid, and the default racing."""
    sizes = [(1_000, True, "rbf"), (1_000, False, "rbf"), (4_000, True, "rbf"), (1_000, False, "linear")]
    if options.long:
        sizes += [(4_000, False, "rbf"), (10_000, True, "rbf"), (10_000, False, "rbf")]
    print_ratio_header("Difference in the best score")
    for rows, classes, kernel in [(120, True, "rbf"), (120, False, "linear")] if options.tiny else sizes:
        x, y = items(rows, classes)
        job = GRIDS[kernel] | {
            "kernel": kernel,
            "classes": classes,
            "folds": FOLDS,
            "threads": available_cores(),
        }
        search(x[:100], y[:100], job, race=True)
        whole, raced = (timed(partial(search, x, y, job, race)) for race in (False, True))
        loss, work = 1 - whole[1], f"{kernel}, {'classes' if classes else 'numbers'}, {rows:,}"
        error = np.sqrt((loss * (1 - loss) if classes else 2 * loss**2) / rows)
        for name, (command, targets, tolerance) in svm_peers(job, options.peers).items():
            if not (found := run_peer(command, pd.DataFrame(np.column_stack([y, x])), job)):
                print_row(work, "", name, "not installed")
                continue
            theirs, score = found
            print_ratio(
                f"{work}, whole", whole[0], name, theirs, targets[0], abs(score - whole[1]), tolerance
            )
            if targets[1]:
                # Racing may choose another setting, if that scores within a standard error of the best.
                print_ratio(
                    f"{work}, raced",
                    raced[0],
                    name,
                    theirs,
                    targets[1],
                    abs(score - raced[1]),
                    tolerance + error,
                )
