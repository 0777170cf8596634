"""The terms on offer: which are kept, which need which, and their columns as the search sees them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook.names import globbed
from surveyml.errors import InputError, Note, counted, did_you_mean
from surveyml.language.terms import Part, Term, distinct, parse_terms
from surveyml.sample.basis import Basis, term_basis
from surveyml.sample.sample import Rows, Schema
from surveyml.sections.subsets.search.redundancy import net_of_needs, redundant_terms
from surveyml.solvers.subsets.problem import ModelSpace
from surveyml.study import Study

MAX_SEARCH_TERMS = 500
MAX_SEARCH_COLUMNS = 600
MAX_SEARCH_CELLS = 100_000_000


@dataclass(frozen=True)
class SearchTerms:
    every: tuple[Term, ...]
    """The kept and the optional terms, in the user's order. The basis has a block for each."""
    optional: Ints
    """The places in `every` of the terms that the search decides, in the search's own order."""
    basis: Basis
    sources: Ints
    """For each of the search's columns after the intercept, the basis's column that it stands for."""
    mixing: Floats
    """Takes the basis's columns to the search's, in which a term is net of those that it needs."""
    space: ModelSpace
    notes: tuple[Note, ...]

    @property
    def kept(self) -> list[Term]:
        return self.terms_of(np.zeros(len(self.optional), bool))

    @property
    def terms(self) -> list[Term]:
        """The optional terms, in the order of a mask."""
        return [self.every[place] for place in self.optional]

    def terms_of(self, mask: Flags) -> list[Term]:
        """A model's terms, the kept ones too, in the user's order."""
        return list(itertools.compress(self.every, self.in_order(mask, True)))

    def in_order(self, values: Any, kept: float) -> Floats:
        """Values for the optional terms, put into the user's order, with `kept` for the kept terms."""
        ordered = np.full(len(self.every), kept)
        ordered[self.optional] = values
        return ordered

    def columns(self, values: Floats) -> Floats:
        return self.basis.matrix(values) @ self.mixing

    def own_units(self, beta: Floats) -> tuple[float, Floats]:
        """The intercept and the basis's slopes, in the variables' units, from the search's coefficients."""
        slopes = self.mixing @ beta[1:] / self.basis.scale
        return float(beta[0] - slopes @ self.basis.centre), slopes


def candidates_of(study: Study, schema: Schema, rows: Rows) -> SearchTerms:
    """`rows` are the complete training rows."""
    kept = _kept(study, schema)
    candidates = _usable(schema, rows, schema.terms, kept, ())
    if study.interactions:
        terms = distinct([*candidates.every, *_pairs(candidates.every)])
        candidates = _usable(schema, rows, terms, kept, candidates.notes)
    if not len(candidates.optional):
        why = "".join(f" {note.text}" for note in candidates.notes[:3])
        raise InputError(
            f"There is nothing to choose: every usable term is kept.{why} Name some candidates with -x.",
            "keep",
        )
    signs = np.append(0.0, _signs(study, candidates.basis)[candidates.sources])
    return replace(candidates, space=replace(candidates.space, signs=signs))


def _kept(study: Study, schema: Schema) -> set[frozenset[Part]]:
    """The terms of `--keep`. One that is not among the schema's was dropped as unusable, with a note."""
    names, kept = [column.name for column in schema.predictors], set()
    for word in study.keep:
        try:
            terms = [Term.of(name) for name in globbed(word, names)] or [*parse_terms(word, names, "keep")]
        except InputError:
            continue
        kept |= {frozenset(term.parts) for term in terms}
    return kept


def _pairs(terms: Sequence[Term]) -> list[Term]:
    """The products of the main effects, one for each pair of variables."""
    mains: dict[str, Part] = {}
    for term in sorted(terms, key=lambda term: term.parts[0].power > 1):
        if len(term.parts) == 1:
            mains.setdefault(term.parts[0].variable, term.parts[0])
    return [Term(pair) for pair in itertools.combinations(mains.values(), 2)]


