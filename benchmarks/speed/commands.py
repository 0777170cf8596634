"""Whole commands with their default options, beside those of another checkout."""

import os
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.samples import survey
from benchmarks.timing import ROOT, SHARED, cpu_seconds, outcome, print_header, print_row, timed_process

SLACK = 0.002
"""How much lower a held-out R² may be and still count as no worse."""
MAX_MEGABYTES = 8_192


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    r2: dict
    """Each model's, held out."""


def command(words, folder, checkout=ROOT, **environment):
    """Wall seconds and peak MB of a surveyml command, run in `folder` from a checkout's source."""
    environment = os.environ | environment | {"PYTHONPATH": str(checkout / "src")}
    return timed_process([sys.executable, "-m", "surveyml", *words], cwd=folder, env=environment)[:2]


def compare(data, words, checkout=ROOT):
    """One run of `surveyml compare` on a path or a frame."""
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(data, pd.DataFrame):
            data.to_csv(Path(folder, "data.csv"), index=False)
            data = "data.csv"
        before = cpu_seconds()
        seconds, megabytes = command(["compare", data, *words.split(), "--out", "out"], folder, checkout)
        used = cpu_seconds() - before
        scores = pd.read_csv(Path(folder, "out/tables/scores.csv")).query("part == 'cv' and metric == 'r2'")
    return Run(seconds, used, megabytes, dict(zip(scores["model"], scores["value"], strict=True)))


@cache
def compile_kernels(checkout):
    """Both SVM solvers, the imputers, and the regression on many indicators, for classes and numbers."""
    for prevalence in (0.3, None):
        data = survey(1_500, 6, levels=100, prevalence=prevalence, gaps=0.02)
        compare(data, "-y y --folds 2 --missing svm --draws 2 --exact-rows 1000", checkout)


def print_scores(ours, theirs, peer):
    """The sides may read a file or deal its folds differently, so gains over the regression are judged."""
    print_header("Model", "Held-out R²", peer, "Difference in gain", f"No worse (within {SLACK})")
    shift = ours["regression"] - theirs.get("regression", np.nan)
    for model, r2 in ours.items():
        if model in theirs:
            difference = r2 - theirs[model] - shift
            cells = f"{theirs[model]:.4f}", f"{difference:+.4f}", outcome(difference >= -SLACK)
        else:
            cells = "", "", ""
        print_row(model, f"{r2:.4f}", *cells)


def beside(data, words, target, other, options, repeats=1):
    """Our best run of `repeats`, taken in turn with the other checkout's, if there is one."""
    if isinstance(data, Path) and not data.exists():
        print(f"Skipped, since {data} is absent.")
        return None
    if options.tiny:
        words, repeats = f"{words} --folds 2 --models regression", 1
    checkouts = [ROOT, other] if other else [ROOT]
    for checkout in checkouts:
        compile_kernels(checkout)
    runs = [[compare(data, words, checkout) for checkout in checkouts] for _ in range(repeats)]
    best = [min(side, key=lambda run: run.seconds) for side in zip(*runs, strict=True)]
    print_header("Checkout", "Seconds", "CPU seconds", "Peak MB")
    for name, run in zip(("This", "Other"), best, strict=False):
        print_row(name, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.megabytes:,.0f}")
    if other:
        ratio = best[1].seconds / best[0].seconds
        print(f"\n{ratio:.2f}× as fast. Target {target}×: {outcome(ratio >= target)}")
    print_scores(best[0].r2, best[1].r2 if other else {}, "Other")
    return best[0]


def start(options):
    """`--help`, the demo, and what compiling adds to the first demo."""
    print_header("Command", "Seconds", "Target (s)", "")
    with tempfile.TemporaryDirectory() as folder:
        helping, demo = (min(command([word], folder)[0] for _ in range(2)) for word in ("--help", "demo"))
        rows = [("--help", helping, 0.3), ("demo", demo, 10)]
        if not options.tiny:
            first = command(["demo"], folder, NUMBA_CACHE_DIR=str(Path(folder, "empty")))[0]
            rows.append(("compiling", first - demo, 20))
    for name, seconds, target in rows:
        print_row(name, f"{seconds:.2f}", target, outcome(seconds <= target))


def ess(options):
    """ESS round 9 for Britain: life satisfaction on 10 predictors, the better of two runs."""
    words = "-y stflife -x agea gndr health hincfel ppltrst eduyrs sclmeet polintr rlgdgr domicil"
    beside(SHARED / "surveys/ESS9GB.sav", words, 1.5, options.beside, options, repeats=2)


def nhanes(options):
    """NHANES II: high blood pressure on 7 predictors."""
    words = "-y highbp -x age sex race height weight region rural"
    beside(SHARED / "design/nhanes2.dta", words, 4, options.beside, options)


def adult(options):
    """Adult: income on every other column."""
    beside(SHARED / "classic/adult.csv", "-y income --keep-codes capital_gain", 4, options.beside, options)


def million(options):
    """A million rows × 12, with a binary outcome. The other checkout runs only with --long."""
    data = survey(500 if options.tiny else 1_000_000, 12, prevalence=0.3)
    run = beside(data, "-y y", 4, options.beside if options.long else None, options)
    print(f"\nAt most {MAX_MEGABYTES:,} MB: {outcome(run.megabytes <= MAX_MEGABYTES)}")


def gaps(options):
    """`--missing svm` on 3,000 × 15 with 4% of every predictor missing, beside the same rows with no gaps."""
    compile_kernels(ROOT)
    whole = survey(200 if options.tiny else 3_000, 15)
    holed = whole.mask((np.random.default_rng(0).random(whole.shape) < 0.04) & (whole.columns != "y"))
    words = "-y y --folds 2 --models regression" if options.tiny else "-y y"
    plain, filled = compare(whole, words).cpu_seconds, compare(holed, f"{words} --missing svm")
    ratio = filled.cpu_seconds / plain
    print_header("No gaps (CPU s)", "Gaps (CPU s)", "Ratio", "Target", "")
    print_row(
        f"{plain:.1f}", f"{filled.cpu_seconds:.1f}", f"{ratio:.2f}×", "at most 1.5×", outcome(ratio <= 1.5)
    )
    theirs = compare(holed, f"{words} --missing svm", options.beside).r2 if options.beside else {}
    print_scores(filled.r2, theirs, "Other")
