import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.weightstats import DescrStatsW

import surveyml
from surveyml import InputError, OpenQuestions, Study
from surveyml.codebook.reading import open_source
from surveyml.sample.draft import derived_draft
from surveyml.sample.prepare import prepare
from surveyml.sections.derived.compute import preview
from surveyml.sections.derived.report import derived_sentences

NAN = np.nan
SMALL = pd.DataFrame(
    {
        "age": [18, 30, 44.5, 65, NAN, 80],
        "x": [1, 2, 3, 4, 5, NAN],
        "pay": [0, 10, 20, 0, 40, 50],
        "region": ["North", "South West", "North", "East", "East", None],
        "born": ["North", "North", "Abroad", "East", None, "East"],
    }
)


def derived(expression, data=SMALL, **options):
    """Its labels if it has levels, and else its numbers."""
    survey = derived_draft(open_source(data, Study(derive={"new": expression}, **options))).survey
    labels = {level.code: level.label for level in survey.variables["new"].levels}
    return [None if np.isnan(code) else labels.get(code, code) for code in survey.codes("new").tolist()]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("10 - x - 1", [8, 7, 6, 5, 4, None]),
        ("-x^2 + pay / 10 / 2", [-1, -3.5, -8, -16, -23, None]),
        ("x^0", [1, 1, 1, 1, 1, None]),
        ("age >= 30", ["No", "Yes", "Yes", "Yes", None, "Yes"]),
        ("age > 60 or x == 5", ["No", "No", "No", "Yes", "Yes", "Yes"]),
        ("age > 60 and x > 3", ["No", "No", "No", "Yes", None, None]),
        ("(age > 20) + (x > 2)", [0, 1, 2, 2, None, None]),
        ("region == born", ["Yes", "No", "No", "Yes", None, None]),
        ("cut(age, 30, 65)", ["under 30", "30 to under 65", "30 to under 65", "65+", None, "65+"]),
        ("recode(x, 1..2 = Low, 3 = Mid, (4, 5) = High)", ["Low", "Low", "Mid", "High", "High", None]),
        ("recode(x, ..2 = Low, 2 = Two, 5 = missing, else = Not low)",
         ["Low", "Low", "Not low", "Not low", None, None]),
        ("recode(x, 1 = 500, 2..hi = -1.5, missing = 0)", [500, -1.5, -1.5, -1.5, -1.5, 0]),
        ("recode(pay, 0 = missing, else = same)", [None, 10, 20, None, 40, 50]),
        ("recode(region, (east, South West) = Other, else = same)",
         ["North", "Other", "North", "Other", "Other", None]),
        ("recode(region, East = North, missing = Unknown, else = same)",
         ["North", "South West", "North", "North", "North", "Unknown"]),
        ("if(pay > 0, 100 / pay, missing)", [None, 10, 5, None, 2.5, 2]),
        ("if(age < 40, 18-39, if(age < 70, Middle aged, 'Old'))",
         ["18-39", "18-39", "Middle aged", "Middle aged", None, "Old"]),
        ("if(region is missing, born, region)", ["North", "South West", "North", "East", "East", "East"]),
        ("if(x > 2, region, Young)", ["Young", "Young", "North", "East", "East", None]),
        ("sum(x, pay)", [1, 12, 23, 4, 45, 50]),
        ("2 * sum(x, pay / 10, min = 2)", [2, 6, 10, 8, 18, None]),
    ],
)  # fmt: skip
def test_an_expression_gives_these_values(expression, expected):
    assert derived(expression, keep_codes="*") == expected


@pytest.mark.parametrize(
    ("expression", "message", "marked"),
    [
        ("cut(agee, 30)", "Did you mean 'age'", "agee"),
        ("1 + lgo(age)", "Did you mean 'log'", "lgo"),
        ("cut(age, 45, 30)", "above the one before it: 30, 45", "30"),
        ("cut(age 30)", "no column 'age 30'", "age 30"),
        ("1 + log(pay)", r"In 2 rows, pay is zero or negative.*log\(pay \+ 1\)", "log(pay)"),
        ("age / pay", r"divides by zero.*if\(pay != 0", "age / pay"),
        ("recode(x, 1..3 = Low)",
         r"does not cover 4 and 5 \(2 rows\).*else = missing", "recode(x, 1..3 = Low)"),
        ("recode(region, Nort = 1, else = 0)", "no level 'Nort'. Did you mean 'North'", "Nort"),
        ("recode(x, 3..1 = Low)", r"Write 1\.\.3", "3..1"),
        ("recode(x, 1 Low)", "Expected '='", ")"),
        ("region + 1", "holds categories.*recode", "region"),
        ("if(age, 1, 0)", r"not a condition.*age > 0", "age"),
        ("if(age > 30, paay, 0)", "other's spelling", "0"),
        ("age == missing", "age is missing", "missing"),
        ("mean(x, pay, min = 3)", "from 1 to 2", "3"),
        ("spline(age)", "Give it to -x", "spline(age)"),
        ("1 + 2", "uses no column", "1 + 2"),
    ],
)  # fmt: skip
def test_an_error_points_at_the_place_and_offers_the_fix(expression, message, marked):
    with pytest.raises(InputError, match=message) as raised:
        derived(expression, keep_codes="*")
    *_, shown, marks = str(raised.value).splitlines()
    assert shown[marks.index("^") : len(marks)] == marked


