import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from surveyml.errors import InputError
from surveyml.sections.result import Result
from surveyml.storage.folder import save_result
from surveyml.storage.study_file import changes, read_study
from surveyml.study import Study

pytestmark = pytest.mark.usefixtures("plain_report")

STUDY = Study(
    "compare",
    "data/a b.csv",
    outcome='доход "x"',
    predictors=["a,b", "age^2"],
    reference={"a.b": "007"},
    missing_codes={"q.1": [9, 99.9, "Don't know, sorry"]},
    scale={"mood": "q1,-q2"},
    set={"svm_rbf.C": [0.1 + 0.2, 32]},
    where="age >= 18",
    jobs=3,
    out="elsewhere",
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project/data").mkdir(parents=True)
    (tmp_path / "project" / STUDY.data).write_text("x")
    monkeypatch.chdir(tmp_path / "project")
    save_result(Result(STUDY, {"data_sha256": "abc"}, {}), "results")
    monkeypatch.chdir(tmp_path)
    return tmp_path.resolve() / "project"


def test_the_study_comes_back_whole_from_another_folder(project):
    study, recorded = read_study("project/results/study.toml")
    assert study == replace(STUDY, data=str(project / STUDY.data), jobs=None, out=None)
    assert "seed = 1" in (project / "results/study.toml").read_text("utf-8")
    assert changes(recorded, "abc") == []


def test_a_copied_project_uses_its_own_data_and_moved_results_find_the_first(project):
    shutil.copytree(project, "copy")
    shutil.copytree(project / "results", "alone")
    assert Path(read_study("copy/results")[0].data) == Path("copy", STUDY.data).resolve()
    assert Path(read_study("alone")[0].data) == project / STUDY.data


def test_a_rerun_says_what_changed(project):
    recorded = read_study(project / "results")[1]
    recorded["versions"]["numpy"] = "1.0"
    data, versions = changes(recorded, "other")
    assert (data.code, data.caution) == ("data_changed", True)
    assert "numpy 1.0 (now" in versions.text


def test_an_own_estimator_is_not_silently_dropped(tmp_path):
    class Mine:
        def fit(self): ...

    save_result(Result(replace(STUDY, models=["forest", Mine()]), {}, {}), tmp_path)
    with pytest.raises(InputError, match="your own 'Mine'"):
        read_study(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("outcome = ", "not a study file"),
        ('outcome = "y"', "names no data file"),
        ("data = 3", "must be a path"),
        ('data = "a.csv"\noutcom = "y"', "Did you mean 'outcome'"),
        ('data = "a.csv"\nfolds = 1', "--folds takes"),
        ('data = "a.csv"\nanalysis = [1]', "The analysis is"),
        ('data = "a.csv"\nrecorded = 1', "is damaged"),
        ('data = "a.csv"\n[recorded]\nformat = 99', "newer surveyml"),
    ],
)
def test_a_faulty_study_file_is_explained(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_study(tmp_path / "study.toml")
