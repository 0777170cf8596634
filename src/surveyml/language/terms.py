"""The term grammar: `age`, `age^2`, `log(x)`, `spline(x)`, `factor(x)` and `a:b`. Nothing is evaluated."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, cast

from surveyml.codebook.names import column_named
from surveyml.errors import InputError, did_you_mean

Transform = Literal["plain", "log", "spline", "factor"]
HIGHEST_POWER = 20
MAX_PARTS = 4

_CALL = re.compile(r"(log|spline|factor)\s*\((.*)\)", re.IGNORECASE | re.DOTALL)
_POWER = re.compile(r"(.*)\^\s*([0-9]{1,6})", re.DOTALL)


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
        return label + {"log": " (log)", "spline": " (spline)", "factor": " (as categories)"}.get(
            self.transform, ""
        )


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


def parse_term(word: str, names: Collection[str], option: str = "predictors") -> Term:
    """The term that a word spells. A column's exact name wins over the grammar, colons and all."""
    pieces, parts = word.split(":"), list[Part]()
    while pieces:
        # The longest run of pieces that spells one part, since a name may hold colons.
        runs = (":".join(pieces[:length]) for length in range(min(len(pieces), 20), 0, -1))
        run, part = next(((run, part) for run in runs if (part := _part(run, names))), (pieces[0], None))
        if part is None:
            raise _unknown(run.strip(), names, option)
        parts.append(part)
        pieces = pieces[run.count(":") + 1 :]
    for part in parts:
        if not 1 <= part.power <= HIGHEST_POWER:
            raise InputError(f"In {word!r}, the power must be from 1 to {HIGHEST_POWER}.", option)
    if len(parts) > MAX_PARTS:
        raise InputError(f"{word!r} joins more than {MAX_PARTS} variables. Use fewer in one term.", option)
    if len({part.variable for part in parts}) < len(parts):
        raise InputError(f"{word!r} uses a variable twice. For its square, write NAME^2.", option)
    return Term(tuple(parts))


def _part(word: str, names: Collection[str]) -> Part | None:
    if (name := column_named(word, names)) is not None:
        return Part(name)
    word = word.strip()
    if (call := _CALL.fullmatch(word)) and (name := column_named(call[2], names)) is not None:
        return Part(name, cast(Transform, call[1].lower()))
    if (power := _POWER.fullmatch(word)) and (name := column_named(power[1], names)) is not None:
        return Part(name, power=int(power[2]))
    return None


def _unknown(word: str, names: Collection[str], option: str) -> InputError:
    inner = (
        call[2]
        if (call := _CALL.fullmatch(word))
        else power[1]
        if (power := _POWER.fullmatch(word))
        else word
    )
    if re.search(r"[()^*+~/]", inner):
        return InputError(
            f"{word!r} is neither a column nor a term.{did_you_mean(word, names)} "
            "Terms look like age^2, log(age), spline(age), factor(age) and age:sex.",
            option,
        )
    hint = did_you_mean(inner, names) or " `surveyml inspect FILE` lists the columns."
    return InputError(f"There is no column {inner.strip()!r}.{hint}", option)
