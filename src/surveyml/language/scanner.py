"""Reading an expression's text piece by piece.

Columns and labels may hold spaces and signs ("Time: start", "18-24"), so the text is not cut into tokens
beforehand. The parser says what it expects, and the longest column name that fits there wins.
"""

import re
from collections.abc import Collection

from surveyml.errors import InputError
from surveyml.language.expressions import Place

MAX_CHARACTERS = 100_000

_SPACE = re.compile(r"\s*")
_PIECE = re.compile(r"\w+(?:\.\w+)*|\S")
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'|`([^`]*)`|[“‘]([^”’]*)[”’]""")


def _folded(text: str) -> str:
    return " ".join(text.split()).casefold()


class Scanner:
    def __init__(self, text: str, names: Collection[str], option: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"An expression has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Build it in several steps with --derive.",
                option,
            )
        self.text, self.names, self.option = text, names, option
        self.at = 0
        """The end of what has been read."""
        self._by_folded: dict[str, list[str]] = {}
        for name in names:
            self._by_folded.setdefault(_folded(name), []).append(name)
        self._longest = max(map(len, self._by_folded), default=0)

    @property
    def next(self) -> int:
        """Where the next piece starts."""
        space = _SPACE.match(self.text, self.at)
        return space.end() if space else self.at

    def since(self, start: int) -> Place:
        return Place(self.text, self.option, start, self.at)

    def peek(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.IGNORECASE).match(self.text, self.next)

    def accept(self, pattern: str) -> str | None:
        """Read past the pattern if it comes next."""
        if match := self.peek(pattern):
            self.at = match.end()
        return match[0] if match else None

    def expect(self, pattern: str, wanted: str, hint: str = "") -> str:
        if (found := self.accept(pattern)) is None:
            raise self.unexpected(wanted, hint)
        return found

    def unexpected(self, wanted: str, hint: str = "") -> InputError:
        piece = _PIECE.match(self.text, self.next)
        place = Place(self.text, self.option, self.next, piece.end() if piece else self.next)
        found = repr(piece[0][:40]) if piece else "nothing more"
        return place.error(f"Expected {wanted}, but found {found}. {hint}".strip())

    def quoted(self) -> str | None:
        """Read text in quotation marks, if any comes next."""
        if match := _QUOTED.match(self.text, self.next):
            self.at = match.end()
            return next(group for group in match.groups() if group is not None)
        if self.peek("[\"'`“‘]"):
            raise Place(self.text, self.option, self.next, len(self.text)).error(
                "A quote is left open. Close it with the same mark."
            )
        return None

    def column_named(self, word: str) -> str | None:
        """The column of exactly this name, or else the only one that differs from it by letter case."""
        alike = self._by_folded.get(_folded(word), [])
        return word if word in alike else alike[0] if len(alike) == 1 else None

    def longest_column(self) -> tuple[str, int]:
        """The longest column name that comes next and where it ends, without reading past it; or ("", 0)."""
        start, found = self.next, ("", 0)
        for piece in _PIECE.finditer(self.text, start):
            word = self.text[start : piece.end()]
            if len(_folded(word)) > self._longest:
                break
            if (name := self.column_named(word)) is not None:
                found = name, piece.end()
        return found
