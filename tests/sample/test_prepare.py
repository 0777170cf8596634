import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy import stats

from surveyml import InputError, OpenQuestions, Study
from surveyml.sample.prepare import prepare
from surveyml.validation.requirements import check_size
from tests.support import shared

X = ["age", "trust", "region"]


def sample_of(data, outcome="score", predictors=X, **options):
    return prepare(Study(outcome=outcome, predictors=predictors, **options), data)


def notes(sample):
    return {note.code: note for note in sample.notes}


@pytest.mark.parametrize(
    ("common", "rare", "event"),
    [("Yes", "No", "Yes"), ("Positive", "Negative", "Positive"), ("Voted", "Did not vote", "Voted"),
     (1, 0, "1"), (1, 2, "2"), ("good", "bad", "bad"), ("M", "F", "F")],
)  # fmt: skip
def test_the_default_event(people, common, rare, event):
    sample = sample_of(people.assign(score=np.where(people.trust < 0.5, common, rare)))
    assert sample.facts["event"] == event
    assert sample.rows.outcome.sum() == np.sum((people.trust < 0.5) == (event == str(common)))


def test_an_event_among_several_levels_is_set_against_the_rest(people):
    sample = sample_of(people, "region", ["age"], event="west")
    assert sample.schema.outcome.levels == ("not West", "West")


def test_the_reference_is_the_commonest_text_or_the_lowest_code_or_as_given(people):
    def reference(name, **options):
        (column,) = sample_of(people, predictors=[name], **options).schema.predictors
        return column.levels[column.reference]

    assert reference("region") == "South"
    assert reference("area", categorical="area") == "0"
    assert reference("region", reference="region=north") == "North"


def test_no_subpopulation_flips_the_reference_or_the_event(people):
    young = people.age < 40
    mostly = np.where(people.index % 5 > 0, young, ~young)
    people = people.assign(flame=np.where(mostly, "Yes", "No"), pet=np.where(mostly, "cat", "dog"))
    people["score"] = np.where(np.where(people.index % 7 > 0, young, ~young), "tea", "coffee")
    samples = [
        sample_of(people, predictors=["flame", "pet"], where=w) for w in (None, "age < 40", "age >= 40")
    ]
    choices = {(s.facts["event"], *(c.levels[c.reference] for c in s.schema.predictors)) for s in samples}
    assert choices == {(people.score.value_counts().idxmin(), "No", people.pet.mode()[0])}


@pytest.mark.parametrize(
    ("answers", "reference"),
    [
        (["Checked", "Checked", "Unchecked"], "Unchecked"),
        (["Tak, często", "Tak, często", "Nie, nigdy"], "Nie, nigdy"),
        (["Maybe", "Yes", "Yes", "No"], "No"),
        (pd.Categorical(["drug", "drug", "placebo"], ["placebo", "drug"]), "placebo"),
        (pd.Categorical(["a", "a", "b", "c"], ["c", "a", "b"]), "c"),
    ],
)
def test_a_no_like_answer_or_a_declared_order_wins_over_frequency(people, answers, reference):
    people["x"] = pd.Series(answers).iloc[people.index % len(answers)].array
    (column,) = sample_of(people, predictors=["x"]).schema.predictors
    assert column.levels[column.reference] == reference


@pytest.mark.parametrize("largest", [1e6, 150])
def test_the_smallest_sample_is_one_of_effective_rows(people, largest):
    people = people.head(200).assign(wt=[largest] + [1] * 199)
    with pytest.raises(
        InputError, match=r"200 rows have an effective sample size of \d\.\d, and at least 10"
    ):
        sample_of(people, weights="wt")


def test_so_is_the_smallest_class_and_the_smallest_comparison(people):
    with pytest.raises(InputError, match="and at least 30"):
        check_size(sample_of(people.assign(wt=[70] + [1] * 239), weights="wt"), challenged=True)
    people = people.assign(wt=[30] + [1] * 239, score=(people.index < 20) * 1)
    with pytest.raises(InputError, match="20 rows with score = 1 have an effective sample size of 2"):
        sample_of(people, weights="wt")


