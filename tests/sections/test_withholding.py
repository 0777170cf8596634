import json

import numpy as np
import pandas as pd
import pytest

import surveyml
from surveyml.commands import document_of
from surveyml.render.blocks import Table
from surveyml.sections.withholding import withheld

ALONE = {"models": "regression", "folds": 2, "importance": "none", "categorical": "place"}


def people(rows=120):
    """Row 0 is the only one in place 4, the only one with a boat, and the only woman in the West."""
    random = np.random.default_rng(3)
    frame = pd.DataFrame({"age": random.normal(45, 12, rows).round(1)})
    frame["region"] = random.choice(["North", "South", "West"], rows)
    frame["sex"] = np.where(frame.region == "West", "Man", random.choice(["Man", "Woman"], rows))
    frame.loc[0, ["region", "sex"]] = "West", "Woman"
    frame["place"] = frame.region.map({"North": 1, "South": 2, "West": 3}).mask(frame.index == 0, 4)
    frame["boats"] = np.where(frame.index == 0, 2.5, 0)
    frame["score"] = frame.age / 10 + random.normal(size=rows)
    frame["voted"] = np.where(frame.score + random.logistic(size=rows) > 4.5, "Yes", "No")
    return frame


def hidden(result, table="coefficients"):
    rows = withheld(result).tables[table]
    return set(rows.term[rows.estimate.isna()])


@pytest.mark.parametrize(
    ("terms", "options", "expected"),
    [
        (["age", "region"], {}, set()),
        (["age", "place"], {}, {"Intercept", "place[4]"}),
        (["age", "boats"], {"numeric": "boats"}, {"Intercept", "boats"}),
        (
            ["age", "place"],
            {"reference": {"place": "4"}},
            {"Intercept", "place[1]", "place[2]", "place[3]"},
        ),
        (
            ["region*sex"],
            {"reference": {"region": "North", "sex": "Man"}},
            {"Intercept", "region[West]:sex[Woman]"},
        ),
    ],
)
def test_the_coefficients_that_one_row_decides_are_withheld(terms, options, expected):
    data = people()
    result = surveyml.compare(data, "score", terms, **ALONE, **options)
    other = surveyml.compare(
        data.assign(score=data.score + 7 * (data.index == 0)), "score", terms, **ALONE, **options
    )
    assert hidden(result) == expected
    assert result.coef().notna().all()
    if expected:  # Nothing that is left says anything of that row's outcome.
        for name, column in (("coefficients", "estimate"), ("covariance", "covariance")):
            np.testing.assert_allclose(
                *(withheld(r).tables[name][column] for r in (result, other)), atol=1e-9
            )


@pytest.mark.parametrize(
    ("command", "outcome", "options"),
    [
        ("compare", "score", {"models": ["elastic_net", "regression_plus"], "quantiles": [0.4, 0.6]}),
        (
            "compare",
            "score",
            {
                "models": "regression",
                "reliability": {"age": 0.8},
                "predictors": ["age", "place", "age:sex", "sex"],
            },
        ),
        ("compare", "voted", {"models": "regression", "predictors": None, "blocks": [["age"], ["place"]]}),
        ("select", "score", {"keep": "place"}),
        ("propensity", "voted", {"models": "regression"}),
    ],
)
def test_no_table_keeps_a_rare_categorys_figure_and_the_report_says_why(command, outcome, options):
    options = {"predictors": ["age", "place"], "folds": 2, "jobs": 1, "categorical": "place"} | options
    result = withheld(getattr(surveyml, command)(people(), outcome, **options))
    assert "place[4]" in set(result.tables["balance" if command == "propensity" else "coefficients"].term)
    for table in result.tables.values():
        named = table[table.map(lambda cell: cell in ("4", "place[4]")).any(axis=1)]
        assert named.filter(["estimate", "prediction", "covariance", "p", "after"]).isna().all(axis=None)
    assert "would give their outcomes away" in repr(document_of(result))


def test_a_category_that_is_rare_in_one_group_is_withheld_there_alone():
    result = surveyml.compare(
        people(), "score", ["age", "region"], by="sex", reference={"region": "North"}, **ALONE
    )
    rows = withheld(result).tables["coefficients_by"]
    assert hidden(result) == set()
    assert rows[rows.estimate.isna()][["group", "term"]].to_numpy().tolist() == [
        ["Woman", "Intercept"],
        ["Woman", "region[West]"],
    ]


def test_saved_curves_step_by_no_row_or_by_at_least_five():
    result = surveyml.compare(people(), "voted", "age", **ALONE)
    saved, events = withheld(result).tables, (people().voted == "Yes").sum()
    counted = {
        "thresholds": lambda t: t.true_positive + t.false_positive,
        "roc": lambda t: t.true_positive_rate * events + t.false_positive_rate * (120 - events),
    }
    for name, rows in counted.items():
        whole, thinned = (np.unique([0, *rows(each[name]).round(), 120]) for each in (result.tables, saved))
        assert np.diff(whole).min() == 1
        assert np.diff(thinned).min() >= 5
        assert len(thinned) > 12


@pytest.mark.parametrize("save_rows", [False, True])
def test_only_save_rows_puts_the_coefficient_in_the_folder(tmp_path, save_rows):
    result = surveyml.compare(people(), "score", ["age", "place"], **ALONE)
    result.save(tmp_path, save_rows=save_rows)
    figure = json.dumps(result.coef()["place[4]"])[:8]
    files = ("results.json", "tables/coefficients.csv", "tables/marginal_effects.csv")
    assert [figure in (tmp_path / name).read_text("utf-8") for name in files] == [save_rows] * 3


def test_table_one_shows_no_answer_of_a_tiny_group_and_no_correlation_that_one_row_makes():
    result = surveyml.describe(people(), ["voted", "age", "boats"], by="place", numeric="boats")
    assert result.tables["descriptives"].query("group == '4' and variable == 'voted'").n.isna().all()
    assert set(result.tables["correlations"].variable) == {"voted", "age"}
    table = next(block for block in document_of(result).lead if isinstance(block, Table))
    assert {str(row.cells[5]) for row in table.rows} <= {"", "—"}


@pytest.mark.parametrize("seed", range(8))
def test_a_report_is_made_whatever_is_withheld(seed):
    random = np.random.default_rng(seed)
    data = pd.DataFrame({name: random.choice(4, 70, p=random.dirichlet([0.5] * 4)) for name in "ab"})
    data.loc[:3, ["a", "b"]] = [[0, 1], [1, 2], [2, 3], [4, 4]]
    data["x"], data["g"] = random.normal(size=70), np.arange(70) % 2
    data["y"] = [data.x + random.normal(size=70), random.integers(2, size=70), random.integers(3, size=70)][
        seed % 3
    ]
    terms = [["a"], ["a*b"], ["x*a", "b"], ["x", "b"]][seed % 4]
    options = [{"quantiles": 0.5}, {"by": "g"}, {"ordered": True}][seed % 3] | {"accept_guesses": True}
    result = surveyml.compare(
        data, "y", terms, categorical=["a", "b"], models="elastic_net", folds=2, **options
    )
    assert "would give their outcomes away" in repr(document_of(withheld(result)))
