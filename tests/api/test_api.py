import inspect
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import surveyml
from surveyml.commands import document_of
from surveyml.study import ANALYSES, options_of
from tests.without_charts import without_charts  # noqa: F401

QUICK = {"predictors": ["age", "trust"], "folds": 3, "importance": "none"}
REGRESSION = {**QUICK, "models": "regression"}


def test_results_from_an_untouched_survey_can_be_rerun(people, tmp_path):
    people.to_csv(path := tmp_path / "people.csv", index=False)
    survey = surveyml.read(path, missing_codes={"age": [18]})
    first = surveyml.compare(survey, "score", models="elastic_net", **QUICK)
    assert surveyml.run(first.save(tmp_path / "out")).summary == first.summary
    survey.data = survey.data.head(100)
    edited = surveyml.compare(survey, "score", models="elastic_net", **QUICK).save(tmp_path / "out")
    with pytest.raises(surveyml.InputError, match="names no data file"):
        surveyml.run(edited)


def test_a_search_that_adds_nothing_leaves_an_empty_table(people, tmp_path):
    results = surveyml.compare(people, "score", models="regression_plus", **QUICK)
    for each in (results, surveyml.load(results.save(tmp_path))):
        pd.testing.assert_frame_equal(
            each.tables["added_terms"], pd.DataFrame(columns=["term", "folds_chosen", "gain"])
        )


def test_the_text_for_a_paper_accounts_for_every_row_and_term(people):
    people = people.assign(score=people.score.mask(people.index < 4), age=people.age.mask(people.index == 9))
    results = surveyml.compare(people, "score", **REGRESSION | {"predictors": ["age", "age^2", "trust"]})
    (section,) = (each for each in document_of(results).sections if each.title == "Text for a paper")
    method = " ".join(block.text for block in section.blocks)
    assert (
        "Of 240 records, 235 were used, leaving out 4 missing the outcome and 1 missing a predictor."
        in method
    )
    assert "linear regression, including “age (squared)”." in method


@pytest.mark.parametrize("name", ANALYSES)
def test_every_option_is_in_the_signature_and_the_help(name):
    function = getattr(surveyml, name)
    assert set(inspect.signature(function).parameters) == {"data", *options_of(name)}
    assert all(f"\n    {option}: " in function.__doc__ for option in options_of(name))
    assert " --" not in function.__doc__


def test_the_reference_page_and_the_stub_are_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "make_python.py"))
    for path, text in ((script["PAGE"], script["page"]()), (script["STUB"], script["stub"]())):
        assert path.read_text(encoding="utf-8") == text, "run python docs/make_python.py"


def test_each_command_has_only_what_works(people, tmp_path):
    results = surveyml.compare(people, "score", **REGRESSION)
    assert isinstance(results, surveyml.Results)
    assert type(surveyml.load(results.save(tmp_path))) is surveyml.CompareResults
    assert not {"weights", "filled", "refine"} & set(dir(results))
    assert not {"predict", "coef"} & set(dir(surveyml.inspect(people)))


def test_a_model_predicts_a_frame_fresh_or_loaded(people, tmp_path):
    results = surveyml.compare(people, "score", **REGRESSION)
    expected = smf.ols("score ~ age + trust", people).fit().predict(people[5:9])
    for each in (results, surveyml.load(results.save(tmp_path))):
        predictions = each.models["regression"].predict(people[5:9])["prediction"]
        pd.testing.assert_series_equal(predictions, expected, check_names=False)


def test_coef_vcov_and_tidy_are_those_of_statsmodels(people, tmp_path):
    results = surveyml.load(surveyml.compare(people, "score", **REGRESSION).save(tmp_path))
    model = smf.ols("score ~ age + trust", people)
    for robust, expected in ((False, model.fit()), (True, model.fit(cov_type="HC3", use_t=True))):
        pd.testing.assert_series_equal(results.coef(), expected.params, check_names=False)
        pd.testing.assert_frame_equal(results.vcov(robust=robust), expected.cov_params(), check_names=False)
        figures = np.column_stack([expected.tvalues, expected.pvalues, expected.conf_int()])
        np.testing.assert_allclose(results.tidy(robust=robust)[["statistic", "p", "low", "high"]], figures)


def test_a_multinomial_logit_is_indexed_by_class_and_term(people):
    results = surveyml.compare(people, "region", **REGRESSION)
    assert results.coef().index.names == ["class", "term"]
    np.testing.assert_allclose(np.diag(results.vcov()), results.tidy().se ** 2)
    np.testing.assert_allclose(
        results.tidy().query("term == 'age'").odds_ratio, np.exp(results.coef()[:, "age"])
    )
    with pytest.raises(surveyml.InputError, match="no coefficients of 'forest'"):
        results.coef("forest")


