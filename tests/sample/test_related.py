import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard

import surveyml
from surveyml import OpenQuestions, Study
from surveyml.sample.prepare import prepare
from tests.support import shared


def panel(person_effect=2.0, people=100, visits=4, seed=3):
    random = np.random.default_rng(seed)
    traits = pd.DataFrame(random.normal(size=(people, 3)), columns=["a", "b", "c"])
    traits = traits.assign(who=random.permutation(people) + 1, y=person_effect * random.normal(size=people))
    data = pd.concat([traits] * visits, ignore_index=True)
    return data.assign(y=data.y + random.normal(size=len(data)))


def schools(size=30, seed=0):
    random = np.random.default_rng(seed)
    school = random.permutation(np.arange(160).repeat(size))
    x = random.normal(size=len(school))
    y = x + 0.18**0.5 * random.normal(size=160)[school] + 0.82**0.5 * random.normal(size=len(school))
    return pd.DataFrame({"School": 1224 + 37 * school, "x": x, "y": y})


def question_of(data, **options):
    with pytest.raises(OpenQuestions) as stop:
        prepare(Study(outcome="y", **options), data)
    (question,) = stop.value.questions
    return question


def is_independent(sample):
    return len(set(sample.rows.groups)) == len(sample.rows)


@pytest.mark.parametrize("name", ["record_id", "study_id", "subject", "CASE", "_parent_index", "Nummer"])
@pytest.mark.parametrize("predictors", [None, ["a", "b", "c"]])
def test_a_panel_is_found_whatever_its_id_is_called(name, predictors):
    data = panel().rename(columns={"who": name})
    assert question_of(data, predictors=predictors).answers[0].options == {"cluster": name}


@pytest.mark.parametrize("people", [10, 12, 15, 19])
def test_a_panel_of_few_people_is_found_with_or_without_its_id(people):
    data = panel(people=people, visits=20)
    assert question_of(data, predictors=["a"]).variable == "who"
    data = data.drop(columns="who").assign(visit=np.random.default_rng(0).normal(size=len(data)))
    assert len(set(prepare(Study(outcome="y"), data).rows.groups)) == people


def test_a_few_groups_with_no_measure_of_their_own_are_asked_about_only_if_the_file_is_sorted_by_them():
    data = panel(people=15, visits=20).assign(x=np.random.default_rng(0).normal(size=300))[["who", "x", "y"]]
    assert is_independent(prepare(Study(outcome="y"), data))
    data = data.sort_values("who")
    assert question_of(data).variable == "who"
    assert is_independent(prepare(Study(outcome="y", predictors=["x", "who"]), data))


def test_an_id_in_words_is_found_too():
    assert question_of(panel().assign(who=lambda d: "P" + d.who.astype(str))).variable == "who"


@pytest.mark.parametrize("dropped", [[], ["who"], ["who", "b", "c"]])
def test_a_panel_does_not_make_a_forest_look_better_even_without_an_id(dropped):
    data = panel().drop(columns=dropped)
    results = surveyml.compare(
        data, "y", models="forest", importance="none", accept_guesses=True, folds=3, jobs=1
    )
    assert results.tables["models"].held_out_r2.max() < 0.05


def test_a_derived_measurement_tells_people_apart_as_its_source_would():
    data = panel().drop(columns="who").assign(visit=np.random.default_rng(0).normal(size=400))
    assert len(set(prepare(Study(outcome="y", predictors=["center(a)", "visit"]), data).rows.groups)) == 100


def test_rows_that_share_their_measurements_stay_together_without_a_question():
    sample = prepare(Study(outcome="y", predictors=["a", "b"]), panel(person_effect=0))
    assert len(set(sample.rows.groups)) == 100


def test_schools_are_asked_about_and_either_answer_settles_it():
    data = schools()
    question = question_of(data)
    assert "160 values of School" in question.text
    assert float(question.text.split("correlation ")[1][:4]) == pytest.approx(0.18, abs=0.06)
    clustered, independent = (prepare(Study(outcome="y", **each.options), data) for each in question.answers)
    assert (clustered.rows.design.degrees_of_freedom, len(clustered.schema.terms)) == (159, 1)
    assert is_independent(independent)


def test_pupils_in_a_panel_are_clustered_by_their_schools():
    data = panel(1, people=600)
    data["school"] = data.who % 40
    data["y"] += np.random.default_rng(0).normal(size=40)[data.school]
    assert question_of(data, predictors=["a"]).variable == "school"


