from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import surveyml
from surveyml.errors import InputError, OpenQuestions
from surveyml.inference.ratios import ratios
from surveyml.inference.variance import estimate
from surveyml.models.regression import fit_regression
from surveyml.sample.prepare import prepare
from surveyml.study import Study
from surveyml.validation.pooled_regression import jointly, regress_rows
from tests.regressions import TERMS, answers, assert_like_r, extended, notes, of_survey, regression, survey
from tests.support import shared

R = answers("replicates")
METHODS = list(R["factors"])
ALONE = {"models": ["regression"], "folds": 2, "importance": "none", "jobs": 1}
PISA = {"weights": "W_FSTUWT", "replicates": "W_FSTR*", "replicate_method": "fay", "fay": 0.5}


def means(columns, weights, design):
    """The mean of each column over the rows where it is not NaN."""
    counted, size = weights[:, None] * ~np.isnan(columns), columns.shape[1]
    scores = np.hstack([counted * np.nan_to_num(columns), counted])
    above, below = np.eye(size, 2 * size), np.eye(size, 2 * size, size)
    return ratios(lambda block: scores[block], scores.sum(axis=0), above, below, design)


def declared(method):
    options = {"weights": "weight", "replicates": ["rep*"], "replicate_method": method}
    return options | ({"fay": 0.3} if method == "fay" else {})


def sample_of(method, outcome="score", **options):
    return prepare(Study(outcome=outcome, predictors=TERMS, **declared(method), **options), extended(method))


@pytest.mark.parametrize("method", METHODS)
def test_each_method_matches_r(method):
    expected, options = R["replicated"][method], declared(method) | {"data": extended(method)}
    assert_like_r(result := of_survey("score", **options), expected["score"])
    assert not notes(result, "replicate_scale")
    assert_like_r(of_survey("voted", **options), expected["voted"])
    assert_like_r(of_survey("visits", counts="poisson", **options), expected["visits"])
    assert_like_r(of_survey("voted", where="eligible == 1", **options), expected["domain"])


@pytest.mark.parametrize("method", METHODS)
def test_means_match_r_and_a_school_shares_a_fold(method):
    sample = sample_of(method)
    rows, expected = sample.rows, R["replicated"][method]["means"]
    found = means(survey()[["age", "trust"]].to_numpy(), rows.weights, rows.design)
    assert_allclose(found.values, expected["estimate"], rtol=1e-8)
    assert_allclose(found.vcov, expected["vcov"], rtol=1e-6)
    assert (survey().assign(fold=rows.folds(5, 1)).groupby("school")["fold"].nunique() == 1).all()


@pytest.mark.parametrize(("outcome", "ordered"), [("party", False), ("rating", True)])
def test_refitting_together_equals_refitting_one_by_one(outcome, ordered):
    sample = sample_of("fay", outcome, ordered=ordered)
    rows, fit = sample.rows, fit_regression(sample.schema, sample.rows)
    refits = [replace(rows, weights=rows.weights * own) for own in rows.design.factors(slice(None))]
    changes = np.array([fit_regression(sample.schema, each).estimates for each in refits]) - fit.estimates
    expected = np.sqrt((changes**2).mean(axis=0)) / 0.7
    assert_allclose(estimate(fit).linear(fit.transform).se, expected, rtol=1e-7)


def test_a_replicate_without_a_category_is_a_caution():
    data = extended("jk1")
    data.loc[data["school"] == 2, "region"] = "Abroad"
    result = of_survey("score", data=data, **declared("jk1"))
    assert notes(result, "replicates_failed")[0].startswith("1 of the")
    assert result.tables["coefficients"]["se"].between(0, 1).all()


def test_the_wrong_method_is_a_caution():
    result = of_survey("score", data=extended("jk1"), **declared("brr"))
    assert "may be about 0.1" in notes(result, "replicate_scale")[0]


@pytest.mark.parametrize("options", [{}, {"holdout": 0.4}])
def test_held_out_scores_and_gains_take_their_variance_from_the_replicates(options):
    def widths(fay):
        given = declared("fay") | {"fay": fay, "models": ["elastic_net"], "folds": 2, "importance": "none"}
        tables = surveyml.compare(extended("fay"), "score", TERMS, jobs=1, **given, **options).tables
        rows = (tables["scores"].query("part != 'train' and metric == 'r2'"), tables["gains"])
        return [(each["high"] - each["low"]).iloc[0] for each in rows]

    assert_allclose(np.divide(widths(0.65), widths(0.3)), 2)


@pytest.mark.parametrize("method", METHODS)
def test_undeclared_replicates_raise_a_question_with_their_options(method):
    with pytest.raises(OpenQuestions) as asked:
        prepare(Study(outcome="score", predictors=TERMS), extended(method))
    (question,) = asked.value.questions
    assert question.answers[0].options == declared(method)
    assert prepare(Study(outcome="score", predictors=TERMS, **question.answers[-1].options), extended(method))