def test_a_row_outside_the_subpopulation_need_not_be_covered():
    assert derived("recode(x, 1..3 = Low, 5 = High)", where="pay > 0")[1:4] == ["Low", "Low", None]


def test_labels_carry_through(people, tmp_path):
    labels = {"area": {0: "Capital", 1: "Coast", 2: "Hills", 3: "Islands"}}
    names = {"area": "Where they live", "age": "Age in years"}
    pyreadstat.write_sav(
        people, path := tmp_path / "a.sav", column_labels=names, variable_value_labels=labels
    )
    derive = {"place": "recode(area, (Hills, 3) = Remote, else = same)", "old": "age >= 50"}
    study = Study(
        outcome="score", predictors=["place", "old", "center(age)"], derive=derive, label={"old": "Over 50"}
    )
    centred, old, place = prepare(study, path).schema.predictors
    assert (place.label, place.levels) == ("Where they live (recoded)", ("Capital", "Coast", "Remote"))
    assert (old.label, centred.label) == ("Over 50", "Age in years (centred)")


def test_the_order_of_derived_categories_can_be_given():
    recode = "recode(region, North = High, East = Low, else = Mid)"
    study = Study(derive={"new": recode, "twice": "2 * new"}, levels={"new": ["Low", "Mid", "High"]})
    assert derived_draft(open_source(SMALL, study)).survey.codes("twice")[:4].tolist() == [6, 4, 6, 2]


def test_expressions_as_outcome_and_terms_match_statsmodels(people, tmp_path):
    terms = ["center(age)*voted", "center(age)^2", "cut(trust, -1, 1)", "I(age * trust)"]
    result = surveyml.compare(
        people, "log(wt)", terms, models="regression", importance="none", out=tmp_path / "r"
    )
    formula = (
        "np.log(wt) ~ center(age)*voted + I(center(age)**2) + C(np.digitize(trust, [-1, 1])) + age:trust"
    )
    theirs = smf.ols(formula, people).fit()
    np.testing.assert_allclose(np.sort(result.coef()), np.sort(theirs.params), rtol=1e-8)
    new = people.tail(7).assign(age=lambda frame: frame.age // 2 + 10)
    np.testing.assert_allclose(surveyml.load(tmp_path / "r").predict(new).prediction, theirs.predict(new))
    assert f"For centring, age has mean {people.age.mean():.2f}" in derived_sentences(result)[0]


def test_centring_is_weighted_and_learned_without_the_test_rows(people):
    study = Study(
        outcome="score", predictors="z", derive={"z": "standardise(age)"}, weights="wt", holdout=0.3
    )
    sample = prepare(study, people)
    training = people[~sample.held_out]
    moments, rows = DescrStatsW(training.age, training.wt), len(training)
    expected = (people.age - moments.mean) / (moments.std * (rows / (rows - 1)) ** 0.5)
    np.testing.assert_allclose(sample.rows.values[:, 0], expected)


def test_blocks_of_rows_change_nothing(people, monkeypatch):
    people["trust"] = people.trust.mask(people.index < 20)
    study = Study(
        outcome="score", predictors="s", weights="wt", derive="s=mean(standardise(trust), -center(wt))"
    )
    whole = prepare(study, people)
    monkeypatch.setattr("surveyml.sample.steps._BLOCK_ROWS", 7)
    blocked = prepare(study, people)
    np.testing.assert_allclose(blocked.rows.values, whole.rows.values)
    assert blocked.scales["s"].alpha == pytest.approx(whole.scales["s"].alpha)
    with pytest.raises(InputError, match=f"In {(people.trust <= 0).sum()} rows"):
        derived("log(trust)", people)


def test_new_rows_that_a_step_cannot_take_get_its_reason(people):
    derive = {"size": "recode(area, 0..1 = Small, 3 = Large, 2 = missing)", "root": "sqrt(age - 18)"}
    data = people.assign(area=people.area.mask(people.area == 2, 3))
    result = surveyml.compare(
        data, "score", ["size", "root"], derive=derive, models="regression", importance="none"
    )
    new = pd.DataFrame({"area": [0, 2, 1.5, NAN, 3], "age": [20, 20, 20, 20, 17]})
    assert result.predict(new).reason.fillna("").tolist() == [
        "",
        "size is missing",
        "area has a value that its recode does not cover",
        "area is missing",
        "age - 18 is negative, so it has no square root",
    ]


def test_nothing_made_from_the_outcomes_sources_is_a_default_predictor(people):
    derive = {
        "high": "score > 1",
        "rank": "cut(score, 0)",
        "older": "age > 40",
        "west": "recode(region, West = 1, else = 0)",
    }
    sample = prepare(Study(outcome="high", derive=derive, exclude=["school", "area", "wt"]), people)
    assert [term.name for term in sample.schema.terms] == ["age", "trust", "voted", "older", "west"]
    assert sample.facts["event"] == "Yes"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "score > 0", "predictors": ["score"]}, "comes from score alone"),
        ({"predictors": ["age+trust"]}, r"word of its own.*I\(age\+trust\)"),
        ({"derive": {"age": "age + 1"}}, "name of a column"),
        ({"derive": {"a": "b + 1", "b": "age"}}, "no column 'b'"),
        ({"derive": {"a": "age + 1"}, "missing_codes": {"a": [19]}}, "a is derived"),
        ({"by": "age"}, r"cut\(age"),
        ({"predictors": ["age"], "blocks": [["trust"]]}, "not both"),
    ],
)
def test_a_misused_variable_is_refused(people, options, message):
    with pytest.raises(InputError, match=message):
        prepare(Study(**{"outcome": "score", "exclude": ["school"]} | options), people)


