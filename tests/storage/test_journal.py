import numpy as np
import pandas as pd
import pytest

from surveyml import Study, api
from surveyml.errors import Cancelled, InputError
from surveyml.runtime.workers import Workers
from surveyml.storage import journal
from tests.without_charts import without_charts  # noqa: F401


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Compares, cancelling after `stop_at` fits. Gives the results and how many fits it found done."""
    monkeypatch.setattr(journal, "MIN_TASK_SECONDS", 0)

    def run(data, stop_at=None, **options):
        counts = []

        def listen(stage, done, total):
            counts.extend([done] * (stage == "Fitting"))
            if stage == "Fitting" and done == stop_at:
                workers.cancel()

        workers = Workers(1, listen)
        study = Study(
            outcome="voted", predictors=["age", "trust", "region"], folds=3, out=tmp_path / "out", **options
        )
        return api.perform(study, data, workers), counts[0]

    return run


def test_a_stopped_run_resumes_to_the_same_results_and_tidies_up(people, run, tmp_path):
    whole, _ = run(people)
    before = (tmp_path / "out" / "results.json").read_bytes()
    with pytest.raises(Cancelled):
        run(people, stop_at=20)
    assert (tmp_path / "out" / "results.json").read_bytes() == before
    resumed, found = run(people, jobs=2)
    assert (found, resumed.summary) == (20, whole.summary)
    for name in whole.tables.keys() - {"timing"}:
        pd.testing.assert_frame_equal(resumed.tables[name], whole.tables[name], check_exact=True)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("change", ["one cell", "an option", "damage"])
def test_nothing_stale_comes_back(people, run, tmp_path, change):
    with pytest.raises(Cancelled):
        run(people, stop_at=3, models="forest")
    if change == "one cell":
        people.loc[0, "trust"] += 0.01
    if change == "damage":
        for file in (tmp_path / ".out.unfinished").iterdir():
            file.write_bytes(file.read_bytes()[:-1])
    assert run(people, models="forest", set={"forest.trees": 20} if change == "an option" else {})[1] == 0


@pytest.mark.parametrize(
    ("error", "stays"),
    [
        (InputError("No model."), False),
        (KeyError(), False),
        (InputError("Full.", "out"), True),
        (Cancelled(), True),
    ],
)
def test_the_journal_stays_only_for_a_run_that_can_go_on(tmp_path, error, stays):
    with pytest.raises(type(error)), journal.Journal(tmp_path / "out") as kept:
        kept.stage(journal._digest, None, [0]).keep(0, np.zeros(3), 1)
        raise error
    assert kept.folder.exists() == stays


def test_a_mistyped_command_leaves_a_stopped_run_its_work(people, run):
    with pytest.raises(Cancelled):
        run(people, stop_at=3, models="forest")
    with pytest.raises(InputError):
        run(people, models="forrest")
    assert run(people, models="forest")[1] == 3


def test_large_quick_outputs_are_not_kept_and_the_journal_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "MAX_JOURNAL_BYTES", 5e6)
    stage = journal.Journal(tmp_path / "out").stage(journal._digest, None, range(5))
    for index, seconds in enumerate([1, 60, 60, 60, 60]):
        stage.keep(index, np.zeros(250_000), seconds)
    assert [stage.file(index).exists() for index in range(5)] == [False, True, True, False, False]
