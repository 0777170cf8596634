"""The smallest sample that is analysed. With weights, each limit applies to the effective sample size."""

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.errors import InputError, counted
from surveyml.sample.declared import units_and_strata
from surveyml.sample.outcome import MIN_EVENTS
from surveyml.sample.sample import Rows, Schema
from surveyml.stats.design import Design
from surveyml.stats.weighting import design_effect

MIN_ROWS = 10
MIN_UNITS = 4
MIN_ROWS_IN_PART = 5


def effective_size(weights: Floats) -> float:
    """Kish's (Σw)² / Σw²: how many equally weighted rows would give a mean that is as precise."""
    return round(len(weights) / design_effect(weights), 6) if len(weights) else 0.0


def require_effective(weights: Floats, minimum: int, whose: str = "rows") -> None:
    """Refuse rows that are enough in number, but whose weights leave an effective size under `minimum`."""
    if (size := effective_size(weights)) < minimum <= len(weights):
        raise InputError(
            f"The weights are too unequal: the {len(weights):,} {whose} have an effective sample size of "
            f"{np.floor(size * 10) / 10:.1f}, and at least {minimum} is needed. The largest is "
            f"{weights.max() / weights.sum():.0%} of their total. Check it in the file, or cap the weights "
            "with --derive, as in capped=if(w > 5, 5, w).",
            "weights",
        )


def require_rows(schema: Schema, rows: Rows) -> None:
    require_effective(rows.weights, MIN_ROWS)
    for index, level in enumerate(() if schema.family.cuts(schema.classes) else schema.outcome.levels):
        whose = f"rows with {schema.outcome.name} = {level}"
        require_effective(rows.weights[rows.outcome == index], MIN_EVENTS, whose)


def require_units(design: Design) -> None:
    units, strata = units_and_strata(design)
    if design.degrees_of_freedom < 1 or units < MIN_UNITS:
        raise InputError(
            f"The design has {counted(units, 'sampling unit')} in {counted(strata, 'stratum', 'strata')}. It "
            f"needs at least {MIN_UNITS} units, and more units than strata. Check --cluster and --strata.",
            "cluster" if design.clustered else "strata",
        )


def require_parts(schema: Schema, rows: Rows, is_test: Flags, option: str) -> None:
    """Refuse a holdout or split whose training or test part could show nothing."""
    for part, chosen in (("training", ~is_test), ("test", is_test)):
        if chosen.sum() < MIN_ROWS_IN_PART:
            problem = f"has {counted(int(chosen.sum()), 'usable row')}, and needs at least {MIN_ROWS_IN_PART}"
        elif np.ptp(rows.outcome[chosen]) == 0:
            problem = f"has only one value of {schema.outcome.name}"
        elif part == "training" and np.ptp(rows.groups[chosen]) == 0:
            problem = "lies in a single cluster"
        else:
            require_effective(rows.weights[chosen], MIN_ROWS_IN_PART, f"{part} rows")
            continue
        raise InputError(
            f"The {part} part {problem}. Change --{option}, or leave it out to cross-validate.", option
        )
