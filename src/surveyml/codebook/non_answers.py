"""Values that the file, the user or their own words declare to be no answer."""

from collections.abc import Collection
from functools import lru_cache

from surveyml.codebook.apart import standing_apart
from surveyml.codebook.draft import Draft, among
from surveyml.codebook.order import rungs, scale_codes
from surveyml.codebook.tally import Code
from surveyml.codebook.usable import words_left_out
from surveyml.files.spelling import folded
from surveyml.files.words import is_non_answer, known, plain, starts_with, yes_or_no


def take_declared(draft: Draft) -> None:
    """What the file declares missing."""
    tally = draft.tally
    # A label makes an answer of a mark such as NA.
    tally.live |= draft.matching([c for c in draft.labels if isinstance(c, str) and c], exact=True)
    found = draft.matching(draft.cells.missing, exact=True)
    for low, high in draft.cells.missing_ranges:
        found |= (tally.numbers >= low) & (tally.numbers <= high)
    draft.take(found)
    if not tally.words():
        # Stata and SAS write their extended missing values with a dot.
        draft.codes = [f".{c}" if isinstance(c, str) and len(c) == 1 else c for c in draft.codes]
        draft.stock.update(map(str, draft.codes))


def take_given(draft: Draft) -> None:
    """What the user names, by code or by label."""
    if codes := draft.override.missing_codes:
        words = {folded(code) for code in codes if isinstance(code, str)}
        draft.take(draft.matching([*codes, *(c for c, label in draft.labels.items() if among(label, words))]))


def keep_na(draft: Draft) -> None:
    """Among words NA may be North America. It stays, to be asked about, unless the file shows it is empty."""
    tally = draft.tally
    if "NA" in tally.texts and "NA" not in draft.codes and not len(tally.distinct()[0]):
        words = {k: word for k, word in tally.words().items() if not is_non_answer(word)}
        answers, counts = tuple(words.values()), tally.counts[list(words)]
        are_categories = not (draft.override.role or words_left_out(draft.name, "", answers, counts))
        is_open = are_categories and not (draft.cells.writes_na or _are_complete(answers))
        if _are_initials(answers) or (is_open and not draft.conventions.writes_na()):
            tally.live |= draft.matching(["NA"], exact=True)


def take_non_answers(draft: Draft) -> None:
    """Labels and words that say that there is no answer, judged by their neighbours where need be."""
    words = draft.words()
    answers = tuple(text for text in words.values() if not is_non_answer(text))
    codes = [code for code, text in words.items() if is_non_answer(text) and not _is_step(text, answers)]
    draft.decide(codes, "non_answers", "no answer")
    if doubtful := doubtful_words(draft):
        values, counts = draft.tally.distinct()
        rest = tuple(text for code, text in draft.words().items() if code not in doubtful)
        is_clear = (
            _are_complete(rest) or (len(values) > 1 and not draft.labels) or len(values) + len(rest) < 2
        )
        apart = standing_apart(values, counts)
        draft.decide([code for code in doubtful if is_clear or code in apart], "non_answers", "no answer")


def doubtful_words(draft: Draft) -> list[Code]:
    """Such as "Declined", unless it is a step of a scale, and "DK", unless it is one country among others."""
    words = draft.words()
    doubtful = [code for code, text in words.items() if _may_be_non_answer(text)]
    if not doubtful or scale_codes(texts := tuple(words.values())):
        return []
    return [c for c in doubtful if len(words[c]) > 3 or words[c] == "NA" or not _are_initials(texts)]


@lru_cache(maxsize=8192)
def _may_be_non_answer(text: str) -> bool:
    """Whether text is a doubtful word, or starts with a non-answer or a doubtful phrase."""
    first, *_ = plain(text).partition(" ")
    is_longer = starts_with(text, known("non_answers")) or (
        starts_with(text, known("doubtful")) and first not in known("doubtful")
    )
    return plain(text) in known("doubtful") or (is_longer and plain(text) not in rungs())


def _are_complete(answers: tuple[str, ...]) -> bool:
    """Whether answers leave no room for another: they are yes and no, or a whole scale."""
    return set(map(yes_or_no, answers)) == {True, False} or bool(len(answers) > 2 and scale_codes(answers))


def _are_initials(words: Collection[str]) -> bool:
    """Whether most answers are like EMEA or SE, among which NA and DK may be places."""
    initials = [word for word in words if 1 < len(word) < 6 and word.isupper() and word not in ("NA", "DK")]
    return len(initials) >= max(2, len(words) / 2 - 1) and None in map(yes_or_no, initials)


def _is_step(text: str, answers: tuple[str, ...]) -> bool:
    """Whether a phrase completes a scale of its own words, as "Not applicable" does "Very applicable"."""
    shared = len(answers) > 1 and all(set(plain(text).split()) & set(plain(a).split()) for a in answers)
    return shared and scale_codes((*answers, text)) is not None
