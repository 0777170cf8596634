"""Which rows an analysis loses, to which variable, and whether they differ on the outcome."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.errors import Answer, Note, Question, counted, listed
from surveyml.sample.declared import Declared
from surveyml.sample.sample import Records
from surveyml.stats.intervals import difference_of_means

MAX_SHARE_LOST = 0.5
"""Of the rows that have the outcome. Incomplete rows beyond this are not dropped without asking."""
MAX_SHARE_SKIPPING = 0.1
"""A question that this many more rows lack than usual was evidently put to only some."""


@dataclass(frozen=True)
class Losses:
    """For every row of the file."""

    steps: Mapping[tuple[str, str | None], Flags]
    """The rows ruled out before any predictor is looked at, by reason and variable, in order."""
    gaps: Mapping[str, Flags]
    """Where each predictor is missing."""
    dropping: bool
    """Whether a gap loses its row, rather than being filled."""

    @cached_property
    def eligible(self) -> Flags:
        return np.asarray(~np.logical_or.reduce(list(self.steps.values())))

    @cached_property
    def incomplete(self) -> Flags:
        return np.asarray(
            self.eligible & np.logical_or.reduce([np.zeros_like(self.eligible), *self.gaps.values()])
        )

    @property
    def kept(self) -> Flags:
        return self.eligible & ~self.incomplete if self.dropping else self.eligible

    def summary(self) -> str:
        """The causes of loss in words, the largest first."""
        causes = [
            f"{record['rows']:,} {record['reason']}"
            + (f" ({record['variable']})" if record["variable"] else "")
            for record in sorted(self.records(), key=lambda record: -record["rows"])
        ]
        return listed(causes, most=4)

    def follow_ups(self, named: Collection[str]) -> list[str]:
        """If most rows would be lost: the predictors, other than the named ones, that many were not asked."""
        if self.kept.sum() >= self.eligible.sum() * (1 - MAX_SHARE_LOST):
            return []
        shares = {name: gap[self.eligible].mean() for name, gap in self.gaps.items()}
        # Those who broke off lack nearly every answer, so the fuller predictors set the standard.
        usual = np.quantile(list(shares.values()), 0.25, method="lower")
        return [name for name in shares if shares[name] > usual + MAX_SHARE_SKIPPING and name not in named]

    def question(self) -> Question | None:
        """Ask before losing over half the rows, and suggest which predictors to do without."""
        eligible, lost = int(self.eligible.sum()), int(self.incomplete.sum())
        if lost <= eligible * MAX_SHARE_LOST:
            return None
        counts = {name: int((gap & self.eligible).sum()) for name, gap in self.gaps.items()}
        worst = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])
        complete, culprits = self.eligible.copy(), list(worst)
        while culprits and (complete & ~self.gaps[culprits[-1]]).sum() >= eligible * (1 - MAX_SHARE_LOST):
            complete &= ~self.gaps[culprits.pop()]
        answers = [Answer("To fill the gaps inside the folds", {"missing": "median"})]
        if lost < eligible:
            answers.append(Answer("To drop those rows all the same", {"missing": "drop"}))
        if len(culprits) <= 12:
            answers.insert(0, Answer("To do without the emptiest predictors", {"exclude": culprits}))
        text = (
            f"Dropping incomplete rows would lose {lost:,} of {counted(eligible, 'row')}. Most often "
            f"missing: {listed([f'{name} ({counts[name]:,})' for name in worst], most=5)}. Choose "
            "predictors with -x, or:"
        )
        return Question("most_rows_lost", None, text, tuple(answers), guessable=False)

    def audit(self, outcome: Floats, measure: str, declared: Declared) -> tuple[Records, list[Note]]:
        """The `lost_rows` table. `outcome` is a number for each row of the file, and `measure` its name."""
        records = self.records()
        if not (self.dropping and self.incomplete.any()):
            return records, []
        rows = int(self.incomplete.sum())
        total: dict[str, Any] = {"reason": "missing any predictor", "variable": None, "rows": rows}
        for record in [*records, total]:
            if record["reason"].endswith("predictor"):
                lost = self.gaps.get(record["variable"], self.incomplete) & self.eligible
                both = lost | self.kept
                means = difference_of_means(
                    outcome[both], lost[both], declared.weights[both], declared.design.take(both)
                )
                record.update(zip(("outcome_lost", "outcome_kept", "p"), means, strict=True))
        return [*records, total], self._notes(total, measure)

    def _notes(self, total: Mapping[str, Any], measure: str) -> list[Note]:
        share = total["rows"] / self.eligible.sum()
        if not (total["p"] < 0.05 and share >= 0.05):
            return []
        text = (
            f"The {counted(total['rows'], 'row')} ({share:.0%}) lost to missing predictors differ from "
            f"those kept: {measure} is {total['outcome_lost']:.3g} against {total['outcome_kept']:.3g}. "
            "Results describe the complete rows; --missing median keeps the others."
        )
        return [Note("lost_rows_differ", text, caution=True)]

    def records(self) -> Records:
        """The rows lost for each reason."""
        records: Records = []
        left = np.ones_like(self.eligible)
        for (reason, variable), ruled_out in self.steps.items():
            records.append({"reason": reason, "variable": variable, "rows": int((left & ruled_out).sum())})
            left &= ~ruled_out
        if self.dropping:
            single = sum(gap.astype(np.int32) for gap in self.gaps.values()) == 1
            records += [
                {"reason": "missing this predictor", "variable": name, "rows": int((gap & left).sum()),
                 "alone": int((gap & left & single).sum())}
                for name, gap in self.gaps.items()
            ]  # fmt: skip
        return [record for record in records if record["rows"]]
