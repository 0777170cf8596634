"""Small, odd data sets with options to match, each made from a seed."""

import os

import numpy as np
import pandas as pd

from surveyml import models

NAMES = [
    "a b",
    "é",
    "年齢",
    "=1+1",
    "x:y",
    "a^2",
    "<b>",
    "100%",
    "q_1",
    "1",
    "a.b",
    "x[0]",
    "it's",
    "$&#",
    "model",
]
LABELS = [
    "=SUM(A1)",
    "<i>x</i>",
    "a & b",
    "50%_#",
    "中文",
    "long " * 30 + "end",
    "a\\b{",
    'say "no"',
    "[red]",
    "-",
]

NUMBERS = {
    "normal": lambda r, n: r.normal(size=n),
    "huge": lambda r, n: r.normal(size=n) * 10.0 ** r.choice([12, 29, 29]),
    "tiny": lambda r, n: r.normal(size=n) * 10.0 ** -r.choice([12, 12, 29, 29, 200]),
    "offset": lambda r, n: 10.0 ** r.choice([6, 9]) + r.integers(0, 12, n),
    "outlier": lambda r, n: np.append(r.normal(size=n - 1), 10.0 ** r.choice([3, 9, 29])),
    "skewed": lambda r, n: np.exp(r.normal(size=n) * 5),
    "zeros": lambda r, n: (r.random(n) < 0.1) * r.exponential(size=n),
    "rating": lambda r, n: r.integers(1, 6, n).astype(float),
    "flag": lambda r, n: r.integers(0, 2, n).astype(float),
    "once": lambda r, n: (np.arange(n) == r.integers(n)).astype(float),
    "constant": lambda r, n: np.full(n, 3.0),
}
WEIGHTS = [
    lambda r, n: r.gamma(2, size=n),
    lambda r, n: np.exp(r.normal(size=n) * 3),
    lambda r, n: np.append(np.ones(n - 1), 10.0 ** r.choice([4, 8.9, 8.9])),
    lambda r, n: r.integers(0, 3, n) * 10.0 ** r.choice([-300, 0, 300]),
]


