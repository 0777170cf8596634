from functools import cache, partialmethod

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.formula.api as smf

import surveyml
from surveyml.codebook.reading import Source
from surveyml.commands.predict import predict, predict_file
from surveyml.errors import InputError
from surveyml.files.writing import Labels, write_table
from tests.storage.generated import AGREEMENT, REGIONS, fitted, survey

NEW = survey(30, seed=1)


@cache
def result(outcome="score"):
    return fitted(survey(), outcome)


def labelled(frame, path, regions=(1, 2, 3), **missing):
    """A file with codes and value labels where the frame has words."""
    codes = {"region": dict(zip(regions, REGIONS, strict=True)), "trust": dict(enumerate(AGREEMENT, 1))}
    coded = {
        name: frame[name].map({label: code for code, label in each.items()}) for name, each in codes.items()
    }
    return write_table(frame.assign(**coded), path, Labels({}, codes, missing))


def same(table, expected):
    np.testing.assert_allclose(table["prediction"], expected["prediction"], rtol=1e-12, equal_nan=False)


def test_predictions_match_statsmodels():
    def coded(frame):
        return frame.assign(
            t=frame["trust"].map(AGREEMENT.index),
            mood=frame["q1"] - frame["q2"],
            yes=(frame["voted"] == "yes") * 1,
        )

    terms = "age + I(age**2) + region + sex + t + mood"
    expected = smf.ols(f"score ~ {terms}", coded(survey())).fit().predict(coded(NEW))
    np.testing.assert_allclose(predict(result(), NEW)["prediction"], expected, rtol=1e-8)
    expected = smf.logit(f"yes ~ {terms}", coded(survey())).fit(disp=False).predict(coded(NEW))
    table = predict(result("voted"), NEW)
    np.testing.assert_allclose(table["prediction"], expected, rtol=1e-6)
    assert table["predicted_class"].tolist() == np.where(expected >= 0.5, "yes", "no").tolist()


def test_several_classes_get_a_probability_each():
    table = predict(result("party"), NEW)
    shares = table.filter(like="probability")
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert shares.idxmax(axis=1).tolist() == [f"probability[{level}]" for level in table["prediction"]]


def test_rows_keep_their_order_index_and_ids():
    shuffled = NEW.sample(frac=1, random_state=0).assign(person=range(30))
    table = predict(result(), shuffled)
    pd.testing.assert_frame_equal(table, predict(result(), NEW).loc[shuffled.index])
    assert list(table) == ["id", "prediction", "reason"]
    assert predict(result(), shuffled, ids="person")["person"].equals(shuffled["person"])


def test_a_single_row_is_read_like_the_rest():
    same(pd.concat([predict(result(), NEW[k : k + 1]) for k in range(5)]), predict(result(), NEW[:5]))


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_categories_are_matched_by_label_whatever_their_codes(tmp_path, suffix):
    expected = predict(result(), NEW)
    coded = fitted(labelled(survey(), tmp_path / "old.sav"), missing_codes={"region": 9})
    for model in (result(), coded):
        same(predict(model, labelled(NEW, tmp_path / f"new.{suffix}", regions=(9, 1, 2))), expected)
    typed = NEW["trust"].map(lambda word: f"{AGREEMENT.index(word) + 1} - {word}")
    same(predict(coded, NEW.assign(region=NEW["region"].str.upper(), trust=typed)), expected)


def test_bare_codes_count_only_where_the_model_was_fitted_on_codes(tmp_path):
    bare = pyreadstat.read_sav(labelled(NEW, tmp_path / "new.sav"))[0]
    same(predict(fitted(labelled(survey(), tmp_path / "old.sav")), bare), predict(result(), NEW))
    assert predict(result(), bare)["reason"].str.contains("region has the unseen category").all()


def test_a_known_code_under_another_label_is_an_unseen_category(tmp_path):
    labels = Labels({}, {"region": {1: "West", 2: "South"}})
    file = write_table(NEW[:2].assign(region=[1, 2]), tmp_path / "new.sav", labels)
    reasons = predict(fitted(labelled(survey(), tmp_path / "old.sav")), file)["reason"]
    assert reasons.fillna("").tolist() == ["region has the unseen category 'West'", ""]


@pytest.mark.parametrize(
    ("name", "cell", "reason"),
    [
        ("region", "West", "region has the unseen category 'West'"),
        ("trust", "Maybe", "trust has the unseen category 'Maybe'"),
        ("trust", "Don't know", "trust is missing"),
        ("sex", None, "sex is missing"),
        ("q2", np.nan, "q2 is missing"),
        ("age", 999, "age is missing"),
        ("age", "old", "age holds 'old', not a usable number"),
        ("age", np.inf, "age holds 'inf', not a usable number"),
        ("age", 0, "age is zero or negative, so it has no logarithm"),
    ],
)
def test_a_row_that_cannot_be_predicted_says_why_and_spoils_no_other(name, cell, reason):
    model = fitted(
        survey(),
        "voted",
        predictors=["log(age)", "region", "sex", "trust", "mood"],
        missing_codes={"age": 999},
    )
    table = predict(model, NEW.assign(**{name: [cell, *NEW[name][1:]]}))
    assert table.loc[0, "reason"] == reason
    assert table.loc[0, ["prediction", "predicted_class"]].isna().all()
    same(table[1:], predict(model, NEW)[1:])


