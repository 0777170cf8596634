import numpy as np
import pandas as pd
import pyreadstat
import pytest

from surveyml.files.non_answers import is_non_answer
from tests.codebook.reading_support import asked, cells, column, labelled, labels, read

FIVE = [1, 2, 3, 4, 5] * 20
ELEVEN = [*range(11)] * 10
AGES = [*range(18, 91)] * 2
MONEY = np.random.default_rng(0).lognormal(8, 0.7, 300).round(2).tolist()


@pytest.mark.parametrize(
    ("answers", "codes"),
    [
        (ELEVEN, [77, 88, 99]),
        (FIVE, [66]),
        (FIVE, [96, 97, 98, 99]),
        ([*range(18)] * 3, [77]),
        (AGES, [999]),
        ([*range(0, 900, 15)], [6666, 7777, 9999]),
        ([x / 10 for x in range(140, 450, 7)], [999.9]),
        (FIVE, [-1]),
        (FIVE, [-9, -8, -1]),
        ([1, 2] * 20, [-1]),
        ([0, 1] * 20, [-99]),
        (ELEVEN, [-2, -1]),
        (AGES, [-9]),
        ([*range(-4, 5)] * 5, [-99, 99]),
        (FIVE, [-99, 999]),
    ],
)
def test_conventional_codes_far_from_the_answers_are_missing(answers, codes):
    variable, values = column(answers + codes)
    assert list(variable.missing_codes) == codes
    assert values == answers + [None] * len(codes)
    assert not variable.questions
    assert {note.code for note in variable.notes} == {"missing_codes"}


@pytest.mark.parametrize(
    "answers",
    [
        AGES,
        [*range(18, 70), 77, 88],
        [*range(101)] * 2,
        [*range(-4, 5)] * 5,
        [*range(-3, 5)] * 5,
        [-3, -2, -1, 1, 2, 3] * 5,
        [-1, 1] * 20,
        [-1, 0, 1] * 20,
        [-250.5, -99, -12.25, -1, *MONEY],
        [*range(-40, 40)] * 2,
        [*range(1, 10)] * 5,
        [0] * 90 + [1] * 60 + [2] * 30 + [3] * 9 + [4, 4, 6],
        np.repeat(range(1, 10), [300, 400, 200, 90, 40, 15, 6, 3, 1]).tolist(),
        [96, 97, 98, 99] * 9,
        [*range(18, 36), 55],
    ],
)
def test_real_values_that_look_like_codes_are_spared(answers):
    variable, values = column(answers)
    assert values == answers
    assert not variable.questions


@pytest.mark.parametrize(
    ("answers", "codes"),
    [
        (FIVE, [9]),
        (FIVE, [7, 8]),
        ([1, 2] * 20, [6, 8, 9]),
        ([0, 1] * 20, [9]),
        ([*range(1, 7)] * 90, [7, 8, 8, 8, 8, 9]),
        ([*range(1, 8)] * 9, [9]),
        ([*range(29)] * 3, [77, 99]),
        ([*range(1940, 2020)] * 2, [6666, 8888]),
        ([*range(1, 8)] * 9, [55]),
        ([*range(18, 60)] * 2, [99]),
        (MONEY, [-1]),
        (np.linspace(-3, 3, 50).tolist(), [-99]),
        ([*range(-4, 5)] * 5, [-9]),
        ([1, 2] * 20, [-2, -1]),
    ],
)
def test_doubtful_codes_are_asked_about_and_suggested_missing(answers, codes):
    variable, values = column(answers + codes)
    assert asked(variable) == sorted(set(codes))
    assert values == answers + codes
    assert "keep_codes" not in variable.questions[0].answers[0].options


def test_a_possible_top_code_is_suggested_as_data():
    variable, _ = column([*range(0, 41000, 700), 99999, 99999])
    assert variable.questions[0].answers[0].options == {"keep_codes": ["x"]}


def test_lone_outliers_of_a_skewed_percentage_stay_with_a_note():
    skewed = [*range(50), *[*range(5, 20)] * 8]
    variable, values = column([*skewed, 98, 99])
    assert (values[-2:], variable.questions) == ([98, 99], ())
    assert "--missing-codes x=98,99" in variable.notes[0].text
    assert asked(column([*skewed, 99, 99])[0]) == [99]


def test_keeping_doubtful_codes_does_not_bring_back_certain_ones():
    variable, _ = column([*FIVE, 8, 99])
    _, values = column([*FIVE, 8, 99], **variable.questions[0].answers[1].options)
    assert values[-2:] == [8, None]


def test_overrides_take_globs_and_leave_the_other_rules_on():
    data = pd.DataFrame({"q1": [*FIVE, 9, 99], "q2": [*FIVE, 9, 9], "z": [*FIVE, 99, 99]})
    survey = read(data, missing_codes=["q*=9"], keep_codes=["Z"])
    assert [cells(survey, name)[-2:] for name in data] == [[None, None], [None, None], [99, 99]]


