"""Reading a new file's column the way a model's variable was read, refusing what cannot be on its scale.

A category is known by its label where both files have one, and else by its code.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook import missing_values
from surveyml.codebook.amounts import amount_in
from surveyml.codebook.apart import SHORT_SCALE, is_aside, is_usual, lengths_away
from surveyml.codebook.draft import Draft
from surveyml.codebook.exports import box_of
from surveyml.codebook.kinds import days_since_1970
from surveyml.codebook.names import globbed
from surveyml.codebook.override import Override
from surveyml.codebook.ranges import LARGEST_VALUE
from surveyml.codebook.survey import Variable
from surveyml.codebook.tally import Code, Tally, code_and_label, tally_of, value_labels
from surveyml.codebook.typed_numbers import MEASURE
from surveyml.errors import InputError
from surveyml.files.cells import Cells
from surveyml.files.spelling import folded, is_moment, spelt_number
from surveyml.files.words import is_non_answer, yes_or_no
from surveyml.study import Study

_LONGEST_QUOTE = 40
MAX_BANDS = 9


@dataclass(frozen=True)
class Matched:
    """A column in a model's terms."""

    values: Floats
    """NaN where a cell is missing or refused."""
    refusals: Mapping[str, Ints]
    """Each reason why cells that hold something cannot be used, with their rows."""

    @property
    def missing(self) -> Flags:
        missing = np.isnan(self.values)
        for rows in self.refusals.values():
            missing[rows] = False
        return missing

    def refusing(self, wrong: Flags, reason: str) -> Self:
        if not len(rows := np.flatnonzero(wrong & ~np.isnan(self.values))):
            return self
        return replace(
            self, values=np.where(wrong, np.nan, self.values), refusals={**self.refusals, reason: rows}
        )

    def within(self, known: Floats, name: str, labels: Mapping[float, str]) -> Self:
        """With every value but the known ones refused as an unseen category."""
        unknown = ~np.isin(self.values, known) & ~np.isnan(self.values)
        values, which = np.unique(self.values[unknown], return_inverse=True)
        reasons = [_unseen(name, labels.get(value) or spelt_number(value)) for value in values.tolist()]
        found = dict(zip(reasons, _grouped(np.flatnonzero(unknown), which), strict=False))
        return replace(
            self, values=np.where(unknown, np.nan, self.values), refusals={**self.refusals, **found}
        )


