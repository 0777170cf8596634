"""Folders that each released format saved must open whole, predict the same and write their reports."""

import shutil

import docx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import surveyml
from surveyml.errors import InputError
from surveyml.storage.codec import tags_in
from surveyml.storage.refitting import MAX_REFIT_DIFFERENCE
from surveyml.storage.stored import read_json
from surveyml.storage.tags import HOLDING_ROWS
from tests.storage.make_kept_folder import KEPT

FOLDERS = sorted(file.parent.relative_to(KEPT).as_posix() for file in KEPT.glob("*/*/results.json"))
WHOLE = [name for name in FOLDERS if not name.endswith("/results")]


def assert_predicts_as_then(folder, name):
    result, expected = surveyml.load(folder), pd.read_csv(KEPT / f"{name}.expected.csv")
    assert list(result.models) == list(expected)
    # A refitted kernel SVM stops within its solver's tolerance, at a point that depends on the processor.
    slack = MAX_REFIT_DIFFERENCE if name.endswith("/defaults") else 0
    for model in expected:
        predictions = result.predict((KEPT / name).with_name("new.csv"), model)["prediction"]
        atol = slack * expected[model].std()
        np.testing.assert_allclose(predictions, expected[model], rtol=1e-9, atol=atol, err_msg=model)


def tags_of(folder):
    return set().union(*(tags_in(read_json(file)["content"]) for file in folder.glob("models/*.json")))


@pytest.mark.parametrize("name", FOLDERS)
def test_a_kept_folder_still_predicts_the_same(name):
    assert_predicts_as_then(KEPT / name, name)


@pytest.mark.parametrize("name", WHOLE)
def test_a_kept_folder_writes_word_and_is_saved_again_without_rows(name, tmp_path):
    loaded = surveyml.load(KEPT / name)
    report = docx.Document(loaded.save(tmp_path, "docx") / "report.docx")
    assert len(report.tables) >= 4
    assert_predicts_as_then(tmp_path, name)
    assert tags_of(tmp_path).isdisjoint(HOLDING_ROWS)
    assert all(len(table) != loaded.summary["rows"] for table in loaded.tables.values())


@pytest.mark.parametrize("name", WHOLE)
def test_a_kept_study_runs_again_on_the_same_rows(name):
    quick = {"checks": "none"} if name.endswith("select") else {"models": "regression", "set": {}}
    assert surveyml.run(KEPT / name, **quick).summary["rows"] == surveyml.load(KEPT / name).summary["rows"]


def test_the_tables_of_format_1_take_todays_shape():
    tables = surveyml.load(KEPT / "format-1/compare").tables
    old = read_json(KEPT / "format-1/compare/results.json")["tables"]
    assert "svm_points" in old.keys() - tables.keys()
    assert len(tables["predicted"]) <= len(old["predicted"]) / 5
    assert tables["predicted"]["observed"].mean() == pytest.approx(
        pd.DataFrame(old["predicted"])["observed"].mean(), rel=0.02
    )
    conditions = [f"{node.relation} {node.cut:g}" for node in tables["tree"][1:].itertuples()]
    assert conditions == [node["condition"] for node in old["tree"][1:]]
    assert set(tables["tuning_curves"].query("chosen")["model"]) == {"tree", "svm_linear"}


def test_a_selection_of_format_1_gets_p_values_of_its_own_model():
    table = surveyml.load(KEPT / "format-1/select").tables["coefficients"]
    old = pd.DataFrame(read_json(KEPT / "format-1/select/results.json")["tables"]["coefficients"])
    pd.testing.assert_series_equal(table["full_model_p"], old["p"], check_names=False)
    candidates = 7  # age, its square, two regions, sex, trust and mood
    plain = 2 * norm.sf(abs(table["estimate"] / table["se"]))
    expected = np.where(table["role"] == "slope", np.minimum(candidates * plain, 1), plain)
    np.testing.assert_allclose(table["p"], expected, rtol=1e-9)


@pytest.mark.usefixtures("plain_report")
def test_models_that_came_with_their_rows_stay_in_their_own_folder(tmp_path):
    name = "format-1/results"
    own = shutil.copytree(KEPT / name, tmp_path / "own")
    loaded = surveyml.load(own)
    shared, whole = loaded.save(tmp_path / "shared"), loaded.save(tmp_path / "whole", save_rows=True)
    assert tags_of(shared).isdisjoint(HOLDING_ROWS)
    for folder in (loaded.save(own), shared):
        assert_predicts_as_then(folder, name)
    shutil.rmtree(own)
    assert_predicts_as_then(whole, name)
    with pytest.raises(InputError, match="it was not copied from"):
        surveyml.load(shared).predict(KEPT / "format-1/new.csv", "forest")
