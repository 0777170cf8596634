import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from surveyml.stats.folds import by_first_occurrence, deal_folds, draw_holdout


@given(st.integers(0, 10**6), st.integers(2, 60), st.integers(2, 12))
def test_groups_stay_whole_and_names_change_nothing(seed, count, folds):
    random = np.random.default_rng(seed)
    groups = np.r_[0, 1, random.integers(count, size=150)]
    outcome, strata = (random.random(152) < 0.3) * 1.0, groups % 3
    dealt = deal_folds(outcome, groups, strata, folds, seed)
    assert len(set(zip(groups, dealt, strict=True))) == len(set(groups))
    assert set(dealt) == set(range(min(folds, len(set(groups)))))
    np.testing.assert_array_equal(dealt, deal_folds(1 - outcome, 99 - groups, 2 - strata, folds, seed))
    held = draw_holdout(by_first_occurrence(groups), 0.2, seed)
    assert set(held) == {0, 1}
    assert not set(groups[held == 1]) & set(groups[held == 0])


def test_rare_events_and_strata_are_spread_evenly():
    random = np.random.default_rng(0)
    outcome, strata = random.permutation(np.arange(1000) < 30) * 1.0, random.integers(4, size=1000)
    dealt = deal_folds(outcome, np.arange(1000), strata, 10, 1)
    assert np.ptp(np.bincount(dealt)) == 0
    assert np.ptp(np.bincount(dealt, outcome)) <= 2
    assert all(np.ptp(np.bincount(dealt[strata == stratum])) <= 4 for stratum in range(4))


def test_a_holdout_has_its_share_and_holds_any_smaller_one():
    fifth, third = (draw_holdout(np.arange(1000), share, 1) for share in (0.2, 0.33))
    assert (fifth.sum(), third.sum(), (fifth & third).sum()) == (200, 330, 200)
