from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surveyml.sections.coefficients.compute import regression_findings
from surveyml.stats.design import Design
from tests.regressions import answers, notes, of_survey, regression, survey
from tests.support import shared, training

API = {"outcome": "api00", "predictors": ["ell", "meals", "mobility"], "weights": "pw"}
NHANES = {"outcome": "highbp", "predictors": ["age", "female", "height", "weight"], "weights": "finalwgt"}


def case_name(case):
    return " ".join(str(value) for name, value in case["options"].items() if name != "predictors")


@pytest.mark.parametrize("case", answers("designs"), ids=case_name)
def test_the_regression_matches_svyglm(case):
    tables = of_survey(**case["options"]).tables
    for column in ("estimate", "se", "p", "low"):
        assert_allclose(tables["coefficients"][column], case[column], rtol=1e-6, atol=1e-12, err_msg=column)
    assert set(tables["coefficients"]["df"]) == {case["df"]}
    region = tables["term_tests"].set_index("term").loc["region"]
    assert region[list(case["region"])].to_dict() == pytest.approx(case["region"], rel=1e-6)


@pytest.mark.parametrize(
    ("file", "options", "term", "estimate", "se", "df"),
    [
        ("nhanes2.dta", NHANES | {"strata": "strata", "cluster": "psu"}, "female", -0.3215718, 0.0884387, 27),
        ("nhanes2.dta", NHANES | {"strata": "strata", "cluster": "psu"}, "age", 0.0492406, 0.0023624, 27),
        ("apiclus1.csv", API | {"cluster": "dnum"}, "meals", -3.1232043, 0.2808798, 11),
        ("apistrat.csv", API | {"strata": "stype", "fpc": "fpc"}, "meals", -3.1415353, 0.2839465, 194),
    ],
)
def test_published_figures(file, options, term, estimate, se, df):
    table = regression(shared(f"design/{file}"), **options).tables["coefficients"].set_index("whole_term")
    assert table.loc[term, ["estimate", "se", "df"]].tolist() == pytest.approx([estimate, se, df], abs=1e-6)


@pytest.mark.parametrize("outcome", ["score", "voted", "party"])
def test_the_scale_of_the_weights_and_the_order_of_the_rows_change_nothing(outcome):
    design = {"weights": "weight", "strata": "stratum", "cluster": "psu"}
    changed = survey().sample(frac=1, random_state=0).assign(weight=lambda data: data["weight"] * 1e7)
    first, second = (of_survey(outcome, data=data, **design).tables for data in (survey(), changed))
    for table, columns in {"coefficients": ["estimate", "se", "p"], "fit": ["value"]}.items():
        assert_allclose(first[table][columns], second[table][columns], rtol=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_scores_in_blocks_give_the_same_covariance(seed):
    random, rows = np.random.default_rng(seed), 9000
    strata = np.append(random.integers(5, size=rows - 1), 5)
    design = Design.of(rows, strata, random.integers(30, size=rows) if seed % 2 else None)
    design = replace(design, fractions=random.random(6)).take(np.append(random.random(rows - 1) < 0.7, True))
    scores = random.normal(1, size=(len(design.units), 30))
    assert_allclose(design.covariance_of(scores.__getitem__, 30), design.covariance(scores), atol=1e-8)


def test_exhausted_degrees_of_freedom_fall_back_to_the_designs_and_say_so():
    result = of_survey("score", cluster="psu")
    assert set(result.tables["coefficients"]["df"]) == {5}
    assert result.tables["coefficients"]["p"].notna().all()
    assert result.tables["term_tests"].set_index("term").loc["region", "df_residual"] == 3
    assert np.isnan(result.tables["fit"].set_index("statistic").loc["p", "value"])
    assert "5 degrees of freedom" in notes(result, "no_degrees_of_freedom")[0]


def test_one_cluster_gives_estimates_without_standard_errors():
    made = training()
    design = Design.of(len(made.rows), clusters=np.zeros(len(made.rows), dtype=int))
    findings = regression_findings(made.schema, replace(made.rows, design=design, design_based=True))
    for row in findings.tables["coefficients"]:
        assert np.isfinite(row["estimate"])
        assert np.isnan([row["se"], row["p"], row["low"], row["high"]]).all()
    assert "no standard errors" in findings.notes[0].text