def test_default_predictors_leave_out_follow_up_questions_that_would_empty_the_sample(people):
    people = people[[*X, "score", "voted"]].assign(
        party=people.area.where(people.voted == "Yes"), why_not=people.wt.where(people.voted == "No")
    )
    people.loc[:9, "trust"] = np.nan
    sample = sample_of(people, predictors=[])
    assert (len(sample.rows), [term.name for term in sample.schema.terms]) == (230, [*X, "voted"])
    assert "party and why_not" in notes(sample)["follow_ups_left_out"].text
    assert prepare(sample.study, people).schema == sample.schema


def test_the_logarithm_of_labelled_bands_is_refused(people, tmp_path):
    labels = {"band": {1: "Under 1000", 2: "1000 to 1999", 3: "2000 to 4999", 4: "5000 or more"}}
    pyreadstat.write_sav(
        people.assign(band=people.area + 1), path := tmp_path / "a.sav", variable_value_labels=labels
    )
    for term in ("log(band)", "log(band + 1)", "sqrt(band)"):
        with pytest.raises(InputError, match=r"codes of its answers.*recode\(band"):
            sample_of(path, predictors=[term])
    assert len(sample_of(path, predictors=["log(band)"], numeric="band").rows) == 240


def test_default_predictors_leave_out_ids_design_columns_and_scale_items(people):
    people = people.assign(id=np.arange(240) + 1, same=1, trust2=people.trust + people.age / 50)
    sample = sample_of(
        people, predictors=[], weights="wt", cluster="school", exclude="a*", scale="t=trust,trust2"
    )
    assert [term.name for term in sample.schema.terms] == ["region", "voted", "t"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda d: d, {"outcome": "scor"}, "no column 'scor'. Did you mean 'score'"),
        (lambda d: d, {"outcome": None}, "Name the outcome"),
        (lambda d: d, {"predictors": ["score^2"]}, "cannot also be a predictor"),
        (lambda d: d.assign(score=3), {}, "outcome score is constant"),
        (lambda d: d.head(8), {}, "Too few rows: 8"),
        (lambda d: d.assign(score=(d.index < 3) * 1), {}, r"too few events: '1' \(3 rows\)"),
        (
            lambda d: d.assign(trust=d.trust.mask(d.index == 4, np.inf)),
            {},
            "trust is infinite in 1 row .*row 5",
        ),
        (lambda d: d.assign(score=d.score.mask(d.index == 4, -np.inf)), {}, "score is infinite"),
        (lambda d: d.assign(wt=d.wt.mask(d.index == 0, -1.5)), {"weights": "wt"}, "wt is negative in 1 row"),
        (lambda d: d.assign(wt=0), {"weights": "wt"}, "240 with zero weight"),
        (lambda d: d, {"weights": "region"}, "needs numbers"),
        (lambda d: d, {"predictors": ["log(trust)"]}, "trust is zero or negative"),
        (lambda d: d, {"predictors": ["region^2"]}, "region is read as categories"),
        (lambda d: d, {"reference": "region=East"}, "no level 'East'"),
        (lambda d: d, {"split": "region"}, "must hold 'train' and 'test'"),
        (lambda d: d, {"cluster": "region"}, "3 sampling units"),
        (lambda d: d, {"fpc": "area"}, "varies within a stratum"),
        (lambda d: d.assign(size=20), {"fpc": "size"}, "population smaller than the sample"),
        (lambda d: d, {"where": "age > 200"}, "240 outside the subpopulation"),
    ],
)
def test_bad_input_names_its_cause(people, change, options, message):
    with pytest.raises(InputError, match=message):
        sample_of(change(people), **options)


