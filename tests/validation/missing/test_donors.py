import numpy as np
import pytest
from numpy.testing import assert_allclose

from surveyml.validation.missing.donors import NEAREST, CategoryDonors, Donors


def test_a_value_comes_from_a_near_donor():
    values, random = np.arange(100.0), np.random.default_rng(0)
    wanted = random.uniform(-20, 120, 2000)
    drawn = Donors(values, values[:, None], np.ones(100), random).draw(wanted[:, None])
    assert np.abs(drawn - wanted.clip(0, 99)).max() <= NEAREST


def test_tied_donors_all_give_in_proportion_to_their_weights():
    values, random = np.repeat([0.0, 1.0], 2000), np.random.default_rng(0)
    drawn = Donors(values, np.zeros((4000, 1)), 1 + 2 * values, random).draw(np.zeros((4000, 1)))
    assert drawn.mean() == pytest.approx(0.75, abs=0.04)


def test_categories_are_drawn_with_the_shares_of_like_rows():
    random, shares = np.random.default_rng(0), np.array([[0.7, 0, 0.1, 0.2], [0.1, 0, 0.6, 0.3]])
    values = np.concatenate([random.choice(4, 3000, p=row) for row in shares]).astype(float)
    drawn = CategoryDonors(values, shares.repeat(3000, 0), np.ones(6000), random).draw(shares.repeat(3000, 0))
    found = [np.bincount(half.astype(int), minlength=4) / 3000 for half in np.split(drawn, 2)]
    assert_allclose(found, shares, atol=0.04)
