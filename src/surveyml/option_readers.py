"""Option values, as typed on the command line or given in Python or TOML, in their stored form.

A reader raises ValueError with the words that follow the option's name: "takes a whole number".
"""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from surveyml.errors import listed

Reader = Callable[[Any], Any]

_ITEM = re.compile(r',(?:\s*"((?:[^"]|"")*)"\s*(?=,|\Z)|((?:\\,|[^,])*))')
_PAIR = re.compile(r"((?:\\[=(\[]|\([^()]*\)|\[[^\[\]]*\]|[^=])++)=(.*)", re.DOTALL)


def as_text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return str(value).removesuffix(".0")
    if isinstance(value, str | bool):
        return str(value)
    raise ValueError("takes one name or value")


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("is either true or false")
    return value


def number_in(
    low: float = -math.inf, high: float = math.inf, *, whole: bool = False, open_: bool = False
) -> Reader:
    words = ("above", "below") if open_ else ("at least", "at most")
    bounds = [
        f"{word} {end:,.10g}" for word, end in zip(words, (low, high), strict=True) if math.isfinite(end)
    ]
    wanted = f"takes a {'whole number' if whole else 'number'} {' and '.join(bounds)}".strip()

    def read(value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(wanted) from None
        within = low < number < high if open_ else low <= number <= high
        if isinstance(value, bool) or not (within and math.isfinite(number)) or (whole and number % 1):
            raise ValueError(wanted)
        return int(number) if whole else number

    return read


class OneOf:
    """The reader of an option that takes one of a few words."""

    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __call__(self, value: Any) -> str:
        if (choice := as_text(value).strip().lower()) not in self.choices:
            raise ValueError(f"takes {listed(self.choices, 'or', most=20)}")
        return choice


def several(value: Any) -> list[Any]:
    is_collection = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return list(value) if is_collection and not hasattr(value, "fit") else [value]


def each(read: Reader) -> Reader:
    return lambda value: tuple(dict.fromkeys(map(read, several(value))))


def commas(read: Reader) -> Reader:
    """A list, or text with commas between its items. A comma in an item takes a backslash before it, or else
    the item goes in double quotes."""

    def split(text: str) -> list[str]:
        items = (item.groups() for item in _ITEM.finditer(f",{text}"))
        return [
            bare.replace("\\,", ",") if inner is None else inner.replace('""', '"') for inner, bare in items
        ]

    def read_items(value: Any) -> Any:
        items = split(value) if isinstance(value, str) else several(value)
        return each(read)(item.strip() if isinstance(item, str) else item for item in items)

    return read_items


def with_commas(values: Iterable[Any]) -> str:
    """The text that `commas` reads back."""

    def spelt(item: str) -> str:
        if not item or item.startswith('"') or item.endswith("\\"):
            return '"' + item.replace('"', '""') + '"'
        return item.replace(",", "\\,")

    return ",".join(spelt(as_text(value)) for value in values)


def _split_pair(word: str) -> tuple[str, str]:
    """NAME=VALUE at the first equals sign that is outside brackets and has no backslash before it."""
    found = _PAIR.fullmatch(word)
    return (re.sub(r"\\([=(\[])", r"\1", found[1]).strip(), found[2]) if found else (word, "")


def as_pair(name: str, value: Any) -> str:
    """The word that `pairs` reads back."""
    if isinstance(value, Mapping):
        value = tuple(as_pair(*inner) for inner in value.items())
    text = with_commas(value) if isinstance(value, tuple) else as_text(value)
    if _split_pair(f"{name}={text}") != (name, text):
        name = re.sub(r"[=(\[]", r"\\\g<0>", name) + (" " if name.endswith("\\") else "")
    return f"{name}={text}"


def pairs(read: Reader) -> Reader:
    """NAME=VALUE words or a mapping. A nested mapping gives dotted names, as TOML's dotted keys do."""

    def flatten(value: Any, prefix: str = "") -> Iterable[tuple[str, Any]]:
        if isinstance(value, Mapping):
            for name, inner in value.items():
                if isinstance(inner, Mapping):
                    yield from flatten(inner, f"{prefix}{name}.")
                else:
                    yield f"{prefix}{name}", inner
            return
        for word in several(value):
            name, inner = _split_pair(as_text(word))
            if not (name and inner):
                raise ValueError("takes NAME=VALUE")
            yield name, inner

    def read_pairs(value: Any) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        for name, inner in flatten(value):
            pairs[name] = joined(pairs.get(name), read(inner))
        return pairs

    return read_pairs


def definitions(value: Any) -> dict[str, str]:
    """NAME=EXPRESSION words or a mapping. A later step may use an earlier one, so no name comes twice."""
    steps = [step for entry in several(value) for step in pairs(as_text)(entry).items()]
    if len(dict(steps)) < len(set(steps)):
        raise ValueError("takes a new name for each expression")
    return dict(steps)


def blocks(value: Any) -> tuple[tuple[str, ...], ...]:
    """A list of lists of terms. A term that stands alone is a block of one."""
    read = tuple(NAMES(block) for block in several(value))
    if not all(read):
        raise ValueError("takes at least one term in each block")
    return read


def targets(value: Any) -> str | dict[str, dict[str, float]]:
    """The path of a table; or, for each variable, its levels with their shares or counts.

    Those may be a mapping, a frame with the table's columns, or words. A tuple of names means joint cells.
    """

    def name(key: Any) -> str:
        return ":".join(map(as_text, key if isinstance(key, tuple) else [key]))

    try:
        if hasattr(value, "groupby") and hasattr(value, "columns"):
            size = "share" if "share" in value.columns else "count"
            value = {key: own.set_index("level")[size] for key, own in value.groupby("variable", sort=False)}
        elif not isinstance(value, Mapping):
            words = NAMES(value)
            if len(words) == 1 and (words[0].count("=") < 2 or re.search(r"\.[a-z]+$", words[0])):
                return str(words[0])
            value = {key: dict(map(_split_pair, own)) for key, own in pairs(commas(as_text))(words).items()}
        return {
            name(key): {name(level): number_in(0)(size) for level, size in margin.items()}
            for key, margin in value.items()
        }
    except (AttributeError, KeyError, ValueError):
        raise ValueError("takes a file, or for each variable its levels with a share or count each") from None


def joined(old: Any, new: Any) -> Any:
    """Lists and mappings add up; any other value replaces the old one."""
    if isinstance(old, tuple):
        return tuple(dict.fromkeys(old + new))
    if isinstance(old, dict):
        return old | {name: joined(old.get(name), value) for name, value in new.items()}
    return new


def number_or_text(value: Any) -> int | float | str:
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    text = repr(float(value)) if isinstance(value, float) else as_text(value).strip()
    try:
        number = number_in()(text)
    except ValueError:
        return text
    return int(number) if number % 1 == 0 and abs(number) < 2**53 else float(number)


def threshold(value: Any) -> float | str:
    try:
        return "tuned" if value in ("tuned", "tune") else float(SHARE(value))
    except ValueError:
        raise ValueError("takes a probability between 0 and 1, or 'tuned'") from None


def reliabilities(value: Any) -> dict[str, float | str]:
    words = [
        as_pair(word, "alpha") if isinstance(word, str) and not _split_pair(word)[1] else word
        for word in several(value)
    ]
    read = pairs(lambda given: given if given == "alpha" else number_in(0.05, 1)(given))
    return dict(read(value if isinstance(value, Mapping) else words))


def models(value: Any) -> tuple[Any, ...]:
    """Model names; from Python also estimators, alone or as (name, estimator)."""
    given = list(value.items()) if isinstance(value, Mapping) else several(value)
    named = [item for entry in given for item in (entry.items() if isinstance(entry, Mapping) else [entry])]
    return tuple(model.strip().lower() if isinstance(model, str) else model for model in named)


NAMES = each(as_text)
SHARE = number_in(0, 1, open_=True)
COUNT = number_in(1, whole=True)
