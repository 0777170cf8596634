"""Replacing the files of a results folder all together, and only those that surveyml wrote.

A hidden list in the folder holds the hash of each file written. Whatever is not on it, or no longer
matches it, is the user's.

New files are written to a hidden stage and then swapped in by renaming. The renames are listed in the stage
first, so that a swap which fails, or is killed, is undone: at once, or by whoever opens the folder next.
"""

import hashlib
import itertools
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from surveyml.errors import InputError
from surveyml.files.writing_safely import SCRATCH
from surveyml.storage.locking import LOCK, locked
from surveyml.storage.stored import file_sha256

LIST = ".surveyml-files.json"
RESULTS, STUDY = "results.json", "study.toml"

_STAGE = f"{SCRATCH}results"
_MOVES = f"{_STAGE}/moves.json"
_LITTER = (SCRATCH, LOCK, ".DS_Store", "Thumbs.db", "desktop.ini")

Move = tuple[str, str]
"""A rename, from one path within the folder to another."""


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Keep other saves out of a folder, after undoing one that was killed."""
    with locked(folder):
        with suppress(OSError):
            _clear_stage(folder)
        yield


def is_ours(folder: Path) -> bool:
    """Whether surveyml wrote the folder, or it holds nothing."""
    return (folder / LIST).is_file() or all(entry.name.startswith(_LITTER) for entry in folder.iterdir())


def written(folder: Path) -> list[str]:
    """The files that surveyml wrote and that nobody has changed since.

    Where the list is lost or damaged, every file counts as the user's.
    """
    try:
        entries = json.loads((folder / LIST).read_bytes()).items()
    except (OSError, AttributeError, RecursionError, ValueError):
        return []
    return [
        name for name, sha in entries if sha and _is_within(name, folder) and _sha256(folder / name) == sha
    ]


def replace_files(folder: Path, files: Iterable[tuple[str, bytes]], protected: Path | None) -> dict[str, str]:
    """Write the files aside, then swap them in. On any failure the folder is left as it was.

    Gives the new name of each file that was in the way and was kept: the user's own, and another study.
    """
    with ExitStack() as undo:
        _make_folder(folder, undo)
        with held(folder):
            try:
                new = folder / _STAGE / "new"
                hashes = {name: _write(new / name, content) for name, content in files}
                _write(new / LIST, json.dumps(hashes, indent=1).encode())
                old = written(folder)
                check_spared(protected, [folder / name for name in [*old, *hashes]])
                kept = _swap(folder, old, hashes)
            finally:
                _clear_stage(folder)
        undo.pop_all()
    return kept


def check_spared(data: Path | None, files: Iterable[Path]) -> None:
    if data and data.exists() and any(file.exists() and file.samefile(data) for file in files):
        raise InputError(
            f"Saving the results there would replace the data, {data}. Choose another --out.", "out"
        )


def _swap(folder: Path, old: list[str], hashes: Mapping[str, str]) -> dict[str, str]:
    """`RESULTS` leaves first and arrives last, so that no program takes a half-swapped folder for whole."""
    present = [
        name for name in dict.fromkeys([RESULTS, *old, *hashes, LIST]) if os.path.lexists(folder / name)
    ]
    at_risk = [name for name in present if name in hashes and (name == STUDY or name not in old)]
    kept = {name: _free_name(folder, name) for name in at_risk if _sha256(folder / name) != hashes[name]}
    leaving = [name for name in present if name in hashes or name in old or name == LIST]
    moves = [(name, kept.get(name, f"{_STAGE}/old-{index}")) for index, name in enumerate(leaving)]
    arriving = sorted([LIST, *hashes], key=lambda name: name == RESULTS)
    moves += [(f"{_STAGE}/new/{name}", name) for name in arriving]
    _write(folder / _MOVES, json.dumps(moves).encode())
    for source, target in moves:
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        (folder / source).replace(folder / target)
    (folder / _MOVES).unlink()
    _remove_empty_parents(folder, old)
    return kept


def _clear_stage(folder: Path) -> None:
    """Remove the stage. If it still lists renames, their swap never ended: take back those that were made."""
    moves = _unfinished_moves(folder)
    for source, target in reversed(moves):
        if os.path.lexists(folder / target) and not os.path.lexists(folder / source):
            (folder / target).replace(folder / source)
    if moves:
        (folder / _MOVES).unlink()
        _remove_empty_parents(folder, [target for _, target in moves])
    shutil.rmtree(folder / _STAGE, ignore_errors=True)


def _unfinished_moves(folder: Path) -> list[Move]:
    """A list that is cut short was never acted on."""
    try:
        moves = [(source, target) for source, target in json.loads((folder / _MOVES).read_bytes())]
    except (FileNotFoundError, NotADirectoryError, RecursionError, TypeError, ValueError):
        return []
    return [move for move in moves if all(_is_within(name, folder) for name in move)]


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir(exist_ok=True)
        undo.callback(_remove_if_empty, folder)


def _write(file: Path, content: bytes) -> str:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    return hashlib.sha256(content).hexdigest()


def _free_name(folder: Path, name: str) -> str:
    """Where a file goes when a new one needs its name: report.docx becomes report.kept-1.docx."""
    names = (Path(name).with_suffix(f".kept-{number}{Path(name).suffix}") for number in itertools.count(1))
    return next(each.as_posix() for each in names if not os.path.lexists(folder / each))


def _remove_empty_parents(folder: Path, names: Iterable[str]) -> None:
    for parent in {(folder / name).parent for name in names} - {folder}:
        _remove_if_empty(parent)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _is_within(name: object, folder: Path) -> bool:
    """Whether a name from a stored list, which anyone may have edited, stays inside the folder."""
    if not (isinstance(name, str) and name.isprintable()):
        return False
    return (folder / name).resolve().is_relative_to(folder.resolve())


def _sha256(file: Path) -> str | None:
    return file_sha256(file) if file.is_file() else None
