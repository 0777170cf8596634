"""From an expression to a formula: labels become codes, kinds are checked, and means are learned."""

from dataclasses import dataclass, replace

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.survey import Survey
from surveyml.errors import did_you_mean
from surveyml.language.expressions import Expression
from surveyml.sample.levels import codes_problem
from surveyml.sample.operands import YES_NO, Operand
from surveyml.sample.recoding import choice, cut, is_keyword, recode
from surveyml.sample.steps import Formula, Inputs
from surveyml.solvers.univariate import mean_and_sd
from surveyml.study import as_arguments

_QUALIFIERS = {"log": "log", "sqrt": "square root", "abs": "absolute", "center": "centred", "cut": "bands",
               "standardise": "standardised", "recode": "recoded"}  # fmt: skip
"""What each function adds to the label of its argument."""


@dataclass(frozen=True)
class FormulaLearner:
    survey: Survey
    weights: Floats
    """For every row of the file; zero where nothing may be learned from the row."""

    def operand(self, node: Expression) -> Operand:
        """The formula of an expression, and the variable that it gives."""
        match node.operator:
            case "name":
                return Operand(Formula("name", text=node.value), self.survey.variables[node.value])
            case "number":
                return Operand.number(float(node.value), node.text)
            case "word" | "i" if node.operands:
                return self.operand(node.operands[0])
            case "word" | "quoted":
                hint = did_you_mean(node.value[:100], self.survey.variables)
                raise node.error(f"There is no column {node.value[:100]!r}.{hint}")
            case "and" | "or" | "not":
                return self._applied(node, [self.condition(each) for each in node.operands], YES_NO)
            case "missing":
                return self._applied(node, [self.operand(node.operands[0])], YES_NO)
            case "==" | "!=" | "<" | "<=" | ">" | ">=":
                left = self.operand(node.operands[0])
                return self._applied(node, [left, self._compared_with(left, node)], YES_NO)
            case "if":
                branches = [self._branch(each) for each in node.operands[1:]]
                return choice(self.condition(node.operands[0]), branches, node)
            case "spline" | "factor" | ":":
                fix = "Multiply with *." if node.operator == ":" else "Give it to -x as a term of its own."
                raise node.error(f"{node.text} is a term of the regression, not a variable. {fix}")
        return self._function(node)

    def condition(self, node: Expression) -> Operand:
        if (operand := self.operand(node)).is_condition:
            return operand
        example = f"== {operand.variable.levels[-1].label!r}" if operand.labels else "> 0"
        raise node.error(
            f"{node.text} is not a condition. Compare it with a value, as in {node.text} {example}."
        )

    def _function(self, node: Expression) -> Operand:
        """Arithmetic, or a function of one variable, whose label it carries on."""
        if node.operator == "recode":
            result = recode(first := self.operand(node.operands[0]), node)
        elif node.operator == "cut":
            result = cut(first := self._number(node.operands[0]), node)
        else:
            first, *others = map(self._number, node.operands)
            result = self._applied(node, [first, *others])
        if node.operator in ("log", "sqrt"):
            self._require_amounts(node.operands[0], node)
        if node.operator in ("center", "standardise"):
            moments = self._moments(first, node)
            result = Operand.of(replace(result.formula, operator="center", numbers=moments))
        if first.variable.label and node.operator in _QUALIFIERS:
            label = f"{first.variable.label} ({_QUALIFIERS[node.operator]})"
            return replace(result, variable=replace(result.variable, label=label))
        return result

    def _applied(
        self, node: Expression, operands: list[Operand], labels: dict[float, str] | None = None
    ) -> Operand:
        signs = tuple(-1.0 if sign in "-/" else 1.0 for sign in node.value) if node.operator in "+*" else ()
        return Operand.of(
            Formula(node.operator, tuple(each.formula for each in operands), signs, node.text), labels
        )

    def _number(self, node: Expression) -> Operand:
        if not (operand := self.operand(node)).is_categories:
            return operand
        name, first = operand.variable.name, next(iter(operand.labels.values()), "a")
        fix = f"Give them numbers, as in recode({name}, {first!r} = 1, ...)"
        if node.operator == "name" and not operand.variable.text:
            fix += f", or if its codes are amounts add {as_arguments({'numeric': [name]})}"
        raise node.error(f"{name} holds categories, which cannot be computed with. {fix}.")

    def _require_amounts(self, node: Expression, call: Expression) -> None:
        if node.operator == "name" and (problem := codes_problem(self.survey.variables[node.value])):
            raise node.error(f"{call.text} cannot be formed: {problem}")
        for operand in node.operands if node.operator in ("+", "*") else ():
            self._require_amounts(operand, call)

    def _compared_with(self, left: Operand, comparison: Expression) -> Operand:
        """The right-hand side: a label or code of the left one, or else whatever it computes."""
        right = comparison.operands[1]
        if comparison.operator not in ("==", "!="):
            left.require_order(comparison)
        if right.operator in ("word", "quoted"):
            if is_keyword(right, "missing") and left.code_or_none(right) is None:
                raise right.error(f"Nothing equals a missing value. Write {left.variable.name} is missing.")
            computes = right.variables or (right.operands and not left.labels)
            if not computes or left.code_or_none(right) is not None:
                return Operand.number(left.code(right))
        other = self.operand(right.operands[0] if right.operator == "quoted" else right)
        if not (left.variable.text or other.variable.text) or left.labels == other.labels:
            return other
        # The codes of words are our own, so two such variables are compared by label.
        if not (left.labels and other.labels and comparison.operator in ("==", "!=")):
            raise comparison.error(
                f"{comparison.text} compares words with other codes. Recode one side first."
            )
        codes = {label.casefold(): code for code, label in left.labels.items()}
        unmatched = min(codes.values()) - 1
        rules = [(code, code, codes.get(label.casefold(), unmatched)) for code, label in other.labels.items()]
        return Operand.of(Formula.lookup(other.formula, rules, unmatched, np.nan))

    def _branch(self, node: Expression) -> Operand | str | None:
        if is_keyword(node, "missing"):
            return None
        is_label = node.operator == "quoted" or (node.operator == "word" and not node.operands)
        is_band = node.operator == "word" and not node.variables and "-" in node.value[1:].replace("e-", "")
        return node.value if is_label or is_band else self.operand(node)

    def _moments(self, operand: Operand, node: Expression) -> tuple[float, float]:
        """The weighted mean, and 1 or the standard deviation, with the divisor n − 1 as in R's svyvar."""
        rows, totals, means, squares = 0, [], [], 0.0
        for block, inputs in Inputs(self.survey.codes).blocks(len(self.weights)):
            weights = self.weights[block]
            values = operand.formula.values(inputs, weights > 0)
            if not (used := np.isfinite(values) & (weights > 0)).all():
                values, weights = values[used], weights[used]
            if len(values):
                rows += len(values)
                totals.append(weights.sum())
                means.append(weights @ values / totals[-1])
                squares += weights @ np.square(values - means[-1])
        if rows < 2:
            raise node.error(f"{node.operands[0].text} has a value in fewer than two of the rows analysed.")
        mean, between = mean_and_sd(np.array(means), np.array(totals))
        sd = float(np.sqrt((squares / sum(totals) + between**2) * rows / (rows - 1)))
        return mean, sd if node.operator == "standardise" and sd > 4 * np.spacing(abs(mean)) else 1.0
