import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose

import surveyml
from surveyml.cli import main
from surveyml.study import as_words

R = Path(__file__).parents[1] / "r"
STORED = json.loads((R / "describe.json").read_text())
SEXES = {0: 48000, 1: 52000}
REGIONS = {"East": 0.1, "North": 0.2, "South": 0.3, "West": 0.4}
PARTIES = {"Blue": 50, "Green": 15, "Red": 35}
CELLS = {(k % 2, region): (k + 1) * 1e5 / 36 for k, region in enumerate(np.repeat(list(REGIONS), 2))}


@pytest.fixture
def data():
    return pd.read_csv(R / "regression_sample.csv")


def shares(data, name, weights):
    totals = weights.groupby(data[name]).sum()
    return (totals / totals.sum()).to_dict()


def codes(results):
    return set(results.tables["notes"].code)


@pytest.mark.parametrize(
    ("stored", "targets"),
    [
        ("rake", {"female": SEXES, "region": REGIONS, "party": PARTIES}),
        ("rake_joint", {("female", "region"): CELLS, "party": PARTIES}),
        ("post_stratify", {"female:region": {f"{sex}:{region}": n for (sex, region), n in CELLS.items()}}),
    ],
)
def test_the_weights_match_r(data, stored, targets):
    results = surveyml.rake(data, targets, weights="weight")
    weights = results.weights["weight"]
    assert_allclose(weights[:40], STORED[stored], rtol=1e-6)
    assert results.summary["design_effect"] == pytest.approx((weights**2).mean() / weights.mean() ** 2)
    assert_allclose(results.tables["margins"].after, results.tables["margins"].target)


@pytest.mark.parametrize("seed", range(10))
def test_any_margins_are_met_and_rows_with_gaps_keep_a_weight(seed):
    random = np.random.default_rng(seed)
    levels = {name: [f"{name}{k}x" for k in range(random.integers(2, 6))] for name in "abc"}
    data = pd.DataFrame(
        {name: random.choice(own, 400) for name, own in levels.items()}, random.permutation(400)
    )
    data = data.mask(random.random(data.shape) < 0.04)
    targets = {
        name: dict(zip(own, random.dirichlet([8] * len(own)), strict=True)) for name, own in levels.items()
    }
    results = surveyml.rake(data, targets)
    weights = results.weights["weight"]
    assert all(shares(data, name, weights) == pytest.approx(own) for name, own in targets.items())
    assert (weights.mean(), (weights > 0).all()) == (pytest.approx(1), True)
    assert "raking_gaps" in codes(results)


def test_trimming_keeps_the_cap_and_the_total_and_meets_the_margins_where_it_can(data):
    targets = {"female": SEXES, "region": REGIONS, "party": PARTIES}
    free = surveyml.rake(data, targets)
    assert (free.study.trim, free.summary["trimmed"]) == (1, 0)
    for trim, met in ((0.95, True), (0.8, False)):
        results = surveyml.rake(data, targets, trim=trim)
        assert results.weights.adjustment.max() == pytest.approx(free.weights.adjustment.quantile(trim))
        assert results.weights.weight.sum() == pytest.approx(100_000)
        assert (results.summary["margins_met"], "margins_missed" in codes(results)) == (met, not met)


def test_rows_outside_or_without_a_base_weight_take_no_part(data):
    weights = surveyml.rake(data, {"region": REGIONS}, weights="weight0", where="age > 30").weights
    used = (data.weight0 > 0) & (data.age > 30)
    assert list(weights.weight > 0) == list(weights.reason.isna()) == list(used)
    assert weights.weight.sum() == pytest.approx(data.weight0[used].sum())
    assert shares(data, "region", weights.weight) == pytest.approx(REGIONS)


def test_rounded_shares_are_scaled_and_a_rare_answer_is_matched(data):
    data.loc[:2, "party"] = "Pirate"
    results = surveyml.rake(data, {"party": {"Blue": 0.33, "Green": 0.33, "Red": 0.32, "Pirate": 0.01}})
    assert shares(data, "party", results.weights.weight)["Pirate"] == pytest.approx(1 / 99)
    assert {"targets_scaled", "small_raking_categories"} <= codes(results)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        (None, "Give the population's margins with targets="),
        ({"female": {0: 0.5, 1: 0.4}}, "female add up to 0.9, not to 1"),
        ({"female": {0: 50, 1: 40}}, "female add up to 90, not to 1"),
        (
            {"female": SEXES, "voted": {0: 500, 1: 900}},
            "voted add up to 1,400, and those of female to 100,000",
        ),
        ({"female": {0: 0.5, 1: 0.4, 2: 0.1}}, "no respondent is in '2'.*empty category"),
        ({"party": {"Blue": 0.5, "Red": 0.5}}, "the targets lack 'Green'"),
        ({"party": {"Blue": 0.5, "Red": 0.3, "Gren": 0.2}}, "'Gren'.*'Green'.*Spell each level"),
        ({"party": {"Blue": 0.4, "blue": 0.1, "Red": 0.3, "Green": 0.2}}, "name 'Blue' twice"),
        ({"regoin": REGIONS}, "Did you mean 'region'"),
        ({"female": {0: -1, 1: 2}}, "targets= takes"),
        (
            {"female": SEXES, "twin": {0: 0.3, 1: 0.7}},
            "did not converge: female = . stays at .* female and twin",
        ),
    ],
)
def test_targets_that_cannot_be_met_are_named(data, targets, message):
    with pytest.raises(surveyml.InputError, match=message):
        surveyml.rake(data.assign(twin=data.female), targets)


def test_targets_may_be_words_or_a_frame():
    study = surveyml.Study("rake", targets={"q (1=a)": {"Yes, a=b": 0.25, "No": 0.75}})
    frame = pd.DataFrame({"variable": "q (1=a)", "level": ["Yes, a=b", "No"], "share": [0.25, 0.75]})
    for given in (as_words("targets", study.targets), frame):
        assert surveyml.Study("rake", targets=given) == study


def test_the_command_writes_the_data_with_its_labels_and_weights_and_reruns(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = {"female": {0: "Male", 1: "Female"}}
    pyreadstat.write_sav(data[["female", "age", "weight"]], "poll.sav", variable_value_labels=labels)
    Path("margins.csv").write_text(
        "variable;level;share\nfemale;Male;48,5\nfemale;1;51,5\nold;No;70\nold;Yes;30\n", encoding="utf-8"
    )
    command = ["rake", "poll.sav", "--targets", "margins.csv", "--derive", "old=age >= 65"]
    assert main([*command, "--to", "weighted.sav", "--out", "out", "--format", "docx"]) == 0
    written, about = pyreadstat.read_sav("weighted.sav")
    assert about.variable_value_labels == labels
    assert_allclose(written[["age", "weight_input"]], data[["age", "weight"]])
    assert shares(data, "female", written.weight) == pytest.approx({0: 0.485, 1: 0.515})
    monkeypatch.chdir(tmp_path / "out")
    assert_allclose(surveyml.run(".").weights.weight, written.weight)
    monkeypatch.chdir(tmp_path)
    assert main([*command, "--to", "margins.csv"]) == 2
