"""`compare` and `predict` beside plain scikit-learn scripts. Both sides are whole processes on every core."""

import json
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR

import surveyml
from benchmarks.samples import survey
from benchmarks.speed.commands import command, compare, compile_kernels, print_scores
from benchmarks.timing import (
    ROOT,
    outcome,
    print_header,
    print_ratio,
    print_ratio_header,
    print_row,
    timed_process,
)
from surveyml.models import boosting, elastic_net, forest
from surveyml.sample.prepare import prepare
from surveyml.solvers.svm.grid import default_axes
from surveyml.study import Study
from surveyml.validation.crossfit import make_plan

PREDICTING = {
    # A model's settings, and scikit-learn's model with the same.
    "regression": ({}, LinearRegression()),
    "boosting": (
        {"trees": 200, "depth": 3, "rate": 0.05},
        HistGradientBoostingRegressor(max_iter=200, max_depth=3, learning_rate=0.05),
    ),
    "forest": (
        {"trees": 100, "min_leaf": 5},
        RandomForestRegressor(100, min_samples_leaf=5, max_features=0.33, n_jobs=-1, random_state=0),
    ),
    "svm_rbf": ({"C": 1, "gamma": 0.05}, SVR(C=1, gamma=0.05)),
}


def peer(name, *arguments):
    return timed_process(
        [sys.executable, "-m", f"benchmarks.peers.scikit_learn_{name}", *arguments], cwd=ROOT
    )


def write_peers_inputs(data, outer_folds, folder):
    """The rows, each outer fold's tuning folds (−1 where held out), and the grids that tuning starts from."""
    plan = make_plan(prepare(Study(outcome="y", folds=outer_folds), data))
    splits = (*plan.splits, plan.final)
    folds = np.full((len(splits), len(plan.rows)), -1)
    for row, split in zip(folds, splits, strict=True):
        row[~split.test] = plan.training(split).folds
    np.savez(folder / "rows.npz", x=plan.rows.values, y=plan.rows.outcome, folds=folds)
    rows, columns = int(np.count_nonzero(folds[0] >= 0)), len(plan.schema.predictors)
    svm = {name: axis.values for name, axis in default_axes("rbf", columns).items()}
    path = {"depth": boosting.DEPTHS, "trees": max(boosting.TREES), "ridge": boosting.RIDGE}
    # surveyml tunes a low rate in strides, which scikit-learn cannot, so that gets a quicker rate.
    path["rate"] = [max(*boosting.default_grid(rows)["rate"], 0.05)]
    grids = {
        "elastic_net": {"mix": elastic_net.MIXES, "penalty": (0.3 * elastic_net.PATH).tolist()},
        "svm_rbf": svm | ({"epsilon": [0.3]} if plan.schema.family.is_number else {}),
        "forest": {**forest.default_grid(rows, columns), "trees": forest.MAX_TREES},
        "boosting": {**boosting.default_grid(rows), **path},
    }
    (folder / "grids.json").write_text(json.dumps(grids))


def numbers(rows, predictors, prevalence=None):
    """A survey without factors, so that both sides get the same columns."""
    data = survey(rows, predictors * 2, prevalence=prevalence).select_dtypes("number")
    return data[[*data.columns[:predictors], "y"]]


def script(options):
    """Five models on the same folds and grids. Only surveyml blends them and writes a report."""
    compile_kernels(ROOT)
    sizes = [(2_000, 12, None, 10), (5_000, 20, 0.3, 5), *([(10_000, 30, 0.3, 10)] if options.long else [])]
    for rows, predictors, prevalence, folds in [(150, 4, None, 2)] if options.tiny else sizes:
        data = numbers(rows, predictors, prevalence)
        ours = compare(
            data, f"-y y --folds {folds} --importance none --models elastic_net svm_rbf forest boosting"
        )
        with tempfile.TemporaryDirectory() as folder:
            write_peers_inputs(data, folds, Path(folder))
            seconds, _, printed = peer("compare", folder)
        theirs, work = (
            json.loads(printed),
            f"{rows:,} × {predictors}, {'binary' if prevalence else 'numeric'}, {folds} folds",
        )
        print_ratio_header("Difference in the regression's R²")
        difference = abs(ours.r2["regression"] - theirs["regression"])
        print_ratio(work, ours.seconds, "scikit-learn", seconds, 5, difference, 1e-3)
        print_scores(ours.r2, theirs, "Script")


def save_models(training, folder):
    settings = {name: own for name, (own, _) in PREDICTING.items()}
    options = {"models": list(settings), "set": settings, "folds": 2, "importance": "none", "save_rows": True}
    surveyml.compare(training, "y", **options).save(folder / "results")
    amounts = list(training.drop(columns="y").select_dtypes("number"))
    for name, (_, model) in PREDICTING.items():
        columns = make_column_transformer((StandardScaler(), amounts), (OneHotEncoder(), ["x4"]))
        joblib.dump(make_pipeline(columns, model).fit(training, training["y"]), folder / f"{name}.joblib")


def predict(options):
    """A million rows × 10 from CSV to CSV, by models of 1,000 rows. Memory must not grow with the rows."""
    data = survey(2_000 if options.tiny else 1_000_000, 10)
    with tempfile.TemporaryDirectory() as temporary:
        save_models(data[:1_000], folder := Path(temporary))
        data = data.assign(id=np.arange(len(data)))
        for file, rows in {"few.csv": 100, "quarter.csv": len(data) // 4, "all.csv": len(data)}.items():
            data[:rows].to_csv(folder / file, index=False)

        def ours(name, file):
            return command(["predict", "results", file, "--model", name, "--to", "ours.csv"], folder)

        print_ratio_header("1 − r of the predictions")
        for name in PREDICTING:
            ours(name, "few.csv")  # This compiles what the model needs.
            seconds, megabytes = ours(name, "all.csv")
            theirs = peer("predict", folder / f"{name}.joblib", folder / "all.csv", folder / "theirs.csv")[0]
            own, others = (pd.read_csv(folder / file)["prediction"] for file in ("ours.csv", "theirs.csv"))
            print_ratio(name, seconds, "scikit-learn", theirs, 1, 1 - own.corr(others), 0.05)
        quarter = ours(name, "quarter.csv")[1]
    print_header("Model", "Peak MB", "For a quarter of the rows", "At most 1.2 times that")
    print_row(name, f"{megabytes:.0f}", f"{quarter:.0f}", outcome(megabytes <= 1.2 * quarter))
