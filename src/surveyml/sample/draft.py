"""Reading a study's variables and settling its questions: the one path that every command's rows take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surveyml.arrays import Flags, Ints
from surveyml.codebook import variable_record
from surveyml.codebook.questions import settle, with_decisions
from surveyml.codebook.ranges import require_finite
from surveyml.codebook.reading import Source
from surveyml.codebook.survey import Survey, Variable
from surveyml.errors import InputError, Note, Question, listed
from surveyml.language.definitions import SCALES
from surveyml.sample.declared import Declared, declared_design
from surveyml.sample.derived import Derivation
from surveyml.sample.levels import levels_present, match_level
from surveyml.sample.losses import Losses
from surveyml.sample.markers import id_like_columns, names_units
from surveyml.sample.partition import sealed_rows
from surveyml.sample.plausible import siblings_question
from surveyml.sample.replicates import ReplicateSet, replicate_sets, replicates_question
from surveyml.sample.roles import Roles
from surveyml.sample.sample import Records
from surveyml.sample.screening import leak_question
from surveyml.study import FITTING, Study, options_of

FOLLOW_UP = "follow-up question"
MARKS_ROWS = "marks related rows"


@dataclass(frozen=True)
class DraftSample:
    """A study's variables in every row of the file, before any is coded for a model."""

    source: Source
    roles: Roles
    """Less the predictors and targets that are left out."""
    derivation: Derivation
    declared: Declared
    is_test: Flags | None
    """The test rows of `--holdout` or `--split`."""
    left_out: Mapping[str, str]
    """The predictors and targets that cannot serve, each with its reason."""
    losses: Losses
    weight_sets: Sequence[ReplicateSet] = ()
    """The columns that look like replicate weights, declared or not."""
    id_like: Sequence[str] = ()
    """The columns in which to look for related rows, beside the predictors."""

    @classmethod
    def of(cls, source: Source, together: Ints | None = None) -> Self:
        """`together` gives groups of the file's rows that a holdout must not split, beside any clusters."""
        study, sets = source.study, replicate_sets(source)
        weights = [name for each in sets for name in (each.weights, *each.columns)]
        roles = Roles.of(study, source.names, weights)
        id_like = id_like_columns(source) if study.analysis in FITTING and not study.cluster else []
        source.cells(list(dict.fromkeys([*roles.columns, *id_like])))  # One pass over the file reads both.
        survey = source.read(roles.columns or source.names[:1])
        try:
            return replace(cls._from(source, roles, survey, together), weight_sets=sets, id_like=id_like)
        except InputError:
            # A derived variable may have failed on the very code that a question is about.
            behind = roles.definitions.sources(*roles.definitions.expressions, *roles.filters)
            variables = [survey.variables[name] for name in behind if name in survey.variables]
            if questions := [question for variable in variables for question in variable.questions]:
                return cls.of(source.under(settled_study(study, questions)), together)
            raise

    @classmethod
    def _from(cls, source: Source, roles: Roles, survey: Survey, together: Ints | None) -> Self:
        study, everyone = source.study, np.ones(len(survey.data), dtype=bool)
        derivation = Derivation(study, roles.definitions, survey)
        derivation.make(roles.design.values(), everyone * 1.0, everyone)
        declared = declared_design(derivation.survey, roles.design, source, roles.replicates)
        is_test = sealed_rows(declared, study, together)
        weights = np.where(declared.weights > 0, declared.weights, 0.0)
        weights = weights if is_test is None else weights * ~is_test

        steps: dict[tuple[str, str | None], Flags] = {}
        if roles.where:
            steps["outside the subpopulation", None] = ~derivation.rows_where(roles.where, weights)
        steps |= {("missing a design value", name): rows for name, rows in declared.lacking.items()}
        steps["with zero weight", roles.design.get("weights")] = declared.weights == 0
        scope = ~np.logical_or.reduce(list(steps.values()))
        weights = weights * scope
        if roles.outcome:
            derivation.make(roles.outcomes, weights, scope)
            outcomes = [derivation.survey.codes(name) for name in roles.outcomes]
            steps["missing the outcome", roles.outcome] = np.isnan(np.sum(outcomes, axis=0))
            scope = scope & ~steps["missing the outcome", roles.outcome]
        derivation.make(roles.analysed, weights, scope)

        offered = [survey.variables[name] for name in roles.offered if name in survey.variables]
        left_out = {variable.name: variable.left_out for variable in offered if variable.left_out}
        if (design := declared.design.take(placed := declared.placed)).clustered:
            for variable in offered:
                if names_units(
                    variable, survey.codes(variable.name)[placed], design.units, bool(study.cluster)
                ):
                    left_out.setdefault(variable.name, MARKS_ROWS)
        gaps = {name: np.isnan(derivation.survey.codes(name)) for name in roles.predictors}
        losses = Losses(steps, gaps, dropping=bool(roles.outcome) and study.missing in (None, "drop"))
        draft = cls(source, roles, derivation, declared, is_test, {}, losses).without(left_out)
        if study.missing is None and not (study.predictors or study.blocks):
            return draft.without(dict.fromkeys(draft.losses.follow_ups(roles.named), FOLLOW_UP))
        return draft

    def without(self, reasons: Mapping[str, str]) -> Self:
        """The draft less some predictors or targets, each given with its reason."""
        terms = tuple(term for term in self.roles.terms if reasons.keys().isdisjoint(term.variables))
        targets = tuple(name for name in self.roles.targets if name not in reasons)
        gaps = {name: gap for name, gap in self.losses.gaps.items() if name not in reasons}
        return replace(
            self,
            roles=replace(self.roles, terms=terms, targets=targets),
            left_out={**self.left_out, **reasons},
            losses=replace(self.losses, gaps=gaps),
        )

    @property
    def study(self) -> Study:
        return self.source.study

    @property
    def survey(self) -> Survey:
        """Its `variables` and `codes` include the derived variables."""
        return self.derivation.survey

    @property
    def read(self) -> list[Variable]:
        """The variables whose reading decides the result."""
        roles = self.roles
        design = [name for name in roles.design.values() if name in self.derivation.steps]
        names = roles.definitions.needed_for([*roles.analysed, *roles.filters, *design])
        return [self.survey.variables[name] for name in names]

    @property
    def recorded_study(self) -> Study:
        """The study with what the rules decided written in, so that a rerun reads the same."""
        return with_decisions(self.study, self.read).plus({"exclude": self.follow_ups})

    @property
    def follow_ups(self) -> list[str]:
        return [name for name, reason in self.left_out.items() if reason == FOLLOW_UP]

    @property
    def notes(self) -> list[Note]:
        """What was decided about the file and its variables."""
        notes = [*self.survey.notes, *(note for variable in self.read for note in variable.notes)]
        notes += self.derivation.notes
        if unusable := [f"{name} ({why})" for name, why in self.left_out.items() if why != FOLLOW_UP]:
            among, option = (" of the predictors", "-x") if self.roles.terms else ("", "--columns")
            text = f"Left out{among}: {listed(unusable, most=20)}. To use one, name it with {option}."
            notes.append(Note("left_out", text))
        if self.follow_ups:
            text = (
                "Left out of the predictors, since many did not answer them and most rows would be lost: "
                f"{listed(self.follow_ups, most=20)}. To use one, name it with -x."
            )
            notes.append(Note("follow_ups_left_out", text))
        return notes

    @property
    def lookalikes(self) -> dict[str, list[str]]:
        """Columns that look like a design, other than those that the study uses."""
        roles = self.roles
        used = set(roles.definitions.needed_for([roles.outcome, *roles.named, *roles.design.values()]))
        found = self.source.design_columns()
        return {option: [name for name in names if name not in used] for option, names in found.items()}

    def tables(self, constant: tuple[str, ...] = ()) -> dict[str, Records]:
        """The tables `variables`, `derived` and `scale_items`. The `constant` predictors were left out."""
        roles, expressions = self.roles, self.roles.definitions.expressions
        made = [expressions[name] for name in self.derivation.steps]
        uses: dict[str, str] = {}
        for names, role in (
            ([roles.outcome], "outcome"),
            (roles.plausible, "plausible value"),
            (roles.targets, {"impute": "filled", "rake": "margin"}.get(self.study.analysis, "described")),
            ([name for name in roles.predictors if name not in constant], "predictor"),
            ([name for each in made if each.operator in SCALES for name in each.variables], "scale item"),
            *(([name], option) for option, name in roles.design.items()),
            ([roles.by], "by"),
            (roles.filters, "filter"),
            ([name for each in made for name in each.variables], "source"),
            ([*self.left_out, *constant], "left out"),
        ):
            uses |= {name: role for name in names if name and name not in uses}
        variables = [
            variable_record(self.survey.variables[name], self.survey, role)
            | ({"left_out": self.left_out[name]} if name in self.left_out else {})
            for name, role in uses.items()
        ]
        return {"variables": variables, **self.derivation.tables}


