"""Finding the column that marks people, households or schools, from its values and never from its name.

Such a column has many repeated values, and the rows that share one are alike: on the outcome, beyond what the
predictors explain, or on a continuous predictor. Rows of one age are alike too, but so are rows of
neighbouring ages. So each value is compared with the next, by the mean square successive difference.

A column of few values may as well hold the answers to a question. It marks related rows only if their
outcomes are alike, and either a predictor is constant within its groups or the file is sorted by it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Variable
from surveyml.codebook.usable import named_like_id
from surveyml.files.cells import Cells
from surveyml.files.spelling import is_moment
from surveyml.language.terms import Term
from surveyml.sample.basis import term_basis
from surveyml.sample.repeats import MIN_GROUPS, enough_repeats
from surveyml.sample.sample import Rows, Schema

MAX_P_VALUE = 1e-4
MIN_OUTCOME_ICC = 0.05
MIN_PREDICTOR_ICC = 0.9
MAX_ID_COLUMNS = 30
MIN_FEW_GROUPS = 8
"""From here up to `MIN_GROUPS`, groups are few. Fewer still allow no cross-validation."""
MAX_SHARE_OF_ONE_VALUE, MAX_TIMES_MEAN_SIZE = 0.1, 4
"""A value that passes both is a stock answer or a missing code, and marks nobody."""
MIN_TIES_AVOIDED = 3
"""A measure avoids this many expected ties in one file of twenty, and ids avoid any number."""
MAX_SHARE_OF_EXPECTED_TIES = 0.1
"""Not zero, since agencies split their largest units when they make replicate weights."""

_ROWS_TESTED, _PREDICTORS_TESTED, _COLUMNS_FITTED = 30_000, 10, 500
_MIN_SHARE_NESTED = 0.9


@dataclass(frozen=True)
class Marker:
    """A column whose repeated values mark related rows."""

    name: str
    groups: Ints
    """For every row of the file, from 0; -1 where the column says nothing."""
    icc: float
    """The intraclass correlation of the outcome's residuals; 0 if only the predictors are alike."""
    design_effect: float
    """How many times too small the variance of a mean would be, were the rows taken as independent."""
    is_label: bool
    """Whether it holds words or whole numbers, as against a measurement that happens to tell people apart."""
    has_few_groups: bool
    has_own_measure: bool
    """Whether some other predictor is all but constant within its groups, and tells them apart."""


def find_markers(
    columns: Mapping[str, NDArray[Any]], in_file: Collection[str], schema: Schema, rows: Rows, positions: Ints
) -> list[Marker]:
    """Those of the `columns` that mark related rows among `rows`, which stand at `positions` in the file."""
    tested = np.sort(np.random.default_rng(0).permutation(len(rows))[:_ROWS_TESTED])
    share, places = len(tested) / len(rows), positions[tested]
    codes = {name: _codes(values[places]) for name, values in columns.items()}
    if not (codes := {name: own for name, own in codes.items() if _has_groups(own)}):
        return []
    rows = rows.take(tested)
    residuals, measures, found = _ranks(_residuals(schema, rows)), _measures(schema, rows), []
    for name, own in codes.items():
        icc, values = _icc(own, residuals), columns[name]
        is_label = name in in_file and not _has_fractions(values)
        if icc >= MIN_OUTCOME_ICC and not is_label:
            icc = min(icc, *(_icc_within(each[places], own, residuals) for each in columns.values()))
        others = (x for other, (x, count) in measures.items() if other != name and count > own.max() / 2)
        icc, sizes = icc if icc >= MIN_OUTCOME_ICC else 0, np.bincount(own[own >= 0])
        is_few = bool(np.count_nonzero(sizes > 1) < MIN_GROUPS)
        if is_few and not icc:
            continue
        has_measure = any(_icc(own, x) >= MIN_PREDICTOR_ICC for x in others)
        if icc or has_measure:
            design_effect = float(1 + icc * (sizes @ (sizes - 1)) / len(own) / share)
            found.append(Marker(name, _codes(values), icc, design_effect, is_label, is_few, has_measure))
    return found


