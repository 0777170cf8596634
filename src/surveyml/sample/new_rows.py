"""New rows as the values that a fitted model takes, with a reason for each row that it cannot take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surveyml.arrays import Floats, Ints
from surveyml.codebook.matching import Matched, Matcher
from surveyml.files.cells import Cells
from surveyml.sample.basis import Basis, Coding
from surveyml.sample.sample import Column, Sample
from surveyml.sample.scales import scale_scores

Remarks = NDArray[Any]
"""Text or None for each row."""


@dataclass(frozen=True)
class NewRows:
    sample: Sample
    codings: Mapping[int, Sequence[Coding]]
    """The positions of the predictors that the model needs, each with what it does to them."""
    matchers: Mapping[str, Matcher]
    """The variables to read: those predictors, or their scales' items."""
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
        names = [predictors[position].name for position in sorted(codings)]
        read = [
            item
            for name in names
            for item in (sample.scales[name].items if name in sample.scales else [name])
        ]
        return cls(
            sample, codings, {name: Matcher(sample.variables[name], sample.study) for name in read}, fills
        )

    def read(
        self, cells: Mapping[str, Cells], rows: int, decimal: str | None
    ) -> tuple[Floats, Remarks, Remarks]:
        """The values, why each row cannot be predicted, and which of its predictors will be filled."""
        found = {name: matcher.codes(cells[name], decimal) for name, matcher in self.matchers.items()}
        predictors = self.sample.schema.predictors
        values = np.zeros((rows, len(predictors)))
        reasons, filled = np.full(rows, None), np.full(rows, None)
        problems = {reason: at for matched in found.values() for reason, at in matched.refusals.items()}
        for position, codings in sorted(self.codings.items()):
            column = predictors[position]
            matched = self._predictor(column, found, codings)
            values[:, position] = matched.values
            problems |= matched.refusals
            if self.fills:
                _remark(filled, np.flatnonzero(matched.missing), column.name)
        for name, matched in {} if self.fills else found.items():
            _remark(reasons, np.flatnonzero(matched.missing), f"{name} is missing")
        for reason, at in problems.items():
            _remark(reasons, at, reason)
        return values, reasons, filled

    def _predictor(self, column: Column, found: Mapping[str, Matched], codings: Sequence[Coding]) -> Matched:
        name = column.name
        if scale := self.sample.scales.get(name):
            matched = Matched(scale_scores(scale, lambda item: found[item].values), {})
        else:
            matched = Matched(found[name].values, {})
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


def _remark(remarks: Remarks, rows: Ints, text: str) -> None:
    remarks[rows] = [text if before is None else f"{before}; {text}" for before in remarks[rows]]
