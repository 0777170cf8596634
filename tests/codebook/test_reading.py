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


def test_open_questions_come_in_one_message_with_options_to_paste():
    survey = read({"health": [*FIVE, 9, 1], "my mood": [*FIVE, 8, 8]})
    questions = [question for variable in survey.variables.values() for question in variable.questions]
    with pytest.raises(OpenQuestions) as raised:
        settle(Study(), questions)
    assert str(raised.value) == (
        "2 variables may hold missing-value codes:\n"
        "  health   9 (1 row) stands apart from its other values, 1 to 5\n"
        "  my mood  8 (2 rows) stands apart from its other values, 1 to 5\n"
        "If they do:      --missing-codes health=9 'my mood=8'\n"
        "If they do not:  --keep-codes health 'my mood'\n\n"
        "--accept-guesses takes the first answer."
    )
    assert settle(Study(accept_guesses=True), questions).missing_codes == {"health": (9,), "my mood": (8,)}
    assert settle(Study(), []) == Study()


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


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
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
