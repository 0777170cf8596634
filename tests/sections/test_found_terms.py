import shlex

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import surveyml
from surveyml.commands import document_of
from surveyml.render.blocks import Code, Table
from surveyml.sections.found_terms.report import found_lead, found_sections
from tests.nonresponse import NHIS
from tests.support import shared


def frame(strength=1.0, rows=700):
    random = np.random.default_rng(3)
    data = pd.DataFrame(
        {
            "age": random.uniform(-2, 2, rows),
            "my trust": random.normal(size=rows),
            "visits": random.integers(1, 6, rows),
            "sex": random.choice(["f", "m"], rows),
        }
    )
    bends = data["age"] ** 2 + data["my trust"] * (data["sex"] == "f") + 1.5 * (data["visits"] % 2)
    return data.assign(y=data["age"] + strength * bends + random.normal(size=rows))


def compare(data, *arguments, models="regression_plus", **options):
    return surveyml.compare(data, *arguments, models=models, importance="none", jobs=1, **options)


def coefficients(result, model):
    return result.tables["coefficients"].query("model == @model").set_index("term")


@pytest.fixture(scope="module")
def result():
    return compare(frame(), "y", models=["regression_plus", "boosting"], folds=5)


def test_added_terms_are_counted_over_the_folds_and_add_up_to_the_rise_in_r2(result):
    terms = result.tables["added_terms"].query("in_model")
    assert dict(zip(terms["term"], terms["folds_chosen"], strict=True)) == {
        "age^2": 5,
        "my trust:sex": 5,
        "factor(visits)": 5,
    }
    plain, found = (
        smf.ols(f"y ~ age + Q('my trust') + sex + {rest}", frame()).fit().rsquared
        for rest in ("visits", "C(visits) + I(age**2) + Q('my trust'):sex")
    )
    assert_allclose(terms["gain"].sum(), found - plain, 1e-6)


def test_the_share_recovered_is_of_the_best_other_gain(result):
    gains = result.tables["gains"].set_index("model")["gain"]
    assert result.summary["recovered_from"] == "boosting"
    assert_allclose(result.summary["recovered"], gains["regression_plus"] / gains["boosting"])
    assert "at least as much as the best other challenger" in found_lead(result)[0].text


def test_no_p_values_or_intervals_are_given_for_the_found_model(result):
    table = coefficients(result, "regression_plus")
    assert table[["p", "low", "high", "robust_p", "robust_low", "robust_high"]].isna().all(axis=None)
    assert set(table["whole_term"][table["found_by_search"].astype(bool)]) == set(
        result.tables["added_terms"].query("in_model")["term"]
    )
    assert set(result.tables["term_tests"]["model"]) == {"regression"}
    shown = [block for block in found_sections(result)[0].blocks if isinstance(block, Table)][1]
    assert list(shown.columns) == ["", "B", "SE"]


@pytest.mark.parametrize(
    ("classes", "options"),
    [(0, {}), (0, {"no_intercept": True, "holdout": 0.2}), (2, {}), (3, {}), (3, {"ordered": True})],
)
def test_the_printed_list_refits_the_model_exactly(classes, options):
    data = frame()
    if classes:
        data["y"] = pd.qcut(data["y"], classes, labels=False)
        options = {"categorical": "y", **options}
    first = compare(data, "y", folds=2, **options)
    code = next(block for block in found_sections(first)[0].blocks if isinstance(block, Code))
    searched = first.tables["added_terms"].query("in_model")["term"]
    assert shlex.split(code.text) == ["-x", *first.summary["refit_terms"], "--searched", *searched]
    again = compare(data, "y", first.summary["refit_terms"], models="regression", folds=2, **options)
    ours, theirs = coefficients(first, "regression_plus"), coefficients(again, "regression")
    pd.testing.assert_frame_equal(ours[["estimate", "se"]], theirs[["estimate", "se"]])
    assert_allclose(
        *(
            r.predict(data, model).select_dtypes("number")
            for r, model in ((first, "regression_plus"), (again, None))
        )
    )


def test_the_linearity_check_defers_to_the_search(result):
    def note(of):
        return of.tables["notes"].set_index("code").loc["linearity"]

    assert note(compare(frame(), "y", models="regression", folds=2))["caution"]
    assert not note(result)["caution"]
    assert all(
        term in note(result)["text"] for term in result.tables["added_terms"].query("in_model")["term"]
    )
    assert note(result)["text"] in set(result.tables["assumptions"]["text"])


def test_with_missing_predictors_the_table_is_pooled_as_the_refits_is():
    data = frame().assign(age=lambda data: data["age"].mask(data.index % 9 == 0))
    options = {"folds": 2, "missing": "median", "draws": 3}
    first = compare(data, "y", **options)
    again = compare(data, "y", first.summary["refit_terms"], models="regression", **options)
    ours, theirs = coefficients(first, "regression_plus"), coefficients(again, "regression")
    pd.testing.assert_frame_equal(ours[["estimate", "se"]], theirs[["estimate", "se"]])
    assert any(
        "Pooled" in block.note for block in found_sections(first)[0].blocks if isinstance(block, Table)
    )


def test_synthetic_rows_are_never_searched():
    data = frame().eval("y = y > 4")
    plain, balanced = (compare(data, "y", folds=2, balance=balance) for balance in (None, "smote"))
    pd.testing.assert_frame_equal(plain.tables["gains"], balanced.tables["gains"])


def test_a_linear_truth_gets_one_sentence_and_no_share():
    result = compare(frame(0), "y", models=["regression_plus", "elastic_net"], folds=3)
    assert result.summary["recovered"] is None
    assert result.summary["refit_terms"] == ["age", "my trust", "visits", "sex"]
    assert found_lead(result)[0].text.startswith("A search found no curve")
    assert not result.summary["terms_gain"]


def test_a_run_without_the_search_says_nothing_of_it():
    result = compare(frame(), "y", models="regression", folds=2)
    assert "A search" not in repr(document_of(result))


def test_on_the_nhis_file_it_recovers_most_of_the_gain():
    path = shared("papers/nhis_response.csv")
    result = compare(path, "newrespond20", NHIS, models=["regression_plus", "boosting"])
    scores = result.tables["scores"].set_index(["model", "part", "metric"])["value"]
    assert scores["regression_plus", "cv", "auc"] >= 0.83
    assert result.summary["recovered"] >= 0.8
