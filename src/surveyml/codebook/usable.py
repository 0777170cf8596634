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
ROLES = ("weights", "strata", "cluster", "fpc", "split")
PERSONAL = ("id", "free text", "timestamp")
"""Columns whose values are never listed, since they could name a respondent."""

_COLUMNS = tomllib.loads(files(__package__).joinpath("columns.toml").read_text("utf-8"))
_CLAIMS = [(part, k, re.compile(form)) for part in ("names", "labels") for k, form in _COLUMNS[part].items()]
_SPLITS = {"train", "training", "test", "testing", "validation", "holdout"}


def _name_words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


@lru_cache(maxsize=4096)
def claims(name: str, label: str) -> set[str]:
    """What a column's name or label says that it is, as keys of `columns.toml`."""
    texts = {"names": _name_words(name), "labels": label.lower()}
    return {key for part, key, pattern in _CLAIMS if pattern.fullmatch(texts[part])}


def named_like_id(name: str, label: str) -> bool:
    return "id" in claims(name, label)


def named_like_categories(name: str) -> bool:
    """Whether a column is called like `region`, `isco08` or `party_code`."""
    return plain(re.sub(r"\d+[a-z]?\b|\b(code|cd|cat|q\d+)\b", " ", _name_words(name))) in known("categories")


def platform_columns(names: Sequence[str]) -> set[str]:
    """The columns in which a survey platform describes a response, if the file is one of its exports."""
    keys, found = {name: re.sub(r"[\W_]", "", name).lower() for name in names}, set[str]()
    for platform in _COLUMNS["platforms"].values():
        marks = set(filter(re.compile(platform["marks"]).fullmatch, keys.values()))
        if len(marks) > 1:
            found |= {n for n, key in keys.items() if key in marks or re.fullmatch(platform["others"], key)}
    return found


def design_role(name: str, label: str, values: Floats, counts: Ints) -> str | None:
    """The part in a design that a name or label suggests, if the distinct numbers agree."""
    claimed, positive = claims(name, label), values[(values > 0) & np.isfinite(values)]
    role = next(filter(claimed.__contains__, ROLES), None)
    if role in ("strata", "cluster") and len(values) > 12 and (values % 1).any():
        return None  # a score, since units are numbered
    if role not in (None, "weights") or not len(positive) or not (role or "weights if scaled" in claimed):
        return role
    mean, ratio = np.average(values[values >= 0], weights=counts[values >= 0]), positive[-1] / positive[0]
    if role:
        # base_weight and final_weight may be a person's, in kilograms or pounds.
        may_be_body = "body weight" in claimed and role not in claims("", label)
        return None if may_be_body and 2 < mean < 400 and ratio < 8 else role
    scaled = values[0] >= 0 and (positive % 1).any() and abs(mean - 1) < 0.15
    return "weights" if scaled or (mean > 500 and ratio > 20) else None


def numbers_left_out(name: str, label: str, values: Floats, counts: Ints, labelled: bool) -> str | None:
    """Why a column of numbers is no default predictor, from its distinct values and their counts."""
    if len(values) < 2:
        return "constant" if len(values) else "empty"
    claimed, rows, span = claims(name, label), len(values), values[-1] - values[0] + 1
    if role := design_role(name, label, values, counts):
        return role
    if "chance" in claimed and 0 < values[0] < values[-1] <= (1 if label else 0.01):
        return "weights"
    if "timestamp" in claimed or ("timestamp if large" in claimed and values[0] > 10_000):
        return "timestamp"
    if labelled or not np.isfinite(span) or (values % 1).any():
        return None
    if "id" in claimed:
        # Ids are counted from 1 or run high, as ages and scores do not.
        numbered = rows > 12 and (values[0] <= 1 or values[-1] > 120)
        return "id" if counts.max() == 1 or numbered or name.lower() == "id" else None
    # Issued numbers count the rows, are very long, or are too close together not to tie by chance.
    issued = "id if unique" in claimed or span == rows or values[0] >= 1e15 or rows * (rows - 1) / span > 28
    return "id" if issued and counts.max() == 1 and rows > 25 and "measure" not in claimed else None


def words_left_out(name: str, label: str, answers: Sequence[str], counts: Ints) -> str | None:
    """Why a column of words is no default predictor, from its distinct answers and their counts."""
    if len(answers) < 2:
        return "constant" if answers else "empty"
    if role := next(filter(claims(name, label).__contains__, ROLES[1:]), None):
        return role
    sample, rows, single = answers[:: len(answers) // 50 + 1], int(counts.sum()), (counts == 1).sum()
    if sum(map(is_moment, sample)) > 0.8 * len(sample) or name.lower() == "timestamp":
        return "timestamp"
    if len(answers) <= 3 and _SPLITS.issuperset(answer.lower() for answer in answers):
        return "split"
    is_unspaced = sum(" " in answer for answer in sample) <= len(sample) / 4
    if len(answers) > min(12, rows - 1) and named_like_id(name, label):
        return "id"
    if len(answers) > max(rows / 2, 10):
        return "id" if len(answers) > 0.95 * rows and is_unspaced else "free text"
    # Many answers of one row each, or a few typed strays beside one stock answer, as in an attention check.
    is_typed = (len(answers) > 15 and single > rows / 10) or (single > 2 and counts.max() >= 0.95 * rows)
    if is_typed and single > len(answers) / 2:
        return "free text"
    return "many categories" if len(answers) > MAX_CATEGORIES else None
