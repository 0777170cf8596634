"""`surveyml compare` as a whole process: beside another checkout, and beside a plain scikit-learn script.

    python -m benchmarks.compare_speed [--beside CHECKOUT] [WORD ...]

The words pick cases: ess, nhanes, adult, gaps, scikit-learn and million, which runs only when it is named.
Options are the defaults. With --beside, each case is also run from the other checkout's `src`, and every
model's held-out R² is given for both. Each side first runs a small file, so that compiling is not timed.
"""

import argparse
import json
import os
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import SHARED, outcome, print_header, print_row, timed_process
from benchmarks.whole_product import survey
from surveyml.models import boosting, elastic_net, forest
from surveyml.sample.prepare import prepare
from surveyml.solvers.svm.grid import default_axes
from surveyml.study import Study
from surveyml.validation.crossfit import make_plan

HERE = Path(__file__).resolve().parents[1]
ESS = "-y stflife -x agea gndr health hincfel ppltrst eduyrs sclmeet polintr rlgdgr domicil"
CASES = {
    # The file or the arguments of `survey`, the options, and how many times faster it should be.
    "ess": (SHARED / "surveys/ESS9GB.sav", ESS, 1.5),
    "nhanes": (SHARED / "design/nhanes2.dta", "-y highbp -x age sex race height weight region rural", 4),
    "adult": (SHARED / "classic/adult.csv", "-y income --keep-codes capital_gain", 4),
    "million": ({"rows": 1_000_000, "predictors": 12, "prevalence": 0.3}, "-y y", 4),
}
MODELS = ("elastic_net", "svm_rbf", "forest", "boosting")
SLACK = 0.002
"""How much lower a held-out R² may be and still count as no worse."""


def compare(checkout, data, options, folder):
    """Wall seconds, CPU seconds and each model's held-out R² of one run. `data` is a path or a frame."""
    if isinstance(data, pd.DataFrame):
        data.to_csv(folder / "data.csv", index=False)
        data = folder / "data.csv"
    out, before = Path(tempfile.mkdtemp(dir=folder)) / "results", cpu_seconds()
    command = [sys.executable, "-m", "surveyml", "compare", data, *options.split(), "--out", out]
    wall, _, _ = timed_process(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(checkout / "src")})
    scores = pd.read_csv(out / "tables/scores.csv").query("part == 'cv' and metric == 'r2'")
    return wall, cpu_seconds() - before, dict(zip(scores["model"], scores["value"], strict=True))


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compile_kernels(checkout, folder):
    """Both SVM solvers, the imputers, and the regression on many indicators."""
    data = survey(1_500, 6, levels=100, prevalence=0.3, gaps=0.02)
    compare(checkout, data, "-y y --folds 2 --missing svm --draws 2 --exact-rows 1000", folder)


def whole_commands(names, other, folder):
    print_header("Case", "This (s)", "Other (s)", "Ratio", "Target", "")
    scores = []
    for name in names:
        data, options, target = CASES[name]
        data = survey(**data) if isinstance(data, dict) else data
        if isinstance(data, Path) and not data.exists():
            continue
        seconds, _, ours = compare(HERE, data, options, folder)
        before, _, theirs = compare(other, data, options, folder) if other else (np.nan, 0, {})
        verdict = outcome(before >= target * seconds) if other else ""
        print_row(name, f"{seconds:.1f}", f"{before:.1f}", f"{before / seconds:.1f}×", f"{target}×", verdict)
        scores.append((name, ours, theirs))
    print_scores(scores, "Other")


def print_scores(scores, peer):
    """Checkouts may read a file or deal its folds differently, so gains over the regression are judged."""
    print_header("Case", "Model", "Held-out R²", peer, "Difference in gain", f"No worse (within {SLACK})")
    for case, ours, theirs in scores:
        shift = ours["regression"] - theirs.get("regression", np.nan)
        for model, r2 in ours.items():
            other = theirs.get(model, np.nan)
            difference = r2 - other - shift
            verdict = "" if np.isnan(difference) else outcome(difference >= -SLACK)
            print_row(case, model, f"{r2:.4f}", f"{other:.4f}", f"{difference:+.4f}", verdict)


