import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

import surveyml
from surveyml.commands import document_of
from surveyml.errors import InputError, OpenQuestions
from surveyml.render.html import page
from tests.support import shared

LABELS = {
    1: "Not at all",
    2: "A little",
    3: "Somewhat",
    4: "Quite",
    5: "Very",
    6: "Not applicable",
    7: "Refusal",
}


def impute(data, columns, **options):
    return surveyml.impute(data, columns=columns, jobs=1, **options)


def codes(result):
    return set(result.tables["notes"]["code"])


@pytest.fixture
def gappy(people):
    data = people[["age", "trust", "score", "wt", "school"]].assign(
        mood=np.digitize(people["score"], [-1, 0, 1, 2]) + 1.0,
        side=np.where(people["trust"] > 0.5, "right", np.where(people["trust"] < -0.5, "left", "centre")),
    )
    return data.assign(
        mood=data["mood"].mask(data.index % 5 == 0), side=data["side"].mask(data.index % 7 == 0)
    )


@pytest.fixture
def sav(gappy, tmp_path):
    data = gappy.assign(
        mood=gappy["mood"].fillna(7).mask(gappy.index % 20 == 0, 6), side=gappy["side"].fillna("")
    )
    pyreadstat.write_sav(
        data,
        tmp_path / "in.sav",
        column_labels={"mood": "How <happy>?"},
        variable_value_labels={"mood": LABELS},
        missing_ranges={"mood": [6, 7]},
        variable_format={"age": "F3.0"},
    )
    return tmp_path / "in.sav"


def test_gaps_are_filled_flagged_and_better_than_the_median(gappy):
    data = gappy.astype({"mood": "Int64", "side": "category"}).set_axis(gappy.index[::-1] + 100)
    before, result = data.copy(), impute(data, ["mood", "side"])
    filled, errors = result.live["filled"], result.tables["imputation"]
    assert_frame_equal(data, before)
    assert_frame_equal(filled[list(data)].mask(data.isna()), data)
    for name in ("mood", "side"):
        assert filled[name].isin(data[name].dropna()).all()
        assert list(filled[f"{name}_filled"]) == list(data[name].isna())
    assert list(errors["filled"]) == [48, 35]
    assert (errors["error"] < errors["median_error"] / 2).all()
    assert errors["median_error"][1] == pytest.approx(1 - data["side"].value_counts(True).max(), abs=0.08)
    assert "understates" in result.summary["text"]


def test_the_masked_error_is_honest_on_noise():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 25))).add_prefix("v")
    data.loc[:20, "v0"] = np.nan
    result = impute(data, "v0")
    assert result.tables["imputation"].eval("error / median_error")[0] > 0.97


@pytest.mark.parametrize("cluster", ["who", None])
def test_the_masked_error_is_honest_on_related_rows(cluster):
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.normal(size=(60, 4)), columns=["a", "b", "c", "mood"]).assign(who=range(60))
    data = pd.concat([people] * 5, ignore_index=True)
    data.loc[:9, "mood"] = np.nan
    errors = surveyml.impute(data, "mood", predictors=["a", "b", "c"], cluster=cluster).tables["imputation"]
    assert errors.error.item() > 0.9 * errors.median_error.item()


def test_a_csv_keeps_the_spelling_of_every_other_cell(gappy, tmp_path):
    data = gappy.assign(id=[f"{k:05}" for k in gappy.index], price="1.50", said="-ish, so")
    data.to_csv(tmp_path / "in.csv", index=False, na_rep="NA")
    impute(tmp_path / "in.csv", "mood", to=tmp_path / "out.csv")
    before, after = (
        pd.read_csv(tmp_path / n, dtype=str, keep_default_na=False) for n in ("in.csv", "out.csv")
    )
    assert_frame_equal(after[list(before)].mask((before == "NA") & (before.columns == "mood"), "NA"), before)
    assert "NA" not in set(after["mood"])
    impute(tmp_path / "in.csv", "mood", to=tmp_path / "out.sav")
    spss = pyreadstat.read_sav(tmp_path / "out.sav")[0]
    assert (list(spss["id"]), list(spss["trust"])) == (list(data["id"]), list(data["trust"]))


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_labels_are_kept_and_not_applicable_is_not_filled(sav, suffix):
    result = impute(sav, "mood", to=(target := sav.with_name(f"out.{suffix}")))
    before = pyreadstat.read_sav(sav, user_missing=True)[0]
    after, meta = getattr(pyreadstat, f"read_{suffix}")(target, user_missing=True)
    assert meta.column_names_to_labels["mood"] == "How <happy>?"
    assert (meta.original_variable_types["age"] == "F3.0") == (suffix == "sav")
    assert set(meta.variable_value_labels["mood"].values()) == set(LABELS.values())
    assert list(after["mood_filled"]) == list(before["mood"] == 7)
    assert set(after["mood"][before["mood"] == 6]) == {6 if suffix == "sav" else "a"}
    assert_frame_equal(after[["age", "trust", "side"]], before[["age", "trust", "side"]], check_dtype=False)
    assert "How &lt;happy&gt;?" in page(document_of(result))


