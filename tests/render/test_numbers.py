import math

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surveyml.render.numbers import bounded, count, fixed, interval, p_phrase, p_value, percent, significant


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (fixed(-1234.5), "−1,234.50"),
        (fixed(-0.001), "0.00"),
        (fixed(0.25, signed=True), "+0.25"),
        (bounded(-0.1254), "−.125"),
        (bounded(-0.0001, signed=True), ".000"),
        (bounded(1), "1.000"),
        (significant(12345.6), "12,346"),
        (significant(9.996), "10.0"),
        (significant(-0.0012345), "−0.00123"),
        (significant(1.2345e-7), "1.23×10⁻⁷"),
        (significant(0), "0"),
        (significant(-math.inf), "−∞"),
        (percent(0.126), "13%"),
        (percent(0.001), "< 1%"),
        (percent(0.9999, 1), "> 99.9%"),
        (percent(1), "100%"),
        (count(1200), "1,200"),
        (p_value(0.0342), ".034"),
        (p_value(0.0009), "< .001"),
        (p_value(1), "> .999"),
        (p_phrase(0.2), "p = .200"),
        (p_phrase(1e-9), "p < .001"),
        (interval(-0.02, 0.1, bounded), "[−.020, .100]"),
    ],
)
def test_numbers_read_as_in_a_journal(cell, text):
    assert f"{cell}" == text


@pytest.mark.parametrize("absent", [None, math.nan, pd.NA])
def test_a_missing_value_is_a_dash_with_no_value(absent):
    cells = [style(absent) for style in (fixed, bounded, significant, percent, count, p_value)]
    assert {(cell.value, cell.text) for cell in [*cells, interval(absent, absent)]} == {(None, "—")}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_coefficient_of_any_size_keeps_three_digits(value):
    plain = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
    cell = significant(value)
    assert float(cell.text.replace("×10", "e").translate(plain)) == pytest.approx(value, rel=0.005, abs=0)
    assert cell.value == value
