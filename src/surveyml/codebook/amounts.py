"""Answers that are amounts or rates: "18-24", "Less than an hour", "2-3 mal pro Woche".

A language's words are first replaced by what they stand for, so that one parser serves every language.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import takewhile
from typing import NamedTuple

from surveyml.files.spelling import is_code_list
from surveyml.files.words import languages, unaccented

_DAYS = dict(second=1 / 86400, minute=1 / 1440, hour=1 / 24, day=1, week=7, month=30, year=365)  # noqa: C408
_MULTIPLES = {"k": 1e3, "w": 1e4, "m": 1e6}
_NUMBER = r"[1-9]\d{0,2}(?:[,. ]\d{3}(?!\d))+(?:[.,]\d\d?)?|\d+(?:[.,]\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|[<>/\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+")
_SIGNS = str.maketrans({"≤": "<", "≥": ">", "+": ">", "−": "-"})

Meanings = dict[str, str]


class Amount(NamedTuple):
    size: float
    side: float
    """Puts "under 5" (-1) before "5" (0), "5 to 9" (0.5) and "over 5" (1)."""
    is_rate: bool
    others: frozenset[str]
    """The starts of its unknown words, which may be a unit."""


def amounts(labels: Sequence[str]) -> list[tuple[float, float]] | None:
    """The place of each label, if in one language all are amounts of one thing or all are rates."""
    for meanings in _meanings():
        found = list(filter(None, takewhile(bool, (_amount(label, meanings) for label in labels))))
        others = Counter(amount.others for amount in found if amount.others)
        rates = {amount.is_rate for amount in found if 0 < amount.size < 1e99}
        if len(found) == len(labels) and len(rates) < 2 and len(others) < 2 and 1 not in others.values():
            return [(amount.size, amount.side) for amount in found]
    return None


def amount_in(label: str) -> Amount | None:
    """What a label says, if all its words are known: "90+", "5 or more", "None"."""
    found = (_amount(label, meanings) for meanings in _meanings())
    return next((amount for amount in found if amount and not amount.others), None)


@cache
def _meanings() -> list[Meanings]:
    return [
        {
            " ".join(_TOKEN.findall(unaccented(w))): sign
            for sign, words in each.items()
            for w in words.split("|")
        }
        for each in (language["amounts"] for language in languages())
    ]


@lru_cache(maxsize=256)
def _words(label: str) -> tuple[str, list[str]]:
    text = re.sub(r"\([^\d()]*\)", "", unaccented(label[:100])).translate(_SIGNS)
    return text, _TOKEN.findall(text)


def _amount(label: str, meanings: Meanings) -> Amount | None:
    (text, words), tokens = _words(label), list[str]()
    while words:  # the longest known phrase first
        length = next((n for n in (5, 4, 3, 2, 1) if " ".join(words[:n]) in meanings), 0)
        if not (length or tokens) and words[0].isalpha():
            return None
        tokens += meanings[" ".join(words[:length])].split() if length else words[:1]
        words = words[length or 1 :]
    places = [at for at, token in enumerate(tokens) if token[0].isdecimal()]
    units = [token for token in tokens if token in _DAYS]
    others = [t for t in tokens if t.isalpha() and t not in _DAYS and t not in _MULTIPLES]
    is_code = re.match(r"[a-z]\d|[a-z] \d+$", text) or is_code_list(text)
    if is_code or len(places) > 2 or not (places or units):
        return None
    is_rate = bool(units) and ("/" in tokens or (len(units) == 2 and places[-1:] < [tokens.index(units[0])]))
    period = _DAYS[units[-1]] if is_rate else 1.0
    if is_rate and places and tokens[max(places[-1] - 1, 0) : places[-1] + 2 : 2] == ["/", units[-1]]:
        period *= _number(tokens[places.pop()]) or 1  # every 2 weeks
    size = _number(tokens[places[0]]) if places else 1.0
    # In "10-20k" the k holds for both numbers, but not in "500 to 1k".
    after = [*tokens[places[0] + 1 :], ""] if places else [""]
    shared = len(places) == 2 and size <= _number(tokens[places[1]])
    size *= next((_MULTIPLES[token] for token in (after if shared else after[:1]) if token in _MULTIPLES), 1)
    size *= _DAYS[units[0]] / 365 if len(units) > is_rate else 1
    sign = -1 if re.match(r"\D*(?<!\w)-[$€£]?\d", text) else 1
    side = 0.5 if len(places) == 2 else 1 if ">" in tokens else -1 if "<" in tokens else 0
    return Amount(sign * size / period, side, is_rate, frozenset(word[:3] for word in others))


def _number(token: str) -> float:
    return float(re.sub(r"(?<!^0)[,. ](?=\d{3}(?!\d))", "", token).replace(",", "."))