def test_stata_missing_letters_survive(tmp_path):
    data = pd.DataFrame(
        {"a": ["a", *range(39)], "b": [*np.arange(38) % 5, None, None], "c": np.arange(40) % 5}
    )
    data["a"] = data["a"].map(lambda value: value if value == "a" else float(value))
    pyreadstat.write_dta(data, tmp_path / "in.dta", missing_user_values={"a": ["a"]})
    for name in ("out.dta", "out.csv"):
        impute(tmp_path / "in.dta", "b", to=tmp_path / name)
    assert list(pyreadstat.read_dta(tmp_path / "out.dta", user_missing=True)[0]["a"]) == list(data["a"])
    assert list(pd.read_csv(tmp_path / "out.csv")["a"][:2]) == [".a", "0"]


def test_a_column_that_starts_with_many_missing_codes_stays_numeric_in_stata(gappy, tmp_path):
    data = gappy.assign(late=np.where(gappy.index < 150, 99.0, gappy["age"]))
    pyreadstat.write_sav(data, tmp_path / "in.sav", missing_ranges={"late": [99]})
    impute(tmp_path / "in.sav", "mood", to=tmp_path / "out.dta")
    late = pyreadstat.read_dta(tmp_path / "out.dta", user_missing=True)[0]["late"]
    assert list(late) == ["a"] * 150 + list(gappy["age"][150:])


@pytest.mark.parametrize(
    ("skipped", "refused"), [("66", "77"), ("Not applicable", "Refused"), ("Skipped", "N/A")]
)
def test_a_skip_code_without_a_label_is_not_filled(gappy, skipped, refused):
    texts = gappy["mood"].astype("Int64").astype(object).fillna(refused).astype(str)
    filled = impute(
        gappy.assign(mood=texts.mask(gappy.index < 10, skipped)), "mood", accept_guesses=True
    ).live["filled"]
    assert list(filled["mood"][:10]) == [skipped] * 10
    assert set(filled["mood"][10:]) == set("12345")


def test_a_question_that_was_skipped_is_not_filled_unless_asked(gappy):
    data = gappy.assign(mood=gappy["mood"].mask(gappy["age"] < 35))
    result = impute(data, "mood")
    assert list(result.live["filled"]["mood"].isna()) == list(data["age"] < 35)
    assert "skip_pattern" in codes(result)
    assert impute(data, "mood", exclude="age").live["filled"]["mood"].notna().all()


def test_draws_are_stacked_under_the_original_and_differ(sav):
    result = impute(
        sav, ["mood", "side"], draws=3, weights="wt", cluster="school", to=sav.with_name("out.sav")
    )
    stack, before = (
        pyreadstat.read_sav(sav.with_name(n), user_missing=True)[0] for n in ("out.sav", "in.sav")
    )
    copies = [copy.reset_index(drop=True) for _, copy in stack.groupby("Imputation_")]
    assert list(stack["Row_"]) == list(range(1, 241)) * 4 == list(result.live["filled"]["Row_"])
    assert_frame_equal(copies[0][list(before)], before.replace({"mood": {7: np.nan}}))
    assert not copies[1]["mood"].equals(copies[2]["mood"])
    for copy in copies[1:]:
        assert list(copy["mood"] != before["mood"]) == list(copy["mood_filled"]) == list(before["mood"] == 7)
        assert copy[copy["mood_filled"] == 1][["mood", "score"]].corr().iloc[0, 1] > 0.7
    assert "mi import flong" in page(document_of(result))
    with pytest.raises(InputError, match="Start from the original"):
        impute(sav.with_name("out.sav"), "mood", draws=2)


def test_a_suspected_code_is_asked_about(gappy):
    data = gappy.assign(mood=gappy["mood"].fillna(9))
    with pytest.raises(OpenQuestions, match=r"'mood': \[9\]"):
        impute(data, "mood")
    assert impute(data, "mood", accept_guesses=True).summary["filled"] == 48


def test_a_flag_never_takes_an_existing_name_and_no_gap_is_no_error(gappy):
    again = impute(impute(gappy, "mood").live["filled"], "mood")
    assert again.summary["filled"] == 0
    assert list(again.live["filled"][["mood_filled", "mood_filled2"]].sum()) == [48, 0]
    assert document_of(again).headline == "Nothing to fill"


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ((), {}, "Name the variables to fill"),
        ("mod", {}, "Did you mean 'mood'"),
        ("id", {}, "holds ids"),
        ("same", {}, "only one answer"),
        ("few", {}, "has 5 answers"),
        ("wt", {"weights": "wt"}, "part of the design"),
        ("mood", {"exclude": "*"}, "No variable is left"),
        ("mood", {"to": "filled.pdf"}, "ends in"),
    ],
)
def test_bad_input_is_explained(gappy, columns, options, message):
    data = gappy.assign(id=gappy.index, same=gappy["mood"] * 0 + 3, few=gappy["trust"].where(gappy.index < 5))
    with pytest.raises(InputError, match=message):
        impute(data, columns, **options)


def test_the_input_is_never_overwritten(sav):
    before = sav.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        impute(sav, "no such column", to=sav)
    assert sav.read_bytes() == before


def test_a_wide_file_needs_no_choice_of_predictors():
    result = impute(shared("surveys/ESS9GB.sav"), ["hinctnta", "rlgdnm"])
    errors = result.tables["imputation"].set_index("variable")
    assert list(errors["filled"]) == [351, 4]
    assert (errors["error"] < 0.8 * errors["median_error"]).all()
    assert "idno" not in set(result.tables["variables"]["variable"])
