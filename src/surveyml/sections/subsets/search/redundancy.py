"""Columns and terms that could add nothing to any model that holds them."""

from collections.abc import Mapping, Sequence

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.errors import Note
from surveyml.language.terms import Term
from surveyml.solvers.matrices import cross_products
from surveyml.solvers.subsets.dense import ALIASED
from surveyml.solvers.subsets.problem import dependent_columns

_ROUNDING = 1e-11


def net_of_needs(matrix: Floats, weights: Floats, owners: Ints, needs: Flags) -> tuple[Floats, Floats]:
    """Regress each term's columns on those of the terms that it needs, and keep the scaled residuals.

    No model changes, but powers and products lose their overlap with their parts, which would otherwise
    cost the search most of its digits. Gives the matrix that does this, and the result's correlations.
    """
    mixing, shares = np.eye(matrix.shape[1]), weights / weights.sum()
    root = np.sqrt(shares)[:, None]
    for term in sorted(np.flatnonzero(needs.any(axis=1)), key=lambda term: needs[term].sum()):
        own, lower = owners == term, needs[term][owners]
        slopes = np.linalg.lstsq(matrix[:, lower] * root, matrix[:, own] * root, rcond=_ROUNDING)[0]
        residuals = matrix[:, own] - matrix[:, lower] @ slopes
        spreads = np.sqrt(shares @ residuals**2)
        scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > _ROUNDING)
        matrix[:, own] = residuals * scales
        mixing[:, own] = (mixing[:, own] - mixing[:, lower] @ slopes) * scales
    return mixing, cross_products(matrix, shares)


def _independent(gram: Floats, columns: Ints) -> Flags:
    """Which of some standardised columns add something to those before them."""
    left, adds = gram[np.ix_(columns, columns)], np.zeros(len(columns), bool)
    for at in range(len(columns)):
        adds[at] = left[at, at] > 10 * ALIASED
        if adds[at]:
            left[at:, at:] -= np.outer(left[at:, at], left[at, at:] / left[at, at])
    return adds


def redundant_terms(
    gram: Floats, owners: Ints, needs: Flags, kept: Flags, terms: Sequence[Term]
) -> tuple[Flags, dict[int, Note]]:
    """The columns that add something to the kept terms and to their own term's needs; and a note for each
    term that has no such column, or that only repeats an earlier candidate."""
    useful = np.diag(gram) > ALIASED
    tangled = np.unique(owners[useful][dependent_columns(gram[np.ix_(useful, useful)])])
    base = np.flatnonzero(kept[owners])
    base = base[np.argsort(needs.sum(axis=1)[owners[base]], kind="stable")]
    useful[base] = _independent(gram, base)
    base = base[useful[base]]
    for term in tangled[~kept[tangled]]:
        own, lower = np.flatnonzero(owners == term), np.flatnonzero((needs[term] & ~kept)[owners])
        useful[own] = _independent(gram, np.concatenate([base, lower, own]))[-len(own) :]
    widths = np.bincount(owners[useful], minlength=len(terms))
    notes = {place: _empty(terms[place], bool(kept.any())) for place in np.flatnonzero(widths == 0).tolist()}
    alone = [int(term) for term in tangled if widths[term] and not (kept[term] or needs[:, term].any())]
    columns = {term: np.flatnonzero(useful & (owners == term)) for term in alone}
    for later, earlier in _repeats(gram, base, columns):
        if (needs[earlier] <= needs[later]).all():
            text = f"{terms[later].name} says exactly what {terms[earlier].name} says, so it is left out."
            note = Note("duplicate_candidate", text, terms[later].variables[0], caution=True)
            notes.setdefault(later, note)
    return useful, notes


def _repeats(gram: Floats, base: Ints, columns: Mapping[int, Ints]) -> list[tuple[int, int]]:
    """The (later, earlier) pairs of terms whose columns span the same space beyond the kept ones."""
    if not columns:
        return []
    net = gram - gram[:, base] @ np.linalg.solve(gram[np.ix_(base, base)], gram[base])
    axes = np.zeros_like(gram)
    for own in columns.values():
        axes[np.ix_(own, own)] = np.linalg.inv(np.linalg.cholesky(net[np.ix_(own, own)])).T
    overlaps = (axes.T @ net @ axes) ** 2
    members = np.array([np.isin(np.arange(len(gram)), own) for own in columns.values()], dtype=float)
    widths, terms = members.sum(axis=1), list(columns)
    same = members @ overlaps @ members.T > np.maximum.outer(widths, widths) - 10 * ALIASED
    return [(terms[later], terms[earlier]) for later, earlier in np.argwhere(np.tril(same, -1))]


def _empty(term: Term, has_kept: bool) -> Note:
    why = "its own parts" if len(term.parts) > 1 or term.parts[0].power > 1 else "a constant"
    kept = " and the kept terms" if has_kept else ""
    text = f"{term.name} adds nothing to {why}{kept} in these rows, so it is left out."
    return Note("redundant_candidate", text, term.variables[0], caution=len(term.parts) == 1)
