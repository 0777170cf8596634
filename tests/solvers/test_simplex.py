import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from surveyml.solvers.simplex import simplex_weights


@given(st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([3, 200]), st.sampled_from([1e-3, 1.0]))
def test_the_loss_is_that_of_non_negative_least_squares(seed, models, rows, difference):
    random = np.random.default_rng(seed)
    errors = random.normal(size=(rows, 1)) + difference * random.normal(size=(rows, models))
    gram = errors.T @ errors
    ours, theirs = simplex_weights(gram), nnls(np.vstack([errors, np.ones(models)]), np.eye(rows + 1)[-1])[0]
    theirs /= theirs.sum()
    assert ours.min() >= 0 and ours.sum() == pytest.approx(1)
    assert ours @ gram @ ours == pytest.approx(theirs @ gram @ theirs, abs=1e-8 * gram[0, 0])


def test_of_two_models_that_agree_the_first_has_the_weight():
    errors = np.random.default_rng(0).normal(size=(50, 2))[:, [0, 1, 0]]
    weights = simplex_weights(errors.T @ errors)
    assert weights[0] > 0.3 and weights[2] == 0


def test_a_perfect_model_has_all_the_weight():
    assert simplex_weights(np.diag([4.0, 0.0, 1.0])) == pytest.approx([0, 1, 0])


@given(st.integers(0, 10**6), st.sampled_from([1e6, 1e12, 1e27]))
def test_models_that_go_wild_on_one_row_do_not_spoil_the_blend(seed, size):
    errors = np.random.default_rng(seed).normal(size=(60, 4))
    errors[0, :2] = size, 0.44 * size
    weights, tame = simplex_weights(errors.T @ errors), simplex_weights(errors[:, 2:].T @ errors[:, 2:])
    assert np.linalg.norm(errors @ weights) <= np.linalg.norm(errors[:, 2:] @ tame) * (1 + 1e-9)
