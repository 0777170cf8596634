import pandas as pd
import pyreadstat
import pytest

from surveyml.codebook import apart, missing_codes
from surveyml.files.words import is_non_answer
from tests.codebook import corpus
from tests.codebook.reading_support import asked, cells, column, labelled, labels, read

FIVE = [1, 2, 3, 4, 5] * 20


def test_the_corpus_is_read_right():
    assert corpus.misreads() == []


@pytest.mark.parametrize("rule", list(missing_codes.RULES), ids=lambda rule: rule.__name__)
def test_each_rule_changes_some_case_of_the_corpus(rule, monkeypatch):
    monkeypatch.setattr(
        missing_codes, "RULES", {r: why for r, why in missing_codes.RULES.items() if r != rule}
    )
    assert corpus.misreads()


@pytest.mark.parametrize("shape", apart.SHAPES, ids=lambda shape: shape.__name__)
def test_each_way_of_standing_apart_changes_some_case_of_the_corpus(shape, monkeypatch):
    monkeypatch.setattr(apart, "SHAPES", [other for other in apart.SHAPES if other != shape])
    assert corpus.misreads()


@pytest.mark.parametrize("search", missing_codes.SEARCHES, ids=lambda search: search.__name__)
def test_each_search_changes_some_case_of_the_corpus(search, monkeypatch):
    monkeypatch.setattr(missing_codes, "SEARCHES", [s for s in missing_codes.SEARCHES if s != search])
    assert corpus.misreads()


def test_a_code_of_the_file_is_an_answer_where_it_continues_other_answers():
    file = [corpus.Column(corpus.steps(1, top), (7,)) for top in (2, 3, 4)]
    *_, (missing, _, is_asked) = corpus.readings([*file, corpus.Column(corpus.among(1, 2, 3, 4, 6, 7))])
    assert (missing, is_asked) == (set(), True)


def test_a_few_rows_right_below_a_full_scale_are_asked_about():
    assert asked(column([*range(11)] * 40 + [-2, -1] * 8)[0]) == [-2, -1]


def test_a_column_reads_the_same_whichever_others_are_used(tmp_path):
    data = pd.DataFrame({f"q{top}": [*range(1, top + 1)] * (60 // top) + [8, 9] for top in (2, 3, 4, 5)})
    data.to_csv(tmp_path / "a.csv", index=False)
    alone = read(tmp_path / "a.csv", ["q5"])
    assert alone.variables["q5"] == read(tmp_path / "a.csv").variables["q5"]
    assert alone.variables["q5"].missing_codes == read(alone).variables["q5"].missing_codes == (8, 9)


@pytest.mark.parametrize(
    "answers",
    [
        "Declined|Unchanged|Improved",
        "Does not apply|Partly applies|Applies",
        "Trifft nicht zu|Trifft eher nicht zu|Trifft eher zu|Trifft zu",
        "Trifft nicht zu|Trifft teilweise zu|Trifft zu",
        "No aplica|Aplica parcialmente|Aplica",
        "Not applicable|Somewhat applicable|Very applicable",
        "--|-|+|++",
        "Labour|NA+|Unity",
    ],
)
def test_an_answer_that_sounds_like_none_is_kept(answers):
    variable, _ = column(answers.split("|") * 9)
    assert (labels(variable), variable.questions) == (answers.split("|"), ())


@pytest.mark.parametrize("answers", ["NA|EMEA|APAC", "NA|Europe|Asia", "Declined|Accepted|Pending"])
def test_a_word_that_its_neighbours_leave_open_is_asked_about(answers):
    words = answers.split("|") * 9
    variable, values = column(words)
    assert (asked(variable), values) == (words[:1], words)
    assert column(words, keep_codes=["x"])[1] == words
    assert column(words, missing_codes={"x": words[:1]})[1][:2] == [None, words[1]]


@pytest.mark.parametrize(
    "text",
    [
        "age,town\n30,Oslo\nNA,Bern\n41,NA\n52,Oslo",
        "town,pet,job\nOslo,NA,cook\nBern,cat,NA\nNA,dog,clerk\nOslo,cat,cook",
        "town\nYes\nNo\nNA\nYes",
    ],
    ids=["among numbers", "in many columns", "beside yes and no"],
)
def test_na_is_an_empty_cell_where_the_file_shows_it(text, tmp_path):
    (path := tmp_path / "r.csv").write_text(text)
    for survey in (read(path, ["town"]), read(read(path))):
        assert (cells(survey, "town")[2], survey.variables["town"].questions) == (None, ())


def test_na_among_initials_is_asked_about_even_in_an_export_from_r(tmp_path):
    (path := tmp_path / "r.csv").write_text("age,area\n30,EMEA\nNA,APAC\n41,NA\n52,EMEA")
    assert asked(read(path).variables["area"]) == ["NA"]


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
    _, values = column(["None", "Some", "", "#N/A", "?", ".", " n/a ", None, "Lots"])
    assert values == ["None", "Some", *[None] * 6, "Lots"]
    assert column(["1", "NA", "?", "#DIV/0!", "2.5"])[1] == [1, None, None, None, 2.5]
    assert column(["+", "-", "+"])[1] == ["+", "-", "+"]


@pytest.mark.parametrize(
    "text",
    ["Don't know", "DON’T KNOW", "Refused", "Missing data", "Prefer not to say", "Not applicable", "DK/NA",
     "Don't know / Refused", "(VOL) No answer", "Not asked in this country", "I prefer not to answer",
     "WEISS NICHT", "7.- No aplica", "Ne sait pas", "Não respondeu", "Non saprei", "n.v.t.",
     "Trudno powiedzieć", "ЗАТРУДНЯЮСЬ ОТВЕТИТЬ", "拒绝回答", "Moechte ich nicht sagen"],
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
    assert (values, variable.missing_codes) == ([1, 2, None, 9, 99], (3,))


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


def test_stata_extended_missing_values_are_missing(tmp_path):
    data = pd.DataFrame({"x": [1, 2, 3, "a", "z"]})
    pyreadstat.write_dta(data, str(tmp_path / "x.dta"), missing_user_values={"x": ["a", "z"]})
    survey = read(tmp_path / "x.dta")
    assert cells(survey, "x") == [1, 2, 3, None, None]
    assert survey.variables["x"].missing_codes == (".a", ".z")


def test_codes_among_words_are_missing():
    variable, values = column(["Yes", "No", "-99", "Refused"])
    assert (labels(variable), values) == (["No", "Yes"], ["Yes", "No", None, None])