def test_a_code_that_the_first_file_declared_but_never_used_is_missing(tmp_path):
    model = fitted(labelled(survey(), tmp_path / "old.sav", age=[{"lo": 97, "hi": 99}]))
    assert predict(model, NEW[:2].assign(age=[98, 96]))["reason"].fillna("").tolist() == [
        "age is missing",
        "",
    ]


def test_words_read_as_numbers_are_read_so_again():
    data = survey().assign(day=lambda frame: [f"2020-01-{1 + age % 28:02}" for age in frame["age"]])
    model = fitted(data, predictors=["trust", "day", "mood"], numeric=["trust", "day"])
    expected = model.pipelines["regression"].predict(model.sample.rows.values)[:, 0]
    np.testing.assert_allclose(predict(model, data[:2])["prediction"], expected[:2], rtol=1e-9)


def test_a_category_seen_only_in_the_test_rows_is_unseen_for_every_model():
    data = survey().assign(part=["test"] * 40 + ["train"] * 110)
    data.loc[:5, "region"] = "West"
    model = fitted(data, names=["regression", "tree"], split="part")
    for name in model.pipelines:
        assert predict(model, data, name)["prediction"].isna().tolist() == [True] * 6 + [False] * 144


def test_a_model_fitted_with_filling_fills_and_says_so():
    data = survey()
    model, new = fitted(data, missing="median"), NEW[:2].assign(age=np.nan, region=["North", "West"])
    table = predict(model, new)
    assert table["filled"].fillna("").tolist() == ["age", ""]
    assert table["prediction"].isna().tolist() == [False, True]
    same(table[:1], predict(model, new[:1].assign(age=model.pipelines["regression"].filling.typical[0])))


def test_an_absent_column_or_model_is_named():
    with pytest.raises(InputError, match=r"no column 'region'.*Did you mean 'regio'"):
        predict(result(), NEW.rename(columns={"region": "regio"}))
    with pytest.raises(InputError, match="Did you mean 'regression'"):
        predict(result(), NEW, "regresion")


@pytest.mark.parametrize("source", ["csv", "sav", "xlsx"])
@pytest.mark.parametrize("target", ["csv", "dta"])
def test_a_file_is_predicted_in_blocks_with_its_ids(tmp_path, monkeypatch, source, target):
    monkeypatch.setattr(Source, "blocks", partialmethod(Source.blocks, rows=7))
    new = NEW.assign(region=["West", *NEW["region"][1:]], id=["-Nx3", *NEW["id"][1:]])
    file = write_table(new, tmp_path / f"new.{source}", verbatim=["id"])
    done = predict_file(result(), file, tmp_path / f"out.{target}")
    table = pd.read_csv(done.path, dtype={"id": str}) if target == "csv" else pd.read_stata(done.path)
    assert table["id"].tolist() == new["id"].tolist()
    same(table[1:], predict(result(), NEW)[1:])
    assert "Predicted 29 of 30 rows" in done.text
    assert "region has the unseen category 'West' (1)" in done.text


def test_rows_without_ids_are_numbered_and_the_input_is_spared(tmp_path):
    file = write_table(NEW.drop(columns="id"), tmp_path / "new.csv")
    assert pd.read_csv(predict_file(result(), file, tmp_path / "out.csv").path)["row"].tolist() == [
        *range(1, 31)
    ]
    with pytest.raises(InputError, match="is the input"):
        predict_file(result(), file, file)


def test_an_answer_that_is_named_like_an_id_is_not_one():
    assert list(predict(result(), survey().assign(PID=survey()["q1"]))) == ["id", "prediction", "reason"]


def test_a_selected_model_needs_only_its_own_variables():
    data = survey().assign(noise=np.random.default_rng(1).normal(size=150))
    chosen = surveyml.select(data, "score", ["q1", "trust", "noise"], criterion="bic", checks="none")
    assert "noise" not in chosen.tables["subsets"]["terms"][0]
    same(predict(chosen, data.drop(columns="noise")), predict(chosen, data))


def test_the_summary_counts_each_reason_once_however_they_combine(people, tmp_path):
    results = surveyml.compare(
        people, "score", ["age", "trust"], models="regression", importance="none", folds=2
    )
    (tmp_path / "new.csv").write_text("age,trust,note\n,,a\n,0.5,b\n30,0.5,c\n")
    text = predict_file(results, tmp_path / "new.csv", tmp_path / "out.csv").text
    assert "Predicted 1 of 3 rows" in text
    assert "age is missing (2); trust is missing (1)." in text
