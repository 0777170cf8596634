"""How fast `surveyml.select` is: python benchmarks/select_speed.py [CASE ...] [--beside CHECKOUT]

A search starts from a data frame in memory, skips the checks and has one thread. An R peer is used if it is
installed, and is stopped after `--cap` seconds, which makes its ratio a lower bound.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import ONE_THREAD, SHARED, outcome, print_header, print_row, run_cases, timed, timed_process

import surveyml


def items(count, logistic, rows=1000, real=None, seed=2024):
    """Correlated five-point items, of which a quarter, or else `real`, have small to moderate effects."""
    random = np.random.default_rng([seed, count])
    latent = 0.55 * random.normal(size=(rows, 1)) + 0.83 * random.normal(size=(rows, count))
    answers = 1 + np.digitize(latent, [-1.2, -0.4, 0.4, 1.2])
    effects, matter = np.zeros(count), random.choice(count, real or count // 4, replace=False)
    effects[matter] = random.choice([-1, 1], len(matter)) * random.uniform(0.1, 0.4, len(matter))
    noisy = (answers - 3) @ effects + random.logistic(size=rows)
    frame = pd.DataFrame(answers, columns=[f"q{number}" for number in range(1, count + 1)])
    return frame.assign(y=(noisy > 0.3).astype(int) if logistic else noisy)


def sampled(logistic, seed=2024, clusters=100):
    """Thirty items on 2,000 rows, with unequal weights and clusters that differ in y and in three items."""
    frame, random = items(30, logistic, 2000, seed=seed), np.random.default_rng(seed)
    likeness = 0.3 * frame["y"] / frame["y"].std() + 0.2 * frame[["q1", "q2", "q3"]].sum(axis=1)
    places = (likeness + random.normal(size=2000)).rank(method="first").to_numpy(int) - 1
    return frame.assign(school=places * clusters // 2000, wt=0.1 + random.gamma(2, size=2000))


def credit():
    frame = pd.read_csv(SHARED / "classic/german_credit.csv")
    return frame.assign(y=frame["class"] - 1).drop(columns="class")


BIC, SIGNIFICANT = {"criterion": "bic"}, {"require": "significant"}
SEARCHES = {
    # The data, the options, the target beside the other checkout, and the peer.
    "every logistic subset, 16 × 1,000": (partial(items, 16, True), {"search": "all"}, 1, "MuMIn"),
    "logistic, 30 × 1,000, AIC": (partial(items, 30, True), {}, 1, "BranchGLM"),
    "logistic, 30 × 1,000, BIC": (partial(items, 30, True), BIC, 1, "BranchGLM"),
    "logistic, 45 × 1,000, AIC": (partial(items, 45, True), {}, 1, "BranchGLM"),
    "German credit, AIC": (credit, {}, 1, "BranchGLM"),
    "linear, 60 × 1,000, BIC": (partial(items, 60, False), BIC, 1, "lmSubsets"),
    "linear, 70 × 1,000, AIC": (partial(items, 70, False), {}, 1, "lmSubsets"),
    "linear, 80 × 1,000, BIC": (partial(items, 80, False), BIC, 1, "lmSubsets"),
    # With only a quarter of the 70 items real, the proof takes minutes.
    "logistic, 70 × 1,000, AIC": (partial(items, 70, True, real=35), {}, 3, None),
    "--require significant, logistic, 30 × 2,000": (partial(items, 30, True, 2000), SIGNIFICANT, 3, None),
}
if not SHARED.is_dir():
    del SEARCHES["German credit, AIC"]
PEER_TARGETS = {"MuMIn": 500, "BranchGLM": 30, "lmSubsets": 2}


def search(frame, repeats=5, **options):
    """The seconds, whether the ranking is proved, and the best ten criteria."""
    names = list(frame.columns.drop(["y", "school", "wt"], errors="ignore"))
    options = {
        "keep_codes": list(frame[names].select_dtypes("number")),
        "checks": "none",
        "jobs": 1,
    } | options
    seconds, result = timed(lambda: surveyml.select(frame, "y", names, **options), repeats, budget=1)
    return seconds, result.summary["exact"], result.tables["subsets"][result.summary["criterion"]].tolist()


def every_search():
    return {name: search(make(), **options) for name, (make, options, *_) in SEARCHES.items()}


def run_peer(peer, frame, criterion, cap):
    """Its seconds and its best ten, which are None if it was stopped. None if it is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "data.csv"), index=False)
        command = ["Rscript", Path(__file__).with_name("select_peer.R"), peer, path, criterion]
        try:  # R takes under a second to start.
            printed = subprocess.check_output(command, env=os.environ | ONE_THREAD, timeout=cap + 1)
        except subprocess.TimeoutExpired as stopped:
            if not (printed := stopped.stdout):
                return cap, None
    numbers = [float(word) for line in printed.splitlines()[-1:] for word in line.split()]
    return (numbers[0], numbers[1:]) if numbers else None