def _covers(part: Part, lower: Part) -> bool:
    """Whether a part is the other, or a curve that bends it."""
    curved = part.transform == "spline" or (part.transform == "plain" and part.power > lower.power)
    straight = lower.transform == "plain" and (part.transform == "plain" or lower.power == 1)
    return part == lower or (part.variable == lower.variable and curved and straight)


def hierarchy(terms: Sequence[Term]) -> Flags:
    """Terms × terms: whether the first needs the second, as a:b needs a, and age^2 needs age."""
    needs, using = np.zeros((len(terms), len(terms)), bool), dict[str, list[int]]()
    for place, term in enumerate(terms):
        using.setdefault(term.parts[0].variable, []).append(place)
    for place, term in enumerate(terms):
        for other in (other for name in term.variables for other in using.get(name, []) if other != place):
            lowers = terms[other].parts
            needs[place, other] = all(any(_covers(part, lower) for part in term.parts) for lower in lowers)
    return needs


def _usable(
    schema: Schema, rows: Rows, terms: Sequence[Term], keep: set[frozenset[Part]], notes: tuple[Note, ...]
) -> SearchTerms:
    _check_size(len(terms), 0, len(rows))
    basis = term_basis(schema, rows, terms)
    _check_size(len(terms), len(basis.headings), len(rows))
    basis, needs = basis.standardised(rows), hierarchy(terms)
    kept = np.array([frozenset(term.parts) in keep for term in terms])
    kept |= needs[kept].any(axis=0)
    mixing, gram = net_of_needs(basis.matrix(rows.values), rows.weights, basis.owners, needs)
    useful, redundant = redundant_terms(gram, basis.owners, needs, kept, terms)
    if redundant:
        remaining = [term for place, term in enumerate(terms) if place not in redundant]
        notes += tuple(redundant.values())
        if not remaining:
            raise InputError(f"No candidate is left. {notes[-1].text}", "predictors")
        return _usable(schema, rows, remaining, keep, notes)
    widths = np.bincount(basis.owners[useful], minlength=len(terms))
    optional = np.flatnonzero(~kept)[np.argsort(-widths[~kept], kind="stable")]
    numbers = np.full(len(terms), -1)
    numbers[optional] = np.arange(len(optional))
    sources = np.flatnonzero(useful)[np.argsort(numbers[basis.owners[useful]], kind="stable")]
    owners = np.append(-1, numbers[basis.owners[sources]])
    space = ModelSpace(owners, needs[np.ix_(optional, optional)], np.zeros(len(owners)))
    return SearchTerms(tuple(terms), optional, basis, sources, mixing[:, sources], space, notes)


def _check_size(terms: int, columns: int, rows: int) -> None:
    remedy = "Choose fewer with -x, leave out --interactions, or merge categories."
    if terms > MAX_SEARCH_TERMS:
        raise InputError(
            f"There are {terms:,} terms, and the limit is {MAX_SEARCH_TERMS}. {remedy}", "predictors"
        )
    if columns > MAX_SEARCH_COLUMNS or columns * rows > MAX_SEARCH_CELLS:
        raise InputError(
            f"The terms have {counted(columns, 'column')} on {counted(rows, 'row')}. The limits are "
            f"{MAX_SEARCH_COLUMNS} columns and {MAX_SEARCH_CELLS:,} rows × columns. {remedy}",
            "predictors",
        )


def _signs(study: Study, basis: Basis) -> Floats:
    """The expected sign of each of the basis's columns. A name is a coefficient, or a term with only one."""
    signs = np.zeros(len(basis.headings))
    names = [(heading.name.casefold(), heading.term.casefold()) for heading in basis.headings]
    for name, sign in study.signs.items():
        places = [at for at, own in enumerate(names) if name.casefold() in own]
        if len(places) > 1:
            raise InputError(
                f"{name} has {len(places)} coefficients, so it has no one sign. Name one, as in "
                f"--signs '{basis.headings[places[0]].name}={sign}'.",
                "signs",
            )
        if not places:
            hint = did_you_mean(name, [heading.name for heading in basis.headings])
            raise InputError(f"--signs names {name!r}, which is not a term.{hint}", "signs")
        signs[places] = 1 if sign == "+" else -1
    return signs
