import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import surveyml
from benchmarks.accuracy.regressions import coverage
from surveyml.commands import document_of
from surveyml.render.html import page
from surveyml.runtime.workers import Workers
from surveyml.sample.prepare import prepare
from surveyml.sections.coefficients.compute import coefficient_findings, regression_findings
from surveyml.sections.imputation.compute import filler_for
from surveyml.sections.imputation.report import imputation_methods
from surveyml.sections.result import Result
from surveyml.study import Study
from surveyml.validation.crossfit import make_plan
from surveyml.validation.pooled_regression import regress

TERMS = ["age", "trust", "region"]


@pytest.fixture
def gappy(people):
    random = np.random.default_rng(2)
    return people.assign(**{n: people[n].mask(random.random(len(people)) < 0.2) for n in ("trust", "region")})


def plan_of(data, **options):
    study = Study(**{"outcome": "score", "predictors": TERMS, "missing": "median", "draws": 4, **options})
    return make_plan(prepare(study, data), filler_for(study))


def table(data, name="coefficients", **options):
    return pd.DataFrame(coefficient_findings(regress(plan_of(data, **options))).tables[name])


@pytest.mark.parametrize("method", ["median", "svm"])
@pytest.mark.parametrize("binary", [False, True])
def test_intervals_cover_nine_times_in_ten(method, binary):
    assert coverage(method, 50, 5, binary=binary)[0].mean() >= 0.9


def test_one_filling_would_not_cover():
    assert coverage(None, 20, 5)[0].mean() < 0.6


def test_curves_and_interactions_are_not_washed_out():
    assert np.abs(coverage("median", 15, 3, shaped=True)[1][-2:]).max() < 0.04


def test_without_gaps_it_is_the_plain_regression(people):
    plan = plan_of(people)
    plain = regression_findings(plan.schema, plan.rows).tables["coefficients"]
    pd.testing.assert_frame_equal(table(people), pd.DataFrame(plain))


@pytest.mark.parametrize(
    "options",
    [
        {"predictors": ["spline(trust)", "age", "region", "trust:region"]},
        {"outcome": "voted", "weights": "wt", "cluster": "school", "strata": "area"},
        {"outcome": "third", "categorical": ["third"], "predictors": ["age", "trust", "trust^2"]},
        {"outcome": "third", "ordered": True, "predictors": ["age", "trust", "age:trust"]},
        {"predictors": ["trust", "region", "twin"], "no_intercept": True},
        {"cluster": "area"},
    ],
)
def test_a_lone_gap_leaves_nearly_the_complete_tables(people, options):
    data = people.assign(third=pd.qcut(people["score"], 3, labels=False), twin=people["age"] * 2)
    holed = data.assign(trust=data["trust"].mask(data.index == 7))
    whole, pooled = table(data, **options), table(holed, **options)
    assert list(pooled["term"]) == list(whole["term"])
    assert (np.abs(pooled["estimate"] - whole["estimate"]) < 0.5 * whole["se"]).all()
    assert_allclose(pooled["se"], whole["se"], rtol=0.25)
    tests = [table(each, "term_tests", **options) for each in (data, holed)]
    assert list(tests[0]["df"]) == list(tests[1]["df"])


def test_missing_information_follows_the_gaps(gappy):
    shares = table(gappy, draws=30).set_index("term")["missing_information"]
    assert 0.05 < shares["trust"] < 0.5
    assert shares["age"] < shares["region[West]"]


def test_held_out_rows_threads_and_the_scale_of_weights_change_nothing(gappy):
    data = gappy.assign(part=np.where(gappy.index % 4, "train", "test"))
    changed = data.assign(score=data["score"].where(data["part"] == "train", data["age"]), wt=data["wt"] * 64)
    with Workers(2):
        other = table(changed, split="part", weights="wt")
    assert_allclose(other["estimate"], table(data, split="part", weights="wt")["estimate"])


def test_a_cell_that_only_some_imputations_hold_is_left_out_of_all(people):
    data = people.assign(rare=np.where(people.index % 8 == 0, "a", "b"))
    data["region"] = data["region"].mask((data["rare"] == "a") & (data["region"] == "North"))
    data = data.drop(data.index[data["region"].isna()][2:])
    found = table(data, predictors=["rare", "region", "rare:region"], draws=12)
    assert found["term"].str.contains(":").sum() == 1
    assert np.isfinite(found["se"]).all()


@pytest.mark.parametrize("method", ["median", "svm"])
def test_a_factor_with_one_answer_in_the_training_rows_does_no_harm(people, method):
    test = people.index % 4 == 0
    data = people.assign(part=np.where(test, "test", "train"), zone=np.where(test, "a", "b"))
    data["zone"] = data["zone"].mask(data.index % 5 == 1)
    assert list(table(data, predictors=["age", "zone"], split="part", missing=method)["term"]) == [
        "Intercept",
        "age",
    ]


def test_every_table_of_compare_is_pooled_and_says_so(gappy):
    result = surveyml.compare(
        gappy,
        "score",
        TERMS,
        missing="svm",
        models=["elastic_net"],
        quantiles=[0.5],
        draws=4,
        folds=3,
        jobs=1,
    )
    own = {name: result.tables[name] for name in ("coefficients", "side_by_side", "marginal_effects")}
    own = {name: rows[rows["model"] == "regression"] for name, rows in own.items()}
    trust = own["coefficients"].set_index("term").loc["trust"]
    assert_allclose(own["side_by_side"]["p"], own["coefficients"]["p"])
    effect = own["marginal_effects"].set_index("variable").loc["trust"]
    assert (effect["estimate"], effect["se"]) == pytest.approx((trust["estimate"], trust["se"]))
    assert_allclose(result.tables["quantiles"]["least_squares"], own["coefficients"]["estimate"])
    assert "aic" not in set(result.tables["fit"]["statistic"])
    text = page(document_of(result))
    assert all(words in text for words in ("over 4 imputations", "FMI", "Barnard, J.", "imputed 4 times"))


@pytest.mark.parametrize(("share", "limit"), [(0.002, ".01"), (0.123, ".13")])
def test_the_limit_on_missing_information_is_rounded_up(share, limit):
    tables = {
        "fit": pd.DataFrame([{"model": "regression", "statistic": "draws", "value": 5}]),
        "coefficients": pd.DataFrame(
            [{"model": "regression", "role": "slope", "missing_information": share}]
        ),
    }
    assert imputation_methods(Result(Study(), {}, tables))[-1].endswith(f"at most {limit}.")
