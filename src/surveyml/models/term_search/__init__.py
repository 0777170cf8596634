"""A forward search for the curves, recodings and two-way interactions that a regression lacks.

Each round ranks every candidate roughly, tests a shortlist exactly, and refits with what passed.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from surveyml.arrays import Ints
from surveyml.language.terms import Part, Term
from surveyml.models.regression import MAX_FITTED_COEFFICIENTS, Regression
from surveyml.models.term_search.candidates import PossibleAdditions
from surveyml.models.term_search.evidence import Evidence, TermTest, spare_degrees_of_freedom
from surveyml.models.term_search.working import Working
from surveyml.sample.sample import Schema
from surveyml.solvers.newton import Evaluation

MIN_DEVIANCE_SHARE = 0.001
"""Of the deviance. In a very large sample, terms far smaller than this are significant."""

_MAX_ADDED_PARAMETERS = 300
_SHORTLIST_TERMS, _SHORTLIST_PARAMETERS, _SHORTLISTS = 12, 100, 3
_FIRST_ORDER_SHARE = 0.03
"""Terms join in one round until they remove this share of the deviance; beyond it the model is refitted."""


@dataclass(frozen=True)
class FoundTerms:
    falls: dict[Term, float]
    """The terms in the order found, each with the fall in deviance that it brought."""
    candidates: int


def search_terms(schema: Schema, fit: Regression, level: float, most: int) -> FoundTerms:
    """Add to the schema's fitted regression while some term is significant at `level` over all candidates."""
    search = _Search(schema, fit, level, most)
    while search.open and any(search.advance(shortlist) for shortlist in search.shortlists()):
        pass
    return FoundTerms(search.falls, search.candidates.count)


def covers(term: Term, other: Term) -> bool:
    """Whether a term makes another needless: categories hold any curve, and a spline replaces a square."""
    parts = {part.variable: part for part in term.parts}

    def part_covers(part: Part, narrower: Part) -> bool:
        bends = part.transform == "spline" and narrower.power == 2
        return part == narrower or part.transform == "factor" or bends

    same_variables = parts.keys() == set(other.variables)
    return same_variables and all(part_covers(parts[part.variable], part) for part in other.parts)