def with_gaps(checkouts, folder):
    """3,000 × 15, whole and with 4% of every predictor's cells missing."""
    whole = survey(3_000, 15)
    gaps = (np.random.default_rng(0).random(whole.shape) < 0.04) & (whole.columns != "y")
    print_header("--missing svm", "No gaps (CPU s)", "Gaps (CPU s)", "Ratio", "Target", "")
    scores = []
    for name, checkout in checkouts.items():
        _, plain, _ = compare(checkout, whole, "-y y", folder)
        _, filled, found = compare(checkout, whole.mask(gaps), "-y y --missing svm", folder)
        verdict = outcome(filled <= 1.5 * plain)
        print_row(name, f"{plain:.1f}", f"{filled:.1f}", f"{filled / plain:.1f}×", "at most 1.5×", verdict)
        scores.append(found)
    print_scores([("gaps", scores[0], scores[1] if len(scores) > 1 else {})], "Other")


def write_peers_inputs(folder):
    """The rows, each outer fold's tuning folds (−1 where held out), and the grids that tuning starts from."""
    plan = make_plan(prepare(Study.of("compare", folder / "data.csv", {"outcome": "y"}), folder / "data.csv"))
    splits = (*plan.splits, plan.final)
    folds = np.full((len(splits), len(plan.rows)), -1)
    for row, split in zip(folds, splits, strict=True):
        row[~split.test] = plan.training(split).folds
    np.savez(folder / "rows.npz", x=plan.rows.values, y=plan.rows.outcome, folds=folds)
    rows, columns = int(np.count_nonzero(folds[0] >= 0)), len(plan.schema.predictors)
    svm = {name: axis.values for name, axis in default_axes("rbf", columns).items()}
    path = {"depth": boosting.DEPTHS, "trees": max(boosting.TREES), "ridge": boosting.RIDGE}
    grids = {
        "elastic_net": {"mix": elastic_net.MIXES, "penalty": (0.3 * elastic_net.PATH).tolist()},
        "svm_rbf": svm | ({"epsilon": [0.3]} if plan.schema.family.is_number else {}),
        "forest": {**forest.default_grid(rows, columns), "trees": forest.MAX_TREES},
        "boosting": {**boosting.default_grid(rows), **path},
    }
    (folder / "grids.json").write_text(json.dumps(grids))


def beside_scikit_learn(folder, rows=2_000):
    """Both sides run all ten folds and the final fit, on every core. Only surveyml writes a report."""
    print_header("Data", "surveyml (s)", "scikit-learn script (s)", "Ratio", "Target", "")
    scores = []
    for kind, prevalence in (("numeric", None), ("binary", 0.3)):
        data, case = survey(rows, 14, prevalence=prevalence).select_dtypes("number"), f"{rows:,} × 12, {kind}"
        seconds, _, ours = compare(HERE, data, f"-y y --importance none --models {' '.join(MODELS)}", folder)
        write_peers_inputs(folder)
        peer, _, output = timed_process([sys.executable, HERE / "benchmarks/plain_scikit_learn.py", folder])
        print_row(
            case,
            f"{seconds:.1f}",
            f"{peer:.1f}",
            f"{peer / seconds:.1f}×",
            "5×",
            outcome(peer >= 5 * seconds),
        )
        scores.append((case, ours, json.loads(output)))
    print_scores(scores, "Script")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=lambda text: Path(text).resolve())
    parser.add_argument("words", nargs="*", default=["ess", "nhanes", "adult", "gaps", "scikit-learn"])
    given = parser.parse_args()
    checkouts = {"This": HERE} | ({"Other": given.beside} if given.beside else {})
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for checkout in checkouts.values():
            compile_kernels(checkout, folder)
        if names := [name for name in CASES if name in given.words]:
            whole_commands(names, given.beside, folder)
        if "gaps" in given.words:
            with_gaps(checkouts, folder)
        if "scikit-learn" in given.words:
            beside_scikit_learn(folder)


if __name__ == "__main__":
    main()
