"""What `--to` writes, and which files it may replace."""

import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import surveyml
from surveyml.commands.predict import predict_file
from surveyml.errors import InputError
from surveyml.files.writing import write_table
from tests.storage.generated import survey
from tests.without_charts import without_charts  # noqa: F401

ROWS = 60
SPSS_JANUARY_2020 = (pd.Timestamp("2020-01-01").to_pydatetime().toordinal() - 577_735) * 86_400.0
RAW = {"user_missing": True, "disable_datetime_conversion": True}
QUICK = {"models": "regression", "folds": 2, "jobs": 1}


@pytest.fixture(scope="module")
def writers(tmp_path_factory):
    data = tmp_path_factory.mktemp("data") / "people.csv"
    survey(ROWS).assign(q2=lambda frame: frame["q2"].mask(frame.index < 4)).to_csv(data, index=False)
    result = surveyml.compare(data, "party", ["age"], importance="none", **QUICK)
    return {
        "predict": lambda to: predict_file(result, data, to),
        "propensity": lambda to: surveyml.propensity(data, "voted", ["age"], to=to, **QUICK),
        "rake": lambda to: surveyml.rake(data, targets={"sex": {"female": 0.5, "male": 0.5}}, to=to),
        "impute": lambda to: surveyml.impute(data, "q2", ["q1"], to=to, jobs=1),
    }


@pytest.mark.parametrize("suffix", ["csv", "sav", "dta", "xlsx"])
@pytest.mark.parametrize("command", ["predict", "propensity", "rake", "impute"])
def test_only_an_earlier_output_of_the_same_kind_is_replaced(writers, tmp_path, command, suffix):
    writers[command](own := tmp_path / f"own.{suffix}")
    writers[command](own)
    wave = write_table(survey(20, seed=3), tmp_path / f"wave3.{suffix}")
    extended = write_table(surveyml.read(own).data.assign(remarks="mine"), tmp_path / f"extended.{suffix}")
    other = next(name for name in writers if name != command)
    for writer, file in [(command, wave), (command, extended), (other, own)]:
        before = file.read_bytes()
        with pytest.raises(InputError, match="so it is not replaced"):
            writers[writer](file)
        assert file.read_bytes() == before


def answers(**columns):
    x = np.random.default_rng(0).normal(size=ROWS).round(2)
    repeated = {name: list(values) * (ROWS // len(values)) for name, values in columns.items()}
    return pd.DataFrame(repeated | {"x": x, "mood": np.where(np.arange(ROWS) < 5, np.nan, 2 * x)})


def weight_variable(file):
    """The short name of the variable record that the header's weight index points at."""
    content = file.read_bytes()
    place, names = 176, []
    while (record := struct.unpack_from("<6i8s", content, place))[0] == 2:
        names.append(record[6].decode().strip())
        place += 32
        if record[2]:
            place += 4 + -(-struct.unpack_from("<i", content, place)[0] // 4) * 4
        place += 8 * abs(record[3])
    index = struct.unpack_from("<i", content, 76)[0]
    return (names[index - 1] if index else None), names


@pytest.fixture
def spss(tmp_path):
    data = answers(
        remark=["a" * 300, "b"],
        worked=[110_460.0, 59.5, -1],
        month=[SPSS_JANUARY_2020, 99],
        wt=[0.5, 1.5],
    )
    formats, missing = {"worked": "TIME10.1", "month": "MOYR8"}, {"worked": [-1], "month": [99]}
    pyreadstat.write_sav(data, file := tmp_path / "in.sav", variable_format=formats, missing_ranges=missing)
    content = bytearray(file.read_bytes())
    struct.pack_into("<i", content, 76, weight_variable(file)[1].index("WT") + 1)
    file.write_bytes(content)
    return file


@pytest.fixture
def stata(tmp_path):
    data = answers(month=[722.0, -1], day=[21_915.0, "a"])
    formats = {"month": "%tm", "day": "%tdCCYY-NN-DD"}
    file = tmp_path / "in.dta"
    pyreadstat.write_dta(data, file, variable_format=formats, missing_user_values={"day": ["a"]})
    return file


def filled(file, name, **options):
    surveyml.impute(file, "mood", ["x"], to=file.with_name(name), jobs=1, **options)
    return file.with_name(name)


@pytest.mark.parametrize("name", ["out.sav", "out.zsav"])
def test_spss_times_dates_and_weight_by_are_kept(spss, name):
    (before, described), target = pyreadstat.read_sav(spss, **RAW), filled(spss, name, draws=2)
    after, meta = pyreadstat.read_sav(target, **RAW)
    pd.testing.assert_frame_equal(after[list(before)][:ROWS], before)
    assert described.original_variable_types.items() <= meta.original_variable_types.items()
    assert meta.missing_ranges == described.missing_ranges
    assert weight_variable(target)[0] == "WT"


def test_stata_months_and_a_date_with_a_missing_letter_are_kept(stata):
    before, described = pyreadstat.read_dta(stata, **RAW)
    after, meta = pyreadstat.read_dta(filled(stata, "out.dta"), **RAW)
    pd.testing.assert_frame_equal(after[["month", "day"]], before[["month", "day"]])
    assert described.original_variable_types.items() <= meta.original_variable_types.items()


def test_in_another_kind_of_file_dates_and_times_read_as_they_did(spss, stata):
    text = pd.read_csv(filled(spss, "a.csv"), dtype=str, keep_default_na=False)
    assert text["worked"][:3].tolist() == ["30:41:00", "00:00:59.5", ""]
    assert text["month"][:2].tolist() == ["2020-01-01", ""]
    text = pd.read_csv(filled(stata, "b.csv"), dtype=str, keep_default_na=False)
    assert text[["month", "day"]][:2].values.tolist() == [["2020m3", "2020-01-01"], ["1959m12", ""]]
    assert str(pyreadstat.read_dta(filled(spss, "c.dta"))[0]["month"][0]) == "2020-01-01"
    assert str(pyreadstat.read_sav(filled(stata, "d.sav"))[0]["day"][0]) == "2020-01-01"
