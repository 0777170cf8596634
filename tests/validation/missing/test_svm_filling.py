from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from surveyml.storage.codec import decode, encode
from surveyml.validation.missing.filling import learn_medians
from surveyml.validation.missing.svm_filling import SvmFiller
from tests.support import training

FILLER = SvmFiller(seed=1, memory=1)


@pytest.fixture
def gappy():
    """b is a curve in a, d a threshold and e its quarters; each lacks a fifth."""
    data, random = training(400, weighted=True), np.random.default_rng(1)
    truth = data.rows.values.copy()
    a = truth[:, 0]
    truth[:, 1], truth[:, 3], truth[:, 4] = (
        np.round(2 * np.abs(a) + a),
        a > 0.3,
        np.digitize(a, [-0.7, 0, 0.7]),
    )
    values = np.where((random.random(truth.shape) < 0.2) & [False, True, False, True, True], np.nan, truth)
    return data.schema, replace(data.rows, values=values), truth


def test_it_beats_the_median_and_stays_on_each_scale(gappy):
    schema, rows, truth = gappy
    filled, medians = (filler(schema, rows).apply(rows.values) for filler in (FILLER, learn_medians))
    known = ~np.isnan(rows.values)
    assert_array_equal(filled[known], rows.values[known])
    for k in (1, 3, 4):
        assert np.isin(filled[:, k], rows.values[known[:, k], k]).all()
        assert (filled != truth)[:, k].sum() < (medians != truth)[:, k].sum() / 2


def test_it_never_sees_the_outcome_and_survives_saving(gappy):
    schema, rows, _ = gappy
    other = FILLER(schema, replace(rows, outcome=np.full(len(rows), np.nan)))
    assert_array_equal(decode(*encode(other)).apply(rows.values), FILLER(schema, rows).apply(rows.values))


def test_a_row_is_filled_alike_whatever_rows_come_with_it(gappy):
    schema, rows, truth = gappy
    filling = FILLER(schema, rows)
    alone = [filling.apply(row[None])[0] for row in rows.values[:30]]
    assert_array_equal(alone, filling.apply(rows.values)[:30])
    assert_array_equal(filling.apply(truth), truth)
    assert np.isfinite(filling.apply(np.full((1, 5), np.nan))).all()


@pytest.mark.parametrize("answers", [0, 1, 5])
def test_a_variable_with_hardly_any_answers_gets_its_median(gappy, answers):
    schema, rows, _ = gappy
    rows.values[answers:, 2] = np.nan
    filled, medians = (filler(schema, rows).apply(rows.values) for filler in (FILLER, learn_medians))
    assert_array_equal(filled[:, 2], medians[:, 2])
