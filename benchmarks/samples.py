"""Generated samples that several benchmarks use."""

import numpy as np
import pandas as pd

from surveyml.language.terms import Term
from surveyml.sample.sample import Column, Rows, Schema


def survey(rows, predictors, *, levels=5, prevalence=None, gaps=0.0):
    """Correlated five-point items, amounts and factors, with a curve and an interaction in `y`."""
    random = np.random.default_rng([rows, predictors])
    shared, columns, signal = random.normal(size=rows), {}, np.zeros(rows)
    for j in range(predictors):
        latent = 0.5 * shared + 0.87 * random.normal(size=rows)
        if j % 6 == 4:
            codes = random.integers(levels, size=rows)
            columns[f"x{j}"] = pd.Categorical.from_codes(codes, [f"place {k}" for k in range(levels)])
            latent = random.normal(size=levels)[codes]
        else:
            columns[f"x{j}"] = (
                np.clip(np.round(3 + 1.2 * latent), 1, 5) if j % 3 else np.round(50 + 9 * latent, 1)
            )
        signal += latent * 0.6 / (1 + j) * (-1) ** (j % 4 == 3)
    frame = pd.DataFrame(columns)
    y = (
        signal
        + 0.15 * (frame.x1 - 3) * (frame.x2 - 3)
        + 0.002 * (frame.x0 - 50) ** 2
        + random.normal(size=rows)
    )
    frame["y"] = y.round(3) if prevalence is None else (y > y.quantile(1 - prevalence)) * 1
    return frame.assign(
        **{name: frame[name].mask(random.random(rows) < gaps) for name in ("x0", "x1") if gaps}
    )


def items(rows, classes, seed=0):
    """Twenty correlated five-point items, and a noisy outcome with a curve and an interaction."""
    random = np.random.default_rng(seed)
    traits = random.normal(size=(rows, 4))[:, np.arange(20) % 4]
    X = standardised(np.clip(np.round(3 + 0.8 * traits + 0.8 * random.normal(size=(rows, 20))), 1, 5))
    y = 0.6 * X[:, 0] - 0.4 * X[:, 1] + 0.5 * X[:, 2] * X[:, 3] + 0.3 * X[:, 4] ** 2
    y = standardised(y + random.normal(size=rows))
    return X, (y > 0).astype(float) if classes else y


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def as_sample(values, y, kind="numeric", classes=0, weights=None):
    """The schema and rows of a regression of `y` on every column of the array `values`."""
    names = [f"x{index}" for index in range(values.shape[1])]
    schema = Schema(
        Column("y", "", kind, tuple(map(str, range(classes)))),
        tuple(Column(name, "", "numeric") for name in names),
        tuple(map(Term.of, names)),
    )
    return schema, Rows.plain(values, y, weights)
