"""Which variables a study names, and for what."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from surveyml.codebook.names import find_column, find_columns, globbed
from surveyml.errors import InputError
from surveyml.language.definitions import SCALES, Definitions
from surveyml.language.expressions import Expression
from surveyml.language.terms import Term, distinct, parse_terms
from surveyml.sample.plausible import plausible_columns
from surveyml.study import Study, options_of

DESIGN_OPTIONS = ("weights", "strata", "cluster", "fpc", "split")
_RESTATING = (*SCALES, "recode", "center", "standardise")
"""A variable made so would be collinear with its sources, and takes their place as a default predictor."""


@dataclass(frozen=True)
class Roles:
    """Every name here is a column of the file or a derived variable."""

    definitions: Definitions
    outcome: str
    """Empty for a command that has none."""
    design: Mapping[str, str]
    """The variable of each of `DESIGN_OPTIONS` that is given."""
    terms: tuple[Term, ...]
    """In the user's order, with those that a glob or the default brought in."""
    blocks: tuple[tuple[Term, ...], ...]
    """The terms of each `--block`."""
    targets: tuple[str, ...]
    """The variables of `--columns`."""
    named: frozenset[str]
    """The predictors and targets that the user spelled out."""
    by: str | None
    where: Expression | None
    references: Mapping[str, str]
    replicates: tuple[str, ...]
    plausible: tuple[str, ...]
    """The outcome is the first of these, in a command that has one."""

    @classmethod
    def of(cls, study: Study, columns: Collection[str], weight_sets: Collection[str] = ()) -> Self:
        """`weight_sets` are columns of replicate weights, declared or not, which no glob matches."""
        definitions, options = Definitions(study, columns), options_of(study.analysis)
        names = definitions.names
        plausible = plausible_columns(study, names)
        replicates = tuple(find_columns(study.replicates, columns, "replicates"))
        if study.outcome is None and "outcome" in options and not plausible:
            raise InputError("Name the outcome to predict, with -y.", "outcome")
        if study.predictors and study.blocks:
            raise InputError(
                "The blocks together are the predictors. Give --block or -x, not both.", "blocks"
            )
        outcome = "" if study.outcome is None else definitions.variable(study.outcome, "outcome")
        outcome = plausible[0] if plausible and "outcome" in options else outcome
        given = {option: getattr(study, option) for option in DESIGN_OPTIONS}
        design = {option: find_column(word, names, option) for option, word in given.items() if word}
        if option := next((option for option, name in design.items() if name == outcome), None):
            raise InputError(f"{outcome} is both the outcome and --{option}. Choose one use for it.", option)
        by = definitions.variable(study.by, "by") if study.by else None
        where = definitions.condition(study.where, "where") if study.where else None
        reserved = {
            *([where.value] if where and where.operator == "name" else []),
            *definitions.needed_for(design.values()),
            by or outcome,
            *(name for each in plausible or [outcome] for name in _relatives(definitions, each)),
            *replicates,
            *weight_sets,
        }
        words = _Words(definitions, reserved, set())
        targets = words.variables(study.columns or (["*"] if study.analysis == "describe" else []))
        blocks = [words.terms(block, "blocks") for block in study.blocks]
        predictors = study.predictors or (["*"] if "predictors" in options and not blocks else [])
        terms = [term for block in blocks for term in block]
        terms += words.terms(predictors, "predictors", default=not study.predictors)
        terms += words.terms(study.keep, "keep")
        for each in (plausible or [outcome]) if outcome else ():
            _require_apart(definitions, each, words.named)
        if weight := next((name for name in replicates if name in words.named), None):
            raise InputError(f"{weight} is a replicate weight, so it cannot also be analysed.", "replicates")
        known = names | dict.fromkeys(definitions.expressions)
        excluded = set(find_columns(study.exclude, known, "exclude"))
        return cls(
            definitions,
            outcome,
            design,
            distinct(term for term in terms if excluded.isdisjoint(term.variables)),
            tuple(map(tuple, blocks)),
            tuple(name for name in targets if name in words.named or name not in excluded),
            frozenset(words.named),
            by,
            where,
            {find_column(word, known, "reference"): level for word, level in study.reference.items()},
            replicates,
            plausible,
        )

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term.variables))

    @property
    def offered(self) -> list[str]:
        """The predictors and targets that a glob or the default brought in."""
        return [name for name in dict.fromkeys([*self.targets, *self.predictors]) if name not in self.named]

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The outcome, or all its plausible values."""
        return self.plausible or (self.outcome,)

    @property
    def filters(self) -> list[str]:
        return self.where.variables if self.where else []

    @property
    def analysed(self) -> list[str]:
        """The variables whose values are analysed, as against those of the design and the filter."""
        names = [self.outcome, *self.plausible, *self.targets, *self.predictors, self.by]
        return [name for name in dict.fromkeys(names) if name]

    @property
    def columns(self) -> list[str]:
        """The columns to read from the file."""
        return self.definitions.sources(*self.analysed, *self.filters, *self.design.values())


@dataclass(frozen=True)
class _Words:
    """Reads names, globs and expressions, and keeps track of the variables that were spelled out."""

    definitions: Definitions
    reserved: Collection[str]
    """What no glob matches."""
    named: set[str]

    def variables(self, words: Sequence[str]) -> list[str]:
        found: list[str] = []
        for word in words:
            if matches := globbed(word, self.definitions.names):
                found += [name for name in matches if name not in self.reserved]
            else:
                found.append(self.definitions.variable(word, "columns"))
                self.named.add(found[-1])
        return list(dict.fromkeys(found))

    def terms(self, words: Sequence[str], option: str, *, default: bool = False) -> list[Term]:
        names, found = self.definitions.names, list[Term]()
        made = [each for name, each in self.definitions.expressions.items() if name in names]
        restated = {name for each in made if each.operator in _RESTATING for name in each.variables}
        passed_over = {*self.reserved, *restated}
        for word in words:
            if matches := list(names) if default else self._globbed(word):
                found += [Term.of(name) for name in matches if name not in passed_over]
            else:
                spelled = self.definitions.terms(word, option)
                self.named.update(name for term in spelled for name in term.variables)
                found += spelled
        return found

    def _globbed(self, word: str) -> list[str]:
        """As a glob `age*sex` would match a column age_by_sex, but it is the interaction."""
        if not (matches := globbed(word, self.definitions.names)):
            return []
        try:
            is_crossing = len(parse_terms(word, self.definitions.names, derive=lambda part: part.text)) > 1
        except InputError:
            return matches
        return [] if is_crossing else matches


def _relatives(definitions: Definitions, outcome: str) -> set[str]:
    """The outcome, what it is made from, and whatever else is made from those."""
    relatives = set(definitions.needed_for([outcome]))
    for name, expression in definitions.expressions.items():
        if not relatives.isdisjoint(expression.variables):
            relatives.add(name)
    return relatives


def _require_apart(definitions: Definitions, outcome: str, predictors: Collection[str]) -> None:
    """Refuse a predictor that is the outcome, or another form of the one column behind it."""
    own = definitions.sources(outcome)
    for name in sorted(predictors):
        if name == outcome:
            raise InputError(f"{outcome} is the outcome, so it cannot also be a predictor.", "predictors")
        if len(own) == 1 and definitions.sources(name) == own:
            raise InputError(
                f"{name} cannot be a predictor: like the outcome {outcome}, it comes from {own[0]} alone.",
                "predictors",
            )
