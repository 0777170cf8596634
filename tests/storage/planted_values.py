"""A survey in which every value and many words are one respondent's, and a search of saved files for them."""

import io
import re
import zipfile
import zlib
from contextlib import suppress

import numpy as np
import pandas as pd

from surveyml.sample.basis import SPLINE_QUANTILES
from surveyml.stats.disclosure import MIN_ROWS_SHOWN

ROWS = 307
"""A prime, so that only a table with a row for each respondent has a multiple of it."""
WORD = "zqxjv"
"""Part of every text that only one or two rows have."""

_NUMBER = re.compile(rb"\d[\d,]*(?:\.\d+)?(?:[eE][+-]?\d+)?")


def planted_survey():
    random, rows = np.random.default_rng(5), np.arange(ROWS)
    income, trust = random.lognormal(10, 0.4, ROWS), random.normal(500, 90, ROWS)
    region = random.choice(["North", "South", "West"], ROWS).astype(object)
    score = 7000 + 300 * ((trust - 500) / 90) ** 2 + income / 50 + random.normal(0, 300, ROWS)
    income[11], score[12] = 187_654.321, 14_321.987
    age = random.integers(18, 80, ROWS).astype(object)
    region[20], age[21], age[22] = f"Other: my {WORD} farm", f"{WORD} years young", f"ask {WORD}"
    data = pd.DataFrame(
        {
            "id": [f"{WORD}-{row:04}" for row in rows],
            "name": [f"Person {WORD}{row // 2}" for row in rows],
            "remark": [f"I would say that {WORD} number {row} matters to me" for row in rows],
            "age": age,
            "income": income.round(6),
            "trust": trust.round(7),
            "region": region,
            "wt": random.gamma(20, 0.05, ROWS).round(10),
            "score": score.round(6),
            "voted": np.where(score + random.normal(0, 400, ROWS) > 7700, "Yes", "No"),
        }
    )
    data.loc[30:44, "trust"] = np.nan
    return data


def contents(name, content):
    """A file, and everything that is packed inside it, as names with bytes or arrays."""
    if name.endswith(".npy"):
        yield name, np.load(io.BytesIO(content))
    elif zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from contents(f"{name}/{member}", archive.read(member))
    else:
        yield name, content
        for stream in (
            re.findall(rb"stream\r?\n(.*?)endstream", content, re.S) if name.endswith(".pdf") else ()
        ):
            with suppress(zlib.error):
                yield name, zlib.decompress(stream)


def _numbers_in(content):
    if isinstance(content, np.ndarray):
        return np.abs(content.astype(float).ravel())
    # A comma may part thousands or cells.
    words = set(_NUMBER.findall(content))
    spellings = [each for word in words for each in (word.replace(b",", b""), *word.split(b",")) if each]
    spellings += re.findall(rb"\d+\.\d+", content)
    return np.array([float(each) for each in spellings])


def _among(numbers, values, tolerance):
    values = np.sort(values)
    nearest = np.minimum(np.searchsorted(values, numbers * (1 - tolerance)), len(values) - 1)
    return np.unique(values[nearest][np.abs(numbers - values[nearest]) <= tolerance * values[nearest]])


def leaks(folder, data):
    """What the files under a folder give away, as sentences."""
    found = []
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        for name, content in contents(file.relative_to(folder).as_posix(), file.read_bytes()):
            found += [f"{name} holds {what}" for what in _leaks_in(name, content, data)]
    return found


def _leaks_in(name, content, data):
    if isinstance(content, np.ndarray) and max(content.shape, default=0) > ROWS / 5:
        yield f"an array of shape {content.shape}, which may be rows in other units"
    if name.endswith(".png"):  # drawn from the SVG beside it, and random bytes to a search
        return
    if isinstance(content, bytes) and (place := content.find(WORD.encode())) >= 0:
        yield f"the words {content[max(place - 60, 0) : place + 20]}"
    if name.endswith(".csv") and content.count(b"\n") % ROWS == 1 and content.count(b"\n") > 1:
        yield "a row for each respondent"
    numbers = _numbers_in(content)
    for column in ("score", "income", "trust", "wt"):
        values = np.sort(data[column].dropna().to_numpy())
        same = _among(numbers, values, 1e-10)
        # A model may know a predictor's median and its spline's knots, which describe all the rows.
        if isinstance(content, np.ndarray) and column != "score" and len(same) <= len(SPLINE_QUANTILES):
            same = same[(same < values[MIN_ROWS_SHOWN]) | (same > values[-MIN_ROWS_SHOWN])]
        if len(same):
            yield f"{len(same)} values of {column}, at ranks {np.searchsorted(values, same)[:8]}"
        if len(_among(numbers, (values[1:] + values[:-1]) / 2, 1e-10)) > 5:
            yield f"the midpoints between values of {column}"
    if len(rounded := _among(numbers, data[["income", "score"]].max().to_numpy(), 1e-5)):
        yield f"the outlier {rounded}"
