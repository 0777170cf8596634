"""Older workbooks, Arrow files and SAS catalogs, and stopping a read."""

import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pyreadstat
import pytest

from surveyml.codebook.reading import open_source
from surveyml.errors import Cancelled, InputError
from surveyml.runtime.workers import Workers
from surveyml.study import Study
from tests.codebook.reading_support import cells, labels, read
from tests.support import shared

WORKBOOKS = Path(__file__).parent / "workbooks"


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_a_workbook_saved_by_libreoffice_is_read(kind):
    """It has a cover sheet, a title, an empty first column, merged cells and a formula that fails."""
    survey = read(WORKBOOKS / f"schools.{kind}", missing_codes={"age": 999})
    assert cells(survey, "age") == [None, *range(21, 50)]
    assert cells(survey, "calc")[1:5] == [42, 44, None, 48]
    assert cells(survey, "ok")[:2] == [1, 0]
    assert cells(survey, "town")[:2] == ["Zürich", "Genève"]
    assert labels(survey.variables["sat"]) == ["Disagree", "Neutral", "Agree"]
    assert survey.variables["when"].left_out == "timestamp"


def test_merged_cells_and_durations_of_an_old_excel_file():
    survey = read(WORKBOOKS / "schools.xls")
    assert cells(survey, "school") == ["A"] * 15 + ["B"] * 15
    assert cells(survey, "dur")[:3] == [0, 60, 120]


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_an_arrow_file_reads_like_its_frame(kind, tmp_path):
    pytest.importorskip("pyarrow")
    size = pd.Categorical(["s", "m", "l", None] * 5, ["s", "m", "l"], ordered=True)
    data = pd.DataFrame({"size": size, "x": [1, 2, 3, 99] * 5, "yes": [True, False] * 10})
    getattr(data, f"to_{kind}")(tmp_path / "data")
    survey, expected = read(tmp_path / "data"), read(data)
    pd.testing.assert_frame_equal(survey.data, expected.data)
    assert survey.variables == expected.variables


def test_parquet_without_pyarrow_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    (tmp_path / "data.parquet").write_bytes(b"PAR1\x15")
    with pytest.raises(InputError, match=r"surveyml\[parquet\]"):
        read(tmp_path / "data.parquet")


def test_a_catalog_beside_a_sas_file_labels_its_values(tmp_path, monkeypatch):
    """No free program writes a catalog, so its parser is stood in for."""
    path = shutil.copy(shared("formats/pyreadstat_sample.sas7bdat"), tmp_path)
    sas_format = pyreadstat.read_sas7bdat(path, metadataonly=True)[1].variable_to_label["mylabl"]
    catalog = SimpleNamespace(value_labels={sas_format: {1.0: "Male", 2.0: "Female"}})
    (tmp_path / "formats.sas7bcat").write_bytes(b"damaged")
    survey = read(path)
    assert (labels(survey.variables["mylabl"]), survey.notes[0].caution) == (["1", "2"], True)
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda path, encoding: (None, catalog))
    assert labels(read(path).variables["mylabl"]) == ["Male", "Female"]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "sav"])
def test_cancelling_stops_a_read(kind, tmp_path):
    data, path = pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}), tmp_path / f"data.{kind}"
    if kind == "sav":
        pyreadstat.write_sav(data, str(path))
    else:
        (data.to_csv if kind == "csv" else data.to_excel)(path, index=False)
    files, frame = open_source(path, Study()), open_source(data, Study())
    with Workers(jobs=1) as run:
        run.stop[0] = 1
        for work in (files.raw, frame.read):
            with pytest.raises(Cancelled):
                work()
