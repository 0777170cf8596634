"""One process or thread at a time in a results folder or a project."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LOCK = ".surveyml-lock"
_HELD_BY_ANOTHER = (errno.EACCES, errno.EAGAIN)


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the folder's lock. The operating system frees it if the process is killed.

    Unless it is to `wait`, this raises `BlockingIOError` while another has the lock.
    In a folder that cannot be written, or on a network drive without locks, the work goes on unlocked.
    """
    file = folder / LOCK
    descriptor = _acquire(file, wait)
    try:
        yield
    finally:
        if descriptor is not None:
            _release(file, descriptor)


def _acquire(file: Path, wait: bool) -> int | None:
    while True:
        try:
            descriptor = os.open(file, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        except OSError:
            return None
        while not _try_lock(descriptor):
            if not wait:
                os.close(descriptor)
                raise BlockingIOError(errno.EAGAIN, "Another program has the lock")
            time.sleep(0.05)
        # The last holder removes the file, and a lock on a removed file keeps nobody out.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), file.stat()):
                return descriptor
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    """False while another holds the lock."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno not in _HELD_BY_ANOTHER
    return True


def _release(file: Path, descriptor: int) -> None:
    # Windows removes only a file that nobody has open. Elsewhere it must go while it is still locked.
    if sys.platform == "win32":
        os.close(descriptor)
    with suppress(OSError):
        file.unlink()
    if sys.platform != "win32":
        os.close(descriptor)
