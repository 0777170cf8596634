"""What answers mean, in every language that has a file in this folder. `en.toml` explains the keys."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from itertools import accumulate
from typing import Any

_BRACKETED = re.compile(r"[(\[][^()\[\]]*[)\]]")
_UNSOUNDED = re.compile("[\u0300-\u036f'’‘`\x92\ufffd]")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+|\+")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


@cache
def languages() -> tuple[dict[str, Any], ...]:
    paths = sorted(files(__name__).iterdir(), key=lambda path: (path.name != "en.toml", path.name))
    return tuple(tomllib.loads(path.read_text("utf-8")) for path in paths if path.name.endswith(".toml"))


def unaccented(text: str) -> str:
    return _UNSOUNDED.sub("", unicodedata.normalize("NFKD", text.replace("´", "").casefold()))


@lru_cache(maxsize=1 << 15)
def plain(text: str) -> str:
    """Text as it is looked up: its words, without accents or asides in brackets. Signs alone stay."""
    text = unaccented(text)
    words = _WORD.findall(_BRACKETED.sub(" ", text)) or _WORD.findall(text)
    return " ".join(words) if any(map(str.isalnum, text)) else text.strip()


def phrases(listed: str) -> frozenset[str]:
    """The alternatives of an entry in their plain form, with ä also as ae."""
    return frozenset(map(plain, f"{listed}|{listed.translate(_UMLAUTS)}".split("|")))


@cache
def known(key: str) -> frozenset[str]:
    """The phrases under one key, in all languages."""
    return phrases("|".join(language[key] for language in languages())) - {""}


@lru_cache(maxsize=1 << 15)
def starts_with(text: str, starts: frozenset[str]) -> bool:
    return not starts.isdisjoint(accumulate(plain(text).split()[:8], "{} {}".format))


def yes_or_no(label: str) -> bool | None:
    """True for a yes-like answer ("Ja", "Checked"), False for a no-like one, and None for any other."""
    return True if plain(label) in known("yes") else False if plain(label) in known("no") else None


@lru_cache(maxsize=8192)
def is_non_answer(text: str) -> bool:
    """Whether a label, or its first clause, says that there is no answer: "Not asked, ballot B"."""
    clause = re.split(r"[/,;:，、]| [-–] ", re.sub(r"^[-\d]+[.):=\s-]+", "", text))[0]
    return len(text) < 200 and not known("non_answers").isdisjoint((plain(text), plain(clause)))


def is_known(text: str) -> bool:
    """Whether text is, as a whole, one of the usual answers or non-answers."""
    keys = ("yes", "no", "non_answers", "doubtful", "others", "middle")
    return any(plain(text) in known(key) for key in keys) and not _BRACKETED.search(text)
