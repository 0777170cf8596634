"""Every explanation, under each kind of outcome and design, from the data to the saved report."""

import numpy as np
import pandas as pd
import pytest

import surveyml
from benchmarks.accuracy.explanations import USEFUL, USELESS, survey
from surveyml.commands import document_of
from surveyml.render.blocks import Chart
from surveyml.render.pictures import svg
from surveyml.sections.importance.report import IMPORTANCE

pytestmark = pytest.mark.filterwarnings("error")

EVERYTHING = {"learning_curve": True, "reliability": {"line": 0.8}, "folds": 2, "jobs": 1}
EXPLAINED = ["importance", "marginal_effects", "effect_curves", "learning_curve", "simex", "error_importance"]


def data(rows=250):
    frame = survey("clustered", rows, np.random.default_rng(4))
    return frame.assign(event=np.where(frame.y > 1, "yes", "no"), band=np.digitize(frame.y, [0, 1]))


def method_of(result):
    (text,) = (each for each in document_of(result).sections if each.title == "Text for a paper")
    return " ".join(block.text for block in text.blocks)


def gists(result):
    return {section.title: section.gist for section in document_of(result).sections}


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("y", {"weights": "weight", "cluster": "cluster", "missing": "median", "draws": 2}),
        ("y", {"no_intercept": True, "missing": "svm", "draws": 2, "holdout": 0.3}),
        ("event", {"balance": "smote", "threshold": "tuned", "importance": "all"}),
        ("band", {"categorical": ["band"], "holdout": 0.3, "missing": "median", "draws": 2}),
        ("band", {"ordered": True, "weights": "weight"}),
    ],
)
def test_a_saved_run_reports_everything(outcome, options, tmp_path, monkeypatch):
    monkeypatch.setattr("surveyml.render.html.page", lambda _: "")  # Drawing is slow, and not tested here.
    frame = data()
    frame.loc[::9, "line"], frame.loc[::11, "group"] = np.nan, None
    models = ["tree", "regression_plus"]
    result = surveyml.compare(frame, outcome, [*USEFUL, "group"], models=models, **options, **EVERYTHING)
    assert result.tables["importance"].loss_change.notna().all()
    assert result.tables["marginal_effects"].estimate.notna().all()
    assert {"What matters", "Effects", "Learning curve", "Measurement error"} <= gists(result).keys()
    loaded = surveyml.load(result.save(tmp_path / "results"))
    assert gists(loaded) == gists(result)
    assert method_of(loaded) == method_of(result)
    assert "Cook & Stefanski, 1994" in method_of(loaded)


def test_threads_and_the_scale_of_the_weights_change_nothing():
    frame, options = (
        data(300).drop(columns="cluster"),
        EVERYTHING | {"models": ["forest"], "set": {"forest.trees": 20}, "weights": "weight"},
    )
    one = surveyml.compare(frame, "y", USEFUL + USELESS, **options)
    other = surveyml.compare(
        frame.assign(weight=4 * frame.weight), "y", USEFUL + USELESS, **options | {"jobs": 3}
    )
    assert set(one.tables["importance"].method) == {"refit", "permutation"}
    for name in EXPLAINED:
        pd.testing.assert_frame_equal(one.tables[name], other.tables[name], check_exact=True)


def test_the_lead_has_one_sentence_and_the_gists_tell_the_rest():
    result = surveyml.compare(
        data(1000).drop(columns="cluster"), "y", USEFUL + USELESS, models=["regression_plus"], **EVERYTHING
    )
    (lead,) = IMPORTANCE.lead(result)
    assert lead.text.count(".") == 1
    assert lead.text.startswith("The predictions of the stack rest most on")
    assert gists(result)["What matters"] == "to the flexible model alone: curve and moderator"
    assert gists(result)["Effects"].startswith("curve bends")
    assert document_of(result).sections[1].blocks[-1].title == "moderator × line"
    assert gists(result)["Measurement error"].endswith("the verdict holds with more error")


def test_without_importance_the_regression_keeps_its_marginal_effects():
    result = surveyml.compare(data(100), "y", USEFUL, models=["regression"], importance="none")
    assert "importance" not in result.tables
    assert set(result.tables["marginal_effects"].variable) == set(USEFUL)


@pytest.mark.parametrize("outcome", ["y", "event", "band"])
def test_an_svm_is_drawn_on_two_predictors_with_their_own_words(outcome):
    frame = data(150).replace({"group": {"a": "<i>'a'.b"}})
    options = {"categorical": ["band"]} if outcome == "band" else {}
    result = surveyml.compare(frame, outcome, ["line", "group"], models=["svm_rbf"], folds=2, **options)
    (section,) = (section for section in document_of(result).sections if section.title == "Inside the SVM")
    (chart,) = section.blocks
    assert isinstance(chart, Chart)
    assert "&lt;i&gt;'a'.b" in svg(chart)
    vectors = len(result.pipelines["svm_rbf"].model.form.vectors)
    assert result.tables["svm_planes"].supports.item() == pytest.approx(vectors, abs=2)
