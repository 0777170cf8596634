"""Finished tasks, kept beside the results folder until it is written, so that a stopped run resumes.

A task is filed under a hash of everything it reads and of the code that runs it. Other data, options or
versions look for other files, so nothing stale can come back. Tasks hold respondents' values, so the journal
goes as soon as its run has ended, well or badly.
"""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from types import FunctionType
from typing import Any, Self

import numpy as np

from surveyml.errors import Cancelled, InputError, counted
from surveyml.runtime import workers
from surveyml.storage.codec import NotARecord, array_bytes, decode, encode
from surveyml.storage.stored import versions
from surveyml.study import INCIDENTAL, Study

MIN_TASK_SECONDS = 0.05
"""Seconds. A quicker task is simply run again."""
MAX_BYTES_PER_SECOND = 1e6
"""A task is run again, too, if it leaves more than this for each second that it took, as a forest does."""
MAX_JOURNAL_BYTES = 50e6
_RESUMABLE = ("scheduler", "out", "to")
"""After an error about one of these options, the cluster or the disk is mended and the run goes on."""


class Journal:
    """A context for one run, which its saving is part of."""

    def __init__(self, results: Path) -> None:
        self.folder = results.parent / f".{results.name}.unfinished"
        self.resuming = self.folder.is_dir()
        self.earlier = set(self.folder.glob("*"))
        self.size = sum(file.stat().st_size for file in self.earlier)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        stopped = isinstance(error, KeyboardInterrupt | SystemExit | Cancelled)
        if stopped or (isinstance(error, InputError) and error.option in _RESUMABLE):
            return
        # A mistyped command must not cost the work of a run that is waiting to be resumed.
        if error is None or not self.earlier:
            shutil.rmtree(self.folder, ignore_errors=True)
        for file in set(self.folder.glob("*")) - self.earlier:
            file.unlink(missing_ok=True)

    def stage(self, function: workers.Task, shared: Any, items: Sequence[Any]) -> "_Stage":
        return _Stage(self, (function, shared), items)


class _Stage:
    """Keeping is a convenience: where it fails, on a full disk or for a user's estimator, the run goes on."""

    def __init__(self, journal: Journal, inputs: Any, items: Sequence[Any]) -> None:
        self.journal, self.inputs, self.items = journal, inputs, items

    @cached_property
    def digest(self) -> str:
        return _digest((_code(), self.inputs))

    def file(self, index: int) -> Path:
        return self.journal.folder / _digest((self.digest, self.items[index]))

    def recall(self) -> dict[int, Any]:
        outputs = {}
        for index in range(len(self.items) if self.journal.resuming else 0):
            with suppress(NotARecord, OSError, ValueError):
                check, tree, packed = self.file(index).read_bytes().split(b"\n", 2)
                if check.decode() == _digest((tree, packed)):
                    outputs[index] = decode(json.loads(tree), packed, passing=True)
        if outputs:
            workers.announce(
                f"Resuming: {counted(len(outputs), 'task')} had finished before the last run stopped."
            )
        return outputs

    def keep(self, index: int, output: Any, seconds: float) -> None:
        if seconds < MIN_TASK_SECONDS:
            return
        with suppress(NotARecord, OSError):
            room = min(max(seconds, 1) * MAX_BYTES_PER_SECOND, MAX_JOURNAL_BYTES - self.journal.size)
            if array_bytes(output) > room:
                return
            file, (tree, packed) = self.file(index), encode(output, passing=True)
            text = json.dumps(tree).encode()
            self.journal.size += len(text) + len(packed)
            self.journal.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.write_bytes(b"\n".join([_digest((text, packed)).encode(), text, packed]))


@cache
def _code() -> Any:
    package = Path(__file__).parents[1]
    return versions(), [file.read_bytes() for file in sorted(package.rglob("*.py"))]


def _digest(value: Any) -> str:
    digest = hashlib.sha256()
    _feed(value, digest)
    return digest.hexdigest()


def _feed(value: Any, digest: Any) -> None:
    """Add a value's type and content to a hash."""
    digest.update(f"<{type(value).__qualname__}>".encode())
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        digest.update(f"{value.dtype}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8))
    elif isinstance(value, bytes):
        digest.update(value)
    elif value is None or isinstance(value, str | int | float | np.generic | range | slice):
        digest.update(ascii(value).encode())
    else:
        for part in _parts(value):
            _feed(part, digest)
        digest.update(b"</>")


def _parts(value: Any) -> Sequence[Any]:
    if isinstance(value, tuple | list):
        return value
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, frozenset | set):
        return sorted(map(_digest, value))
    if isinstance(value, FunctionType) and value.__module__.startswith("surveyml"):
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__module__, value.__qualname__, closure]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if is_dataclass(value) and type(value).__module__.startswith("surveyml"):
        ignored = INCIDENTAL | {"format"} if isinstance(value, Study) else set()
        return [getattr(value, field.name) for field in fields(value) if field.name not in ignored]
    raise NotARecord(f"{type(value).__name__} cannot be recognised in a later run")
