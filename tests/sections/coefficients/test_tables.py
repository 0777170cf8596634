import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from surveyml.errors import InputError
from surveyml.sections.coefficients.compute import regression_findings
from tests.regressions import answers, arrays, fit_statistics, notes, of_survey, regression, survey
from tests.support import shared

TERMS = ["region", "age", "age^2", "log(income)", "trust", "trust:region"]
FORMULA = "region + age + I(age**2) + np.log(income) + trust + trust:region"


def assert_same_table(table, theirs):
    expected = np.column_stack([theirs.params, theirs.bse, theirs.pvalues, theirs.conf_int()])
    assert_allclose(table[["estimate", "se", "p", "low", "high"]], expected, rtol=1e-8)


@pytest.mark.parametrize("no_intercept", [False, True])
def test_least_squares_matches_statsmodels(no_intercept):
    result = of_survey("score", TERMS, no_intercept=no_intercept)
    theirs = smf.ols(f"score ~ {FORMULA}{' - 1' * no_intercept}", survey()).fit()
    assert_same_table(result.tables["coefficients"], theirs)
    expected = {"r2": theirs.rsquared, "adjusted_r2": theirs.rsquared_adj, "residual_sd": theirs.scale**0.5}
    expected |= {"aic": theirs.aic, "bic": theirs.bic, "log_likelihood": theirs.llf}
    expected |= {} if no_intercept else {"f": theirs.fvalue, "p": theirs.f_pvalue}
    assert {name: fit_statistics(result)[name] for name in expected} == pytest.approx(expected, rel=1e-8)
    tests, wald = result.tables["term_tests"], theirs.wald_test_terms(scalar=True).table
    assert_allclose(tests["p"], wald["pvalue"].iloc[1 - no_intercept :].astype(float), rtol=1e-8)


@pytest.mark.parametrize("no_intercept", [False, True])
def test_logistic_regression_matches_statsmodels(no_intercept):
    result = of_survey("voted", TERMS, no_intercept=no_intercept)
    theirs = smf.logit(f"voted ~ {FORMULA}{' - 1' * no_intercept}", survey()).fit(disp=False, tol=1e-13)
    table = result.tables["coefficients"]
    assert_same_table(table, theirs)
    odds = np.exp(np.column_stack([theirs.params, theirs.conf_int()]))
    assert_allclose(table[["odds_ratio", "odds_ratio_low", "odds_ratio_high"]], odds, rtol=1e-8)
    expected = {"aic": theirs.aic, "bic": theirs.bic, "mcfadden_r2": theirs.prsquared}
    expected |= {} if no_intercept else {"chi_squared": theirs.llr}
    assert {name: fit_statistics(result)[name] for name in expected} == pytest.approx(expected, rel=1e-8)


def test_hc3_matches_sandwich():
    tables, expected = of_survey("score").tables, answers("assumptions")["hc3"]
    assert_allclose(
        tables["coefficients"][["robust_se", "robust_p"]].T, [expected["se"], expected["p"]], 1e-6
    )
    assert_allclose(tables["term_tests"][["robust_statistic", "robust_p"]].iloc[-1], expected["region"], 1e-6)


def test_hc3_stays_finite_for_a_category_of_one_row():
    data = survey()
    data.loc[0, "region"] = "Abroad"
    table = of_survey("score", data=data, categorical="region").tables["coefficients"].set_index("term")
    assert table.loc["region[Abroad]", "robust_se"] == pytest.approx(table.loc["region[Abroad]", "se"], 0.02)


def test_standardised_coefficients_are_those_of_standard_scores():
    data = survey()[["score", "age", "trust", "female"]]
    theirs = smf.ols("score ~ age + trust + female", (data - data.mean()) / data.std()).fit()
    table = of_survey("score", ["age", "trust", "female"]).tables["coefficients"]
    assert_allclose(table["standardised"][1:], theirs.params[1:], rtol=1e-8)


def test_r2_stays_centred_without_an_intercept():
    data = survey()
    theirs = smf.ols("score ~ age - 1", data).fit()
    result = of_survey("score", ["age"], no_intercept=True)
    assert fit_statistics(result)["r2"] == pytest.approx(1 - theirs.ssr / theirs.centered_tss)


@pytest.mark.parametrize("stored_as", [np.float64, np.float32])
def test_a_collinear_column_is_named_with_its_parts(stored_as):
    data = survey().assign(
        both=lambda data: ((data["age"] + data["female"]) / 3).astype(stored_as).astype(float)
    )
    result = of_survey("score", ["age", "trust", "female", "both"], data)
    assert result.tables["coefficients"]["term"].tolist() == ["Intercept", "age", "trust", "female"]
    assert (
        "both is left out of the regression: it is fully determined by age and female"
        in (notes(result, "collinear")[0])
    )


def test_an_empty_cell_of_an_interaction_is_named():
    data = survey().query("not (region == 'West' and female == 1)")
    result = of_survey("score", ["female", "region", "female:region"], data)
    assert notes(result, "collinear")[0].startswith("female:region[West] is left out")


def test_separation_names_the_level_at_fault():
    result = regression(shared("classic/icu.csv"), outcome="sta", predictors=["age", "type", "loc"])
    (text,) = notes(result, "separation")
    assert text.startswith(
        "Quasi-complete separation by loc (Stupor): the outcome is predicted perfectly for 5"
    )
    assert result.tables["coefficients"]["estimate"].abs().max() < 10


def test_separation_by_a_combination_names_only_its_parts():
    values = np.random.default_rng(0).normal(size=(200, 5))
    (note,) = regression_findings(*arrays(values, values[:, 1] > values[:, 3], classes=2)).notes
    assert note.text.startswith("Complete separation by x1 and x3:")
    assert note.caution


@pytest.mark.parametrize(("outcome", "level"), [("voted", 0), ("party", "Blue"), ("rating", 1)])
def test_a_separated_level_keeps_a_wide_interval_under_a_design(outcome, level):
    data = survey()
    data.loc[::40, ["region", outcome]] = ["Abroad", level]
    result = of_survey(outcome, data=data, weights="weight", cluster="school", ordered=outcome == "rating")
    assert "region (Abroad)" in notes(result, "separation")[0]
    assert (result.tables["coefficients"].query("level == 'Abroad'")["se"] > 1).all()


def test_a_category_within_one_sampling_unit_is_a_caution():
    data = survey()
    data.loc[data["school"] == 2, "region"] = "Abroad"
    assert not notes(of_survey("score", data=data, weights="weight"), "single_unit_category")
    (text,) = notes(of_survey("score", data=data, cluster="school"), "single_unit_category")
    assert text.startswith("In region, 'Abroad' occurs in a single sampling unit")


def test_too_many_coefficients_are_refused_by_name():
    values = np.random.default_rng(0).integers(60, size=(2000, 2))
    with pytest.raises(InputError, match=r"3,600 coefficients.*widest term is factor\(x0\):factor\(x1\)"):
        regression_findings(*arrays(values, values[:, 0], ["factor(x0):factor(x1)"]))


def test_the_covariance_table_is_the_matrix_of_statsmodels():
    table = of_survey("score", TERMS).tables["covariance"]
    theirs = smf.ols(f"score ~ {FORMULA}", survey()).fit()
    assert_allclose(table["covariance"], theirs.cov_params().to_numpy().ravel(), rtol=1e-7)
    assert_allclose(table["robust_covariance"], theirs.cov_HC3.ravel(), rtol=1e-7)
