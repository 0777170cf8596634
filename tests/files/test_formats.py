"""The public files, and the same data saved in each format."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surveyml.codebook.reading import open_source
from surveyml.errors import InputError
from surveyml.study import Study
from tests.codebook.reading_support import cells, labels, read
from tests.support import shared

SAMPLES = [f"pyreadstat_sample.{kind}" for kind in ("sav", "zsav", "por", "dta", "sas7bdat", "xpt")]
EXPECTED_CSV = {
    **dict.fromkeys(SAMPLES, "pyreadstat_sample.csv"),
    "pyreadstat_sample_missing.sav": "pyreadstat_sample_missing.csv",
    "pandas_stata3_117.dta": "pandas_stata3.csv",
    "pandas_test2.sas7bdat": "pandas_test_sas7bdat_1.csv",
    "pandas_test3.sas7bdat": "pandas_test_sas7bdat_1.csv",
}
NEED_NO_ANSWERS = {
    "surveys/ESS9GB.sav": "stflife agea gndr health hincfel hinctnta eduyrs ppltrst sclmeet",
    "papers/nhis_response.csv": "newrespond20 age sex wborace hispanic2 region educ3 incgrp4 telstat ratcat2",
    "design/nhanes2.dta": "highbp age female height weight",
    "design/apiclus1.csv": "api00 ell meals mobility",
    "design/apistrat.csv": "api00 ell meals mobility",
    "surveys/bfi.csv": "A1 A2 A3 A4 A5",
    "classic/SAheart.csv": "",
    "classic/german_credit.csv": "",
    "papers/diabetes.csv": "",
}


def expected_csv(name):
    return pd.read_csv(shared("formats") / name, na_values=["#NULL!", " "])


@pytest.mark.parametrize("folder", ["classic", "design", "exports", "formats", "nist", "papers", "surveys"])
def test_every_public_file_opens(folder):
    paths = [path for path in shared(folder).iterdir() if path.suffix != ".dat"]
    assert paths
    for path in paths:
        survey = read(path)
        assert len(survey.data), path
        for name in survey.variables:
            assert (np.isnan(survey.codes(name)) == survey.data[name].isna()).all(), (path, name)


@pytest.mark.parametrize("name", EXPECTED_CSV)
def test_the_readers_test_files_equal_their_expected_csv(name):
    survey, expected = read(shared("formats") / name), expected_csv(EXPECTED_CSV[name])
    assert [column.lower() for column in survey.data] == [column.lower() for column in expected]
    for variable, (_, wanted) in zip(survey.variables.values(), expected.items(), strict=True):
        found = survey.data[variable.name]
        assert (found.isna() == wanted.isna()).all()
        if variable.name.lower() == "mytime":
            seconds = found / 1000 if name.endswith(".dta") else found
            assert seconds.dropna().tolist() == pd.to_timedelta(wanted.dropna()).dt.total_seconds().tolist()
        elif variable.left_out == "timestamp" and wanted.dtype.kind in "if":
            assert (pd.to_datetime(found) - pd.Timestamp("1960")).dt.days.equals(wanted)
        elif variable.left_out == "timestamp":
            assert list(map(pd.Timestamp, found.dropna())) == list(map(pd.Timestamp, wanted.dropna()))
        elif variable.text:
            assert found.dropna().tolist() == wanted.dropna().tolist()
        else:
            np.testing.assert_allclose(found, wanted, rtol=1e-6)


def test_raw_cells_hold_the_declared_missing_values():
    raw = open_source(shared("formats/pyreadstat_sample_missing.sav"), Study()).raw()
    expected = expected_csv("pyreadstat_sample_missing_user.csv")
    for name in ("mynum", "mylabl", "myord"):
        np.testing.assert_array_equal(raw[name].values, expected[name])
    tagged = open_source(shared("formats/pyreadstat_missing_test.dta"), Study()).raw()
    expected = expected_csv("pyreadstat_missing_dta_formatted.csv")
    assert pd.Series({name: c.values[0] for name, c in tagged.items()}).equals(expected.iloc[0])


@pytest.mark.parametrize("name", NEED_NO_ANSWERS)
def test_the_published_analyses_raise_no_question(name):
    survey = read(shared(name), NEED_NO_ANSWERS[name].split() or None)
    assert not [v.name for v in survey.variables.values() if v.questions or v.left_out]


def test_german_credit_codes_are_categories_and_adult_asks_once():
    assert read(shared("classic/german_credit.csv")).variables["purpose"].kind == "nominal"
    adult = read(shared("classic/adult.csv"))
    assert [q.answers[0].options for v in adult.variables.values() for q in v.questions] == [
        {"keep_codes": ["capital_gain"]}
    ]


def test_undeclared_codes_no_longer_shrink_the_income_slope():
    data = read(shared("surveys/ESS10_NO_raw.csv"), ["stflife", "hinctnta"]).data.dropna()
    assert len(data) == 1340
    assert np.polyfit(data.hinctnta, data.stflife, 1)[0] == pytest.approx(0.103517, abs=5e-7)


def test_real_files_come_out_as_their_codebooks_say():
    assert "Høyre" in labels(read(shared("surveys/ESS9NO.dta"), ["prtvtbno"]).variables["prtvtbno"])
    education = read(shared("surveys/afrobarometer_tun_r8.sav"), ["Q97"])
    assert education.data.Q97.max() == 9
    assert "None" in cells(read(shared("classic/lowbwt.csv")), "ftv")
    assert read(shared("design/nhanes_DEMO_G.xpt"), ["WTMEC2YR"]).data.WTMEC2YR.min() == 0
    qualtrics = read(shared("exports/qualtrics_climate_trust.csv"))
    assert (cells(qualtrics, "Impressiveness")[0], qualtrics.variables["Impressiveness"].kind) == (
        4,
        "ordered",
    )
    assert open_source(shared("surveys/ESS9GB.sav"), Study()).design_columns() == {
        "weights": ["pspwght", "dweight", "pweight", "anweight"],
        "strata": ["stratum"],
        "cluster": ["psu"],
    }


def test_a_file_cut_short_is_refused(tmp_path):
    for name in ("surveys/gss_teaching.sav", "design/nhanes2.dta"):
        content = shared(name).read_bytes()
        (path := tmp_path / shared(name).name).write_bytes(content[: len(content) // 2])
        with pytest.raises(InputError, match="cut short"):
            read(path)


def survey_data(seed):
    random, rows = np.random.default_rng(seed), 40 + seed % 60
    data = pd.DataFrame(
        {
            "id": np.arange(1.0, rows + 1),
            "trust": random.choice([*range(11), 77, 88], rows).astype(float),
            "health": random.choice([1, 2, 3, 4, 5, 9], rows).astype(float),
            "balance": random.normal(0, 1000, rows).round(seed % 4),
            "agree": random.choice(["Strongly agree", "Agree", "Disagree", "Don't know"], rows),
            "typed": random.choice(["1 - Low", "2 - Medium", "3 - High"], rows),
            "town": random.choice(["Zürich", "None", "a, b", 'say "no"', "a;b"], rows),
        }
    )
    gaps = random.random(data.shape) < 0.1
    gaps[:, 0] = False
    return data.mask(gaps)[random.permutation(data.columns)]


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10_000))
def test_the_same_data_read_alike_from_every_format(tmp_path_factory, seed):
    data, folder = survey_data(seed), tmp_path_factory.mktemp("formats")
    data.to_csv(folder / "a.csv", index=False)
    data.to_csv(folder / "b.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    data.to_excel(folder / "c.xlsx", index=False)
    pyreadstat.write_sav(data, str(folder / "d.sav"))
    pyreadstat.write_dta(data, str(folder / "e.dta"))
    expected = read(data)
    for path in folder.iterdir():
        survey = read(path)
        pd.testing.assert_frame_equal(survey.data, expected.data, check_exact=True)
        assert survey.variables == expected.variables


def test_a_long_file_reads_like_a_short_one_whole_or_in_blocks(tmp_path, monkeypatch):
    data = survey_data(1).assign(when=pd.Timestamp("2024-01-02 03:04:05"))
    data.loc[0, "when"] = pd.NaT
    pyreadstat.write_sav(data, str(tmp_path / "short.sav"))
    pyreadstat.write_sav(pd.concat([data] * 250), str(tmp_path / "long.sav"))
    short, long = read(tmp_path / "short.sav").data, read(tmp_path / "long.sav").data
    pd.testing.assert_frame_equal(long.head(len(data)), short)
    monkeypatch.setattr("surveyml.files.labelled._BLOCK_CELLS", 1)
    blocks = open_source(tmp_path / "long.sav", Study()).blocks(["id"], rows=4000)
    assert np.concatenate([block["id"].values for block in blocks]).tolist() == long.id.tolist()


def test_old_stata_files_are_decoded(tmp_path):
    towns = ["Tromsø", "Bærum", "Trøndelag", "Ålesund og Møre"]
    pd.DataFrame({"town": towns}).to_stata(tmp_path / "old.dta", write_index=False, version=114)
    pyreadstat.write_dta(pd.DataFrame({"town": towns}), str(tmp_path / "utf8.dta"), version=12)
    assert cells(read(tmp_path / "old.dta"), "town") == cells(read(tmp_path / "utf8.dta"), "town") == towns
    assert cells(read(tmp_path / "old.dta", encoding="cp1250"), "town")[0] == "Tromsř"
