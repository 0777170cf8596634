"""SPSS and Stata files. Labels and declared missing values survive a change from one format to the other."""

import re
import string
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyreadstat

from surveyml.errors import InputError
from surveyml.files.labelled import WEIGHT_SLOT_AT, spss_slots

if TYPE_CHECKING:
    from surveyml.files.writing import Labels

_SPSS_FORMATS = (
    r"(F|COMMA|DOT|DOLLAR|PCT|E|N|[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR|[DM]?TIME|WKDAY|MONTH)\d+(\.\d+)?"
)
_STATA_FORMATS = r"%-?(\d+\.\d+[efg]c?|[td].*)"
_SPSS_WORDS = r"(?i:all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with)"
_STATA_WORDS = (
    r"_all|_b|_coef|_cons|_n|_N|_pi|_pred|_rc|_skip|byte|double|float|if|in|int|long|str(L|\d+)|using|with"
)


@dataclass(frozen=True)
class _LabelledColumn:
    values: pd.Series
    labels: dict[Any, str]
    missing: Sequence[Any]

    def declared(self) -> list[Any]:
        """The values that occur or have a label, and are declared missing."""
        ranges = [
            (each["lo"], each["hi"]) if isinstance(each, dict) else (each, each) for each in self.missing
        ]
        met = dict.fromkeys([*self.values.dropna().unique().tolist(), *self.labels])
        found = [
            v
            for v in met
            if any(isinstance(v, str) == isinstance(lo, str) and lo <= v <= hi for lo, hi in ranges)
        ]
        return sorted(found, key=lambda value: (isinstance(value, str), value))

    def recoded(self, codes: dict[Any, Any], missing: Sequence[Any]) -> "_LabelledColumn":
        values = self.values.astype(object).map(lambda value: codes.get(value, value))
        labels = {codes.get(value, value): label for value, label in self.labels.items()}
        return _LabelledColumn(
            values, {value: label for value, label in labels.items() if value is not None}, missing
        )


def write_labelled(table: pd.DataFrame, file: Path, labels: "Labels") -> None:
    """A name that the format refuses is mended, and becomes the label of a variable that has none."""
    stata = file.suffix == ".dta"
    names = dict(zip(_legal_names(map(str, table.columns), stata), table.columns, strict=True))
    titles = {
        new: labels.variables.get(old) or ("" if new == old else str(old)) for new, old in names.items()
    }
    columns = {
        new: (_for_stata if stata else _for_spss)(
            _column(table[old], labels.values.get(old, {}), labels.missing.get(old, ()))
        )
        for new, old in names.items()
    }
    frame = pd.DataFrame({name: column.values for name, column in columns.items()})
    missing = {name: list(column.missing) for name, column in columns.items() if column.missing}
    options: dict[str, Any] = {
        "column_labels": {name: title[:80] if stata else _cut(title, 255) for name, title in titles.items()},
        "variable_value_labels": {name: column.labels for name, column in columns.items() if column.labels},
        "variable_format": {
            new: labels.formats[old]
            for new, old in names.items()
            if re.fullmatch(_STATA_FORMATS if stata else _SPSS_FORMATS, labels.formats.get(old, ""))
            and not _is_text(columns[new])
        },
    }
    try:
        if stata:
            pyreadstat.write_dta(frame, file, missing_user_values=missing, **options)
        else:
            pyreadstat.write_sav(
                frame, file, missing_ranges=missing, compress=file.suffix == ".zsav", **options
            )
    except (pyreadstat.PyreadstatError, pyreadstat.ReadstatError) as error:
        raise InputError(
            f"Cannot write a {file.suffix} file: {error}. Give --to a .csv file.", "to"
        ) from None
    if not stata and labels.weighted_by in table:
        _weight_by(file, list(table).index(labels.weighted_by))


def _weight_by(file: Path, position: int) -> None:
    """Set SPSS's WEIGHT BY to a column. pyreadstat cannot, so its place is written into the header."""
    meta = pyreadstat.read_sav(file, metadataonly=True)[1]
    slot = 1 + sum(spss_slots(meta.variable_storage_width[name]) for name in meta.column_names[:position])
    with file.open("r+b") as stream:
        stream.seek(WEIGHT_SLOT_AT)
        stream.write(struct.pack("=i", slot))


def _column(values: pd.Series, labels: Mapping[Any, str], missing: Sequence[Any]) -> _LabelledColumn:
    """Among numbers, a labelled letter is one of Stata's missing values, even if no row has it."""
    column = _LabelledColumn(_plain(values), dict(labels), missing)
    letters = [value for value in labels if isinstance(value, str) and value not in missing]
    return column if _is_text(column) else replace(column, missing=[*missing, *letters])


