"""How good the filled values are: the error on answers that were hidden, and a look at what was filled in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.errors import Note, listed
from surveyml.runtime import workers
from surveyml.sample.sample import Records, Rows, Schema
from surveyml.sections.filled_data.incomplete import Incomplete
from surveyml.sections.filled_data.output import FilledData
from surveyml.sections.result import Findings
from surveyml.solvers.univariate import mean_and_sd
from surveyml.validation.missing.relevance import gap_matrix
from surveyml.validation.missing.svm_filling import SvmFiller

FOLDS = 5
UNDERSTATES = (
    "A single completion understates standard errors, because an analysis takes its guesses for answers. "
    "For tests and intervals, write several with --draws 20 and pool them."
)
_ENOUGH_MASKED = 5000

_Shared = tuple[Schema, Rows, SvmFiller, tuple[int, ...], Ints]


@dataclass(frozen=True)
class Imputed:
    """What `impute` has done, for its sections."""

    incomplete: Incomplete
    filler: SvmFiller
    imputations: Sequence[Floats]
    """Each as rows × targets."""
    output: FilledData


def accuracy_findings(run: Imputed, _: Findings) -> list[Findings]:
    flags = run.output.flags
    errors: Records = [
        row | {"flag": flags[row["variable"]]} for row in _error_rows(run.incomplete, run.filler)
    ]
    summary = {"filled": sum(row["filled"] for row in errors), "draws": len(run.imputations)}
    return [Findings(summary, {"imputation": errors}, _notes(run, errors))]


def _notes(run: Imputed, errors: Records) -> tuple[Note, ...]:
    filled = [row for row in errors if row["filled"]]
    rows, once = len(run.incomplete.rows), len(run.imputations) == 1
    notes = [Note("filled_once", UNDERSTATES)] if filled and once else []
    if poor := [row["variable"] for row in filled if row["error"] >= row["median_error"]]:
        text = (
            f"For {listed(poor)}, the SVM guesses no better than the median or the commonest answer: the "
            "other variables say little about single answers."
        )
        notes.append(Note("no_better_than_median", text, caution=once))
    if mostly := [row["variable"] for row in filled if row["filled"] > (rows - row["not_applicable"]) / 2]:
        text = f"Over half of {listed(mostly)} is filled in. Check that the question was put to everyone."
        notes.append(Note("mostly_imputed", text, caution=True))
    return tuple(notes)


def _error_rows(incomplete: Incomplete, filler: SvmFiller) -> Records:
    """The table `imputation`. Each answer is hidden in turn from an SVM that never saw a related row."""
    rows, targets = incomplete.rows, tuple(incomplete.targets.values())
    known = ~np.isnan(rows.values[:, targets])
    groups = int(incomplete.groups.max()) + 1
    folds = np.random.default_rng(incomplete.study.seed).permutation(groups)[incomplete.groups] % FOLDS
    count = min(FOLDS, groups, -(-FOLDS * _ENOUGH_MASKED // int(known.sum(axis=0).min())))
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


def values_findings(run: Imputed, _: Findings) -> list[Findings]:
    """The table `filled_values`: means and standard deviations, or shares, of answers and of filled cells."""
    incomplete, imputations, records = run.incomplete, run.imputations, []
    for index, (name, position) in enumerate(incomplete.targets.items()):
        values, gaps = incomplete.rows.values[:, position], incomplete.gaps[:, position]
        if not gaps.any():
            continue
        known, weights = ~np.isnan(values), incomplete.rows.weights
        filled = np.concatenate([each[gaps, index] for each in imputations])
        levels = incomplete.schema.predictors[position].levels
        both = (
            _described(values[known], weights[known], len(levels)),
            _described(filled, np.tile(weights[gaps], len(imputations)), len(levels)),
        )
        for place, (answered, made) in enumerate(zip(*both, strict=True)):
            statistic, level = ("share", levels[place]) if levels else (("mean", "sd")[place], "")
            row = {"variable": name, "statistic": statistic, "level": level}
            records.append(row | {"answered": answered, "filled": made})
    return [Findings(tables={"filled_values": records})]


def _described(values: Floats, weights: Floats, levels: int) -> list[float]:
    if levels:
        return list(np.bincount(values.astype(np.intp), weights, levels) / weights.sum())
    return list(mean_and_sd(values, weights))
