import numpy as np
import pandas as pd
import pyreadstat
import pytest

from surveyml import InputError, OpenQuestions, Study
from surveyml.sample.prepare import prepare
from tests.support import shared


def ratings(rows=200, **ranges):
    """Items on one trait, each as (lowest, highest). One given as (highest, lowest) runs against it."""
    random = np.random.default_rng(0)
    trait, data = random.normal(size=rows), {}
    for name, (start, end) in ranges.items():
        share = 0.5 + 0.25 * (trait + random.normal(size=rows))
        data[name] = np.clip(np.round(start + share * (end - start)), min(start, end), max(start, end))
    return pd.DataFrame(data).assign(score=trait)


def scores(data, **options):
    return prepare(Study(outcome="score", predictors="s", **options), data).rows.values[:, 0]


def asked(data, **options):
    with pytest.raises(OpenQuestions) as stop:
        scores(data, **options)
    (question,) = stop.value.questions
    study = Study(outcome="score", predictors="s", **options)
    return question, [prepare(study.plus(each.options), data).rows.values[:, 0] for each in question.answers]


def test_alpha_matches_psych_and_a_minimum_keeps_the_partly_answered_rows():
    path, items = shared("surveys/bfi.csv"), "-A1,A2,A3,A4,A5"
    whole = prepare(Study(outcome="age", predictors="s", scale=f"s={items}"), path)
    partly = prepare(Study(outcome="age", predictors="s", derive=f"s=mean({items}, min = 3)"), path)
    assert len(whole.rows) == 2709
    assert whole.scales["s"].alpha == partly.scales["s"].alpha == pytest.approx(0.7037559, abs=5e-8)
    answers = pd.read_csv(path).filter(regex="^A").assign(A1=lambda frame: 7 - frame.A1).dropna(thresh=3)
    np.testing.assert_allclose(partly.rows.values[:, 0], answers.mean(axis=1))
    without_first = prepare(Study(outcome="age", predictors="s", scale="s=A2,A3,A4,A5", where="A1 > 0"), path)
    assert partly.tables["scale_items"][0]["alpha_without"] == pytest.approx(without_first.scales["s"].alpha)


def test_a_scale_reverses_items_and_stops_when_one_runs_against_it():
    data = ratings(a=(1, 5), b=(1, 5), c=(5, 1))
    with pytest.raises(InputError, match=r"(?s)c \(item-rest correlation -0.*runs against.*s=a,b,-c"):
        scores(data, scale="s=a,b,c")
    sample = prepare(Study(outcome="score", predictors="s", scale="s=a,b,-c"), data)
    np.testing.assert_allclose(sample.rows.values[:, 0], (data.a + data.b + 6 - data.c) / 3)
    assert sample.tables["scale_items"][0]["item_rest"] == pytest.approx(data.a.corr(data.b - data.c))
    np.testing.assert_array_equal(scores(data, derive="s=mean(?, -c)"), sample.rows.values[:, 0])


@pytest.mark.parametrize("options", [{"scale": "s=a,b,-c"}, {"derive": "s=mean(a, b, -c)"}])
def test_items_of_different_ranges_are_asked_about(options):
    data = ratings(a=(0, 10), b=(0, 10), c=(5, 1))
    question, (stretched, kept, _) = asked(data, **options)
    assert "c runs from 1 to 5" in question.text
    np.testing.assert_allclose(stretched, (data.a + data.b + (5 - data.c) * 2.5) / 3)
    np.testing.assert_allclose(kept, (data.a + data.b + 6 - data.c) / 3)


def test_ranges_of_one_length_matter_only_if_an_item_may_be_skipped():
    data = ratings(a=(1, 7), b=(6, 0))
    np.testing.assert_allclose(scores(data, scale="s=a,-b"), (data.a + 6 - data.b) / 2)
    assert asked(data, scale="s=a,-b,min=1")[0].code == "scale_ranges"


def test_one_step_less_is_another_range_only_if_the_item_stops_abruptly():
    assert asked(ratings(a=(1, 5), b=(1, 5), c=(1, 4)), scale="s=a,b,c")[0].code == "scale_ranges"
    data = ratings(a=(1, 5), b=(1, 5), c=(5, 1))
    data["c"] = data.c.where(data.index < 3, data.c.clip(upper=3)).clip(upper=4).mask(data.index == 0, 4)
    np.testing.assert_allclose(scores(data, scale="s=a,b,-c"), (data.a + data.b + 6 - data.c) / 3)


def test_an_item_is_reversed_on_its_labelled_ends_and_unknown_ends_are_asked_about(tmp_path):
    data = ratings(a=(2, 5), b=(2, 5), c=(5, 2))
    expected = (data.a + data.b + 6 - data.c) / 3
    question, (from_one, _) = asked(data, scale="s=a,b,-c")
    assert question.code == "scale_ends_unknown"
    np.testing.assert_allclose(from_one, expected)
    labels = {name: {1: "Not at all", 5: "Very much"} for name in "abc"}
    pyreadstat.write_sav(data, path := tmp_path / "a.sav", variable_value_labels=labels)
    np.testing.assert_allclose(scores(path, scale="s=a,b,-c"), expected)


def test_standardised_items_are_reversed_by_their_sign():
    data = ratings(a=(0, 10), b=(7, 1))
    z = (data - data.mean()) / data.std()
    np.testing.assert_allclose(
        scores(data, derive="s=mean(standardise(a), -standardise(b))"), (z.a - z.b) / 2
    )


def test_scales_and_derived_variables_can_use_each_other():
    data = ratings(a=(1, 5), b=(5, 1))
    options = {"derive": {"turned": "6 - b", "s": "10 * both"}, "scale": "both=a,turned"}
    np.testing.assert_allclose(scores(data, **options), 5 * (data.a + 6 - data.b))
