"""Numbers that were typed as words or among them: "4 - Agree", "170 cm", "90+", and stray remarks."""

import re
from collections.abc import Mapping

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook.amounts import amount_in
from surveyml.codebook.apart import SHORT_SCALE, is_usual
from surveyml.codebook.draft import MAX_WORDS, Draft
from surveyml.codebook.order import scale_codes
from surveyml.codebook.questions import Doubt
from surveyml.codebook.tally import code_and_label
from surveyml.codebook.usable import words_left_out
from surveyml.errors import Answer, Question, listed
from surveyml.files.spelling import folded, is_code_list, spelt_number, unit_in
from surveyml.files.words import is_non_answer

STRAY_SHARE = 0.1
"""`--accept-guesses` reads words among numbers as missing in up to this share of the rows."""

_TRUTHS = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0, "vrai": 1.0, "faux": 0.0}
_MEASURE = re.compile(
    r"(?P<number>-?\d+(?:[.,]\d\d?)?) ?(?P<unit>second|min|hour|hr|day|week|month|year|yr|kg|lb|cm|mm|km"
    r"|mile|inch|time|euro|dollar)(?:ute)?e?s?( old)?"
)


def read_typed_codes(draft: Draft) -> None:
    """Turn "4 - Agree", and True and False, into labelled codes, and "170 cm" into numbers."""
    tally, words = draft.tally, draft.tally.words()
    commonest_last = sorted(words, key=lambda k: (tally.counts[k], words[k]))
    if len(words) > MAX_WORDS or not (
        answers := [words[k] for k in commonest_last if not is_non_answer(words[k])]
    ):
        return
    bare, counts = tally.distinct()
    measures = {word: found for word in answers if (found := _MEASURE.fullmatch(word.lower()))}
    units = {found["unit"] for found in measures.values()}
    if len(measures) == len(answers) and (len(units) == 1 or not scale_codes(tuple(answers))):
        # A few "6 months" among bare ages are not in the unit of the rest.
        if counts.sum() <= tally.counts[list(words)].sum() or units <= {"year", "yr"}:
            _as_numbers(draft, {w: float(found["number"].replace(",", ".")) for w, found in measures.items()})
            tally.units |= units
        return
    coded = {word: split for word in answers if (split := code_and_label(word))}
    if all(word.lower() in _TRUTHS for word in answers) and len(bare) <= 2:
        coded = {word: (_TRUTHS[word.lower()], str(bool(_TRUTHS[word.lower()]))) for word in answers}
    pairs = {(code, folded(label)) for code, label in coded.values()}
    one_unit = len(pairs) > 1 and len({label.rstrip("s") for _, label in pairs}) == 1
    if len(coded) < len(answers) or len(pairs) > len(dict(pairs)) or one_unit:
        return
    # Among many numbers, only an end or a missing code has a label; any other is a remark.
    if len(bare) <= SHORT_SCALE or all(c in (0, 1, 100) or is_usual(c) or c > bare[-1] for c, _ in pairs):
        if not len(bare) or scale_codes(tuple(dict(coded.values()).values())):
            draft.stock.update(word for word, (_, label) in coded.items() if ":" not in label)
        _as_numbers(draft, {word: code for word, (code, _) in coded.items()})
        draft.labels |= {c: t for word, (c, t) in coded.items() if draft.may_show(word)}


def settle_mixture(draft: Draft) -> None:
    """Settle a column of both numbers and words: codes among words, a scale's ends, or stray words."""
    values, words = draft.tally.distinct()[0], sorted(set(draft.tally.words().values()))
    if is_code_list(draft.tally.unclear or "") and draft.override.guessing:
        ask_about_spelling(draft)
    if not len(values) or draft.questions:
        return
    if len(words) > 1 and all(map(is_usual, values)):
        if draft.override.guessing:
            draft.decide(values.tolist(), "missing_codes", "a code among words")
        return
    ends = _ends(values, words) if len(words) <= MAX_WORDS else {}
    if ends and (len(ends) == len(words) or len(values) > SHORT_SCALE):
        draft.stock.update(ends)
        _as_numbers(draft, ends)
        draft.labels |= {code: word for word, code in ends.items() if code not in values}
        placed = listed([f"{word!r} as {spelt_number(code)}" for word, code in ends.items()])
        draft.note("scale_ends", f"In {draft.name}, the ends were read as numbers: {placed}.")
        words = [word for word in words if word not in ends]
    # "None" beside a real 0, or among ages, is more likely Python's word for an empty cell.
    may_be_scale = len(values) <= SHORT_SCALE and list(map(folded, words)) != ["none"]
    if words and not (may_be_scale and scale_codes((*map(spelt_number, values), *words))):
        _settle_strays(draft, words)


