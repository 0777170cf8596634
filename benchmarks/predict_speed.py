"""`surveyml predict` on a million rows, against pandas and scikit-learn reading, predicting and writing.

Usage: python benchmarks/predict_speed.py [ROWS]. Both sides run as whole commands, with all cores.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import outcome, print_header, print_row, timed_process

TRAINING_ROWS = 2000
NUMBERS = [f"x{k}" for k in range(8)]
SETTINGS = {
    "regression": {},
    "boosting": {"trees": 200, "depth": 3, "rate": 0.05},
    "forest": {"trees": 100, "min_leaf": 5},
    "svm_rbf": {"C": 1, "gamma": 0.1},
}


def survey(rows, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, len(NUMBERS))).round(3)
    region, trust = random.integers(4, size=rows), random.integers(1, 6, rows)
    y = x[:, 0] + x[:, 1] ** 2 / 2 + (region == 1) + trust / 3 + random.normal(size=rows)
    frame = pd.DataFrame(x, columns=NUMBERS).assign(
        trust=trust, y=y.round(3), id=np.arange(rows) + seed * rows
    )
    return frame.assign(region=np.array(["North", "East", "South", "West"])[region])


def prepare(folder, rows):
    """Write the files, and fit both sides to the same rows with the same settings."""
    import joblib
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    from sklearn.svm import SVR

    import surveyml
    from surveyml.files.writing import write_table

    write_table((survey(rows // 20, seed) for seed in range(1, 21)), folder / "new.csv")
    write_table((survey(rows // 20, seed) for seed in range(1, 6)), folder / "quarter.csv")
    data = survey(TRAINING_ROWS, 0)
    options = {"models": list(SETTINGS), "set": SETTINGS, "folds": 2, "importance": "none"}
    surveyml.compare(data, "y", [*NUMBERS, "trust", "region"], **options).save(folder / "results")
    peers = {
        "regression": LinearRegression(),
        "boosting": HistGradientBoostingRegressor(max_iter=200, max_depth=3, learning_rate=0.05),
        "forest": RandomForestRegressor(
            100, min_samples_leaf=5, max_features=0.33, n_jobs=-1, random_state=0
        ),
        "svm_rbf": SVR(C=1, gamma=0.1),
    }
    for name, peer in peers.items():
        columns = make_column_transformer(
            (StandardScaler(), [*NUMBERS, "trust"]), (OneHotEncoder(), ["region"])
        )
        joblib.dump(make_pipeline(columns, peer).fit(data, data["y"]), folder / f"{name}.joblib")


def peer_predict(model, source, target):
    import joblib

    frame = pd.read_csv(source)
    frame[["id"]].assign(prediction=joblib.load(model).predict(frame)).to_csv(target, index=False)


def main(rows):
    folder = Path(tempfile.mkdtemp())
    try:
        # In its own process, since a child's peak memory starts from its parent's.
        timed_process([sys.executable, __file__, "prepare", folder, rows])
        print(f"{rows:,} rows, 10 predictors, CSV to CSV. Targets: no slower than the peer, and peak memory")
        print("at most 1.2 times that for a quarter of the rows. Predictions must correlate above .95.")
        print_header(
            "Model", "surveyml (s)", "Peer (s)", "Time", "MB", "MB, quarter", "Peer MB", "Memory", "r"
        )
        figures = [measure(folder, name) for name in SETTINGS]
        for name, (ours, theirs, memory, quarter, peer_memory) in zip(SETTINGS, figures, strict=True):
            mine, peers = (pd.read_csv(folder / f"{name}.{side}.csv") for side in ("ours", "peer"))
            r = mine["prediction"].corr(peers["prediction"])
            assert mine["id"].equals(peers["id"]) and r > 0.95, (name, r)
            times = f"{ours:.1f}", f"{theirs:.1f}", outcome(ours <= theirs)
            sizes = f"{memory:.0f}", f"{quarter:.0f}", f"{peer_memory:.0f}", outcome(memory <= 1.2 * quarter)
            print_row(name, *times, *sizes, f"{r:.4f}")
    finally:
        shutil.rmtree(folder)


def measure(folder, name):
    command = [sys.executable, "-m", "surveyml", "predict", folder / "results"]
    options = ["--model", name, "--to", folder / f"{name}.ours.csv"]
    timed_process([*command, folder / "quarter.csv", *options])  # compiles what it needs
    quarter = timed_process([*command, folder / "quarter.csv", *options])
    ours = timed_process([*command, folder / "new.csv", *options])
    files = folder / f"{name}.joblib", folder / "new.csv", folder / f"{name}.peer.csv"
    theirs = timed_process([sys.executable, __file__, "peer", *files])
    return ours[0], theirs[0], ours[1], quarter[1], theirs[1]


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["prepare", folder, rows]:
            prepare(Path(folder), int(rows))
        case ["peer", *files]:
            peer_predict(*files)
        case given:
            main(int(given[0]) if given else 1_000_000)
