import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from surveyml.stats.weighting import MIN_IN_CLASS, adjust, design_effect


@given(st.integers(0, 10**6), st.floats(0.5, 1), st.none() | st.integers(2, 100), st.integers(1, 4))
def test_every_respondent_gets_a_weight_and_the_total_is_kept(seed, trim, classes, decimals):
    random = np.random.default_rng(seed)
    propensities = np.maximum(random.beta(1, 2, 150).round(decimals), 0.01)
    responded, weights = random.random(150) < propensities, random.gamma(2, size=150)
    adjustment = adjust(propensities, responded, weights, trim, classes)
    assert ((adjustment.factors > 0) == responded).all()
    assert_allclose(adjustment.factors @ weights, weights.sum())
    assert_allclose(adjust(propensities, responded, 1e6 * weights, trim, classes).factors, adjustment.factors)
    assert adjustment.trimmed <= (1 - trim) * responded.sum() + 1
    if classes:
        assert np.bincount(adjustment.classes, responded).min() >= MIN_IN_CLASS


def test_kishs_design_effect_is_one_plus_the_squared_coefficient_of_variation():
    weights = np.array([1.0, 1.0, 2.0, 4.0])
    assert_allclose(design_effect(weights), 1 + (weights.std() / weights.mean()) ** 2)
