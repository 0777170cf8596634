"""How good the filled values are: the error on answers that were hidden, and a look at what was filled in."""

from collections.abc import Sequence

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.runtime import workers
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.filled_data.incomplete import Incomplete
from surveyml.solvers.univariate import mean_and_sd
from surveyml.validation.missing.relevance import gap_matrix
from surveyml.validation.missing.svm_filling import SvmFiller

FOLDS = 5
_ENOUGH_MASKED = 5000

_Shared = tuple[Schema, Rows, SvmFiller, tuple[int, ...], Ints]


def error_rows(incomplete: Incomplete, filler: SvmFiller) -> Records:
    """The table `imputation`. Each answer is hidden in turn from an SVM that never saw its row."""
    rows, targets = incomplete.rows, tuple(incomplete.targets.values())
    known = ~np.isnan(rows.values[:, targets])
    folds = np.random.default_rng(incomplete.study.seed).permutation(len(rows)) % FOLDS
    count = min(FOLDS, -(-FOLDS * _ENOUGH_MASKED // int(known.sum(axis=0).min())))
    shared = (incomplete.schema, rows, filler, targets, folds)
    by_fold = workers.distribute(_guesses, shared, range(count), "Testing on masked values")
    guesses = np.concatenate(by_fold, axis=1)
    tested = rows.take(np.argsort(folds, kind="stable")[: guesses.shape[1]])
    records = []
    for index, position in enumerate(targets):
        column, gaps = incomplete.schema.predictors[position], incomplete.gaps[:, position]
        masked = ~np.isnan(tested.values[:, position])
        misses, weights = guesses[:, masked, index] - tested.values[masked, position], tested.weights[masked]
        errors = np.average(misses != 0 if column.levels else np.abs(misses), axis=1, weights=weights)
        roots = [np.nan] * 2 if column.levels else np.average(misses**2, axis=1, weights=weights) ** 0.5
        records.append(
            {"variable": column.name, "label": column.title, "kind": column.kind, "filled": int(gaps.sum())}
            | {"not_applicable": int((~known[:, index] & ~gaps).sum()), "masked": int(masked.sum())}
            | {"metric": "misclassified" if column.levels else "mae"}
            | dict(zip(("error", "median_error", "rmse", "median_rmse"), [*errors, *roots], strict=True))
        )
    return records


def _guesses(shared: _Shared, fold: int) -> Floats:
    """The SVM's and the median's guess × the fold's rows × targets."""
    schema, rows, filler, targets, folds = shared
    filling, values = filler(schema, rows.take(folds != fold), targets), rows.values[folds == fold]
    guesses = np.empty((2, len(values), len(targets)))
    guesses[:] = filling.medians.typical[list(targets)]
    matrix = gap_matrix(filling.basis, values)
    for machine in filling.machines:
        guesses[0, :, targets.index(machine.position)] = machine.guess(matrix)
    return guesses


def distribution_rows(incomplete: Incomplete, completions: Sequence[Floats]) -> Records:
    """The table `filled_values`: means and standard deviations, or shares, of answers and of filled cells."""
    records = []
    for index, (name, position) in enumerate(incomplete.targets.items()):
        values, gaps = incomplete.rows.values[:, position], incomplete.gaps[:, position]
        if not gaps.any():
            continue
        known, weights = ~np.isnan(values), incomplete.rows.weights
        filled = np.concatenate([each[gaps, index] for each in completions])
        levels = incomplete.schema.predictors[position].levels
        both = (
            _described(values[known], weights[known], len(levels)),
            _described(filled, np.tile(weights[gaps], len(completions)), len(levels)),
        )
        for place, (answered, made) in enumerate(zip(*both, strict=True)):
            statistic, level = ("share", levels[place]) if levels else (("mean", "sd")[place], "")
            row = {"variable": name, "statistic": statistic, "level": level}
            records.append(row | {"answered": answered, "filled": made})
    return records


def _described(values: Floats, weights: Floats, levels: int) -> list[float]:
    if levels:
        return list(np.bincount(values.astype(np.intp), weights, levels) / weights.sum())
    return list(mean_and_sd(values, weights))
