"""How fast `surveyml.select` is beside MuMIn, BranchGLM and lmSubsets: python benchmarks/select_speed.py

Both sides start from a data frame in memory and use one thread. A peer is used if R has it, and is stopped
after `--cap` seconds, which makes its ratio a lower bound. `targets --beside PATH` times the hardest
searches beside another checkout of surveyml.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import SHARED, outcome, print_header, print_row, timed, timed_process

import surveyml

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
HERE = Path(__file__).resolve().parents[1]
R_STARTS_IN = 1.0
SEED = 2024


def items(count, logistic, rows=1000, seed=SEED, real=None):
    """Correlated five-point items, of which a quarter, or else `real`, have small to moderate effects."""
    random = np.random.default_rng([seed, count])
    latent = 0.55 * random.normal(size=(rows, 1)) + 0.83 * random.normal(size=(rows, count))
    answers = 1 + np.digitize(latent, [-1.2, -0.4, 0.4, 1.2])
    effects, matter = np.zeros(count), random.choice(count, real or count // 4, replace=False)
    effects[matter] = random.choice([-1, 1], len(matter)) * random.uniform(0.1, 0.4, len(matter))
    noisy = (answers - 3) @ effects + random.logistic(size=rows)
    frame = pd.DataFrame(answers, columns=[f"q{number}" for number in range(1, count + 1)])
    return frame.assign(y=(noisy > 0.3).astype(int) if logistic else noisy)


def real_files():
    """Names and frames, where the public files are at hand."""
    if not SHARED.is_dir():
        return []
    credit = pd.read_csv(SHARED / "classic/german_credit.csv")
    personality = (
        pd.read_csv(SHARED / "surveys/bfi.csv").filter(regex=r"^([ACENO]\d|gender|age|education)$").dropna()
    )
    return [
        ("German credit", credit.assign(y=credit["class"] - 1).drop(columns="class")),
        ("bfi, p = 27", personality.assign(y=personality["gender"] - 1).drop(columns="gender")),
    ]


def select(frame, jobs=1, **options):
    numbers = [name for name in frame if name != "y" and frame[name].dtype.kind in "if"]
    return surveyml.select(
        frame, "y", list(frame.columns.drop("y")), keep_codes=numbers, checks="none", jobs=jobs, **options
    )


def installed(peer):
    command = ["Rscript", "-e", f"library({peer})"]
    return bool(shutil.which("Rscript")) and subprocess.run(command, capture_output=True).returncode == 0


def run_peer(peer, frame, criterion, cap):
    """Its seconds and its best ten; no answer where it was stopped."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "data.csv", index=False)
        command = ["Rscript", Path(__file__).with_name("select_peer.R"), peer, path, criterion, "1"]
        try:
            printed = subprocess.check_output(command, env=ONE_THREAD, timeout=cap + R_STARTS_IN)
        except subprocess.TimeoutExpired as stopped:
            printed = stopped.stdout
    if not printed:
        return cap, None
    seconds, *best = map(float, printed.splitlines()[-1].split())
    return seconds, np.array(best)


def agreement(result, criterion, best):
    if best is None:
        return "peer stopped"
    return (
        "same" if np.allclose(result.tables["subsets"][criterion], best, atol=1e-3, rtol=0) else "DIFFERENT"
    )


def every_subset(cap):
    print_header(
        "Every logistic subset, n = 1,000",
        "Seconds",
        "Models/s",
        "MuMIn models/s",
        "Ratio",
        "Target",
        "Answers",
        "",
    )
    rate, same = None, ""
    if installed("MuMIn"):
        # Its rate is taken on 11 candidates, whose smaller models favour it.
        seconds, best = run_peer("MuMIn", small := items(11, True), "aic", cap)
        rate, same = 2**11 / seconds, agreement(select(small, search="all"), "aic", best)
    for count in (16, 18, 20):
        frame = items(count, True)
        seconds, _ = timed(lambda frame=frame: select(frame, search="all"))
        ours = 2**count / seconds
        versus = (
            [f"{rate:,.0f}", f"{ours / rate:,.0f}×", "500×", same, outcome(ours >= 500 * rate)]
            if rate
            else ["not installed", "", "500×", "", ""]
        )
        print_row(f"p = {count}", f"{seconds:.2f}", f"{ours:,.0f}", *versus)