def test_derived_variables_serve_as_weights_filter_groups_and_blocks(people):
    derive = {"capped": "if(wt > 6, 6, wt)", "band": "cut(age, 30, 50)"}
    blocks = [["band"], ["trust*band"]]
    study = Study(
        outcome="score",
        derive=derive,
        weights="capped",
        where="band != under 30",
        by="trust > 0",
        blocks=blocks,
    )
    sample, used = prepare(study, people), people[people.age >= 30]
    np.testing.assert_allclose(sample.rows.weights, used.wt.clip(upper=6) / used.wt.clip(upper=6).mean())
    np.testing.assert_array_equal(sample.by[1], used.trust > 0)
    assert [[term.name for term in block] for block in sample.blocks] == [["band"], ["trust", "trust:band"]]


def test_a_kind_is_given_to_a_derived_variable_only_by_its_name(people):
    derive = {"area_2": "age * 2", "area_3": "(age > 30) + (age > 50)"}
    study = Study(outcome="score", predictors=list(derive), derive=derive, categorical=["area*", "area_3"])
    assert [column.kind for column in prepare(study, people).schema.predictors] == ["numeric", "nominal"]


def test_a_star_between_columns_is_no_glob(people):
    sample = prepare(Study(outcome="score", predictors="age*trust"), people.assign(age_by_trust=people.wt))
    assert [term.name for term in sample.schema.terms] == ["age", "trust", "age:trust"]


def test_a_suspected_code_is_asked_about_before_a_recode_trips_on_it(people):
    people["mood"] = np.where(people.index % 10 == 0, 9, people.age % 5 + 1)
    study = Study(outcome="score", predictors="recode(mood, 1..3 = Low, 4..5 = High)")
    with pytest.raises(OpenQuestions, match="mood"):
        prepare(study, people)
    assert len(prepare(study.plus({"accept_guesses": True}), people).rows) == 216


def test_a_survey_that_is_read_has_its_derived_variables(people):
    survey = surveyml.read(people, columns=["score", "band"], derive={"band": "cut(age, 30, 50)"})
    assert survey.data.band.tolist() == (np.digitize(people.age, [30, 50]) + 1).tolist()
    (column,) = prepare(Study(outcome="score"), survey).schema.predictors
    assert column.levels == ("under 30", "30 to under 50", "50+")


def test_a_preview_sets_old_against_new_values():
    found = preview(
        open_source(SMALL, Study("inspect")), "new", "recode(x, 1..2 = Low, 5 = missing, else = High)"
    )
    values = pd.DataFrame(found.tables["derived_values"]).astype(object).fillna("")
    assert list(zip(values.old_low, values.new, strict=True)) == [
        (1, "Low"), (2, "Low"), (3, "High"), (4, "High"), (5, ""), ("", ""),
    ]  # fmt: skip
