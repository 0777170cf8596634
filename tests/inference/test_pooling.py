import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surveyml.inference.pooling import Pooled
from surveyml.inference.wald import wald_intervals

R = json.loads((Path(__file__).parents[1] / "r" / "pooling.json").read_text())


def pooled(df, count=None):
    return Pooled(np.array(R["estimates"][:count]), np.mean(R["covariances"][:count], axis=0), df)


def test_estimates_and_covariance_match_mitools():
    pool = pooled(1e12)
    assert_allclose(pool.estimates, R["pooled"])
    assert_allclose(pool.covariance, R["covariance"])
    assert_allclose(pool.df, R["large_df"])


def test_small_sample_df_and_missing_information_match_mice():
    pool = pooled(R["complete_df"])
    assert_allclose(pool.df, R["df"])
    assert_allclose(pool.missing_information, R["missing_information"])


@pytest.mark.parametrize("answer", R["joint"])
def test_a_joint_test_matches_mitml(answer):
    test = pooled(1e12, answer["completions"]).test(np.array([False, True, True]))
    assert (test.statistic, test.df_residual) == pytest.approx((answer["f"], answer["df"]))


def test_the_test_of_one_estimate_is_its_t_test():
    pool = pooled(27)
    p, _, _ = wald_intervals(pool.estimates, np.sqrt(np.diag(pool.covariance)), pool.df)
    assert_allclose([pool.test(chosen).p for chosen in np.eye(3, dtype=bool)], p)


def test_completions_that_agree_keep_the_variance_and_nearly_all_the_df():
    pool = Pooled(np.ones((5, 2)), np.eye(2), 100)
    assert_allclose(pool.covariance, np.eye(2))
    assert 97 < pool.test(np.ones(2, dtype=bool)).df_residual == pool.df[0] < 100
