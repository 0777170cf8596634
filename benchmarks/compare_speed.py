"""`surveyml compare` as a whole process against a plain scikit-learn script, and the trees' predictions.

    python benchmarks/compare_speed.py [--small]

Both sides use every core, the same folds and the same starting grids. surveyml runs all ten outer folds and
the final fit, and writes its report. The script runs some of the folds, and its time is scaled to all
eleven fits. The models of the folds that both ran are then scored on the same fresh rows.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from timing import outcome, print_header, print_row, timed, timed_process

from surveyml import models
from surveyml.models import boosting, elastic_net, forest
from surveyml.runtime.workers import Workers
from surveyml.sample.prepare import prepare
from surveyml.solvers.svm.grid import default_axes
from surveyml.study import Study
from surveyml.validation.crossfit import make_plan
from surveyml.validation.pipeline import TUNING_FOLDS

MODELS = ("elastic_net", "svm_rbf", "forest", "boosting")
CASES = (
    # Rows, predictors, outcome; then the script's outer folds, and its tuning folds for the SVM.
    (2_000, 12, "numeric", 2, 5),
    (2_000, 12, "binary", 2, 5),
    (10_000, 30, "binary", 1, 2),
)
FRESH_ROWS = 10_000
FASTER = 5
SLACK = 0.005
"""How much lower an R² on fresh rows may be and still count as no worse."""


def survey(rows, predictors, kind, seed):
    """Correlated numbers and five-point items, with a curve and an interaction in the outcome."""
    random, numbers = np.random.default_rng(seed), predictors // 3
    x = 0.8 * random.normal(size=(rows, predictors)) + 0.6 * random.normal(size=(rows, 1))
    x[:, numbers:] = np.clip(np.round(x[:, numbers:]), -2, 2)
    y = 0.5 * x[:, 0] + 0.3 * x[:, 1] ** 2 + 0.3 * x[:, 2] * x[:, -1] + 1.2 * random.normal(size=rows)
    y += x[:, numbers:] @ (0.2 * np.cos(np.arange(predictors - numbers)))
    x[:, numbers:] += 3
    frame = pd.DataFrame(x.round(3), columns=[f"x{number:02}" for number in range(predictors)])
    return frame.assign(y=(y > 1).astype(int) if kind == "binary" else y.round(3))


def plan_of(frame):
    return make_plan(prepare(Study.of("compare", None, {"outcome": "y"}), frame))


def write_peers_inputs(folder, plan):
    folds = np.full((len(plan.splits), len(plan.rows)), -1)
    for row, split in zip(folds, plan.splits, strict=True):
        row[~split.test] = plan.training(split).folds
    np.save(folder / "folds.npy", folds)
    rows, columns = np.count_nonzero(folds[0] >= 0), len(plan.schema.predictors)
    svm = {name: axis.values for name, axis in default_axes("rbf", columns).items()}
    path = {"depth": boosting.DEPTHS, "trees": max(boosting.TREES), "ridge": boosting.RIDGE}
    grids = {
        "elastic_net": {"mix": elastic_net.MIXES, "penalty": (0.3 * elastic_net.PATH).tolist()},
        "svm_rbf": svm | ({} if plan.schema.classes else {"epsilon": [0.3]}),
        "forest": forest.default_grid(rows, columns),
        "boosting": boosting.default_grid(rows) | path,
    }
    (folder / "grids.json").write_text(json.dumps(grids))


def our_errors(plan, outer, fresh):
    def error(name, split):
        model = models.learner(name).fit(plan.training(split), {}).model
        return np.mean((model.predict(fresh.drop(columns="y").to_numpy(float))[:, 0] - fresh["y"]) ** 2)

    with Workers():
        return {name: np.mean([error(name, split) for split in plan.splits[:outer]]) for name in MODELS}


def compare(folder, rows, predictors, kind, outer, inner):
    """Print the case's times, and return its rows of scores."""
    data, fresh = survey(rows, predictors, kind, 1), survey(FRESH_ROWS, predictors, kind, 2)
    data.to_csv(folder / "data.csv", index=False)
    fresh.to_csv(folder / "fresh.csv", index=False)
    plan = plan_of(data)
    write_peers_inputs(folder, plan)
    errors = our_errors(plan, outer, fresh)  # This also compiles the kernels, which happens once per install.
    command = [Path(sys.executable).with_name("surveyml"), "compare", folder / "data.csv", "-y", "y"]
    ours, memory, _ = timed_process(
        [*command, "--models", *MODELS, "--importance", "none", "--out", folder / "out"]
    )
    wall, _, output = timed_process(
        [sys.executable, Path(__file__).with_name("plain_scikit_learn.py"), folder, outer, inner]
    )
    peer = json.loads(output)
    fitting = peer["seconds"]["other_fitting"] + peer["seconds"]["svm_tuning"] * TUNING_FOLDS / inner
    theirs = wall - sum(peer["seconds"].values()) + fitting * (len(plan.splits) + 1) / outer
    case, ran = f"{rows:,} × {predictors}, {kind}", f"{outer} outer; {inner} of {TUNING_FOLDS} for the SVM"
    times = (f"{ours:.1f}", f"{memory:.0f}", f"{theirs:.0f}", ran, f"{theirs / ours:.1f}×")
    print_row(case, *times, f"{FASTER}×", outcome(theirs >= FASTER * ours))
    variance = fresh["y"].var()
    return [(case, name, 1 - errors[name] / variance, 1 - peer["errors"][name] / variance) for name in MODELS]


def predictions():
    """Ensembles of the same size, on one thread."""
    data, values = survey(2_000, 12, "numeric", 1), survey(50_000, 12, "numeric", 2).to_numpy()[:, :-1]
    plan = plan_of(data)
    pairs = {
        "forest": (
            {"variables": (3,), "min_split": (10,)},
            RandomForestRegressor(300, max_features=3, min_samples_split=10),
        ),
        "boosting": (
            {"depth": (4,), "trees": (300,)},
            HistGradientBoostingRegressor(max_iter=300, max_depth=4, min_samples_leaf=10),
        ),
    }
    print_header("Predicting 50,000 rows", "surveyml (s)", "scikit-learn (s)", "Ratio", "Target", "")
    with Workers(jobs=1):
        for name, (grid, peer) in pairs.items():
            model = models.learner(name).fit(plan.training(plan.final), grid).model
            peer.fit(plan.rows.values, plan.rows.outcome)
            ours, theirs = (timed(lambda each=each: each.predict(values))[0] for each in (model, peer))
            print_row(
                name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}×", "1×", outcome(ours <= theirs)
            )


def main():
    print_header("Data", "surveyml (s)", "MB", "Script, scaled (s)", "Script's folds", "Ratio", "Target", "")
    scores = []
    for case in CASES[:1] if "--small" in sys.argv else CASES:
        with tempfile.TemporaryDirectory() as folder:
            scores += compare(Path(folder), *case)
    print_header("Data", "Model", "surveyml R²", "Script R²", f"No worse (within {SLACK})")
    for case, name, ours, theirs in scores:
        print_row(case, name, f"{ours:.3f}", f"{theirs:.3f}", outcome(ours >= theirs - SLACK))
    predictions()


if __name__ == "__main__":
    main()
