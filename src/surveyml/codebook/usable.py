"""Columns that are no default predictor: ids, timestamps, free text, constants and the survey's design."""

import re
import tomllib
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files

import numpy as np

from surveyml.arrays import Floats, Ints
from surveyml.files.spelling import is_moment
from surveyml.files.words import known, plain

MAX_CATEGORIES = 50
PERSONAL = ("id", "free text", "timestamp")
"""Columns whose values are never listed, since they could name a respondent."""

_WEIGHT = r"(weight|wght|wgt|wt|gewicht|poids|ponderador|waga)s?"
_KIND_OF_WEIGHT = (
    r"(samp(le|ling)?|survey|svy|design|final|fnl|fin|pop(ulation)?|person|pers?|household|hh|case|base|post"
    r"|poststrat|psp|ps|rak(e|ed|ing)|rep(licate)?|cal|analysis|an|within|combin|norm|nr|panel|p|d|f)"
)
_DESIGN_NAMES = {
    "weights": rf"{_KIND_OF_WEIGHT} ?{_WEIGHT}( ?\d+)?|{_WEIGHT} ?{_KIND_OF_WEIGHT}"
    r"|pw|wt(int|mec|saf|dr) ?\w.*"
    r"|wtss(all|nr|ps|nrps)?|wtfa( \w+)?|x? ?llcpwt|(asec|sp)wt",
    "strata": r"((samp\w*|design|var\w*|pseudo|survey|svy) ?|v|sdmv|st|p)?strat(a|um)?( ?(id|\d+|p|full))?"
    r"|sdmvstra|x? ?ststr",
    "cluster": r"(\w+ )?(v|sdmv|p)?psu( ?(id|\d+|p|full))?|(samp(le|ling) )?cluster( ?(id|no|number))?",
    "fpc": r"fpc ?\d?",
}
_DESIGN_LABELS = {
    "weights": r".*\b(sampl(e|ing)|survey|design|post-?stratification|population( size)?|analysis|replicate"
    r"|raking|interview|exam|non-?response) weights?\b.*|.*\bweighting (factor|variable)\b.*|weight variable",
    "strata": r"((sampling|sample|design|variance|masked|pseudo)[- ])*strat(um|a)"
    r"( (id|identifier|number)\b.*)?",
    "cluster": r"((variance|masked|pseudo)[- ])*(primary sampling units?\b.*|psu)|sampling cluster",
}
_CHANCE = re.compile(r"(sampling|selection|inclusion) probability")
_ID_NAME = re.compile(
    r"(.* )?(id|ids|uuid|guid|identifier)( \d+)?|id .*|idno|idnum|seqn|sampl"
    r"|row ?names?|unnamed \d+|ip ?address"
    r"|(case|resp|respondent|response|subj|subject|participant|person|user|hh|household|record|row|obs|serial"
    r"|student|patient|interview|interviewer|int|questionnaire|device|p|u|s) ?(id|no|nr|num|number)"
    r"|(zip|post|postal) ?code|zip|e ?mail( address)?"
)
_ID_IF_UNIQUE = re.compile(
    r"no|nr|key|code|case|obs|row|record|serial|respondent|subject|participant|\w*[^aeiouv]id"
    r"|((tele|cell|mobile) ?)?phone( (no|number))?"
)
_MEASURE_NAME = re.compile(r"\b(rank|ranking|percentile|year|age|score)\b")
_ID_LABEL = re.compile(r".*\b(identification number|identifier|id number|(sequence|serial|case) number)\b.*")
_TIME_NAME = re.compile(
    r"time ?stamp|(start|end|recorded|submit|submission|interview) ?(date|time)|date( ?time)?"
)
_TIME_LABEL = re.compile(r"((start|end|date|day|time) of (the )?interview|interview (date|start|end))\b.*")
_PLATFORMS = tomllib.loads(files(__package__).joinpath("platforms.toml").read_text("utf-8"))
_SPLITS = {"train", "training", "test", "testing", "validation", "holdout"}


@lru_cache(maxsize=64)
def name_words(name: str) -> str:
    """A name as lower-case words: "ResponseId" and "response_id" are both "response id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def design_role(name: str, label: str) -> str | None:
    """The part in a survey design that a column's name or label claims."""
    words, label = name_words(name), label.lower()
    for role, pattern in _DESIGN_NAMES.items():
        if re.fullmatch(pattern, words) or (
            role in _DESIGN_LABELS and re.fullmatch(_DESIGN_LABELS[role], label)
        ):
            return role
    return None


def may_be_weights(name: str) -> bool:
    return bool(re.search(rf"{_WEIGHT}( ?\d+)?$|^{_WEIGHT}\b|^w ?\d?$", name_words(name)))


