"""Levels: the one that a user means, the default reference and event, and a variable as a model's column."""

import re
from collections.abc import Sequence

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook.survey import Kind, Level, Variable
from surveyml.errors import InputError, counted, listed
from surveyml.files.words import yes_or_no
from surveyml.sample.sample import Column

MAX_LEVELS = 1000
MAX_BY_GROUPS = 50
MAX_BY_NUMBERS = 12

_YES = re.compile(r"(yes|true|positive|present|ja|oui|s[ií]|sim)\b.*|y|t|pos", re.IGNORECASE)
_NO = re.compile(r"(no|not|never|none|false|negative|absent|nein|nei|nee|não|did not)\b.*|non.*", re.I)


def as_number(word: str) -> float | None:
    try:
        number = float(word)
    except ValueError:
        return None
    return number if np.isfinite(number) else None


def match_level(word: str, variable: Variable, levels: Sequence[Level]) -> Level | None:
    """The level with this label, in any letter case, or else with this code from the file."""
    folded = " ".join(word.split()).casefold()
    code = None if variable.text and variable.kind != "ordered" else as_number(word)
    matches = (
        [level for level in levels if level.label == word]
        or [level for level in levels if level.label.casefold() == folded]
        or [level for level in levels if level.code == code]
    )
    return matches[0] if matches else None


def find_level(word: str, variable: Variable, levels: Sequence[Level], option: str) -> Level:
    if (level := match_level(word, variable, levels)) is None:
        known = listed([repr(level.label) for level in levels], most=12)
        raise InputError(
            f"{variable.name} has no level {word!r} in these rows. Its levels are {known}.", option
        )
    return level


def levels_present(variable: Variable, codes: Floats) -> list[Level]:
    """The levels that occur among `codes`; for a numeric variable, its distinct values."""
    known = {level.code: level for level in variable.levels}
    present = np.unique(codes[~np.isnan(codes)]).tolist()
    return [known.get(code) or Level(code, f"{code:.15g}") for code in present]


def level_indexes(levels: Sequence[Level], codes: Floats) -> Floats:
    """Each code's place among levels that are in order of code. Missing stays NaN."""
    return np.where(np.isnan(codes), np.nan, np.searchsorted([level.code for level in levels], codes))


def codes_problem(variable: Variable) -> str | None:
    """Why a variable has no logarithm or root, if its numbers only count off labelled answers or bands."""
    worded = [level for level in variable.levels if as_number(level.label) != level.code]
    if variable.kind != "ordered" or len(worded) <= len(variable.levels) / 2:
        return None
    name, code = variable.name, f"{worded[0].code:g}"
    return (
        f"the numbers in {name} are the codes of its answers ({code} is {worded[0].label!r}), not amounts. "
        f"Give each its amount with recode({name}, {code} = 500, ...), or add --numeric {name} to use them."
    )


def _affirmed(levels: Sequence[Level]) -> Level | None:
    """Of two levels, the yes-like one, or the one opposite a no-like one."""
    said = {level: yes_or_no(re.split("[,:，]", level.label)[0]) for level in levels}
    yes = [level for level in levels if said[level] or _YES.fullmatch(level.label)]
    not_no = [level for level in levels if not (said[level] is False or _NO.fullmatch(level.label))]
    return next((found[0] for found in (yes, not_no) if len(found) == 1), None)


def _counts(levels: Sequence[Level], codes: Floats) -> Ints:
    known = np.array([level.code for level in levels])
    return np.bincount(np.searchsorted(known, codes[np.isin(codes, known)]), minlength=len(known))


def default_event(variable: Variable, levels: Sequence[Level], in_file: Floats) -> Level:
    """Of two levels: the yes-like one, else the later in a declared order, else 1 of 0/1, else the rarer.

    `in_file` holds the codes of the whole file, so that every subpopulation gets the same event.
    """
    if affirmed := _affirmed(levels):
        return affirmed
    if variable.declared_order or (not variable.text and [level.code for level in levels] == [0, 1]):
        return levels[1]
    first, second = _counts(levels, in_file)
    return levels[0] if first < second else levels[1]


def reference_level(variable: Variable, levels: Sequence[Level], in_file: Floats) -> Level:
    """The no-like level, else the first in order of code, but for words in no declared order the commonest.

    `in_file` holds the codes of the whole file, so that every subpopulation gets the same reference.
    """
    if len(levels) == len(variable.levels) == 2 and (affirmed := _affirmed(levels)):
        return levels[levels[0] == affirmed]
    if len(no := [level for level in levels if yes_or_no(level.label) is False]) == 1:
        return no[0]
    if variable.text and not variable.declared_order:
        return levels[int(_counts(levels, in_file).argmax())]
    return levels[0]


def categorical_column(
    variable: Variable, codes: Floats, reference: str | None, in_file: Floats | None = None
) -> tuple[Column, Floats]:
    """A variable as unordered levels, and each row's index among them. `codes` may be some of `in_file`."""
    levels = levels_present(variable, codes)
    if len(levels) > MAX_LEVELS or (len(levels) > 10 and len(levels) > len(codes) / 2):
        raise InputError(
            f"{variable.name} has {len(levels):,} different values in {counted(len(codes), 'row')}, too many "
            f"for categories (at most {MAX_LEVELS:,}, and one for every two rows). "
            "Merge some with recode() in --derive, or leave the variable out.",
            "predictors",
        )
    if reference is None:
        base = reference_level(variable, levels, codes if in_file is None else in_file)
    else:
        base = find_level(reference, variable, levels, "reference")
    return _column(variable, levels, base), level_indexes(levels, codes)


def _column(variable: Variable, levels: list[Level], reference: Level) -> Column:
    kind: Kind = "binary" if len(levels) == 2 else "nominal"
    return Column(
        variable.name, variable.label, kind, tuple(x.label for x in levels), levels.index(reference)
    )


def group_column(variable: Variable, in_file: Floats, used: Flags) -> tuple[Column, Ints]:
    """The groups of `--by` in the rows used, and each such row's index among them: -1 where it is missing."""
    name, levels = variable.name, levels_present(variable, in_file[used])
    most = MAX_BY_GROUPS if variable.levels else MAX_BY_NUMBERS
    if not 2 <= len(levels) <= most:
        fewer = (
            f"merge some with recode({name}, ...)" if variable.levels else f"make bands with cut({name}, ...)"
        )
        raise InputError(
            f"--by needs from 2 to {most} groups, and {name} has {counted(len(levels), 'value')} in the rows "
            f"used. Choose another variable{f', or {fewer}' if len(levels) > most else ''}.",
            "by",
        )
    column = _column(variable, levels, reference_level(variable, levels, in_file))
    return column, np.nan_to_num(level_indexes(levels, in_file[used]), nan=-1).astype(np.int64)
