"""Numbers that were typed as words or among them: "4 - Agree", "170 cm", "90+", and stray remarks."""

import re
from collections.abc import Mapping

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.conventions import SHORT_SCALE, is_conventional
from surveyml.codebook.missing_values import Draft
from surveyml.codebook.order import scale_codes
from surveyml.codebook.quantities import bound_in, in_one_unit
from surveyml.codebook.usable import words_left_out
from surveyml.codebook.wording import coded_answers
from surveyml.errors import Answer, Question, counted, listed
from surveyml.files.non_answers import is_non_answer
from surveyml.files.spelling import folded, is_code_list, spelt_number

MAX_WORDS = 2000
"""A column with more distinct words is free text or an id, and is not searched for numbers."""
STRAY_SHARE = 0.1
"""`--accept-guesses` reads words among numbers as missing in up to this share of the rows."""

_TRUTHS = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0, "vrai": 1.0, "faux": 0.0}


def read_typed_codes(draft: Draft) -> None:
    """Turn "4 - Agree", and True and False, into labelled codes, and "170 cm" into numbers."""
    tally = draft.tally
    words = tally.words()
    if len(words) > MAX_WORDS:
        return
    commonest_last = sorted(words, key=lambda k: (tally.counts[k], words[k]))
    answers = [words[k] for k in commonest_last if not is_non_answer(words[k])]
    if not answers:
        return
    bare, counts = tally.distinct()
    if all(word.lower() in _TRUTHS for word in answers) and len(bare) <= 2:
        coded = {word: (_TRUTHS[word.lower()], str(bool(_TRUTHS[word.lower()]))) for word in answers}
    elif measures := in_one_unit(answers):
        # A few "6 months" among bare ages are not in the unit of the rest.
        if counts.sum() <= tally.counts[list(words)].sum() or re.search("ye?a?r", answers[0].lower()):
            _as_numbers(draft, measures)
        return
    else:
        coded = coded_answers(answers) or {}
    if len(bare) <= SHORT_SCALE or all(_at_an_end(code, bare) for code, _ in coded.values()):
        _as_numbers(draft, {word: code for word, (code, _) in coded.items()})
        draft.labels |= dict(coded.values())


def _at_an_end(code: float, values: Floats) -> bool:
    """Whether a code may be a named end of a long scale, or a missing code, and not a remark by a number."""
    return code in (0, 1, 100) or is_conventional(code) or code > values[-1]


def settle_mixture(draft: Draft) -> None:
    """Settle a column of both numbers and words: codes among words, a scale's ends, or stray words."""
    values, words = draft.tally.distinct()[0], sorted(set(draft.tally.words().values()))
    if not len(values):
        return
    if len(words) > 1 and all(map(is_conventional, values)):
        if draft.override.guessing:
            draft.decide(values.tolist(), "missing_codes", "a conventional code among words")
        return
    ends = _ends(values, words) if len(words) <= MAX_WORDS else {}
    if ends and (len(ends) == len(words) or len(values) > SHORT_SCALE):
        _as_numbers(draft, ends)
        draft.labels |= {code: word for word, code in ends.items() if code not in values}
        placed = listed([f"{word!r} as {spelt_number(code)}" for word, code in ends.items()])
        draft.note("scale_ends", f"In {draft.name}, the ends were read as numbers: {placed}.")
        words = [word for word in words if word not in ends]
    # "None" beside a real 0, or among ages, is more likely Python's word for an empty cell.
    may_be_scale = len(values) <= SHORT_SCALE and list(map(folded, words)) != ["none"]
    if words and not (may_be_scale and scale_codes((*map(spelt_number, values), *words))):
        _settle_strays(draft, words)


def _as_numbers(draft: Draft, numbers: Mapping[str, float]) -> None:
    for k, word in draft.tally.words().items():
        draft.tally.numbers[k] = numbers.get(word, np.nan)
    draft.spellings |= numbers


def _ends(values: Floats, words: list[str]) -> dict[str, float]:
    """Words at the ends of the numbers: "90+", "None" below 1, or the named ends of a numbered scale."""
    answers = values[[not is_conventional(value) for value in values]]
    if len(answers) > 1:
        bounds = {word: bound_in(word, answers[0], answers[-1]) for word in words}
        bounds |= {word: 0.0 for word in words if folded(word) in ("none", "zero") and answers[0] == 1}
        if found := {word: bound for word, bound in bounds.items() if bound is not None}:
            return found
    consecutive = len(answers) > 2 and (np.diff(answers) == 1).all()
    if consecutive and len(words) == 2 and (codes := scale_codes(tuple(words))):
        low, high = words if codes[0] < codes[1] else words[::-1]
        return {low: float(answers[0] - 1), high: float(answers[-1] + 1)}
    return {}


def _settle_strays(draft: Draft, words: list[str]) -> None:
    """Ask about words in a column that is mostly numbers. Any other mixture is read as categories."""
    tally, name = draft.tally, draft.name
    if draft.override.numeric:
        draft.decide(words, "not_numbers", "not a number")
        return
    (values, counts), strays = tally.distinct(), list(tally.words())
    rows = int(tally.counts[strays].sum())
    few = rows <= STRAY_SHARE * (rows + counts.sum())
    mostly_numbers = counts.sum() > rows and len(values) > (2 if few else max(2, len(words)))
    is_id = (
        words_left_out(name, "", tally.texts, tally.counts) == "id" and not (values != np.floor(values)).any()
    )
    if mostly_numbers and not is_id and not any(word.isdecimal() or is_code_list(word) for word in words):
        examples = listed([repr(word[:30]) for word in words], most=4)
        text = f"In {name}, words stand among the numbers in {counted(rows, 'row')}: {examples}."
        answers = (
            Answer("Numbers, with the words as missing", {"numeric": [name]}),
            Answer("Categories", {"categorical": [name]}),
        )
        draft.questions.append(Question("words_among_numbers", name, text, answers, bool(few)))
        tally.live[strays] = False
