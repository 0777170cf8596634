"""Raking 200,000 rows to six margins, against R's survey and Python's svy (pip install svy).

Each starts from a table in memory, runs until the shares are within about 1e-10 of their targets, and ends
with the weights. Ours also applies the rules for reading codes, and makes the tables of its report.
"""

import json
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from timing import outcome, print_header, print_row, timed, timed_process

import surveyml

LEVELS = {"sex": 2, "band": 6, "region": 9, "schooling": 4, "tenure": 3, "origin": 5}
POPULATION = 1e7


def poll(rows):
    """Coded answers that go together, and targets that differ from their shares."""
    random = np.random.default_rng(0)
    shared, data, targets = random.normal(size=rows), {"base": random.gamma(4, size=rows).round(3) + 0.1}, {}
    for name, count in LEVELS.items():
        data[name] = 1 + np.digitize(
            shared / 2 + random.normal(size=rows), np.linspace(-2, 2, count + 1)[1:-1]
        )
        targets[name] = dict(enumerate((POPULATION * random.dirichlet([20] * count)).tolist(), 1))
    return pd.DataFrame(data), targets


def in_r(data, targets):
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(file := Path(folder, "poll.csv"), index=False)
        sizes = json.dumps({name: list(own.values()) for name, own in targets.items()})
        found = json.loads(
            timed_process(["Rscript", Path(__file__).with_name("rake_peer.R"), file, sizes])[2]
        )
    return found["seconds"], np.array(found["weights"])


def in_svy(data, targets):
    import polars
    import svy

    frame = polars.from_dict({name: column.to_numpy() for name, column in data.items()})

    def raked():
        sample = svy.Sample(frame, svy.Design(wgt="base"))
        return sample.weighting.rake(controls=targets, tol=1e-10, max_iter=1000).data["rk_wgt"].to_numpy()

    return timed(raked, repeats=10)


def main(rows=200_000):
    data, targets = poll(rows)
    surveyml.rake(data, targets)  # Imports are not timed, for any of the three.
    seconds, weights = timed(
        lambda: surveyml.rake(data, targets, weights="base").weights["weight"], repeats=10
    )
    peers = {"R survey": (shutil.which("Rscript"), in_r, 10), "svy": (find_spec("svy"), in_svy, 2)}
    print_header("Rows", "Ours (s)", "Peer", "Peer (s)", "Ratio", "Difference", "Target", "")
    for name, (installed, peer, target) in peers.items():
        if not installed:
            print_row(f"{rows:,}", f"{seconds:.3f}", name, "not installed", "", "", f"{target}×", "")
            continue
        theirs, expected = peer(data, targets)
        difference = np.abs(weights[: len(expected)] / expected - 1).max()
        figures = f"{theirs:.3f}", f"{theirs / seconds:.1f}×", f"{difference:.0e}", f"{target}×"
        print_row(
            f"{rows:,}",
            f"{seconds:.3f}",
            name,
            *figures,
            outcome(theirs / seconds >= target and difference < 1e-6),
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
