"""Samples with a known truth, for simulating the verdict: ten correlated predictors, and perhaps a bend."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

PREDICTORS = [f"x{i}" for i in range(10)]
SLOPES = 0.7 * np.array([0.45, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0, 0])
REPLICATES = 40


@dataclass(frozen=True)
class Scenario:
    bend: float
    """The size of the curve and interaction. It gives a gain of about .05 at n = 1,000, where it can."""
    sizes: tuple[int, ...] = (300, 1000)
    cluster_size: int = 1
    options: dict = field(default_factory=dict)


SCENARIOS = {
    "plain": Scenario(0.28, (150, 300, 1000)),
    "binary": Scenario(0.5),
    "weighted": Scenario(0.29, options={"weights": "weight", "strata": "stratum"}),
    "clustered": Scenario(0.29, cluster_size=10, options={"cluster": "cluster"}),
    "copied": Scenario(0.29),
    "yes/no": Scenario(0.32),
    "three classes": Scenario(0.7, (1000,), options={"categorical": "y"}),
    "rare events": Scenario(0.6, (1000,)),
    "20 clusters": Scenario(0.29, (1000,), 50, {"cluster": "cluster"}),
    "weak": Scenario(0.19, (1000,)),
    "counts": Scenario(0.35, (1000,), options={"counts": "poisson"}),
    "replicates": Scenario(
        0.29, (1000,), 10, {"weights": "weight", "replicates": "replicate*", "replicate_method": "jk1"}
    ),
}


def draw(name, rows, bend, random, *, fresh=False):
    """A sample, and each row's true mean: rows × 1, or rows × classes."""
    if name == "copied" and not fresh:
        data, truth = draw("plain", rows * 7 // 10, bend, random)
        chosen = np.r_[: len(data), random.integers(len(data), size=rows * 3 // 10)]
        return data.iloc[chosen], truth[chosen]
    x = 0.5 * random.normal(size=(rows, 1)) + 0.75**0.5 * random.normal(size=(rows, 10))
    noise, columns = random.normal(size=rows), {}
    if (size := SCENARIOS[name].cluster_size) > 1:
        cluster = columns["cluster"] = np.arange(rows) // (1 if fresh else size)
        x = 0.5**0.5 * (x + random.normal(size=(rows, 10))[cluster])
        noise = 0.8**0.5 * noise + 0.2**0.5 * random.normal(size=rows)[cluster]
    if name == "weighted":
        columns["stratum"] = random.integers(4, size=rows)
        columns["weight"] = np.exp(0.2 * x[:, 0] + 0.25 * columns["stratum"] + 0.3 * random.normal(size=rows))
    if name == "replicates" and not fresh:
        columns = _jackknife(columns["cluster"] % REPLICATES)
    if name == "yes/no":
        x = np.sign(x + random.normal(size=(rows, 1)))
    curve = x[:, 2] * x[:, 3] if name == "yes/no" else (x[:, 2] ** 2 - 1) / 2**0.5
    signal = x @ SLOPES + bend * (x[:, 0] * x[:, 1] + curve) / 2**0.5
    y, truth = _outcome(name, signal, x, noise, random)
    values = (x > 0) * 1 if name == "yes/no" else x
    return pd.DataFrame(values, columns=PREDICTORS).assign(y=y, **columns), truth.reshape(rows, -1)


def _outcome(name, signal, x, noise, random):
    if name in ("binary", "rare events"):
        truth = expit(1.5 * signal - (0.5 if name == "binary" else 3.6))
        return (random.random(len(signal)) < truth) * 1, truth
    if name == "three classes":
        truth = softmax(np.column_stack([0 * signal, 1.5 * signal, 0.6 * x[:, 4] - 0.5 * signal]), axis=1)
        return (random.random((len(signal), 1)) > truth.cumsum(axis=1)).sum(axis=1), truth
    if name == "counts":
        truth = np.exp(0.6 + 0.5 * signal)
        return random.poisson(truth * random.gamma(4, 0.25, len(signal))), truth
    return signal + noise, signal


def _jackknife(groups):
    """Replicate weights that each leave out one group, in a file that withholds its clusters."""
    kept = REPLICATES / (REPLICATES - 1)
    return {"weight": 1.0} | {f"replicate{r}": kept * (groups != r) for r in range(REPLICATES)}
