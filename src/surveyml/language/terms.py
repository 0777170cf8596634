"""The regression's terms: `age`, `age^2`, `log(x)`, `spline(x)`, `factor(x)`, `a:b` and `a*b`."""

import itertools
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Literal, cast

from surveyml.errors import InputError
from surveyml.language.expressions import Expression
from surveyml.language.parser import parse

Transform = Literal["plain", "log", "spline", "factor"]
MAX_POWER = 20
MAX_PARTS = 4


@dataclass(frozen=True)
class Part:
    """One variable within a term."""

    variable: str
    transform: Transform = "plain"
    power: int = 1

    def spelled(self, variable: str) -> str:
        """This part in the grammar, with other words for its variable."""
        inner = variable if self.transform == "plain" else f"{self.transform}({variable})"
        return inner if self.power == 1 else f"{inner}^{self.power}"

    def labelled(self, label: str) -> str:
        """This part as a table shows it, under its variable's label."""
        if self.power > 1:
            return label + {2: " (squared)", 3: " (cubed)"}.get(self.power, f" (power {self.power})")
        endings = {"plain": "", "log": " (log)", "spline": " (spline)", "factor": " (as categories)"}
        return label + endings[self.transform]


@dataclass(frozen=True)
class Term:
    """A product of parts. It enters or leaves a model whole, with all its columns."""

    parts: tuple[Part, ...]

    @classmethod
    def of(cls, *variables: str) -> "Term":
        """A main effect, or the interaction of several variables."""
        return cls(tuple(Part(variable) for variable in variables))

    @property
    def name(self) -> str:
        return ":".join(part.spelled(part.variable) for part in self.parts)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.variable for part in self.parts))


def distinct(terms: Iterable[Term]) -> tuple[Term, ...]:
    """The terms in order, without repeats; `a:b` and `b:a` are one."""
    seen: dict[frozenset[Part], Term] = {}
    for term in terms:
        seen.setdefault(frozenset(term.parts), term)
    return tuple(seen.values())


def parse_terms(
    word: str,
    names: Collection[str],
    option: str = "predictors",
    derive: Callable[[Expression], str] | None = None,
) -> tuple[Term, ...]:
    """The terms that a word spells: one, or as in R, `a`, `b` and `a:b` for `a*b`.

    `derive` makes a variable of any other expression, such as `center(age)`, and returns its name.
    """
    if word in names:
        return (Term.of(word),)

    def variable(node: Expression) -> str:
        if node.operator == "name" or (node.operator == "number" and node.value in names):
            return node.value
        if derive is None or not node.variables:
            raise node.error(
                f"{node.text!r} is neither a column nor a term. "
                "Terms look like age^2, log(age), spline(age), factor(age), age:sex and age*sex."
            )
        if node.operator == "+" and sum(bool(operand.variables) for operand in node.operands) > 1:
            raise node.error(
                "Give each term as a word of its own, with no + or - between them. For a sum or difference "
                f"of variables, write I({node.text})."
            )
        return derive(node)

    products = sorted(_products(parse(word, names, option), variable), key=len)
    return distinct(Term(parts) for parts in products)


def parse_term(word: str, names: Collection[str], option: str = "predictors") -> Term:
    """The single term that a word spells."""
    first, *others = parse_terms(word, names, option)
    if others:
        raise InputError(f"{word!r} stands for several terms. Name one, such as {others[-1].name}.", option)
    return first


def _products(node: Expression, variable: Callable[[Expression], str]) -> list[tuple[Part, ...]]:
    crosses = node.operator == "*" and "/" not in node.value and all(each.variables for each in node.operands)
    if not (crosses or node.operator == ":"):
        return [(_part(node, variable),)]
    found = _products(node.operands[0], variable)
    for operand in node.operands[1:]:
        more = _products(operand, variable)
        joined = [left + right for left, right in itertools.product(found, more)]
        found = [*found, *more, *joined] if crosses else joined
        if len(max(joined, key=len)) > MAX_PARTS:
            raise node.error(f"The term joins more than {MAX_PARTS} variables. Use fewer in one term.")
        if any(len({part.variable for part in parts}) < len(parts) for parts in joined):
            raise node.error("The term uses a variable twice. For its square, write NAME^2.")
    return found


def _part(node: Expression, variable: Callable[[Expression], str]) -> Part:
    operator, operands = node.operator, node.operands
    if operator in ("spline", "factor") or (operator == "log" and operands[0].operator == "name"):
        return Part(variable(operands[0]), cast(Transform, operator))
    if operator == "^" and operands[0].operator != "log" and operands[1].text.isdecimal():
        if not 1 <= float(operands[1].text) <= MAX_POWER:
            raise operands[1].error(f"The power must be from 1 to {MAX_POWER}.")
        return Part(variable(operands[0]), power=int(float(operands[1].text)))
    return Part(variable(node))
