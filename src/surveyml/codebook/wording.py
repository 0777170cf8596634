"""Answers and labels that hold their own code: "4 - Agree", "1 Northeast"."""

import re
from collections.abc import Collection

from surveyml.codebook.quantities import MEASURE_WORDS
from surveyml.files.spelling import folded, spelt_number

_CODE = r"(?P<code>[-+]?\d{1,5})"
_CODED = [
    re.compile(rf"{_CODE} ?[-–—=:.)] ?(?P<label>[^\W\d].*)"),
    re.compile(rf"{_CODE}(?: ?[=:]|[.)]) (?P<label>.+)"),
    re.compile(rf"[(\[]{_CODE}[)\]] ?(?P<label>.+)"),
    re.compile(rf"{_CODE} \((?P<label>[^\W\d].*)\)"),
    re.compile(rf"(?P<label>[^\W\d].*?) ?[(\[]{_CODE}[)\]]"),
    re.compile(rf"{_CODE} (?P<label>[^\W\d].*)"),
]


def without_code(label: str, code: float) -> str:
    """A value label without a number that only repeats its code: "1 Northeast" is "Northeast"."""
    if not any(map(str.isdigit, label)):
        return label
    if label.strip("+.()[] ") == spelt_number(code) and not label.endswith("+"):
        return ""
    if label.isdecimal() and int(label) == code:
        return ""
    split = _code_and_label(label)
    return split[1] if split and split[0] == code else label


def coded_answers(words: Collection[str]) -> dict[str, tuple[float, str]] | None:
    """The code and label of each answer, if all are typed like "4 - Agree" and no code has two labels."""
    answers: dict[str, tuple[float, str]] = {}
    for word in words:
        if (split := _code_and_label(word)) is None:
            return None
        answers[word] = split
    pairs = {(code, folded(label)) for code, label in answers.values()}
    one_unit = len(pairs) > 1 and len({label.rstrip("s") for _, label in pairs}) == 1
    return answers if len(pairs) == len({code for code, _ in pairs}) and not one_unit else None


def _code_and_label(text: str) -> tuple[float, str] | None:
    for form in _CODED:
        if found := form.fullmatch(text):
            # "2 hours" and "5 or more" are quantities, not codes.
            if form is _CODED[-1] and found["label"].split()[0].casefold() in MEASURE_WORDS:
                return None
            return float(found["code"]), found["label"]
    return None
