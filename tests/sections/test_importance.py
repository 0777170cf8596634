from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

import surveyml
from benchmarks.accuracy.explanations import USEFUL, USELESS, called_useful, survey
from surveyml.errors import FitError
from surveyml.language.terms import parse_term
from surveyml.models.regression import fit_regression
from surveyml.sections.importance import drop_one as importance
from surveyml.sections.importance.budget import method_for
from surveyml.sections.importance.compute import importance_findings
from surveyml.sections.importance.permutation import permuted
from surveyml.sections.importance.reduced import reduced_predictions
from tests.support import training

X = ["age", "trust", "region"]


def table(result, model="regression"):
    return result.tables["importance"].query("model == @model").set_index("variable")


@pytest.fixture(scope="module")
def curved():
    data = survey("numeric", 700, np.random.default_rng(1))
    return surveyml.compare(
        data, "y", USEFUL + USELESS, models=["regression_plus", "forest"], folds=3, jobs=1
    )


@pytest.mark.parametrize("outcome", ["score", "event"])
def test_loss_change_and_rvi_match_refits_by_statsmodels(people, outcome):
    people["event"] = (people.voted == "Yes") * 1
    result = surveyml.compare(people, outcome, [*X, "age^2", "trust:region"], models=["regression"], folds=4)
    fitter = smf.ols if outcome == "score" else smf.logit

    def loss(terms):
        errors = [
            people[outcome][s.test]
            - fitter(f"{outcome} ~ {terms}", people[~s.test]).fit(disp=0).predict(people[s.test])
            for s in result.live["plan"].splits
        ]
        return np.mean(np.concatenate(errors) ** 2)

    without = {
        "age": "trust * region",
        "region": "age + I(age**2) + trust",
        "trust": "age + I(age**2) + region",
    }
    changes = pd.Series({name: loss(terms) for name, terms in without.items()})
    changes -= loss("age + I(age**2) + trust * region")
    ours = table(result).loc[changes.index]
    np.testing.assert_allclose(ours.loss_change, changes, atol=1e-7)
    np.testing.assert_allclose(ours.rvi, changes.abs() / changes.abs().sum(), atol=1e-6)
    np.testing.assert_allclose(ours.low, ours.r2_low * people[outcome].var(ddof=0))
    assert ((ours.low < ours.loss_change) & (ours.loss_change < ours.high)).all()


@settings(max_examples=20)
@given(st.sampled_from([0, 2, 3, -3]), st.integers(0, 999), st.booleans(), st.booleans())
def test_the_short_cut_equals_a_fit_from_scratch(classes, seed, weighted, repeated):
    data = training(classes=abs(classes), seed=seed, weighted=weighted)
    schema, rows = data.schema, data.rows
    if classes < 0:
        schema = replace(schema, outcome=replace(schema.outcome, kind="ordered"))
    if repeated:
        rows.values[:, 2] = rows.values[:, 1] + 2 * rows.values[:, 3]
    terms = [*schema.terms, *(parse_term(word, "abcde") for word in ("a:e", "spline(b)"))]
    quick = reduced_predictions(fit_regression(schema, rows, terms), rows.values)
    for name, predictions in zip("abcde", quick, strict=True):
        if predictions is not None:
            slow = fit_regression(schema, rows, [term for term in terms if name not in term.variables])
            np.testing.assert_allclose(predictions, slow.model.predict(rows.values), atol=1e-5)
    assert classes or [each is None for each in quick] == [False, repeated, repeated, False, False]


def test_a_variable_with_a_copy_is_worth_nothing(people):
    result = surveyml.compare(
        people.assign(twice=2 * people.trust), "score", [*X, "twice"], models=["regression"]
    )
    assert np.allclose(table(result).loss_change[["trust", "twice"]], 0, atol=1e-10)
    assert not table(result).useful[["trust", "twice"]].any()


@pytest.mark.parametrize("outcome", ["score", "voted"])
def test_a_lone_variable_is_worth_the_whole_fit(people, outcome):
    result = surveyml.compare(people, outcome, ["trust"], models=["tree"], importance="all", folds=4)
    fit = result.tables["models"].set_index("model").held_out_r2
    for model in ("regression", "tree"):
        assert table(result, model).r2_change["trust"] == pytest.approx(fit[model], abs=0.005)


def test_curves_and_interactions_matter_to_the_flexible_model_alone(curved):
    assert curved.summary["best"] == "regression_plus"
    assert set(table(curved, "regression_plus").query("flexible_only").index) == {"curve", "moderator"}
    assert set(curved.tables["importance"].model) == {"regression", "regression_plus", "stack"}