def ask_about_spelling(draft: Draft) -> None:
    """Ask about a number that reads in two ways, or numbers in different units."""
    name, tally = draft.name, draft.tally
    if example := tally.unclear:
        answers = [Answer(f"The decimal mark is a {mark}", {"decimal": mark}) for mark in ("point", "comma")]
        if is_code_list(example):
            answers[0] = Answer("It lists ticked boxes", {"categorical": [name]})
        text = f"In {name}, {example} can be read in two ways."
        draft.questions.append(Doubt("decimal_mark", name, text, tuple(answers), False))
    units = tally.units
    if units == {"%"}:
        bare = tally.numbers[tally.live & [not unit_in(text) for text in tally.texts]]
        units = units | ({"fractions"} if (bare > 0).any() and not (bare > 1).any() else set())
    if len(units) > 1 and not (draft.override.numeric or draft.override.categorical):
        text = f"{name} mixes {listed(sorted(units))}. Put its cells in one unit, or leave it out."
        answer = Answer("To take the numbers as they stand", {"numeric": [name]})
        draft.questions.append(Question("mixed_units", name, text, (answer,), False))


def _as_numbers(draft: Draft, numbers: Mapping[str, float]) -> None:
    for k, word in draft.tally.words().items():
        draft.tally.numbers[k] = numbers.get(word, np.nan)
    draft.spellings |= {word: number for word, number in numbers.items() if draft.may_show(word)}


def _ends(values: Floats, words: list[str]) -> dict[str, float]:
    """Words at the ends of the numbers: "90+", "None" below 1, or the named ends of a numbered scale."""
    answers, ends = values[[not is_usual(value) for value in values]], dict[str, float]()
    for word in words if len(answers) > 1 else ():
        if (amount := amount_in(word)) is None or amount.is_rate or amount.size == 1e99:
            continue
        if amount.side == amount.size == 0 and answers[0] == 1:
            ends[word] = 0.0
        elif abs(amount.side) == 1 and (digits := re.search(r"\d+", word)):
            size, edge = float(digits[0]) if amount.size < 1 else amount.size, answers[-(amount.side > 0)]
            # "More than 5" beside a real 5 is the next step.
            step = amount.side if size == edge and np.ptp(answers) < 30 and not word[0].isdecimal() else 0
            ends |= {word: size + step} if (size - edge) * amount.side >= 0 else {}
    consecutive = len(answers) > 2 and (np.diff(answers) == 1).all()
    if not ends and consecutive and len(words) == 2 and (codes := scale_codes(tuple(words))):
        low, high = words if codes[0] < codes[1] else words[::-1]
        return {low: float(answers[0] - 1), high: float(answers[-1] + 1)}
    return ends


def _settle_strays(draft: Draft, words: list[str]) -> None:
    """Ask about words in a column that is mostly numbers. Any other mixture is read as categories."""
    tally, name = draft.tally, draft.name
    if draft.override.numeric:
        draft.decide(words, "not_numbers", "not a number")
        return
    (values, counts), strays = tally.distinct(), list(tally.words())
    rows = int(tally.counts[strays].sum())
    few = bool(rows <= STRAY_SHARE * (rows + counts.sum()))
    mostly_numbers = counts.sum() > rows and len(values) > (2 if few else max(2, len(words)))
    is_id = words_left_out(name, "", tally.texts, tally.counts) == "id" and (values == values.round()).all()
    if mostly_numbers and not is_id and not any(word.isdecimal() or is_code_list(word) for word in words):
        where = f"first in data row {np.isin(tally.index, strays).argmax() + 1:,}"
        text = f"In {name}, words stand among the numbers: {draft.quoted(words)}, {where}."
        answers = (
            Answer("Numbers, with the words as missing", {"numeric": [name]}),
            Answer("Categories", {"categorical": [name]}),
        )
        draft.questions.append(Doubt("words_among_numbers", name, text, answers, few))
        tally.live[strays] = False
