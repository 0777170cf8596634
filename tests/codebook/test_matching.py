"""New rows, read as a model's variable was."""

import numpy as np
import pandas as pd
import pytest

from surveyml.codebook import read_variable
from surveyml.codebook.matching import Matcher
from surveyml.codebook.override import Override
from surveyml.files.cells import Cells
from surveyml.files.frames import cells_of
from surveyml.study import Study
from tests.codebook.reading_support import column, read

FIVE, AGES = [1, 2, 3, 4, 5] * 9, [*range(18, 81)] * 5
PERCENTS = [f"{k}%" for k in range(40, 96)] * 5


def matched(variable, new):
    found = Matcher(variable, Study()).codes(new if isinstance(new, Cells) else cells_of(pd.Series(new)))
    return [None if np.isnan(value) else value for value in found.values], " ".join(found.refusals)


@pytest.mark.parametrize(
    ("trained", "new", "values", "reason"),
    [
        (FIVE, [3, 99, -99, 9, -1], [3, None, None, None, None], "'99', which is off its scale of 1 to 5"),
        (AGES, [1, 2, 3], [None, None, None], "holds codes, perhaps of bands"),
        (AGES, [17, 88, 999, -9], [17, 88, None, None], "off its scale of 18 to 80"),
        (AGES, Cells(np.array([1.0, 2]), "", {1: "18-29", 2: "30-44"}), [None, None], "holds '18-29'"),
        (PERCENTS, [0.86, 1], [None, None], "holds fractions"),
        (PERCENTS, ["86%", "70"], [86, 70], ""),
        ([k / 100 for k in range(96)], ["86%", "1%"], [None, None], "is in %"),
        (["$12", "$30", "$21"], ["15 €"], [None], "is in €"),
        ([f"{k} cm" for k in range(150, 200)], ["171 cm"], [171], ""),
        ([f"{k},5" for k in range(1000, 1400)], ["1.234", "1100"], [1234, 1100], ""),
        ([f"{k}.5" for k in range(1000, 1400)], ["1,234"], [1234], ""),
        (["Y", None, None] * 9, ["Y", None, "N", "Yes"], [1, 0, 0, 1], ""),
    ],
)
def test_a_value_is_used_only_if_it_can_be_on_the_training_scale(trained, new, values, reason):
    found, reasons = matched(column(trained)[0], new)
    assert found == values
    assert reason in reasons if reason else not reasons


def test_a_box_is_read_from_a_list_too_short_to_show_that_it_is_one():
    box = read({"q": ["TV", "Radio", "TV;Radio"] * 9}).variables["q___TV"]
    assert Matcher(box, Study()).column == "q"
    assert matched(box, ["Radio;TV", "Radio", None])[0] == [1, 0, None]


def test_an_answer_that_looks_like_an_empty_cell_is_matched():
    assert matched(column(["NA", "Europe", "Asia"] * 9, keep_codes=["x"])[0], ["NA", None])[0] == [3, None]
    assert matched(column(["-", "+", "++"] * 9)[0], ["-"])[0] == [1]


def test_a_step_that_no_training_row_chose_is_on_the_scale():
    steps = ["Never", "Rarely", "Often", "Always"]
    assert matched(column(steps[1:] * 9, levels={"x": steps})[0], ["never", "Often"])[0] == [1, 3]


CODES = [*range(-3, 10), -9, -99, 13, 14, 55, 77, 88, 97, 99, 999, 0.5]
LABELS = "Never|Rarely|Often|Always|Yes|No|Other|Refused|Declined|18-24|25-34|90+|None|Agree|Sehr gut|Kevés"


@pytest.mark.filterwarnings("error")
def test_any_labelled_column_is_matched_as_it_was_read():
    for seed in range(400):
        random = np.random.default_rng(seed)
        codes = random.choice(CODES, random.integers(1, 9), replace=False).tolist()
        named = random.choice([*codes, 1, 5], random.integers(len(codes) + 2)).tolist()
        labels = {code: str(random.choice(LABELS.split("|"))) for code in named}
        cells = Cells(np.array(codes * 6), "", labels)
        variable, values, _ = read_variable("x", cells, Override())
        if not (variable.questions or variable.left_out):
            found = Matcher(variable, Study()).codes(cells).values
            np.testing.assert_array_equal(found, values, err_msg=f"{codes} labelled {labels}")
