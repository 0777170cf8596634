"""Samples of twelve correlated predictors, whose truth is linear or has one curve and one interaction."""

from dataclasses import replace

import numpy as np

from surveyml.language.terms import Term
from surveyml.models.base import Training
from surveyml.models.regression_plus import LEARNERS, found_terms
from surveyml.sample.sample import Column, Rows, Schema
from surveyml.stats.design import Design

CLUSTERS = {"100 clusters": 100, "20 clusters": 20, "weights and 100 clusters": 100}
SCENARIOS = [
    *((kind, "plain") for kind in ("numeric", "binary", "nominal", "ordered")),
    ("numeric", "unequal variance"),
    ("binary", "rare event"),
    *(
        (kind, design)
        for design in ("weights", *CLUSTERS, "repeated records")
        for kind in ("numeric", "binary")
    ),
]
PLANTED = {frozenset("a"), frozenset("bi")}
PREDICTORS = (
    *(Column(name, "", "numeric") for name in "abcd"),
    *(Column(name, "", "ordered") for name in "efgh"),
    *(Column(name, "", "binary", ("no", "yes")) for name in "ij"),
    Column("k", "", "nominal", tuple("123")),
    Column("l", "", "nominal", tuple("123456")),
)


def sample(kind, design, seed, planted, rows=2000):
    """The curve and the interaction each explain about 3% of a numeric outcome's variance."""
    random = np.random.default_rng(seed)
    clusters = np.arange(rows) % CLUSTERS.get(design, rows)
    latent = random.normal(size=(rows, 12)) * 0.85 + random.normal(size=(rows, 1)) * 0.5
    shift = np.zeros(rows)
    if design in CLUSTERS:
        latent[:, [2, 9]] = random.normal(size=(rows, 2))[clusters]
        shift = 0.4 * random.normal(size=rows)[clusters]
    values = np.column_stack(
        [
            latent[:, :3],
            np.exp(0.6 * latent[:, 3]),
            1 + np.digitize(latent[:, 4:8], [-1.2, -0.4, 0.4, 1.2]),
            latent[:, 8:10] > 0,
            np.digitize(latent[:, 10], [-0.4, 0.6]),
            np.digitize(latent[:, 11], [-0.8, 0, 0.6, 1.3, 2]),
        ]
    )
    a, b, c, d, e, _, _, _, i, _, k, _ = values.T
    index = 0.3 * a + 0.3 * b + 0.2 * c - 0.2 * d + 0.15 * (e - 3) + 0.3 * i - 0.3 * (k == 2) + shift
    index += planted * (0.17 * (a**2 - 1) + 0.48 * b * (i - 0.5))
    data = Rows.plain(
        values,
        _outcome(kind, design, index, values, random),
        random.lognormal(0.2 * c, 0.5) if "weights" in design else None,
    )
    if design in CLUSTERS:
        grouped = Design.of(rows, None, clusters)
        data = replace(data, design=grouped, grouping=grouped, design_based=True)
    if design == "repeated records":
        copies = np.repeat(np.arange(rows), random.integers(1, 4, rows))
        data = Rows.plain(data.values[copies], data.outcome[copies])
        data = replace(data, grouping=Design.of(len(copies), None, copies))
    levels = tuple("wxyz"[: {"numeric": 0, "binary": 2, "nominal": 3, "ordered": 4}[kind]])
    schema = Schema(Column("y", "", kind, levels), PREDICTORS, tuple(Term.of(p.name) for p in PREDICTORS))
    return Training(schema, data, np.arange(len(data)) % 5, seed)


def _outcome(kind, design, index, values, random):
    if kind == "numeric":
        spread = np.exp(0.4 * values[:, 2] - 0.16) if design == "unequal variance" else 1
        return index + spread * random.normal(size=len(index))
    if kind == "nominal":
        utilities = np.column_stack([0 * index, 2.5 * index, 0.5 * values[:, 5] - 1.5])
        return (utilities + random.gumbel(size=utilities.shape)).argmax(axis=1)
    cuts = [-2, 0, 2] if kind == "ordered" else [5 if design == "rare event" else 0]
    return np.digitize(2.2 * index + random.logistic(size=len(index)), cuts)


def search(training, **grid):
    return found_terms(training.schema, LEARNERS[0].fit(training, grid).setting)


def rates(kind, design, samples):
    """The shares of samples with both planted terms found, with those alone, and with a linear truth kept."""
    found = [
        {frozenset(term.variables) for term in search(sample(kind, design, seed, True))}
        for seed in range(samples)
    ]
    quiet = [not search(sample(kind, design, samples + seed, False)) for seed in range(samples)]
    return np.mean([f >= PLANTED for f in found]), np.mean([f == PLANTED for f in found]), np.mean(quiet)
