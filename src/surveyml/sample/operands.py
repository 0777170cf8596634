"""A part of an expression together with what it yields, and the code that a typed value stands for."""

from collections.abc import Mapping
from dataclasses import dataclass

from surveyml.codebook.survey import Kind, Level, Variable
from surveyml.errors import did_you_mean, listed
from surveyml.files.words import yes_or_no
from surveyml.language.expressions import Expression
from surveyml.sample.levels import as_number, match_level
from surveyml.sample.steps import Formula

YES_NO = {0.0: "No", 1.0: "Yes"}


@dataclass(frozen=True)
class Operand:
    formula: Formula
    variable: Variable
    """The kind, levels and label of its values."""

    @classmethod
    def of(
        cls, formula: Formula, labels: Mapping[float, str] | None = None, kind: Kind = "nominal"
    ) -> "Operand":
        """Numbers, or with `labels` categories, in the order of their codes."""
        if labels is None:
            return cls(formula, Variable(formula.text, "", "numeric"))
        levels = tuple(Level(code, labels[code]) for code in sorted(labels))
        kind = "binary" if len(levels) == 2 else kind
        return cls(formula, Variable(formula.text, "", kind, levels, declared_order=True))

    @classmethod
    def number(cls, value: float, text: str = "") -> "Operand":
        return cls.of(Formula("number", numbers=(value,), text=text))

    @property
    def labels(self) -> dict[float, str]:
        return {level.code: level.label for level in self.variable.levels}

    @property
    def is_condition(self) -> bool:
        """Whether 1 means yes and 0 means no."""
        return bool(self.labels) and all(
            code in (0, 1) and (as_number(label) == code or yes_or_no(label) == code)
            for code, label in self.labels.items()
        )

    @property
    def is_unordered_text(self) -> bool:
        return self.variable.text and self.variable.kind != "ordered"

    @property
    def is_categories(self) -> bool:
        """Whether its codes only name categories, so that arithmetic on them means nothing."""
        return (self.variable.kind == "nominal" or self.is_unordered_text) and not self.is_condition

    def code_or_none(self, value: Expression) -> float | None:
        """The code that a typed label or number stands for."""
        variable, word = self.variable, value.value.replace("−", "-")
        level = match_level(value.value, variable, variable.levels)
        if variable.text or (number := as_number(word)) is None:
            spelt = (code for text, code in variable.spellings.items() if text.casefold() == word.casefold())
            return level.code if level else next(spelt, None)
        if level and level.code != number and value.operator != "quoted":
            raise value.error(
                f"{word} could be a code of {variable.name} or the label of its code {level.code:g}. "
                f"Give the label in quotes, as in {variable.name} == '{word}'."
            )
        return level.code if level else number

    def code(self, value: Expression) -> float:
        if (code := self.code_or_none(value)) is not None:
            return code
        name, word, labels = self.variable.name, value.value[:100], list(self.labels.values())
        if not labels:
            raise value.error(f"{name} holds numbers, and {word!r} is not one.")
        hint = did_you_mean(word, labels) or f" Its levels are {listed(list(map(repr, labels)), most=12)}."
        raise value.error(f"{name} has no level {word!r}.{hint}")

    def require_order(self, place: Expression) -> None:
        if self.is_unordered_text:
            raise place.error(
                f"{self.variable.name} holds unordered text, so none of its answers is above another. "
                "List the answers that you mean, or give their order with --levels."
            )
