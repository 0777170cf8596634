"""Replicate weights: reading those that a study declares, and noticing those that it does not."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook.names import find_columns, globbed
from surveyml.codebook.reading import Source
from surveyml.errors import Answer, InputError, Note, Question, counted
from surveyml.files.cells import Cells
from surveyml.solvers.matrices import row_blocks
from surveyml.stats.design import Design
from surveyml.stats.folds import by_first_occurrence
from surveyml.stats.replicates import REPLICATE_METHODS, ReplicateDesign, ReplicateMethod, sampling_units
from surveyml.study import Study, options_of

MAX_REPLICATES = 2000
MIN_REPLICATES_NOTICED = 8
"""Fewer numbered columns than this are never taken for replicate weights unasked."""
MIN_CORRELATION_IN_UNIT = 0.75
"""Of two rows' changes in weight. Those of different units correlate at .5 at most."""
MAX_UNITS_MATCHED = 1000

_WEIGHT_LIKE = re.compile(
    r"w(ei)?g?h?t|^w|w$|rep|brr|jk|jack|boot|bs|fay|gewicht|peso|poids|pond|fact|fex", re.I
)
_NUMBERED = re.compile(r"(.*?)\d+(\D*)")


def replicate_design(
    design: Design, source: Source, names: Sequence[str], weights: Floats, used: Flags
) -> ReplicateDesign:
    """`design`, with its variance from these columns. It and `weights` cover the file's rows.

    Without declared clusters, the rows that the replicates move together become the units.
    """
    study, cells = source.study, source.cells(names)
    method = REPLICATE_METHODS[_checked_method(study, len(names))]
    factors = np.ones((len(names), len(weights)))
    for name, own in zip(names, factors, strict=True):
        np.divide(_replicate_weights(source, name, cells[name], used), weights, out=own, where=used)
    usual = float(np.median(factors.mean(axis=0)[used])) if used.any() else 1.0
    if not 0.5 < usual < 2:
        raise InputError(
            f"The replicate weights are typically {usual:.3g} times --weights {study.weights}, and should "
            "average about the same. Name the full-sample weight that they belong to. If they are factors, "
            "multiply each by that weight first.",
            "replicates",
        )
    if not study.cluster:
        design = design.regrouped(_units(factors, method))
    title = method.title + (f", coefficient {study.fay:g}" if study.fay else "")
    scale, places = method.scale(len(names), study.fay or 0), np.arange(len(weights))
    own_fields = (factors, np.where(used, weights, 0), places, scale, title)
    return ReplicateDesign(design.units, design.unit_strata, design.fractions, *own_fields)


