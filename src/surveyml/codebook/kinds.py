"""A variable's kind and levels, once its missing values are gone: from its numbers, or from its words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from surveyml.arrays import Floats
from surveyml.codebook.apart import SHORT_SCALE
from surveyml.codebook.draft import MAX_WORDS, Draft
from surveyml.codebook.order import is_monotone, reads_as_scale, scale_codes
from surveyml.codebook.questions import Doubt
from surveyml.codebook.survey import Kind, Level, Variable
from surveyml.codebook.tally import Code
from surveyml.codebook.usable import MAX_CATEGORIES, PERSONAL, named_like_categories, words_left_out
from surveyml.errors import Answer, InputError, listed
from surveyml.files.spelling import folded, is_moment, spelt, spelt_number
from surveyml.files.words import is_non_answer


def coded_variable(draft: Draft, left_out: str | None) -> Variable:
    """A column of numbers or labelled codes."""
    override, cells, values = draft.override, draft.cells, draft.tally.distinct()[0]
    answers = {code: label for code, label in draft.answers.items() if code not in draft.codes}
    sure = values[~np.isin(values, draft.doubtful)] if draft.doubtful else values
    may_be_codes = override.guessing and not answers and len(sure) > 2 and sure[0] >= 0
    if override.numeric or not np.isfinite(values).all():
        kind: Kind = "numeric"
    elif len(values) == 2:
        kind = "binary"
    elif override.categorical or cells.categories:
        kind = "ordered" if cells.ordered is not False and not override.categorical else "nominal"
    elif may_be_codes and named_like_categories(draft.name) and not (sure % 1).any():
        kind = "nominal"
        draft.note("named_categories", f"{draft.name} was read as categories. --numeric gives a slope.")
    else:
        kind = _kind(sure, answers)
    codes = [] if kind == "numeric" else values.tolist()
    named = _distinct_labels({code: draft.labels[code] for code in codes or answers if code in draft.labels})
    levels = tuple(Level(code, named.get(code) or spelt_number(code)) for code in codes)
    if kind in ("numeric", "ordered"):
        draft.spellings |= {label: code for code, label in answers.items() if named.get(code, label) == label}
    ends = tuple(Level(code, answers[code]) for code in (_ends(sure, answers) if kind != "nominal" else ()))
    if kind == "nominal" and len(levels) > MAX_CATEGORIES and not override.categorical:
        left_out = left_out or "many categories"
    return Variable(draft.name, cells.label, kind, levels, left_out=left_out, ends=ends)


def _distinct_labels(labels: Mapping[Code, str]) -> dict[Code, str]:
    """Codes that share a label stay apart."""
    uses = Counter(labels.values())
    return {code: text if uses[text] == 1 else f"{text} ({spelt(code)})" for code, text in labels.items()}


def _kind(values: Floats, answers: Mapping[float, str]) -> Kind:
    """Numeric without labels; ordered where the labels mark points on a scale; when unsure, nominal."""
    codes = values.tolist() if answers else []
    named = [code for code in codes if code in answers]
    if not codes or not (named or len(codes) <= SHORT_SCALE):
        return "numeric"
    if len(named) < len(codes) / 2:
        short = len(codes) <= SHORT_SCALE + 1 and not (values % 1).any() and np.ptp(values) <= 100
        return "ordered" if short else "numeric"
    if len(named) < len(codes) and len(named) <= 3 and named[0] == codes[0] and named[-1] == codes[-1]:
        return "ordered"
    present = tuple(answers[code] for code in named)
    steps = {*codes, *(code for code in answers if codes[0] <= code <= codes[-1])}
    evenly = len(set(np.diff(sorted(steps)))) == 1 or scale_codes(present)
    return "ordered" if evenly and reads_as_scale(present) else "nominal"


def _ends(values: Floats, answers: Mapping[float, str]) -> tuple[float, ...]:
    """The labelled codes at or just beyond both ends of the values, or further steps of the same scale."""
    if len(values) < 2 or not answers:
        return ()
    reach = min(max(len(values), 3), 10)
    lows = [code for code in answers if values[0] - reach <= code <= values[0]]
    highs = [code for code in answers if values[-1] <= code <= values[-1] + reach]
    for low, high in product(lows, highs[::-1]):
        steps = tuple(label for code, label in answers.items() if low <= code <= high)
        if len(steps) == high - low + 1 > 2 and reads_as_scale(steps):
            return low, high
    return (lows[-1], highs[0]) if lows and highs and len(values) > 2 else ()


def has_choice_ids(draft: Draft) -> bool:
    """Whether the steps of a labelled scale have codes such as 1, 13, 14, 15, which are no distances."""
    values, override = draft.tally.distinct()[0], draft.override
    if override.numeric or override.categorical or not 2 < len(values) <= len(draft.labels):
        return False
    codes = sorted(c for c in draft.labels if not isinstance(c, str) and values[0] <= c <= values[-1])
    if not set(codes) >= set(values.tolist()) or (gaps := np.diff(codes)).min() != 1 or gaps.max() == 1:
        return False
    steps = scale_codes(tuple(draft.labels[code] for code in values.tolist()))
    return steps is not None and (gaps.max() > 2 or not is_monotone(steps))


def worded_variable(draft: Draft, texts: list[str]) -> tuple[Variable, Floats]:
    """A column of words with codes of our own, from each distinct value's answer, and those codes."""
    tally, override, name, label = draft.tally, draft.override, draft.name, draft.cells.label
    live, totals = np.flatnonzero(tally.live).tolist(), Counter[str]()
    for k in live:
        totals[texts[k]] += int(tally.counts[k])
    answers = sorted(totals, key=lambda answer: (answer.casefold(), answer))
    left_out = words_left_out(name, label, answers, np.array([totals[answer] for answer in answers]))
    are_categories = override.categorical or override.levels or draft.labels
    if left_out in ("many categories", "free text") and are_categories:
        left_out = None if override.categorical or len(answers) <= MAX_CATEGORIES else "many categories"
    steps, is_scale, declared = _order(draft, answers, left_out)
    if len(answers) == 2 and not (is_scale and len(steps) > 2):
        steps = {answer: float(steps[answer] == max(map(steps.__getitem__, answers))) for answer in answers}
    elif override.numeric and not is_scale:
        days = days_since_1970(texts)
        if wrong := sorted(texts[k] for k in live if np.isnan(days[k])):
            remedy = "Write dates as 2024-02-01" if is_moment(wrong[0]) else "Give their order with --levels"
            text = f"{name} holds {wrong[0][:40]!r}, which is no number."
            raise InputError(f"{text} {remedy}, or drop --numeric.", "numeric")
        return Variable(name, label, "numeric"), days
    is_scale = is_scale and not override.categorical
    kind: Kind = "binary" if len(answers) == 2 else "ordered" if is_scale else "nominal"
    draft.stock.update(steps if is_scale else ())
    is_personal = left_out in PERSONAL and len(answers) > MAX_WORDS and not override.shows_words
    rare = answers if is_personal else [answer for answer in answers if not draft.may_show(answer)]
    hidden = {answer: f"rare answer {number}" for number, answer in enumerate(rare, 1)}
    every = {
        step: Level(steps[step], hidden.get(step, step)) for step in sorted(steps, key=steps.__getitem__)
    }
    levels = list(every.values())
    for k in [] if is_personal else live:
        if (text := draft.spelling(k)[0]) != texts[k] and draft.may_show(text):
            draft.spellings[text] = steps[texts[k]]
    draft.spellings |= {step: code for step, code in steps.items() if is_scale and step not in totals}
    ends = (levels[0], levels[-1]) if is_scale and len(steps) > 2 else ()
    chosen = tuple(level for step, level in every.items() if step in totals)
    variable = Variable(
        name, label, kind, chosen, True, left_out=left_out, ends=ends, declared_order=declared
    )
    if override.numeric:
        draft.spellings |= {level.label: level.code for level in levels}
        variable = replace(variable, kind="numeric", levels=(), text=False)
    elif kind == "ordered" and not declared:
        draft.note("ordered_words", f"{name} was read as a scale: {' < '.join(x.label for x in levels)}.")
    if hidden and not left_out:
        text = f"In {name}, {draft.quoted(list(hidden))} may be respondents' own words, and so go unnamed."
        draft.note("rare_answers", f"{text} --categorical names them.")
    return variable, np.array([steps.get(text, np.nan) for text in texts])


