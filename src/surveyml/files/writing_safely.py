"""Scratch folders beside a destination, from which finished files are renamed into place.

They are not made with `tempfile`. On Windows it retries almost for ever in a folder that cannot be written
(CPython gh-66305), and files renamed out of its folders stay readable by their owner alone.
"""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SCRATCH = ".surveyml-saving-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A new hidden folder that has the access rights of `parent`, and is removed afterwards."""
    folder = parent / f"{SCRATCH}{secrets.token_hex(6)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def check_writable(folder: Path) -> None:
    """Raise `OSError` if nothing can be made in an existing folder."""
    with scratch_folder(folder):
        pass