def test_read_gives_derived_variables_with_their_labels(people):
    survey = surveyml.read(people, columns=["score"], derive={"band": "cut(age, 40)"})
    assert list(survey.data) == ["score", "band"]
    levels = surveyml.describe(survey, "band").tables["descriptives"]
    assert dict(zip(levels.level, levels.n, strict=True)) == {
        "under 40": (people.age < 40).sum(),
        "40+": (people.age >= 40).sum(),
    }


def test_a_notebook_shows_the_answer_and_the_coefficients_without_charts(people):
    shown = surveyml.compare(people, "voted", **REGRESSION)._repr_html_()
    assert "The regression alone" in shown
    assert "Intercept" in shown
    assert "<svg" not in shown
    assert len(shown) < 20_000


def test_a_search_is_explored_through_its_result(people):
    results = surveyml.select(people, "score", ["age", "trust", "region"], checks="none")
    assert results.refine(exclude="trust", criterion="bic", max_size=1).summary["terms"] == ["age"]
    expected, model = smf.ols("score ~ age", people).fit(), results.model_detail("age")
    np.testing.assert_allclose(model.coef(), expected.params)
    np.testing.assert_allclose(model.vcov(), expected.cov_params())
    np.testing.assert_allclose(np.diag(results.vcov()), results.tidy().se ** 2)
    assert "Intercept" in results._repr_html_()


@pytest.mark.parametrize("kind", ["frame", "path", "survey"])
def test_design_options_take_arrays_and_series(people, kind, tmp_path):
    expected = surveyml.compare(people, "score", weights="wt", cluster="school", **REGRESSION).tidy()
    data = people[["score", "age", "trust"]]
    data.to_csv(path := tmp_path / "people.csv", index=False)
    data = {"frame": data, "path": path, "survey": surveyml.read(path)}[kind]
    results = surveyml.compare(
        data, "score", weights=people.wt[::-1], cluster=people.school.tolist(), **REGRESSION
    )
    pd.testing.assert_frame_equal(results.tidy(), expected)
    assert (results.study.data, results.study.weights) == (None, "wt")
    assert kind != "frame" or list(data) == ["score", "age", "trust"]


def test_a_subpopulation_may_be_a_mask(people):
    masked = surveyml.describe(people, where=people["age"] > 30)
    typed = surveyml.describe(people, where="age > 30")
    pd.testing.assert_frame_equal(masked.tables["descriptives"], typed.tables["descriptives"])


def test_an_array_that_is_a_column_is_no_predictor(people):
    data = people[["score", "age"]].assign(odd=people.wt)
    results = surveyml.compare(data, "score", weights=data.odd.to_numpy(), models="regression", folds=2)
    assert list(results.coef().index) == ["Intercept", "age"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": np.full(7, 1234.5)}, "^weights= has 7 values, but the data has 240 rows"),
        ({"weights": pd.Series(1234.5, range(1, 241))}, "^weights= has an index that does not match"),
        ({"where": np.full(240, 1234.5)}, "^`where` is not a condition"),
        ({"predictors": pd.Series([1234.5] * 240)}, "^predictors= takes the names of columns"),
        ({"folds": [1234.5] * 240}, "^folds= takes .* not this list"),
        ({"weights": np.r_[1e200, np.ones(239)]}, "^weights='weights' "),
    ],
)
def test_errors_name_the_keyword_and_print_no_data(people, options, message):
    with pytest.raises(surveyml.InputError, match=message) as raised:
        surveyml.compare(people, "score", **REGRESSION | options)
    assert "1234" not in str(raised.value)


def test_an_open_question_is_answered_in_python(people):
    with pytest.raises(surveyml.OpenQuestions, match=r"exclude=\['copy'\]"):
        surveyml.compare(people[["score", "age"]].assign(copy=people.score + 1), "score")


def test_a_survey_shows_its_codebook(people):
    survey = surveyml.read(
        people.assign(age=people.age.mask(people.index < 3, -9)), missing_codes={"age": -9}
    )
    assert survey.codebook.loc["age", ["kind", "missing", "missing_codes"]].tolist() == ["numeric", 3, [-9]]
    assert set(survey.codebook.loc["voted", "levels"].values()) == {"No", "Yes"}
    assert "<table" in survey._repr_html_()
