import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.stats.weightstats import DescrStatsW

import surveyml
from surveyml.commands import document_of
from surveyml.errors import OpenQuestions
from surveyml.render.blocks import Paragraph
from tests.nonresponse import FRAME, NHIS, error, sampled
from tests.support import shared

SEARCHED = ["regression", "regression_plus"]


def weigh(data, outcome="responded", predictors=FRAME, models="regression", folds=5, **options):
    return surveyml.propensity(data, outcome, predictors, models=models, folds=folds, jobs=1, **options)


def codes(result):
    return set(result.tables["notes"]["code"])


def small(rows=400, **options):
    return sampled(0, rows, **options)


@pytest.mark.parametrize("design", [{}, {"weights": "wt", "cluster": "school"}])
def test_most_of_a_bias_from_an_interaction_is_removed(design):
    before, after = [], []
    for seed in range(4):
        frame = sampled(seed, design=bool(design))
        result = weigh(frame, models=SEARCHED, **design)
        assert result.summary["model"] == next(iter(result.models)) == "regression_plus"
        before.append(error(frame, frame["wt"] * frame["responded"]))
        after.append(error(frame, result.weights["weight"]))
    assert abs(np.mean(after)) < 0.25 * np.mean(before)


def test_on_the_nhis_file_it_balances_as_well_as_the_logit_and_names_the_poor_overlap():
    result = weigh(path := shared("papers/nhis_response.csv"), "newrespond20", NHIS, SEARCHED, folds=10)
    frame = pd.read_csv(path).eval("responded = 1 * (newrespond20 == 'Respondent')")
    logit = frame["responded"] / smf.logit("responded ~ " + " + ".join(NHIS), frame).fit(disp=0).predict()
    single = pd.get_dummies(frame[NHIS], dtype=float)
    single[["age", "incgrp4", "ratcat2"]] -= single[["age", "incgrp4", "ratcat2"]].mean()
    pairs = itertools.combinations_with_replacement(single, 2)
    terms = np.column_stack([single, *(single[a] * single[b] for a, b in pairs)])
    terms = terms[:, np.count_nonzero(terms, axis=0) >= 10]

    def worst(weights):
        return np.abs((np.average(terms, 0, weights) - terms.mean(0)) / terms.std(0)).max()

    assert_allclose(result.summary["imbalance"], worst(result.weights["weight"]))
    assert result.summary["imbalance"] <= worst(logit)
    assert "overlap is poor" in document_of(result).headline
    caution = result.tables["notes"].set_index("code")["text"]["poor_overlap"]
    assert "sex = Male, telstat = CPO and wborace = White (0 of 1,020)" in caution


def test_balance_matches_statsmodels_under_base_weights():
    frame = small(design=True)
    result = weigh(frame, weights="wt")
    age, west = (
        frame["age"] - np.average(frame["age"], weights=frame["wt"]),
        1.0 * (frame["region"] == "West"),
    )
    table = result.tables["balance"].set_index("term")
    for term, x in {
        "age": age,
        "age^2": age**2,
        "region[West]": west,
        "age:region[West]": age * west,
    }.items():
        whole = DescrStatsW(x, frame["wt"])
        for when, weights in (
            ("before", frame["wt"] * frame["responded"]),
            ("after", result.weights["weight"]),
        ):
            assert_allclose(table[when][term], (DescrStatsW(x, weights).mean - whole.mean) / whole.std)


def test_inverse_weights_multiply_the_base_weights_in_their_own_units():
    frame = small(design=True)
    table = weigh(frame, weights="wt", trim=1).weights
    inverse = frame["wt"] * frame["responded"] / table["propensity"]
    assert_allclose(table["weight"], inverse * frame["wt"].sum() / inverse.sum())
    assert_allclose(table["base_weight"], frame["wt"])
    assert_allclose(
        weigh(frame.eval("wt = wt * 1000"), weights="wt", trim=1).weights["weight"], 1000 * table["weight"]
    )


def test_trimming_caps_the_largest_adjustments_only():
    free, capped = (weigh(small(), trim=trim) for trim in (1, 0.9))
    own = free.weights["responded"] == 1
    expected = free.weights["adjustment"][own].pipe(lambda factors: factors.clip(upper=factors.quantile(0.9)))
    assert_allclose(capped.weights["adjustment"][own], expected * 400 / expected.sum())
    assert capped.summary["design_effect"] < free.summary["design_effect"]


