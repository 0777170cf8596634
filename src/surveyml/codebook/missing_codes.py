"""Numbers that stand for no answer: a few rules that act on evidence, and one question about the rest."""

from itertools import takewhile

import numpy as np

from surveyml.arrays import Floats
from surveyml.codebook import apart
from surveyml.codebook.amounts import amount_in
from surveyml.codebook.conventions import SEVERAL
from surveyml.codebook.draft import Draft, whole
from surveyml.codebook.non_answers import doubtful_words
from surveyml.codebook.order import is_monotone, reads_as_scale, scale_codes
from surveyml.codebook.questions import Doubt
from surveyml.codebook.tally import Code
from surveyml.errors import Answer
from surveyml.files.words import known, plain, starts_with

Doubts = dict[float, bool]
"""Codes to ask about, and for each whether to suggest that it is missing."""


def negative_label(draft: Draft, code: float, scale: Floats) -> bool:
    labelled = [c for c in draft.answers if c >= 0]
    return code < 0 and code in draft.labels and len(labelled) > 1 and labelled[0] <= 1


def label_convention(draft: Draft, code: float, scale: Floats) -> bool:
    sets = draft.conventions.answers_beside(draft.labels[code]) if code in draft.labels else ()
    return len(sets) >= SEVERAL and sum(len(each) < 3 or reads_as_scale(each) for each in sets) > 1


def code_convention(draft: Draft, code: float, scale: Floats) -> bool:
    if code >= 0 and (code in draft.labels or (code <= 9 and _has_wide_codes(draft))):
        return False
    # Codes of one digit come in a block, so a 7 after a 6 is a code only if the 6 is.
    block = [c for c in draft.tally.distinct()[0].tolist() if 0 <= code <= 9 and c > scale.max(initial=0)]
    return all(draft.conventions.has_code(draft.name, c) for c in (code, *block))


def impossible(draft: Draft, code: float, scale: Floats) -> bool:
    if code in draft.labels or not apart.short_scale(scale) or len(scale) < 0.75 * (np.ptp(scale) + 1):
        return False
    # A count can have an outlier.
    return apart.lengths_away(code, scale[0], scale[-1]) >= (5 if code < 0 or apart.is_usual(code) else 100)


RULES = {
    negative_label: "a negative code beside labelled answers",
    label_convention: "the same label sits off the end of several scales",
    code_convention: "the same code stands apart in several other columns",
    impossible: "far outside a short scale",
}
"""In the order in which they are tried, each with the reason that its note gives."""


def take_codes(draft: Draft) -> Doubts:
    """Apply the rules to the numbers that stand apart. Returns the doubts that are left."""
    values, counts = draft.tally.distinct()
    below = [c for c in draft.answers if c < 0 and c in values and c + 1 not in draft.answers]
    found = {*apart.standing_apart(values, counts), *(c for c in below if negative_label(draft, c, values))}
    codes = [code for code in sorted(found) if not _is_labelled_step(draft, code)]
    scale = values[~np.isin(values, codes) & np.isfinite(values)]
    clear = [code for code in codes if not _may_be_answer(draft, code, scale)]
    # Every rule sees the column whole.
    reasons = {c: next((why for rule, why in RULES.items() if rule(draft, c, scale)), "") for c in clear}
    for reason in RULES.values():
        draft.decide([code for code in clear if reasons[code] == reason], "missing_codes", reason)
    doubts = _suggestions(draft, [code for code in codes if not reasons.get(code)], scale)
    for search in SEARCHES if len(scale) else ():
        doubts |= search(draft, scale)
    return doubts