def compare(name, rival, target, seconds, best, theirs, their_best):
    if their_best is None:
        verdict = "met" if theirs >= target * seconds else "undecided"
        print_row(
            name,
            f"{seconds:.3g}",
            rival,
            f"> {theirs:g}",
            f"> {theirs / seconds:.1f}×",
            f"{target}×",
            verdict,
        )
        return
    same = np.allclose(best, their_best, atol=1e-3, rtol=0)
    verdict = outcome(theirs >= target * seconds) if same else "DIFFERENT ANSWERS"
    print_row(
        name, f"{seconds:.3g}", rival, f"{theirs:.3g}", f"{theirs / seconds:.1f}×", f"{target}×", verdict
    )


def searches(arguments):
    """The best ten models, proved on one thread, beside another checkout and the R peers."""
    ours, others = every_search(), {}
    if arguments.beside:
        path = {"PYTHONPATH": str(Path(arguments.beside).resolve() / "src")}
        others = json.loads(timed_process([sys.executable, __file__, "--json"], env=os.environ | path)[2])
    print_header("Search", "Seconds", "Beside", "Its seconds", "Ratio", "Target", "")
    for name, (make, options, target, peer) in SEARCHES.items():
        seconds, exact, best = ours[name]
        assert exact, name
        if name in others:
            compare(name, "the other checkout", target, seconds, best, *others[name][::2])
        else:
            print_row(name, f"{seconds:.3g}", *[""] * 5)
        # MuMIn's time is scaled up from 10 candidates, whose smaller models favour it.
        frame, scale = (items(10, True), 2**6) if peer == "MuMIn" else (make(), 1)
        if peer and (found := run_peer(peer, frame, options.get("criterion", "aic"), arguments.cap)):
            best = best if scale == 1 else search(frame, **options)[2]
            compare(name, peer, PEER_TARGETS[peer], seconds, best, scale * found[0], found[1])


def designs(_):
    """Thirty candidates on 2,000 weighted rows in clusters, proved on one thread."""
    print_header("Search", "Seconds", "Target", "")
    for name, frame, options in [
        ("logistic, AIC, 100 clusters", sampled(True), {}),
        ("the same, another sample", sampled(True, 11), {}),
        ("logistic, AIC, 30 clusters", sampled(True, 12, 30), {}),
        ("logistic, BIC, 100 clusters", sampled(True), BIC),
        ("linear, AIC, 100 clusters", sampled(False), {}),
        ("linear, BIC, 100 clusters", sampled(False), BIC),
    ]:
        seconds, exact, _ = search(frame, weights="wt", cluster="school", **options)
        print_row(name, f"{seconds:.2f}", "5 s", outcome(exact and seconds < 5))


def threads(_):
    """Two threads beside one."""
    print_header("Search", "One (s)", "Two (s)", "Ratio", "Target", "")
    for name, frame, options in [
        ("every logistic subset, 19 × 1,000", items(19, True), {"search": "all"}),
        ("linear, 80 × 1,000, AIC", items(80, False), {}),
    ]:
        one, two = (search(frame, 1, jobs=jobs, **options)[0] for jobs in (1, 2))
        print_row(name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}×", "1.7×", outcome(one >= 1.7 * two))


def commands(_):
    """Whole commands on two threads, from the file to the saved report."""
    print_header("Command", "Seconds", "Peak MB", "Target", "")
    for name, frame, options, target in [
        ("logistic, 20 × 1,000, with its checks", items(20, True), "", "10 s"),
        ("--time-limit 10, logistic, 279 × 2,000", items(279, True, 2000), "--time-limit 10", "10 s"),
        ("--time-limit 10, linear, 279 × 2,000", items(279, False, 2000), "--time-limit 10", "10 s"),
        ("all 2^25 linear models", items(25, False), "--search all --checks none", "1 GB"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := Path(folder, "data.csv"), index=False)
            words = [
                "select",
                path,
                "-y",
                "y",
                "--jobs",
                "2",
                "--out",
                Path(folder, "results"),
                *options.split(),
            ]
            seconds, peak, _ = timed_process([sys.executable, "-m", "surveyml", *words])
        met = peak < 1000 if target == "1 GB" else seconds <= 10
        print_row(name, f"{seconds:.1f}", f"{peak:.0f}", target, outcome(met))


if __name__ == "__main__":
    search(items(8, True), 1, time_limit=60)  # With a limit, every kernel is compiled first.
    if "--json" in sys.argv:
        print(json.dumps(every_search()))
        sys.exit()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", help="another checkout of surveyml")
    parser.add_argument("--cap", type=float, default=5, help="seconds for each call of a peer")
    run_cases(parser, [searches, designs, threads, commands])
