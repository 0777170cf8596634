"""The recorded steps that make a derived variable. They hold all that was learned, so new rows replay them.

Every value is a float and missing is NaN. A condition is 1, 0 or missing, as in SPSS, R and SQL: "yes or
unknown" is yes, "no and unknown" is no, and any other operation on a missing value is missing.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Any, Self

import numpy as np

from surveyml.arrays import Flags, Floats, Ints

UNCOVERED, UNCHANGED = np.inf, -np.inf
"""In a lookup's table: no rule covers the value; the value stays as it is."""

_COMPARISONS = {"==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater,
                ">=": np.greater_equal}  # fmt: skip
_PARTIAL: dict[str, Any] = {"log": np.log, "sqrt": np.sqrt, "exp": np.exp, "^": np.power}
_BLOCK_ROWS = 50_000
"""Steps work on this many rows at a time, whose intermediate values stay in the processor's cache."""
_EDGES_COUNTED = 30
"""Up to this many edges, one comparison for each is faster than a binary search."""


@dataclass(frozen=True)
class Fault:
    """Rows where a formula has no value, although its operands have."""

    formula: "Formula"
    rows: Flags
    values: Floats
    """Those of its first operand, in every row."""

    @property
    def reason(self) -> str:
        operand, text = self.formula.operands[0].text, self.formula.text
        return {
            "log": f"{operand} is zero or negative, so it has no logarithm",
            "sqrt": f"{operand} is negative, so it has no square root",
            "*": f"{text} divides by zero",
            "lookup": f"{operand} has a value that its recode does not cover",
        }.get(self.formula.operator, f"{text} is too large, or no real number")


@dataclass
class Inputs:
    """The variables that steps read, and the faults that they meet."""

    codes: Callable[[str], Floats]
    faults: list[Fault] = field(default_factory=list)

    def blocks(self, rows: int) -> Iterator[tuple[slice, "Inputs"]]:
        """Each block of rows, with the inputs narrowed to it."""
        codes = cache(self.codes)

        def within(block: slice) -> Inputs:
            return Inputs(lambda name: codes(name)[block])

        blocks = (slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS))
        return ((block, within(block)) for block in blocks)


