"""The `--where` condition: parsed into a tree and applied to a survey, never evaluated as code.

A comparison with a missing value is unknown, as in SQL, and a row is kept only where the whole condition
is true. Truth is held as 0, 1/2 and 1, so that "and" is a minimum and "or" a maximum.
"""

import operator
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.codebook.names import find_column
from surveyml.codebook.survey import Survey
from surveyml.errors import InputError
from surveyml.sample.levels import as_number, find_level, match_level

DEEPEST = 50

_TOKEN = re.compile(
    r"""\s*(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|`(?P<tick>[^`]*)`|[“‘](?P<curly>[^”’]*)[”’]"""
    r"""|(?P<sign>[<>=!~]=|<>|&&|\|\||[<>=!&|(),\[\]])"""
    r"""|(?P<word>[^\s<>=!~&|(),\[\]"'`][^\s<>=!~&|(),\[\]"`]*))"""
)
_SPELLINGS = {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "[": "(", "]": ")", "=": "==",
              "<>": "!=", "~=": "!=", "%in%": "in"}  # fmt: skip
_KEYWORDS = {"and", "or", "not", "in", "is", "between", "%in%"}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Condition:
    """`and`, `or` or `not` of other conditions; or a comparison, or `missing`, of one column."""

    operator: str
    operands: tuple["Condition", ...] = ()
    column: str = ""
    value: str = ""
    other_column: bool = False
    """Whether `value` could also name a column."""
    quoted: bool = False

    @property
    def columns(self) -> list[str]:
        own = [self.column] * bool(self.column) + [self.value] * self.other_column
        return own + [name for operand in self.operands for name in operand.columns]

    def holds(self, survey: Survey) -> Flags:
        return np.asarray(self._truth(survey) == 1)

    def _truth(self, survey: Survey) -> Floats:
        if self.operator == "not":
            return 1 - self.operands[0]._truth(survey)
        if self.operands:
            truths = (operand._truth(survey) for operand in self.operands)
            return np.asarray(reduce(np.minimum if self.operator == "and" else np.maximum, truths))
        codes = survey.codes(self.column)
        if self.operator == "missing":
            return np.isnan(codes).astype(float)
        other = self._other_side(survey)
        return np.where(np.isnan(codes) | np.isnan(other), 0.5, _COMPARISONS[self.operator](codes, other))

    def _other_side(self, survey: Survey) -> Floats | float:
        variable = survey.variables[self.column]
        unordered = variable.text and variable.kind != "ordered"
        if unordered and self.operator in _MIRRORED:
            raise InputError(
                f"In --where, {self.column} holds unordered text, so {self.operator} means nothing for it. "
                "Use == or in (...).",
                "where",
            )
        if not variable.text and (number := as_number(self.value)) is not None:
            labelled = match_level(self.value, variable, variable.levels)
            if labelled is None or labelled.code == number:
                return number
            if not self.quoted:
                raise InputError(
                    f"In --where, {self.value} could be a code of {self.column} or the label of its code "
                    f"{labelled.code:g}. Give the label in quotes, as in {self.column} == '{self.value}'.",
                    "where",
                )
        if level := match_level(self.value, variable, variable.levels):
            return level.code
        if self.other_column and not (variable.text or survey.variables[self.value].text):
            return survey.codes(self.value)
        if variable.levels:
            find_level(self.value, variable, variable.levels, "where")
        raise InputError(f"In --where, {self.column} holds numbers, and {self.value!r} is not one.", "where")


def parse_where(text: str, names: Collection[str]) -> Condition:
    parser = _Parser(text, names)
    condition = parser.either(0)
    parser.expect("end")
    return condition


