import numpy as np
import pytest

from surveyml.stats.disclosure import shown_range


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([1234.5, 20_000, 987_654.3], (0, 990_000)),
        ([0.123] * 5 + [0.4567], (0.123, 0.46)),
        ([-3.217, np.nan, np.inf, 2.981], (-3.3, 3.0)),
        ([1, 2, 3, 4, 5], (1, 5)),
        ([7.4321], (7.4, 7.5)),
    ],
)
def test_an_end_that_few_share_is_rounded_outwards(values, shown):
    assert shown_range(np.array(values, dtype=float)) == shown


def test_the_limits_hold_every_value_at_any_scale():
    random = np.random.default_rng(0)
    for power in range(-300, 301, 20):
        values = random.normal(size=30) * 10.0**power
        low, high = shown_range(values)
        assert low < values.min() < values.max() < high
        assert high - low <= 1.2 * np.ptp(values)