def _order(draft: Draft, answers: list[str], left_out: str | None) -> tuple[dict[str, float], bool, bool]:
    """Each step's code, whether they are a scale, and whether the user gave their order."""
    cells, name = draft.cells, draft.name
    if draft.override.levels:
        return _in_given_order(draft, answers, draft.override.levels), True, True
    given = [c for c in cells.categories if c in answers or not (c in draft.codes or is_non_answer(c))]
    is_scale = left_out != "timestamp" and scale_codes(tuple(answers)) is not None
    if given and (cells.ordered is not False or not is_scale):
        ordered = cells.ordered is not False and (is_scale or not named_like_categories(name))
        if cells.ordered is None and ordered and len(answers) > 2 and not reads_as_scale(tuple(given)):
            ordered = _ask_if_ordered(draft, given)
        return _in_given_order(draft, answers, given), ordered, True
    steps = tuple(answers) if draft.labels or not is_scale else draft.conventions.battery(tuple(answers))
    codes = scale_codes(steps) if is_scale else None
    return dict(zip(steps, codes or map(float, range(1, len(steps) + 1)), strict=True)), is_scale, False


def _ask_if_ordered(draft: Draft, categories: list[str]) -> bool:
    name, override = draft.name, draft.override
    if not (override.categorical or override.numeric or override.role):
        text = f"{name} is marked as ordered, but pandas marks every labelled variable of a Stata file so."
        answers = (
            Answer("Categories", {"categorical": [name]}),
            Answer("A scale", {"levels": {name: categories}}),
        )
        draft.questions.append(Doubt("doubtful_order", name, text, answers))
    return override.numeric


