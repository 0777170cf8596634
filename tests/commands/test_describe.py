import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import surveyml
from surveyml.cli import main
from surveyml.commands import document_of
from surveyml.render.blocks import Table
from surveyml.render.excel import xlsx_bytes

R = Path(__file__).parents[1] / "r"
STORED = json.loads((R / "describe.json").read_text())
FULL = {"weights": "weight", "strata": "stratum", "cluster": "psu", "fpc": "schools"}
DESIGNS = {
    "weights": {"weights": "weight"},
    "full": FULL,
    "domain": FULL | {"where": "age > 30 and stratum != 4"},
    "lonely": {"weights": "weight", "strata": "lonely", "cluster": "school"},
    "jackknife": {"weights": "weight", "replicates": "rep_*", "replicate_method": "jk1"},
}


@pytest.fixture(scope="module")
def data():
    return pd.read_csv(R / "regression_sample.csv")


def with_replicates(data):
    count = data.school.nunique()
    replicates = {
        f"rep_{k}": data.weight * (data.school != k) * count / (count - 1) for k in set(data.school)
    }
    return pd.concat([data, pd.DataFrame(replicates)], axis=1)


def figures(results, variable):
    """Everyone and then the groups, with groups and levels in R's order."""
    rows = results.tables["descriptives"].query("variable == @variable")
    return rows.fillna({"group": "", "level": ""}).sort_values(["group", "level"])


def outcome_of_test(results, variable):
    tests = results.tables["descriptive_tests"].set_index("variable")
    return tests.loc[variable, ["statistic", "df", "df_residual", "p"]].to_numpy(float)


def shown(results, key):
    return next(b for b in document_of(results).blocks if isinstance(b, Table) and b.key == key)


@pytest.mark.parametrize("design", DESIGNS)
def test_means_shares_tests_and_correlations_match_r(data, design):
    columns = ["score", "age", "female", "income", "region"]
    data = with_replicates(data) if design == "jackknife" else data
    results, expected = (
        surveyml.describe(data, columns, by="party", **DESIGNS[design]),
        STORED["designs"][design],
    )
    for variable in ("score", "income", "region"):
        for column in expected[variable].keys() - {"test"}:
            assert_allclose(figures(results, variable)[column], expected[variable][column], rtol=1e-6)
        assert_allclose(outcome_of_test(results, variable), expected[variable]["test"], rtol=1e-6)
    r = results.tables["correlations"].pivot(index="variable", columns="other", values="r")
    assert_allclose(r.loc[columns[:3], columns[:3]].to_numpy().ravel(), expected["r"], rtol=1e-6)
    assert r.loc["score", "income"] == pytest.approx(expected["r_income"], rel=1e-6)


def test_without_a_design_the_figures_and_tests_are_the_classical_ones(data):
    results = surveyml.describe(data, ["income", "region"], by="party")
    groups, rows = data.groupby("party").income, figures(results, "income")[1:]
    assert_allclose(rows[["n", "mean", "sd", "se"]], groups.agg(["count", "mean", "std", "sem"]))
    assert_allclose(rows.missing, groups.size() - groups.count())
    assert_allclose(outcome_of_test(results, "income"), STORED["welch"], rtol=1e-6)
    assert_allclose(outcome_of_test(results, "region")[[0, 1, 3]], STORED["pearson"], rtol=1e-6)


def test_plausible_values_are_one_variable_pooled_as_in_r(data):
    values = data.assign(pv1=data.score, pv2=data.score + data.trust / 3, pv3=data.score - data.female / 2)
    results = surveyml.describe(values, "age", plausible="pv?", by="party", **FULL)
    assert list(results.tables["descriptives"].variable.unique()) == ["pv?", "age"]
    for column in ("mean", "se"):
        assert_allclose(figures(results, "pv?")[column][1:], STORED["plausible"][column], rtol=1e-6)
    assert (results.study.columns, results.study.plausible) == (("age",), ("pv?",))


@pytest.mark.parametrize("seed", range(8))
def test_groups_add_up_to_everyone_whatever_is_missing(seed):
    random, rows = np.random.default_rng(seed), 90
    data = pd.DataFrame(
        {
            "x": random.normal(1e6, 1, rows),
            "kind": random.choice(["cat", "dog", "fish"], rows),
            "group": random.choice(["a", "b", "c"], rows),
        }
    ).mask(random.random((rows, 3)) < 0.15)
    data = data.assign(w=random.gamma(2, size=rows), x=data.x.mask((data.group == "c") & (seed % 2 == 0)))
    results = surveyml.describe(data, ["x", "kind"], by="group", weights="w")
    known = data.dropna(subset="x")
    assert figures(results, "x")["mean"].iloc[0] == pytest.approx(
        np.average(known.x, weights=known.w), abs=1e-8
    )
    assert figures(results, "x").sd.iloc[0] == pytest.approx(1, abs=0.4)
    shares = figures(results, "kind").groupby("group").agg({"mean": "sum", "n": "sum", "missing": "first"})
    assert_allclose(shares["mean"], 1)
    assert list(shares.n + shares.missing) == [rows, *data.groupby("group").size()]
    assert results.tables["descriptive_tests"].p.between(0, 1).all()


