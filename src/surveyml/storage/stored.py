"""What the stored files share: the format number, the versions, and the messages when one cannot be read."""

import hashlib
import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from surveyml.errors import Cancelled, InputError

FORMAT = 2
"""What is written. `format_1.py` brings the one earlier format up to it."""
_LIBRARIES = ("surveyml", "numpy", "scipy", "pandas", "numba", "scikit-learn", "pyreadstat")


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(path: Path, what: object) -> InputError:
    return InputError(
        f"{path} is damaged: {what}. Restore the folder from a copy, or run the analysis again."
    )


@contextmanager
def sound(path: Path) -> Iterator[None]:
    """Around the first use of what a file held, where an edit may surface as any error at all."""
    try:
        yield
    except (Cancelled, MemoryError):
        raise
    except Exception as error:
        what = str(error).partition("\n")[0].rstrip(".") if isinstance(error, ValueError) else ""
        raise damaged(path, what or "its parts do not fit together") from error


def check_format(path: Path, number: Any) -> None:
    if type(number) is not int or number < 1:
        raise damaged(path, "it does not say which format it has")
    if number > FORMAT:
        raise InputError(
            f"{path} has format {number}, from a newer surveyml; this one reads format {FORMAT}. "
            "Upgrade surveyml to open it."
        )


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise damaged(path.parent, f"{path.name} is missing") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_json(path: Path) -> dict[str, Any]:
    """A stored JSON file of a format that this version reads."""
    text = read_bytes(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        raise damaged(path, "it is cut short or is not JSON") from None
    check_format(path, content.get("format") if isinstance(content, dict) else None)
    return dict(content)
