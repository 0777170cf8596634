import numpy as np
import pandas as pd
import pytest

import surveyml
from surveyml.stats.neighbourhoods import neighbourhoods


@pytest.mark.parametrize("seed", range(5))
def test_neighbourhoods_are_large_enough_and_of_one_kind(seed):
    random = np.random.default_rng(seed)
    points, kinds = random.normal(size=(300, 2)).round(seed), np.r_[random.integers(3, size=297), 7, 7, 7]
    groups = neighbourhoods(points, kinds)
    assert np.array_equal(np.sort(np.concatenate(groups)), np.arange(297))
    assert all(len(group) >= 5 and np.ptp(kinds[group]) == 0 for group in groups)
    assert np.mean([points[group].var(axis=0) for group in groups]) < 0.3


@pytest.mark.parametrize("classes", [False, True])
def test_the_plane_holds_no_respondents_value(classes):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=["a", "b", "y"])
    frame["y"] += frame["a"]
    data = frame.assign(y=(frame["y"] > 0) * 1) if classes else frame
    tables = surveyml.compare(data, "y", models=["svm_rbf"], folds=2).tables
    shown = np.concatenate(
        [tables[name].select_dtypes("number").values.ravel() for name in ("svm_points", "svm_lines")]
    )
    assert np.abs(shown[:, None] - frame.to_numpy().ravel()).min() > 1e-9
    assert tables["svm_points"]["rows"].min() >= 5
    assert tables["svm_points"]["rows"].sum() == 120