def test_a_small_group_shows_no_mean_and_odd_columns_do_no_harm(people):
    data = people.assign(group=np.where(people.index < 3, 2, people.index % 2), same=1.5, empty=np.nan)
    results = surveyml.describe(data, ["score", "same", "empty"], by="group", weights="wt")
    assert figures(results, "score")["mean"].isna().tolist() == [False, False, False, True]
    assert list(results.tables["descriptive_tests"].variable) == ["score"]
    assert "under 5 rows" in shown(results, "descriptives").note


def test_a_variable_with_too_many_categories_is_named(people):
    data = pd.concat([people] * 2).assign(job=np.arange(480) % 70)
    notes = surveyml.describe(data, ["age", "job"], categorical="job").tables["notes"].set_index("code").text
    assert notes["not_described"].endswith("over 60 categories: job.")
    with pytest.raises(surveyml.InputError, match=r"over 60 categories: job\. Merge some"):
        surveyml.describe(data, "job", categorical="job")


def test_the_command_describes_derived_variables_in_every_format_and_reruns(people, tmp_path, capsys):
    people.to_csv(path := tmp_path / "people.csv", index=False)
    options = ["--derive", "band=cut(age, 40)", "--by", "band", "--format", "docx", "tex", "xlsx"]
    assert main(["describe", str(path), *options, "--out", str(tmp_path / "out")]) == 0
    older = people.score[people.age >= 40]
    assert f"{older.mean():.2f} ({older.std():.2f})" in capsys.readouterr().out
    saved = surveyml.load(tmp_path / "out")
    assert shown(saved, "descriptives") == shown(surveyml.run(tmp_path / "out"), "descriptives")


def test_a_comparison_opens_its_paper_with_the_rows_that_it_used(people):
    people = people.assign(trust=people.trust.mask(people.index < 20))
    results = surveyml.compare(
        people, "voted", ["age", "trust"], models="regression", importance="none", folds=2
    )
    assert figures(results, "age")[["n", "mean"]].iloc[0].tolist() == pytest.approx(
        [220, people.age[20:].mean()]
    )
    exhibits = next(each for each in document_of(results).sections if each.title.startswith("Tables"))
    assert exhibits.blocks[0].key == "descriptives"


def test_the_grouping_variable_is_not_tested_against_itself(people):
    results = surveyml.compare(people, "score", ["age", "region"], by="region", models="regression", folds=2)
    assert set(results.tables["descriptives"].variable) == {"score", "age"}


def test_one_enormous_weight_gives_no_table(people):
    with pytest.raises(surveyml.InputError, match=r"effective sample size of 1\.0"):
        surveyml.describe(people, columns="age", weights=[1e6] + [1] * (len(people) - 1))


def test_a_paper_ties_a_derived_variables_label_to_its_definition(people, tmp_path):
    results = surveyml.describe(people, columns="old", derive={"old": "age > 50"}, label={"old": "Older"})
    assert "We derived Older (old) = age" in (results.save(tmp_path / "out") / "report.html").read_text(
        "utf-8"
    )


def test_a_group_that_one_weight_carries_is_not_tested(people):
    small = np.arange(len(people)) < 25
    weights = np.where(small, 1e-4, 1.0)
    weights[0] = 1
    results = surveyml.describe(people.assign(small=small), columns="age", by="small", weights=weights)
    assert not len(results.tables.get("descriptive_tests", ()))
    assert "lopsided_groups" in set(results.tables["notes"].code)


def test_a_scale_without_a_name_is_not_defined_by_itself(people, tmp_path):
    folder = surveyml.describe(people, columns="sum(age, trust)").save(tmp_path / "out")
    assert "The sum of age and trust" in (folder / "report.html").read_text("utf-8")


def test_every_figure_of_table_one_is_a_number_in_excel(people):
    result = surveyml.describe(people, ["age", "voted"], by="region")
    sheet = pd.read_excel(
        io.BytesIO(xlsx_bytes(document_of(result))), "descriptives", header=2, index_col=0, engine="openpyxl"
    )
    north = people[people.region == "North"]
    mean, spread = sheet.filter(like="North").loc["age"]
    assert [mean, spread] == pytest.approx([north.age.mean(), north.age.std()])
    assert list(sheet.filter(like="North").loc["Yes"]) == pytest.approx(
        [(north.voted == "Yes").sum(), (north.voted == "Yes").mean()]
    )