def role_of_numbers(name: str, label: str, values: Floats, counts: Ints) -> str | None:
    """The part in a design that a name or label suggests, if the distinct values agree."""
    role, positive = design_role(name, label), values[(values > 0) & np.isfinite(values)]
    if role in ("strata", "cluster") and len(values) > 12 and (values % 1).any():
        return None  # a score, since units are numbered
    if role not in (None, "weights") or not len(positive) or not (role or may_be_weights(name)):
        return role
    mean, ratio = np.average(values[values >= 0], weights=counts[values >= 0]), positive[-1] / positive[0]
    if role:
        # base_weight and final_weight may be a person's, in kilograms or pounds.
        may_be_body = re.match("base|final|post|person", name.lower()) and not design_role("", label)
        return None if may_be_body and 2 < mean < 400 and ratio < 8 else role
    scaled = values[0] >= 0 and (positive % 1).any() and abs(mean - 1) < 0.15
    return "weights" if scaled or (mean > 500 and ratio > 20) else None


def platform_columns(names: Sequence[str]) -> set[str]:
    """The columns in which a survey platform describes a response, if the file is one of its exports."""
    keys, found = {name: re.sub(r"[\W_]", "", name).lower() for name in names}, set[str]()
    for platform in _PLATFORMS.values():
        marks, others = (re.compile(platform[part]).fullmatch for part in ("marks", "others"))
        if sum(map(bool, map(marks, keys.values()))) > 1:
            found |= {name for name, key in keys.items() if key and (marks(key) or others(key))}
    return found


def named_like_categories(name: str) -> bool:
    """Whether a column is called like `region`, `isco08` or `party_code`."""
    words = plain(re.sub(r"\d+[a-z]?\b|\b(code|cd|cat|q\d+)\b", " ", name_words(name)))
    return words in known("categories")


def named_like_id(name: str, label: str) -> bool:
    return bool(_ID_NAME.fullmatch(name_words(name)) or _ID_LABEL.fullmatch(label.lower()))


def numbers_left_out(name: str, label: str, values: Floats, counts: Ints, labelled: bool) -> str | None:
    """Why a column of numbers is no default predictor, from its distinct values and their counts."""
    words = name_words(name)
    if len(values) < 2:
        return "constant" if len(values) else "empty"
    if role := role_of_numbers(name, label, values, counts):
        return role
    if _CHANCE.fullmatch(label.lower()) or (words == "prob" and 0 < values[0] < values[-1] < 0.01):
        return "weights"
    if _TIME_LABEL.fullmatch(label.lower()) or (_TIME_NAME.fullmatch(words) and values[0] > 10_000):
        return "timestamp"
    if labelled or not np.isfinite(values).all() or (values % 1).any():
        return None
    unique = counts.max() == 1
    if named_like_id(name, label):
        # Ids are counted from 1 or run high, as ages and scores do not.
        numbered = len(values) > 12 and (values[0] <= 1 or values[-1] > 120)
        return "id" if unique or numbered or words == "id" else None
    if not unique or len(values) <= 25 or _MEASURE_NAME.search(words):
        return None
    return "id" if _ID_IF_UNIQUE.fullmatch(words) or _look_issued(values) else None


def _look_issued(values: Floats) -> bool:
    """Whether distinct whole numbers count the rows, are very long, or are too close not to tie."""
    rows, span = len(values), values[-1] - values[0] + 1
    return bool(span == rows or values[0] >= 1e15 or rows * (rows - 1) / 2 / span > 14)


def words_left_out(name: str, label: str, answers: Sequence[str], counts: Ints) -> str | None:
    """Why a column of words is no default predictor, from its distinct answers and their counts."""
    if len(answers) < 2:
        return "constant" if answers else "empty"
    if (role := design_role(name, label)) and role != "weights":
        return role
    sample, rows = answers[:: len(answers) // 50 + 1], int(counts.sum())
    if sum(map(is_moment, sample)) > 0.8 * len(sample) or name_words(name) == "timestamp":
        return "timestamp"
    if len(answers) <= 3 and _SPLITS.issuperset(answer.lower() for answer in answers):
        return "split"
    if named_like_id(name, label) and (len(answers) > 12 or len(answers) == rows):
        return "id"
    if len(answers) > rows / 2 and len(answers) > 10:
        spaced = sum(" " in answer for answer in sample) > len(sample) / 4
        return "id" if len(answers) > 0.95 * rows and not spaced else "free text"
    if len(answers) > 15 and (counts == 1).sum() > max(len(answers) / 2, rows / 10):
        return "free text"
    # One stock answer and a few typed strays, as in an attention check.
    if counts.max() >= 0.95 * rows and (counts == 1).sum() > max(len(answers) / 2, 2):
        return "free text"
    return "many categories" if len(answers) > MAX_CATEGORIES else None
