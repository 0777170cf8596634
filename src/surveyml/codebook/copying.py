"""A file's own columns, copied into another file with their labels, missing codes and formats."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from surveyml.codebook.reading import Source
from surveyml.codebook.tally import tally_of
from surveyml.files.cells import Cells, objects
from surveyml.files.delimited import Delimited
from surveyml.files.writing import Labels
from surveyml.files.writing_dates import with_portable_dates

_OWN_SUFFIXES = {"sav": (".sav", ".zsav"), "por": (".sav", ".zsav"), "dta": (".dta",)}
"""For each kind of labelled file, those that count and show dates as it does."""


def copied_columns(
    source: Source, names: Mapping[str, str], target: Path
) -> tuple[dict[str, Any], Labels, list[str]]:
    """The columns in `names`, under their new names; their labels; and those to write just as they are."""
    suffix = target.suffix.lower()
    cells = {names[name]: own for name, own in source.raw(list(names)).items()}
    if suffix not in _OWN_SUFFIXES.get(getattr(source.table, "kind", ""), ()):
        cells = {name: with_portable_dates(own) for name, own in cells.items()}
    labels = Labels(
        {name: own.label for name, own in cells.items()},
        {name: own.value_labels for name, own in cells.items()},
        {
            name: [*own.missing, *({"lo": low, "hi": high} for low, high in own.missing_ranges)]
            for name, own in cells.items()
        },
        {name: own.format for name, own in cells.items()},
        names.get(source.table.weighted_by or ""),
    )
    if suffix in (".csv", ".tsv") and isinstance(source.table, Delimited):
        return {name: own.values for name, own in cells.items()}, labels, list(cells)
    return {name: _stored(own, suffix, source.study.decimal) for name, own in cells.items()}, labels, []


def _stored(cells: Cells, suffix: str, decimal: str | None) -> Any:
    """A column for a file of another kind. Numbers that a text file spelt out become numbers."""
    values = cells.values
    if values.dtype != object:
        return values
    if cells.format:
        # Outside Stata and SPSS, a missing number such as .a needs its dot.
        letters = {code: f".{code}" for code in cells.missing if isinstance(code, str)}
        is_number = all(value in letters for value in set(values) if isinstance(value, str))
        plain = is_number and suffix not in (".sav", ".zsav", ".dta")
        return objects([letters.get(value, value) for value in values]) if plain else values
    tally = tally_of(cells, decimal)
    padded = any(len(text) > 1 and text[0] == "0" and text.isdecimal() for text in tally.texts)
    return values if tally.words() or tally.unclear or padded else tally.by_row(tally.numbers)