def best_ten(title, peer, cases, target, cap):
    print_header(
        title, "Criterion", "Seconds", "Models fitted", f"{peer} seconds", "Ratio", "Target", "Answers", ""
    )
    present = installed(peer)
    for name, frame in cases:
        for criterion in ("aic", "bic"):
            seconds, result = timed(
                lambda f=frame, c=criterion: select(f, criterion=c, search="bound"), repeats=5, budget=2
            )
            assert result.summary["exact"]
            versus = ["not installed", "", f"{target}×", "", ""]
            if present:
                theirs, best = run_peer(peer, frame, criterion, cap)
                more, ratio = "> " if best is None else "", theirs / seconds
                verdict = outcome(ratio >= target) if best is not None or ratio >= target else "undecided"
                versus = [
                    f"{more}{theirs:.2f}",
                    f"{more}{ratio:,.1f}×",
                    f"{target}×",
                    agreement(result, criterion, best),
                    verdict,
                ]
            print_row(name, criterion.upper(), f"{seconds:.3f}", f"{result.summary['fitted']:,}", *versus)


def threads():
    print_header("Threads", "One, seconds", "Two, seconds", "Ratio", "Target", "")
    for name, frame, options in [
        ("every logistic subset, p = 19", items(19, True), {"search": "all"}),
        ("best ten logistic, p = 50", items(50, True), {}),
        ("best ten linear, p = 80", items(80, False), {}),
    ]:
        one, two = (
            timed(lambda j=jobs, f=frame, o=options: select(f, j, **o), repeats=2)[0] for jobs in (1, 2)
        )
        print_row(name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}×", "1.7×", outcome(one >= 1.7 * two))


def whole_commands():
    print_header("Whole command, two threads", "Seconds", "Peak MB", "Target", "")
    with tempfile.TemporaryDirectory() as folder:
        for name, frame, options, limit in [
            ("default, logistic, p = 20, n = 1,000", items(20, True), [], "10 s"),
            ("default, linear, p = 20, n = 1,000", items(20, False), [], "10 s"),
            ("2^25 linear models", items(25, False), ["--search", "all", "--checks", "none"], "1 GB"),
        ]:
            frame.to_csv(path := Path(folder) / "data.csv", index=False)
            command = [sys.executable, "-m", "surveyml", "select", path, "-y", "y", "--jobs", "2", *options]
            seconds, peak, _ = timed_process([*command, "--out", Path(folder) / "results"])
            print_row(
                name,
                f"{seconds:.1f}",
                f"{peak:.0f}",
                limit,
                outcome(peak < 1000 if limit == "1 GB" else seconds < 10),
            )


