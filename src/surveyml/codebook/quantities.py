"""Answers that are amounts: "18-24", "Less than an hour", "Several times a week"."""

import re
from collections.abc import Sequence

from surveyml.files.spelling import is_code_list

Place = tuple[float, float]
"""Where an answer stands: its amount, then a tie-break that puts "under 5" before "5" before "over 5"."""

_DAYS = {"second": 1 / 86400, "minute": 1 / 1440, "min": 1 / 1440, "hour": 1 / 24, "hr": 1 / 24, "day": 1.0}
_DAYS |= {"week": 7, "fortnight": 14, "month": 30.4, "year": 365, "yr": 365}
_SPELT = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: str(number) for number, word in enumerate(_SPELT.split())}
_NUMBER_WORDS |= {"once": "1 times", "twice": "2 times"}
_BELOW = re.compile(r"\b(under|less|fewer|below|up to|younger|at most|within)\b|[<≤]")
_ABOVE = re.compile(r"\b(over|more|above|older|at least|plus|greater|higher)\b|[>≥+]")
_JOINERS = "to or and than between from fewer below up younger within over above older least plus greater"
_JOINERS += " higher but around per of old ago etc aged age time times k child children person people percent"
MEASURE_WORDS = frozenset({*_JOINERS.split(), *_DAYS, *(f"{unit}s" for unit in _DAYS)})
"""Words that make an amount of the number before them."""
_KNOWN = MEASURE_WORDS | {"a", "an", "the", "at", "about", "less", "more", "most", "under"}
_NOTHING = re.compile(r"none|never|nothing|not at all|no \w+( at all)?")
_UNIT = "|".join(_DAYS)
_AMOUNT = re.compile(r"(\d+(?:[,. ]\d{3}(?!\d))*)(?:[.,](\d+))?(k\b)?")
_MEASURE = re.compile(
    rf"(?P<number>-?\d+(?:[.,]\d\d?)?) ?"
    rf"(?P<unit>{_UNIT}|kg|lb|cm|mm|km|mile|inche?|time|euro|dollar)s?( old)?"
)
_ADVERBS = {f"{unit}ly": unit for unit in ("hour", "week", "fortnight", "month", "year")}
_ADVERBS |= {"daily": "day", "everyday": "day", "annually": "year"}
_RATE = re.compile(rf"(?P<times>.*?) ?\b(?:a|an|per|every|each) (?P<every>few |\d+ )?(?P<unit>{_UNIT})s?\b.*")
_VAGUE = {"several": 3.5, "a few": 3.0, "few": 3.0, "a couple": 2.0, "many": 5.0, "multiple": 3.5}


def amounts(labels: Sequence[str]) -> list[Place] | None:
    """The place of each label, in lower case, if all are amounts of one thing or all are rates."""
    texts = [re.sub(r"[a-z]+", lambda word: _NUMBER_WORDS.get(word[0], word[0]), label) for label in labels]
    for read in (_rate, _amount):
        places = [(-1.0, 0.0) if _NOTHING.fullmatch(text) else read(text) for text in texts]
        if None not in places and _one_thing([text for text in texts if read is _amount]):
            return [place for place in places if place]
    return None


def in_one_unit(words: Sequence[str]) -> dict[str, float] | None:
    """The number in each word, if all are a number and the same unit: "170 cm"."""
    found = [_MEASURE.fullmatch(word.lower()) for word in words]
    if not all(found) or len({measure["unit"] for measure in found if measure}) > 1:
        return None
    return {word: float(m["number"].replace(",", ".")) for word, m in zip(words, found, strict=True) if m}


def bound_in(word: str, lowest: float, highest: float) -> float | None:
    """The number that "90+" or "under 1" stands for, if it lies at that end of a column's numbers."""
    text = word.lower()
    found, side = re.findall(r"\d+(?:\.\d+)?", text), _side(text)
    if len(found) != 1 or not side or not _amount(text):
        return None
    number = float(found[0])
    # "More than 5" beside a real 5 is the next step.
    tied = number == (highest if side > 0 else lowest) and number % 1 == 0 and highest - lowest < 30
    if tied and re.search(r"than|over|under|above|below|[<>](?!=)", text):
        return number + side
    return number if (number >= highest if side > 0 else number <= lowest) else None


def _one_thing(texts: Sequence[str]) -> bool:
    """Whether the words beside the numbers are a unit: the same, or nearly, in every label."""
    others = [
        frozenset(word.rstrip("s") for word in re.findall(r"[^\W\d]+", text) if word not in _KNOWN)
        for text in texts
        if not _NOTHING.fullmatch(text)
    ]
    return len(set(others) - {frozenset()}) <= 1


def _side(text: str) -> float:
    return 1 if _ABOVE.search(text) else -1 if _BELOW.search(text) else 0


def _amount(text: str) -> Place | None:
    text = re.sub(rf"(?<=than )an? (?={_UNIT})|^(about )?an? (?={_UNIT})", "1 ", text)
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)
    found = list(_AMOUNT.finditer(text))
    if re.search(r"[^\W\d]\d|^an? \d", text) or is_code_list(text):  # a code such as A11
        return None
    if not 1 <= len(found) <= 2 or not _KNOWN.issuperset(re.findall(r"[^\W\d]+", text[: found[0].start()])):
        return None
    whole, decimals, thousands = found[0].groups()
    amount = float(f"{re.sub('[,. ]', '', whole)}.{decimals or 0}")
    amount *= 1000 if thousands or (found[-1][3] and amount < float(found[-1][1].replace(",", "")[:3])) else 1
    amount *= -1 if text.startswith(("-", "−")) else 1
    unit = re.search(rf"(?<![a-z])({_UNIT})s?\b", text[found[0].end() :])
    return amount * (_DAYS[unit[1]] if unit else 365), 0.5 if len(found) == 2 else _side(text)


def _rate(text: str) -> Place | None:
    """Times a day."""
    text = re.sub(
        r"[a-z]+", lambda word: f"every {_ADVERBS[word[0]]}" if word[0] in _ADVERBS else word[0], text
    )
    if text in ("less often", "less frequently", "rarely", "seldom", "hardly ever", "almost never"):
        return 0, 0
    if text == "most days":
        return 0.7, 0
    if not (found := _RATE.fullmatch(text)) or not re.search(r"times|days?\b|every|each", text):
        return None
    counted = re.search(r"\d+", found["times"])
    vague = next((times for word, times in _VAGUE.items() if word in found["times"]), 1.0)
    every = 3 if found["every"] == "few " else max(int(found["every"] or 1), 1)
    side = -1 if re.match("almost|nearly", text) else _side(text)
    return (int(counted[0]) if counted else vague) / every / _DAYS[found["unit"]], side