def test_class_weights_restore_each_classs_total():
    result = weigh(small(design=True), weights="wt", weighting="class", classes=4)
    totals = result.weights.groupby("propensity_class")[["weight", "base_weight"]].sum()
    assert len(totals) == len(result.tables["propensity_classes"]) == 4
    assert_allclose(totals["weight"], totals["base_weight"])


def test_propensities_are_held_out_and_calibrated():
    from sklearn.tree import DecisionTreeClassifier

    frame = small(600).assign(noise=np.random.default_rng(0).normal(size=600))
    result = weigh(frame, predictors=["noise"], models={"memoriser": DecisionTreeClassifier()})
    assert result.summary["model"] == "memoriser"
    assert_allclose(result.weights["propensity"], frame["responded"].mean(), atol=0.1)


def with_gaps():
    frame, random = small(1200), np.random.default_rng(1)
    frame.loc[random.random(1200) < np.where(frame["responded"], 0.1, 0.35), "age"] = np.nan
    frame.loc[:3, "region"] = None
    return frame


def test_a_missing_predictor_costs_no_respondent_their_weight_and_is_balanced_too(tmp_path):
    frame = with_gaps()
    result = weigh(frame, out=tmp_path / "results")
    assert ((result.weights["weight"] > 0) == frame["responded"]).all()
    gap = result.tables["balance"].set_index("term").loc["age[missing]"]
    filled = weigh(frame.fillna({"age": frame["age"].median()})).weights["weight"]
    missing = frame["age"].isna()
    assert abs(gap["after"]) < abs(np.average(missing, weights=filled) - missing.mean()) / missing.std() / 4
    predictions = surveyml.load(tmp_path / "results").predict(frame)["prediction"]
    assert_allclose(predictions, result.predict(frame)["prediction"])
    assert np.corrcoef(predictions, result.weights["propensity"])[0, 1] > 0.95


def test_dropping_incomplete_rows_says_who_lost_their_weight():
    frame = with_gaps()
    result = weigh(frame, missing="drop")
    assert (result.weights["weight"].isna() == frame[FRAME].isna().any(axis=1)).all()
    assert {"missing a predictor (age)", "missing a predictor (region)"} < set(
        result.weights["reason"].dropna()
    )
    assert "rows_without_weight" in codes(result)


@pytest.mark.parametrize("suffix", ["csv", "sav", "dta", "xlsx"])
def test_the_file_has_every_row_in_order_with_its_id_and_reason(tmp_path, suffix):
    frame = small(design=True).assign(id=[f"{k:05}" for k in range(400, 0, -1)], size=3)
    frame.loc[0, "wt"], frame.loc[1, "wt"], frame.loc[2, "responded"], frame.loc[3, "size"] = 0, None, None, 9
    frame.to_csv(data := tmp_path / "frame.csv", index=False)
    to = tmp_path / f"weights.{suffix}"
    result = weigh(data, predictors=FRAME[:3], weights="wt", where="size < 9", keep_codes="size", to=to)
    read = {
        "csv": pd.read_csv,
        "xlsx": lambda path, dtype: pd.read_excel(path, dtype=dtype, engine="calamine"),
    }
    others = {"sav": pd.read_spss, "dta": pd.read_stata}
    written = read[suffix](to, dtype={"id": str}) if suffix in read else others[suffix](to)
    assert written["id"].tolist() == frame["id"].tolist()
    assert written["reason"][:4].tolist() == [
        "with zero weight (wt)",
        "missing a design value (wt)",
        "missing the outcome (responded)",
        "outside the subpopulation",
    ]
    assert written["weight"].isna().tolist() == [True] * 4 + [False] * 396
    assert ((written["weight"] == 0) == (written["reason"] == "nonrespondent")).all()
    assert_allclose(written["weight"], result.weights["weight"])


def test_weights_line_up_with_the_users_frame_and_stay_out_of_the_results(tmp_path):
    frame = small().assign(id=[f"person-{k}" for k in range(400)]).set_axis(np.arange(400)[::-1] * 2)
    result = weigh(frame, out=tmp_path / "results")
    assert result.weights["id"].equals(frame["id"])
    assert not any(
        b"person-1" in file.read_bytes() for file in (tmp_path / "results").rglob("*.*") if file.is_file()
    )


