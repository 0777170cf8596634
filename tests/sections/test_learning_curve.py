import numpy as np
import pytest

import surveyml
from benchmarks.accuracy.explanations import USEFUL, survey
from surveyml.sections.learning_curve import subsamples as learning_curve

OPTIONS = {"learning_curve": True, "importance": "none", "folds": 3}


def test_errors_close_in_and_end_at_the_comparison():
    data = survey("numeric", 900, np.random.default_rng(0))
    result = surveyml.compare(data, "y", USEFUL, models=["forest"], set={"forest.trees": 50}, **OPTIONS)
    curve = result.tables["learning_curve"].query("model == 'forest'")
    assert list(curve.rows) == [75, 150, 300, 600]
    assert (np.diff(curve.held_out_loss) < 0).all()
    assert (curve.training_loss < curve.held_out_loss).all()
    whole = curve.iloc[-1]
    stack = result.tables["learning_curve"].query("model == 'stack'").iloc[-1]
    assert whole.gain == result.tables["gains"].set_index("model").gain.forest
    assert [stack.gain, stack.low, stack.verdict] == [
        result.summary[name] for name in ("gain", "low", "verdict")
    ]
    assert whole.growth == pytest.approx(whole.gain - curve.gain.iloc[-2])


def test_samples_are_whole_clusters_from_the_training_rows(people, monkeypatch):
    seen, fit = [], learning_curve.fit_pipeline
    monkeypatch.setattr(
        learning_curve, "fit_pipeline", lambda *given: seen.append(given[1].rows.groups) or fit(*given)
    )
    result = surveyml.compare(
        people, "score", ["age"], models=["regression"], cluster="school", holdout=0.2, **OPTIONS
    )
    plan = result.live["plan"]
    assert sorted(map(len, seen)) == [24, 48, 96]
    for groups in seen:
        assert set(np.unique(groups, return_counts=True)[1]) == {6}
        assert not np.isin(groups, plan.rows.groups[plan.final.test]).any()


def test_sizes_too_small_to_fit_are_left_out_and_noted(people):
    result = surveyml.compare(people[:90], "voted", ["age", "trust"], models=["tree"], **OPTIONS)
    assert set(result.tables["learning_curve"].share) == {0.5, 1}
    assert "learning_curve_gaps" in set(result.tables["notes"].code)