def _icc_within(outer: NDArray[Any], codes: Ints, values: Floats) -> float:
    """The intraclass correlation within a coarser column's groups; 1 if it is no such column.

    Incomes in constant prices each belong to one survey year, and their rows may share only the year.
    """
    groups = pd.factorize(outer, use_na_sentinel=False)[0]
    if groups.max() > codes.max() / 2 or _share_held_whole(groups, codes) < _MIN_SHARE_NESTED:
        return 1.0
    return _icc(codes, values - (np.bincount(groups, values) / np.bincount(groups))[groups])


def _share_held_whole(outer: Ints, inner: Ints) -> float:
    """The share of the `inner` groups that lie in a single `outer` one."""
    return float((pd.Series(outer[inner >= 0]).groupby(inner[inner >= 0]).nunique() == 1).mean())


def is_sorted_by(groups: Ints) -> bool:
    """Whether the rows of each group stand together."""
    return bool(np.count_nonzero(np.diff(groups)) < len(pd.unique(groups)))


def best_marker(found: list[Marker], positions: Ints) -> Marker | None:
    """The one whose rows are most alike, or one that holds its groups whole, as schools hold pupils."""
    if not (found := [marker for marker in found if not marker.has_few_groups] or found):
        return None
    closest = max(found, key=lambda marker: (round(marker.icc, 2), marker.is_label))
    inner = closest.groups[positions]
    outer = (each for each in found if _share_held_whole(each.groups[positions], inner) == 1)
    return max(outer, key=lambda marker: (marker.is_label, marker.design_effect))


def names_units(variable: Variable, codes: Floats, units: Ints, have_an_id: bool) -> bool:
    """Whether a variable's `codes` name the `units` of the same rows, or groups within them.

    Each value of such a column lies in a single unit. A measure of the units, such as a school's size,
    differs in that two units share a value about as often as chance has it.
    If the units `have_an_id` already, whole numbers that are too far apart to tie are taken for a measure.
    """
    known = ~np.isnan(codes)
    if variable.kind not in ("numeric", "nominal") or (codes[known] % 1).any():
        return False
    places, values = pd.factorize(codes[known])
    if not 2 < len(values) <= len(places) / 2:
        return False
    one_unit = np.zeros(len(values), dtype=units.dtype)
    one_unit[places] = units[known]
    ties = len(np.unique(places[one_unit[places] != units[known]]))
    if variable.kind == "nominal":
        return not ties
    expected = len(values) * (len(values) - 1) / 2 / (np.ptp(values) + 1)
    return bool(
        ties <= MAX_SHARE_OF_EXPECTED_TIES * expected and (expected > MIN_TIES_AVOIDED or not have_an_id)
    )


def id_like_columns(source: Source) -> list[str]:
    """The columns whose first rows look most like ids, in the file's order. A name only gives priority."""
    labels = {name: source.table.value_labels(name) for name in source.table.names}
    first = source.head([name for name, own in labels.items() if 1 not in own or len(own) >= MIN_GROUPS])
    scores = {name: score for name, cells in first.items() if (score := _id_likeness(cells))}
    likeliest = sorted(scores, key=lambda name: (not named_like_id(name, ""), -scores[name]))
    return [name for name in scores if name in likeliest[:MAX_ID_COLUMNS]]


def _id_likeness(cells: Cells) -> float:
    """For words or whole numbers: infinite if stored in runs, else their number if many and unlabelled."""
    codes, values = pd.factorize(cells.values)
    if cells.epoch is not None or len(values) < 2:
        return float(len(values) == 1)  # The first group may fill these rows.
    if not (in_runs := is_sorted_by(codes)) and len(values) < MIN_FEW_GROUPS:
        return 0
    if not in_runs and pd.Index(values).isin(list(cells.value_labels)).mean() > 0.5:
        return 0
    if is_moment(str(values[0])) or _has_fractions(values):
        return 0
    return np.inf if in_runs else len(values)


def _has_fractions(values: NDArray[Any]) -> bool:
    """Numbers may stand among words, as beside Stata's missing values."""
    numbers = pd.to_numeric(pd.unique(values), errors="coerce") if values.dtype == object else values
    return bool((np.floor(numbers) < numbers).any())


