"""New rows as the values that a fitted model takes, with a reason for each row that it cannot take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surveyml.arrays import Flags, Floats, Ints
from surveyml.codebook.matching import Matched, Matcher
from surveyml.files.cells import Cells
from surveyml.language.definitions import with_inputs
from surveyml.sample.basis import Basis, Coding
from surveyml.sample.sample import Column, Sample
from surveyml.sample.steps import Inputs

Remarks = NDArray[Any]
"""Text or None for each row."""
BETWEEN_REMARKS = "; "


@dataclass(frozen=True)
class NewRows:
    sample: Sample
    codings: Mapping[int, Sequence[Coding]]
    """The positions of the predictors that the model needs, each with what it does to them."""
    matchers: Mapping[str, Matcher]
    """The variables to read: those predictors, or what they are derived from."""
    fills: bool

    @classmethod
    def of(cls, sample: Sample, basis: Basis, regression: Basis, fills: bool) -> Self:
        """The regression's basis knows which categories the training rows had, as a tree's does not."""
        predictors = sample.schema.predictors
        codings: dict[int, list[Coding]] = {position: [] for position in range(len(predictors)) if fills}
        for coding in (coding for block in basis.blocks for coding in block):
            codings.setdefault(coding.position, []).append(coding)
        for coding in (coding for block in regression.blocks for coding in block):
            if coding.position in codings and predictors[coding.position].levels:
                codings[coding.position].append(coding)
        read = _sources(sample, [predictors[position].name for position in sorted(codings)])
        return cls(
            sample, codings, {name: Matcher(sample.variables[name], sample.study) for name in read}, fills
        )

    def read(
        self, cells: Mapping[str, Cells], rows: int, decimal: str | None
    ) -> tuple[Floats, Remarks, Remarks]:
        """The values, why each row cannot be predicted, and which of its predictors will be filled."""
        found = {name: matcher.codes(cells[name], decimal) for name, matcher in self.matchers.items()}
        problems = {reason: at for matched in found.values() for reason, at in matched.refusals.items()}
        codes = self._derived({name: matched.values for name, matched in found.items()}, rows, problems)
        refused = np.zeros(rows, dtype=bool)
        for at in problems.values():
            refused[at] = True
        values, gaps = np.zeros((rows, len(self.sample.schema.predictors))), dict[str, Flags]()
        reasons, filled = np.full(rows, None), np.full(rows, None)
        for position, codings in sorted(self.codings.items()):
            column = self.sample.schema.predictors[position]
            matched = self._predictor(column, Matched(codes[column.name], {}), codings)
            values[:, position] = matched.values
            problems |= matched.refusals
            unexplained = empty = matched.missing
            for name in [] if self.fills else _sources(self.sample, [column.name]):
                gaps[name] = gaps.get(name, False) | (empty & found[name].missing)
                unexplained = unexplained & ~found[name].missing
            gaps[column.name] = gaps.get(column.name, False) | (unexplained & ~refused)
        for name, empty in gaps.items():
            remarks, text = (filled, name) if self.fills else (reasons, f"{name} is missing")
            _remark(remarks, np.flatnonzero(empty), text)
        for reason, at in problems.items():
            _remark(reasons, at, reason)
        return values, reasons, filled

    def _derived(self, codes: dict[str, Floats], rows: int, problems: dict[str, Ints]) -> dict[str, Floats]:
        """The codes with the derived variables added, by the recorded steps. Their faults join `problems`."""
        inputs, predictors = Inputs(codes.__getitem__), self.sample.schema.predictors
        needed = with_inputs([predictors[k].name for k in self.codings], self.sample.derived)
        for name, step in self.sample.derived.items():
            if name in needed:
                codes[name] = step.values(inputs, np.ones(rows, dtype=bool))
        for fault in inputs.faults:
            at = np.flatnonzero(fault.rows)
            problems[fault.reason] = np.union1d(problems.get(fault.reason, at), at)
        return codes

    def _predictor(self, column: Column, matched: Matched, codings: Sequence[Coding]) -> Matched:
        name = column.name
        labels = {level.code: level.label for level in self.sample.variables[name].levels}
        lookups = [coding.points for coding in codings if coding.kind == "lookup"]
        if column.levels:
            codes = np.array([code for code, label in labels.items() if label in column.levels])
            seen = [k for k in range(len(codes)) if all(k in points for points in lookups)]
            matched = matched.within(codes[seen], name, labels)
            indexes = np.where(np.isnan(matched.values), np.nan, np.searchsorted(codes, matched.values))
            return replace(matched, values=indexes)
        for points in lookups:
            matched = matched.within(points, name, labels)
        if any(coding.kind == "log" for coding in codings):
            matched = matched.refusing(
                matched.values <= 0, f"{name} is zero or negative, so it has no logarithm"
            )
        return matched


def _sources(sample: Sample, names: Sequence[str]) -> list[str]:
    return [name for name in with_inputs(names, sample.derived) if name not in sample.derived]


def _remark(remarks: Remarks, rows: Ints, text: str) -> None:
    remarks[rows] = [text if before is None else before + BETWEEN_REMARKS + text for before in remarks[rows]]
