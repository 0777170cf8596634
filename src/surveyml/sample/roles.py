"""Which columns a study names, and for what."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from surveyml.codebook.names import find_column, find_columns, globbed
from surveyml.codebook.survey import Variable
from surveyml.errors import InputError
from surveyml.language.terms import Term, distinct, parse_term
from surveyml.sample.scales import Signs, parse_scale
from surveyml.sample.where import Condition, parse_where
from surveyml.study import Study

DESIGN_OPTIONS = ("weights", "strata", "cluster", "fpc", "split")


@dataclass(frozen=True)
class Roles:
    outcome: str
    design: Mapping[str, str]
    """The column of each of `DESIGN_OPTIONS` that is given."""
    terms: tuple[Term, ...]
    """In the user's order, with those that a glob or the default brought in."""
    named: frozenset[str]
    """The predictors that the user spelled out."""
    scales: Mapping[str, Signs]
    where: Condition | None
    references: Mapping[str, str]

    @classmethod
    def of(cls, study: Study, columns: Collection[str]) -> Self:
        if study.outcome is None:
            raise InputError("Name the outcome to predict, with -y (in Python, outcome=).", "outcome")
        scales = {name: parse_scale(name, words, columns) for name, words in study.scale.items()}
        names = dict.fromkeys([*columns, *scales])
        outcome = find_column(study.outcome, names, "outcome")
        given = {option: getattr(study, option) for option in DESIGN_OPTIONS}
        design = {option: find_column(word, columns, option) for option, word in given.items() if word}
        if option := next((option for option, name in design.items() if name == outcome), None):
            raise InputError(f"{outcome} is both the outcome and --{option}. Choose one use for it.", option)
        excluded = set(find_columns(study.exclude, names, "exclude"))
        reserved = {outcome, *design.values(), *(item for signs in scales.values() for item in signs)}
        terms, named = _terms(study, names, reserved)
        if outcome in named:
            raise InputError(f"{outcome} is the outcome, so it cannot also be a predictor.", "predictors")
        return cls(
            outcome,
            design,
            tuple(term for term in terms if excluded.isdisjoint(term.variables)),
            frozenset(named),
            scales,
            parse_where(study.where, columns) if study.where else None,
            {find_column(word, names, "reference"): level for word, level in study.reference.items()},
        )

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term.variables))

    @property
    def items(self) -> list[str]:
        return list(dict.fromkeys(item for signs in self.scales.values() for item in signs))

    @property
    def filters(self) -> list[str]:
        return self.where.columns if self.where else []

    @property
    def columns(self) -> list[str]:
        """The columns to read from the file."""
        wanted = [self.outcome, *self.predictors, *self.items, *self.filters, *self.design.values()]
        return [name for name in dict.fromkeys(wanted) if name not in self.scales]

    def unusable(self, variables: Mapping[str, Variable]) -> dict[str, str]:
        """The predictors that the user did not spell out and that cannot serve, each with the reason."""
        reasons = {name: variables[name].left_out for name in self.predictors if name in variables}
        return {name: reason for name, reason in reasons.items() if reason and name not in self.named}


def _terms(study: Study, names: Collection[str], reserved: set[str]) -> tuple[tuple[Term, ...], set[str]]:
    terms: list[Term] = []
    named: set[str] = set()
    if not study.predictors:
        terms += [Term.of(name) for name in names if name not in reserved]
    for option, words in (("predictors", study.predictors), ("keep", study.keep)):
        for word in words:
            if matches := globbed(word, names):
                terms += [Term.of(name) for name in matches if name not in reserved]
            else:
                terms.append(parse_term(word, names, option))
                named.update(terms[-1].variables)
    return distinct(terms), named
