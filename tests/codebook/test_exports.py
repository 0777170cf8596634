"""What survey platforms put in their exports."""

import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from surveyml.codebook.names import find_columns
from surveyml.codebook.reading import open_source
from surveyml.study import Study
from tests.codebook.reading_support import cells, column, labels, read


def saved(folder, text):
    (folder / "export.csv").write_text(text, encoding="utf-8")
    return folder / "export.csv"


@pytest.mark.parametrize(("name", "tick"), [("x", "Y"), ("x", 1), ("x", "Ja"), ("Pets? - Cat", "Cat")])
def test_a_tick_box_is_ticked_or_not(name, tick):
    variable, values = column([tick, None, None, tick], name)
    assert (values, labels(variable), variable.left_out) == ([1, 0, 0, 1], ["Not ticked", "Ticked"], None)


def test_one_answer_among_gaps_is_no_tick_box():
    assert column(["Oslo", None, "Oslo"])[0].left_out == "constant"


@pytest.mark.parametrize(
    ("first", "second", "mark"),
    [("1", "2", ","), ("1", "2", ";"), ("1", "777", " "), ("Radio", "TV (cable, satellite)", ", ")],
)
def test_a_ticked_list_becomes_a_variable_for_each_option(first, second, mark):
    source = open_source({"q": [first, second, f"{first}{mark}{second}", first, None] * 6}, Study())
    boxes = find_columns(["q"], source.names)
    assert boxes == [f"q___{first}", f"q___{second}"]
    survey = source.read()
    assert [cells(survey, box)[:5] for box in boxes] == [[1, 0, 1, 1, None], [0, 1, 1, 0, None]]
    assert survey.variables["q"].left_out == "ticked list"
    assert read(survey).variables.keys() == survey.variables.keys()


@pytest.mark.parametrize(
    "answers", [["Yes", "No", "Yes, often", "No, often"], ["1", "1,5", "2,5", "3"], ["1 200", "950", "2 500"]]
)
def test_other_cells_with_a_separator_are_no_lists(answers):
    assert list(read({"q": answers * 9}).variables) == ["q"]


def test_a_column_is_no_list_for_the_names_of_its_neighbours():
    survey = read(dict.fromkeys(("pay", "pay/hour", "pay/week"), (12.5, 30, 21)))
    assert (survey.variables["pay"].left_out, find_columns(["pay"], survey.variables)) == (None, ["pay"])
    kobo = read({"pets": ["cat", "cat dog", "dog"], "pets/cat": [1, 1, 0], "pets/dog": [0, 1, 1]})
    assert [variable.left_out for variable in kobo.variables.values()] == ["ticked list", None, None]


def test_a_list_under_a_qualtrics_header_is_no_decimal(tmp_path):
    header = 'n,Q1\nNumber,Which pets?\n"{""ImportId"":""n""}","{""ImportId"":""QID1""}"\n'
    survey = read(saved(tmp_path, header + '4,1\n5,2\n6,"1,2"\n' * 6))
    assert (cells(survey, "Q1___2")[:3], survey.variables["Q1___2"].label) == ([0, 1, 1], "Which pets?: 2")
    late = read(saved(tmp_path, header + "4,1\n5,2\n" * 100 + '6,"1,2"\n')).variables["Q1"]
    assert [question.code for question in late.questions] == ["decimal_mark"]


def test_grades_in_a_semicolon_file_are_decimals(tmp_path):
    survey = read(saved(tmp_path, "n;grade\n1;1,3\n2;1,7\n3;2,3\n4;1\n5;3\n"))
    assert cells(survey, "grade") == [1.3, 1.7, 2.3, 1, 3]


def test_a_platforms_own_columns_are_left_out_only_in_its_exports():
    values = [3, 5, 5, 8] * 5
    survey = read(dict.fromkeys(("TIME_SUM", "LASTPAGE", "MISSING", "trust"), values))
    assert [variable.left_out for variable in survey.variables.values()] == ["metadata"] * 3 + [None]
    assert read({"MISSING": values, "status": values}).variables["status"].left_out is None


def test_a_row_of_tags_is_no_respondent(tmp_path):
    survey = read(saved(tmp_path, "sex,town,age\n#sex,,#age\nf,Oslo,30\nm,Bern,41\n"))
    assert cells(survey, "age") == [30, 41]


def test_a_baseline_row_holds_for_the_repeating_rows_under_it(tmp_path):
    rows = ["record_id,redcap_repeat_instrument,redcap_repeat_instance,age,pain"]
    rows += ["1,,,30,", "1,visit,1,,2", "1,visit,2,,3", "2,,,41,", "2,visit,1,,4", "3,,,52,"]
    path = saved(tmp_path, "\n".join(rows))
    assert cells(read(path, ["age"], outcome="pain"), "age") == [30, 30, 30, 41, 41, 52]
    assert cells(read(path, ["age"], outcome="age"), "age") == [30, None, None, 41, None, 52]


def test_the_weight_that_spss_is_set_to_is_found(tmp_path):
    data = pd.DataFrame({"remark": ["x" * 600, "y"] * 3, "age": [30.0, 40, 50] * 2, "gew": [5.0, 9, 7] * 2})
    pyreadstat.write_sav(data, str(path := tmp_path / "a.sav"))
    content = bytearray(path.read_bytes())
    content[76:80] = struct.pack("=i", struct.unpack_from("=i", content, 68)[0])  # the last slot
    path.write_bytes(content)
    assert open_source(path, Study()).design_columns() == {"weights": ["gew"]}
    assert read(path).variables["gew"].left_out == "weights"


def test_one_bad_letter_or_date_does_not_cost_the_file(tmp_path):
    data = pd.DataFrame(
        {"remark": ["aXXb", "c", "d"], "day": [13_900_032_000, 1e15, np.nan], "n": [4.0, 5, 6]}
    )
    pyreadstat.write_sav(data, str(path := tmp_path / "a.sav"), variable_format={"day": "DATE11"})
    path.write_bytes(path.read_bytes().replace(b"XX", b"\xff\xfe"))
    survey = read(path)
    assert (cells(survey, "n"), cells(survey, "day")) == ([4, 5, 6], ["2023-04-05", None, None])
    assert [note.code for note in survey.notes] == ["unreadable_text"]


@pytest.mark.parametrize("spelling", ["{:.2f}", "{:.1f} €", "{:.1f}%"])
def test_numbers_with_a_decimal_comma_are_no_ticked_list(tmp_path, spelling):
    typed = [spelling.format(z).replace(".", ",") for z in np.random.default_rng(0).normal(size=300)]
    pd.DataFrame({"z": typed, "y": 1}).to_csv(tmp_path / "a.csv", sep=";", index=False)
    data = read(tmp_path / "a.csv").data
    assert list(data) == ["z", "y"]
    assert data["z"].tolist() == [float(text.strip(" €%").replace(",", ".")) for text in typed]


@pytest.mark.parametrize("typed", ["1|1,5|2|2,5|3|3,5|4|4,5|5", "200|500|1 200|1 500|2 200|2 500"])
def test_halves_and_thousands_are_no_ticked_list(typed):
    data = read(pd.DataFrame({"x": typed.split("|") * 9})).data
    assert (list(data), data["x"].dtype) == (["x"], float)
