"""A column of words as a variable, with codes of our own."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from surveyml.codebook.missing_values import Draft
from surveyml.codebook.order import scale_codes
from surveyml.codebook.survey import Kind, Level, Variable
from surveyml.codebook.usable import MAX_CATEGORIES, words_left_out
from surveyml.errors import InputError, listed
from surveyml.files.cells import objects
from surveyml.files.non_answers import is_non_answer
from surveyml.files.spelling import folded, is_moment, spelt

_YES_OR_NO = dict.fromkeys(("yes", "y", "true"), "yes") | dict.fromkeys(("no", "n", "false"), "no")


def worded_variable(draft: Draft) -> tuple[Variable, NDArray[Any]]:
    tally, override, name, label = draft.tally, draft.override, draft.name, draft.cells.label
    live, texts, totals = np.flatnonzero(tally.live).tolist(), _answers(draft), Counter[str]()
    for k in live:
        totals[texts[k]] += int(tally.counts[k])
    answers = sorted(totals, key=lambda answer: (answer.casefold(), answer))
    left_out = words_left_out(name, label, answers, np.array([totals[answer] for answer in answers]))
    if left_out in ("many categories", "free text") and (override.categorical or draft.labels):
        left_out = None if override.categorical or len(answers) <= MAX_CATEGORIES else "many categories"
    kind, codes = _coding(draft, answers, left_out)
    if override.numeric and kind == "nominal":
        days = dict(zip(answers, days_since_1970(name, answers), strict=True))
        return Variable(name, label, "numeric"), tally.by_row(np.array([days.get(t, np.nan) for t in texts]))
    draft.spellings |= {tally.texts[k]: codes[texts[k]] for k in live if tally.texts[k] != texts[k]}
    if override.numeric:
        draft.spellings |= codes
        values = tally.by_row(np.array([codes.get(text, np.nan) for text in texts]))
        return Variable(name, label, "numeric", left_out=left_out), values
    levels = tuple(Level(codes[answer], answer) for answer in sorted(codes, key=codes.__getitem__))
    if kind == "ordered" and not draft.cells.ordered:
        draft.note("ordered_words", f"{name} was read as a scale: {' < '.join(x.label for x in levels)}.")
    return Variable(name, label, kind, levels, text=True, left_out=left_out), tally.by_row(objects(texts))


def days_since_1970(name: str, dates: Sequence[str]) -> list[float]:
    """Only year-month-day is read, since 01/02/2024 is two dates."""
    moments = pd.to_datetime(dates, format="ISO8601", errors="coerce", utc=True)
    if moments.isna().any():
        word = dates[int(np.argmax(moments.isna()))]
        remedy = "Write dates as 2024-02-01" if is_moment(word) else "Recode its answers as numbers"
        text = f"{name} holds {word[:40]!r}, which is no number. {remedy}, or drop --numeric."
        raise InputError(text, "numeric")
    return list((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1))


def _coding(draft: Draft, answers: list[str], left_out: str | None) -> tuple[Kind, dict[str, float]]:
    """The kind, and each answer's code: in a frame's own order, that of a scale, or alphabetical."""
    cells, may_be_scale = draft.cells, 1 < len(answers) <= MAX_CATEGORIES and left_out != "timestamp"
    scale = scale_codes(tuple(answers)) if may_be_scale else None
    ordered = bool(scale)
    if cells.categories and (cells.ordered or not scale):
        steps = [c for c in cells.categories if c in answers or not (c in draft.codes or is_non_answer(c))]
        exact = {category: place for place, category in enumerate(steps, 1)}
        places = {folded(category): place for category, place in exact.items()} | exact
        codes = [places.get(a) or places.get(folded(a), len(exact) + k) for k, a in enumerate(answers, 1)]
        scale, ordered = tuple(map(float, codes)), cells.ordered
    scale = scale or tuple(map(float, range(1, len(answers) + 1)))
    if len(answers) == 2:
        return "binary", {answer: float(c == max(scale)) for answer, c in zip(answers, scale, strict=True)}
    ordered = ordered and not draft.override.categorical
    return "ordered" if ordered else "nominal", dict(zip(answers, scale, strict=True))


def _answers(draft: Draft) -> list[str]:
    """Each distinct value's answer: its label if it has one, in its commonest letter case."""
    tally, labels = draft.tally, draft.labels
    uses = Counter(labels.values())
    named = {
        code: label if uses[label] == 1 else f"{label} ({spelt(code)})" for code, label in labels.items()
    }
    texts = tally.texts
    if named:
        texts = [named.get(t) or named.get(n, t) for t, n in zip(texts, tally.numbers.tolist(), strict=True)]
    live = np.flatnonzero(tally.live).tolist()
    # Ids may differ by case alone.
    if draft.override.role not in (None, "split") or len(live) > max(500, 0.9 * tally.counts.sum()):
        return texts
    spellings: dict[str, Counter[str]] = {}
    keys = {k: folded(texts[k]) for k in live}
    if _YES_OR_NO.keys() >= set(keys.values()):
        keys = {k: _YES_OR_NO[key] for k, key in keys.items()}
    for k, key in keys.items():
        spellings.setdefault(key, Counter())[texts[k]] += int(tally.counts[k])
    usual: dict[str, str] = {}
    for found in spellings.values():
        first, *others = sorted(found, key=lambda text: (-found[text], text))
        usual |= dict.fromkeys(others, first)
    if usual:
        joined = listed([f"{text[:30]!r} as {first[:30]!r}" for text, first in usual.items()], most=3)
        draft.note(
            "joined_answers", f"In {draft.name}, answers that differ only in case or form are one: {joined}."
        )
    return [usual.get(text, text) for text in texts]
