"""The variables that a study defines: by `--derive`, by `--scale`, or by an expression in place of a name."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from surveyml.codebook.names import column_named
from surveyml.errors import InputError
from surveyml.language.expressions import Expression
from surveyml.language.parser import parse, parse_scale
from surveyml.language.terms import Term, parse_terms
from surveyml.study import Study

MAX_DERIVED = 1000
SCALES = ("mean", "sum")


class _Made(Protocol):
    @property
    def variables(self) -> Sequence[str]: ...


def with_inputs(names: Iterable[str], derived: Mapping[str, _Made]) -> list[str]:
    """These variables, then all that they are made from, however indirectly. `derived` is in order."""
    needed = dict.fromkeys(names)
    for name in reversed(list(derived)):
        if name in needed:
            needed |= dict.fromkeys(derived[name].variables)
    return list(needed)


class Definitions:
    """Each derived variable's expression, after those of the variables that it uses.

    An expression that was given no name is known by its text. So is a scale within a larger expression, and
    any of a scale's items that is computed: every scale is then a variable, and so is each of its items.
    """

    def __init__(self, study: Study, columns: Collection[str]) -> None:
        self.expressions: dict[str, Expression] = {}
        self.names = dict.fromkeys(columns)
        """The file's columns and the derived variables that the user named."""
        if len(study.derive) + len(study.scale) > MAX_DERIVED:
            raise InputError(f"A study may derive at most {MAX_DERIVED:,} variables. Use fewer.", "derive")
        scales = dict(study.scale)
        for name, text in study.derive.items():
            expression = parse(text, self.names | dict.fromkeys(scales), "derive")
            for scale in [scale for scale in scales if scale in expression.variables]:
                self._name(scale, parse_scale(scales.pop(scale), self.names))
            self._name(name, expression)
        items = dict(self.names)
        for name, words in scales.items():
            self._name(name, parse_scale(words, items))

    def variable(self, word: str, option: str) -> str:
        """The variable that a name or an expression stands for."""
        return column_named(word, self.names) or self._unnamed(parse(word, self.names, option))

    def terms(self, word: str, option: str) -> tuple[Term, ...]:
        return parse_terms(word, self.names, option, self._unnamed)

    def condition(self, text: str, option: str) -> Expression:
        return self._operands_named(parse(text, self.names, option), inside=True)

    def needed_for(self, names: Iterable[str]) -> list[str]:
        return with_inputs(names, self.expressions)

    def sources(self, *names: str) -> list[str]:
        """The file's columns among these variables and behind them."""
        return [name for name in self.needed_for(names) if name not in self.expressions]

    def _name(self, name: str, expression: Expression) -> None:
        if name in self.names:
            taken = "another derived variable" if name in self.expressions else "a column"
            raise InputError(
                f"{name!r} has the name of {taken}. Give it a new name, such as {name}_2.",
                expression.place.option,
            )
        self._add(name, expression)
        self.names[name] = None

    def _unnamed(self, expression: Expression) -> str:
        if expression.operator == "name":
            return expression.value
        if expression.text not in self.expressions:
            self._add(expression.text, expression)
        return expression.text

    def _add(self, name: str, expression: Expression) -> None:
        if not expression.variables:
            raise expression.error(f"{name[:100]} uses no column, so it would be the same in every row.")
        self.expressions[name] = self._operands_named(expression)

    def _operands_named(self, node: Expression, *, inside: bool = False) -> Expression:
        if node.operator not in SCALES:
            return replace(node, operands=tuple(self._operands_named(o, inside=True) for o in node.operands))
        if inside:
            return self._as_name(node)
        return replace(node, operands=tuple(map(self._item, node.operands)))

    def _item(self, node: Expression) -> Expression:
        if node.operator == "negative":
            return replace(node, operands=(self._as_name(node.operands[0]),))
        return node if node.operator == "setting" else self._as_name(node)

    def _as_name(self, node: Expression) -> Expression:
        return Expression("name", node.place, value=self._unnamed(node))
