"""The regression against statsmodels and scikit-learn, on one thread: time, and the same coefficients."""

import warnings

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression, LogisticRegression
from statsmodels.miscmodels.ordinal_model import OrderedModel
from threadpoolctl import threadpool_limits
from timing import outcome, print_header, print_row, timed

from surveyml.language.terms import Term
from surveyml.models.regression import fit_regression
from surveyml.sample.sample import Column, Rows, Schema

TARGET = 2
SIZES = ((2_000, 12), (20_000, 40), (1_000_000, 20))
MAX_ROWS_FOR_CLASSES = 20_000


def sample(values, y, kind="numeric", classes=0, weights=None):
    names = [f"x{index}" for index in range(values.shape[1])]
    schema = Schema(
        Column("y", "", kind, tuple(map(str, range(classes)))),
        tuple(Column(name, "", "numeric") for name in names),
        tuple(map(Term.of, names)),
    )
    return schema, Rows.plain(values, y, weights)


def newton(x, y):
    slopes = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(x, y).coef_
    return slopes[0] if len(slopes) == 1 else (slopes[1:] - slopes[0]).ravel()


def ordered(x, y):
    return OrderedModel(y, x, distr="logit").fit(method="bfgs", maxiter=500, disp=False).params[: x.shape[1]]


PEERS = {
    "numeric": {
        "statsmodels": lambda x, y: sm.OLS(y, sm.add_constant(x)).fit(method="qr").params[1:],
        "scikit-learn": lambda x, y: LinearRegression().fit(x, y).coef_,
    },
    "binary": {
        "statsmodels": lambda x, y: sm.Logit(y, sm.add_constant(x)).fit(disp=False).params[1:],
        "scikit-learn": newton,
    },
    "nominal": {
        "statsmodels": lambda x, y: sm.MNLogit(y, sm.add_constant(x)).fit(disp=False).params[1:].T.ravel(),
        "scikit-learn": newton,
    },
    "ordered": {"statsmodels": ordered},
}


def compare(x, y, kind, classes):
    schema, rows = sample(x, y, kind, classes)
    ours, fit = timed(lambda: fit_regression(schema, rows), repeats=10)
    runs = {name: timed(lambda peer=peer: peer(x, y), repeats=10) for name, peer in PEERS[kind].items()}
    name, (theirs, slopes) = min(runs.items(), key=lambda run: run[1][0])
    difference = np.abs(fit.estimates[fit.positions >= 0] - slopes).max()
    met = outcome(theirs / ours >= TARGET and difference < 1e-3)
    times = f"{1e3 * ours:,.1f}", name, f"{1e3 * theirs:,.1f}", f"{theirs / ours:.1f}×"
    print_row(kind, f"{len(x):,} × {x.shape[1]}", *times, f"{difference:.0e}", f"{TARGET}×", met)


def main():
    warnings.simplefilter("ignore")
    print_header(
        "Outcome", "Size", "Ours (ms)", "Best peer", "Peer (ms)", "Ratio", "Difference", "Target", ""
    )
    random = np.random.default_rng(0)
    for rows, columns in SIZES:
        x = np.clip(np.round(3 + random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))), 1, 5)
        y = (x - 3) @ random.normal(size=columns) / columns**0.5 + random.logistic(size=rows)
        compare(x, y, "numeric", 0)
        compare(x, (y > 0).astype(float), "binary", 2)
        for kind in ("nominal", "ordered") if rows <= MAX_ROWS_FOR_CLASSES else ():
            compare(x, np.digitize(y, [-1, 0, 1]), kind, 4)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
