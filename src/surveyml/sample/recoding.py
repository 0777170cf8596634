"""The functions that make categories: `cut`, `recode` and `if`. Labels carry through them."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surveyml.codebook.survey import Kind
from surveyml.files.spelling import spelt_number
from surveyml.language.expressions import Expression
from surveyml.sample.levels import as_number
from surveyml.sample.operands import Operand
from surveyml.sample.steps import UNCHANGED, UNCOVERED, Formula

_SAME = ("same", "copy")
_OPEN_ENDS = ("", "lo", "lowest", "hi", "highest")

Span = tuple[float, float]


def is_keyword(node: Expression, *words: str) -> bool:
    return node.operator == "word" and node.value.lower() in words


def cut(source: Operand, node: Expression) -> Operand:
    """Bands numbered from 1, each from its cut up to below the next."""
    cuts = [source.code(each) for each in node.operands[1:]]
    for before, after, place in zip(cuts, cuts[1:], node.operands[2:], strict=False):
        if after <= before:
            rising = ", ".join(map(spelt_number, sorted(set(cuts))))
            raise place.error(f"Each cut must be above the one before it: {rising}.")
    names = list(map(spelt_number, cuts))
    middle = [f"{low} to under {high}" for low, high in itertools.pairwise(names)]
    labels = [f"under {names[0]}", *middle, f"{names[-1]}+"]
    codes = [float(code) for code in range(1, len(labels) + 1)]
    formula = Formula("lookup", (source.formula,), (*cuts, *codes, np.nan), node.text)
    return Operand.of(formula, dict(zip(codes, labels, strict=True)))


def recode(source: Operand, node: Expression) -> Operand:
    """The first rule that holds a value decides. A missing value stays missing unless a rule names it."""
    rules = node.operands[1:]
    spans = [
        [_span(source, old) for old in rule.operands[:-1] if not is_keyword(old, "else", "missing")]
        for rule in rules
    ]
    new = [rule.operands[-1] for rule in rules]
    given = [each for each in new if not is_keyword(each, "missing", *_SAME)]
    worded = any(each.operator == "quoted" or _number(each) is None for each in given)
    keeps = next((each for each in new if is_keyword(each, *_SAME)), None)
    if keeps and (worded or source.labels):
        codes, labels, kind = _beside_old_levels(source, keeps, new, spans)
    elif worded:
        words = dict.fromkeys(each.value for each in given)
        codes = {word: float(code) for code, word in enumerate(words, 1)}
        labels, kind = {code: word for word, code in codes.items()}, "nominal"
    else:
        codes, labels, kind = {each.value: _number(each) or 0.0 for each in given}, {}, "numeric"

    def result(value: Expression) -> float:
        if is_keyword(value, *_SAME):
            return UNCHANGED
        return np.nan if is_keyword(value, "missing") else codes[value.value]

    def special(word: str, default: float) -> float:
        found = (rule for rule in rules if any(is_keyword(old, word) for old in rule.operands[:-1]))
        return next((result(rule.operands[-1]) for rule in found), default)

    table = [(*span, result(value)) for own, value in zip(spans, new, strict=True) for span in own]
    formula = Formula.lookup(source.formula, table, special("else", UNCOVERED), special("missing", np.nan))
    formula = replace(formula, text=node.text)
    if not (keeps and labels):
        return Operand.of(formula, labels or None, kind)
    reached = formula.looked_up(np.array([*source.labels, np.nan])).tolist()
    labels = {code: label for code, label in labels.items() if code in reached}
    recoded, old = Operand.of(formula, labels or None, kind), source.variable
    if not labels:
        return recoded
    return Operand(formula, replace(recoded.variable, text=old.text, declared_order=old.declared_order))


def _number(value: Expression) -> float | None:
    return as_number(value.value.replace("−", "-"))


def _span(source: Operand, old: Expression) -> Span:
    if old.operator != "range":
        return source.code(old), source.code(old)
    source.require_order(old)
    low, high = (
        far if is_keyword(end, *_OPEN_ENDS) and source.code_or_none(end) is None else source.code(end)
        for end, far in zip(old.operands, (-np.inf, np.inf), strict=True)
    )
    if low > high:
        raise old.error(f"The range runs backwards. Write {old.operands[1].text}..{old.operands[0].text}.")
    return low, high


def _beside_old_levels(
    source: Operand, same: Expression, new: Sequence[Expression], spans: Sequence[Sequence[Span]]
) -> tuple[dict[str, float], dict[float, str], Kind]:
    """Each new value's code, every code's label and the kind, where some answers stay as they were."""
    if not source.labels:
        raise same.error(
            f"{source.variable.name} holds numbers, which cannot stand beside labels. Give the other values "
            "a label too, as in else = Other."
        )
    given = [
        (each, own) for each, own in zip(new, spans, strict=True) if not is_keyword(each, "missing", *_SAME)
    ]
    codes = {each.value: code for each, _ in given if (code := source.code_or_none(each)) is not None}
    labels = {code: spelt_number(code) for code in codes.values()} | source.labels
    kind = "nominal" if source.variable.kind == "binary" else source.variable.kind
    for value, own in given:
        if value.value not in codes:
            merged = [c for c in source.labels if any(low <= c <= high for low, high in own)]
            code = next((c for c in merged if c not in codes.values()), max(labels) + 1)
            codes[value.value], labels[code], kind = code, value.value, "nominal"
    return codes, labels, kind


def choice(test: Operand, branches: Sequence[Operand | str | None], node: Expression) -> Operand:
    """`if`. A branch is computed, or is a label, or is None for missing."""

    def formula(parts: Sequence[Formula | None]) -> Formula:
        missing = Operand.number(np.nan).formula
        return Formula("if", (test.formula, *(part or missing for part in parts)), text=node.text)

    given = [branch for branch in branches if branch is not None]
    computed = [branch for branch in given if isinstance(branch, Operand)]
    if len(computed) == len(given):
        plain = formula([branch.formula if isinstance(branch, Operand) else None for branch in branches])
        pairs = {pair for branch in computed for pair in branch.labels.items()}
        one_coding = len(pairs) == len(dict(pairs)) == len({label for _, label in pairs})
        if computed and one_coding and all(branch.labels for branch in computed):
            kinds = {branch.variable.kind for branch in computed}
            return Operand.of(plain, dict(pairs), "ordered" if "ordered" in kinds else "nominal")
        if not any(branch.is_categories for branch in computed):
            return Operand.of(plain)
    # The second branch comes first, so that what holds otherwise is the reference.
    own = [_labels(branch, place) for branch, place in zip(branches, node.operands[1:], strict=True)]
    words = dict.fromkeys(label for labels in reversed(own) for label in labels.values())
    codes = {word: float(code) for code, word in enumerate(words, 1)}
    parts: list[Formula | None] = []
    for branch, labels in zip(branches, own, strict=True):
        if isinstance(branch, Operand):
            rules = [(code, code, codes[label]) for code, label in labels.items()]
            parts.append(Formula.lookup(branch.formula, rules, UNCOVERED, np.nan))
        else:
            parts.append(None if branch is None else Operand.number(codes[branch]).formula)
    return Operand.of(formula(parts), {code: word for word, code in codes.items()})


def _labels(branch: Operand | str | None, place: Expression) -> dict[float, str]:
    if not isinstance(branch, Operand):
        return {} if branch is None else {0.0: branch}
    if not branch.labels:
        raise place.error(
            f"{place.text} gives a number, and the other branch gives a label. Check the other's spelling "
            "if it is a column, or put this one in quotes if it is a label."
        )
    return branch.labels
