"""The search checks itself: against chance, over bootstrap samples and on rows that it never saw."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import surveyml
from surveyml.sample.sample import Rows
from surveyml.sections.subsets.checks import null_test as null_module
from surveyml.sections.subsets.checks.repeating import draw_groups
from surveyml.sections.subsets.search.data import SearchData
from surveyml.sections.subsets.search.selection import SearchSetup
from surveyml.sections.subsets.search.spec import SearchSpec
from surveyml.solvers.subsets.work import Deadline
from surveyml.stats.design import Design
from surveyml.stats.folds import deal_folds
from surveyml.study import Study
from tests.sections.subsets.brute import columns, every_model, fit, survey

NAMES = list("abcdef")


def noise(seed, *, clustered=False, control=False):
    random = np.random.default_rng(seed)
    school, strong = np.arange(240) // 8, random.normal(size=240)
    x = (
        random.normal(size=(240, 6))
        + clustered * random.normal(size=(30, 6))[school]
        + control * strong[:, None]
    )
    index = (
        clustered * 1.5 * random.normal(size=30)[school] + control * 2 * strong + random.logistic(size=240)
    )
    return pd.DataFrame(x, columns=NAMES).assign(y=(index > 0).astype(int), school=school, strong=strong)


@pytest.mark.parametrize(
    ("shape", "options", "method"),
    [
        ({}, {}, "permutation"),
        ({"clustered": True}, {"cluster": "school"}, "sign_flip"),
        ({"control": True}, {"keep": "strong"}, "sign_flip"),
    ],
)
def test_p_values_are_spread_evenly_where_nothing_predicts(shape, options, method, monkeypatch):
    monkeypatch.setattr(null_module, "RESAMPLES", 19)
    study = Study("select", outcome="y", predictors=NAMES, **options)
    sample = SearchSetup.of(study, noise(0, **shape)).sample
    names, tests = [column.name for column in sample.schema.predictors], []
    for frame in (noise(seed, **shape) for seed in range(120)):
        rows = replace(sample.rows, values=frame[names].to_numpy(), outcome=frame["y"].to_numpy(float))
        tests.append(null_module.null_test(SearchSpec.on(sample.study, sample.schema, rows)))
    p = np.array([test.p for test in tests])
    assert {test.method for test in tests} == {method}
    assert np.mean(p <= 0.05) < 0.11 and 0.35 < np.mean(p <= 0.5) < 0.65


def wide_noise(seed, rows, count):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, count))).add_prefix("x").assign(y=random.normal(size=rows))


def test_the_best_pair_among_wide_noise_has_the_p_value_of_permuting_by_hand():
    frame, random = wide_noise(0, 50, 200), np.random.default_rng(1)
    x = frame.drop(columns="y").to_numpy()
    overlap = np.corrcoef(x.T) - np.eye(200)

    def best_pair(y):
        r = np.corrcoef(x.T, y)[-1, :-1]
        return np.triu((r**2 + r[:, None] ** 2 - 2 * overlap * np.outer(r, r)) / (1 - overlap**2), 1).max()

    by_hand = np.mean(
        [best_pair(random.permutation(frame["y"])) >= best_pair(frame["y"]) for _ in range(200)]
    )
    study = Study("select", outcome="y", predictors="x*", max_size=2)
    assert null_module.null_test(SearchSetup.of(study, frame).spec).p == pytest.approx(by_hand, abs=0.2)


@pytest.mark.parametrize(
    ("rows", "count", "options", "work"),
    [(30, 45, {"max_size": 3}, 2e6), (90, 40, {}, 1.3e5), (90, 40, {"time_limit": 1}, 0)],
    ids=["wide", "cut short", "out of time"],
)
def test_the_test_keeps_its_size_whatever_its_effort(rows, count, options, work, monkeypatch):
    monkeypatch.setattr(null_module, "RESAMPLES", 19)
    monkeypatch.setattr(null_module, "_SEARCH_WORK", work or 2e6)
    study, deadline = (
        Study("select", outcome="y", predictors="x*", **options),
        Deadline(np.inf if work else 0),
    )
    spec, random = SearchSetup.of(study, wide_noise(0, rows, count)).spec, np.random.default_rng(0)

    def p_value(seed):
        data = spec.data
        noise = SearchData.of(
            data.candidates, data.family, replace(data.rows, outcome=random.normal(size=rows))
        )
        return null_module.null_test(replace(spec, data=noise, study=replace(study, seed=seed)), deadline).p

    p = np.array(list(map(p_value, range(120))))
    assert np.mean(p <= 0.05) < 0.11 and 0.35 < np.mean(p <= 0.5) < 0.65


def test_an_interaction_without_main_effects_is_found_by_forward_selection_alone():
    frame = wide_noise(0, 200, 8).assign(y=lambda f: f["y"] + f["x2"] * f["x5"])
    spec = SearchSetup.of(Study("select", outcome="y", predictors="x*", interactions=True), frame).spec
    test = null_module.null_test(spec, Deadline(0))
    assert (test.resamples, test.p) == (99, 0.01)


def test_once_the_time_is_up_the_checks_stop_and_say_so():
    result = surveyml.select(survey(0, rows=300, strength=2), "y", time_limit=1e-6)
    assert result.summary["null_resamples"] == 99 and result.summary["predicts"]
    assert result.summary["stable"] is None and "held_out_r2" not in result.summary
    assert {"a", "b"} <= set(result.summary["terms"])
    assert list(result.tables["notes"]["code"]).count("checks_skipped") == 2


def test_a_clear_cut_choice_predicts_and_is_stable(monkeypatch):
    monkeypatch.undo()
    result = surveyml.select(
        survey(0, rows=600, strength=2), "y", ["a", "b", "c", "d", "owner"], criterion="bic"
    )
    summary = result.summary
    assert summary["terms"] == ["a", "b"] and summary["predicts"] and summary["stable"]
    assert (summary["null_resamples"], summary["bootstraps"]) == (999, 200)
    assert "threshold is 0.05" in summary["text"] and "at least 90%" in summary["text"]


def test_a_choice_among_noise_neither_predicts_nor_is_stable():
    summary = surveyml.select(noise(0), "y", NAMES).summary
    assert summary["terms"] and summary["predicts"] is False and summary["stable"] is False
    assert summary["held_out_r2"] < 0 < summary["apparent_r2"]


def test_each_fold_runs_its_own_search():
    frame, terms = survey(1, logistic=False, strength=0.4), ["a", "b", "c", "region"]
    y, held_out = frame["y"].to_numpy(), np.empty(len(frame))
    folds = deal_folds(y, np.arange(len(y)), np.zeros(len(y), int), 4, 1)
    for fold in range(4):
        best = every_model(frame[folds != fold], terms).nsmallest(1, "aic").iloc[0]
        matrix = np.column_stack([np.ones(len(y)), *(columns(frame, term) for term in best["order"])])
        held_out[folds == fold] = best["model"].predict(matrix[folds == fold])
    assert surveyml.select(frame, "y", terms, folds=4).summary["held_out_r2"] == pytest.approx(
        r2_score(y, held_out)
    )


def test_the_test_rows_decide_nothing_but_their_own_score():
    frame = survey(2, rows=300, logistic=False).assign(part=["train", "train", "test"] * 100)
    frame.loc[::17, "a"] = np.nan
    is_test = frame["part"] == "test"
    scrambled = frame.assign(
        y=frame["y"].mask(is_test, -frame["y"]), a=frame["a"].mask(is_test, frame["a"] + 3)
    )
    one, other = (
        surveyml.select(each, "y", ["a", "b", "c"], split="part", missing="median")
        for each in (frame, scrambled)
    )
    for table in ("subsets", "coefficients", "terms"):
        pd.testing.assert_frame_equal(one.tables[table], other.tables[table])
    filled = frame.fillna({"a": one.pipelines["selected"].filling.typical[0]})
    model = fit(filled[~is_test], one.summary["terms"])
    predicted = model.predict(np.column_stack([np.ones(100), filled.loc[is_test, one.summary["terms"]]]))
    assert one.summary["held_out_r2"] == pytest.approx(r2_score(frame["y"][is_test], predicted))
    np.testing.assert_allclose(one.predict(frame[is_test])["prediction"], predicted)


def test_the_winners_estimates_are_pooled_where_cells_were_filled():
    random = np.random.default_rng(0)
    a, b = random.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 1500).T
    frame = pd.DataFrame({"a": np.where(random.random(1500) < 0.4, np.nan, a), "b": b})
    frame["y"] = a + 0.5 * b + random.normal(size=1500)
    found = (
        surveyml.select(frame, "y", missing="median", checks="none").tables["coefficients"].set_index("term")
    )
    assert found.loc[["a", "b"], "estimate"].tolist() == pytest.approx([1, 0.5], abs=0.12)


def test_where_the_kept_model_wins_every_resample_does_as_well():
    frame = survey(0, logistic=False, strength=0.2).assign(school=np.arange(150) // 5)
    assert surveyml.select(frame, "y", ["a", "b"], cluster="school").summary["null_p"] == 1


def test_a_tiny_outcome_is_tested_like_any_other():
    frame = survey(0, logistic=False, strength=0.4).assign(school=np.arange(150) // 5)
    one, other = (
        surveyml.select(frame.assign(y=frame["y"] * unit), "y", ["a", "b"], cluster="school").summary[
            "null_p"
        ]
        for unit in (1, 1e-13)
    )
    assert one == other


def test_results_do_not_depend_on_the_threads():
    one, other = (surveyml.select(survey(3), "y", jobs=jobs) for jobs in (1, 3))
    assert one.summary == other.summary
    for name, table in one.tables.items():
        pd.testing.assert_frame_equal(table, other.tables[name], check_exact=True)


def test_the_bootstrap_draws_whole_clusters_within_strata():
    clusters, strata = np.arange(60) // 5, np.arange(60) // 20
    design = Design.of(60, strata, clusters)
    rows = Rows(np.zeros((60, 1)), np.zeros(60), np.ones(60), design, design, True)
    drawn, factors = draw_groups(rows, np.random.default_rng(0))
    counts = np.bincount(drawn, minlength=60).reshape(12, 5)
    assert (counts == counts[:, :1]).all() and counts[:, 0].reshape(3, 4).sum(axis=1).tolist() == [3, 3, 3]
    assert np.bincount(strata[drawn], factors) == pytest.approx([20, 20, 20])