def sampled(logistic, rows=2000, clusters=100):
    """Thirty items, with unequal weights and clusters that differ in the outcome and in three items."""
    frame, random = items(30, logistic, rows), np.random.default_rng(SEED)
    likeness = 0.3 * frame["y"] / frame["y"].std() + 0.2 * frame[["q1", "q2", "q3"]].sum(axis=1)
    places = (likeness + random.normal(size=rows)).rank(method="first").to_numpy(int) - 1
    return frame.assign(school=places * clusters // rows, wt=0.1 + random.gamma(2, size=rows))


_DESIGN = {"weights": "wt", "cluster": "school"}
SEARCHES = {
    # With only a quarter of 70 items real, the proof takes minutes.
    "logistic, 70 × 1,000": (lambda: items(70, True, real=35), {}),
    "significant, logistic, 30 × 2,000": (lambda: items(30, True, 2000), {"require": "significant"}),
    "significant, linear, 30 × 2,000": (lambda: items(30, False, 2000), {"require": "significant"}),
}
DESIGNED = {
    f"design-based {criterion.upper()}, {kind}, 30 × 2,000": (
        lambda logistic=kind == "logistic": sampled(logistic),
        _DESIGN | {"criterion": criterion},
    )
    for criterion in ("aic", "bic")
    for kind in ("logistic", "linear")
}


def one_search(name):
    """Prints the CPU seconds, whether the ranking is proved, and the tenth model's AIC."""
    make, options = (SEARCHES | DESIGNED)[name]
    frame = make()
    names = list(frame.filter(regex="^q"))
    select(items(8, True))
    start = time.process_time()
    result = surveyml.select(frame, "y", names, keep_codes=names, checks="none", jobs=1, **options)
    print(
        json.dumps(
            [time.process_time() - start, result.summary["exact"], result.tables["subsets"]["aic"].iloc[-1]]
        )
    )


def search_in(checkout, name):
    environment = ONE_THREAD | {"PYTHONPATH": str(Path(checkout).resolve() / "src")}
    return json.loads(timed_process([sys.executable, __file__, "--one", name], env=environment)[2])


def targets(beside):
    print_header("Proved, one core", "Seconds", "Other checkout", "Ratio", "Target", "Answers", "")
    for name in SEARCHES:
        seconds, exact, tenth = search_in(HERE, name)
        versus = ["", "", "3×", "", ""]
        if beside:
            theirs, _, their_tenth = search_in(beside, name)
            same = "same" if abs(tenth - their_tenth) < 1e-4 else "DIFFERENT"
            versus = [
                f"{theirs:.1f}",
                f"{theirs / seconds:.1f}×",
                "3×",
                same,
                outcome(exact and theirs >= 3 * seconds),
            ]
        print_row(name, f"{seconds:.2f}", *versus)
    for name in DESIGNED:
        seconds, exact, _ = search_in(HERE, name)
        print_row(name, f"{seconds:.2f}", "", "", "5 s", "", outcome(exact and seconds < 5))


def time_limits(limit=10):
    print_header(
        f"Whole command, --time-limit {limit}", "Seconds", "Resamples", "Bootstraps", "Cross-validated", ""
    )
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("logistic", "linear"):
            items(279, kind == "logistic", 2000).to_csv(path := Path(folder) / "data.csv", index=False)
            command = [sys.executable, "-m", "surveyml", "select", path, "-y", "y", "--jobs", "2"]
            seconds, _, _ = timed_process(
                [*command, "--time-limit", limit, "--out", out := Path(folder) / kind]
            )
            summary = surveyml.load(out).summary
            checks = [
                summary["null_resamples"],
                summary.get("bootstraps", 0),
                "yes" if "part" in summary else "no",
            ]
            print_row(f"{kind}, 279 × 2,000", f"{seconds:.1f}", *checks, outcome(seconds <= limit))


def main():
    parts = ["all", "logistic", "linear", "threads", "commands", "targets", "limits"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: every one")
    parser.add_argument("--cap", type=float, default=20, help="seconds for each call of a peer")
    parser.add_argument("--beside", help="another checkout, for the part `targets`")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        one_search(arguments.one)
        return
    wanted, cap = arguments.parts or parts, arguments.cap
    select(items(8, True))
    if "all" in wanted:
        every_subset(cap)
    if "logistic" in wanted:
        cases = [(f"p = {count}", items(count, True)) for count in (30, 35, 40, 45)]
        best_ten("Best ten logistic", "BranchGLM", cases + real_files(), 30, cap)
    if "linear" in wanted:
        best_ten(
            "Best ten linear",
            "lmSubsets",
            [(f"p = {count}", items(count, False)) for count in (60, 70, 80)],
            2,
            cap,
        )
    if "threads" in wanted:
        threads()
    if "commands" in wanted:
        whole_commands()
    if "targets" in wanted:
        targets(arguments.beside)
    if "limits" in wanted:
        time_limits()


if __name__ == "__main__":
    main()
