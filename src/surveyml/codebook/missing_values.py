"""Which values of a variable are missing: a few rules that act on evidence, and a question about the rest."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.amounts import amount_in
from surveyml.codebook.apart import (
    SHORT_SCALE,
    Pattern,
    is_aside,
    is_usual,
    lengths_away,
    short_scale,
    standing_apart,
)
from surveyml.codebook.conventions import SEVERAL
from surveyml.codebook.draft import Draft, among, whole
from surveyml.codebook.order import is_monotone, reads_as_scale, rungs, scale_codes
from surveyml.codebook.questions import Doubt
from surveyml.codebook.tally import Code, are_initials
from surveyml.errors import Answer
from surveyml.files.spelling import folded, is_empty
from surveyml.files.words import is_non_answer, known, plain, starts_with, yes_or_no

MAX_WORDS = 2000
"""A column with more distinct words is free text or an id, and its words are not interpreted."""

Apart = Mapping[float, Pattern]


def take_declared(draft: Draft) -> None:
    """What the file declares missing."""
    tally = draft.tally
    # A label makes an answer of a mark such as NA.
    tally.live |= draft.matching([c for c in draft.labels if isinstance(c, str) and c], exact=True)
    found = draft.matching(draft.cells.missing, exact=True)
    for low, high in draft.cells.missing_ranges:
        found |= (tally.numbers >= low) & (tally.numbers <= high)
    draft.take(found)
    if not tally.has_words():
        # Stata and SAS write their extended missing values with a dot.
        draft.codes = [f".{c}" if isinstance(c, str) and len(c) == 1 else c for c in draft.codes]
        draft.stock.update(map(str, draft.codes))


def take_given(draft: Draft) -> None:
    """What the user names, by code or by label."""
    if codes := draft.override.missing_codes:
        words = {folded(code) for code in codes if isinstance(code, str)}
        draft.take(draft.matching([*codes, *(c for c, label in draft.labels.items() if among(label, words))]))


def take_non_answers(draft: Draft) -> None:
    """Labels and words that say that there is no answer, judged by their neighbours where need be."""
    words = _words(draft)
    answers = tuple(text for text in words.values() if not is_non_answer(text))
    codes = [code for code, text in words.items() if is_non_answer(text) and not _is_step(text, answers)]
    draft.decide(codes, "non_answers", "no answer")
    if doubtful := _doubtful_words(draft):
        values, counts = draft.tally.distinct()
        rest = tuple(text for code, text in _words(draft).items() if code not in doubtful)
        apart = {code for code, shape in standing_apart(values, counts).items() if shape != "tail"}
        yes_no = {yes_or_no(text) for text in rest} == {True, False}
        among_numbers = len(values) > 1 and not draft.labels
        complete = (
            yes_no or (len(rest) > 2 and scale_codes(rest)) or among_numbers or len(values) + len(rest) < 2
        )
        draft.decide([code for code in doubtful if complete or code in apart], "non_answers", "no answer")


def _is_step(text: str, answers: tuple[str, ...]) -> bool:
    """Whether a phrase completes a scale of its own words, as "Not applicable" does "Very applicable"."""
    shared = len(answers) > 1 and all(set(plain(text).split()) & set(plain(a).split()) for a in answers)
    return shared and scale_codes((*answers, text)) is not None


def _words(draft: Draft) -> dict[Code, str]:
    """The label or text of each value that is not missing yet, unless the user lists it as an answer."""
    tally, typed = draft.tally, draft.tally.words()
    values = set(tally.numbers[tally.live].tolist()) if draft.labels else ()
    words = {code: text for code, text in draft.labels.items() if code in values}
    words |= {
        w: draft.labels.get(w, w) for k, w in typed.items() if len(typed) < MAX_WORDS or tally.counts[k] > 1
    }
    listed = set(map(folded, draft.override.levels))
    return {code: text for code, text in words.items() if not listed or folded(text) not in listed}


def _doubtful_words(draft: Draft) -> list[Code]:
    """Such as "Declined", unless it is a step of a scale, and "DK", unless it is one country among others."""
    words = _words(draft)
    doubtful = {code: text for code, text in words.items() if _may_be_non_answer(text)}
    if not doubtful or scale_codes(texts := tuple(words.values())):
        return []
    return [c for c, text in doubtful.items() if len(text) > 3 or is_empty(text) or not are_initials(texts)]


def _may_be_non_answer(text: str) -> bool:
    is_longer = starts_with(text, known("non_answers")) or starts_with(text, _doubtful_phrases())
    return plain(text) in known("doubtful") or (is_longer and plain(text) not in rungs())


@cache
def _doubtful_phrases() -> frozenset[str]:
    return frozenset(phrase for phrase in known("doubtful") if " " in phrase)


def negative_label(draft: Draft, apart: Apart, scale: Floats) -> list[float]:
    labelled = sorted(code for code in draft.labels if not isinstance(code, str) and code >= 0)
    if len(labelled) < 2 or labelled[0] > 1 or _is_two_sided(draft.labels):
        return []
    return [code for code, shape in apart.items() if shape == "negative" and code in draft.labels]


def label_convention(draft: Draft, apart: Apart, scale: Floats) -> list[float]:
    labels = {code: draft.labels[code] for code in apart if code in draft.labels}
    uses = {c: draft.conventions.label_uses(t) for c, t in labels.items() if c < 0 or not _is_other(t)}
    return [code for code, (sets, scales) in uses.items() if sets >= SEVERAL and scales > 1]


def code_convention(draft: Draft, apart: Apart, scale: Floats) -> list[float]:
    # A column's codes have one width, so a 9 beside a 99 may be an answer.
    codes = [c for c in apart if c < 0 or not (c in draft.labels or c <= 9 < max(apart))]
    codes = [c for c in codes if not (_is_other(draft.labels.get(c, "")) or _may_be_none(draft, c, scale))]
    found = [
        c for c in codes if draft.conventions.has_code(draft.name, c, 0.25 if _is_majority(draft, c) else 0)
    ]
    if any(shape == "near" and code not in found for code, shape in apart.items()):
        found = [code for code in found if apart[code] != "near"]
    # A -1 right below a 0, or a 99 among ages, counts only in company.
    firm = [
        code for code in found if apart[code] not in ("no gap", "heap") or (code > 9 and code - 1 in found)
    ]
    return found if firm else []


def impossible(draft: Draft, apart: Apart, scale: Floats) -> list[float]:
    if not short_scale(scale) or len(scale) < 0.75 * (np.ptp(scale) + 1):
        return []
    codes = [c for c in apart if not (c in draft.labels or is_aside(c) or _may_be_none(draft, c, scale))]
    # A count can have an outlier, and 77 may be an answer in a column that has its own codes.
    usual = [c for c in codes if c < 0 or (is_usual(c) and not (draft.decided or _is_majority(draft, c)))]
    return [c for c in codes if lengths_away(c, scale[0], scale[-1]) >= (5 if c in usual else 100)]


def _is_other(label: str) -> bool:
    return starts_with(label, known("others"))


def _may_be_none(draft: Draft, code: float, scale: Floats) -> bool:
    """Whether a code may be "none" or "other", which lists put just ahead of the codes for no answer.

    55 and 95 may be. So may a 77 or 97 that is far commoner than the codes after it, and a 97 that is the
    fourth code in the nineties or above. A rating from 0 to 10 is no list.
    """
    if code < 10 or (code > 90 and [*scale[:1], *scale[-1:]] == [0, 10]):
        return False
    numbers, counts = draft.tally.numbers, draft.tally.counts
    is_common = counts[numbers == code].sum() > max(2 * counts[numbers > code].sum(), counts.sum() / 20)
    is_fourth = code % 100 == 97 and (numbers > code - 7).sum() > 3
    return is_aside(code) or bool(code % 10 == 7 and (is_common or is_fourth))


def _is_majority(draft: Draft, code: float) -> bool:
    """What most rows say is more often "none of these" than no answer."""
    return bool(
        code > 0 and draft.tally.counts[draft.tally.numbers == code].sum() > len(draft.tally.index) / 2
    )


RULES: dict[Callable[[Draft, Apart, Floats], list[float]], str] = {
    negative_label: "a negative code beside labelled answers",
    label_convention: "the same label sits off the end of several scales",
    code_convention: "the same code stands apart in several other columns",
    impossible: "far outside a short scale",
}
"""In the order in which they are tried, each with the reason that its note gives."""


def take_codes(draft: Draft) -> None:
    """Apply the rules to the numbers that stand apart, and ask about those that are left."""
    values = draft.tally.distinct()[0]
    labels = {code: text for code, text in _words(draft).items() if not isinstance(code, str)}
    apart = _candidates(draft, labels)
    scale = values[~np.isin(values, list(apart)) & np.isfinite(values)]
    for rule, reason in RULES.items():
        if codes := rule(draft, apart, scale) if apart else []:
            draft.decide(codes, "missing_codes", reason)
            apart = {code: shape for code, shape in apart.items() if code not in codes}
    doubts: dict[Code, Pattern] = dict.fromkeys(_doubtful_words(draft), "word")
    named = tuple(labels[code] for code in scale[:200].tolist() if code in labels)
    is_list = len(named) > len(scale[:200]) / 2 and not draft.override.numeric
    for code, shape in apart.items():
        if code not in labels or not is_list or reads_as_scale(named):
            doubts[code] = "label" if code in labels else shape
        # Among categories a labelled code is one more, unless it looks like the missing code that they lack.
        elif (code < 0 or (not draft.codes and (is_usual(code) or code in (8, 9)))) and not _is_other(
            labels[code]
        ):
            doubts[code] = (
                "label" if code < 0 or draft.conventions.label_uses(labels[code])[0] >= SEVERAL else "word"
            )
    doubts |= dict.fromkeys(_beyond_the_ends(scale, labels), "label")
    doubts |= dict.fromkeys([] if labels else _without_gap(draft, scale), "no gap")
    ask(draft, doubts)


def _candidates(draft: Draft, labels: Mapping[float, str]) -> Apart:
    """The numbers that stand apart, less those that their labels show to be answers."""
    values, counts = draft.tally.distinct()
    found = standing_apart(values, counts)
    tail = {c: draft.conventions.has_code(draft.name, c) for c, shape in found.items() if shape == "tail"}
    if any(tail.values()) and (all(tail.values()) or values[-1] < 0):
        found |= {code: "near" if code > 0 else "no gap" if values[-1] > 0 else "negative" for code in tail}
    found = {
        c: shape for c, shape in found.items() if shape != "tail" and not _is_spoken_for(c, draft.labels)
    }
    if (
        found
        and len(labels) == len(values)
        and (steps := scale_codes(tuple(labels[c] for c in sorted(labels))))
    ):
        # Every step of a whole scale is an answer, but "Undecided" far beyond it is not its middle.
        middle = [c for c in found if starts_with(labels[c], known("middle")) and not is_monotone(steps)]
        return {code: found[code] for code in middle}
    return found


def _is_two_sided(labels: Mapping[Code, str]) -> bool:
    """Whether the labelled answers run as far below zero as above it."""
    codes = {code for code, text in labels.items() if not (isinstance(code, str) or is_non_answer(text))}
    return {-2, 2} <= codes and all(-code in codes for code in codes if abs(code) <= 5)


def _is_spoken_for(code: float, labels: Mapping[Code, str]) -> bool:
    """Whether a code's label gives its amount ("99 or older"), or it lies within a labelled short scale."""
    if code in labels and -code in labels and 0 in labels and _is_two_sided(labels):
        return True
    if code in labels:
        amount = amount_in(labels[code])
        return amount is not None and amount.size in (code, code / 365)
    ends = [
        c
        for c, text in labels.items()
        if not (isinstance(c, str) or is_non_answer(text)) and abs(c) <= SHORT_SCALE
    ]
    return bool(ends) and max(min(ends), -max(ends)) < code < max(ends) and (code > 0 or -max(ends) in ends)


