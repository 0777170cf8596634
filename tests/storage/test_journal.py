import pandas as pd
import pytest

from surveyml import Study, api
from surveyml.errors import Cancelled
from surveyml.runtime.workers import Workers
from surveyml.storage import journal


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Compares, cancelling after `stop_at` fits. Gives the results and how many fits it found done."""
    monkeypatch.setattr(journal, "WORTH_KEEPING", 0)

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