def _is_labelled_step(draft: Draft, code: float) -> bool:
    """Whether labels show a code to be an answer: "99 or older", or a step of a labelled short scale."""
    answers = draft.answers
    steps = [c for c in answers if abs(c) <= apart.SHORT_SCALE]
    is_two_sided = -min(steps, default=0) == max(steps, default=0) > 1 and sum(steps) == 0
    if code not in answers or (is_two_sided and code in steps):
        return bool(steps) and steps[0] <= code <= steps[-1] and (code > 0 or is_two_sided)
    if (amount := amount_in(answers[code])) and amount.size in (code, code / 365):
        return True
    return not starts_with(answers[code], known("middle")) and bool(scale_codes(tuple(answers.values())))


def _may_be_answer(draft: Draft, code: float, scale: Floats) -> bool:
    """Whether no rule may take a code, since the answers run on to it or it may be "other" or "none"."""
    values, counts = draft.tally.distinct()
    if code < 0:
        # A -1 right below a 0 counts only in the company of one of the file's codes that leaves a gap.
        runs = {
            c: -c < len(values) and np.isin(np.arange(c, 1), values).all() for c in values[values <= code]
        }
        return bool(runs[code]) and not any(
            draft.conventions.has_code(draft.name, c) for c in runs if not runs[c]
        )
    if code in draft.labels:
        return starts_with(draft.labels[code], known("others"))
    # Lists put those just ahead of the codes for no answer, as 95 or 97, and many may choose them.
    share = counts[values == code].sum() / len(draft.tally.index)
    is_ahead = apart.is_aside(code) or (code % 100 == 97 and (share > 0.05 or (values > 90).sum() > 3))
    if code > 90 and [*scale[:1], *scale[-1:]] == [0, 10]:  # a rating is no list
        return False
    is_within_reach = 9 < code < 1.5 * scale.max(initial=0) and not (code - 1 in values or code + 1 in values)
    return bool(is_ahead or (share > 0.5 and code % 100 != 99) or is_within_reach or code - 1 in scale)


def _has_wide_codes(draft: Draft) -> bool:
    """A column's codes have one width, so a 9 beside a 99 may well be an answer."""
    return bool((draft.tally.numbers > 9).any())


def _suggestions(draft: Draft, codes: list[float], scale: Floats) -> Doubts:
    """The doubts about codes that stand apart and that no rule took. Here the look of a code counts."""
    values, counts = draft.tally.distinct()
    answers, doubts = draft.answers, Doubts()
    named = tuple(answers[code] for code in scale[:200].tolist() if code in answers) if codes else ()
    is_list = len(named) > len(scale[:200]) / 2 and not reads_as_scale(named)
    for code in codes:
        if code in answers and is_list:
            # Among categories a labelled code is one more, unless it is negative or like 88 and 99.
            if code < 0 or (
                apart.is_usual(code) and code % 10 > 7 and not _may_be_answer(draft, code, scale)
            ):
                doubts[code] = code < 0
        elif code < 0:
            doubts[code] = not _may_be_answer(draft, code, scale) or draft.conventions.has_code(
                draft.name, code
            )
        elif code <= 9:
            doubts[code] = not (_has_wide_codes(draft) and sum(0 < c <= 9 for c in codes) > 1)
        else:
            is_top_code = codes == [code] and code > 9000 and set(str(whole(code))) == {"9"}
            is_heap = bool(counts[values == code].sum() >= apart.MIN_ROWS)
            doubts[code] = code in answers or (not is_top_code and (apart.may_be_code(code) or is_heap))
    return doubts


def label_beside_scale(draft: Draft, scale: Floats) -> Doubts:
    """Labelled codes right beside a measurement or a whole scale: "I do not work" after "Very happy"."""
    if not (labels := draft.answers):
        return {}
    if not apart.short_scale(scale):
        top = takewhile(lambda c: apart.may_be_code(c) and c in labels, scale[::-1])
        return {code: True for code in top if len(labels) < len(scale) / 2 and not amount_in(labels[code])}
    codes: list[float] = scale.tolist()
    bare = [code for code in codes if code not in labels]
    if bare and {bare[0] - 1, bare[-1] + 1} <= labels.keys() and 2 * len(bare) >= len(codes) - 2:
        return {c: True for c in codes if not bare[0] - 1 <= c <= bare[-1] + 1 and not amount_in(labels[c])}
    for core in [] if bare else (codes, codes[:-1], codes[1:], codes[:-2]):
        if len(core) > 3 and is_monotone(scale_codes(named := tuple(labels[code] for code in core)) or ()):
            first, second, *_, last = (set(plain(label).split()) for label in named)
            return {code: True for code in codes if code not in core and first & last - second}
    return {}


