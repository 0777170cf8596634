import datetime
import decimal

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from surveyml.codebook import variable_record
from surveyml.codebook.questions import settle, with_decisions
from surveyml.codebook.reading import open_source
from surveyml.errors import InputError, OpenQuestions
from surveyml.study import Study
from tests.codebook.reading_support import cells, column, labels, read

FIVE = [1, 2, 3, 4, 5] * 10


@pytest.fixture
def path(tmp_path):
    data = pd.DataFrame({"region": [1, 2, 3, 4] * 13, "trust": [*FIVE, 99, 99], "health": [*FIVE, 9, 1]})
    regions = {1: "North", 2: "South", 3: "East", 4: "West"}
    pyreadstat.write_sav(data, str(tmp_path / "a.sav"), variable_value_labels={"region": regions})
    return tmp_path / "a.sav"


def test_a_survey_is_read_again_under_more_options(path):
    first = read(path, missing_codes=["health=9"], categorical=["health"])
    source = open_source(first, Study(keep_codes=["trust"], numeric=["health"]))
    second = source.read()
    assert (cells(second, "trust")[-1], cells(second, "health")[-2]) == (99, None)
    assert second.variables["health"].kind == "numeric"
    assert source.path == path
    assert open_source(path, source.study).read().variables == second.variables


def test_new_columns_and_dropped_rows_count(path):
    survey = read(path)
    survey.data["double"] = survey.data.trust * 2
    survey.data = survey.data[survey.data.region != 2]
    source = open_source(survey, Study())
    again = source.read()
    assert source.path is None
    pd.testing.assert_frame_equal(again.data, survey.data.reset_index(drop=True))
    assert labels(again.variables["region"]) == ["North", "East", "West"]


def test_labels_survive_sorting_and_corrections_but_not_recoding(path):
    survey = read(path)
    survey.data = survey.data.sort_values("trust").reset_index(drop=True)
    assert labels(read(survey).variables["region"])[0] == "North"
    pd.testing.assert_frame_equal(read(survey).data, survey.data)
    survey = read(path)
    survey.data.loc[0, "region"] = 2
    survey.data.loc[50, "health"] = np.nan
    again = read(survey)
    assert (cells(again, "region")[0], labels(again.variables["region"])[0]) == (2, "North")
    assert not again.variables["health"].questions
    survey.data["region"] = 5 - survey.data.region
    recoded = read(survey).variables["region"]
    assert (recoded.kind, labels(recoded)) == ("nominal", ["1", "2", "3", "4"])


def test_reading_leaves_the_callers_frame_alone():
    data = pd.DataFrame({"x": [*FIVE, 99.0]})
    survey = read(data)
    survey.data.loc[0, "x"] = 7
    assert data.x.tolist() == [*FIVE, 99]


def test_pandas_types_are_understood():
    data = pd.DataFrame(
        {
            "size": pd.Categorical(["M", "S", "XL"], ["S", "M", "L", "XL"], ordered=True),
            "zone": pd.Categorical([3, 1, 2]),
            "count": pd.array([1, None, 3], "Int64"),
            "flag": pd.array([True, None, False], "boolean"),
            "price": [decimal.Decimal("1.5"), None, decimal.Decimal("2")],
            "day": [datetime.date(2024, 1, 2), pd.NaT, datetime.date(2024, 1, 3)],
            "tags": [["a"], ["b"], ["a"]],
            0: [1, "2", 3.5],
        },
        index=pd.Index([7, 7, 5], name="key"),
    )
    survey = read(data)
    assert (survey.variables["size"].kind, survey.codes("size").tolist()) == ("ordered", [2, 1, 4])
    assert survey.variables["zone"].kind == "nominal"
    assert [cells(survey, name) for name in ("key", "count", "flag", "price", "day", "0")] == [
        [7, 7, 5],
        [1, None, 3],
        [1, None, 0],
        [1.5, None, 2],
        ["2024-01-02", None, "2024-01-03"],
        [1, 2, 3.5],
    ]


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_libraries_frames_read_like_pandas(library):
    module = pytest.importorskip(library)
    columns = {
        "x": [1, None, 3],
        "y": [0.5, 1.5, None],
        "town": ["a", None, "b"],
        "flag": [True, False, None],
    }
    frame = module.DataFrame(columns).lazy() if library == "polars" else module.table(columns)
    pd.testing.assert_frame_equal(read(frame).data, read(columns).data)


def test_something_that_is_no_data_is_refused():
    with pytest.raises(InputError, match="not int"):
        read(3)
    with pytest.raises(InputError, match="no rows"):
        read(pd.DataFrame({"x": []}))


