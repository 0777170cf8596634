"""Finding the level that a user means, and making a variable into a model's column."""

from collections.abc import Sequence

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.survey import Level, Variable
from surveyml.errors import InputError, counted, listed
from surveyml.sample.sample import Column

MAX_LEVELS = 1000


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


def categorical_column(variable: Variable, codes: Floats, reference: str | None) -> tuple[Column, Floats]:
    """A variable as unordered levels, and each row's index among them."""
    levels = levels_present(variable, codes)
    if len(levels) > MAX_LEVELS or (len(levels) > 10 and len(levels) > len(codes) / 2):
        raise InputError(
            f"{variable.name} has {len(levels):,} different values in {counted(len(codes), 'row')}, too many "
            f"for categories (at most {MAX_LEVELS:,}, and one for every two rows). "
            "Merge some, or leave the variable out.",
            "predictors",
        )
    indexes = level_indexes(levels, codes)
    if reference is not None:
        base = levels.index(find_level(reference, variable, levels, "reference"))
    elif variable.text:
        base = int(np.bincount(indexes[~np.isnan(indexes)].astype(np.intp)).argmax())
    else:
        base = 0
    labels = tuple(level.label for level in levels)
    return Column(
        variable.name, variable.label, "binary" if len(levels) == 2 else "nominal", labels, base
    ), indexes