def _in_given_order(draft: Draft, answers: list[str], given: Sequence[str]) -> dict[str, float]:
    """The steps by their place in a list, which names each by its words or by its code."""
    names = {folded(answer): answer for answer in answers} | {answer: answer for answer in answers}
    names = {spelt(code): label for code, label in draft.labels.items()} | names
    listing = dict.fromkeys(names.get(word) or names.get(folded(spelt(word)), word) for word in given)
    if (unlisted := [answer for answer in answers if answer not in listing]) and draft.override.levels:
        text = f"For {draft.name}, --levels does not list: {listed([repr(a[:40]) for a in unlisted])}."
        raise InputError(f"{text} Add them, or give them to --missing-codes.", "levels")
    return {step: float(place) for place, step in enumerate([*listing, *unlisted], 1)}


def days_since_1970(dates: Sequence[str]) -> Floats:
    """NaN for all but year-month-day, since 01/02/2024 is two dates."""
    moments = pd.to_datetime(dates, format="ISO8601", errors="coerce", utc=True)
    return np.array((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), float)


def answers_of(draft: Draft) -> list[str]:
    """Each distinct value's answer: its label if it has one, in its commonest letter case."""
    tally, named = draft.tally, _distinct_labels(draft.labels)
    draft.stock.update(named.values())
    texts = tally.texts or list(map(spelt_number, tally.numbers.tolist()))
    texts = [named.get(t) or named.get(n, t) for t, n in zip(texts, tally.numbers.tolist(), strict=True)]
    live = sorted(np.flatnonzero(tally.live).tolist(), key=lambda k: (-tally.counts[k], texts[k]))
    # Ids may differ by case alone.
    if draft.override.role not in (None, "split") or len(live) > max(500, 0.9 * tally.counts.sum()):
        return texts
    keys = {k: folded(texts[k]) for k in live}
    if set(keys.values()) <= {"yes", "y", "true", "no", "n", "false"}:
        keys = {k: str(key[0] in "yt") for k, key in keys.items()}
    usual = {keys[k]: texts[k] for k in reversed(live)}
    if joined := [texts[k] for k in live if texts[k] != usual[keys[k]]]:
        draft.note("joined_answers", f"In {draft.name}, answers that differ only in case or form are one.")
    return [usual[keys[k]] if k in keys else text for k, text in enumerate(texts)] if joined else texts