def test_a_leak_stops_the_run_unless_it_was_named(people):
    people = people[[*X, "score"]].assign(twice=people.score * 2)
    with pytest.raises(OpenQuestions, match="twice alone predicts score") as stop:
        sample_of(people, predictors=[])
    assert sample_of(people, predictors=[], accept_guesses=True).study.exclude == ("twice",)
    kept = sample_of(people, **stop.value.questions[0].answers[1].options)
    assert [term.name for term in kept.schema.terms] == [*X, "twice"]


def test_birth_weight_gives_low_birth_weight_away():
    with pytest.raises(OpenQuestions, match="bwt alone predicts low"):
        sample_of(shared("classic/lowbwt.csv"), "low", [])


def test_losing_most_rows_is_never_guessed(people):
    people = people.assign(trust=people.trust.where(people.index % 3 == 0))
    with pytest.raises(OpenQuestions, match=r"(?s)lose 160 of 240 rows.*--exclude trust"):
        sample_of(people, accept_guesses=True)
    assert [len(sample_of(people, missing=way).rows) for way in ("drop", "median")] == [80, 240]


def test_lost_rows_are_counted_by_variable_and_compared_on_the_outcome(people):
    people = people.assign(
        trust=people.trust.mask(people.score > 1.5), age=people.age.mask(people.index < 10)
    )
    sample = sample_of(people)
    lost = {row["variable"]: row for row in sample.tables["lost_rows"]}
    gone = people[X].isna().any(axis=1)
    assert lost["age"]["rows"] == 10
    assert lost["age"]["alone"] == people.trust[:10].notna().sum()
    assert lost[None]["rows"] == gone.sum() == 240 - len(sample.rows)
    assert lost[None]["outcome_lost"] == pytest.approx(people.score[gone].mean())
    kept = people.score[~gone]
    assert lost["age"]["p"] == pytest.approx(
        stats.ttest_ind(people.score[:10], kept, equal_var=False).pvalue, abs=0.03
    )
    assert notes(sample)["lost_rows_differ"].caution


def test_rows_left_out_stay_in_the_design(people):
    rows = sample_of(people, cluster="school", strata="area", where="school >= 5").rows
    assert (len(rows.design.unit_strata), rows.design.degrees_of_freedom) == (40, 35 - 4)


def test_an_undeclared_design_is_pointed_out(people):
    people = people.rename(columns={"wt": "pweight", "school": "psu"})
    assert "--weights pweight --cluster psu" in notes(sample_of(people))["undeclared_design"].text
    assert "undeclared_design" not in notes(sample_of(people, weights="pweight", cluster="psu"))


def test_unlabelled_codes_that_fit_better_as_categories_get_a_note(people):
    people = people.assign(
        code=people.region.map({"North": 1, "West": 2, "South": 3}), score=people.score - people.trust
    )
    assert notes(sample_of(people, predictors=["code", "age"]))["better_as_categories"].variable == "code"


def test_a_curved_restatement_of_the_outcome_is_a_leak(people):
    with pytest.raises(OpenQuestions, match=r"income alone predicts score.*in ranks"):
        sample_of(people.assign(income=np.exp(2 * people.score)), predictors=[])


def test_the_leak_screen_looks_at_the_chosen_event(people):
    with pytest.raises(OpenQuestions, match="west alone predicts region"):
        sample_of(people.assign(west=(people.region == "West") * 1), "region", [], event="West")


def test_typed_strays_beside_a_stock_answer_are_no_predictor(people):
    typed = ["I pay attention"] * 236 + ["the box below", "what?", "my name is on the form", "attn"]
    assert "check" not in sample_of(people.assign(check=typed), predictors=[]).variables


def test_a_number_that_is_both_a_code_and_a_label_must_be_quoted(people, tmp_path):
    labels = {"area": {0: "1", 1: "2", 2: "3", 3: "4 or more"}}
    pyreadstat.write_sav(people, path := tmp_path / "a.sav", variable_value_labels=labels)
    with pytest.raises(InputError, match="could be a code of area or the label of its code 0"):
        sample_of(path, where="area == 1")
    assert sample_of(path, where="area == '1'").positions.tolist() == list(range(60))