def open_questions(draft: DraftSample) -> list[Question]:
    """All that must be settled before an analysis can start."""
    questions = [question for variable in draft.read for question in variable.questions]
    questions += [
        *draft.derivation.questions,
        *filter(None, [replicates_question(draft.source, draft.weight_sets)]),
    ]
    if not draft.roles.outcome:
        return questions
    survey, eligible = draft.survey, draft.losses.eligible
    outcome, codes = survey.variables[draft.roles.outcome], survey.codes(draft.roles.outcome)
    require_finite(outcome.name, codes, eligible)
    events = [match_level(word, outcome, levels_present(outcome, codes)) for word in draft.study.event]
    if any(events):
        codes = np.isin(codes, [event.code for event in events if event]).astype(float)
    offered, y = draft.roles.offered, codes[eligible]
    leaks = [
        leak_question(survey.variables[name], survey.codes(name)[eligible], outcome, y, draft.study)
        for name in offered
    ]
    behind = draft.roles.definitions.sources(outcome.name)
    siblings = [siblings_question(outcome.name, column, offered, survey) for column in behind]
    loss = draft.losses.question() if draft.study.missing is None else None
    return [question for question in (loss, *questions, *siblings, *leaks) if question]


def settled_draft(
    source: Source, ask: Callable[[DraftSample], list[Question]] = open_questions
) -> DraftSample:
    """The draft that leaves no question open. This is where an analysis stops to ask, before any fitting."""
    draft = DraftSample.of(source)
    while questions := ask(draft):
        draft = DraftSample.of(source.under(settled_study(draft.study, questions)))
    return draft


def derived_draft(source: Source) -> DraftSample:
    """Every derived variable and the subpopulation, whatever the analysis. Questions may still be open."""
    study = source.study
    kept = {name: getattr(study, name) for name in ("where", *options_of("inspect"))}
    kept["columns"] = (*study.derive, *study.scale)
    return DraftSample.of(source.under(Study("inspect", study.data, **kept)))


def with_derived(survey: Survey, source: Source) -> Survey:
    """A survey with the derived variables of its source's study as columns: numbers, or labelled codes."""
    made = derived_draft(source).derivation
    if made.questions:
        return with_derived(survey, source.under(settled_study(source.study, made.questions)))
    for name in (*source.study.derive, *source.study.scale):
        variable = replace(made.survey.variables[name], text=False)
        survey = survey.with_variable(variable, made.survey.codes(name))
    return survey


def settled_study(study: Study, questions: list[Question]) -> Study:
    """The study with the guesses that it accepts. Raises `OpenQuestions` if that settles nothing."""
    guesses = [question for question in questions if question.guessable and study.accept_guesses]
    settled = settle(study, guesses or questions)
    return settled if settled != study else settle(replace(study, accept_guesses=False), questions)
