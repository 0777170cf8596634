"""Under weights, strata and clusters, models are ranked by the design-based AIC or BIC."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import surveyml
from surveyml.sections.subsets.search import searching
from surveyml.sections.subsets.search.selection import SearchSetup
from surveyml.study import Study
from tests.sections.subsets.brute import columns, survey

R = Path(__file__).parents[2] / "r"
TERMS = ["age", "trust", "female", "region", "income"]


ANSWERS = json.loads((R / "select_designs.json").read_text())


def with_replicates(frame):
    """A delete-one jackknife of twenty groups."""
    groups = np.arange(1, len(frame) + 1) % 20
    return frame.assign(**{f"rep{at}": frame["weight"] * (groups != at) * 20 / 19 for at in range(20)})


@pytest.mark.parametrize("search", ["all", "bound"])
@pytest.mark.parametrize(
    ("answer", "name"),
    [(each, name) for each in ANSWERS for name in ("aic", "bic", "linear_bic") if each[name]],
)
def test_models_have_the_criteria_of_rs_survey_package(answer, name, search):
    frame = pd.read_csv(R / "regression_sample.csv").dropna(subset=["voted", "score", *TERMS])
    frame = with_replicates(frame) if "replicates" in answer["options"] else frame
    outcome, criterion = "score" if name == "linear_bic" else "voted", name[-3:]
    options = {"criterion": criterion, "search": search, "checks": "none", "top": 11, "folds": 2}
    result = surveyml.select(frame, outcome, TERMS, **options, **answer["options"])
    listed, wanted = (
        result.tables["subsets"].query("size > 0").head(10),
        pd.Series(answer[name]).nsmallest(10),
    )
    assert result.summary["exact"] and listed["aicc"].isna().all()
    assert [" ".join(terms) for terms in listed["terms"]] == list(wanted.index)
    np.testing.assert_allclose(listed[criterion], wanted, atol=1e-6, rtol=0)


def sampled(seed, logistic):
    """Eleven weak candidates, with common or rare events, under one of several designs."""
    random = np.random.default_rng(seed)
    rows, count = 500, [25, 60, 120][seed % 3]
    school = random.integers(count, size=rows)
    x = random.normal(size=(rows, 9)) + random.normal(size=(count, 9))[school] * random.choice([0, 1], 9)
    noisy = (
        x @ random.normal(size=9) * 0.15
        + 0.7 * random.normal(size=count)[school]
        + random.logistic(size=rows)
    )
    frame = pd.DataFrame(x).add_prefix("x").assign(region=random.choice(list("abc"), rows), school=school)
    frame["y"] = 1 * (noisy > [0, 2.5][seed // 5 % 2]) if logistic else noisy * 1000
    frame["weight"], frame["stratum"] = (
        random.gamma(3, size=rows),
        np.maximum(school // 4, school < 1) - (school < 1),
    )
    options = [
        {},
        {"cluster": "school"},
        {"cluster": "school", "strata": "stratum"},
        {"replicates": "rep*", "replicate_method": "jk1"},
        {"cluster": "school", "keep": "x0", "max_size": 5},
    ][seed % 5]
    terms = [*frame.columns[:10], "x1:x2"]
    frame = with_replicates(frame) if "replicates" in options else frame
    return frame, {"predictors": terms, "weights": "weight", "unrelated": "school"} | options


def searched(frame, **options):
    if "cluster" in options:
        del options["unrelated"]
    spec = SearchSetup.of(Study("select", outcome="y", checks="none", **options), frame).spec
    found = searching.search(spec)
    return found, spec.criterion.values(spec.data.problem, found.listed)


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize(
    ("seed", "criterion"), [*product(range(10), ["aic"]), *product(range(3, 8), ["bic"])]
)
def test_the_bounds_lose_no_model_that_fitting_every_one_finds(seed, criterion, logistic, monkeypatch):
    monkeypatch.setattr(searching, "_promising", lambda request, pool: pool.take(np.arange(0)))
    monkeypatch.setattr(searching.Branching, "_climb", lambda *_: None)
    frame, options = sampled(seed, logistic)
    (every, wanted), (bound, found) = (
        searched(frame, criterion=criterion, search=how, top=60, **options) for how in ("all", "bound")
    )
    assert bound.exact and bound.listed.keys == every.listed.keys
    np.testing.assert_allclose(found, wanted, atol=1e-6, rtol=0)


@pytest.mark.parametrize("seed", range(4))
def test_the_kernels_variance_is_the_designs_in_a_subpopulation_with_lonely_units(seed):
    frame, options = sampled(seed, False)
    del options["unrelated"]
    frame.loc[frame["school"] == 7, "stratum"] = 99
    study = Study("select", outcome="y", where="x0 > 0.3", **options)
    data = SearchSetup.of(study, frame.drop(columns=[] if "cluster" in options else "school")).spec.data
    form, scores = data.scored_problem.design, data.rows.outcome
    totals = np.bincount(form.units[: len(scores)].astype(int), scores)
    runs = zip(form.firsts, np.split(form.values, form.starts[1:-1]), strict=True)
    contrasts = np.array([totals[first : first + len(values)] @ values for first, values in runs])
    variance = form.diagonal @ totals**2 + form.signs @ contrasts**2
    assert variance == pytest.approx(data.rows.design.standard_error(scores) ** 2)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_thirty_candidates_are_proved_from_a_sliver_of_the_models(criterion):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1000, 30))).add_prefix("x")
    frame["y"] = 1 * (frame.iloc[:, :8].sum(axis=1) * 0.4 + random.logistic(size=1000) > 0)
    design = {"weights": random.gamma(4, size=1000), "cluster": np.arange(1000) // 8}
    summary = surveyml.select(
        frame, "y", criterion=criterion, top=3, checks="none", folds=2, **design
    ).summary
    assert summary["exact"] and summary["fitted"] < 3000
    assert f"design-based {criterion.upper()}" in summary["text"]


def test_a_ranking_is_proved_with_few_events_and_few_clusters():
    random = np.random.default_rng(0)
    frame, school = pd.DataFrame(random.normal(size=(1000, 18))).add_prefix("x"), np.arange(1000) // 25
    index = frame.iloc[:, :6].sum(axis=1) * 0.4 + 0.5 * random.normal(size=40)[school] - 2.5
    frame = frame.assign(y=1 * (index + random.logistic(size=1000) > 0), school=school)
    found, _ = searched(frame, cluster="school", search="bound", top=3, unrelated=None)
    assert found.exact and found.fitted < 600


@pytest.mark.parametrize("options", [{}, {"criterion": "bic"}, {"criterion": "accuracy", "top": 32}])
@pytest.mark.parametrize("design", [{"unrelated": "school"}, {"weights": "wt", "cluster": "school"}])
def test_the_best_models_delta_is_exactly_zero(design, options):
    terms = ["a", "b", "c", "d", "region"]
    result = surveyml.select(clustered(True), "y", terms, checks="none", folds=2, **design, **options)
    assert result.summary["complete"] and result.tables["subsets"]["delta"].min() == 0
    assert result.refine(include=["c"]).tables["subsets"]["delta"].min() == 0


def test_the_bic_does_not_depend_on_the_outcomes_units():
    frame, options = (
        clustered(False),
        {"weights": "wt", "cluster": "school", "criterion": "bic", "checks": "none"},
    )
    one, other = (
        surveyml.select(frame.assign(y=frame["y"] * unit), "y", ["a", "b", "c", "d"], **options).tables[
            "subsets"
        ]
        for unit in (1, 10_000)
    )
    assert list(one["terms"]) == list(other["terms"])
    np.testing.assert_allclose(one["delta"], other["delta"], atol=1e-6)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_the_checks_and_requirements_run_under_replicate_weights(criterion):
    frame = with_replicates(survey(1, rows=500, strength=2).assign(weight=np.linspace(1, 3, 500)))
    design = {"weights": "weight", "replicates": "rep*", "replicate_method": "jk1"}
    options = {
        "criterion": criterion,
        "require": ["significant", "above_chance"],
        "search": "bound",
        "folds": 3,
    }
    result = surveyml.select(frame, "y", ["a", "b", "c"], **design, **options)
    assert result.summary["terms"] == ["a", "b"] and result.summary["predicts"] and result.summary["stable"]
    assert result.tables["subsets"]["above_chance"].all() and result.summary["held_out_r2"] > 0.2


def test_the_bic_is_refused_where_the_design_cannot_test_the_full_model():
    frame = clustered(True).assign(school=np.arange(240) // 30)
    with pytest.raises(surveyml.InputError, match="10 coefficients are too many for the design's 7 degrees"):
        surveyml.select(frame, "y", weights="wt", cluster="school", criterion="bic")


def clustered(logistic):
    random = np.random.default_rng(5)
    return survey(5, logistic=logistic, rows=240).assign(
        wt=random.gamma(3, size=240), school=np.arange(240) // 8
    )


def test_a_linear_model_is_charged_the_trace_of_its_clustered_covariance():
    frame = clustered(False)
    result = surveyml.select(
        frame, "y", ["a", "b", "c", "region"], weights="wt", cluster="school", checks="none"
    )
    weights = frame["wt"] / frame["wt"].mean()
    for row in result.tables["subsets"].head(4).itertuples():
        matrix = np.column_stack([np.ones(240), *(columns(frame, term) for term in row.terms)])
        options = {"groups": frame["school"], "use_correction": False}
        model = sm.WLS(frame["y"].to_numpy(), matrix, weights.to_numpy()).fit(
            cov_type="cluster", cov_kwds=options
        )
        plain, robust = model.normalized_cov_params * model.ssr / 240, model.cov_params() * 30 / 29
        trace = np.trace(np.linalg.solve(plain[1:, 1:], robust[1:, 1:]))
        assert row.aic == pytest.approx(240 * (np.log(2 * np.pi * model.ssr / 240) + 1) + 2 * trace, abs=1e-6)


def test_multiplying_the_weights_changes_nothing():
    frame = clustered(True)
    one, other = (
        surveyml.select(
            frame.assign(wt=frame["wt"] * factor), "y", ["a", "b", "c"], weights="wt", cluster="school"
        )
        for factor in (1, 1000)
    )
    assert one.summary["text"] == other.summary["text"]
    pd.testing.assert_frame_equal(one.tables["subsets"], other.tables["subsets"])


def test_a_ranking_that_is_not_proved_is_not_called_exact(monkeypatch):
    monkeypatch.setattr(searching, "DESIGN_WORK", 1.0)
    monkeypatch.setattr(searching, "_FIRST_LOOK", 1e6)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 19))).add_prefix("x").assign(wt=random.gamma(3, size=200))
    result = surveyml.select(frame, "x0", weights="wt", search="bound", checks="none")
    assert not result.summary["exact"] and "not_exact" in set(result.tables["notes"]["code"])


def test_a_criterion_that_counts_rows_is_refused():
    with pytest.raises(surveyml.InputError, match="does not hold under weights"):
        surveyml.select(clustered(True), "y", ["a", "b"], weights="wt", criterion="aicc")