def case(seed):
    """A command, its data and its options."""
    r = np.random.default_rng(seed)
    command = _pick(r, ["compare"] * 6 + ["select"] * 2 + ["propensity", "impute"])
    rows = _pick(r, [10, 14, 30, 31, 36, 45, 60, 60, 90, 150])
    kinds = {"compare": ["numeric"] * 3 + ["binary"] * 2 + ["nominal", "ordered"], "propensity": ["binary"]}
    kind = _pick(r, kinds.get(command, ["numeric", "binary"]))
    frame = _predictors(r, rows)
    predictors = list(frame)
    frame["y"] = _outcome(r, frame, kind)
    if gaps := r.random() < 0.3 or command == "impute":
        for name in predictors:
            frame[name] = frame[name].mask(r.random(rows) < _pick(r, [0, 0.05, 0.3, 0.9]))
    options = {"accept_guesses": True, "jobs": 1} | _design(r, frame, command)
    if r.random() < 0.1:
        frame = frame.iloc[r.integers(0, rows // 3, rows)].reset_index(drop=True)
    if command == "impute":
        columns = [name for name in predictors if frame[name].count() >= 20 and frame[name].nunique() > 1]
        return command, frame, options | {"columns": columns or predictors} | _some(r, draws=(0.3, [2]))
    options |= {"outcome": "y", "predictors": _terms(r, frame, predictors), "folds": _pick(r, [2, 2, 3, 5])}
    if gaps:
        options |= {"missing": _pick(r, ["drop", "median", "median", "svm"])}
        options |= {} if command == "propensity" else {"draws": 2} if options["missing"] != "drop" else {}
    if command != "propensity" and (chance := r.random()) < 0.3:
        frame["part"] = np.where(r.random(rows) < 0.35, "test", "train")
        options |= {"split": "part"} if chance < 0.15 else {"holdout": _pick(r, [0.2, 0.5, 0.85])}
    own = {"compare": _compare, "select": _select, "propensity": _propensity}[command]
    options |= own(r, kind, frame[predictors])
    if options.keys() & {"weights", "strata", "cluster"}:
        options.pop("criterion", None)
    if numbers := _plain_numbers(frame[predictors]):
        options |= _some(r, where=(0.1, [f"{numbers[0]} > 0", f"{numbers[-1]} != 1"]))
        if len(numbers) > 1 and r.random() < 0.25:
            items = [numbers[0], _pick(r, ["", "-"]) + numbers[1]]
            options |= {"scale": {"index": items}, "predictors": ["index"]}
    return command, frame, options


def _pick(r, choices):
    return choices[r.integers(len(choices))]


def _some(r, **options):
    """Each option with its chance, at one of its values."""
    return {name: _pick(r, values) for name, (chance, values) in options.items() if r.random() < chance}


def _words(r, codes):
    plain = [f"kind {letter}" for letter in "abcdefghij"]
    return np.array(r.permutation(LABELS) if r.random() < 0.3 else plain, dtype=object)[codes]


def _predictors(r, rows):
    columns = []
    for _ in range(_pick(r, [1, 1, 2, 3, 3, 5])):
        if (chance := r.random()) < 0.25:
            levels = _pick(r, [2, 3, 8])
            columns.append(_words(r, r.choice(levels, rows, p=r.dirichlet(np.full(levels, 0.7)))))
        elif chance < 0.35 and columns:
            columns.append(columns[-1].copy())
        else:
            columns.append(NUMBERS["normal" if chance > 0.85 else _pick(r, list(NUMBERS))](r, rows))
    names = r.permutation(NAMES).tolist() if r.random() < 0.3 else ["p", "q", "r", "s", "t"]
    return pd.DataFrame(dict(zip(names, columns, strict=False)))


def _outcome(r, frame, kind):
    first, rows = frame.iloc[:, 0], len(frame)
    ranks = first.rank(method="dense").to_numpy()
    latent = ranks / ranks.max() + _pick(r, [0, 1e-9, 0.3, 0.3, 10]) * r.normal(size=rows)
    if kind == "numeric":
        if (chance := r.random()) < 0.2 and first.dtype == float:
            return 2 * first + 1
        return latent if chance < 0.55 else NUMBERS[_pick(r, list(NUMBERS)[:8])](r, rows)
    classes = 2 if kind == "binary" else _pick(r, [3, 3, 5])
    shares = np.linspace(0, 1, classes + 1)[1:-1] ** _pick(r, [1, 1, 0.25])
    codes = np.searchsorted(shares, latent.argsort().argsort() / rows)
    return codes if kind == "ordered" or (kind == "binary" and r.random() < 0.6) else _words(r, codes)


def _design(r, frame, command):
    rows, options = len(frame), {}
    if r.random() < 0.3:
        frame["w"], options["weights"] = _pick(r, WEIGHTS)(r, rows), "w"
    if r.random() < 0.2:
        sizes = [np.arange(rows) % 4, np.arange(rows) // 2, np.maximum(np.arange(rows), rows - 6)]
        frame["c"], options["cluster"] = _pick(r, sizes), "c"
    if command != "impute" and r.random() < 0.2:
        sizes = [np.arange(rows) % 2, np.arange(rows) // 2, np.minimum(np.arange(rows), 3)]
        frame["h"], options["strata"] = _pick(r, sizes), "h"
    if command != "impute" and r.random() < 0.06:
        frame["f"], options["fpc"] = _pick(r, [0.5, 1.0, 1e4]), "f"
    return options


def _plain_numbers(frame):
    return [name for name in frame if name.isascii() and name.isalpha() and frame[name].dtype == float]


def _terms(r, frame, predictors):
    terms, numbers = list(predictors), _plain_numbers(frame[predictors])
    if numbers and r.random() < 0.3:
        form = _pick(r, ["{0}^2", "{0}^7", "log({0})", "spline({0})", "factor({0})", "{0}:{1}"])
        terms.append(form.format(_pick(r, numbers), _pick(r, predictors)))
    return terms if r.random() < 0.85 else None


def _models(r):
    """Two challengers, sometimes with a setting at an end of its range that is not a matter of time."""
    names, settings = r.choice(list(models.MODULES)[1:], 2, replace=False).tolist(), {}
    for name in names:
        for setting, allowed in models.learner(name).settings.items():
            if r.random() < 0.15:
                slow = setting in ("trees", "epochs", "hidden")
                ends = [allowed.low, 2] if slow else [allowed.low, allowed.high]
                settings[f"{name}.{setting}"] = _pick(r, allowed.words or ends)
    return {"models": names, "set": settings}


def _compare(r, kind, predictors):
    options = _models(r) if len(predictors) >= 30 else {"models": ["regression"]}
    options |= _some(r, no_intercept=(0.08, [True]), learning_curve=(0.08, [True]), margin=(0.1, [0, 1]))
    options |= _some(r, importance=(0.4, ["none", "none", "all"]))
    if numbers := _plain_numbers(predictors):
        options |= _some(r, reliability=(0.08, [{numbers[0]: 0.05}, {numbers[0]: 0.8}, {numbers[0]: 1}]))
    if kind == "numeric":
        return options | _some(r, quantiles=(0.2, [[0.5], [0.01, 0.99]]))
    options |= _some(r, balance=(0.25, ["weights", "over", "under", "smote"]))
    if kind == "binary":
        return options | _some(r, threshold=(0.25, ["tuned", "tuned", 1e-9]))
    return options | {"ordered": kind == "ordered"}


def _select(r, kind, predictors):
    ranking = "accuracy" if kind == "binary" else "adjusted_r2"
    return _some(
        r,
        criterion=(0.6, ["aicc", "bic", "deviance", ranking]),
        checks=(0.5, ["none"]),
        interactions=(0.2 * (predictors.shape[1] < 4), [True]),
        search=(0.4, ["all", "bound"]),
        keep=(0.2, list(predictors)),
        max_size=(0.2, [1, 50]),
        top=(0.2, [1, 10_000]),
        require=(0.2, ["significant", "events", "no_collinearity", "no_separation", "above_chance"]),
    )


def _propensity(r, kind, predictors):
    options = _some(r, weighting=(0.4, ["class"]), classes=(0.2, [2, 100]), trim=(0.2, [0.5, 1]))
    return options | _models(r)


def seeds(usual):
    """The cases to run: SURVEYML_ODD_CASES=20 gives twenty times the usual number."""
    return range(usual * int(os.environ.get("SURVEYML_ODD_CASES", "1")))