def label_of_the_file(draft: Draft, scale: Floats) -> Doubts:
    """A label that stands apart from several other sets of answers, wherever it stands here."""
    labels = {code: label for code, label in draft.words().items() if not isinstance(code, str) and code != 1}
    codes = [c for c, label in labels.items() if len(draft.conventions.answers_beside(label)) >= SEVERAL]
    others = known("others")
    return {c: True for c in codes if not (starts_with(labels[c], others) or _is_labelled_step(draft, c))}


def code_at_the_end(draft: Draft, scale: Floats) -> Doubts:
    """The file's codes where they leave no clear gap: 7, 8 and 9 above 6, 99 among ages, -1 below 0."""
    values, counts = draft.tally.distinct()

    def is_code(code: float) -> bool:
        fits = code < 0 or code > 96 or (6 < code <= 9 and counts[values == code] < counts.mean() / 2)
        is_bare = code not in draft.labels and apart.may_be_code(code)
        return bool(fits and is_bare and draft.conventions.has_code(draft.name, code))

    top, negative = list(takewhile(is_code, scale[::-1])), scale[scale < 0]
    # The rare top of a scale is more often its last step.
    if top and top[0] <= 9 and (_has_wide_codes(draft) or (len(top) == 1 and top[0] - 1 in scale)):
        top = []
    return dict.fromkeys([*top, *(negative if all(map(is_code, negative)) else [])], True)


def step_too_many(draft: Draft, scale: Floats) -> Doubts:
    """An unlabelled end of a short scale that its sibling items lack, or a 0 that a filter may have set."""
    if not apart.short_scale(scale) or scale[-1] > 9 or draft.answers:
        return {}
    values, counts = draft.tally.distinct()
    is_rare = counts[values == scale[-1]] < counts[np.isin(values, scale)].mean() / 2
    if is_rare and draft.conventions.siblings_end_at(draft.name, scale[-1] - 1):
        return {scale[-1]: True}
    is_skip = scale[0] == 0 and len(scale) > 2 and draft.conventions.skips_with_zero(draft.name)
    return {0.0: False} if is_skip else {}


SEARCHES = [label_beside_scale, label_of_the_file, code_at_the_end, step_too_many]
"""For codes that do not stand apart. They only ever raise a question."""


def ask(draft: Draft, numbers: Doubts) -> None:
    """One question about all of a variable's doubtful numbers and words."""
    doubts = {word: word == "NA" for word in doubtful_words(draft)} | numbers
    name, codes = draft.name, [c if isinstance(c, str) else whole(c) for c in draft.shown(doubts)]
    if not codes:
        return
    likely = draft.doubtful = [code for code in codes if doubts[code]]

    def answer(meaning: str, missing: list[Code]) -> Answer:
        if missing == codes:
            return Answer(meaning, {"missing_codes": {name: codes}})
        known = [*draft.shown(draft.decided), *missing]
        return Answer(meaning, {"keep_codes": [name], **({"missing_codes": {name: known}} if known else {})})

    answers = [answer("Missing-value codes", codes), answer("Real answers", [])][:: 1 if likely else -1]
    if likely and likely != codes:
        answers.insert(0, answer("Some are codes", likely))
    text = f"In {name}, {draft.quoted(codes)} may stand for no answer."
    draft.questions.append(Doubt("suspected_codes", name, text, tuple(answers), True, tuple(codes)))
