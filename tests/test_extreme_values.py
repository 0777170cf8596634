"""Numbers at the edge of what can be computed give the usual answer, or are refused by name."""

import numpy as np
import pandas as pd
import pytest

import surveyml
from surveyml.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


def compare(data, predictors=("age", "trust"), **options):
    options = {"models": "regression", "folds": 2, "importance": "none", "jobs": 1} | options
    return surveyml.compare(data, "score", predictors, **options)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("trust", lambda x: x * 1e40, r"trust is beyond ±1e\+30"),
        ("score", lambda x: x * 1e40, r"score is beyond ±1e\+30"),
        ("trust", lambda x: x * 1e-200, "trust varies by only .* Use smaller units"),
        ("score", lambda x: x * 1e-200, "score varies by only .* Use smaller units"),
        ("trust", lambda x: x + 1e13, "trust varies by only .* Subtract a typical value"),
        ("wt", lambda x: x.where(x.index > 0, 1e200), "weights='wt' runs from .* to 1e"),
    ],
)
def test_a_variable_that_cannot_be_computed_with_is_named(people, name, change, message):
    with pytest.raises(InputError, match=message):
        compare(people.assign(**{name: change(people[name])}), weights="wt", accept_guesses=True)


@pytest.mark.parametrize(
    ("unit", "term", "message"),
    [(1e20, "trust^3:age^3", "exceeds 1e"), (1e-20, "trust^7", "is below 1e-100")],
)
def test_so_is_a_power_or_product(people, unit, term, message):
    with pytest.raises(InputError, match=f"cannot be formed: it {message}"):
        compare(people.assign(trust=people.trust * unit, age=people.age * unit), [term])


def test_impute_refuses_such_a_variable_too(people):
    with pytest.raises(InputError, match="trust varies by only"):
        surveyml.impute(people.assign(trust=people.trust.mask(people.age > 60) * 1e-200), "trust")


def test_a_total_that_differs_only_by_rounding_is_constant(people):
    parts = np.random.default_rng(0).dirichlet(np.ones(5), len(people))
    total = parts[:, ::-1].cumsum(axis=1)[:, -1]
    assert np.ptp(total) > 0
    notes = compare(people.assign(total=total), ["age", "total"], accept_guesses=True).tables["notes"]
    assert notes.query("code == 'constant_predictor'")["variable"].tolist() == ["total"]


def test_a_large_mean_in_an_interaction_changes_no_prediction(people):
    terms, moved = ["trust", "wt", "trust:wt"], people.assign(trust=people.trust + 1e9)
    near, far = (compare(data, terms).predict(data)["prediction"] for data in (people, moved))
    np.testing.assert_allclose(far, near, atol=1e-4)


def test_a_polynomial_that_is_too_large_fails_alone(people, monkeypatch):
    monkeypatch.setattr("surveyml.models.regression.MAX_FITTED_COEFFICIENTS", 5)
    models = compare(people, models="polynomial", set={"polynomial.degree": 3}).tables["models"]
    assert pd.isna(models["reason"][0])
    assert "degree 3 would have over" in models["reason"][1]


def test_a_diverged_fit_suggests_a_usual_rate(people):
    notes = compare(people, models="sgd", set={"sgd.rate": 1e12, "sgd.update": "plain"}).tables["notes"]
    assert notes.query("code == 'model_failed'")["text"].item().endswith("--set sgd.rate=0.01.")
