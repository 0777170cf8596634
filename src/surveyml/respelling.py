"""Messages name options as the command line does. This respells them for Python, or for the app's fields."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from surveyml import option_readers as take
from surveyml.errors import InputError
from surveyml.shell import unescaped
from surveyml.study import DEFAULTS, OPTIONS, flag

Spelling = Callable[[str, Any], str]
"""How to write an option, given its name and the value that the message gives it, or None."""

_NAMES = {word: name for name, option in OPTIONS.items() for word in (flag(name), option.short) if word}
_FLAG = re.compile(r"(?<![^\s(])--[a-z]+(?:-[a-z]+)*(?![\w-])|(?:^|(?<=[a-z:] )|(?<=  ))-[xy](?![\w)-])")
_WORD = re.compile(r""" (?:"([^"\n]*)"|'([^'\n]*)'|(?!--|-[xy]\b)([^\s"']*[^\s"'.,;:?)]))""")
_END_OF_OPTIONS = re.compile(r"$| (--[a-z]|-[xy] ).*[^.?:\n]$", re.MULTILINE)
"""Options to paste run to the end of a line, and no full stop follows them."""


def respelt(message: str, spelling: Spelling, given: Mapping[str, Any] | None = None) -> str:
    """A message with each flag, and the values that follow it, in another spelling.

    `given` holds the options of the run, whose values a message may quote in the middle of a sentence.
    """
    pieces, done = list[str](), 0
    for found in _FLAG.finditer(message):
        if found.start() < done or not (name := _NAMES.get(found[0])):
            continue
        value, end = _value_after(message, found.end(), name, (given or {}).get(name))
        between = message[done : found.start()]
        pieces += [", " if pieces and between == " " else between, spelling(name, value)]
        done = end
    return "".join([*pieces, message[done:]])


def as_keyword(name: str, value: Any) -> str:
    """An option as a keyword argument: `weights=`, or `missing_codes={'age': [99]}`."""
    return f"{name}=" if value is None else f"{name}={as_literal(value)!r}"


def as_literal(value: Any) -> Any:
    """A stored value as one would type it, with lists for tuples."""
    if isinstance(value, Mapping):
        return {name: as_literal(inner) for name, inner in value.items()}
    return [as_literal(item) for item in value] if isinstance(value, tuple) else value


@contextmanager
def python_errors(given: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Let an `InputError` that leaves this block name options as keyword arguments."""
    try:
        yield
    except InputError as error:
        error.args = (respelt(str(error), as_keyword, given),)
        raise


def _value_after(message: str, start: int, name: str, given: Any) -> tuple[Any, int]:
    """The value of the flag that ends at `start`, or None where the sentence just goes on; and its end."""
    if DEFAULTS[name] is False:
        return True, start
    option, takes_several = OPTIONS[name], isinstance(DEFAULTS[name], tuple | dict)
    words: list[re.Match[str]] = []
    while (takes_several or not words) and (
        word := _WORD.match(message, words[-1].end() if words else start)
    ):
        if _reading(name, [_text(word)]) is None:
            break
        words.append(word)
    takes_any_word = _reading(name, ["any"]) is not None
    if words and takes_any_word and not _END_OF_OPTIONS.match(message, words[-1].end()):
        words = _values_in_a_sentence(words, given)
    if not words:
        return None, start
    texts = [_text(word) for word in words]
    return _reading(name, [texts] if option.repeated else texts), words[-1].end()


def _values_in_a_sentence(words: list[re.Match[str]], given: Any) -> list[re.Match[str]]:
    """The first word, if it is in quotes, is the run's own value, or ends the clause."""
    first = words[0]
    known = _text(first) in [value for value in take.several(given) if isinstance(value, str)]
    ends_clause = first.string.startswith((".", ",", ")"), first.end())
    return [first] if first[3] is None or known or ends_clause else []


def _text(word: re.Match[str]) -> str:
    return unescaped(word[1] or word[2] or word[3] or "")


def _reading(name: str, words: list[Any]) -> Any:
    try:
        return OPTIONS[name].read(words if isinstance(DEFAULTS[name], tuple | dict) else words[0])
    except ValueError:
        return None
