"""Save results of generated data as folders that all later versions must still open and predict from.

Run once for each format, from the repository's root: python -m tests.storage.make_kept_folder
"""

import json
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import tomli_w

import surveyml
from surveyml import models
from surveyml.storage.stored import FORMAT
from tests.storage.generated import OPTIONS, survey

KEPT = Path(__file__).parent / "kept"
FEW_TREES = {"forest.trees": 5, "boosting.trees": 10}
COMPARED = OPTIONS | {"missing": "median", "draws": 2, "folds": 2, "save_rows": True}
RUNS = {
    "results": (
        "compare",
        "voted",
        COMPARED | {"models": list(models.MODULES), "set": FEW_TREES | {"neural_net.hidden": 3}},
    ),
    "compare": (
        "compare",
        "score",
        {"predictors": ["age", "q1"], "models": ["tree", "svm_linear"], "folds": 2},
    ),
    "defaults": ("compare", "voted", OPTIONS | {"missing": "svm", "draws": 2, "folds": 2}),
    "select": ("select", "voted", OPTIONS | {"top": 3, "folds": 2}),
    "propensity": ("propensity", "voted", OPTIONS | {"set": {"boosting.trees": 10}, "folds": 2}),
}
"""Without `save_rows` trees and kernel SVMs are refitted, so these also hold the learners to their fits."""


def training_data():
    data = survey(120)
    data.loc[:5, "age"] = None
    return data


def keep(name, result, folder):
    """Save a result, less what loading does not read and whatever names a place on this machine."""
    saved = result.save(folder / name)
    shutil.rmtree(saved / "tables")
    for file in ("report.html", ".surveyml-files.json"):
        (saved / file).unlink()
    content = json.loads((saved / "results.json").read_text("utf-8"))
    content["study"]["data"] = "data.csv"
    if name == "results":  # With every model, the tables would be most of the repository's size.
        content["tables"] = {table: content["tables"][table] for table in ("variables", "gains", "notes")}
    (saved / "results.json").write_text(json.dumps(content, separators=(",", ":")) + "\n", "utf-8")
    study = tomllib.loads((saved / "study.toml").read_text("utf-8"))
    del study["recorded"]["data_was_at"]
    (saved / "study.toml").write_text(tomli_w.dumps(study), "utf-8")
    expected = {model: result.predict(folder / "new.csv", model)["prediction"] for model in result.models}
    pd.DataFrame(expected).to_csv(folder / f"{name}.expected.csv", index=False)


def main():
    folder = KEPT / f"format-{FORMAT}"
    folder.mkdir(parents=True)
    new = survey(12, seed=1)
    new.loc[0, "age"], new.loc[1, "region"] = None, "West"
    new.to_csv(folder / "new.csv", index=False)
    training_data().to_csv(folder / "data.csv", index=False, lineterminator="\n")
    for name, (command, outcome, options) in RUNS.items():
        keep(name, getattr(surveyml, command)(folder / "data.csv", outcome, **options), folder)


if __name__ == "__main__":
    main()