def _room(fit: Regression) -> int:
    """The parameters that may be added: one for ten spare rows, and well within the regression's limit."""
    allowed = (MAX_FITTED_COEFFICIENTS - fit.equations * len(fit.basis.headings)) // 2
    return min(_MAX_ADDED_PARAMETERS, (len(fit.rows) - len(fit.parameters)) // 10, allowed)


class _Search:
    """The state of one search: the model so far, and what each term's fate has been."""

    def __init__(self, schema: Schema, fit: Regression, level: float, most: int) -> None:
        self.schema, self.rows, self.most = schema, fit.rows, most
        self.candidates = PossibleAdditions(schema, fit.rows)
        self.level = level / max(self.candidates.count, 1)
        self.model = Working.of(fit)
        self.df = spare_degrees_of_freedom(fit)
        self.room = _room(fit)
        self.perfect = 1e-12 * fit.rows.weights.sum() * np.var(fit.rows.outcome)
        self.falls: dict[Term, float] = {}
        self.failed: set[Term] = set()

    @property
    def open(self) -> bool:
        able = self.candidates.count > 0 and self.df >= 1 and self.model.deviance > self.perfect
        return able and self.room > 0 and len(self.falls) < self.most

    def shortlists(self) -> Iterator[list[Term]]:
        """The most promising terms, a few at a time. Those that have failed a test wait at the back."""
        ranked = self.candidates.ranked(self.model.residuals(), self.level)
        terms = list(itertools.islice(filter(self._allowed, ranked), 2 * _SHORTLISTS * _SHORTLIST_TERMS))
        terms.sort(key=self.failed.__contains__)
        for _ in range(_SHORTLISTS):
            before = np.cumsum([0, *map(self._size, terms[: _SHORTLIST_TERMS - 1])])
            length = int(np.searchsorted(before, _SHORTLIST_PARAMETERS))
            if shortlist := terms[:length]:
                yield shortlist
            terms = terms[length:]

    def advance(self, shortlist: Sequence[Term]) -> bool:
        """Test the terms, and refit with those that pass, if any."""
        columns = {term: self.candidates.columns(term) for term in shortlist}
        wide = self.model.widened(list(columns.values()))
        owners = np.repeat(np.arange(len(shortlist)), [block.shape[1] for block in columns.values()])
        point, equations = wide.point(), len(wide.parameters)
        evidence = Evidence.of(wide, point, len(owners), self.rows, self.df)
        places = {term: np.flatnonzero(np.tile(owners, equations) == k) for k, term in enumerate(shortlist)}
        places = {term: own for term, own in places.items() if len(own) <= self.room}
        # No design effect is under 1, so a term that fails without them needs no closer look.
        hopeful = {term: own for term, own in places.items() if self._passes(evidence.test(own))}
        self.failed |= places.keys()
        if not hopeful:
            return False
        evidence = evidence.under_design(wide, self.rows, np.concatenate(list(hopeful.values())))
        if not (chosen := self._choose(evidence, hopeful)):
            return False
        old = self.model.parameters.shape[1]
        new = (old + np.flatnonzero(owners == shortlist.index(term)) for term in chosen)
        kept = wide.places()[:, np.concatenate([np.arange(old), *new])].ravel()
        start = Evaluation(
            point.parameters[kept], point.deviance, point.gradient[kept], point.information[kept][:, kept]
        )
        self.model = self.model.widened([columns[term] for term in chosen]).refitted(start)
        for term, fall in chosen.items():
            self._record(term, (point.deviance - self.model.deviance) * fall / sum(chosen.values()))
        return True

    def _choose(self, evidence: Evidence, places: Mapping[Term, Ints]) -> dict[Term, float]:
        """The best term that passes, then the best given that one, and so on; with their expected falls."""
        chosen: dict[Term, float] = {}
        while len(self.falls) + len(chosen) < self.most:
            tests = {term: evidence.test(own) for term, own in places.items() if len(own) <= self.room}
            passing = {term: test for term, test in tests.items() if self._passes(test)}
            if not chosen:
                self.failed -= passing.keys()
            if not passing:
                break
            # A wider form must wait, and then pass against the narrower one.
            simplest = [term for term in passing if sum(covers(term, other) for other in passing) == 1]
            best = max(simplest, key=lambda term: self._merit(passing[term]))
            chosen[best] = passing[best].fall
            self.room -= len(places[best])
            if sum(chosen.values()) > _FIRST_ORDER_SHARE * self.model.deviance:
                break
            evidence = evidence.given(places[best])
            places = {term: places[term] for term in passing if not covers(best, term)}
        return chosen

    def _passes(self, test: TermTest) -> bool:
        """Significant, worth its coefficients on new rows (Akaike's rule), and large enough to matter."""
        worthwhile = test.statistic > 2 * test.df * test.design_effect
        return test.p < self.level and worthwhile and test.fall > MIN_DEVIANCE_SHARE * self.model.deviance

    def _merit(self, test: TermTest) -> float:
        return test.statistic - float(special.chdtri(test.df, self.level))

    def _record(self, term: Term, fall: float) -> None:
        for earlier in [earlier for earlier in self.falls if covers(term, earlier)]:
            fall += self.falls.pop(earlier)
        self.falls[term] = fall
        self.candidates.accept(term)

    def _size(self, term: Term) -> int:
        return self.candidates.width(term) * len(self.model.parameters)

    def _allowed(self, term: Term) -> bool:
        names = term.variables
        related = (other for other in (*self.schema.terms, *self.falls) if other.parts[0].variable in names)
        held = any(covers(other, term) for other in related)
        return not held and self._size(term) <= self.room and self.candidates.supported(term)