@pytest.mark.parametrize("spread", [0.02, 0.1, 0.3, 0.5, 1])
def test_repeated_measurements_are_not_taken_for_replicates(spread):
    data, random = survey(), np.random.default_rng(0)
    waves = {f"weight{wave}": data["weight"] * random.lognormal(0, spread, 480) for wave in range(1, 13)}
    assert prepare(Study(outcome="score", predictors=TERMS), data.assign(**waves))


def test_replicates_and_plausible_values_are_never_predictors():
    data = extended("brr").filter(regex="pv|rep|^weight$|age")
    sample = prepare(Study(plausible="pv?", **declared("brr")), data)
    assert [column.name for column in sample.schema.predictors] == ["age"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"replicate_method": None}, "needs --replicate-method"),
        ({"replicate_method": "fay"}, "go together"),
        ({"weights": None}, "full-sample weight too"),
        ({"weights": "fraction"}, "should average about the same"),
        ({"replicates": ["rep1"]}, "names 1 column"),
        ({"replicates": ["rep*", "income"]}, "income is missing in"),
    ],
)
def test_a_wrong_declaration_is_refused_with_its_remedy(change, message):
    with pytest.raises(InputError, match=message):
        of_survey("score", data=extended("brr"), **declared("brr") | change)


def test_plausible_values_match_mitools():
    result = of_survey(None, data=extended("fay"), plausible="pv?", **declared("fay"))
    assert_like_r(result, R["plausible"])


def test_scores_are_pooled_over_plausible_values_and_imputations_take_them_in_turn():
    options = {"predictors": ["trust", "income"], "missing": "median", **ALONE}
    pooled = surveyml.compare(extended(), plausible="pv?", **options).tables
    first = surveyml.compare(extended(), "pv1", draws=3, **options).tables
    assert pooled["fit"].set_index("statistic")["value"][["draws", "plausible_values"]].tolist() == [3, 3]
    widths = [
        t["scores"].query("part == 'cv' and metric == 'rmse'").eval("high - low").item()
        for t in (pooled, first)
    ]
    assert widths[0] != pytest.approx(widths[1])


def test_pisa_gives_the_figures_of_r():
    def escs(**options):
        table = regression(shared("design/pisa_nld.csv"), **PISA, **options).tables["coefficients"]
        return table.set_index("term").loc["ESCS", ["estimate", "se", "df"]].tolist()

    terms = {"predictors": ["ESCS", "ANXMAT", "ST03Q01", "IMMIG"], "categorical": ["IMMIG"]}
    assert escs(outcome="PV1MATH", **terms) == pytest.approx([40.506314, 2.8238052, 74])
    assert escs(plausible="PV?MATH", **terms) == pytest.approx([40.11227, 2.9503532, 58.016824])
    top = {f"top{number}": f"PV{number}MATH >= 600" for number in range(1, 6)}
    found = escs(derive=top, plausible="top?", predictors=terms["predictors"][:3])
    assert found == pytest.approx([1.0209468, 0.09133694, 50.79095])


def test_design_df_and_the_intraclass_correlation():
    design = {"weights": "weight", "cluster": "school"}
    usual, whole = (
        surveyml.compare(survey(), "score", TERMS, df=df, **design, **ALONE) for df in ("residual", "design")
    )
    df = survey()["school"].nunique() - 1
    assert set(whole.tables["coefficients"]["df"]) == {df}
    assert_allclose(whole.tables["coefficients"]["se"], usual.tables["coefficients"]["se"])
    before, after = (each.tables["term_tests"].iloc[-1] for each in (usual, whole))
    assert (after["statistic"], after["df_residual"]) == pytest.approx(
        (before["statistic"] * (df - 2) / df, df - 2)
    )
    assert whole.summary["icc"] == pytest.approx(R["icc"])


@pytest.mark.parametrize("options", [declared("jk2"), {"weights": "weight", "cluster": "school"}])
def test_groups_fitted_apart_differ_as_in_the_interacted_model(options):
    data = extended("jk2" if "replicates" in options else None)
    sample = prepare(Study(outcome="voted", predictors=["trust"], **options), data)
    whole = regress_rows(sample.schema, sample.rows)
    both = jointly([whole.refit(within=data["female"].to_numpy() == side) for side in (0, 1)])
    difference = both.linear(np.array([[0, -1, 0, 1]]))
    table = of_survey("voted", ["trust", "female", "trust:female"], data, **options).tables["coefficients"]
    assert_allclose([*difference.values, *difference.se], table[["estimate", "se"]].iloc[-1], rtol=1e-7)


def test_one_plausible_value_is_never_predicted_from_the_others():
    data = extended().filter(regex="pv|age")
    with pytest.raises(OpenQuestions) as asked:
        prepare(Study(outcome="pv1"), data)
    assert asked.value.questions[0].answers[0].options == {"plausible": ["pv1", "pv2", "pv3"]}
    assert prepare(Study(outcome="pv1", accept_guesses=True), data).rows.plausible.shape == (480, 3)
    assert notes(regression(data, outcome="pv1", predictors=["age"]), "single_plausible_value")
    with pytest.raises(InputError, match="pv2 is the outcome"):
        prepare(Study(plausible="pv?", predictors=["pv2"]), data)
