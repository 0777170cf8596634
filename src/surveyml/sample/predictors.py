"""The predictors as columns of numbers and level indexes, checked against their terms."""

from collections.abc import Mapping

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.codebook.ranges import LARGEST_TERM, require_finite, require_range
from surveyml.codebook.survey import Survey, Variable
from surveyml.errors import InputError, counted, listed
from surveyml.language.terms import Part, Term
from surveyml.sample.levels import categorical_column, codes_problem
from surveyml.sample.roles import Roles
from surveyml.sample.sample import Column

MAX_FACTOR_VALUES = 100


def _constant(codes: Floats) -> bool:
    """Whether the values are the same but for rounding, as a total of shares is."""
    known = codes[~np.isnan(codes)]
    return not known.size or bool(np.ptp(known) <= 4 * np.spacing(np.abs(known).max()))


def coded_column(
    variable: Variable, codes: Floats, reference: str | None = None, in_file: Floats | None = None
) -> tuple[Column, Floats]:
    """A variable as the models take it, with its values. `codes` may be some of those `in_file`."""
    name = variable.name
    if variable.kind in ("binary", "nominal"):
        return categorical_column(variable, codes, reference, in_file)
    if reference is not None:
        text = f"{name} is read as a number, so it has no reference. Add --categorical {name}."
        raise InputError(text, "reference")
    if not _constant(codes):
        require_range(name, codes)
    return Column(name, variable.label, variable.kind), codes


def code_predictors(
    survey: Survey, roles: Roles, kept: Flags, left_out: Mapping[str, str]
) -> tuple[tuple[Column, ...], tuple[Term, ...], Floats]:
    """The columns, the terms, and the columns' values in the kept rows. A constant predictor is left out."""
    coded, constant = {}, []
    for name in roles.predictors:
        variable, in_file = survey.variables[name], survey.codes(name)
        require_finite(name, in_file, kept)
        codes = in_file[kept]
        if _constant(codes):
            constant.append(name)
        else:
            coded[name] = coded_column(variable, codes, roles.references.get(name), in_file)
    terms = tuple(term for term in roles.terms if coded.keys() >= set(term.variables))
    if not terms:
        reasons = {**left_out, **dict.fromkeys(constant, "constant")}
        found = listed([f"{name} ({reason})" for name, reason in reasons.items()])
        raise InputError(
            f"No predictor is left{f': {found}' if found else ''}. Name some with -x.", "predictors"
        )
    for part in dict.fromkeys(part for term in terms for part in term.parts):
        _check(part, survey.variables[part.variable], *coded[part.variable])
    for term in terms:
        _check_size(term, coded)
    names = sorted({name for term in terms for name in term.variables})
    return tuple(coded[name][0] for name in names), terms, np.column_stack([coded[name][1] for name in names])


def _check(part: Part, variable: Variable, column: Column, values: Floats) -> None:
    """Refuse a transform that this variable cannot take."""
    spelled, name = part.spelled(part.variable), part.variable
    if part == Part(name):
        return
    if column.levels and part.transform != "factor":
        problem = f"{name} is read as categories. Use it as it is, or add --numeric {name}."
    elif part.transform == "log" and (found := codes_problem(variable)):
        problem = found
    elif part.transform == "log" and (count := int(np.count_nonzero(values <= 0))):
        problem = (
            f"{name} is zero or negative in {counted(count, 'row')}. Try log({name} + 1) or spline({name})."
        )
    elif part.transform == "factor" and len(np.unique(values)) > MAX_FACTOR_VALUES:
        problem = f"{name} has more than {MAX_FACTOR_VALUES} different values. Try spline({name}) instead."
    else:
        return
    raise InputError(f"{spelled} cannot be formed: {problem}", "predictors")


def _check_size(term: Term, coded: Mapping[str, tuple[Column, Floats]]) -> None:
    """Refuse a power or product that is too large or too small to compute with."""
    parts = [part for part in term.parts if part.transform not in ("log", "factor")]
    exponent = sum(part.power * np.log10(np.nanmax(np.abs(coded[part.variable][1]))) for part in parts)
    if abs(exponent) > np.log10(LARGEST_TERM):
        found = f"exceeds {LARGEST_TERM:g}" if exponent > 0 else f"is below {1 / LARGEST_TERM:g}"
        raise InputError(
            f"{':'.join(part.spelled(part.variable) for part in term.parts)} cannot be formed: it {found}. "
            f"Use a lower power, or {'larger' if exponent > 0 else 'smaller'} units for "
            f"{listed([part.variable for part in parts], 'or')}.",
            "predictors",
        )