def _beyond_the_ends(scale: Floats, labels: Mapping[float, str]) -> list[float]:
    """Labelled codes right beside a whole scale: "I do not work" after "Very happy"."""
    if not labels or not short_scale(scale):
        return []
    codes: list[float] = scale.tolist()
    bare = [code for code in codes if code not in labels]
    if bare and {bare[0] - 1, bare[-1] + 1} <= labels.keys() and 2 * len(bare) >= len(codes) - 2:
        return [c for c in codes if not bare[0] - 1 <= c <= bare[-1] + 1 and not amount_in(labels[c])]
    for core in [] if bare else (codes, codes[:-1], codes[1:], codes[:-2]):
        if len(core) > 3 and is_monotone(scale_codes(named := tuple(labels[code] for code in core)) or ()):
            mirrored = set(plain(named[0]).split()) & set(plain(named[-1]).split()) - set(
                plain(named[1]).split()
            )
            return [code for code in codes if mirrored and code not in core]
    return []


def _without_gap(draft: Draft, scale: Floats) -> list[float]:
    """The rare top of a short scale, if it is a code of this file or its sibling items end one lower."""
    if not (short_scale(scale) and 5 <= scale[-1] <= 9):
        return []
    values, counts = draft.tally.distinct()
    rows, codes = counts[np.isin(values, scale)], list[float]()
    if rows[-1] >= rows.mean() / 2:
        return []
    while scale[-1 - len(codes)] > 6 and draft.conventions.has_code(draft.name, scale[-1 - len(codes)]):
        codes.append(scale[-1 - len(codes)])
    inner = rows[: len(rows) - len(codes)]
    if len(codes) > 1 and scale[0] == 1 and rows[len(inner) :].max() < min(inner.mean() / 4, inner[-1] * 2):
        return codes
    return [scale[-1]] if draft.conventions.siblings_end_at(draft.name, scale[-1] - 1) else []


