"""Both searches give the ranking and the figures of fitting every model with statsmodels."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, norm
from sklearn.metrics import r2_score, roc_auc_score
from statsmodels.stats.outliers_influence import variance_inflation_factor

import surveyml
from surveyml.stats.folds import deal_folds
from tests.sections.subsets.brute import columns, every_model, fit, sets, survey
from tests.support import shared

SIX = ["a", "b", "c", "owner", "region", "party"]
PAIRS = ["a", "owner", "region", "a:owner", "a:region", "owner:region"]
CASES = {
    "factors": ({}, SIX, {}),
    "linear": ({"logistic": False}, SIX, {}),
    "rare events": ({"rows": 400, "base": -4.5}, SIX, {}),
    "near separation": ({"rows": 90, "strength": 6}, SIX, {}),
    "forced terms": ({}, SIX[1:5], {"keep": ["a", "party"]}),
    "bounded size": ({}, SIX, {"max_size": 2}),
    "hierarchy": ({}, PAIRS, {}),
    "linear hierarchy": ({"logistic": False}, [*PAIRS, "b", "b^2"], {"max_size": 5}),
}


@cache
def brute_force(case, seed):
    shape, terms, options = CASES[case]
    frame = survey(seed, **shape)
    return frame, every_model(frame, terms, **options)


def select(frame, terms, **options):
    return surveyml.select(frame, "y", terms, **{"checks": "none", "jobs": 1, "folds": 3} | options)


@pytest.mark.parametrize("search", ["all", "bound"])
@pytest.mark.parametrize(("seed", "criterion"), [(0, "aic"), (0, "aicc"), (1, "bic")])
@pytest.mark.parametrize("case", CASES)
def test_the_ranking_and_the_best_of_each_size_are_those_of_brute_force(case, seed, criterion, search):
    frame, models = brute_force(case, seed)
    result = select(frame, CASES[case][1], criterion=criterion, search=search, **CASES[case][2])
    listed, best = result.tables["subsets"], models.sort_values(criterion)
    assert result.summary["exact"] and result.summary["space"] == len(models)
    # Completely separated models of one size tie, so each model is looked up by its terms.
    by_size, known = result.tables["best_by_size"], best.set_index("terms")
    for found, wanted in (
        (listed, best.head(10)),
        (by_size, best.drop_duplicates("size").sort_values("size")),
    ):
        assert len(set(sets(found))) == len(wanted)
        np.testing.assert_allclose(found[criterion], wanted[criterion], atol=1e-5, rtol=0)
        figures = ["aic", "aicc", "bic", "deviance"]
        np.testing.assert_allclose(found[figures], known.loc[sets(found), figures], atol=1e-5, rtol=0)
    assert by_size["proved"].all()


def test_interactions_adds_every_pair_under_hierarchy():
    frame, models = brute_force("hierarchy", 0)
    result = select(frame, PAIRS[:3], interactions=True)
    assert result.summary["space"] == len(models) == 18
    assert sets(result.tables["subsets"]) == sets(models.nsmallest(10, "aic"))


@pytest.mark.parametrize(("case", "criterion"), [("factors", "accuracy"), ("linear", "adjusted_r2")])
def test_ranking_by_a_score_puts_the_highest_first(case, criterion):
    frame, models = brute_force(case, 0)
    listed = select(frame, SIX, criterion=criterion).tables["subsets"]
    best = models.sort_values([criterion, "aic"], ascending=[False, True]).head(10)
    assert sets(listed) == sets(best)
    np.testing.assert_allclose(listed[criterion], best[criterion], atol=1e-9)


def test_a_listed_model_has_the_figures_of_its_own_fit():
    frame, models = brute_force("factors", 0)
    row, model = select(frame, SIX).tables["subsets"].iloc[0], models.nsmallest(1, "aic")["model"].item()
    y, p, n = frame["y"].to_numpy(), model.fittedvalues, len(frame)
    cox_snell = 1 - np.exp(2 * (model.llnull - model.llf) / n)
    tenths = pd.DataFrame({"y": y, "p": p}).groupby(pd.qcut(p, 10), observed=True)
    observed, expected = tenths["y"].sum(), tenths["p"].sum()
    statistic = ((observed - expected) ** 2 / (expected * (1 - expected / tenths.size()))).sum()
    wanted = {
        "mcfadden_r2": 1 - model.llf / model.llnull,
        "nagelkerke_r2": cox_snell / (1 - np.exp(2 * model.llnull / n)),
        "accuracy": np.mean((p >= 0.5) == y),
        "sensitivity": np.mean(p[y == 1] >= 0.5),
        "specificity": np.mean(p[y == 0] < 0.5),
        "auc": roc_auc_score(y, p),
        "hosmer_lemeshow_p": chi2.sf(statistic, 8),
    }
    assert row[list(wanted)].to_dict() == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("case", ["factors", "linear"])
def test_the_cross_validated_score_refits_the_model_in_each_fold(case):
    frame, _ = brute_force(case, 0)
    row, y = select(frame, SIX).tables["subsets"].iloc[1], frame["y"].to_numpy(float)
    folds, held_out = deal_folds(y, np.arange(len(y)), np.zeros(len(y), int), 3, 1), np.empty(len(y))
    matrix = np.column_stack([np.ones(len(y)), *(columns(frame, term) for term in row["terms"])])
    for fold in range(3):
        held_out[folds == fold] = fit(frame[folds != fold], row["terms"]).predict(matrix[folds == fold])
    assert row["cv_r2"] == pytest.approx(r2_score(y, held_out), abs=1e-6)


def test_the_pareto_front_covers_every_model():
    frame, models = brute_force("factors", 0)
    points = np.column_stack([models["deviance"], -models["accuracy"], models["size"]])
    front = [not ((points <= point).all(axis=1) & (points < point).any(axis=1)).any() for point in points]
    result = select(frame, SIX, top=64)
    listed = result.tables["subsets"]
    assert (
        set(sets(result.tables["pareto"])) == set(sets(models[front])) == set(sets(listed[listed["pareto"]]))
    )


@pytest.mark.parametrize("logistic", [True, False])
def test_weights_and_averaged_coefficients_cover_every_model(logistic):
    frame, terms = survey(2, logistic=logistic), ["a", "b", "c", "b^2", "a:b"]
    models = every_model(frame, terms)
    weights = np.exp(-(models["aic"] - models["aic"].min()) / 2)
    weights /= weights.sum()
    named = [
        pd.Series(m.params, ["Intercept", *order])
        for m, order in zip(models["model"], models["order"], strict=True)
    ]
    betas = pd.DataFrame(named)
    tables = select(frame, terms, top=3).tables
    np.testing.assert_allclose(tables["subsets"]["weight"], weights.nlargest(3), atol=1e-5)
    np.testing.assert_allclose(
        tables["terms"]["inclusion_weight"], weights @ betas[terms].notna().astype(float), atol=1e-5
    )
    averaged = tables["averaged_coefficients"].set_index("term")["estimate"]
    np.testing.assert_allclose(averaged, weights @ betas[averaged.index].fillna(0), rtol=2e-3, atol=1e-5)


def _passes(flag, frame, row):
    model, terms = row["model"], row["order"]
    if flag == "significant":
        return (model.pvalues[1:] < 0.05).all()
    if flag == "events":
        return min(frame["y"].sum(), (1 - frame["y"]).sum()) >= 10 * len(terms)
    if flag == "signs":
        return "a" not in terms or model.params[1 + terms.index("a")] < 0
    if flag == "above_chance":
        return row["accuracy"] > max(frame["y"].mean(), 1 - frame["y"].mean()) + 1e-9
    return all(variance_inflation_factor(model.model.exog, at + 1) < 10 for at in range(len(terms)))


@pytest.mark.parametrize("search", ["all", "bound"])
@pytest.mark.parametrize("flag", ["significant", "events", "signs", "above_chance", "no_collinearity"])
def test_a_required_flag_filters_the_whole_space(flag, search):
    frame, terms = survey(3, base=-2.2), ["a", "b", "c", "d", "twin"]
    frame["twin"] = frame["a"] + 0.2 * np.random.default_rng(0).normal(size=len(frame))
    models = every_model(frame, terms)
    passing = models[[_passes(flag, frame, row) for _, row in models.iterrows()]]
    listed = select(frame, terms, require=flag, signs={"a": "-"}, search=search).tables["subsets"]
    assert 0 < len(passing) < len(models)
    assert sets(listed) == sets(passing.nsmallest(10, "aic")) and listed[flag].all()


def test_the_full_models_corrected_tests_have_columns_of_their_own():
    frame, terms = survey(4, rows=300), ["a", "b", "c", "d", "region"]
    result = select(frame, terms, keep="b")
    full, winner = fit(frame, terms), fit(frame, result.summary["terms"])
    found = result.tables["coefficients"].set_index("term")
    assert found.loc["a", "estimate"] == pytest.approx(winner.params[1], rel=1e-6)
    assert found.loc["a", "full_model_p"] == pytest.approx(5 * full.pvalues[1], rel=1e-4)
    assert found.loc["b", "full_model_p"] == pytest.approx(full.pvalues[2], rel=1e-4)
    assert found.loc["a", "low"] < winner.conf_int()[1, 0]
    whole = full.wald_test(np.eye(7)[5:], scalar=True).pvalue
    assert result.tables["terms"].set_index("term").loc["region", "p"] == pytest.approx(
        min(4 * whole, 1), rel=1e-4
    )
    np.testing.assert_allclose(
        result.pipelines["selected"].predict(result.sample.rows.values)[:, 0], winner.fittedvalues, atol=1e-7
    )


def test_every_cell_of_a_coefficients_row_comes_from_the_chosen_model():
    frame = survey(4, rows=300).assign(twin=lambda f: f["a"] + np.random.default_rng(0).normal(size=300) / 20)
    result = select(frame, ["a", "twin", "b", "c", "d"], keep="d", criterion="bic")
    found, winner = result.tables["coefficients"], fit(frame, result.summary["terms"])
    comparisons = np.where(found["term"].isin(["Intercept", "d"]), 1, 4)
    np.testing.assert_allclose(found[["estimate", "se"]].T, [winner.params, winner.bse], rtol=1e-5)
    np.testing.assert_allclose(found["p"], np.minimum(winner.pvalues * comparisons, 1), rtol=1e-3)
    np.testing.assert_allclose(
        found["low"], winner.params - norm.isf(0.025 / comparisons) * winner.bse, rtol=1e-4
    )
    assert list(found["p"] < 0.05) == list(found["low"] * found["high"] > 0)
    assert found["p"][1] < 0.001 and found["full_model_p"][1] > 0.5


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_ruling_out_terms_that_cannot_be_significant_loses_no_model(seed, logistic):
    random = np.random.default_rng(seed)
    rows = [120, 900][seed % 2]
    x = random.standard_t(6, (rows, 10)) + [0, 0.6, 2][seed % 3] * random.normal(size=(rows, 1))
    noisy = x @ random.normal(size=10) * 4 / np.sqrt(rows) + random.logistic(size=rows)
    frame = pd.DataFrame(x).add_prefix("x").assign(region=random.choice(list("abc"), rows))
    frame["y"] = 1 * (noisy > [0, 1.5][seed // 4]) if logistic else noisy
    every, bound = (
        select(frame, [*frame.columns[:11], "x0:x1"], require="significant", search=how, top=15, folds=2)
        for how in ("all", "bound")
    )
    assert sets(bound.tables["subsets"]) == sets(every.tables["subsets"])


def test_a_term_that_another_builds_on_has_no_test_in_the_full_model():
    result = select(survey(0), ["b"], keep=["a", "a^2"])
    p = result.tables["coefficients"].set_index("term")["full_model_p"]
    assert np.isnan(p["a"]) and p["a^2"] == pytest.approx(
        fit(survey(0), ["a", "a^2", "b"]).pvalues[2], rel=1e-4
    )


@pytest.mark.parametrize("search", ["all", "bound"])
def test_saheart_by_bic(search):
    result = surveyml.select(
        shared("classic/SAheart.csv"), "chd", criterion="bic", search=search, checks="none"
    )
    listed = result.tables["subsets"]
    assert listed["terms"][0] == ["tobacco", "ldl", "famhist", "typea", "age"]
    assert listed["bic"].iloc[[0, 9]].tolist() == pytest.approx([512.4990, 520.1255], abs=5e-5)


def test_german_credit_by_aic():
    result = surveyml.select(shared("classic/german_credit.csv"), "class", checks="none", jobs=1)
    assert result.tables["subsets"]["aic"].iloc[[0, 9]].tolist() == pytest.approx(
        [982.4980, 983.0099], abs=5e-5
    )
    assert result.summary["exact"] and result.summary["fitted"] < result.summary["space"] / 100


@pytest.mark.parametrize(("file", "outcome", "exclude"), [("icu", "sta", []), ("bankruptcy", "D", ["NO"])])
def test_files_with_separation_finish_with_the_deviance_of_a_plain_fit(file, outcome, exclude):
    path = shared(f"classic/{file}.csv")
    result = surveyml.select(
        path, outcome, exclude=exclude, criterion="bic", search="bound", checks="none", jobs=1
    )
    frame = pd.read_csv(path).assign(y=result.sample.rows.outcome)
    assert result.summary["exact"]
    for row in result.tables["subsets"].itertuples():
        model = fit(frame, row.terms)
        assert row.deviance == pytest.approx(model.deviance, abs=1e-5)
        assert row.separated == (model.bse.max() > 1e3)
