"""Making a study's derived variables from the columns of its file."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from surveyml.arrays import Flags, Floats
from surveyml.codebook.survey import Level, Survey, Variable
from surveyml.errors import InputError, Note, Question, counted, listed
from surveyml.language.definitions import SCALES, Definitions
from surveyml.language.expressions import Expression
from surveyml.sample.learning import FormulaLearner
from surveyml.sample.levels import find_level, levels_present
from surveyml.sample.operands import Operand
from surveyml.sample.sample import Records
from surveyml.sample.scales import ScaleLearner
from surveyml.sample.steps import Fault, Formula, Inputs, Scale, Step
from surveyml.study import Study


@dataclass
class Derivation:
    """A survey that gains derived variables as they are asked for."""

    study: Study
    definitions: Definitions
    survey: Survey
    """Its `variables` and `codes` include the derived ones. Its `data` holds only the file's columns."""
    steps: dict[str, Step] = field(default_factory=dict)
    scale_items: Records = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @property
    def tables(self) -> dict[str, Records]:
        """`derived` says how each variable was made, with the mean and SD that it learned."""
        records = []
        for name, step in self.steps.items():
            record: dict[str, Any] = {"variable": name, "expression": self.definitions.expressions[name].text}
            if isinstance(step, Scale):
                record |= {"expression": step.text, "summed": step.summed, "min_answered": step.min_answered}
                records.append(record | {"rescaled": any(slope != 1 for _, slope in step.rescaling)})
            else:
                learned = [dict(zip(("of", "mean", "sd"), each, strict=True)) for each in step.centres]
                records += [record | each for each in learned or [{}]]
        return {"derived": records, "scale_items": self.scale_items}

    def make(self, names: Iterable[str], weights: Floats, scope: Flags) -> None:
        """Derive these variables, and those that they need, unless they are already made.

        Means and alphas are learned from the rows with a positive weight. It is an error if a row in `scope`
        has a value that its step cannot take; outside the scope, such a row is missing.
        """
        needed = set(self.definitions.needed_for(names))
        for name, expression in self.definitions.expressions.items():
            if name in needed and name not in self.steps:
                if expression.operator in SCALES:
                    self._make_scale(name, expression, weights, scope)
                else:
                    self._make_formula(name, expression, weights, scope)

    def rows_where(self, condition: Expression, weights: Floats) -> Flags:
        """The rows in which a condition is known to hold."""
        self.make(condition.variables, weights, weights > 0)
        formula = FormulaLearner(self.survey, weights).condition(condition).formula
        return np.asarray(self._values(formula, condition, weights > 0) == 1)

    def _make_scale(self, name: str, expression: Expression, weights: Floats, scope: Flags) -> None:
        learner = ScaleLearner(name, expression, self.survey, self.study)
        scale = learner.scale()
        # A suspected missing code would distort the items' ranges and directions, so it is asked about first.
        if not any(self.survey.variables[source].questions for source in self.definitions.sources(name)):
            if question := learner.question():
                self.questions.append(question)
            else:
                scale, items, notes = learner.described(scale, weights)
                self.scale_items += items
                self.notes += notes
        self._add(name, scale, Variable(name, "", "numeric"), scale.values(Inputs(self.survey.codes), scope))

    def _make_formula(self, name: str, expression: Expression, weights: Floats, scope: Flags) -> None:
        operand = self._in_given_order(name, FormulaLearner(self.survey, weights).operand(expression))
        codes, made = self._values(operand.formula, expression, scope), operand.variable
        variable = Variable(name, made.label, made.kind, made.levels, made.text, ends=made.ends)
        variable = replace(variable, declared_order=made.declared_order)
        if not variable.levels and _zero_or_one(codes):
            variable = replace(Variable.of(name, codes, "binary"), label=made.label)
        self._add(name, operand.formula, variable, codes)

    def _in_given_order(self, name: str, operand: Operand) -> Operand:
        """The operand as an ordered scale from 1, if `--levels` names it."""
        if name not in self.study.levels or not operand.labels:
            return operand
        variable = replace(operand.variable, name=name)
        levels = [find_level(word, variable, variable.levels, "levels") for word in self.study.levels[name]]
        if others := [repr(level.label) for level in variable.levels if level not in levels]:
            raise InputError(f"--levels leaves out {listed(others)} of {name}. List every level.", "levels")
        rules = [(level.code, level.code, float(place)) for place, level in enumerate(levels, 1)]
        formula = Formula.lookup(operand.formula, rules, np.nan, np.nan)
        labels = {float(place): level.label for place, level in enumerate(levels, 1)}
        ordered = Operand.of(formula, labels, "ordered")
        ends = ordered.variable.levels[0], ordered.variable.levels[-1]
        return replace(ordered, variable=replace(ordered.variable, label=variable.label, ends=ends))

    def _add(self, name: str, step: Step, variable: Variable, codes: Floats) -> None:
        study, survey = self.study, self.survey
        if name in study.missing_codes and name in study.derive:
            raise InputError(
                f"{name} is derived, and --missing-codes is for the file's columns. Give the codes for its "
                "source, or use recode() with a rule such as 9 = missing.",
                "missing_codes",
            )
        if name in study.numeric:
            variable = replace(variable, kind="numeric", levels=(), text=False)
        elif name in study.categorical and variable.kind != "binary":
            levels = tuple(levels_present(variable, codes))
            variable = replace(variable, kind="binary" if len(levels) == 2 else "nominal", levels=levels)
        variable = replace(variable, label=study.label.get(name, variable.label))
        self.steps[name] = step
        self.survey = replace(
            survey, variables={**survey.variables, name: variable}, numbers={**survey.numbers, name: codes}
        )

    def _values(self, formula: Formula, expression: Expression, scope: Flags) -> Floats:
        inputs = Inputs(self.survey.codes)
        values = formula.values(inputs, scope)
        if inputs.faults:
            fault = inputs.faults[0]
            raise _part_typed_as(fault.formula.text, expression).error(self._explained(fault))
        return values

    def _explained(self, fault: Fault) -> str:
        formula, rows = fault.formula, counted(int(fault.rows.sum()), "row")
        x, last = formula.operands[0].text, formula.operands[-1].text
        if formula.operator == "lookup":
            variable = self.survey.variables.get(x, Variable(x, "", "numeric"))
            values = [_spelt(level, variable) for level in levels_present(variable, fault.values[fault.rows])]
            return (
                f"The recode of {x} does not cover {listed(values)} ({rows}). Give each a rule, or end with "
                "else = missing, else = same or else = a label."
            )
        fix = {
            "log": f"Use log({x} + 1) if its lowest value is 0, or leave such rows out with "
            f"if({x} > 0, log({x}), missing).",
            "sqrt": f"Leave such rows out with if({x} >= 0, sqrt({x}), missing).",
            "*": f"Leave such rows out with if({last} != 0, {formula.text}, missing).",
        }.get(formula.operator, "Use other units, or leave such rows out with if(...).")
        return f"In {rows}, {fault.reason}. {fix}"


def _spelt(level: Level, variable: Variable) -> str:
    code = f"{level.code:.15g}"
    return repr(level.label) if variable.text else code if level.label == code else f"{code} {level.label!r}"


def _zero_or_one(codes: Floats) -> bool:
    if np.fmax.reduce(codes) != 1 or np.fmin.reduce(codes) != 0:
        return False
    return not ((codes > 0) & (codes < 1)).any()


def _part_typed_as(text: str, expression: Expression) -> Expression:
    parts = [expression]
    for part in parts:
        if part.text == text:
            return part
        parts += part.operands
    return expression