@dataclass(frozen=True)
class Formula:
    """An expression with each label turned into its code, and each learned mean written in."""

    operator: str
    operands: tuple["Formula", ...] = ()
    numbers: tuple[float, ...] = ()
    """A number; each operand's sign in a sum or power in a product; the centre and spread of `center`; or
    a lookup's k rising edges, its k + 1 results and its result for a missing value."""
    text: str = ""
    """A variable's name, or the expression as it was typed."""

    @classmethod
    def lookup(
        cls, operand: "Formula", rules: Iterable[tuple[float, float, float]], other: float, missing: float
    ) -> Self:
        """Give each value the result of the first (low, high, result) that holds it, ends included."""
        spans = [(low, np.nextafter(high, np.inf), result) for low, high, result in rules]
        edges = np.unique([end for span in spans for end in span[:2]])
        table = np.full(len(edges) + 1, other)
        for low, above, result in reversed(spans):
            table[np.searchsorted(edges, low) + 1 : np.searchsorted(edges, above) + 1] = result
        return cls("lookup", (operand,), (*edges.tolist(), *table.tolist(), missing))

    @property
    def variables(self) -> tuple[str, ...]:
        own = [self.text] if self.operator == "name" else []
        return tuple(dict.fromkeys(own + [name for each in self.operands for name in each.variables]))

    @property
    def centres(self) -> list[tuple[str, float, float]]:
        """What is centred anywhere in it, each with the mean taken off and what it is then divided by."""
        found = [centre for each in self.operands for centre in each.centres]
        if self.operator == "center":
            found.append((self.operands[0].text, self.numbers[0], self.numbers[1]))
        return found

    def values(self, inputs: Inputs, scope: Flags) -> Floats:
        """A value for each row. Rows in `scope` that have none for a reason are added to the faults."""
        values, faulty = np.empty(len(scope)), False
        with np.errstate(all="ignore"):
            for block, narrowed in inputs.blocks(len(scope)):
                values[block] = self._values(narrowed, scope[block])
                faulty = faulty or bool(narrowed.faults)
            if faulty:
                self._values(inputs, scope)
        return values

    def _values(self, inputs: Inputs, scope: Flags) -> Floats:
        if self.operator == "name":
            return inputs.codes(self.text)
        if self.operator == "number":
            return np.asarray(self.numbers[0])
        if self.operator == "if":
            test = self.operands[0]._values(inputs, scope)
            yes = self.operands[1]._values(inputs, scope & (test == 1))
            no = self.operands[2]._values(inputs, scope & (test == 0))
            return np.asarray(np.where(test == 1, yes, no) + 0 * test)
        if self.operator in ("and", "or"):
            return self._joined(each._values(inputs, scope) for each in self.operands)
        operands = [each._values(inputs, scope) for each in self.operands]
        values = np.asarray(self._applied(operands))
        if self.operator in (*_PARTIAL, "lookup") or (self.operator == "*" and -1 in self.numbers):
            return self._checked(values, operands, inputs, scope)
        return values

    def _joined(self, truths: Iterable[Floats]) -> Floats:
        deciding, decided, unknown = float(self.operator == "or"), np.zeros((), bool), np.zeros((), bool)
        for truth in truths:
            decided, unknown = decided | (truth == deciding), unknown | np.isnan(truth)
        return _truth(decided if deciding else ~decided, unknown & ~decided)

    def _applied(self, operands: list[Floats]) -> Any:
        x, signed = operands[0], zip(operands[1:], self.numbers[1:], strict=False)
        match self.operator:
            case "+":
                return reduce(lambda total, y: total + y[0] if y[1] > 0 else total - y[0], signed, x)
            case "*":
                return reduce(lambda total, y: total * y[0] if y[1] > 0 else total / y[0], signed, x)
            case "negative":
                return 0.0 - x
            case "abs":
                return np.abs(x)
            case "center":
                return (x - self.numbers[0]) / self.numbers[1]
            case "not":
                return 1 - x
            case "missing":
                return np.isnan(x).astype(float)
            case "lookup":
                return self.looked_up(x)
            case sign if sign in _COMPARISONS:
                return _truth(_COMPARISONS[sign](*operands), np.isnan(x) | np.isnan(operands[1]))
        return _PARTIAL[self.operator](*operands)

    def looked_up(self, x: Floats) -> Floats:
        count = len(self.numbers) // 2 - 1
        edges, table = self.numbers[:count], np.array(self.numbers[count:])
        places: Any
        if count > _EDGES_COUNTED:
            places = np.searchsorted(edges, x, side="right") + np.isnan(x)
        else:
            places = np.isnan(x) * np.uint8(count + 1)
            for edge in edges:
                places += (x >= edge).view(np.uint8)
        values = table.take(places)
        return np.where(values == UNCHANGED, x, values) if UNCHANGED in table else values

    def _checked(self, values: Floats, operands: list[Floats], inputs: Inputs, scope: Flags) -> Floats:
        unknown = np.False_ if self.operator == "lookup" else reduce(np.logical_or, map(np.isnan, operands))
        wrong = np.isinf(values) if self.operator == "lookup" else ~(np.isfinite(values) | unknown)
        if (wrong & scope).any():
            inputs.faults.append(Fault(self, wrong & scope, np.broadcast_to(operands[0], scope.shape)))
        blank = wrong | unknown if self.operator == "^" else wrong
        return np.where(blank, np.nan, values) if blank.any() else values


def _truth(holds: Any, unknown: Any) -> Floats:
    truth = np.array(holds, dtype=float)
    if unknown.any():
        truth[unknown] = np.nan
    return truth


@dataclass(frozen=True)
class Scale:
    """The mean or sum of the items that a row answered. A reversed item is `pivot` minus the item."""

    items: tuple[str, ...]
    reversed: tuple[str, ...]
    pivot: float
    alpha: float
    min_answered: int | None = None
    """None where every item is needed."""
    summed: bool = False
    rescaling: tuple[tuple[float, float], ...] = ()
    """Where the items' ranges differ: the intercept and slope that each is given before any reversal."""

    @property
    def variables(self) -> tuple[str, ...]:
        return self.items

    @property
    def text(self) -> str:
        """As an expression, with every item spelled out."""
        items = [f"-{item}" if item in self.reversed else item for item in self.items]
        function = "sum" if self.summed else "mean"
        return f"{function}({', '.join(items)}, min = {self.min_answered or len(items)})"

    def scores(self, inputs: Inputs) -> tuple[Floats, Ints]:
        """Items × rows as they count towards the scale, with 0 for no answer; and each row's answer count."""
        scores = np.array([inputs.codes(item) for item in self.items])
        for score, (start, slope) in zip(scores, self.rescaling, strict=False):
            score[:] = start + slope * score
        for item in self.reversed:
            np.subtract(self.pivot, score := scores[self.items.index(item)], out=score)
        unanswered = np.isnan(scores)
        scores[unanswered] = 0
        return scores, len(scores) - unanswered.sum(axis=0, dtype=np.int16)

    def values(self, inputs: Inputs, scope: Flags) -> Floats:
        values, counts = np.empty(len(scope)), np.arange(len(self.items) + 1)
        divisors = np.where(
            counts < (self.min_answered or len(self.items)), np.nan, 1 if self.summed else counts
        )
        for block, narrowed in inputs.blocks(len(scope)):
            scores, answered = self.scores(narrowed)
            values[block] = scores.sum(axis=0) / divisors.take(answered)
        return values


Step = Formula | Scale
