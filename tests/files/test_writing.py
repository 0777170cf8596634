import csv
import errno
import os

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surveyml.errors import InputError
from surveyml.files import writing
from surveyml.files.writing import Labels, csv_bytes, write_table

TABLE = pd.DataFrame(
    {"id": [1, 2, 3, 4], "health": [1.0, 2.0, 9.0, np.nan], "town": ["Łódź", "=1+1", None, 'a,"b"']}
)
LABELS = Labels(
    {"health": "Subjective health"},
    {"health": {1.0: "Good", 2.0: "Bad", 9.0: "Refusal"}},
    {"health": [{"lo": 7.0, "hi": 9.0}]},
)


def rows_of(content):
    return list(csv.reader(content.decode("utf-8-sig").splitlines(keepends=True)))


def test_csv_guards_formulas_but_not_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "+a", "-a", "@a", "\t=a", "-1.5", "a=b"], "x": -0.5})
    header, *rows = rows_of(csv_bytes(table))
    assert header == ["'=name", "x"]
    assert [row[0] for row in rows] == ["'=1+1", "'+a", "'-a", "'@a", "'\t=a", "-1.5", "a=b"]
    assert {row[1] for row in rows} == {"-0.5"}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(allow_nan=False), st.text('ab,;"\n\r\t é', min_size=1)), min_size=1))
def test_csv_keeps_every_digit_and_letter(rows):
    read = rows_of(csv_bytes(pd.DataFrame(rows, columns=["x", "text"])))[1:]
    assert [(float(x), text) for x, text in read] == rows


def test_blocks_make_one_file_and_a_lone_empty_cell_keeps_its_row(tmp_path):
    file = write_table(
        iter([TABLE[["town"]][:2], TABLE[["town"]][2:]]), tmp_path / "a.csv", verbatim=["town"]
    )
    assert rows_of(file.read_bytes()) == [["town"], ["Łódź"], ["=1+1"], [""], ['a,"b"']]


def test_text_beyond_ascii_gets_a_byte_order_mark_even_in_the_last_block(tmp_path):
    plain, polish = pd.DataFrame({"town": ["Oslo"]}), pd.DataFrame({"town": ["Łódź"]})
    assert csv_bytes(plain) == write_table(plain, tmp_path / "a.csv").read_bytes() == b"town\nOslo\n"
    assert csv_bytes(polish) == "town\nŁódź\n".encode("utf-8-sig")
    written = write_table(iter([plain, polish]), tmp_path / "b.csv")
    assert written.read_bytes() == "town\nOslo\nŁódź\n".encode("utf-8-sig")


def test_excel_holds_numbers_and_no_formula(tmp_path):
    table = TABLE.assign(long=[10**17 + 1, 1, 2, 3], tag="<r>x</r>")
    sheet = openpyxl.load_workbook(write_table(table, tmp_path / "a.xlsx")).active
    assert [cell.value for cell in sheet[2]] == [1, 1, "Łódź", "100000000000000001", "<r>x</r> "]
    assert (sheet["C3"].value, sheet["C3"].data_type, sheet["B5"].value) == ("=1+1", "s", None)


@pytest.mark.parametrize("suffix", ["sav", "zsav"])
def test_spss_keeps_labels_and_declared_missing_values(tmp_path, suffix):
    frame, meta = pyreadstat.read_sav(write_table(TABLE, tmp_path / f"a.{suffix}", LABELS), user_missing=True)
    np.testing.assert_array_equal(frame["health"], TABLE["health"])
    assert meta.column_names_to_labels["health"] == "Subjective health"
    assert meta.variable_value_labels == LABELS.values
    assert meta.missing_ranges == LABELS.missing
    assert frame["town"].tolist() == ["Łódź", "=1+1", "", 'a,"b"']


def test_declared_codes_become_labelled_letters_in_stata(tmp_path):
    frame, meta = pyreadstat.read_dta(write_table(TABLE, tmp_path / "a.dta", LABELS), user_missing=True)
    assert frame["health"].tolist()[:3] == [1, 2, "a"]
    assert meta.variable_value_labels["health"] == {1: "Good", 2: "Bad", "a": "Refusal"}
    assert frame["town"].tolist() == ["Łódź", "=1+1", "", 'a,"b"']


@pytest.mark.parametrize("suffix", ["sav", "dta"])
@pytest.mark.parametrize("codes", [["a", "b", "c", "d"], [-1.0, 7.0, 8.0, 99.0], [6.0, 7.0, 8.0, 9.0]])
def test_missing_values_stay_missing_and_labelled_in_either_format(tmp_path, suffix, codes):
    labels = Labels({}, {"x": {1.0: "One", codes[1]: "Refusal"}}, {"x": codes})
    file = write_table(
        pd.DataFrame({"x": [codes[0], 1.0, 2.5, *codes[1:]]}), tmp_path / f"a.{suffix}", labels
    )
    read = pyreadstat.read_sav if suffix == "sav" else pyreadstat.read_dta
    np.testing.assert_array_equal(read(file)[0]["x"].astype(float), [np.nan, 1, 2.5, np.nan, np.nan, np.nan])
    frame, meta = read(file, user_missing=True)
    assert meta.variable_value_labels["x"][frame["x"][3]] == "Refusal"


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_a_labelled_letter_that_no_row_has_is_kept(tmp_path, suffix):
    labels = Labels({}, {"x": {1: "One", "b": "Refusal"}})
    file = write_table(pd.DataFrame({"x": [1.0, 2.0]}), tmp_path / f"a.{suffix}", labels)
    frame, meta = (pyreadstat.read_sav if suffix == "sav" else pyreadstat.read_dta)(file, user_missing=True)
    assert frame["x"].tolist() == [1, 2]
    assert set(meta.variable_value_labels["x"].values()) == {"One", "Refusal"}


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_names_that_the_format_refuses_are_mended_and_kept_as_labels(tmp_path, suffix):
    names = ["p[Very good]", "p[Very-good]", "1st", "with", "возраст", "x" * 70, "x" * 71]
    file = write_table(pd.DataFrame([range(7)], columns=names), tmp_path / f"a.{suffix}")
    frame, meta = (pyreadstat.read_sav if suffix == "sav" else pyreadstat.read_dta)(file)
    assert frame.iloc[0].tolist() == list(range(7))
    assert [label or name for name, label in meta.column_names_to_labels.items()] == names


def test_the_input_is_refused_under_any_name(tmp_path):
    source = write_table(TABLE, tmp_path / "a.csv")
    (tmp_path / "link.csv").symlink_to(source)
    for target in (source, tmp_path / "link.csv"):
        with pytest.raises(InputError, match="is the input"):
            write_table(TABLE[:1], target, inputs=[None, source])
    assert len(pd.read_csv(source)) == 4


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "sav", "dta"])
def test_a_full_disk_leaves_the_earlier_file_and_no_litter(tmp_path, monkeypatch, suffix):
    before = (file := write_table(TABLE, tmp_path / f"a.{suffix}")).read_bytes()

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_table(TABLE[:1], file)
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_bytes() == before


def test_an_unknown_format_and_too_long_a_sheet_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"ends in \.csv"):
        write_table(TABLE, tmp_path / "a.docx")
    monkeypatch.setattr(writing, "MAX_EXCEL_ROWS", 3)
    with pytest.raises(InputError, match="at most 3 rows"):
        write_table(TABLE, tmp_path / "a.xlsx")
