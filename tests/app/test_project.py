"""The project that the server holds, worked through its actions and read from its page, with no browser."""

import html
import re
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest

import surveyml
from surveyml.app.choices import DATA, Choices, own_options
from surveyml.app.desk import Desk
from surveyml.app.downloads import write_download
from surveyml.app.opening import open_path
from surveyml.app.page import page
from surveyml.app.widgets import ACTIONS
from surveyml.app.wording import SCREENS
from surveyml.study import Study
from tests.without_charts import without_charts  # noqa: F401

QUICK = {"predictors": ["age", "trust"], "models": ["regression"], "folds": "3"}


class User:
    def __init__(self, desk):
        self.desk = desk

    def press(self, name, *values):
        self.desk.notice = None
        with self.desk.changing():
            ACTIONS[name](self.desk.project, *values)

    def open(self, path):
        with self.desk.changing():
            open_path(self.desk, path)

    def fill(self, form, **words):
        for name, held in words.items():
            self.press("put", form, name, held)

    def reads(self, screen):
        """The page's text, once every job has ended."""
        while True:
            with self.desk.lock:
                text = str(page(self.desk.project, screen))
                running = [job for job in self.desk.project.jobs.values() if job.running]
            if not running:
                return html.unescape(" ".join(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", text).split()))
            running[0].wait()

    def run(self, analysis, **words):
        self.fill(analysis, **words)
        self.press("run", analysis)
        self.reads(analysis)
        return self.desk.project.shown(analysis)


@pytest.fixture
def user(tmp_path, monkeypatch, people):
    monkeypatch.setenv("SURVEYML_PROJECTS", str(tmp_path / "projects"))
    (scratch := tmp_path / "scratch").mkdir()
    people.drop(columns=["school", "area"]).to_csv(file := tmp_path / "people.csv", index=False)
    with Desk(scratch) as desk:
        desk.rehearsal.stop()
        (user := User(desk)).open(file)
        yield user


def test_a_study_comes_back_whole_from_the_words_of_its_forms():
    shared = {"derive": {"old": "age >= 65"}, "levels": {"q*": ["a, b", "c"]}, "missing_codes": {"x": [7, 8]}}
    studies = [
        Study("compare", blocks=[["age"], ["a:b", "c"]], by="sex", ordered=True, threshold=0.25, **shared),
        Study("compare", outcome="y", counts="poisson", replicates=["w*"], replicate_method="fay", fay=0.5),
        Study("rake", targets={"sex": {"Female": 0.51, "Male": 0.49}}, **shared),
    ]
    for study in studies:
        assert Choices().with_options(study.analysis, study.options()).study(study.analysis) == study


@pytest.mark.parametrize("analysis", SCREENS)
def test_every_option_has_a_field_and_no_help_names_a_flag(user, analysis):
    user.fill(analysis, predictors=["age"])
    drawn = str(page(user.desk.project, analysis))
    assert {*own_options(analysis)} - {*re.findall(rf'id="{analysis}-(\w+)-field"', drawn)} <= {"blocks"}
    assert not re.search(r'class="hint">[^<]* --[a-z]', drawn)


def test_a_choice_that_cannot_be_used_changes_nothing_and_every_other_can_be_undone(user):
    project = user.desk.project
    user.fill(DATA, where="agee > 30")
    assert "Not applied" in user.reads(DATA) and not project.earlier
    user.press("read_as_missing", "region", "West")
    user.fill(DATA, where="age > 30")
    user.fill(DATA, numeric=["absent"])
    user.press("set_for_variable", "levels", "region", ["South", "North"])
    assert [level.label for level in project.dataset.survey.variables["region"].levels] == ["South", "North"]
    for _ in range(3):
        user.press("undo")
    assert project.choices.study() == Study("inspect", str(project.file))
    user.press("redo")
    assert project.choices.study().missing_codes == {"region": ("West",)}


def test_a_clean_copy_is_read_afresh_and_keeps_the_choices_while_a_stray_file_waits(user, people, tmp_path):
    people.to_csv(clean := tmp_path / "clean.csv", index=False)
    (titled := tmp_path / "titled.csv").write_text("a,b,c,d,e,f,g,h\n1,2,3,4,5,6,7,8\n" + clean.read_text())
    user.open(titled)
    user.fill(DATA, header_row="3", weights="wt")
    user.open(clean)
    project = user.desk.project
    assert "240 rows and 8 variables" in user.reads(DATA) and project.choices.study().weights == "wt"

    (tmp_path / "bare.csv").write_text("1,2\n3,4\n5,6\n")
    (tmp_path / "other.csv").write_text("x,y\n3,4\n5,6\n")
    for name, says in (("bare.csv", "bare.csv cannot be read yet"), ("other.csv", "Open other.csv?")):
        user.open(tmp_path / name)
        assert says in user.reads(DATA) and project.file == clean
    user.press("settle_offer", "new")
    user.press("open_example", "anes96")
    user.press("open_kept", "titled")
    assert user.desk.project is project


def test_a_card_gives_plain_numbers_and_counts_within_the_subpopulation(user, tmp_path):
    frame = pd.DataFrame({"born": 1928 + np.arange(300) % 60, "income": np.linspace(500.5, 1_519_670, 300)})
    frame.assign(reply=[f"R_{n:05}" for n in range(300)]).to_csv(file := tmp_path / "b.csv", index=False)
    user.open(file)
    user.fill("view", variable="income")
    assert "to 1,519,670," in user.reads(DATA)
    user.fill("view", variable="reply")
    assert "R_0" not in user.reads(DATA)
    user.fill("view", variable="born")
    user.fill(DATA, where="born < 1960")
    assert "1925 to 1929 10" not in (card := user.reads(DATA)) and "1928 to 1929 10" in card
    assert "160 answers and 0 missing in the subpopulation, unweighted. From 1928 to 1959" in card


def test_a_scale_is_previewed_and_then_listed_with_its_alpha(user, people, tmp_path):
    rating = np.clip(np.round(people["trust"] + 3), 1, 5)
    items = pd.DataFrame({"Calm, mostly?": rating, "Tense": 6 - np.where(people.index % 7, rating, 3)})
    items.to_csv(file := tmp_path / "items.csv", index=False)
    user.open(file)
    user.press("begin_variable", "scale", "")
    user.fill("new", name="ease", items=["Calm, mostly?"], reversed=["Tense"])
    scores = items.assign(Tense=6 - items["Tense"])
    alpha = 2 * (1 - scores.var().sum() / scores.sum(axis=1).var())
    assert f"alpha = {alpha:.3f}".replace("0.", ".") in user.reads(DATA)
    user.press("save_variable")
    np.testing.assert_allclose(user.desk.project.dataset.survey.codes("ease"), scores.mean(axis=1))
    assert user.desk.project.dataset.alphas == {"ease": pytest.approx(alpha)}


def test_a_threshold_is_adopted_and_a_run_without_one_shows_its_report(user):
    tuned = user.run("compare", outcome="voted", threshold="tuned", **QUICK)
    user.fill("view", **{"compare tab": "Threshold"})
    own = f"{tuned.result.tables['models']['threshold'][0]:.2f}".removeprefix("0")
    assert own != ".50" and f"Scores at a threshold of {own}" in user.reads("compare")
    user.press("run_with", "compare", {"threshold": 0.25})
    assert "The report and the downloads use .25" in user.reads("compare")
    assert user.run("compare", outcome="score", threshold="").result.summary["text"] in user.reads("compare")


def test_a_project_reopens_from_its_zip_with_its_runs_but_no_sealed_scores(user, tmp_path):
    first = user.run("compare", outcome="score", **QUICK)
    second = user.run("compare", predictors=["age", "trust", "region"])
    sealed = user.run("compare", holdout="0.3")
    user.fill("view", beside=[first.key, second.key, sealed.key])
    scores = " ".join(f"{run.result.tables['models']['held_out_r2'][0]:.3f}"[1:] for run in (first, second))
    assert f"{scores} sealed" in user.reads("project")
    user.press("keep_data", True)
    archive = write_download(user.desk.project, "project")
    assert not any(sealed.key in name for name in zipfile.ZipFile(archive).namelist())

    (tmp_path / "people.csv").unlink()
    user.open(archive)
    project = user.desk.project
    assert [run.result.summary for run in project.runs][1]["text"] == second.result.summary["text"]
    assert (
        project.folder.name == "people-2" and project.file and "Run 3 is not there" in user.reads("project")
    )
    user.press("delete_run", first.key)
    user.reads("project")
    assert [folder.name for folder in (project.folder / "runs").iterdir()] == [second.key]


def test_a_project_is_neither_opened_nor_deleted_while_another_app_has_it(user, tmp_path):
    user.fill(DATA, weights="wt")
    with Desk(tmp_path / "scratch") as desk:
        desk.rehearsal.stop()
        for action in ("open_kept", "delete_kept"):
            (other := User(desk)).press(action, "people")
            assert "people is open in another surveyml app" in desk.notice.text
        user.desk.__exit__()
        other.press("open_kept", "people")
        assert desk.project.choices.study().weights == "wt"
        other.press("new_project")
        other.press("delete_kept", "people")
    assert not list((tmp_path / "projects").iterdir())


def test_saved_results_reopen_with_their_choices_and_refit_their_forest(user, tmp_path):
    file = tmp_path / "people.csv"
    saved = surveyml.compare(file, "score", ["age", "trust"], models="tree", folds=3, out=tmp_path / "saved")
    user.open(tmp_path / "saved")
    assert saved.summary["text"] in (shown := user.reads("compare")) and "out of date" not in shown
    user.fill("predict", model="tree")
    user.press("predict")
    user.reads("predict")
    predictions = pd.read_csv(write_download(user.desk.project, "predicted"))["prediction"]
    np.testing.assert_allclose(predictions, saved.predict(file, model="tree")["prediction"])
    user.fill("compare", outcome="voted")
    assert "out of date. Changed since: Outcome." in user.reads("compare")


def test_a_hopeless_search_is_flagged_with_its_remedy_before_it_starts(user, tmp_path):
    noise = pd.DataFrame(np.random.default_rng(5).normal(size=(400, 280)).round(2)).add_prefix("x")
    noise.to_csv(file := tmp_path / "wide.csv", index=False)
    user.open(file)
    user.fill("select", outcome="x0")
    assert re.search("of 279 candidates, on 400 rows.*“Time limit", user.reads("select"))


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice's `soffice` on the PATH")
def test_libreoffice_opens_the_word_and_excel_downloads(user, tmp_path):
    run = user.run("compare", outcome="score", importance="none", **QUICK)
    slope = run.result.tables["coefficients"].set_index("term")["estimate"]["trust"]
    profile = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    for name, kind, figure in (
        ("report.docx", "txt", f"{slope:.2f}"),
        ("report.xlsx", "fods", f"{slope:.9f}"[:-1]),
    ):
        file = write_download(user.desk.project, name, run.key)
        subprocess.run(["soffice", profile, "--convert-to", kind, "--outdir", tmp_path, file], check=True)
        assert figure in (tmp_path / f"report.{kind}").read_text(encoding="utf-8")
