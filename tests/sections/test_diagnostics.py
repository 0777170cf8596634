from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.stats.stattools import jarque_bera

from surveyml.sections.diagnostics.compute import assumption_findings
from surveyml.stats.design import Design
from surveyml.validation.pooled_regression import regress_rows
from tests.regressions import answers, arrays, of_survey, survey

EXPECTED = answers("assumptions")


def outcome_of(tables, name):
    return tables["assumption_tests"].set_index("name").loc[name, ["statistic", "p"]].astype(float)


def figure(tables, name):
    return tables["assumption_figures"].set_index("name").loc[name, "value"]


def assert_shared_checks(tables, expected):
    bends = tables["linearity"].fillna({"variable": "fitted"}).set_index("variable")[["statistic", "p"]]
    for variable, test in (expected["bend"] | {"fitted": expected.get("reset")}).items():
        if test:
            assert_allclose(bends.loc[variable], test, rtol=1e-6)
    assert_allclose(tables["collinearity"].query("unit == 'term'")["gvif"], expected["gvif"], rtol=1e-6)
    if worst := expected.get("worst"):
        row = tables["influential_rows"].sort_values("cooks_distance").iloc[-1]
        assert row[list(worst)].to_dict() == pytest.approx(worst, rel=1e-6)


def test_least_squares_checks_match_r_and_statsmodels():
    tables, expected = of_survey("score", checked=True).tables, EXPECTED["linear"]
    assert_shared_checks(tables, expected)
    assert_allclose(outcome_of(tables, "Breusch–Pagan"), expected["breusch_pagan"], rtol=1e-6)
    assert_allclose(outcome_of(tables, "White, without cross-products"), expected["white"], rtol=1e-6)
    assert_allclose(outcome_of(tables, "Breusch–Godfrey"), expected["breusch_godfrey"], rtol=1e-6)
    assert figure(tables, "durbin_watson") == pytest.approx(expected["durbin_watson"], rel=1e-6)
    theirs = jarque_bera(smf.ols("score ~ age + trust + female + region", survey()).fit().resid)
    assert_allclose([*outcome_of(tables, "Jarque–Bera"), figure(tables, "skewness")], theirs[:3], rtol=1e-6)


def test_checks_of_a_curved_model_match_r_and_spare_its_powers():
    terms = ["age", "age^2", "trust", "female", "region", "trust:region"]
    tables = of_survey("score", terms, checked=True).tables
    assert_shared_checks(tables, EXPECTED["curved"])
    assert tables["collinearity"]["gvif"].max() > 10
    assert tables["assumptions"].set_index("check").loc["collinearity", "status"] == "ok"


def test_logistic_checks_match_r():
    tables, expected = of_survey("voted", checked=True).tables, EXPECTED["logistic"]
    assert_shared_checks(tables, expected)
    assert_allclose(outcome_of(tables, "Hosmer–Lemeshow"), expected["hosmer_lemeshow"], rtol=1e-6)


@pytest.mark.parametrize("outcome", ["score", "voted"])
def test_the_design_based_test_for_a_bend_matches_r(outcome):
    tables = of_survey(outcome, checked=True, weights="weight", strata="stratum", cluster="psu").tables
    found = tables["linearity"].set_index("variable").loc["trust", ["statistic", "p"]].astype(float)
    assert_allclose(found, EXPECTED["design"][outcome], rtol=1e-6)
    assert tables["assumptions"].set_index("check").loc["independence", "status"] == "handled"


def test_the_tests_of_proportional_odds_match_a_stacked_model_in_r():
    design = {"weights": "weight", "strata": "stratum", "cluster": "psu"}
    tables = of_survey("rating", checked=True, ordered=True, **design).tables
    assert_allclose(tables["proportional_odds"]["statistic"], EXPECTED["proportional_odds"], rtol=1e-6)


def test_the_multinomial_test_for_a_bend_matches_statsmodels_derivatives():
    data = survey().assign(party=lambda data: data["party"].astype("category").cat.codes)
    fitted = smf.mnlogit("party ~ age + trust", data).fit(disp=False, tol=1e-13)
    larger = smf.mnlogit("party ~ age + trust + I(trust**2) + I(trust**3)", data)
    larger.fit(disp=False)
    at = np.vstack([fitted.params, np.zeros((2, 2))]).ravel(order="F")
    bends = of_survey("party", ["age", "trust"], checked=True).tables["linearity"].set_index("variable")
    expected = larger.score(at) @ np.linalg.solve(-larger.hessian(at), larger.score(at))
    assert bends.loc["trust", ["statistic", "df"]].tolist() == pytest.approx([expected, 4], rel=1e-6)


def draws(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, 3)), random.normal(size=rows)


def cautions(*given, **options):
    findings = assumption_findings(regress_rows(*arrays(*given, **options)))
    return {note.code: note.text for note in findings.notes if note.caution}


@pytest.mark.parametrize(("kind", "classes"), [("numeric", 0), ("binary", 2), ("ordered", 4), ("nominal", 3)])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_true_model_draws_no_caution(kind, classes, weighted):
    (x, noise), random = draws(), np.random.default_rng(1)
    outcome = {
        "numeric": x[:, 0] + noise,
        "binary": x[:, 0] + random.logistic(size=len(x)) > 0,
        "ordered": np.digitize(x[:, 0] + random.logistic(size=len(x)), [-1, 0, 1]),
        "nominal": (x + random.gumbel(size=x.shape)).argmax(axis=1),
    }[kind]
    weights = random.gamma(3, size=len(x)) if weighted else None
    assert cautions(x, outcome, kind=kind, classes=classes, weights=weights) == {}


