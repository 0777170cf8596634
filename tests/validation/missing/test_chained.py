import numpy as np
import pytest

from benchmarks.samples import as_sample
from surveyml.validation.missing.chained import CYCLES, Chain


def chain_with(share, rows=400):
    """Three correlated predictors, each missing in that share of the rows."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 3)) + random.normal(size=(rows, 1))
    y = x.sum(axis=1) + random.normal(size=rows)
    for column in x.T:
        column[random.choice(rows, round(share * rows), replace=False)] = np.nan
    schema, data = as_sample(x, y)
    return Chain.of(schema, data, np.isnan(x), schema.terms, radial=True, seed=0)


def test_the_equations_are_refitted_more_often_the_more_is_missing():
    assert [chain_with(share).refits for share in (0.05, 0.1, 0.2, 0.5)] == [1, 2, 3, CYCLES]


def test_one_refit_varies_the_imputations_as_much_as_one_in_every_cycle(monkeypatch):
    def slopes(chain):
        completed = map(chain.completed, chain.draw(150))
        return np.array([np.linalg.lstsq(rows.values, rows.outcome, rcond=None)[0] for rows in completed])

    once = slopes(chain_with(0.06))
    monkeypatch.setattr(Chain, "refits", CYCLES)
    always = slopes(chain_with(0.06))
    assert once.std(axis=0).mean() == pytest.approx(always.std(axis=0).mean(), rel=0.12)
    assert once.mean(axis=0) == pytest.approx(always.mean(axis=0), abs=0.4 * always.std(axis=0).mean())