@dataclass(frozen=True)
class Matcher:
    variable: Variable
    study: Study
    """The study that the model came from."""

    @property
    def column(self) -> str:
        """The name of the column to read."""
        return self.variable.ticked_in[0] if self.variable.ticked_in else self.variable.name

    def codes(self, cells: Cells, decimal: str | None = None) -> Matched:
        """A column as the variable's numbers or codes."""
        variable = self.variable
        cells = box_of(cells, *variable.ticked_in[1:]) if variable.ticked_in else cells.dated()
        tally, labels = self._tally(cells, decimal), value_labels(cells)
        missing_values.take_declared(Draft(variable.name, cells, Override(), tally, labels))
        known = self._by_label(tally, labels)
        self._take_missing(replace(cells, missing_ranges=variable.missing_ranges), tally, labels)
        values, refused, uses = tally.numbers.copy(), dict[int, str](), Counter(labels.values())
        unique = {label: code for code, label in labels.items() if uses[label] == 1}
        renumbered = any(self._labelled.get(folded(label), code) != code for label, code in unique.items())
        low, high = variable.span or (-LARGEST_VALUE, LARGEST_VALUE)
        inside = (
            (values >= low)
            & (values <= high)
            & ~np.isin(values, [c for c in labels if not isinstance(c, str)])
        )
        doubtful = tally.live if variable.levels else tally.live & ~inside
        for k in set(np.flatnonzero(doubtful).tolist()) - known.keys():
            text = tally.texts[k] if tally.texts else spelt_number(float(values[k]))
            number, label = self._typed(text) if np.isnan(values[k]) else (values[k], labels.get(values[k]))
            code = self._level(number, label, renumbered) if variable.levels else self._number(number, text)
            values[k] = np.nan if code is None else code
            if code is None:
                refused[k] = self._refusal(label or text)
            elif not variable.levels and self._is_off_scale(code, label):
                span = f"{low:.15g} to {high:.15g}"
                refused[k] = (
                    f"{variable.name} holds {_quoted(label or text)}, which is off its scale of {span}"
                )
        if reason := self._other_unit(tally):
            refused = dict.fromkeys(np.flatnonzero(tally.live & (values != 0)).tolist(), reason) | refused
        values[list(refused)] = np.nan
        values[list(known)], tally.live[list(known)] = list(known.values()), True
        rows = tally.by_row(values)
        if "" in variable.spellings:  # a tick box
            rows[tally.empty_rows()] = 0
        return Matched(rows, _rows_by_reason(tally, refused))

    def _is_off_scale(self, number: float, label: str | None) -> bool:
        """Whether a number would have stood apart among the training rows, or is the code of a band."""
        if not self.variable.span:
            return False
        ends = [end.code for end in self.variable.ends]
        low, high = ends or self.variable.span
        if low <= number <= high:
            amount = amount_in(label) if label and folded(label) not in self._labelled else None
            return amount is not None and amount.side == 0.5 and not amount.size <= number
        if ends or (label and folded(label) not in self._labelled):
            return True
        far = max(low - number, number - high) / (high - low or 1)
        if self.variable.whole and -SHORT_SCALE <= low <= 2 and high <= SHORT_SCALE:
            is_code = number < 0 <= low or (high + 1 < number and (number in (7, 8, 9) or is_usual(number)))
            return bool(is_code or lengths_away(number, low, high) >= 5)
        is_code = (is_usual(number) or is_aside(number)) and (number < 0 <= low or far > 0.5)
        return bool(is_code or far > (2 if number == 0 else 100))

    def _other_unit(self, tally: Tally) -> str | None:
        """Why none of a column's numbers can be used, as when a workbook gives 0.86 for 86%."""
        name, unit, high = self.variable.name, self.variable.unit, max(self.variable.span, default=np.nan)
        numbers = tally.numbers[tally.live]
        if unit == "%" and not tally.units and high > 2 and not (numbers > 1).any():
            return f"{name} holds fractions, but the model was fitted on percentages"
        if (
            high > min(self.variable.span, default=0) > MAX_BANDS
            and np.isin(numbers, range(1, MAX_BANDS + 1)).all()
        ):
            return f"{name} holds codes, perhaps of bands, but the model was fitted on larger amounts"
        if (others := tally.units - {unit}) and (unit or ("%" in others and high <= 2)):
            return f"{name} is in {min(others)}, but the model was fitted on {unit or 'fractions'}"
        return None

    def _typed(self, text: str) -> tuple[float, str | None]:
        """The number and label in an answer typed as "4 - Agree", True or "170 cm"."""
        if text.lower() in ("true", "false") or (
            "" in self.variable.spellings and yes_or_no(text) is not None
        ):
            return float(bool(yes_or_no(text))), None if "" in self.variable.spellings else text
        if (measure := MEASURE.fullmatch(text.lower())) and measure["unit"] == self.variable.unit:
            return float(measure["number"].replace(",", ".")), None
        return (None if is_non_answer(text) else code_and_label(text)) or (np.nan, None)

    @cached_property
    def _labelled(self) -> dict[str, float]:
        """The code that each word stands for."""
        pairs = [
            *self.variable.spellings.items(),
            *((each.label, each.code) for each in self.variable.levels),
        ]
        named = [(word, code) for word, code in pairs if self.variable.text or word != spelt_number(code)]
        return {folded(word): code for word, code in named}

    @cached_property
    def _levels(self) -> dict[float, tuple[float, bool]]:
        """Each level's code and whether it has a label, by that code in Stata's single precision."""
        return {
            _rounded(each.code): (each.code, each.label != spelt_number(each.code))
            for each in self.variable.levels
        }

    def _take_missing(self, cells: Cells, tally: Tally, labels: dict[Code, str]) -> None:
        """What was missing when the model was fitted, and what this file words as no answer."""
        given = [codes for word, codes in self.study.missing_codes.items() if self._is_named([word])]
        override = Override(missing_codes=sum(given, self.variable.missing_codes))
        draft = Draft(self.variable.name, cells, override, tally, labels)
        missing_values.take_declared(draft)
        missing_values.take_given(draft)
        if not self._is_named(self.study.keep_codes):
            missing_values.take_non_answers(draft)

    def _is_named(self, words: Collection[str]) -> bool:
        name = self.variable.name
        return any(word.casefold() == name.casefold() or globbed(word, [name]) for word in words)

    def _tally(self, cells: Cells, decimal: str | None) -> Tally:
        if cells.values.dtype.kind in "fiu" and not (self.variable.levels or cells.value_labels):
            # Sorting out the distinct values of a measurement would take longer than all the rest.
            numbers = cells.values.astype(float, copy=False)
            return Tally(np.where(np.isnan(numbers), -1, np.arange(len(numbers))), numbers, [])
        # A file too short to show its decimal mark is taken to have that of the training file.
        trained = self.study.decimal or self.variable.decimal
        tally = tally_of(cells, decimal or (None if cells.decimal in ("point", "comma") else trained))
        if tally.unclear and trained:
            return tally_of(cells, trained)
        if tally.unclear and not self.variable.text:
            text = f"In {self.variable.name}, {tally.unclear} can be read in two ways."
            raise InputError(f"{text} Give --decimal point or --decimal comma.", "decimal")
        return tally

    def _by_label(self, tally: Tally, labels: Mapping[Code, str]) -> dict[int, float]:
        """The distinct values that a label identifies. They are answers, whatever their codes once meant."""
        if not self._labelled or not (self.variable.levels or tally.texts):
            return {}
        # A bare number is a code, unless the column is seen to hold labels.
        worded = any(folded(word) in self._labelled for word in tally.words().values())
        known = {}
        for k in np.flatnonzero(
            tally.live if self.variable.levels else np.isnan(tally.numbers) & tally.live
        ).tolist():
            number = float(tally.numbers[k])
            text = tally.texts[k] if tally.texts else spelt_number(number)
            label = labels.get(text if np.isnan(number) else number)
            if label and number in self.variable.missing_codes and [*labels.values()].count(label) > 1:
                continue
            if label:
                words = [
                    f"{label} ({text})",
                    label,
                    *([text] if self.variable.text and np.isnan(number) else []),
                ]
            elif np.isnan(number):
                words = [text, self._typed(text)[1] or text]
            else:
                words = [text] if worded or self.variable.text else []
            if found := [self._labelled[word] for word in map(folded, words) if word in self._labelled]:
                known[k] = found[0]
        return known

    def _level(self, number: float, label: str | None, renumbered: bool) -> float | None:
        """The code of a value that no label identifies, unless the files disagree on what codes mean."""
        if self.variable.text or renumbered or np.isnan(number):
            return None
        if level := self._levels.get(_rounded(number)):
            return None if label and level[1] else level[0]
        steps = self.variable.ends or self.variable.levels
        return (
            number if self.variable.kind == "ordered" and steps[0].code <= number <= steps[-1].code else None
        )

    def _number(self, number: float, text: str) -> float | None:
        if is_moment(text) and self._is_named(self.study.numeric):
            try:
                return days_since_1970(self.variable.name, [text])[0]
            except InputError:
                return None
        return number if abs(number) <= LARGEST_VALUE else None

    def _refusal(self, text: str) -> str:
        name = self.variable.name
        return (
            _unseen(name, text)
            if self.variable.levels
            else f"{name} holds {_quoted(text)}, not a usable number"
        )


def _rounded(code: float) -> float:
    return float(np.float32(code)) if abs(code) < 1e6 and code % 1 else code


def _unseen(name: str, text: str) -> str:
    return f"{name} has the unseen category {_quoted(text)}"


def _quoted(text: str) -> str:
    return f"'{text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + '…'}'"


def _rows_by_reason(tally: Tally, refused: Mapping[int, str]) -> dict[str, Ints]:
    if not refused:
        return {}
    reasons, which = np.unique(list(refused.values()), return_inverse=True)
    of_value = np.full(len(tally.numbers) + 1, -1)
    of_value[list(refused)] = which
    rows = np.flatnonzero(of_value[tally.index] >= 0)
    return dict(zip(reasons.tolist(), _grouped(rows, of_value[tally.index[rows]]), strict=True))


def _grouped(rows: Ints, groups: Ints) -> list[Ints]:
    return np.split(rows[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups))[:-1])
