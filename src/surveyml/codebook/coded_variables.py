"""A column of numbers or labelled codes as a variable."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.conventions import SHORT_SCALE
from surveyml.codebook.missing_values import Draft
from surveyml.codebook.off_scale import off_the_scale
from surveyml.codebook.order import reads_as_scale
from surveyml.codebook.override import ROLES
from surveyml.codebook.survey import Kind, Level, Variable
from surveyml.codebook.usable import MAX_CATEGORIES, numbers_left_out
from surveyml.files.non_answers import is_non_answer
from surveyml.files.spelling import spelt_number


def coded_variable(draft: Draft) -> tuple[Variable, Floats]:
    tally, override, cells = draft.tally, draft.override, draft.cells
    labels = {code: label for code, label in draft.labels.items() if not isinstance(code, str)}
    left_out, decided = _left_out(draft, labels), len(draft.decided)
    if override.guessing and left_out not in ("id", *ROLES):
        draft.take_conventional()
        left_out = left_out if len(draft.decided) == decided else _left_out(draft, labels)
    values = tally.distinct()[0]
    if override.numeric or not np.isfinite(values).all():
        kind: Kind = "numeric"
    elif len(values) == 2:
        kind = "binary"
    elif override.categorical or cells.categories:
        kind = "ordered" if cells.ordered and not override.categorical else "nominal"
    else:
        kind = _kind(values[~np.isin(values, draft.doubtful)] if draft.doubtful else values, labels)
    if kind == "nominal" and len(values) > MAX_CATEGORIES and not override.categorical:
        left_out = left_out or "many categories"
    levels = () if kind == "numeric" else _levels(values.tolist(), labels)
    if kind in ("numeric", "ordered"):
        uses = Counter(labels.values())
        draft.spellings |= {
            text: c for c, text in labels.items() if uses[text] == 1 and not is_non_answer(text)
        }
    return Variable(draft.name, cells.label, kind, levels, left_out=left_out), tally.by_row(tally.numbers)


def _left_out(draft: Draft, labels: Mapping[float, str]) -> str | None:
    tally = draft.tally
    values, counts = tally.distinct()
    labelled = len(labels.keys() & set(values[:500].tolist())) > len(values) / 2
    padded = sum(len(text) > 4 and text[0] == "0" and text.isdecimal() for text in tally.texts[:500])
    if padded > 2 and len(values) > 12:
        return "id"
    return numbers_left_out(draft.name, draft.cells.label, values, counts, labelled)


def _kind(values: Floats, labels: Mapping[float, str]) -> Kind:
    """Numeric without labels; ordered where the labels mark points on a scale; when unsure, nominal."""
    answers = {code: label for code, label in sorted(labels.items()) if not is_non_answer(label)}
    codes = values.tolist() if labels else []
    named = [code for code in codes if code in labels]
    if not codes or not (named or (answers and len(codes) <= SHORT_SCALE)):
        return "numeric"
    short = len(codes) <= SHORT_SCALE + 1 and not (values % 1).any() and np.ptp(values) <= 100
    if any(code not in answers for code in named) or off_the_scale(values, answers):
        return "nominal" if short or len(named) > len(codes) / 2 else "numeric"
    if len(named) < len(codes) / 2:
        return "ordered" if short else "numeric"
    if len(named) < len(codes) and len(answers) <= 3 and min(answers) <= codes[0] < codes[-1] <= max(answers):
        return "ordered"
    present = tuple(answers[code] for code in named)
    within = tuple(label for code, label in answers.items() if codes[0] <= code <= codes[-1])
    return "ordered" if reads_as_scale(present) or reads_as_scale(within) else "nominal"


def _levels(codes: list[float], labels: Mapping[float, str]) -> tuple[Level, ...]:
    """A level for each code. Codes that share a label stay apart."""
    texts = [labels.get(code) or spelt_number(code) for code in codes]
    uses = Counter(texts)
    return tuple(
        Level(code, text if uses[text] == 1 else f"{text} ({spelt_number(code)})")
        for code, text in zip(codes, texts, strict=True)
    )