def _units(factors: Floats, method: ReplicateMethod) -> Ints:
    """Each row's sampling unit, from the factors (replicates × rows).

    Agencies calibrate each replicate anew, which pushes some of a row's factors across the method's cuts. So
    each pattern joins the commonest one that it closely follows. A method that goes by zeros alone needs no
    such step, since calibration leaves those as they are.
    """
    patterns, (low, high) = sampling_units(factors, method), method.cuts
    if high == np.inf:
        return patterns
    _, firsts, sizes = np.unique(patterns, return_index=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    own = factors[:, firsts[order]].T
    is_moved = ((own < low) | (own > high)).any(axis=1)
    order, changes = order[is_moved], own[is_moved] - 1
    changes /= np.linalg.norm(changes, axis=1, keepdims=True)
    leaders = np.arange(len(sizes))
    for block in row_blocks(len(order), MAX_UNITS_MATCHED):
        alike = changes[block] @ changes[:MAX_UNITS_MATCHED].T > MIN_CORRELATION_IN_UNIT
        leaders[order[block]] = np.where(alike.any(axis=1), order[alike.argmax(axis=1)], order[block])
    return by_first_occurrence(leaders[leaders][patterns])


def scale_notes(design: ReplicateDesign) -> Iterator[Note]:
    """Under the right method a row's squared changes, times the scale, add up to about 1."""
    sample = design.take(np.arange(0, len(design.places), max(len(design.places) // 2000, 1)))
    squares = design.scale * float(np.square(sample.factors(slice(None)) - 1).sum(axis=0).mean())
    if not 0.6 < squares < 1.6:
        text = (
            f"The replicate weights do not look as if made by the declared method ({design.title}): "
            f"the standard errors may be about {squares**0.5:.2g} times what they should be. Check "
            "--replicate-method and --fay against the survey's documentation."
        )
        yield Note("replicate_scale", text, caution=True)


def _checked_method(study: Study, count: int) -> str:
    method = study.replicate_method or ("fay" if study.fay else None)
    if not study.weights:
        raise InputError("--replicates needs the full-sample weight too. Name it with --weights.", "weights")
    if method is None:
        raise InputError(
            "--replicates needs --replicate-method: brr, fay, jk1, jk2, sdr or bootstrap. The survey's "
            "documentation says which; PISA uses fay, TIMSS jk2, and the ACS and CPS sdr.",
            "replicate_method",
        )
    if (method == "fay") != bool(study.fay):
        raise InputError(
            "--replicate-method fay and --fay go together. PISA's is 0.5; other methods have none.",
            "fay",
        )
    if study.fpc:
        raise InputError("Replicate weights hold any finite population correction. Leave --fpc out.", "fpc")
    if not 2 <= count <= MAX_REPLICATES:
        raise InputError(
            f"--replicates names {counted(count, 'column')}, and needs from 2 to {MAX_REPLICATES:,}. Give "
            "them all, by a pattern such as W_FSTR*.",
            "replicates",
        )
    return method


def _replicate_weights(source: Source, name: str, cells: Cells, used: Flags) -> Floats:
    """As the file has them, since a heap of zeros is no missing-value code here."""
    values = cells.values
    if values.dtype.kind != "f":
        survey = source.read([name])
        if survey.variables[name].text:
            text = f"--replicates needs numbers, but {name} holds text. Narrow the pattern."
            raise InputError(text, "replicates")
        values = survey.codes(name)
    if (wrong := used & ~np.isfinite(values)).any():
        raise InputError(
            f"The replicate weight {name} is missing in {counted(int(wrong.sum()), 'row')} with a full "
            f"weight (first in data row {wrong.argmax() + 1:,}). A row that a replicate leaves out needs 0.",
            "replicates",
        )
    return values


@dataclass(frozen=True)
class ReplicateSet:
    """Columns that look like replicate weights, with the options that would declare them."""

    columns: list[str]
    weights: str
    """The full-sample weight."""
    options: Mapping[str, Any]


def replicate_sets(source: Source) -> list[ReplicateSet]:
    """Runs of numbered columns, named like weights, that vary about another column as replicates do."""
    runs = defaultdict[tuple[str, ...], list[str]](list)
    for name in source.names:
        if (parts := _NUMBERED.fullmatch(name)) and _WEIGHT_LIKE.search("".join(parts.groups())):
            runs[parts.groups()].append(name)
    if not (long := {ends: run for ends, run in runs.items() if len(run) >= MIN_REPLICATES_NOTICED}):
        return []
    numbers = {name: cells.values for name, cells in source.head().items() if cells.values.dtype.kind == "f"}
    numeric = {ends: run for ends, run in long.items() if {*run} <= numbers.keys()}
    return [each for ends, run in numeric.items() if (each := _as_set(run, ends, numbers, source.names))]


def replicates_question(source: Source, found: Sequence[ReplicateSet]) -> Question | None:
    """Whether to use a file's replicate weights, unless the study declares a design or leaves them out."""
    study = source.study
    if study.replicates or study.cluster or "replicates" not in options_of(study.analysis):
        return None
    settled = {*find_columns(study.exclude, [*source.names, *study.derive, *study.scale]), *study.predictors}
    sets = [each for each in found if settled.isdisjoint(each.columns)]
    matching = [each for each in sets if each.weights.casefold() == (study.weights or "").casefold()]
    if not sets:
        return None
    first, *_ = offered = matching or sets
    text = (
        f"{first.columns[0]} to {first.columns[-1]} look like {len(first.columns):,} replicate weights, "
        "without which the standard errors would be wrong. The method is read from their values, so check it "
        "against the survey's documentation."
    )
    answers = [Answer(f"Use them with {each.weights}", each.options) for each in offered]
    words = [word for each in sets for word in each.options["replicates"]]
    answers.append(Answer("Ignore them", {"exclude": words}))
    return Question("replicate_weights", None, text, tuple(answers), guessable=len(offered) == 1)


def _as_set(
    run: list[str], ends: tuple[str, ...], numbers: Mapping[str, Floats], names: Collection[str]
) -> ReplicateSet | None:
    matrix = np.array([numbers[name] for name in run])
    rows = np.isfinite(matrix).all(axis=0) & (matrix.sum(axis=0) > 0)
    if not rows.any():
        return None
    matrix, means = matrix[:, rows], matrix[:, rows].mean(axis=0)
    # The full weight is the column nearest their mean. It may be numbered with them, as replicate 0.
    others = [
        name for name in numbers if name not in run[1:] and (name != run[0] or re.search(r"\D0+\D*$", name))
    ]
    gaps = {name: np.median(np.abs(np.nan_to_num(numbers[name][rows]) / means - 1)) for name in others}
    if not gaps or gaps[full := min(gaps, key=gaps.__getitem__)] > 0.15:
        return None
    weights, columns = numbers[full][rows], [name for name in run if name != full]
    factors = matrix[-len(columns) :, weights > 0] / weights[weights > 0]
    if not (method := _likely_method(factors)):
        return None
    patterns = [f"{ends[0]}{middle}{ends[1]}" for middle in ("*", "[0-9]*", "[1-9]*")]
    words = next(([word] for word in patterns if globbed(word, names) == columns), columns)
    return ReplicateSet(columns, full, {"weights": full, "replicates": words} | method)


def _likely_method(factors: Floats) -> dict[str, Any]:
    """The options of the method whose factors (replicates × rows) these resemble; none if there is none."""
    changes = factors - 1
    spread, unmoved = float(np.sqrt(np.mean(changes**2))), float(np.mean(np.abs(changes) < 0.2))
    dropped, raised = float(np.mean(np.abs(factors) < 0.05)), float(np.mean(changes > 0.3))
    if dropped > 0 and unmoved > 0.7 and np.mean(np.abs(changes).max(axis=0) > 0.7) > 0.5:
        return {"replicate_method": "jk2" if raised > dropped / 2 else "jk1"}
    if dropped > 0.15:
        return {"replicate_method": "bootstrap" if unmoved > 0.1 else "brr"}
    # The factors of the other two lie on a few levels, which repeated measurements of something do not.
    kurtosis = float(np.mean(changes**4)) / (spread**4 or np.nan)
    if abs(spread - 0.5) < 0.12 and unmoved > 0.3:
        return {"replicate_method": "sdr"} if np.mean(np.abs(np.abs(changes) - 0.35) < 0.1) < 0.15 else {}
    is_fay = 0.05 < spread < 0.95 and kurtosis < 1.8
    return {"replicate_method": "fay", "fay": round(1 - spread, 1)} if is_fay else {}
