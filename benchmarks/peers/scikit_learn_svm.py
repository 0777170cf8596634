"""An SVM's grid search by scikit-learn or scikit-learn-intelex, as `timing.run_peer` describes.

The first argument is the package, sklearn or sklearnex. The answer is the best cross-validated score.
"""

import json
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from benchmarks.timing import timed


def main(package, folder):
    job = json.loads((folder / "job.json").read_text())
    table = np.loadtxt(folder / "data.csv", delimiter=",", skiprows=1)
    library = import_module(f"{package}.svm")
    options = {"kernel": job["kernel"], "cache_size": 1000} | (
        {"n_jobs": 1} if package == "sklearnex" else {}
    )
    model = library.SVC(**options) if job["classes"] else library.SVR(epsilon=0.1, **options)

    def search(rows, costs):
        folds = PredefinedSplit(np.arange(rows) % job["folds"])
        grid = GridSearchCV(model, {"C": costs, "gamma": job["gammas"]}, cv=folds, n_jobs=job["threads"])
        return grid.fit(table[:rows, 1:], table[:rows, 0]).best_score_

    search(100, job["Cs"][:2])  # Starting the workers is not timed.
    return timed(lambda: search(len(table), job["Cs"]))


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1], Path(sys.argv[2])) if find_spec(sys.argv[1]) else None))
