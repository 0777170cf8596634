"""SVM tuning against scikit-learn, scikit-learn-intelex and liquidSVM: same grid, folds and threads, warm.

    python benchmarks/svm_speed.py [CASE ...] [--threads N] [--intelex PYTHON] [--cap SECONDS]

A peer runs once, and is stopped when both the cap and its target are passed; its ratio is then a lower bound.
A peer that is not installed is left out. The cases `article`, `200k` and `million` run only when named.
"""

import argparse
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import PredefinedSplit
from timing import SHARED, outcome, print_header, print_row, timed, timed_process

from surveyml.estimators.svm import SVCCV, SVRCV
from surveyml.runtime.workers import available_cores

HERE = Path(__file__).parent
GRID_CASES = [f"{kind}{rows}" for rows in (1000, 4000, 10000) for kind in ("svc", "svr")] + ["nhis"]
LARGE_CASES = ["article", "200k", "million"]
COSTS, GAMMAS, LINEAR_COSTS = [0.25, 1, 4, 16, 64], np.array([1 / 16, 1 / 4, 1, 4]), [0.1, 1, 10, 100]
TARGETS = {"scikit-learn": (15, 30), "intelex": (15, None), "liquidSVM": (1.3, 3)}
NHIS = ["age", "sex", "wborace", "hispanic2", "region", "educ3", "incgrp4", "telstat", "wrkcata", "ratcat2"]


def items(rows, classes, seed=0):
    """Twenty correlated five-point items, and a noisy outcome with a curve and an interaction."""
    random = np.random.default_rng(seed)
    traits = random.normal(size=(rows, 4))[:, np.arange(20) % 4]
    X = standardised(np.clip(np.round(3 + 0.8 * traits + 0.8 * random.normal(size=(rows, 20))), 1, 5))
    y = 0.6 * X[:, 0] - 0.4 * X[:, 1] + 0.5 * X[:, 2] * X[:, 3] + 0.3 * X[:, 4] ** 2
    y = standardised(y + random.normal(size=rows))
    return X, (y > 0).astype(float) if classes else y


def nhis(rows=None):
    """The survey file. For more rows than it has, they are redrawn, with their ages moved a little and their
    outcomes drawn afresh from a boosted model of the file."""
    frame = pd.read_csv(SHARED / "papers" / "nhis_response.csv")
    X = standardised(pd.get_dummies(frame[NHIS], drop_first=True).to_numpy(float))
    y = (frame["newrespond20"] == "Respondent").to_numpy(float)
    if not rows:
        return X, y
    random, truth = np.random.default_rng(0), HistGradientBoostingClassifier(max_iter=40).fit(X, y)
    X = X[random.integers(len(X), size=rows)]
    X[:, 0] += 0.05 * random.normal(size=rows)
    return X, (random.random(rows) < truth.predict_proba(X)[:, 1]).astype(float)


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def job_of(X, classes, threads, kernel="rbf", folds=5):
    costs, gammas = (COSTS, GAMMAS / X.shape[1]) if kernel == "rbf" else (LINEAR_COSTS, [1.0])
    settings = {"kernel": kernel, "Cs": costs, "gammas": list(gammas), "epsilon": 0.1}
    return settings | {"classes": classes, "folds": folds, "threads": threads}


def ours(X, y, job, race, **options):
    folds = PredefinedSplit(np.arange(len(X)) % job["folds"])
    model = (SVCCV if job["classes"] else SVRCV)(job["Cs"], job["gammas"], job["kernel"], folds, race)
    return model.set_params(n_jobs=job["threads"], **options).fit(X, y)


def peers(intelex):
    commands = {"scikit-learn": [sys.executable, HERE / "svm_peer.py", "sklearn"]}
    if intelex or importlib.util.find_spec("sklearnex"):
        commands["intelex"] = [intelex or sys.executable, HERE / "svm_peer.py", "intelex"]
    probe = ["Rscript", "-e", "library(liquidSVM); library(jsonlite)"]
    if shutil.which("Rscript") and subprocess.run(probe, capture_output=True).returncode == 0:
        commands["liquidSVM"] = ["Rscript", HERE / "svm_peer.R"]
    return commands


def run_peer(command, X, y, job, cap):
    """The peer's answer, or only the cap as its time if it had to be stopped."""
    with tempfile.TemporaryDirectory() as folder:
        data, description = Path(folder, "data.csv"), Path(folder, "job.json")
        np.savetxt(data, np.column_stack([y, X]), delimiter=",")
        description.write_text(json.dumps(job | {"data": str(data)}))
        words = [*command, description]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
            try:
                if "ready\n" not in process.stdout or process.wait(cap):
                    raise RuntimeError(f"{command} failed")
                return json.loads(process.stdout.read().splitlines()[-1])
            except subprocess.TimeoutExpired:
                return {"seconds": cap, "capped": True}
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)


