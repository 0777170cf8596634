"""What the benchmarks share: timing a call, a process or a peer, printing a table, and running cases."""

import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "data"
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "RAYON_NUM_THREADS"], "1"
)

# A process's peak memory starts from its parent's, so a small parent stands between it and the benchmark.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print("\\n", time.perf_counter() - start, peak, end="")
sys.exit(status)
"""


def timed(call, repeats=3, budget=3.0):
    """The best wall time of a call, and its result. Repeats stop once `budget` seconds are spent."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def timed_process(command, **options):
    """Wall seconds, peak memory in MB and standard output of a process, which must succeed."""
    words = [sys.executable, "-IS", "-c", _MEASURE, *map(str, command)]
    process = subprocess.run(words, capture_output=True, text=True, **options)
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{process.stderr}")
    output, measured = process.stdout.rsplit("\n", 1)
    return *map(float, measured.split()), output


def cpu_seconds():
    """The CPU time so far of this process and of the children that have ended."""
    return sum(os.times()[:4])


def run_peer(command, data, job):
    """The seconds and the answer of a script in peers/, or None if the peer is not installed.

    The script is given a folder with the frame `data` as data.csv and the dict `job` as job.json. It times
    its own work, without reading or imports, and prints both as JSON, or null if its package is missing.
    """
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        Path(folder, "job.json").write_text(json.dumps(job))
        printed = timed_process([*command, folder], cwd=ROOT, env=os.environ | ONE_THREAD)[2]
    return json.loads(printed.splitlines()[-1])


def outcome(met):
    return "met" if met else "MISSED"


def print_header(*columns):
    print()
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_ratio_header(difference):
    print_header("Work", "surveyml (s)", "Peer", "Peer (s)", "Ratio", difference, "Target", "")


def print_ratio(work, seconds, peer, theirs, target, difference, tolerance):
    """The target is met if we are `target` times as fast, and the answers differ by at most `tolerance`."""
    met = outcome(theirs >= target * seconds and difference <= tolerance)
    times = f"{seconds:.3g}", peer, f"{theirs:.3g}", f"{theirs / seconds:.1f}×"
    print_row(work, *times, f"{difference:.1g}", f"{target}×", met)


def run_cases(parser, functions):
    """Call the functions that the command line names, or else all, with its options.

    A case that fails does not stop the others, but sets the exit status.
    """
    cases = {function.__name__: function for function in functions}
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(cases)}")
    options, failed = parser.parse_args(), []
    if unknown := [name for name in options.cases if name not in cases]:
        parser.error(f"unknown cases: {', '.join(unknown)}")
    for name in options.cases or cases:
        print(f"\n## {name}\n\n{cases[name].__doc__.splitlines()[0]}", flush=True)
        start, before = time.perf_counter(), cpu_seconds()
        try:
            cases[name](options)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"\n({time.perf_counter() - start:.0f} s; {cpu_seconds() - before:.0f} s of CPU)", flush=True)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")
