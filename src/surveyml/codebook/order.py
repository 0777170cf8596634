"""Whether answers form a scale, judged from their English wording. When unsure, they do not."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from surveyml.codebook.quantities import amounts
from surveyml.files.spelling import folded

# Rungs from low to high. Words on one rung are alternatives that no scale uses together.
_LADDERS = [
    "never|none of the time|at no time; almost never|hardly ever|very rarely; rarely|a little of the time"
    "|not often|not very often|infrequently; seldom; once in a while; occasionally"
    "; sometimes|some of the time"
    "; about half the time|half the time|half of the time; fairly often|quite often|regularly; often"
    "; frequently"
    "; usually|most of the time|mostly; very often|very frequently; almost always|nearly always"
    "; always|all the time|all of the time|constantly",
    "far too little; too little|too few; about right|about the right amount; too much|too many; far too much",
    "not at all; several days; more than half the days; nearly every day",
    "terrible|awful; very poor|very bad; poor|bad; below average; fair|average|ok|okay|acceptable|neutral"
    "|satisfactory; above average; good; very good; excellent; outstanding",
    "none|not at all|nothing|none at all|nothing at all; very little|hardly any|hardly at all"
    "; not much|not really"
    "; a little|little|slightly|a little bit|just a little|only a little; some|somewhat|to some extent"
    "; moderately|a moderate amount; a fair amount|quite a bit|quite a lot|quite; a lot|much|very; very much"
    "; a great deal|extremely; completely",
    "none; very low; low; medium|moderate|middle|average; high; very high",
    "none; minimal|very mild; mild; moderate; moderately severe; severe; very severe|extreme",
    "definitely not|definitely no; probably not|probably no"
    "; might or might not|maybe|possibly|unsure|not sure"
    "; probably|probably yes; very probably; definitely|definitely yes",
]
_RUNGS = [
    {word: rung for rung, words in enumerate(ladder.split("; ")) for word in words.split("|")}
    for ladder in _LADDERS
]
_STRENGTHS = {
    word: float(strength)
    for strength, words in enumerate(
        [
            "slightly|a little|a bit|mildly|a little bit|only slightly",
            "somewhat|tend to|partly|partially|rather|kind of|probably",
            "moderately|fairly",
            "quite|mostly|pretty|generally",
            "",
            "very|strongly|much|highly|a lot|really|definitely|very much",
            "extremely|completely|totally|entirely|very strongly|absolutely|fully",
        ],
        1,
    )
    for word in words.split("|")
}
_NEGATIONS = {"not at all": -4.0, "not": -3.0, "not very": -2.0, "not too": -2.0, "not so": -2.0}
_NEGATIONS |= {"not that": -2.0, "not really": -2.0, "hardly": -1.0}
_DEGREE = "|".join(sorted(filter(None, [*_STRENGTHS, *_NEGATIONS]), key=len, reverse=True))
_GRADED = re.compile(rf"(?:i )?(?:(?P<before>{_DEGREE}) )?(?P<stem>.+?)(?: (?P<after>{_DEGREE}|at all))?")
_MIDDLE = re.compile(
    r"neither\b.*|neutral\b.*|undecided|unsure|not sure|uncertain|indifferent|(about |stayed )?the same|same"
    r"|no change|moderate|middle of the road|average|mixed|about right|.* nor .*"
)
_PAIRS = "bad good, poor good, difficult easy, hard easy, oppose support, oppose favor, oppose favour"
_PAIRS += ", negative positive, worse better, false true, low high, less more, sad happy, weak strong"
_PAIRS += ", liberal conservative, left right, decreased increased, lower higher, useless useful"
_OPPOSITES = {tuple(pair.split()) for pair in _PAIRS.split(", ")}
_INTENSE = r"very|strongly|extremely|completely|totally|definitely|much|strong|entirely"
_DEGREE_WORD = re.compile(
    rf"\b({_INTENSE}|somewhat|slightly|fairly|quite|rather|moderately|mostly|hardly|at all"
    r"|a little|a lot|a few"
    r"|a great deal|never|rarely|seldom|sometimes|occasionally|often|always|usually|probably|agree|disagree"
    r"|far|once|every|neither|some|most|many|few|none|more|less|all)\b"
)
_OUTSIDE = re.compile(r"others?\b.*|.*\bdepends\b.*|none of (these|the above)")


@lru_cache(maxsize=4096)
def scale_codes(labels: tuple[str, ...]) -> tuple[float, ...] | None:
    """Codes from 1 that put answers in order, if their words say what the order is."""
    texts = [folded(label).strip(" .") for label in labels]
    places: Sequence[float | tuple[float, float]] | None = None
    if codes := _two_sided(texts):
        return codes
    for rungs in _RUNGS:
        if all(text in rungs for text in texts):
            places = [rungs[text] for text in texts]
    places = places or _one_sided(texts) or amounts(texts)
    if not places or len(set(places)) < len(places):
        return None
    ranks = {place: float(rank) for rank, place in enumerate(sorted(places), 1)}
    return tuple(ranks[place] for place in places)


@lru_cache(maxsize=4096)
def reads_as_scale(labels: tuple[str, ...]) -> bool:
    """Whether value labels, in the order of their codes, rise or fall."""
    if len(labels) <= 100 and (codes := scale_codes(labels)):
        return _one_way(codes)
    texts = [folded(label) for label in labels]
    if len(texts) < 3 or any(map(_OUTSIDE.fullmatch, texts)):
        return False
    if any(re.search(r"\bneither\b", text) for text in (texts[0], texts[-1])):
        return False
    ordinals = [re.findall(r"(\d+)(?:(?:st|nd|rd|th)\b|%)", text) for text in texts]
    if all(ordinals):
        return all(int(a[0]) < int(b[0]) for a, b in pairwise(ordinals))
    if len(texts) == 3 and re.fullmatch(r"in between|neutral|neither .* nor .*", texts[1]):
        return True
    steps_up = any(
        re.fullmatch(rf"({_INTENSE}) {re.escape(inner)}", end) for end, inner in (texts[:2], texts[:-3:-1])
    )
    graded = [bool(_DEGREE_WORD.search(text)) or text == "no" for text in texts]
    return steps_up or (graded[0] and graded[-1] and 2 * sum(graded) >= len(texts))


@lru_cache(maxsize=4096)
def beyond_the_ends(labels: tuple[str, ...]) -> tuple[int, ...]:
    """The places of one or two labels beside a whole two-sided scale: "I do not work" after "Very happy"."""
    texts, size = [folded(label).strip(" .") for label in labels], len(labels)
    for start, end in ((0, size), (0, size - 1), (1, size), (0, size - 2), (2, size)):
        core = texts[start:end]
        if len(core) >= 4 and (codes := _two_sided(core)) and _one_way(codes):
            degree = _graded(core[0])[0]
            whole = _STRENGTHS[degree] > _STRENGTHS[""] and degree == _graded(core[-1])[0]
            return (*range(start), *range(end, size)) if whole else ()
    return ()


def _one_way(codes: Sequence[float]) -> bool:
    return len({later > earlier for earlier, later in pairwise(codes)}) == 1


def _graded(text: str) -> tuple[str, str]:
    """An answer as its degree and its stem: "agree strongly" is ("strongly", "agree")."""
    found = _GRADED.fullmatch(text)
    if not found or (found["before"] and found["after"] and found["after"] != "at all"):
        return "", text
    if found["after"] == "at all":
        return "not at all", found["stem"]
    return found["before"] or found["after"] or "", found["stem"]


def _two_sided(texts: Sequence[str]) -> tuple[float, ...] | None:
    """From "strongly disagree" to "strongly agree". A step that nobody chose keeps its place."""
    graded = {text: _graded(text) for text in texts if not _MIDDLE.fullmatch(text)}
    stems = {stem for _, stem in graded.values()}
    low = next((a for a in stems for b in stems if _opposed(a, b)), None) if len(stems) == 2 else None
    if low is None or any(degree in _NEGATIONS for degree, _ in graded.values()):
        return None
    scores = {
        text: _STRENGTHS[degree] * (-1 if stem == low else 1) for text, (degree, stem) in graded.items()
    }
    places = [scores.get(text, 0.0) for text in texts]
    sides = [{abs(place) for place in places if place * sign > 0} for sign in (-1, 1)]
    mirrored = sides[0] <= sides[1] or sides[1] <= sides[0]
    steps = sorted({*places, *(-place for place in places if mirrored)})
    return tuple(steps.index(place) + 1.0 for place in places) if len(set(places)) == len(places) else None


def _opposed(low: str, high: str) -> bool:
    return (low, high) in _OPPOSITES or any(
        low == prefix + high for prefix in ("dis", "un", "in", "im", "ir")
    )


def _one_sided(texts: Sequence[str]) -> list[float] | None:
    """From "not at all important" to "extremely important"."""
    graded = [None if _MIDDLE.fullmatch(text) else _graded(text) for text in texts]
    stems = {pair[1] for pair in graded if pair}
    if len(stems) != 1:
        return None
    sign = -1 if re.match(r"dis|un(?!der)", stems.pop()) else 1
    return [sign * (_STRENGTHS | _NEGATIONS)[pair[0]] if pair else 0.0 for pair in graded]