@pytest.mark.parametrize("seed", range(10))
def test_measurements_and_ids_that_merely_restart_mark_nothing(seed):
    random = np.random.default_rng(seed)
    age, income = random.integers(18, 90, 2000), random.lognormal(10, 0.7, 2000).round(-3)
    y = np.sin(age / 6) + np.log(income) + (age >= 65) + random.standard_t(3, 2000)
    data = pd.DataFrame({"age": age, "born": 2020 - age, "income": income, "id": np.arange(2000) % 500})
    data = data.assign(
        x=random.normal(size=2000).round(1), y=y if seed % 2 else (y > np.quantile(y, 0.95)) * 1
    )
    assert is_independent(prepare(Study(outcome="y", predictors=["x", "age"][: 1 + seed // 5]), data))


def test_distinct_people_with_a_few_related_answers_are_no_copies():
    random = np.random.default_rng(0)
    trait = random.normal(size=(2231, 1))
    data = pd.DataFrame(np.digitize(trait + 0.5 * random.normal(size=(2231, 7)), [-1, 0, 1])).add_prefix("q")
    data = data.assign(id=np.arange(2231), y=(trait[:, 0] + random.logistic(size=2231) > 0) * 1)
    assert data.filter(like="q").duplicated().sum() > 1000
    assert is_independent(prepare(Study(outcome="y"), data))
    doubled = pd.concat([data.assign(y=random.normal(size=2231))] * 2).assign(id=np.arange(4462))
    assert len(set(prepare(Study(outcome="y"), doubled).rows.groups)) == 2231


@pytest.mark.parametrize("places", [12, 31, 100])
@pytest.mark.parametrize("outcome", ["numeric", "binary"])
def test_a_predictors_own_categories_are_no_groups(places, outcome):
    random = np.random.default_rng(0)
    place = random.integers(places, size=900)
    y = random.normal(size=places)[place] + random.normal(size=900)
    data = pd.DataFrame({"place": place.astype(str), "y": y if outcome == "numeric" else y > 0})
    data["place"] = "p" + data.place
    beside = data.assign(size=random.normal(size=places)[place], north=place % 2, band=place // 3)
    for each in (data, beside):
        assert is_independent(prepare(Study(outcome="y", predictors="place"), each))
    assert is_independent(
        prepare(
            Study(outcome="y"), pd.DataFrame({"age": place, "old": place // 9, "y": random.normal(size=900)})
        )
    )


def held_out(data, **options):
    sample = prepare(Study(holdout=0.2, **options), data)
    return pd.Series(sample.held_out, sample.positions)


@pytest.mark.parametrize("design", [{}, {"cluster": "psu", "strata": "stratum", "weights": "pspwght"}])
def test_a_seed_seals_the_same_people_whatever_the_model(design):
    data = surveyml.read(
        shared("surveys/ESS9GB.sav"),
        columns=[
            "stflife",
            "happy",
            "agea",
            "gndr",
            "health",
            "hincfel",
            "ppltrst",
            "psu",
            "stratum",
            "pspwght",
        ],
    )
    base = {"outcome": "stflife", "predictors": ["agea", "gndr", "health", "hincfel"]} | design
    first = held_out(data, **base)
    assert first.mean() == pytest.approx(0.2, abs=0.02)
    for change in (
        {"predictors": ["agea", "ppltrst"]},
        {"missing": "median"},
        {"where": "agea > 50"},
        {"outcome": "happy"},
    ):
        both = pd.concat([first, held_out(data, **base | change)], axis=1, join="inner")
        assert len(both) > 1000
        assert both[0].equals(both[1])


def test_a_holdout_splits_no_copies_and_no_person():
    data = panel().drop(columns="who")
    assert held_out(data, outcome="y").groupby(data.a).nunique().max() == 1
    data = data.assign(visit=np.random.default_rng(0).normal(size=400))
    assert held_out(data, outcome="y").groupby(data.a).nunique().max() == 1


def predictors_of(data, **options):
    return {column.name for column in prepare(Study(**{"outcome": "y"} | options), data).schema.predictors}


def test_the_units_behind_replicate_weights_are_neither_predictors_nor_described():
    path = shared("design/pisa_nld.csv")
    design = {"plausible": "PV?MATH", "weights": "W_FSTUWT", "replicates": "W_FSTR*", "fay": 0.5}
    assert predictors_of(path, outcome=None, **design) == {"ST03Q01", "IMMIG", "ESCS", "ANXMAT"}
    assert "SCHOOLID" not in set(surveyml.describe(path, **design).tables["descriptives"].variable)
    assert "SCHOOLID" in predictors_of(path, outcome=None, predictors=["SCHOOLID", "ESCS"], **design)


@pytest.mark.parametrize("method", ["brr", "fay", "jk1", "jk2", "sdr", "bootstrap"])
def test_a_school_shares_a_fold_although_each_replicate_was_calibrated(method):
    random, signs = np.random.default_rng(0), hadamard(64)[1:]
    school, cell = np.arange(60).repeat(15), random.integers(25, size=900)
    side, own_stratum = 1 - 2 * (np.arange(60)[:, None] % 2), np.eye(30).repeat(2, axis=0)
    halves = side * signs[:30].repeat(2, axis=0)
    factors = {
        "brr": 1 + halves,
        "fay": 1 + halves / 2,
        "jk1": (1 - np.eye(60)) * 60 / 59,
        "jk2": 1 + side * own_stratum,
        "sdr": 1 + 2**-1.5 * (signs[:60] - signs[1:61]),
        "bootstrap": random.multinomial(59, [1 / 60] * 60, 64).T * 60 / 59,
    }[method][school]
    data = pd.DataFrame(factors / pd.DataFrame(factors).groupby(cell).transform("mean")).add_prefix("rep")
    data = data.assign(w=1.0, x=random.normal(size=900), y=random.normal(size=900))
    design = {
        "weights": "w",
        "replicates": "rep*",
        "replicate_method": method,
        "fay": {"fay": 0.5}.get(method),
    }
    assert prepare(Study(outcome="y", predictors="x", **design), data).rows.groups.tolist() == school.tolist()


def test_ids_in_and_around_the_clusters_are_left_out_and_measures_of_the_clusters_are_not():
    random, data = np.random.default_rng(0), panel(1, people=600)
    data = data.assign(Schule=data.who % 40, Akte=data.who + 7000, age=random.integers(18, 80, 601)[data.who])
    data["pay"] = random.permutation(900_000)[data.who]
    data["y"] += random.normal(size=40)[data.Schule] + data.age / 30
    assert predictors_of(data, cluster="who") == {"a", "b", "c", "age", "pay"}
    assert predictors_of(data, cluster="Schule") == {"a", "b", "c", "age", "pay"}
    data["town"] = "T" + data.Schule.astype(str)
    assert "town" not in predictors_of(data, cluster="Schule")


@pytest.mark.parametrize("options", [{}, {"holdout": 0.2}])
def test_an_id_is_no_predictor_even_where_nothing_needs_asking(options):
    assert predictors_of(panel(person_effect=0), **options) == {"a", "b", "c"}
    responded = panel().assign(y=lambda data: (data.y > 0) * 1)
    assert predictors_of(responded, analysis="propensity") == {"a", "b", "c"}


@pytest.mark.parametrize("own_effect", [0, 1])
def test_amounts_in_constant_prices_are_no_groups_unless_alike_within_their_year(own_effect):
    random = np.random.default_rng(0)
    year, band = np.arange(15).repeat(400), random.integers(12, size=6000)
    y = year / 7 + own_effect * random.normal(size=(15, 12))[year, band] + random.normal(size=6000)
    data = pd.DataFrame({"year": 1990 + year, "income": (band + 1) * 1000 / 1.0371**year + 0.5, "y": y})
    assert is_independent(prepare(Study(outcome="y", predictors="income"), data)) != own_effect


def test_an_outcome_made_from_one_plausible_value_is_not_predicted_from_the_others():
    study = Study(outcome="PV1MATH >= 600", cluster="SCHOOLID", weights="W_FSTUWT", accept_guesses=True)
    sample = prepare(study, shared("design/pisa_nld.csv"))
    assert not [column.name for column in sample.schema.predictors if column.name.startswith("PV")]
    assert "single_plausible_value" in [note.code for note in sample.notes]


@pytest.mark.parametrize("predictors", [["age", "income", "edyrs", "woman"], ["age", "wages", "year"]])
def test_the_pooled_gss_is_not_grouped_by_income(predictors):
    study = Study(outcome="sameokB", predictors=predictors)
    assert is_independent(prepare(study, shared("surveys/gss_1972_2016.dta")))
