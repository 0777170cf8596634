"""The population's margins, as the user gave them and as they fall on the rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from surveyml.arrays import Flags, Ints
from surveyml.codebook.names import column_named, find_column
from surveyml.codebook.reading import open_source
from surveyml.codebook.survey import Level, Survey, Variable
from surveyml.codebook.tally import tally_of
from surveyml.errors import InputError, Note, counted, listed
from surveyml.files.spelling import spelt
from surveyml.sample.levels import levels_present, match_level
from surveyml.stats.raking import PopulationMargin
from surveyml.study import Study

MAX_ROUNDING = 0.02
"""Totals that are off by at most this share are taken for rounding, and scaled."""


@dataclass(frozen=True)
class Target:
    """One margin: a variable, or the joint cells of several, written `sex:region`."""

    name: str
    sizes: Mapping[str, float]
    are_counts: bool | None = None
    """None where only their total can tell counts from shares."""

    @property
    def total(self) -> float:
        return float(sum(self.sizes.values()))

    def columns(self, names: Collection[str]) -> list[str]:
        words = [self.name] if column_named(self.name, names) else self.name.split(":")
        return [find_column(word.strip(), names, "targets") for word in words]


def targets_of(study: Study) -> list[Target]:
    if not study.targets:
        raise InputError(
            "Give the population's margins with --targets, as a table with the columns variable, level, and "
            "share or count.",
            "targets",
        )
    if isinstance(study.targets, str):
        return _read(study.targets)
    return [Target(name, sizes) for name, sizes in study.targets.items()]


def _read(path: str) -> list[Target]:
    source, file = open_source(path, Study()), Path(path).name
    found = {word: column_named(word, source.names) for word in ("variable", "level", "share", "count")}
    if not (found["variable"] and found["level"] and (found["share"] or found["count"])):
        raise InputError(
            f"{file} has the columns {listed(source.names)}. It needs variable, level, and share or count.",
            "targets",
        )
    cells = source.raw([name for name in found.values() if name])
    names, levels = (
        ["" if pd.isna(value) else spelt(value).strip() for value in cells[str(found[word])].values]
        for word in ("variable", "level")
    )
    numbers = {}
    for word in ("count", "share"):
        if column := found[word]:
            tally = tally_of(cells[column], cells[column].decimal)
            numbers[word] = tally.by_row(tally.numbers)
    targets = []
    for name in dict.fromkeys(names):
        rows = [row for row, own in enumerate(names) if own == name]
        kind = next((word for word, values in numbers.items() if (values[rows] >= 0).all()), None)
        if not name or kind is None or len({levels[row] for row in rows} - {""}) < len(rows):
            raise InputError(
                f"In {file}, every row{f' of {name}' if name else ''} needs a variable, a level of its own, "
                "and a share or count that is a number of 0 or more.",
                "targets",
            )
        targets.append(Target(name, {levels[row]: numbers[kind][row] for row in rows}, kind == "count"))
    return targets


def population_size(targets: Sequence[Target], rows: int) -> tuple[float | None, list[Note]]:
    """The total of the first margin in counts, if there is one. Refuses totals that do not add up."""
    first, rounded = None, []
    for target in targets:
        whole = 1 if target.total < 2 else 100
        are_shares = _near(target.total, whole) or target.total < min(max(rows, 2), 100)
        if (not are_shares if target.are_counts is None else target.are_counts) and target.total > 0:
            first = first or target
            expected, remedy = first.total, f"and those of {first.name} to {first.total:,.10g}. Give shares"
        else:
            expected, remedy = whole, "not to 1 (or 100). Add any category that is absent"
        if not _near(target.total, expected):
            raise InputError(
                f"The targets of {target.name} add up to {target.total:,.10g}, {remedy}, or correct them.",
                "targets",
            )
        if abs(target.total / expected - 1) > 1e-9:
            rounded.append(f"{target.name} ({target.total:,.10g} for {expected:,.10g})")
    text = f"Targets that nearly add up were scaled to do so: {listed(rounded)}."
    return (first.total if first else None), [Note("targets_scaled", text)] if rounded else []


def _near(total: float, expected: float) -> bool:
    return abs(total / expected - 1) <= MAX_ROUNDING + 1e-12


@dataclass(frozen=True)
class LabelledMargin:
    name: str
    label: str
    levels: list[str]
    margin: PopulationMargin

    @classmethod
    def of(cls, target: Target, columns: Sequence[str], survey: Survey, kept: Flags) -> Self:
        """Refuses a category that has a target but no respondent, or respondents but no target."""
        variables, name = [survey.variables[column] for column in columns], ":".join(columns)
        indexes, levels = zip(*(_levels_in(survey, column, kept) for column in columns), strict=True)
        cells, present = _cells(indexes, levels)
        sizes, empty, occurring = dict[tuple[Level, ...], float](), [], set(present)
        for word, size in target.sizes.items():
            cell = next((cell for cell in _readings(word, variables, levels) if cell in occurring), None)
            if cell in sizes:
                raise InputError(f"The targets of {name} name {_words(cell)!r} twice. Keep one.", "targets")
            if cell:
                sizes[cell] = size
            elif size:
                empty.append(repr(word))
        _require_matching(name, empty, [repr(_words(cell)) for cell in present if cell not in sizes])
        places = {cell: place for place, cell in enumerate(sizes)}
        categories = np.array([*(places[cell] for cell in present), len(sizes)])[cells]
        margin = PopulationMargin(categories, np.array(list(sizes.values())) / target.total)
        return cls(name, " × ".join(v.label or v.name for v in variables), list(map(_words, sizes)), margin)


def _levels_in(survey: Survey, name: str, kept: Flags) -> tuple[Ints, list[Level]]:
    """Each kept row's index among the levels that occur, or -1 for a gap; and those levels."""
    variable, codes = survey.variables[name], survey.codes(name)
    indexes, distinct = pd.factorize(codes[kept])
    by_code = {level.code: level for level in levels_present(variable, distinct)}
    if variable.text:
        # A level does not name text that few rows have, but a target must.
        examples = survey.data[name][kept].groupby(codes[kept]).first()
        by_code = {code: Level(code, text) for code, text in examples.items()}
    return indexes, [by_code[code] for code in distinct.tolist()]


