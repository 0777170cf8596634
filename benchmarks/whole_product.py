"""Every command and its Python call, on small, usual and large inputs: time, memory and where time goes.

Usage: python -m benchmarks.whole_product [WORD ...]; the words pick cases by name. "million" and "cold"
(compiling from an empty cache) run only when they are named.
"""

import json
import os
import shlex
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.timing import SHARED, outcome, print_header, print_row, timed_process

COMMAND = [sys.executable, "-m", "surveyml"]


def survey(rows, predictors, *, levels=5, prevalence=None, gaps=0.0):
    """Correlated five-point items, amounts and factors, with a curve and an interaction in `y`."""
    import numpy as np
    import pandas as pd

    random = np.random.default_rng([rows, predictors])
    shared, columns, signal = random.normal(size=rows), {}, np.zeros(rows)
    for j in range(predictors):
        latent = 0.5 * shared + 0.87 * random.normal(size=rows)
        if j % 6 == 4:
            codes = random.integers(levels, size=rows)
            columns[f"x{j}"] = pd.Categorical.from_codes(codes, [f"place {k}" for k in range(levels)])
            latent = random.normal(size=levels)[codes]
        else:
            columns[f"x{j}"] = (
                np.clip(np.round(3 + 1.2 * latent), 1, 5) if j % 3 else np.round(50 + 9 * latent, 1)
            )
        signal += latent * 0.6 / (1 + j) * (-1) ** (j % 4 == 3)
    frame = pd.DataFrame(columns)
    y = (
        signal
        + 0.15 * (frame.x1 - 3) * (frame.x2 - 3)
        + 0.002 * (frame.x0 - 50) ** 2
        + random.normal(size=rows)
    )
    frame["y"] = y.round(3) if prevalence is None else (y > y.quantile(1 - prevalence)) * 1
    return frame.assign(
        **{name: frame[name].mask(random.random(rows) < gaps) for name in ("x0", "x1") if gaps}
    )


def cases():
    """(analysis, name, data, options, target seconds). Data is a path, or the arguments of `survey`."""
    y, fill = {"outcome": "y"}, {"columns": ["x0", "x1"], "to": "filled.csv"}

    def made(analysis, rows, predictors, options, target=None, about="", **shape):
        return analysis, f"{rows:,} × {predictors}{about}", (rows, predictors, shape), options, target

    adult = {"outcome": "income", "keep_codes": "capital_gain"}
    return [
        ("inspect", "ESS9GB.sav", SHARED / "surveys/ESS9GB.sav", {}, None),
        made("inspect", 20_000, 300, {}),
        made("compare", 200, 5, y),
        made("compare", 2_000, 12, y, 20),
        made("compare", 2_000, 12, y, None, ", 3% events", prevalence=0.03),
        made("compare", 2_000, 12, y, None, ", 100-level factors", levels=100),
        made("compare", 2_000, 300, y),
        made("compare", 20_000, 40, y),
        ("compare", "adult.csv", SHARED / "classic/adult.csv", adult, 180),
        made("compare", 1_000_000, 12, y, None, ", a million", prevalence=0.3),
        made("select", 200, 5, y, prevalence=0.4),
        made("select", 1_000, 20, y, 10, prevalence=0.4),
        made("select", 10_000, 30, y, prevalence=0.4),
        made("select", 1_000_000, 12, y, None, ", a million", prevalence=0.3),
        *(
            case
            for rows, predictors in ((200, 5), (2_000, 12), (20_000, 40))
            for case in (
                made("propensity", rows, predictors, y | {"to": "weights.csv"}, prevalence=0.6),
                made("impute", rows, predictors, fill, gaps=0.1),
            )
        ),
    ]


def in_python(analysis, data, options):
    """Run in a fresh process: the seconds of each step of the Python call."""
    marks = [time.perf_counter()]
    import surveyml
    from surveyml.codebook.reading import Source

    marks.append(time.perf_counter())
    reading, read = [], Source.read

    def timed_read(*arguments, **keywords):
        start = time.perf_counter()
        found = read(*arguments, **keywords)
        reading.append(time.perf_counter() - start)
        return found

    Source.read = timed_read
    results = getattr(surveyml, analysis)(data, **json.loads(options))
    marks.append(time.perf_counter())
    if analysis != "inspect":
        results.save("python")
    marks.append(time.perf_counter())
    start, call, saving = (later - earlier for earlier, later in pairwise(marks))
    print(json.dumps([call, start, sum(reading), call - sum(reading), saving]))


def measure(analysis, name, data, options, target, folder):
    from surveyml.study import as_arguments

    if isinstance(data, tuple):
        frame, data = survey(*data[:2], **data[2]), folder / "data.csv"
        frame.to_csv(data, index=False)
    elif not data.exists():
        return
    command = [*COMMAND, analysis, data, *shlex.split(as_arguments(options))]
    seconds, memory, _ = timed_process(command, cwd=folder)
    steps = ["—"] * 5
    if "million" not in name:
        call = [sys.executable, "-m", __spec__.name, "--python", analysis, data, json.dumps(options)]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        steps = [f"{step:.1f}" for step in json.loads(timed_process(call, cwd=folder, env=environment)[2])]
    verdict = f"{target} s: {outcome(seconds <= target)}" if target else ""
    verdict = f"8 GB: {outcome(memory <= 8192)}" if "million" in name else verdict
    print_row(analysis, name, f"{seconds:.1f}", f"{memory:,.0f}", *steps, verdict)
    if analysis == "compare":
        command = [*COMMAND, "predict", "surveyml-results", data, "--to", "predicted.csv"]
        seconds, memory, _ = timed_process(command, cwd=folder)
        print_row("predict", name, f"{seconds:.1f}", f"{memory:,.0f}", *["—"] * 5, "")


def quick_commands(folder, cold):
    """Start-up alone, the demo, and how much longer each analysis takes with nothing compiled."""
    print_header("Command", "Seconds", "Peak MB", "Compiling adds (s)", "Target")
    select = ["select", "surveyml-demo/anes96.sav", "-y", "vote"]
    for words, target in ((["--help"], 0.3), (["demo"], 10), (select, 10)):
        timed_process([*COMMAND, *words], cwd=folder)
        seconds, memory, _ = timed_process([*COMMAND, *words], cwd=folder)
        added, verdict = "—", f"{target} s: {outcome(seconds <= target)}"
        if cold and words != ["--help"]:
            empty = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"cache-{words[0]}")}
            extra = timed_process([*COMMAND, *words], cwd=folder, env=empty)[0] - seconds
            added, verdict = f"{extra:.1f}", f"{verdict}; compiling 20 s: {outcome(extra <= 20)}"
        print_row(words[0], f"{seconds:.2f}", f"{memory:,.0f}", added, verdict)


def main(words):
    with tempfile.TemporaryDirectory() as temporary:
        if not words or {"cold", "demo"} & set(words):
            quick_commands(Path(temporary), "cold" in words)
        steps = ["Python call", "Start-up", "Reading", "Fitting", "Rendering"]
        print_header("Command", "Input", "Seconds", "Peak MB", *steps, "Target")
        for case in cases():
            title = f"{case[0]} {case[1]}"
            if all(word in title for word in words) and ("million" in title) == ("million" in words):
                measure(*case, Path(temporary))


if __name__ == "__main__":
    in_python(*sys.argv[2:]) if sys.argv[1:2] == ["--python"] else main(sys.argv[1:])