def without_missing(cells: Cells) -> NDArray[Any]:
    """A column's values, with NaN for those that the file declares missing."""
    missing: Flags = pd.Index(cells.values).isin([*cells.missing, ""])
    for low, high in cells.missing_ranges if cells.values.dtype != object else ():
        missing |= (cells.values >= low) & (cells.values <= high)
    return np.where(missing, np.nan, cells.values) if missing.any() else cells.values


def _codes(values: NDArray[Any]) -> Ints:
    """Each row's value as a code that rises with it, or -1."""
    codes, distinct = pd.factorize(values, sort=values.dtype != object)
    if values.dtype == object:
        numbers = pd.to_numeric(distinct, errors="coerce")
        codes = np.append(np.argsort(np.lexsort((distinct.astype(str), numbers))), -1)[codes]
    share = max(MAX_SHARE_OF_ONE_VALUE, MAX_TIMES_MEAN_SIZE / max(len(distinct), 1))
    common = np.bincount(codes + 1) > share * len(codes)
    return np.where(common[codes + 1], -1, codes)


def _has_groups(codes: Ints) -> bool:
    sizes = np.bincount(codes[codes >= 0])
    repeats = sizes.sum() - np.count_nonzero(sizes)
    if np.count_nonzero(sizes > 1) < MIN_FEW_GROUPS or sizes.sum() < len(codes) / 2:
        return False
    return enough_repeats(len(codes), len(codes) - repeats + MIN_GROUPS)


def _icc(codes: Ints, values: Floats) -> float:
    """The intraclass correlation, from how each group differs from the next.

    It is 0 where that could be chance, or where most of the difference between groups is a smooth trend.
    """
    known = (codes >= 0) & ~np.isnan(values)
    codes, values = codes[known], values[known]
    sizes, sums, squares = (np.bincount(codes, each) for each in (None, values, values**2))
    shared = sizes > 1
    sizes, means = sizes[shared], sums[shared] / sizes[shared]
    if len(sizes) < MIN_FEW_GROUPS:
        return 0.0
    df = sizes.sum() - len(sizes)
    within = max((squares[shared].sum() - sizes @ means**2) / df, 1e-12)
    harmonic = sizes[1:] * sizes[:-1] / (sizes[1:] + sizes[:-1])
    between = np.mean(harmonic * np.diff(means) ** 2)
    jagged = (between - within) / (2 * harmonic.mean())
    overall = np.cov(means, fweights=sizes, ddof=0) - within / sizes.mean()
    # Only every other difference is independent of the rest.
    if fdtrc(len(sizes) // 2, df, between / within) > MAX_P_VALUE or jagged < overall / 2:
        return 0.0
    return float(jagged / (jagged + within))


def _residuals(schema: Schema, rows: Rows) -> Floats:
    """The outcome, or its commonest class, less its least-squares fit on the predictors' main effects."""
    y = rows.outcome
    if not schema.family.is_ranked:
        y = (y == np.bincount(y.astype(np.intp)).argmax()).astype(float)
    width = sum(max(len(column.levels), 1) for column in schema.predictors)
    if width > min(len(rows) / 2, _COLUMNS_FITTED):
        return y
    filled = np.where(np.isnan(rows.values), np.nan_to_num(np.fmin.reduce(rows.values)), rows.values)
    rows = Rows.plain(filled, y)
    main_effects = [Term.of(column.name) for column in schema.predictors]
    x = term_basis(schema, rows, main_effects).standardised(rows).matrix(filled)
    return np.asarray(y - x @ np.linalg.lstsq(x.T @ x, x.T @ (y - y.mean()))[0])


def _measures(schema: Schema, rows: Rows) -> dict[str, tuple[Floats, int]]:
    """For the predictors that best tell rows apart: their ranks, and how many values they have."""
    numeric = [(k, column.name) for k, column in enumerate(schema.predictors) if column.kind == "numeric"]
    counted = sorted(((len(pd.unique(rows.values[:, k])), k, name) for k, name in numeric), reverse=True)
    return {name: (_ranks(rows.values[:, k]), count) for count, k, name in counted[:_PREDICTORS_TESTED]}


def _ranks(values: Floats) -> Floats:
    """From 0 to 1, so that no outlier decides."""
    return np.asarray(pd.Series(values).rank(pct=True), dtype=float)
