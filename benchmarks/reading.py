"""Reading 12 columns of a 100,000 × 600 file, against the library underneath reading the same columns.

    python benchmarks/reading.py [--rows N] [--formats csv quoted.csv sav dta xlsx] [--keep FOLDER]

Each reading is a process of its own, so the time and the peak memory include the imports. The target is at
most twice the library's time and memory. xlsx is left out by default, since it takes minutes to write.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from timing import SHARED, outcome, print_header, print_row, timed_process

TARGET = 2
COLUMNS = 600
USED = ["age", "income", "region", "weight", *(f"q{k}" for k in range(10, 570, 70))]

# An installed package has its bytecode compiled, as the libraries have.
CACHING = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
LIBRARY = {
    "csv": "import pandas; data = pandas.read_csv(path, usecols=used)",
    "sav": "import pyreadstat; data = pyreadstat.read_sav(path, usecols=used)[0]",
    "dta": "import pyreadstat; data = pyreadstat.read_dta(path, usecols=used)[0]",
    "xlsx": "import pandas; data = pandas.read_excel(path, usecols=used, engine='calamine')",
}
SURVEYML = "import surveyml; data = surveyml.read(path, columns=used).data"
INSPECT = "from surveyml.cli import main; main()"


def write(path, rows):
    """Five-point items, with an age, an income, a region in words and a weight."""
    import csv

    import numpy as np
    import pandas as pd
    import pyreadstat

    random = np.random.default_rng(1)
    items = random.integers(1, 6, size=(rows, COLUMNS - 4), dtype=np.int8)
    data = pd.DataFrame(items, columns=[f"q{k}" for k in range(COLUMNS - 4)]).assign(
        age=random.integers(18, 90, rows),
        income=random.lognormal(10, 0.6, rows).round(2),
        region=random.choice(["North", "South", "East", "West"], rows),
        weight=random.gamma(4, 0.25, rows).round(6),
    )
    if path.suffix == ".csv":
        quoting = csv.QUOTE_NONNUMERIC if "quoted" in path.name else csv.QUOTE_MINIMAL
        data.to_csv(path, index=False, quoting=quoting)
    elif path.suffix == ".sav":
        pyreadstat.write_sav(data, str(path), row_compress=True)
    elif path.suffix == ".dta":
        data.to_stata(path, write_index=False, version=118)
    else:
        data.to_excel(path, index=False, engine="xlsxwriter")


def measure(code, path):
    """The best seconds of three, peak MB, and the sum of each numeric column."""
    start = f"import json, sys; path, used = sys.argv[1], {USED!r}; "
    end = (
        "; print(json.dumps({name: round(float(data[name].sum()), 2) for name in used if name != 'region'}))"
    )
    runs = [timed_process([sys.executable, "-c", start + code + end, path], env=CACHING) for _ in range(3)]
    return min(run[0] for run in runs), min(run[1] for run in runs), json.loads(runs[0][2])


def compare(path):
    theirs, ours = measure(LIBRARY[path.suffix[1:]], path), measure(SURVEYML, path)
    assert ours[2] == theirs[2], "the two readings differ"
    time, memory = ours[0] / theirs[0], ours[1] / theirs[1]
    print_row(
        path.name.partition(".")[2],
        f"{theirs[0]:.2f} s, {theirs[1]:.0f} MB",
        f"{ours[0]:.2f} s, {ours[1]:.0f} MB",
        f"{time:.2f}×",
        f"{memory:.2f}×",
        f"≤ {TARGET}×",
        outcome(max(time, memory) <= TARGET),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--formats", nargs="+", default=["csv", "quoted.csv", "sav", "dta"])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the generated files between runs")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        return write(options.write, options.rows)
    print_header("Format", "Library", "surveyml", "Time", "Memory", "Target", "")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.formats:
            path = (options.keep or Path(folder)) / f"wide{options.rows}.{name}"
            if not path.exists():
                # In another process, since a child's peak memory starts from its parent's.
                timed_process([sys.executable, __file__, "--rows", options.rows, "--write", path])
            compare(path)
    if (ess := SHARED / "surveys" / "ESS9GB.sav").exists():
        seconds = min(
            timed_process([sys.executable, "-c", INSPECT, "inspect", ess], env=CACHING)[0] for _ in range(3)
        )
        print_header("Command", "Time", "Target", "")
        print_row("surveyml inspect ESS9GB.sav", f"{seconds:.2f} s", "about 1 s", outcome(seconds < 1.5))
    return None


if __name__ == "__main__":
    main()