def agreement(answer, model):
    """Whether the peer's cross-validated scores are ours, in words."""
    if "scores" in answer:
        largest = np.abs(np.array(answer["scores"]) - model.cv_scores_.ravel()).max()
        return largest <= 0.003, f"scores within {largest:.4f}"
    if isinstance(answer.get("best"), float):
        return abs(
            answer["best"] - model.best_score_
        ) <= 0.02, f"best {answer['best']:.3f} to {model.best_score_:.3f}"
    return True, "peer stopped" if "capped" in answer else "another loss"


def report(case, work, seconds, peer, answer, target, check):
    ratio, more = answer["seconds"] / seconds, "over " * ("capped" in answer)
    times = f"{seconds:.3f}", peer, f"{more}{answer['seconds']:.2f}", f"{more}{ratio:.1f}×", f"{target}×"
    print_row(case, work, *times, check[1], outcome(ratio >= target and check[0]))


def grid_case(case, options, commands):
    classes = not case.startswith("svr")
    X, y = nhis() if case == "nhis" else items(int(case[3:]), classes)
    job = job_of(X, classes, options.threads)
    whole_seconds, whole = timed(lambda: ours(X, y, job, race=False))
    raced_seconds, raced = timed(lambda: ours(X, y, job, race=True))
    loss = 1 - whole.best_score_
    error = np.sqrt((loss * (1 - loss) if classes else 2 * loss**2) / len(X))
    behind = (whole.best_score_ - raced.best_score_) / error
    for peer, command in commands.items():
        whole_target, raced_target = TARGETS[peer]
        needed = max(whole_target * whole_seconds, (raced_target or 0) * raced_seconds)
        answer = run_peer(command, X, y, job, max(options.cap, 1.1 * needed))
        report(case, "whole grid", whole_seconds, peer, answer, whole_target, agreement(answer, whole))
        if raced_target:
            check = behind <= 1, f"{max(behind, 0):.2f} SE behind the whole grid"
            report(case, "default tuning", raced_seconds, peer, answer, raced_target, check)


def linear_case(options, commands):
    X, y = items(1000, classes=False)
    job = job_of(X, False, options.threads, "linear")
    seconds, model = timed(lambda: ours(X, y, job, race=False))
    answer = run_peer(commands["scikit-learn"], X, y, job, max(options.cap, 55 * seconds))
    report("linear1000", "whole grid", seconds, "scikit-learn", answer, 50, agreement(answer, model))


def large_job(rows, folds, exact, race, threads):
    """One big fit, in a process of its own so that its peak memory is its own."""
    X, y = nhis(rows) if rows == 22_500 else items(rows, classes=True)
    job = job_of(X, True, threads, folds=folds)
    ours(X[:300], y[:300], job, race)
    start = time.perf_counter()
    grid = {} if rows == 22_500 else {"Cs": None, "gammas": None}
    model = ours(X, y, job, race, exact_rows=rows if exact else 10_000, **grid)
    print(json.dumps([time.perf_counter() - start, model.best_score_]))


def large_case(case, threads):
    article = [(22_500, 10, True, False), (22_500, 10, True, True), (22_500, 10, False, True)]
    jobs = {"article": article, "200k": [(200_000, 5, False, True)], "million": [(1_000_000, 5, False, True)]}
    for rows, folds, exact, race in jobs[case]:
        arguments = json.dumps([rows, folds, exact, race, threads])
        _, megabytes, printed = timed_process([sys.executable, __file__, "--job", arguments])
        seconds, score = json.loads(printed)
        work = f"{'exact' if exact else 'low rank'}, {'raced' if race else 'whole grid'}"
        cells = f"{rows:,}", folds, work, f"{seconds:.1f}", f"{score:.3f}", f"{megabytes / 1024:.2f}"
        print_row(*cells, "8", outcome(megabytes < 8 * 1024))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    known = [*GRID_CASES, "linear", *LARGE_CASES]
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(known))
    parser.add_argument("--threads", type=int, default=available_cores())
    parser.add_argument("--intelex", metavar="PYTHON", help="an interpreter that has scikit-learn-intelex")
    parser.add_argument("--cap", type=float, default=25, metavar="SECONDS", help="the least time a peer gets")
    parser.add_argument("--job", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        return large_job(*json.loads(options.job))
    if unknown := set(options.cases) - set(known):
        parser.error(f"unknown cases: {', '.join(sorted(unknown))}")
    cases = options.cases or [*GRID_CASES, "linear"]
    if not SHARED.is_dir():
        print("The cases nhis and article need the public data files in ../shared/data.")
        cases = [case for case in cases if case not in ("nhis", "article")]
    if compared := [case for case in cases if case not in LARGE_CASES]:
        commands = peers(options.intelex)
        print(f"{options.threads} threads; peers: {', '.join(commands)}")
        print_header("Case", "Work", "surveyml, s", "Peer", "Peer, s", "Ratio", "Target", "Answers", "")
        for case in compared:
            linear_case(options, commands) if case == "linear" else grid_case(case, options, commands)
    if large := [case for case in cases if case in LARGE_CASES]:
        print_header("Rows", "Folds", "Work", "Seconds", "CV accuracy", "Peak GB", "Limit", "")
        for case in large:
            large_case(case, options.threads)
    return None


if __name__ == "__main__":
    main()
