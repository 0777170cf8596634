import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from surveyml.inference.estimates import Estimates
from surveyml.inference.pooling import pool

R = json.loads((Path(__file__).parents[1] / "r" / "pooling.json").read_text())


def pooled(df, count=None):
    return pool(
        [
            Estimates(np.array(b), np.array(v), df)
            for b, v in zip(R["estimates"], R["covariances"], strict=True)
        ][:count]
    )


def test_estimates_and_covariance_match_mitools():
    found = pooled(1e12)
    assert_allclose(found.values, R["pooled"])
    assert_allclose(found.vcov, R["covariance"])
    assert_allclose(found.df_each, R["large_df"])


def test_small_sample_df_and_missing_information_match_mice():
    found = pooled(R["complete_df"])
    assert_allclose(found.df_each, R["df"])
    assert_allclose(found.missing_information, R["missing_information"])


@pytest.mark.parametrize("answer", R["joint"])
def test_a_joint_test_matches_mitml(answer):
    test = pooled(1e12, answer["completions"]).take([1, 2]).test()
    assert (test.statistic, test.df_residual) == pytest.approx((answer["f"], answer["df"]))


def test_the_test_of_one_estimate_is_its_t_test():
    found = pooled(27)
    p = found.table()["p"]
    assert_allclose([found.take(chosen).test().p for chosen in np.eye(3, dtype=bool)], p)


def test_imputations_that_agree_keep_the_variance_and_nearly_all_the_df():
    found = pool([Estimates(np.ones(2), np.eye(2), 100)] * 5)
    assert_allclose(found.vcov, np.eye(2))
    assert 97 < found.test().df_residual == found.df_each[0] < 100
