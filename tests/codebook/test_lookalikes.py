"""Real values that look like codes, and codes that look like real values."""

import numpy as np
import pandas as pd
import pytest

from tests.codebook.reading_support import asked, column, labelled, labels, read

FIVE = [1, 2, 3, 4, 5] * 20
AGREEMENT = {1: "Strongly agree", 2: "Agree", 3: "Disagree", 4: "Strongly disagree"}


def samples(draw, name):
    random = np.random.default_rng(1)
    for rows in (60, 150, 300):
        data = pd.DataFrame({f"{name} {k}": draw(random, rows) for k in range(20)})
        yield from read(data).variables.values()


@pytest.mark.parametrize(("mean", "spread"), [(10, 7), (12, 5), (6, 3.5)])
def test_a_tail_below_zero_is_never_dropped_unasked(mean, spread):
    variables = samples(lambda random, rows: random.normal(mean, spread, rows).round(), "x")
    assert [v.missing_codes for v in variables if v.missing_codes] == []


@pytest.mark.parametrize("decimals", [0, 1])
def test_temperatures_are_not_even_asked_about(decimals):
    variables = samples(lambda random, rows: random.normal(10, 7, rows).round(decimals), "temp")
    assert not any(v.missing_codes or v.questions for v in variables)


def test_negative_codes_beside_counts_and_scales_are_still_missing():
    visits = np.repeat(range(8), [60, 40, 20, 10, 5, 3, 1, 1]).tolist()
    satisfaction = np.repeat(range(11), [2, 2, 3, 5, 6, 15, 18, 30, 40, 20, 12]).tolist()
    for answers in (visits, satisfaction, FIVE, [*range(18, 90)] * 2):
        for codes in ((-1,), (-2, -1), (-9,), (-9, -8, -1)):
            assert column([*answers, *codes], "climate change")[0].missing_codes == codes, answers[-1]


@pytest.mark.parametrize("steps", [[0, 3, 6, 9], [2, 4, 6, 8], [0, 1, 2, 4, 8]])
def test_doses_and_waves_are_not_asked_about(steps):
    assert not column(steps * 20)[0].questions


@pytest.mark.parametrize(
    ("answers", "codes"),
    [
        (FIVE, [995]),
        (FIVE, [94, 95]),
        ([0, 1] * 40, [-1]),
        ([*range(18, 86)] * 2, [99] * 4),
        ([k / 4 for k in range(4, 21)] * 4, [9]),
        ([1, 3, 5] * 30, [9]),
    ],
)
def test_codes_that_hide_near_the_answers_are_asked_about(answers, codes):
    variable, _ = column(answers + codes)
    assert asked(variable) == sorted(set(codes))
    assert "keep_codes" not in variable.questions[0].answers[0].options


@pytest.mark.parametrize(
    ("values", "names", "codes"),
    [
        ([-7, *range(37)], {-7: "Proxy"}, [-7]),
        ([-5, -2, *range(11)], {-5: "Not in version 2", -2: "Filtered", 0: "Low", 10: "High"}, [-5, -2]),
        ([-3, *AGREEMENT], AGREEMENT | {-3: "Break-off"}, [-3]),
        ([*AGREEMENT, 5], AGREEMENT | {5: "I do not work"}, [5]),
        ([0, *AGREEMENT], AGREEMENT | {0: "No children"}, [0]),
    ],
)
def test_a_labelled_code_is_never_taken_for_a_step_of_a_scale(values, names, codes, tmp_path):
    assert asked(labelled(tmp_path, values * 2, names)[0]) == codes


@pytest.mark.parametrize(
    "names",
    [
        {-2: "Much worse", -1: "Worse", 0: "Same", 1: "Better", 2: "Much better"},
        {-1: "Never", 0: "Rarely", 1: "Sometimes", 2: "Often", 3: "Always"},
        {-3: "Left", 0: "Centre", 3: "Right"},
    ],
)
def test_labelled_scales_may_run_below_zero(names, tmp_path):
    variable, _ = labelled(tmp_path, range(min(names), max(names) + 1), names)
    assert (variable.kind, variable.questions) == ("ordered", ())


def test_categories_declared_numeric_are_searched_for_codes_off_the_scale(tmp_path):
    names = {-2: "entfällt", 1: "nie", 2: "selten", 3: "oft", 4: "immer"}
    assert not labelled(tmp_path, names, names)[0].questions
    assert asked(labelled(tmp_path, names, names, numeric=["x"])[0]) == [-2]


def test_none_below_a_count_is_zero_but_beside_a_zero_is_asked_about():
    assert column(["None", 1, 2, 5] * 5)[1][:4] == [0, 1, 2, 5]
    assert column([*range(1, 40), "None"])[1][-1] == 0
    (question,) = column([0, 1, 2, 3] * 9 + ["None"])[0].questions
    assert question.code == "words_among_numbers"


@pytest.mark.parametrize("garbled", ["Donâ€™t know", "DonÕt know", "Don\ufffdt know", "Can?t choose"])
def test_a_non_answer_survives_a_garbled_apostrophe(garbled):
    assert column(["Yes", "No", garbled])[1] == ["Yes", "No", None]


def test_short_and_long_forms_of_yes_and_no_are_one_answer():
    assert labels(column(["Yes", "Yes", "No", "No", "y", "N"])[0]) == ["No", "Yes"]


def test_a_non_answer_among_ordered_categories_leaves_no_gap():
    order = ["lo", "mid", "Don't know", "hi"]
    survey = read(pd.DataFrame({"x": pd.Categorical(order, order, ordered=True)}))
    assert [level.code for level in survey.variables["x"].levels] == [1, 2, 3]


def test_durations_are_seconds():
    assert column(pd.to_timedelta([1.5, None, 90, 3], unit="s"))[1] == [1.5, None, 90, 3]


def test_a_rank_is_no_id_but_a_telephone_number_is():
    assert column(range(1, 61), "class_rank")[0].left_out is None
    assert column(range(2_000_000_000, 8_000_000_000, 100_000_007), "phone")[0].left_out == "id"
