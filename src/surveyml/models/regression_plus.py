"""The regression, plus the curves, recodings and two-way interactions that a search finds."""

import math
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from surveyml.errors import InputError
from surveyml.language.terms import Part, Term, distinct, parse_term
from surveyml.models.base import Allowed, Fit, Grid, Learner, Setting, Training
from surveyml.models.regression import fit_regression
from surveyml.models.term_search import covers, search_terms
from surveyml.models.term_search.candidates import MAX_CATEGORIES
from surveyml.sample.basis import term_basis
from surveyml.sample.sample import Records, Rows, Schema

NAME = "regression_plus"
SETTINGS = {"level": Allowed(1e-6, 1), "most_terms": Allowed(1, 100, whole=True)}
LEVEL = 0.05
MAX_TERMS = 20

_MIN_SEARCHED, _MAX_SEARCHED = 10_000, 50_000
_WORK = 2e8
"""Rows times squared coefficients, which is what one pass of the search costs."""


def found_terms(schema: Schema, setting: Setting) -> tuple[Term, ...]:
    """The terms that a fit's setting holds, without those that use a variable which the schema lacks."""
    names, terms = {predictor.name for predictor in schema.predictors}, []
    for word in shlex.split(str(setting["terms"])):
        with suppress(InputError):
            if (term := parse_term(word, names)).name == word:
                terms.append(term)
    return tuple(terms)


def with_terms(terms: Sequence[Term], found: Iterable[Term]) -> tuple[Term, ...]:
    """The user's terms and then the found ones. A recoding takes the place of the terms that it covers."""
    terms = list(terms)
    for term in found:
        recodes = any(part.transform == "factor" for part in term.parts)
        terms = [*(term if recodes and covers(term, old) else old for old in terms), term]
    return distinct(terms)


def _fit(training: Training, grid: Grid) -> Fit:
    schema, rows = training.schema, training.rows
    if "terms" in grid:
        held = found_terms(schema, {"terms": grid["terms"][0]})
        terms = distinct(_recodable(term, schema, rows) for term in held)
        return Fit(fit_regression(schema, rows, with_terms(schema.terms, terms)).model, _setting(terms))
    # A search through the origin would add terms only to stand in for the intercept.
    searched = replace(schema, intercept=True)
    fit = fit_regression(searched, _thinned(training))
    level, most = _given(grid, "level", LEVEL), int(_given(grid, "most_terms", MAX_TERMS))
    found = search_terms(searched, fit, level, most)
    null = fit_regression(searched, fit.rows, []).deviance
    tables: dict[str, Records] = {
        "term_search": [
            {"rows": len(fit.rows), "candidates": found.candidates, "level": level, "most": most}
        ],
        "term_search_path": [{"term": term.name, "gain": fall / null} for term, fall in found.falls.items()],
    }
    if found.falls or fit.rows is not rows or not schema.intercept:
        fit = fit_regression(schema, rows, with_terms(schema.terms, found.falls))
    return Fit(fit.model, _setting(found.falls), tables=tables)


def _given(grid: Grid, name: str, default: float) -> float:
    value, *more = grid.get(name, [default])
    if more:
        raise InputError(f"--set {NAME}.{name} takes one value, since the search is not tuned.", "set")
    return float(value)


def _setting(terms: Iterable[Term]) -> Setting:
    return {"terms": shlex.join(term.name for term in terms)}


def _recodable(term: Term, schema: Schema, rows: Rows) -> Term:
    """A held term for other rows. Where a recoded number now has many values, a curve or line stands in."""

    def stand_in(part: Part) -> Part:
        values = rows.values[:, schema.position(part.variable)]
        if part.transform != "factor" or len(np.unique(values)) <= 2 * MAX_CATEGORIES:
            return part
        return Part(part.variable, "spline" if len(term.parts) == 1 else "plain")

    return Term(tuple(map(stand_in, term.parts)))


def _thinned(training: Training) -> Rows:
    """The rows to search: all of them, or a weighted random sample that keeps the rare classes whole."""
    schema, rows = training.schema, training.rows
    if len(rows) <= _MIN_SEARCHED:
        return rows
    step = math.ceil(len(rows) / _MIN_SEARCHED)
    basis = term_basis(schema, rows.take(np.arange(0, len(rows), step)))
    size = schema.family.equations(schema.classes) * (1 + len(basis.headings))
    wanted = max(min(_WORK / size**2, _MAX_SEARCHED), _MIN_SEARCHED, 20 * size)
    if len(rows) <= wanted:
        return rows
    classes = rows.outcome.astype(np.intp) if schema.classes else np.zeros(len(rows), dtype=np.intp)
    counts = np.bincount(classes)
    # Each class in turn, from the rarest, is offered an equal share of what the rarer ones left.
    quotas = (wanted - np.cumsum(np.sort(counts)) + np.sort(counts)) / np.arange(len(counts), 0, -1)
    chances = np.minimum(quotas.max() / counts[classes], 1)
    drawn = np.random.default_rng(training.seed).random(len(rows)) < chances
    weights = (rows.weights / chances)[drawn]
    return replace(rows.take(drawn), weights=weights / weights.mean())


LEARNERS = (Learner(NAME, "extended regression", _fit, SETTINGS, cost=0.5),)