def ask_about_words(draft: Draft) -> None:
    """Ask about a word that may be no answer, where its neighbours could not tell."""
    ask(draft, dict.fromkeys(draft.shown(_doubtful_words(draft)), "word"))


def ask(draft: Draft, doubts: Mapping[Code, Pattern]) -> None:
    """One question about all of a variable's doubtful values. Only here does the look of a code count."""
    if not doubts:
        return
    name, codes = draft.name, [c if isinstance(c, str) else whole(c) for c in draft.shown(doubts)]
    likely = [code for code in codes if _is_likely(draft, code, doubts)]
    draft.doubtful = [code for code in likely if not isinstance(code, str)]

    def answer(meaning: str, missing: list[Code]) -> Answer:
        if missing == codes:
            return Answer(meaning, {"missing_codes": {name: codes}})
        known = [*draft.shown(draft.decided), *missing]
        return Answer(meaning, {"keep_codes": [name], **({"missing_codes": {name: known}} if known else {})})

    answers = [answer("Missing-value codes", codes), answer("Real answers", [])][:: 1 if likely else -1]
    if likely and likely != codes:
        answers.insert(0, answer("Some are codes", likely))
    text = f"In {name}, {draft.quoted(codes)} may stand for no answer."
    pattern = f"{doubts[codes[0]]}, {answers[0].meaning}"
    draft.questions.append(Doubt("suspected_codes", name, text, tuple(answers), True, pattern, tuple(codes)))


def _is_likely(draft: Draft, code: Code, doubts: Mapping[Code, Pattern]) -> bool:
    """Whether to suggest that a value is missing. A lone 99999 above incomes is more often a top-code."""
    if isinstance(code, str) or doubts[code] == "word":
        return is_empty(str(code))
    if doubts[code] == "near" and any(not isinstance(c, str) and c > 9 for c in (*doubts, *draft.codes)):
        return list(doubts.values()).count("near") == 1  # several below a 99 are more likely categories
    if doubts[code] == "no gap":
        return bool(code > 0 or draft.conventions.has_code(draft.name, code) or draft.decided)
    if doubts[code] in ("high", "heap") and code > 9000 and len(doubts) == 1 and set(str(code)) == {"9"}:
        return False
    is_repeated = doubts[code] == "high" and draft.tally.counts[draft.tally.numbers == code].sum() > 2
    return (
        doubts[code] in ("label", "near", "zero")
        or code < 0
        or is_usual(code)
        or is_aside(code)
        or is_repeated
    )