def test_trivial_departures_in_a_large_sample_are_minor():
    x, noise = draws(100_000)
    outcome = x[:, 0] + 0.03 * x[:, 1] ** 2 + (noise + 0.03 * noise**2) * (1 + 0.03 * x[:, 2])
    findings = assumption_findings(regress_rows(*arrays(x, outcome)))
    assert [row["status"] for row in findings.tables["assumptions"][:3]] == ["minor"] * 3
    assert findings.notes == ()
    assert pd.DataFrame(findings.tables["assumption_plots"])["check"].value_counts().max() <= 300


@pytest.mark.parametrize(
    ("check", "words", "make"),
    [
        ("linearity", "x1^2 may capture it", lambda x, e: x[:, 0] + 0.3 * x[:, 1] ** 2 + e),
        ("linearity", "spline(x1) may capture it", lambda x, e: x[:, 0] + np.tanh(3 * x[:, 1]) + e),
        ("linearity", "interaction", lambda x, e: x[:, 0] + x[:, 1] + 0.4 * x[:, 0] * x[:, 1] + e),
        ("constant_variance", "HC3", lambda x, e: x[:, 0] + e * np.exp(0.25 * x[:, 1])),
        ("constant_variance", "HC3", lambda x, e: x[:, 0] + e * (0.5 + np.abs(x[:, 1]))),
        ("normal_residuals", "logarithm", lambda x, e: np.exp(e)),
        ("independence", "--cluster", lambda x, e: x[:, 0] + e + e[:50].repeat(30)),
    ],
)
def test_a_planted_fault_is_named_with_its_remedy(check, words, make):
    x, noise = draws()
    assert words in cautions(x, make(x, noise))[check]


def test_the_remedy_for_a_bend_clears_it():
    x, noise = draws()
    assert cautions(x, x[:, 0] + 0.3 * x[:, 1] ** 2 + noise, ["x0", "x1", "x1^2", "x2"]) == {}


def test_overlapping_predictors_are_named():
    x, noise = draws()
    x[:, 2] = x[:, 0] + 0.1 * x[:, 2]
    assert "x0 and x2" in cautions(x, noise)["collinearity"]


@pytest.mark.parametrize("weights", [None, np.tile([1.0, 2.0], 100)])
def test_a_mistyped_row_is_named_by_its_place_in_the_file(weights):
    x, noise = draws(200)
    outcome = x[:, 0] + noise
    x[17, 0] = 99
    findings = assumption_findings(
        regress_rows(*arrays(x, outcome, weights=weights)), positions=np.arange(200) * 2
    )
    texts = {note.code: note.text for note in findings.notes}
    assert texts["influential_rows"].startswith("Data row 35 alone moves the coefficient of x0")


def test_a_miscalibrated_logit_and_unequal_odds_are_found():
    (x, noise), uniform = draws(3000), np.random.default_rng(1).random(3000)
    assert "calibration" in cautions(x, uniform < np.where(x[:, 0] > 0, 0.8, 0.2), classes=2)
    rating = np.where(noise > 0.5, 2, x[:, 1] + uniform > 0.5)
    assert "describe x1:" in cautions(x, rating, kind="ordered", classes=3)["proportional_odds"]


@pytest.mark.parametrize("classes", [0, 2])
def test_a_file_sorted_by_its_outcome_is_not_called_dependent(classes):
    x, noise = draws()
    outcome = x[:, 0] + noise > 0 if classes else x[:, 0] + noise
    order = np.lexsort((outcome, x[:, 2] > 0))
    assert "independence" not in cautions(x[order], outcome[order], classes=classes)


def test_copied_records_are_a_caution_until_they_are_declared():
    x, noise = draws(300)
    schema, rows = arrays(np.tile(x, (2, 1)), np.tile(noise, 2))
    copies = Design.of(600, clusters=np.tile(np.arange(300), 2))
    hidden, declared = replace(rows, grouping=copies), replace(rows, design=copies, design_based=True)
    texts = {note.code: note.text for note in assumption_findings(regress_rows(schema, hidden)).notes}
    assert texts["independence"].startswith("Many rows belong together")
    assert "independence" not in {
        note.code for note in assumption_findings(regress_rows(schema, declared)).notes
    }


def test_an_exact_fit_is_not_checked():
    x, _ = draws(50)
    findings = assumption_findings(regress_rows(*arrays(x, x @ [1, 2, 3])))
    assert [note.code for note in findings.notes] == ["assumptions_unchecked"]


@pytest.mark.parametrize("rows", [12, 40, 600])
def test_no_plot_or_table_holds_a_single_row(rows):
    x, noise = draws(rows)
    outcome = x[:, 0] + noise
    outcome[3] = 40
    tables = assumption_findings(regress_rows(*arrays(x, outcome))).tables
    residuals = sm.OLS(outcome, sm.add_constant(x)).fit().resid
    own = np.concatenate([x.ravel(), outcome, residuals, residuals / residuals.std()])
    shown = np.array([[point["x"], point["y"]] for point in tables["assumption_plots"]])
    assert not np.isclose(shown.reshape(-1, 1), own, rtol=1e-9, atol=0).any()
    assert tables["influential_rows"][0]["row"] == 4
    assert np.isnan([tables["influential_rows"][0][name] for name in ("leverage", "dfbetas")]).all()