def _cells(indexes: Sequence[Ints], levels: Sequence[list[Level]]) -> tuple[Ints, list[tuple[Level, ...]]]:
    """Each row's index among the combinations of levels that occur, or -1 for a gap; and those."""
    sizes = [max(len(own), 1) for own in levels]
    keys = np.ravel_multi_index(tuple(indexes), sizes, mode="clip")
    cells, present = pd.factorize(np.where(np.min(indexes, axis=0) < 0, np.nan, keys))
    places = np.transpose(np.unravel_index(present.astype(np.intp), sizes))
    return cells, [tuple(own[place] for own, place in zip(levels, row, strict=True)) for row in places]


def _readings(
    word: str, variables: Sequence[Variable], levels: Sequence[Sequence[Level]]
) -> Iterator[tuple[Level, ...]]:
    """Each way to read `Female:North` as one level of each variable. A label may itself hold a colon."""
    if len(variables) == 1:
        if level := match_level(word.strip(), variables[0], levels[0]):
            yield (level,)
        return
    for place in (place for place, character in enumerate(word) if character == ":"):
        for first in _readings(word[:place], variables[:1], levels[:1]):
            yield from (first + rest for rest in _readings(word[place + 1 :], variables[1:], levels[1:]))


def _words(cell: Sequence[Level] | None) -> str:
    return ":".join(level.label for level in cell or ())


def _require_matching(name: str, empty: Sequence[str], untargeted: Sequence[str]) -> None:
    problems = []
    if empty:
        problems.append(f"no respondent is in {listed(empty, 'or')}, which the targets have")
    if untargeted:
        problems.append(f"the targets lack {listed(untargeted)}, which respondents have")
    if empty and untargeted:
        remedy = "Spell each level as the data does, or give its code."
    elif empty:
        remedy = "No weight can stand for an empty category. Merge it with another, by recode() in --derive."
    else:
        categories = counted(len(untargeted), "category", "categories")
        remedy = f"Give a target for the {categories}, or regroup with recode() or cut() in --derive."
    if problems:
        raise InputError(f"In {name}, {', and '.join(problems)}. {remedy}", "targets")
