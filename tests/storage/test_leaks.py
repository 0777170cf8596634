"""By default nothing saved holds a respondent's row, outcome or own words."""

import pandas as pd
import pytest

import surveyml
from tests.storage.planted_values import leaks, planted_survey

DATA = planted_survey()
TERMS = ["age", "income", "trust", "region"]
FORMATS = ["docx", "tex", "xlsx"]
SMALL = {"folds": 2, "set": {"forest.trees": 10}}
RUNS = {
    "every model": (
        "compare",
        {"outcome": "score", "models": "all", "exclude": ["voted", "wt"], "missing": "svm", "draws": 2}
        | {"quantiles": 0.5, "learning_curve": True, "reliability": {"trust": 0.8}, **SMALL},
    ),
    "two classes": (
        "compare",
        {"outcome": "voted", "predictors": ["spline(income)", "trust"], "weights": "wt", "holdout": 0.3}
        | {"models": ["svm_rbf", "forest", "tree"], "format": FORMATS, **SMALL},
    ),
    "diagnostics": (
        "compare",
        {"outcome": "score", "predictors": TERMS, "models": "regression", "format": FORMATS, "folds": 2},
    ),
    "derived variables": (
        "compare",
        {"outcome": "score", "predictors": ["band", "log(trust)", "band:sure"], "models": "regression"}
        | {"derive": {"band": "cut(income, 20000, 90000)", "sure": "trust > 500"}, "folds": 2},
    ),
    "select": ("select", {"outcome": "score", "predictors": TERMS, "missing": "median", "format": FORMATS}),
    "propensity": (
        "propensity",
        {"outcome": "voted", "predictors": TERMS, "weights": "wt", "folds": 2, "format": FORMATS},
    ),
    "groups": (
        "compare",
        {"outcome": "score", "blocks": [["income"], ["trust"]], "by": "region", "models": "regression"},
    ),
    "describe": ("describe", {"by": "region", "format": FORMATS}),
    "rake": ("rake", {"targets": {"voted": {"Yes": 0.4, "No": 0.6}}, "weights": "wt", "format": FORMATS}),
    "impute": ("impute", {"columns": ["trust", "age"], "format": FORMATS}),
}


def saved(tmp_path, command, options):
    """The folder in which the results, and whatever else the run left behind, lie."""
    DATA.to_csv(tmp_path / "data.csv", index=False)
    out = tmp_path / "shared" / "results"
    fresh = getattr(surveyml, command)(tmp_path / "data.csv", accept_guesses=True, out=out, **options)
    loaded = surveyml.load(out)
    for model in fresh.pipelines:  # What was left out must cost no prediction, even for rare answers.
        pd.testing.assert_frame_equal(loaded.predict(DATA[:40], model), fresh.predict(DATA[:40], model))
    return out.parent


@pytest.mark.parametrize("name", RUNS)
def test_no_planted_value_or_word_is_in_any_saved_byte(tmp_path, name):
    assert leaks(saved(tmp_path, *RUNS[name]), DATA) == []


def test_the_search_finds_the_rows_that_save_rows_keeps(tmp_path):
    options = {"models": ["svm_rbf", "tree"], "importance": "none", "folds": 2, "save_rows": True}
    found = leaks(saved(tmp_path, "compare", {"outcome": "score", "predictors": "income", **options}), DATA)
    assert any("svm_rbf.npz" in each and "rows in other units" in each for each in found)
    assert any("tree.npz" in each and "midpoints" in each for each in found)
