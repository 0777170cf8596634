"""How every kernel is compiled: cached on disk, and free of the interpreter lock so threads scale."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from surveyml.runtime import workers

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise. Infinity and NaN keep their meaning, which full fast-math drops.
ARITHMETIC: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow. Loading from the cache raises no event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("surveyml"):
            self.said = True
            workers.announce("Compiling the solvers for this machine. This happens once.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


class _SolversCache(FunctionCache):  # type: ignore[misc]
    """Numba checks only a kernel's own file, and would miss a change to code that it takes in.

    A kernel may take in code from its own folder, and from the files directly in `solvers/`.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _digest(Path(inspect.getfile(function)).parent)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler. Compiled code needs only its memory manager.

        A kernel must therefore use no set or dict, whose hashing takes a symbol from those imports.
        """
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def _digest(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


def kernel(function: Function, **options: Any) -> Function:
    """Compile a numerical function.

    It is merged into any kernel that calls it. A call would otherwise reach one build of it in the run that
    compiles and another in later runs, and the two may order their sums differently.
    """
    compiled = numba.njit(function, nogil=True, forceinline=True, **(ARITHMETIC | options))
    with suppress(RuntimeError):  # no folder is writable, so each run compiles for itself
        compiled._cache = _SolversCache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a small function into the kernels that call it."""
    return cast(Function, numba.njit(function, inline="always", **ARITHMETIC))
