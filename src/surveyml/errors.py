"""What surveyml tells its user: errors to fix, questions to settle and notes to read."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any


class InputError(ValueError):
    """Something in the data or the options must be fixed. The message names the cause and the remedy.

    `option` is the name of the option at fault, where there is one.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class FitError(Exception):
    """One model cannot be fitted. The comparison keeps its row, with this reason, and goes on."""


class Cancelled(Exception):
    """The user stopped the run."""


@dataclass(frozen=True)
class Note:
    """A decision or finding with a stable code. A caution says that something is wrong."""

    code: str
    text: str
    variable: str | None = None
    caution: bool = False


@dataclass(frozen=True)
class Answer:
    """One way to settle a question: what it means, and the study options that say so."""

    meaning: str
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Question:
    """A reading that the data cannot settle.

    The first answer is the suggested one, which `--accept-guesses` takes if `guessable`.
    """

    code: str
    variable: str | None
    text: str
    answers: tuple[Answer, ...]
    guessable: bool = True


class OpenQuestions(InputError):
    """The analysis stopped to ask. The message lists each of `questions` with the options that settle it."""

    def __init__(self, message: str, questions: Sequence[Question] = ()) -> None:
        super().__init__(message)
        self.questions = tuple(questions)


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(
            "The computer ran out of memory. Use fewer rows, predictors or models, lower --jobs or --memory, "
            "or close other programs."
        ) from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known names, with a leading space; empty if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=3, cutoff=0.6)
    return f" Did you mean {listed([repr(by_folded[name]) for name in nearest], 'or')}?" if nearest else ""


def listed(items: Sequence[str], joiner: str = "and", most: int = 8) -> str:
    """Items as English: "a, b and c", cut short after `most`."""
    shown = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: "1 row", "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
