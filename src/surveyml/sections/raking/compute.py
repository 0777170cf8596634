"""Raking the respondents, checking that the margins were met, and the shares before and after."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from surveyml.arrays import Floats
from surveyml.errors import InputError, Note, listed
from surveyml.sample.sample import Records
from surveyml.sections.raking.targets import LabelledMargin
from surveyml.sections.result import Findings
from surveyml.sections.weights.compute import spread_of
from surveyml.stats.raking import rake
from surveyml.stats.weighting import MIN_IN_CLASS, Adjustment

MAX_SHARE_MISSED = 1e-6
"""Margins that are all this close count as met."""
MAX_USUAL_ADJUSTMENT = 5
"""An adjustment over this many times the mean gets a caution."""


@dataclass(frozen=True)
class Raking:
    margins: Sequence[LabelledMargin]
    base: Floats
    trim: float
    population: float | None
    """What the weights must add up to, if the targets are counts."""

    @cached_property
    def fitted(self) -> tuple[Adjustment, int, Records]:
        """The adjustment that keeps the total weight, its iterations, and the table `margins`."""
        margins = [each.margin for each in self.margins]
        adjustment, iterations = rake(margins, self.base)
        worst = _worst(records := self._records(adjustment.factors))
        if not _missed(worst) <= MAX_SHARE_MISSED:
            raise InputError(
                f"Raking did not converge: {worst['variable']} = {worst['level']} stays at "
                f"{worst['after']:.2%} for a target of {worst['target']:.2%}. No weights can meet all of "
                f"{listed([each.name for each in self.margins])} at once, because their categories overlap "
                "among these respondents or the targets contradict each other. Check the targets, merge "
                "small categories with --derive, or leave one margin out.",
                "targets",
            )
        if self.trim < 1:
            adjustment, iterations = rake(margins, self.base, self.trim)
            records = self._records(adjustment.factors)
        return adjustment, iterations, records

    @cached_property
    def factors(self) -> Floats:
        """What each base weight is multiplied by."""
        return self.fitted[0].factors * (self.population / self.base.sum() if self.population else 1)

    def _records(self, factors: Floats) -> Records:
        """Shares are of the rows that have a value."""
        records, weights = [], (None, self.base, self.base * factors)
        for each in self.margins:
            rows, before, after = map(each.margin.totals, weights)
            records += [
                {"variable": each.name, "label": each.label, "level": level, "n": int(rows[place])}
                | {"target": float(each.margin.shares[place]), "before": float(before[place] / before.sum())}
                | {"after": float(after[place] / after.sum()) if after.any() else 0.0}
                for place, level in enumerate(each.levels)
            ]
        return records


def raking_findings(run: Raking, _: Findings) -> list[Findings]:
    adjustment, iterations, records = run.fitted
    summary = {
        "margins": [each.name for each in run.margins],
        "iterations": iterations,
        "largest_gap_before": max(abs(row["before"] - row["target"]) for row in records),
        "largest_gap": _missed(_worst(records)),
        "margins_met": _missed(_worst(records)) <= MAX_SHARE_MISSED,
        "population": run.population,
        "total_weight": float(run.base @ run.factors),
        **spread_of(run.base, run.factors, adjustment.trimmed),
    }
    return [Findings(summary, {"margins": records}, tuple(_notes(run, records)))]


def _missed(record: dict[str, float]) -> float:
    return abs(record["after"] - record["target"])


def _worst(records: Records) -> dict[str, Any]:
    return max(records, key=_missed)


def _notes(run: Raking, records: Records) -> Iterator[Note]:
    gaps = {each.name: np.count_nonzero(each.margin.categories == len(each.levels)) for each in run.margins}
    if found := [f"{name} ({rows:,})" for name, rows in gaps.items() if rows]:
        text = (
            f"Some respondents have no value of {listed(found)}. They are raked on the other margins, and "
            "these targets apply to the respondents who have a value."
        )
        yield Note("raking_gaps", text, caution=bool(max(gaps.values()) > len(run.base) / 10))
    if _missed(worst := _worst(records)) > MAX_SHARE_MISSED:
        text = (
            f"Trimming keeps the weights from the targets: {worst['variable']} = {worst['level']} is "
            f"{worst['after']:.2%} for a target of {worst['target']:.2%}. To meet them, use --trim 1."
        )
        yield Note("margins_missed", text, caution=True)
    if few := [
        f"{row['variable']} = {row['level']} ({row['n']})" for row in records if row["n"] < MIN_IN_CLASS
    ]:
        text = f"Few respondents stand for {listed(few)}. Merge small categories with --derive."
        yield Note("small_raking_categories", text, caution=True)
    if zero := [f"{row['variable']} = {row['level']}" for row in records if not row["target"]]:
        yield Note(
            "zero_target",
            f"Respondents with {listed(zero, 'or')} get no weight, as the target is 0.",
            caution=True,
        )
    if (largest := run.fitted[0].factors.max()) > MAX_USUAL_ADJUSTMENT:
        text = (
            f"The largest adjustment is {largest:.1f} times the average, so a few respondents count heavily. "
            "Merge small categories with --derive, or cap the adjustment with --trim 0.99."
        )
        yield Note("extreme_weights", text, caution=True)
