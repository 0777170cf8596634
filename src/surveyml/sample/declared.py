"""The survey design and the split that a study declares, read from their columns and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Survey
from surveyml.errors import InputError, Note, counted, listed
from surveyml.sample.levels import levels_present
from surveyml.sample.replicates import replicate_design, scale_notes
from surveyml.stats.design import Design
from surveyml.stats.folds import by_first_occurrence
from surveyml.stats.replicates import ReplicateDesign
from surveyml.study import as_arguments, flag

MAX_WEIGHT_RATIO = 1e9
"""The largest weight over the smallest above zero."""

_PARTS = {"train": 0.0, "training": 0.0, "test": 1.0, "testing": 1.0}


@dataclass(frozen=True)
class Declared:
    """For every row of the file."""

    weights: Floats
    design: Design
    """Rows that lack a design value have no unit of their own, and must not be used."""
    lacking: Mapping[str, Flags]
    """For each design column, the rows where it is missing."""
    is_test: Flags | None

    @property
    def placed(self) -> Flags:
        """The rows that have every design value."""
        return np.asarray(~np.logical_or.reduce([np.zeros(len(self.weights), bool), *self.lacking.values()]))


def declared_design(
    survey: Survey, columns: Mapping[str, str], source: Source, replicates: Sequence[str]
) -> Declared:
    """`columns` holds the column of each design option that is given."""
    study = source.study
    for option in ("replicate_method", "fay"):
        if getattr(study, option) and not replicates:
            raise InputError(
                f"{flag(option)} needs the replicate weights. Name them with --replicates.", option
            )
    if study.df == "design" and not columns.keys() - {"split"}:
        raise InputError(
            "--df design needs a design. Declare it with --weights, --strata or --cluster.", "df"
        )
    values = {option: _column(survey, option, name) for option, name in columns.items()}
    lacking = {columns[option]: np.isnan(column) for option, column in values.items()}
    placed = np.ones(len(survey.data), dtype=bool)
    for option in values.keys() - {"split"}:
        placed &= ~lacking[columns[option]]
    if not placed.any():
        raise InputError(f"No row has a value in all of {listed(list(columns.values()))}. Check the design.")
    strata, clusters = (
        by_first_occurrence(values[o][placed]) if o in values else None for o in ("strata", "cluster")
    )
    design = Design.of(int(placed.sum()), strata, clusters)
    if "fpc" in values:
        design = replace(design, fractions=_fractions(design, values["fpc"][placed], columns["fpc"]))
    units = np.zeros(len(placed), dtype=np.int64)
    units[placed] = design.units
    design = replace(design, units=units)
    # As in R, population sizes alone imply the weights.
    implied = 1 / design.fractions[design.strata] if "fpc" in values else np.ones(len(placed))
    weights, is_test = values.get("weights", implied), values["split"] == 1 if "split" in values else None
    if replicates:
        design = replicate_design(design, source, replicates, weights, placed & (weights > 0))
    return Declared(weights, replace(design, whole_df=study.df == "design"), lacking, is_test)


def units_and_strata(design: Design) -> tuple[int, int]:
    """How many of each have a row."""
    return int(np.count_nonzero(np.bincount(design.units))), int(np.count_nonzero(np.bincount(design.strata)))


def describe_design(columns: Mapping[str, str], design: Design) -> str | None:
    """The design in a phrase; None where none is declared."""
    units, strata = units_and_strata(design)
    phrases = {
        "weights": "weights “{}”",
        "strata": counted(strata, "stratum", "strata") + " “{}”",
        "cluster": counted(units, "cluster") + " “{}”",
        "fpc": "finite population correction “{}”",
    }
    if isinstance(design, ReplicateDesign):
        return f"weights “{columns['weights']}”, {design.count:,} replicate weights by {design.title}"
    return (
        ", ".join(phrases[option].format(columns[option]) for option in phrases if option in columns) or None
    )


def design_notes(
    columns: Mapping[str, str], design: Design, lookalikes: Mapping[str, list[str]]
) -> list[Note]:
    if isinstance(design, ReplicateDesign):
        return list(scale_notes(design))
    notes = []
    sizes = np.bincount(design.unit_strata)[np.unique(design.strata)]
    if lonely := int(np.count_nonzero((sizes == 1) & (design.fractions[np.unique(design.strata)] < 1))):
        text = (
            f"{counted(lonely, 'stratum has', 'strata have')} a single sampling unit. Such a unit is centred "
            "at the overall mean, which errs towards larger standard errors."
        )
        notes.append(Note("single_unit_strata", text, columns.get("strata")))
    found = {option: names for option, names in lookalikes.items() if names and option not in columns}
    if found:
        none_declared = not columns.keys() - {"split"}
        paste = as_arguments({option: names[0] for option, names in found.items()})
        text = (
            f"The file has what looks like {'a' if none_declared else 'more of the'} survey design "
            f"({listed([name for names in found.values() for name in names])}), which this analysis ignores, "
            f"so estimates and standard errors may be off. To declare it: {paste}"
        )
        notes.append(Note("undeclared_design", text, caution=none_declared))
    return notes


def _column(survey: Survey, option: str, name: str) -> Floats:
    variable, codes = survey.variables[name], survey.codes(name)
    if option == "split":
        return _split(survey, name, codes)
    if option in ("weights", "fpc"):
        if variable.text:
            raise InputError(
                f"--{option} needs numbers, but {name} holds text. Choose another column.", option
            )
        for wrong, what in ((np.isinf(codes), "infinite"), (codes < 0, "negative")):
            if wrong.any():
                raise InputError(
                    f"--{option} {name} is {what} in {counted(int(wrong.sum()), 'row')} (first in data row "
                    f"{wrong.argmax() + 1:,}: {codes[wrong][0]:g}). Correct the file, or if that is a "
                    f"missing code, say so: {as_arguments({'missing_codes': {name: [codes[wrong][0]]}})}",
                    option,
                )
    above = codes[codes > 0] if option == "weights" else codes[:0]
    if above.size and above.max() / MAX_WEIGHT_RATIO > above.min():
        raise InputError(
            f"--weights {name} runs from {above.min():g} to {above.max():g}, and the largest may be at most "
            f"{MAX_WEIGHT_RATIO:,.0f} times the smallest. Trim the largest, or set the tiny ones to 0.",
            option,
        )
    return codes


def _split(survey: Survey, name: str, codes: Floats) -> Floats:
    levels = levels_present(survey.variables[name], codes)
    parts = {level.code: _PARTS.get(level.label.strip().casefold()) for level in levels}
    if set(parts.values()) != {0.0, 1.0}:
        found = listed([repr(level.label) for level in levels]) or "nothing"
        raise InputError(
            f"--split {name} must hold 'train' and 'test' and nothing else, but holds {found}.", "split"
        )
    return np.where(np.isnan(codes), np.nan, np.isin(codes, [code for code, part in parts.items() if part]))


def _fractions(design: Design, values: Floats, name: str) -> Floats:
    """Sampling fractions, from fractions or from population sizes counted in sampling units."""
    sampled = np.bincount(design.unit_strata)
    given = np.zeros(len(sampled))
    given[design.strata] = values
    if not np.allclose(given[design.strata], values):
        raise InputError(
            f"--fpc {name} varies within a stratum. It must be one population size or sampling fraction for "
            "each stratum; is --strata missing?",
            "fpc",
        )
    if (given == 0).any() or (given.max() > 1 and (given < sampled).any()):
        raise InputError(
            f"--fpc {name} gives a population smaller than the sample. It must hold each stratum's number of "
            "sampling units in the population, or its sampling fraction.",
            "fpc",
        )
    return given if given.max() <= 1 else np.asarray(sampled / given)
