"""Models that hold rows are left out of a results folder, and refitted to the data when they are needed."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

import surveyml
from surveyml.cli import main
from surveyml.errors import InputError
from surveyml.models import forest
from surveyml.storage.refitting import Refitter
from tests.storage.generated import OPTIONS, survey

pytestmark = pytest.mark.usefixtures("plain_report")
QUICK = {"models": ["forest", "svm_rbf"], "set": {"forest.trees": 20}, "folds": 2, "jobs": 1}
NEW = survey(20, seed=1).assign(age=lambda frame: frame["age"].mask(frame.index < 3))


def with_gaps():
    return survey(200).assign(age=lambda frame: frame["age"].mask(frame.index % 9 == 0))


def assert_same(loaded, fresh, names=None):
    for name in names or fresh.models:
        pd.testing.assert_frame_equal(loaded.predict(NEW, name), fresh.predict(NEW, name), rtol=1e-9)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    survey(200).to_csv(folder / "data.csv", index=False)
    options = {"predictors": ["age", "region", "sex"], "importance": "none", "out": folder / "results"}
    return folder, surveyml.compare(folder / "data.csv", "score", **options, **QUICK)


@pytest.fixture
def project(original, tmp_path):
    """A copy of the project, of which nothing stays in the first place."""
    shutil.move(original[0], tmp_path / "away")
    yield shutil.copytree(tmp_path / "away", tmp_path / "project")
    shutil.move(tmp_path / "away", original[0])


@pytest.mark.parametrize(
    ("command", "outcome", "options"),
    [
        ("compare", "score", QUICK | {"missing": "svm", "draws": 2, "importance": "none", "holdout": 0.3}),
        ("compare", "voted", QUICK | {"balance": "smote", "threshold": "tuned", "importance": "none"}),
        ("propensity", "voted", QUICK),
        ("select", "score", {"missing": "svm", "draws": 2, "checks": "none", "folds": 2}),
    ],
)
def test_every_model_predicts_the_same_once_refitted(tmp_path, command, outcome, options):
    with_gaps().to_csv(tmp_path / "data.csv", index=False)
    fresh = getattr(surveyml, command)(
        tmp_path / "data.csv", outcome, out=tmp_path / "out", **OPTIONS, **options
    )
    assert_same(surveyml.load(tmp_path / "out"), fresh)


@pytest.mark.parametrize(
    ("command", "outcome", "options"),
    [
        (
            "compare",
            "score",
            {"models": ["elastic_net", "regression_plus", "polynomial"], "importance": "none"},
        ),
        ("propensity", "voted", {"models": ["regression"]}),
        ("select", "score", {"keep": "region", "checks": "none", "holdout": 0.2}),
    ],
)
def test_a_rare_categorys_coefficient_is_not_saved_but_refitted(tmp_path, command, outcome, options):
    data = with_gaps()
    data.loc[[1, 2, 3], "region"] = "Abroad"
    data.to_csv(file := tmp_path / "data.csv", index=False)
    terms = ["age", "region", "sex"]
    fresh = getattr(surveyml, command)(file, outcome, terms, folds=2, out=tmp_path / "out", **options)
    assert not any('"record": "Linear"' in each.read_text() for each in tmp_path.glob("out/models/*.json"))
    assert_same(surveyml.load(tmp_path / "out"), fresh)


def test_a_moved_project_refits_its_stack_without_tuning(original, project, monkeypatch):
    monkeypatch.delattr(forest, "_tune")
    loaded = surveyml.load(project / "results")
    assert next(iter(loaded.models)) == "stack"
    assert_same(loaded, original[1])


@pytest.mark.parametrize(("harm", "said"), [("gone", "There is no file"), ("changed", "has changed since")])
def test_without_the_very_data_file_only_the_regression_predicts(original, project, harm, said):
    shutil.move(project / "data.csv", project / "renamed.csv")
    if harm == "changed":
        survey(200, seed=2).to_csv(project / "data.csv", index=False)
    with pytest.raises(InputError, match=said):
        surveyml.load(project / "results").predict(NEW)
    assert_same(surveyml.load(project / "results"), original[1], ["regression"])
    command = ["predict", project / "results", project / "renamed.csv", "--to", project / "p.csv"]
    assert main([*map(str, command), "--training-data", str(project / "renamed.csv")]) == 0
    expected = original[1].predict(survey(200))["prediction"]
    np.testing.assert_allclose(pd.read_csv(project / "p.csv")["prediction"], expected, rtol=1e-9)


def test_results_of_a_frame_are_refitted_to_that_frame_and_no_other(tmp_path):
    fresh = surveyml.compare(survey(), "score", ["age", "sex"], importance="none", out=tmp_path, **QUICK)
    with pytest.raises(InputError, match="came from memory"):
        surveyml.load(tmp_path).predict(NEW, "forest")
    with pytest.raises(InputError, match="does not give the rows"):
        surveyml.load(tmp_path, survey()[1:]).predict(NEW, "forest")
    assert_same(surveyml.load(tmp_path, survey()), fresh)


def test_a_refit_that_comes_out_otherwise_is_refused(project, monkeypatch):
    recipe = Refitter._recipe(Refitter(surveyml.load(project / "results").study, None), "forest")
    other = replace(recipe.learner, fit=lambda training, grid: forest.fit(replace(training, seed=9), grid))
    monkeypatch.setattr(Refitter, "_recipe", lambda *_: replace(recipe, learner=other))
    with pytest.raises(InputError, match="does not predict as it did"):
        surveyml.load(project / "results").predict(NEW, "forest")


def test_saved_again_with_rows_it_needs_no_data_and_without_them_no_refit(original, project):
    surveyml.load(project / "results").save(project / "whole", save_rows=True)
    data = shutil.move(project / "data.csv", project / "hidden.csv")
    assert_same(surveyml.load(project / "whole"), original[1])
    surveyml.load(project / "results").save(project / "copy")
    assert_same(surveyml.load(project / "copy", data), original[1])


def test_a_stack_with_an_own_estimator_is_not_the_default_once_loaded(tmp_path):
    models = [("near", KNeighborsRegressor(15))]
    fresh = surveyml.compare(survey(300), "score", ["age"], models=models, importance="none", folds=2)
    assert next(iter(fresh.models)) == "stack"
    loaded = surveyml.load(fresh.save(tmp_path))
    pd.testing.assert_frame_equal(loaded.predict(NEW), fresh.predict(NEW, "regression"))
    with pytest.raises(InputError, match="your own estimator"):
        loaded.predict(NEW, "stack")