def test_weight_is_a_design_column_only_if_its_values_say_so():
    for values, found in (([0.5, 1.5, 1.1], {"weights": ["weight"]}), ([60.5, 80, 72], {})):
        assert open_source({"weight": values}, Study()).design_columns() == found


def questions_of(survey):
    return [question for variable in survey.variables.values() for question in variable.questions]


def test_open_questions_come_in_one_message_with_options_to_paste():
    questions = questions_of(
        read({"health": [*FIVE, 9, 1], "mood": [*FIVE, 9, 9], "age": [*range(20, 71), -1]})
    )
    with pytest.raises(OpenQuestions) as raised:
        settle(Study(), questions)
    assert str(raised.value) == (
        "In 2 variables, 9 may stand for no answer: health and mood.\n"
        "  Missing-value codes:  --missing-codes health=9 mood=9\n"
        "  Real answers:         --keep-codes health mood\n\n"
        "In age, -1 (1 row) may stand for no answer.\n"
        "  Missing-value codes:  --missing-codes age=-1\n"
        "  Real answers:         --keep-codes age\n\n"
        "--accept-guesses takes the first answer to each."
    )
    guessed = settle(Study(accept_guesses=True), questions)
    assert guessed.missing_codes == {"health": (9,), "mood": (9,), "age": (-1,)}
    assert settle(Study(), []) == Study()


def test_many_patterns_still_make_at_most_eight_questions():
    questions = questions_of(read({f"q{k}": [*FIVE, -k] for k in range(1, 15)}))
    with pytest.raises(OpenQuestions) as raised:
        settle(Study(), questions)
    assert len(raised.value.questions) == 8
    assert len(settle(Study(accept_guesses=True), questions).missing_codes) == 14


def test_text_that_few_rows_have_reaches_no_variable():
    data = {
        "name": pd.Categorical([f"Zorn {k // 2}" for k in range(200)]),
        "job": ["Clerk", "Nurse"] * 99 + ["Zorn's valet", "Refused, ask Zorn"],
        "age": [*map(str, range(20, 60))] * 4 + ["33"] * 39 + ["Zorn is 40"],
        "trust": ["1", "2", "3", "4"] * 49 + ["1", "2", "3", "4 says Zorn"],
        "often": ["Never"] + ["Often", "Always"] * 99 + ["Often"],
    }
    for options in ({}, {"numeric": ["age"]}):
        survey = read(data, **options)
        shown = [variable_record(variable, survey, "") for variable in survey.variables.values()]
        assert "Zorn" not in repr(
            [survey.variables, shown, with_decisions(Study(), survey.variables.values())]
        )
    assert labels(survey.variables["job"]) == ["Clerk", "Nurse", "rare answer 1"]
    assert (survey.data.job[198], survey.codes("job")[198]) == ("Zorn's valet", 3)
    assert labels(survey.variables["often"])[0] == "Never"
    assert labels(read(data, categorical=["job"]).variables["job"])[-1] == "Zorn's valet"


def test_no_guess_is_accepted_for_a_decimal_mark():
    with pytest.raises(OpenQuestions, match="--decimal comma"):
        settle(Study(accept_guesses=True), column(["1,234", "2,500"])[0].questions)


NUMBERS = [*range(-9, 12), -99, -77, 20, 40, 55, 66, 77, 88, 97, 98, 99, 999, 9999, 0.5, 99.9, np.inf]
WORDS = ["Agree", "agree ", "Disagree", "Refused", "DK", "4 - Agree", "9 - Don't know", "90+", "None", "NA"]
WORDS += ["2 hours", "1,5", "TRUE", "-", "Not at all", "2024-01-01", "under 1", "1e400", "²", "0-5k"]
COLUMNS = st.one_of(
    st.lists(st.sampled_from(NUMBERS), min_size=1, max_size=14),
    st.lists(st.sampled_from(NUMBERS + WORDS), min_size=1, max_size=9),
    st.lists(st.text("0123456789 .,-+()%$eak", max_size=7), min_size=1, max_size=5),
)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(COLUMNS)
def test_the_recorded_study_reads_any_column_the_same_way_again(values):
    data, study = {"x": values * 3}, Study(accept_guesses=True, decimal="point")
    for _ in range(4):
        first = open_source(data, study).read()
        study = settle(study, [q for q in first.variables["x"].questions if q.guessable])
    assert not any(question.guessable for question in first.variables["x"].questions)
    assume(not first.variables["x"].questions)
    second = open_source(data, with_decisions(study, first.variables.values())).read()
    pd.testing.assert_frame_equal(second.data, first.data)
    assert variable_record(second.variables["x"], second, "") == variable_record(
        first.variables["x"], first, ""
    )
    assert (np.isnan(first.codes("x")) == first.data.x.isna()).all()