def test_the_destination_is_checked_before_fitting_and_is_never_the_input(tmp_path, monkeypatch):
    monkeypatch.delattr("surveyml.commands.propensity.cross_fit")
    small().to_csv(data := tmp_path / "frame.csv", index=False)
    for source, to, message in ((data, data, "is the input"), (data, tmp_path / "w.txt", "ends in")):
        with pytest.raises(surveyml.InputError, match=message):
            weigh(source, to=to)
    edited = surveyml.read(data)
    edited.data["age"] += 1
    with pytest.raises(surveyml.InputError, match="is the input"):
        weigh(edited, to=data)


@pytest.mark.parametrize(
    "labels",
    [
        ("No", "Yes"),
        (False, True),
        ("Refused", "Complete"),
        ("NonRespondent", "Respondent"),
        ("Dropout", "Stayed"),
    ],
)
def test_the_event_is_the_response_however_it_is_worded(labels):
    frame = small()
    worded = frame.assign(responded=np.array(labels)[frame["responded"]])
    assert_allclose(weigh(worded).weights["weight"], weigh(frame).weights["weight"])


def test_every_other_disposition_is_nonresponse():
    frame = small()
    status = np.where(frame["responded"], "Interview", np.resize(["Refused", "No answer", "Noncontact"], 400))
    result = weigh(frame.assign(responded=status))
    assert_allclose(result.weights["weight"], weigh(frame).weights["weight"])
    assert "nonresponse_levels" in codes(result)


def test_a_coding_that_could_be_either_way_round_is_asked_about():
    frame = small().eval("dropout = 1 - responded").eval("status = 2 - responded")
    for outcome, options in (("dropout", {}), ("status", {"accept_guesses": True})):
        with pytest.raises(OpenQuestions, match=f"Which value of {outcome} means that the person responded"):
            weigh(frame, outcome, **options)
    for outcome, options in (("dropout", {"accept_guesses": True}), ("status", {"event": 1})):
        assert_allclose(weigh(frame, outcome, **options).weights["weight"], weigh(frame).weights["weight"])


def test_answers_to_the_survey_are_no_predictors():
    frame = small().drop(columns=["wt", "school"])
    frame["answer"] = frame["answer"].where(frame["responded"] == 1)
    result = weigh(frame, predictors=None)
    assert "respondents_only" in codes(result)
    assert_allclose(result.weights["weight"], weigh(frame).weights["weight"])
    with pytest.raises(surveyml.InputError, match="Nonrespondents have no values of answer"):
        weigh(frame, predictors=["age", "answer"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.query("responded == 1"), "a row for everyone who was sampled"),
        (lambda frame: frame.assign(responded=frame["answer"]), "has 400 different values"),
        (lambda frame: frame.assign(responded=frame.index < 3), "too few events"),
    ],
)
def test_an_outcome_that_is_no_response_indicator_is_refused(change, message):
    with pytest.raises(surveyml.InputError, match=message):
        weigh(change(small()))


def test_a_saved_run_repeats_and_its_text_says_what_was_run(tmp_path):
    with_gaps().to_csv(data := tmp_path / "frame.csv", index=False)
    out = tmp_path / "results"
    first = weigh(data, models=SEARCHED, weighting="class", out=out, to=out / "weights.csv")
    pd.testing.assert_frame_equal(surveyml.run(out).weights, first.weights)
    paper = next(
        part for part in document_of(surveyml.load(out)).sections if part.title == "Text for a paper"
    )
    text = " ".join(block.text for block in paper.blocks if isinstance(block, Paragraph))
    for words in (
        "indicator of missing values in age",
        "5 folds",
        "Little, R. J. A. (1986)",
        "forward search",
    ):
        assert words in text


@pytest.mark.parametrize(
    ("predictors", "models", "headline"),
    [
        (["size"], "regression", "The respondents already resemble the sample"),
        (FRAME, SEARCHED, "The weights balance the respondents"),
        (["age", "urban"], "regression", "The weights reduce the imbalance, but some remains"),
    ],
)
def test_the_headline_follows_the_balance(predictors, models, headline):
    assert document_of(weigh(small(3000), predictors=predictors, models=models)).headline == headline
