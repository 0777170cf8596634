"""What a study says of how each variable is to be read."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from surveyml.codebook.names import find_column, find_columns
from surveyml.codebook.usable import ROLES
from surveyml.errors import InputError, listed
from surveyml.files.spelling import folded
from surveyml.study import Study

FILE_OPTIONS = ("sheet", "encoding", "header_row")
_LISTS = ("categorical", "numeric", "keep_codes")


@dataclass(frozen=True)
class Override:
    categorical: bool = False
    numeric: bool = False
    keep_codes: bool = False
    missing_codes: tuple[float | str, ...] = ()
    role: str | None = None
    """Its declared part in the design or the split, which no rule may second-guess."""
    decimal: str | None = None
    levels: tuple[str, ...] = ()
    label: str = ""
    shows_words: bool = False
    """Whether text that only a few rows have may be shown."""
    mentioned: frozenset[str] = frozenset()
    """The answers that the user's own options name, which are no secret."""

    @property
    def guessing(self) -> bool:
        return not (self.keep_codes or self.role)


def reading_options(study: Study, names: Collection[str]) -> dict[str, Any]:
    """The study's options for reading, with globs spelt out."""

    def columns(words: Sequence[str], option: str) -> list[str]:
        computed = {*study.scale, *study.derive}
        return find_columns([word for word in words if word in names or word not in computed], names, option)

    codes: dict[str, tuple[float | str, ...]] = {}
    for word, given in study.missing_codes.items():
        for name in columns([word], "missing_codes"):
            codes[name] = codes.get(name, ()) + given
    options: dict[str, Any] = {option: columns(getattr(study, option), option) for option in _LISTS}
    for option in ("levels", "label"):
        given_for = sorted(getattr(study, option).items(), key=lambda pair: pair[0] in names)
        options[option] = {name: given for word, given in given_for for name in columns([word], option)}
    return options | {"missing_codes": codes} | {o: getattr(study, o) for o in (*FILE_OPTIONS, "decimal")}


def overrides_of(study: Study, names: Collection[str]) -> dict[str, Override]:
    options = reading_options(study, names)
    categorical, numeric, kept = (set(options[option]) for option in _LISTS)
    # A name wins over a glob, so that `--categorical 'q*' --numeric q7` can be said.
    categorical -= set(study.numeric) - set(study.categorical)
    numeric -= set(study.categorical) - set(study.numeric)
    if both := sorted(categorical & numeric):
        raise InputError(f"--categorical and --numeric both name {listed(both)}. Keep one.", "numeric")
    words = {role: word for role in ROLES if (word := getattr(study, role)) and word not in study.derive}
    roles = {find_column(word, names, role): role for role, word in words.items()}
    texts = [study.where or "", *study.derive.values(), *study.event, *study.reference.values()]
    texts += [study.outcome or "", study.by or "", *study.predictors, *sum(study.blocks, ())]
    texts += [code for codes in study.missing_codes.values() for code in codes if isinstance(code, str)]
    parts = (part for text in texts for part in (text, *re.split(r"[\"'`(),=]| and | or ", text)))
    mentioned = frozenset(folded(part.strip()) for part in parts)
    return {
        name: Override(
            categorical=name in categorical,
            numeric=name in numeric,
            keep_codes=name in kept,
            missing_codes=options["missing_codes"].get(name, ()),
            role=roles.get(name),
            decimal=study.decimal,
            levels=options["levels"].get(name, ()),
            label=options["label"].get(name, ""),
            shows_words=study.save_rows or name in categorical,
            mentioned=mentioned,
        )
        for name in names
    }