@pytest.mark.parametrize("role", ["weights", "strata", "cluster", "fpc", "split"])
def test_declared_design_columns_are_not_second_guessed(role):
    variable, values = column([*FIVE, 9, 99], **{role: "x"})
    assert (values[-2:], variable.questions, variable.left_out) == ([9, 99], (), role)


def test_marks_for_an_empty_cell_are_missing_but_none_is_an_answer():
    _, values = column(["None", "Some", "", "NA", "?", ".", " n/a ", None, "Lots"])
    assert values == ["None", "Some", *[None] * 6, "Lots"]
    assert column(["1", "NA", "?", "#DIV/0!", "2.5"])[1] == [1, None, None, None, 2.5]
    assert column(["+", "-", "+"])[1] == ["+", "-", "+"]


@pytest.mark.parametrize(
    "text",
    ["Don't know", "DON’T KNOW", "Refused", "Missing data", "Prefer not to say", "Not applicable", "DK/NA",
     "Don't know / Refused", "(VOL) No answer", "Not asked in this country", "I prefer not to answer"],
)  # fmt: skip
def test_a_label_that_is_wholly_a_non_answer_is_one(text):
    assert is_non_answer(text)


@pytest.mark.parametrize(
    "text",
    ["Refuse workers", "Refused to be interviewed", "Missing teeth", "None", "No", "Not sure", "Other",
     "Don't know anyone who has it", "Blank", "Neither / Don't know"],
)  # fmt: skip
def test_a_label_that_only_contains_one_is_an_answer(text):
    assert not is_non_answer(text)


def test_denmark_and_namibia_are_countries(tmp_path):
    assert column(["DK", "SE", "NO", "FI"] * 3)[1][0] == "DK"
    assert column(["DK", "Yes", "No"] * 3)[1][0] is None
    _, values = labelled(tmp_path, ["DK", "NA", "XX"], {"DK": "Denmark", "NA": "Namibia", "XX": "Refusal"})
    assert values == ["Denmark", "Namibia", None]


def test_labels_decide_over_the_look_of_a_code(tmp_path):
    names = {1: "Farmers", 2: "Clerks", 3: "Don't know", 9: "Post-graduate", 99: "Refuse workers"}
    variable, values = labelled(tmp_path, [1, 2, 3, 9, 99], names)
    assert (values, variable.questions) == ([1, 2, None, 9, 99], ())


def test_declared_values_and_ranges_stay_missing_even_if_codes_are_kept(tmp_path):
    declared = [{"lo": 90, "hi": 99}, 4]
    variable, values = labelled(tmp_path, [1, 2, 3, 4, 95], {8: "Refused"}, declared, keep_codes=["x"])
    assert values == [1, 2, 3, None, None]
    assert (variable.missing_codes, variable.decided_codes) == ((4, 95), ())


def test_codes_that_do_not_occur_are_recorded_for_new_data(tmp_path):
    variable, _ = labelled(tmp_path, [1, 2, 3], {8: "Refused"}, [{"lo": 90, "hi": 99}, 7])
    assert variable.missing_ranges == ((7, 7), (8, 8), (90, 99))


def test_a_labelled_answer_off_the_scale_is_asked_about(tmp_path):
    names = {1: "Never", 2: "Rarely", 3: "Often", 4: "Always", 55: "Other"}
    assert asked(labelled(tmp_path, names, names)[0]) == [55]
    assert labelled(tmp_path, names, names, missing_codes=["x=Other"])[0].kind == "ordered"
    assert labelled(tmp_path, names, names, keep_codes=["x"])[0].kind == "nominal"
    assert asked(labelled(tmp_path, [*range(15, 60), 111], {111: "Should never marry"})[0]) == [111]
    assert not labelled(tmp_path, [*range(15, 60), 99], {99: "99 or older"})[0].questions
    parties = {1: "Labour", 2: "Greens", 3: "Liberals", 55: "Other"}
    assert not labelled(tmp_path, parties, parties)[0].questions


def test_stata_extended_missing_values_are_missing(tmp_path):
    data = pd.DataFrame({"x": [1, 2, 3, "a", "z"]})
    pyreadstat.write_dta(data, str(tmp_path / "x.dta"), missing_user_values={"x": ["a", "z"]})
    survey = read(tmp_path / "x.dta")
    assert cells(survey, "x") == [1, 2, 3, None, None]
    assert survey.variables["x"].missing_codes == (".a", ".z")


def test_codes_among_words_are_missing():
    variable, values = column(["Yes", "No", "-99", "Refused"])
    assert (labels(variable), values) == (["No", "Yes"], ["Yes", "No", None, None])
