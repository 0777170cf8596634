"""The columns that a user's names and globs stand for."""

import fnmatch
from collections.abc import Collection, Iterable

from surveyml.errors import InputError, did_you_mean

BOX = "___"
"""Joins a ticked list's name to one of its options, as in REDCap's exports."""


def find_column(word: str, names: Collection[str], option: str | None = None) -> str:
    """The column that a word names: exactly, or in another letter case where only one fits."""
    if (name := column_named(word, names)) is None:
        hint = did_you_mean(word, names) or " `surveyml inspect FILE` lists the columns."
        raise InputError(f"There is no column {word!r}.{hint}", option)
    return name


def find_columns(words: Iterable[str], names: Collection[str], option: str | None = None) -> list[str]:
    """The columns that some names and globs stand for."""
    found = [name for word in words for name in globbed(word, names) or [find_column(word, names, option)]]
    return list(dict.fromkeys(found))


def globbed(word: str, names: Collection[str]) -> list[str]:
    """The columns that a glob matches, or the boxes of a ticked list; none for any other word."""
    if (column := column_named(word, names)) is not None:
        return [name for name in names if name.startswith(column + BOX)]
    if not any(sign in word for sign in "*?["):
        return []
    return [name for name in names if fnmatch.fnmatchcase(name.casefold(), word.casefold())]


def column_named(word: str, names: Collection[str]) -> str | None:
    if word in names:
        return word
    wanted = " ".join(word.split()).casefold()
    matches = [name for name in names if " ".join(name.split()).casefold() == wanted]
    return matches[0] if len(matches) == 1 else None