def test_permutation_is_on_the_scale_of_a_refit(curved):
    plan, fits = curved.live["plan"], curved.live["fits"]
    refit, permutation = (
        pd.DataFrame(
            importance_findings(plan, fits, {"regression": "refit", "regression_plus": m}).tables[
                "importance"
            ]
        )
        for m in ("refit", "permutation")
    )
    np.testing.assert_allclose(permutation.r2_change, refit.r2_change, atol=0.03)
    assert refit.useful.sum() == permutation.useful.sum() == 4


def test_useless_correlates_are_seldom_called_useful():
    measured = (("regression", "refit"), ("regression_plus", "refit"), ("elastic_net", "permutation"))
    shares = sum(called_useful("clustered", 1000, seed, measured) * 1 for seed in range(5)) / 5
    assert shares[USELESS].mean(axis=1).max() <= 0.05
    assert shares["line"].min() == 1


@given(st.lists(st.integers(2, 9), min_size=1, max_size=6), st.integers(0, 999))
def test_a_permutation_moves_every_value_within_its_band(sizes, seed):
    random = np.random.default_rng(seed)
    bands = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    donors = permuted(np.arange(len(bands)), bands, random)
    assert sorted(donors) == list(range(len(bands)))
    assert (bands[donors] == bands).all()
    assert (donors != np.arange(len(bands))).all()


def test_slow_refits_are_permuted_unless_all_are_asked_for(curved):
    plan, fits = curved.live["plan"], curved.live["fits"]
    assert [method_for(plan, fits, name) for name in fits] == ["refit", "refit", "permutation", "permutation"]
    assert method_for(replace(plan, study=replace(plan.study, importance="all")), fits, "forest") == "refit"
    few = replace(plan, schema=replace(plan.schema, predictors=plan.schema.predictors[:1]))
    assert method_for(few, fits, "forest") == "refit"


@pytest.mark.parametrize(("count", "method"), [(40, "refit"), (41, "permutation")])
def test_even_a_cheap_model_is_permuted_among_very_many_predictors(people, count, method):
    live = surveyml.compare(people, "score", ["age"], folds=2, importance="none").live
    plan = replace(live["plan"], study=replace(live["plan"].study, importance="best"))
    many = replace(plan, schema=replace(plan.schema, predictors=plan.schema.predictors * count))
    assert method_for(many, live["fits"], "elastic_net") == method


def test_a_failed_refit_keeps_its_row_and_reason(curved):
    plan, fits = curved.live["plan"], dict(curved.live["fits"])
    recipe = fits["forest"].recipe

    def fit(training, grid):
        if "noise" not in [predictor.name for predictor in training.schema.predictors]:
            raise FitError("it is lost without noise")
        return recipe.learner.fit(training, {**grid, "trees": (10,)})

    fits["forest"] = replace(fits["forest"], recipe=replace(recipe, learner=replace(recipe.learner, fit=fit)))
    found = importance_findings(plan, fits, {"regression": "refit", "forest": "refit"})
    rows = pd.DataFrame(found.tables["importance"]).query("model == 'forest'").set_index("variable")
    assert rows.reason["noise"] == "it is lost without noise"
    assert rows.loss_change.isna().sum() == 1
    assert rows.rvi.sum() == pytest.approx(1)
    assert [(note.code, note.caution) for note in found.notes] == [("importance_failed", True)]


def test_a_large_sample_uses_only_its_first_folds(people, monkeypatch):
    monkeypatch.setattr(importance, "ENOUGH_ROWS", 100)
    monkeypatch.setattr(importance, "ENOUGH_UNITS", 50)
    options = {"models": ["regression"], "folds": 4}
    assert surveyml.compare(people, "score", X, **options).summary["importance_rows"] == 120
    assert surveyml.compare(people, "score", X, cluster="school", **options).summary["importance_rows"] == 240


def test_test_rows_that_share_a_cluster_with_training_are_not_used(people):
    people["part"] = np.where((people.school >= 30) | (people.index % 6 == 0), "test", "train")
    options = {"split": "part", "cluster": "school", "models": ["regression"]}
    assert surveyml.compare(people, "score", X, **options).summary["importance_rows"] == 60
    result = surveyml.compare(people.query("school < 30"), "score", X, **options)
    assert "no_importance" in set(result.tables["notes"].code)
    assert "marginal_effects" in result.tables