class _Parser:
    """Recursive descent over (kind, text) tokens; a run of plain words is one name or value."""

    def __init__(self, text: str, names: Collection[str]) -> None:
        self.text, self.names, self.tokens, self.at = text, names, list[tuple[str, str]](), 0
        position, last = 0, len(text.rstrip())
        while position < last:
            if not (match := _TOKEN.match(text, position)):
                raise self.error(f"cannot read {text[position:].strip()!r}; is a quote left open?")
            position, kind = match.end(), str(match.lastgroup)
            word = match[kind]
            if kind == "sign" or (kind == "word" and word.lower() in _KEYWORDS):
                self.tokens.append((_SPELLINGS.get(word.lower(), word.lower()), word))
            elif kind == "word" and self.tokens and self.tokens[-1][0] == "word":
                self.tokens[-1] = ("word", f"{self.tokens[-1][1]} {word}")
            else:
                self.tokens.append(("word" if kind == "word" else "quoted", word))
        self.tokens.append(("end", ""))

    def error(self, problem: str) -> InputError:
        return InputError(
            f"--where {self.text[:200]!r}: {problem} A condition looks like "
            "\"age >= 18 and region in (North, 'South West')\"; quote a name or value that holds signs.",
            "where",
        )

    def accept(self, *kinds: str) -> str | None:
        kind = self.tokens[self.at][0]
        self.at += kind in kinds and kind != "end"
        return kind if kind in kinds else None

    def expect(self, *kinds: str, wanted: str = "") -> str:
        found = self.tokens[self.at][1]
        if not self.accept(*kinds):
            wanted = wanted or ("'and', 'or' or the end" if kinds == ("end",) else repr(kinds[0]))
            raise self.error(f"expected {wanted} but found {repr(found) if found else 'nothing more'}.")
        return found

    def either(self, depth: int) -> Condition:
        return self.joined("or", lambda: self.joined("and", lambda: self.single(depth)))

    def joined(self, joiner: str, operand: Callable[[], Condition], separator: str = "") -> Condition:
        operands = [operand()]
        while self.accept(separator or joiner):
            operands.append(operand())
        return Condition(joiner, tuple(operands))

    def single(self, depth: int) -> Condition:
        if depth > DEEPEST:
            raise self.error(f"it is nested more than {DEEPEST} deep.")
        if self.accept("not"):
            return Condition("not", (self.single(depth + 1),))
        if self.accept("("):
            inner = self.either(depth + 1)
            self.expect(")")
            return inner
        left = self.word("a column")
        if left not in self.names and as_number(left) is not None and (sign := self.accept(*_MIRRORED)):
            column = find_column(self.word("a column"), self.names, "where")
            bounds = [Condition(_MIRRORED[sign], column=column, value=left)]
            bounds += [self.compared(column, sign)] if (sign := self.accept(*_MIRRORED)) else []
            return Condition("and", tuple(bounds))
        column = find_column(left, self.names, "where")
        is_test, negated = self.accept("is"), self.accept("not")
        test = self.missing(column) if is_test else self.test(column)
        return Condition("not", (test,)) if negated else test

    def test(self, column: str) -> Condition:
        if self.accept("in"):
            self.expect("(")
            any_of = self.joined("or", lambda: self.compared(column, "=="), ",")
            self.expect(")")
            return any_of
        if self.accept("between"):
            low = self.compared(column, ">=")
            self.expect("and")
            return Condition("and", (low, self.compared(column, "<=")))
        sign = self.tokens[self.at][0]
        self.expect(*_COMPARISONS, wanted="a comparison such as == or >=")
        return self.compared(column, sign)

    def missing(self, column: str) -> Condition:
        if self.word("'missing'").lower() not in ("missing", "na", "null"):
            raise self.error("'is' goes with 'missing' or 'not missing'; compare values with ==.")
        return Condition("missing", column=column)

    def compared(self, column: str, sign: str) -> Condition:
        quoted, value = self.tokens[self.at][0] == "quoted", self.word("a value")
        return Condition(sign, column=column, value=value, other_column=value in self.names, quoted=quoted)

    def word(self, wanted: str) -> str:
        return self.expect("word", "quoted", wanted=wanted)
