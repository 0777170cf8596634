"""Generated surveys, and every model of them fitted one at a time by statsmodels."""

import itertools
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm


def survey(seed, *, logistic=True, rows=150, base=0.0, strength=1.0):
    """Four correlated numbers, a yes/no item and two factors; a, b and region matter."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(rows, 4)) + 0.7 * random.normal(size=(rows, 1))
    frame = pd.DataFrame(numbers * [1, 10, 0.1, 1] + [0, 50, 0, 0], columns=list("abcd"))
    frame["owner"] = random.choice(["no", "yes"], rows)
    frame["region"] = random.choice(["north", "south", "west"], rows)
    frame["party"] = random.choice(["red", "blue", "green", "grey"], rows)
    index = base + strength * (numbers[:, 0] - 0.5 * numbers[:, 1] + 0.8 * (frame["region"] == "west"))
    noisy = index + random.logistic(size=rows)
    return frame.assign(y=(noisy > 0).astype(int) if logistic else noisy)


def columns(frame, term):
    blocks = [np.ones((len(frame), 1))]
    for part in term.split(":"):
        name, _, power = part.partition("^")
        if frame[name].dtype.kind in "if":
            own = frame[[name]].to_numpy(float) ** int(power or 1)
        else:
            own = pd.get_dummies(frame[name], drop_first=True).to_numpy(float)
        blocks = [np.column_stack([u * v for u in blocks[0].T for v in own.T])]
    return blocks[0]


def fit(frame, terms):
    matrix = np.column_stack([np.ones(len(frame)), *(columns(frame, term) for term in terms)])
    outcome = frame["y"].to_numpy(float)
    if frame["y"].nunique() > 2:
        return sm.OLS(outcome, matrix).fit()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return sm.GLM(outcome, matrix, sm.families.Binomial()).fit(tol=1e-10, maxiter=60)


def every_model(frame, terms, keep=(), max_size=99):
    """One row for each model that holds the parts of its interactions and the variables of its powers."""
    rows = []
    for size in range(min(len(terms), max_size) + 1):
        for chosen in itertools.combinations(terms, size):
            held = (*keep, *chosen)
            if all(part.partition("^")[0] in held for term in chosen for part in term.split(":")):
                rows.append(_figures(frame, held))
    return pd.DataFrame(rows)


def _figures(frame, terms):
    model, n = fit(frame, terms), len(frame)
    k = model.df_model + 1
    aic = 2 * k - 2 * model.llf
    return {
        "terms": frozenset(terms),
        "order": terms,
        "size": len(terms),
        "aic": aic,
        "aicc": aic + 2 * k * (k + 1) / (n - k - 1),
        "bic": k * np.log(n) - 2 * model.llf,
        "deviance": model.deviance if hasattr(model, "deviance") else model.ssr,
        "adjusted_r2": getattr(model, "rsquared_adj", np.nan),
        "accuracy": np.mean((model.fittedvalues >= 0.5) == frame["y"]),
        "model": model,
    }


def sets(table):
    return [frozenset(terms) for terms in table["terms"]]
