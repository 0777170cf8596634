"""Whether answers form a scale, judged from their words. Only a full match in one language orders them."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import combinations, pairwise, permutations
from typing import Any

from surveyml.codebook.amounts import amounts
from surveyml.files.words import known, languages, phrases, plain, starts_with

MAX_STEPS = 60
Words = frozenset[str]


class _Grammar:
    """One language's file, ready for look-ups."""

    def __init__(self, entries: dict[str, Any]) -> None:
        keys, denials = ("fillers", "middle", "negative_prefixes"), entries["denials"]
        self.fillers, self.middle, self.prefixes = (phrases(entries[key]) for key in keys)
        self.ladders = [
            {w: k for k, rung in enumerate(each) for w in phrases(rung)} for each in entries["ladders"]
        ]
        # From "not at all" (negative) to "extremely" (positive).
        tiers = [*enumerate(denials, -len(denials)), *enumerate(entries["degrees"], 1)]
        self.degrees = {_words(each) - self.fillers: tier for tier, words in tiers for each in phrases(words)}
        self.modifiers = Words().union(*self.degrees)
        self.opposites = [[*map(_words, pair.split("/"))] for pair in entries["opposites"].split("|")]
        # All that says how much, but not the bare "not".
        hints = phrases("|".join([*denials[::2], *entries["degrees"], entries["how_much"]])).union(
            *self.ladders
        )
        self.hints = {hint for hint in hints if hint.replace(" ", "").isalpha()}

    def opposed(self, low: Words, high: Words) -> bool:
        lower, higher = low - high, high - low
        if any((lower, higher) == (a - b, b - a) for a, b in self.opposites):
            return True
        return len(lower) == len(higher) == 1 and any(min(lower) == p + min(higher) for p in self.prefixes)


def _words(text: str) -> Words:
    return Words(plain(text).split())


@cache
def _grammars() -> list[_Grammar]:
    return list(map(_Grammar, languages()))


@lru_cache(maxsize=4096)
def scale_codes(labels: tuple[str, ...]) -> tuple[float, ...] | None:
    """Codes from 1 that put answers in order, if their words say what the order is."""
    if not 1 < len(labels) <= MAX_STEPS:
        return None
    texts = list(map(plain, labels))
    for grammar in _grammars():
        ladder = next((ladder for ladder in grammar.ladders if ladder.keys() >= set(texts)), {})
        if codes := _graded(texts, grammar) or _ranks([ladder.get(text, 0) for text in texts]):
            return codes
    return _ranks(places) if (places := amounts(labels)) else None


@lru_cache(maxsize=4096)
def reads_as_scale(labels: tuple[str, ...]) -> bool:
    """Whether value labels rise or fall with their codes. The codes give an order, so hints are enough."""
    if codes := scale_codes(labels):
        return is_monotone(codes)
    if not 3 <= len(labels) <= MAX_STEPS:
        return False
    if len(labels) > 4 and (scale_codes(labels[1:]) or scale_codes(labels[:-1])):
        return False  # a scale, and one answer that is no step of it
    texts = list(map(plain, labels))
    ordinals = [re.findall(r"(\d+)(?:(?:st|nd|rd|th)\b|%)", label) for label in labels]
    if all(ordinals):
        return all(int(a[0]) < int(b[0]) for a, b in pairwise(ordinals))
    asides = known("others") - rungs()
    if not asides.isdisjoint(texts):
        return False
    words, middle = [set(text.split()) for text in texts], len(texts) // 2
    is_plain = asides.isdisjoint(words[0] | words[-1])  # unlike "Agree with neither"
    is_middle = starts_with(texts[middle], known("middle")) and words[middle] & words[middle + 1]
    if is_plain and len(texts) % 2 and (is_middle or texts[middle] in known("middle")):
        return True
    parts = [
        {" ".join(t.split()[a:b]) for a, b in combinations(range(t.count(" ") + 2)[:30], 2)} for t in texts
    ]
    for grammar in _grammars():
        graded = [each & grammar.hints for each in parts]
        if graded[0] and graded[-1] and 2 * sum(map(bool, graded)) > len(graded):
            return True
        # "Coping on my pay", "Difficult on my pay", "Very difficult on my pay"
        first, last = (words[end].difference(*map(str.split, graded[end])) for end in (0, -1))
        if is_plain and set.intersection(*words) and (first == words[1] or last == words[-2]):
            return True
    return False


def is_monotone(codes: Sequence[float]) -> bool:
    return len({later > earlier for earlier, later in pairwise(codes)}) == 1


@cache
def rungs() -> Words:
    return frozenset(word for grammar in _grammars() for ladder in grammar.ladders for word in ladder)


def _ranks(places: Sequence[Any], steps: Sequence[Any] = ()) -> tuple[float, ...] | None:
    order = sorted({*places, *steps})
    return tuple(order.index(place) + 1.0 for place in places) if len(set(places)) == len(places) else None


def _graded(texts: Sequence[str], grammar: _Grammar) -> tuple[float, ...] | None:
    """One word or two opposites, with degrees. A step whose mirror was chosen keeps its place."""
    words = {t: Words(t.split()) - grammar.fillers for t in texts if not starts_with(t, grammar.middle)}
    if len(words) < 2 or len({own - grammar.modifiers for own in words.values()}) > 2:
        return None
    modifiers = grammar.modifiers - frozenset.intersection(*words.values())
    tiers = {text: grammar.degrees.get(own & modifiers, 0) for text, own in words.items()}
    stems = {own - modifiers for own in words.values()}
    low = next((a for a, b in permutations(stems, 2) if len(stems) == 2 and grammar.opposed(a, b)), None)
    if not (all(tiers.values()) and all(stems)) or (min(tiers.values()) < 0 if low else len(stems) > 1):
        return None
    signed = {text: -tier if words[text] - modifiers == low else tier for text, tier in tiers.items()}
    places = [signed.get(text, 0) for text in texts]
    sides = [{abs(place) for place in places if place * sign > 0} for sign in (-1, 1)]
    mirrored = low and (sides[0] <= sides[1] or sides[1] <= sides[0])
    return _ranks(places, [-place for place in places] if mirrored else [])
