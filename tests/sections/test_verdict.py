import numpy as np
import pytest
from scipy import stats

import surveyml
from benchmarks.verdict_simulation import BEND, draw, simulate
from surveyml.errors import FitError
from surveyml.models import elastic_net
from surveyml.sections.verdict.paper import comparison_method
from surveyml.validation.gains import Gain, best_of, verdict_on

X = ["age", "trust", "region"]


def test_the_gain_and_its_interval_follow_the_stated_formula(people):
    results = surveyml.compare(
        people, "score", X, weights="wt", cluster="school", strata="area", models="forest", importance="none"
    )
    y, w = people.score, people.wt / people.wt.mean()
    base, forest = (results.live["fits"][name].held_out[:, 0] for name in ("regression", "forest"))
    d, z = (y - base) ** 2 - (y - forest) ** 2, (y - np.average(y, weights=w)) ** 2
    gain = (w * d).mean() / (w * z).mean()
    totals = (w * (d - gain * z) / (w * z).sum()).groupby([people.area, people.school]).sum()
    reach = stats.t.ppf(1 - 0.025 / 4, 40 - 4) * np.sqrt((totals.groupby("area").var() * 10).sum())
    found = [results.summary[name] for name in ("gain", "low", "high")]
    assert found == pytest.approx([gain, gain - reach, gain + 1.2 * reach], abs=1e-12)
    r2 = results.tables["scores"].query("part == 'cv' and metric == 'r2'").set_index("model").value
    assert gain == pytest.approx(r2.forest - r2.regression)


def test_the_best_challenger_takes_the_largest_of_each_end():
    assert best_of({"a": Gain(0.02, -0.01, 0.03), "b": Gain(0.01, 0.0, 0.05)}) == ("a", Gain(0.02, 0.0, 0.05))


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.001, 0.005, "ml_better"), (-0.02, 0.009, "no_meaningful_gain"), (-0.001, 0.02, "inconclusive")],
)
def test_the_verdict_follows_the_interval(low, high, verdict):
    assert verdict_on(Gain((low + high) / 2, low, high), 0.01) == verdict


def test_a_small_simulation_keeps_its_error_rates():
    null = [simulate(scenario, 300, 0, 4) for scenario in BEND]
    real = [simulate(scenario, 1000, 1.3 * bend, 1) for scenario, bend in BEND.items()]
    assert np.mean([cell.better for cell in null]) <= 0.05
    assert np.concatenate([cell.covered for cell in null + real]).mean() >= 0.93
    assert np.mean([cell.better for cell in real]) >= 0.8


def test_copied_records_do_not_make_a_forest_look_better():
    data = draw("plain", 200, 0, np.random.default_rng(0)).drop(columns="truth")
    results = surveyml.compare(data.loc[data.index.repeat(3)], "y", models="forest", importance="none")
    assert results.summary["verdict"] != "ml_better"
    assert "repeated_records" in set(results.tables["notes"].code)


def test_a_model_that_fails_keeps_its_row_and_its_reason(people, monkeypatch, tmp_path):
    def fail(training, grid):
        raise FitError("it did not converge")

    monkeypatch.setattr(
        elastic_net, "LEARNERS", (type(elastic_net.LEARNERS[0])("elastic_net", "elastic net", fail),)
    )
    results = surveyml.compare(people, "voted", X, models=["elastic_net", "forest"], folds=3, out=tmp_path)
    gains = results.tables["gains"].set_index("model")
    assert np.isnan(gains.gain.elastic_net)
    assert gains.reason.elastic_net == "it did not converge"
    assert results.summary["best"] == "forest"
    assert "it did not converge" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_category_seen_in_one_fold_is_named(people):
    people.loc[5, "region"] = "Islands"
    results = surveyml.compare(people, "voted", X, folds=3)
    assert "'Islands' (1 row)" in results.tables["notes"].set_index("code").text.unseen_category
    assert results.tables["gains"].gain.notna().all()


def test_a_repeated_header_row_is_not_reported_as_repeated_records(people, tmp_path):
    header, *lines = people.to_csv(index=False).splitlines()
    (file := tmp_path / "joined.csv").write_text("\n".join([header, *lines[:100], header, *lines[100:]]))
    result = surveyml.compare(file, "score", ["age", "trust"], models=["elastic_net"], importance="none")
    assert "repeated_header" in set(result.tables["notes"]["code"])
    assert "repeated records" not in " ".join(comparison_method(result))
