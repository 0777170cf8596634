import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from surveyml.errors import FitError
from surveyml.language.terms import Term
from surveyml.models.regression import fit_regression
from surveyml.sample.sample import Column, Rows, Schema
from tests.regressions import regression
from tests.support import shared

DEGREES = {"Norris": 1, "Pontius": 2, "Filip": 10} | {f"Wampler{number}": 5 for number in range(1, 6)}


def least_squares(matrix, outcome, weights=None, intercept=True):
    columns = tuple(Column(f"x{place}", "", "numeric") for place in range(matrix.shape[1]))
    schema = Schema(Column("y", "", "numeric"), columns, tuple(Term.of(c.name) for c in columns), intercept)
    return fit_regression(schema, Rows.plain(matrix, outcome, weights))


def certified(name):
    """NIST's estimates and their standard deviations."""
    lines = re.findall(r"^\s+B\d+\s+(\S+)\s+(\S+)", shared(f"nist/{name}.dat").read_text(), re.MULTILINE)
    return np.array(lines, dtype=float).T


@pytest.mark.parametrize("name", [*DEGREES, "Longley", "NoInt1", "NoInt2"])
def test_nist_coefficients_have_seven_digits(name):
    data = pd.read_csv(shared(f"nist/{name}.csv"), dtype=str).map(float)
    matrix = data.drop(columns="y").to_numpy()
    if name in DEGREES:
        matrix = matrix ** np.arange(1, DEGREES[name] + 1)
    solved = least_squares(matrix, data["y"].to_numpy(), intercept=not name.startswith("NoInt"))
    assert_allclose(solved.estimates, certified(name)[0], rtol=1e-5 if name == "Wampler5" else 1e-7)


def test_filip_survives_as_terms_with_its_standard_errors():
    terms = ["x", *(f"x^{power}" for power in range(2, 11))]
    table = regression(shared("nist/Filip.csv"), outcome="y", predictors=terms).tables["coefficients"]
    assert_allclose(table[["estimate", "se"]].T, certified("Filip"), rtol=1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_a_combination_of_earlier_columns_is_dropped_in_any_units(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([12, 200, 30_000]))
    scales = 10.0 ** random.integers(-8, 9, size=4)
    base = (random.normal(size=(rows, 4)) + 10.0 ** random.integers(0, 7, size=4)) * scales
    combined = base[:, :3] @ (random.normal(size=3) / scales[:3])
    matrix = np.column_stack([base[:, :3], combined, np.full(rows, 0.1), base[:, 3]])
    solved = least_squares(matrix, random.normal(size=rows), random.gamma(2, size=rows))
    assert solved.columns.kept.tolist() == [True, True, True, True, False, False, True]


def test_powers_of_a_single_precision_year_are_kept():
    random = np.random.default_rng(0)
    year = random.uniform(2000, 2020, 500).astype(np.float32).astype(float)
    assert least_squares(year[:, None] ** np.arange(1, 5), random.normal(size=500)).columns.kept.all()


def test_more_columns_than_rows_keep_the_first_and_fit_exactly():
    random = np.random.default_rng(0)
    solved = least_squares(random.normal(size=(6, 20)), random.normal(size=6))
    assert np.flatnonzero(solved.columns.kept).tolist() == list(range(6))
    assert_allclose(solved.residuals, 0, atol=1e-12)


def test_whole_weights_equal_repeated_rows():
    random = np.random.default_rng(1)
    matrix, outcome, counts = random.normal(size=(40, 3)), random.normal(size=40), random.integers(1, 4, 40)
    repeated = least_squares(matrix.repeat(counts, axis=0), outcome.repeat(counts))
    assert_allclose(least_squares(matrix, outcome, counts * 1.0).estimates, repeated.estimates)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_unusable_values_fail_with_a_reason(value):
    with pytest.raises(FitError, match="infinite, undefined or too large"):
        least_squares(np.array([[1.0], [2.0], [value]]), np.arange(3.0))
