"""An expression as a tree whose nodes remember where they were typed, so that an error can point there."""

from dataclasses import dataclass
from functools import cached_property

from surveyml.errors import InputError

_SHOWN_BEFORE, _SHOWN = 40, 100


@dataclass(frozen=True)
class Place:
    """A stretch of the text that was given to an option."""

    typed: str
    option: str
    start: int
    end: int

    def error(self, problem: str) -> InputError:
        """The problem, then the text with this stretch marked under it, unless the problem quotes it all."""
        if repr(self.typed.strip()) in problem:
            return InputError(problem, self.option)
        first = max(self.start - _SHOWN_BEFORE, 0)
        shown = "".join(" " if sign.isspace() else sign for sign in self.typed[first : first + _SHOWN])
        marks = " " * (self.start - first) + "^" * max(min(self.end, first + _SHOWN) - self.start, 1)
        return InputError(f"{problem}\n  {shown}\n  {marks}", self.option)


@dataclass(frozen=True)
class Expression:
    """One node of the tree.

    | `operator`                    | `value`                 | `operands`                              |
    | `name`, `number`              | the variable; its digits|                                         |
    | `word`, `quoted`              | a label or a code       | what else the same text could spell     |
    | `+`, `*`                      | each operand's sign     | two or more                             |
    | a function, or any other sign |                         | its arguments                           |
    | `setting`                     | its name, as `min`      | its value                               |
    | `rule`, of a recode           |                         | the old values, and last the new one    |
    | `range`                       |                         | two words, of which an open end is empty|
    """

    operator: str
    place: Place
    operands: tuple["Expression", ...] = ()
    value: str = ""

    @property
    def text(self) -> str:
        """As it was typed, with single spaces."""
        return " ".join(self.place.typed[self.place.start : self.place.end].split())

    @cached_property
    def depth(self) -> int:
        return 1 + max((operand.depth for operand in self.operands), default=0)

    @property
    def variables(self) -> list[str]:
        """The variables that it names, in order."""
        if self.operator == "name":
            return [self.value]
        return list(dict.fromkeys(name for operand in self.operands for name in operand.variables))

    def error(self, problem: str) -> InputError:
        return self.place.error(problem)