def _plain(values: pd.Series) -> pd.Series:
    """A column in a type that both formats have. Whole numbers too long for a float become text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object).infer_objects()
    if values.dtype.kind in "iu" and (values.abs() > 2**53).any():
        return values.astype("str")
    return values.astype(float) if values.dtype.kind in "iub" else values


def _is_text(column: _LabelledColumn) -> bool:
    """Whether it holds words, as against numbers among which Stata's missing letters may stand."""
    letters = {
        each for each in column.missing if isinstance(each, str) and re.fullmatch("[a-z_]", each, re.I)
    }
    return any(isinstance(value, str) and value not in letters for value in column.values.unique())


def _for_stata(column: _LabelledColumn) -> _LabelledColumn:
    """Declared codes become .a, .b and so on. Stata labels only whole numbers, and text has no codes."""
    if _is_text(column):
        return _LabelledColumn(
            column.values.astype("str").mask(column.values.isin(column.declared())), {}, ()
        )
    if declared := column.declared():
        taken = [value for value in declared if isinstance(value, str) and value in string.ascii_lowercase]
        free = iter(letter for letter in string.ascii_lowercase if letter not in taken)
        codes = {value: value if value in taken else next(free, None) for value in declared}
        column = column.recoded(codes, sorted(filter(None, codes.values())))
    whole = {
        value if isinstance(value, str) else int(value): label
        for value, label in column.labels.items()
        if (value in column.missing if isinstance(value, str) else value % 1 == 0 and abs(value) < 2**31 - 27)
    }
    return _LabelledColumn(
        _tagged(column.values) if declared else column.values, whole, column.missing if declared else ()
    )


def _tagged(values: pd.Series) -> pd.Series:
    """Numbers and missing letters as categories, the numbers first: pyreadstat takes a column for text if
    its first hundred cells are letters, or if it mixes whole numbers with floats."""
    values = values.map(lambda value: value if isinstance(value, str) else float(value), na_action="ignore")
    met = sorted(values.dropna().unique(), key=lambda value: isinstance(value, str))
    return values.astype(pd.CategoricalDtype(pd.Index(met)))


def _for_spss(column: _LabelledColumn) -> _LabelledColumn:
    """SPSS declares three codes, or a range and a code. Letters, or more than that, get new codes."""
    column = replace(column, labels={value: _cut(label, 120) for value, label in column.labels.items()})
    missing = [
        each["lo"] if isinstance(each, dict) and each["lo"] == each["hi"] else each for each in column.missing
    ]
    fits = len(missing) + sum(isinstance(each, dict) for each in missing) <= 3
    if _is_text(column):
        values = column.values.astype("str")
        if fits:
            return _LabelledColumn(values, column.labels, missing)
        return _LabelledColumn(values.mask(values.isin(missing)), column.labels, ())
    if fits and not any(isinstance(each, str) for each in missing):
        return replace(column, missing=missing)
    if not (declared := column.declared()):
        return replace(column, missing=())
    valid = column.values[~column.values.isin(declared)].astype(float)
    if any(isinstance(each, str) for each in declared) or valid.between(declared[0], declared[-1]).any():
        largest = np.max(np.abs(valid[np.isfinite(valid)].to_numpy()), initial=9)
        first = -(10.0 ** len(str(int(largest)))) * 10 - len(declared)
        codes = dict(zip(declared, (first + np.arange(len(declared)))[::-1].tolist(), strict=True))
        column, declared = column.recoded(codes, ()), sorted(codes.values())
    return _LabelledColumn(
        column.values.astype(float), column.labels, [{"lo": declared[0], "hi": declared[-1]}]
    )


def _legal_names(names: Iterable[str], stata: bool) -> list[str]:
    legal: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"\W+" if stata else r"[^\w.@#$]+", "_", name)
        stem = (stem if stem == name else stem.strip("_")).rstrip(".")
        if not (stem[:1].isalpha() or (stata and stem[:1] == "_")) or re.fullmatch(
            _STATA_WORDS if stata else _SPSS_WORDS, stem
        ):
            stem = f"v_{stem}"
        longest, number = 32 if stata else 64, 1
        chosen = _cut(stem, longest)
        while (key := chosen if stata else chosen.casefold()) in legal:
            number += 1
            chosen = f"{_cut(stem, longest - len(str(number)) - 1)}_{number}"
        legal[key] = chosen
    return list(legal.values())


def _cut(text: str, size: int) -> str:
    """At most `size` bytes, and no broken letter."""
    return text.encode(errors="replace")[:size].decode(errors="ignore")
