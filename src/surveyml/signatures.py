"""The signature and docstring of a Python function, from the options that `Study` declares for its command.

`help()` and notebooks read them from the function. Editors read `__init__.pyi`, which docs/make_options.py
writes from the same functions.
"""

import inspect
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeVar, get_args, get_origin, get_type_hints

from surveyml import models
from surveyml import option_readers as take
from surveyml.respelling import as_keyword, respelt
from surveyml.study import DEFAULTS, OPTIONS, Study, defaults_of, options_of

Function = TypeVar("Function", bound=Callable[..., Any])


class Array(Protocol):
    """A NumPy array, or a Series or frame of pandas or polars."""

    def __array__(self) -> Any: ...


ONE_COLUMN = ("outcome", "by", "weights", "strata", "cluster", "fpc", "split", "where")
SEVERAL_COLUMNS = ("replicates", "plausible")
"""The options that in Python may hold the values themselves, in place of the names of columns."""

_Level = str | float
_Place = str | os.PathLike[str]
_TYPES: dict[str, Any] = {
    **dict.fromkeys(ONE_COLUMN, str | Array | Sequence[Any] | None),
    **dict.fromkeys(SEVERAL_COLUMNS, str | Sequence[str] | Array),
    "event": _Level | Sequence[_Level],
    "blocks": Sequence[str | Sequence[str]],
    "reference": Mapping[str, _Level] | None,
    "levels": Mapping[str, str | Sequence[_Level]] | None,
    "sheet": str | int | None,
    "models": Any,
    "targets": _Place | Mapping[Any, Mapping[Any, float] | Array] | Array | None,
    "out": _Place | None,
    "to": _Place | None,
}
"""What a caller may give, where that is more than the stored type says."""

_DATA = "A file's path, a pandas, polars or pyarrow frame, or a `Survey` from `read`."
_WIDTH = 100


def with_options_of(analysis: str) -> Callable[[Function], Function]:
    """Spell out a function's `**options` as the typed keyword arguments of a command, and document them."""

    def spell_out(function: Function) -> Function:
        written = inspect.signature(function)
        data, *positional, _ = written.parameters.values()
        names = [parameter.name for parameter in positional]
        parameters = [
            data,
            *(_parameter(name, analysis).replace(kind=data.kind) for name in names),
            *(_parameter(name, analysis) for name in options_of(analysis) if name not in names),
        ]
        helps = {"data": _DATA} | {each.name: python_help(each.name) for each in parameters[1:]}
        entries = [
            textwrap.fill(f"{name}: {text}", _WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
            for name, text in helps.items()
        ]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Args:", *entries])
        function.__annotations__ = {each.name: each.annotation for each in parameters}
        function.__annotations__["return"] = written.return_annotation
        function.__signature__ = written.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return spell_out


def help_of(name: str) -> str:
    """An option's help, as the command line words it."""
    if name != "models":
        return OPTIONS[name].help
    known, usual = ", ".join(models.MODULES), " ".join(models.DEFAULT_CHALLENGERS)
    return f"{OPTIONS[name].help} Of: {known}. Default: {usual}."


def python_help(name: str) -> str:
    text = respelt(help_of(name), as_keyword)
    if name == "targets":
        return f"{text.partition(', such as')[0]}, such as {{'sex': {{'Female': 0.51, 'Male': 0.49}}}}."
    if name == "where":
        return f"{text} Or an array or Series that is true in its rows."
    if name in ONE_COLUMN:
        return f"{text} A column's name, or an array or Series with a value for each row."
    if name in SEVERAL_COLUMNS:
        return f"{text} Or an array or frame with a row for each row of the data."
    return f"{text} Your own scikit-learn estimators may stand among them." if name == "models" else text


def _parameter(name: str, analysis: str) -> inspect.Parameter:
    default = None if DEFAULTS[name] == {} else defaults_of(analysis)[name]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=_type(name))


def _type(name: str) -> Any:
    read = OPTIONS[name].read
    if isinstance(read, take.OneOf):
        choices: Any = Literal.__getitem__(read.choices)
        return choices if DEFAULTS[name] else choices | None
    return _TYPES.get(name) or _given_type(_STORED_TYPES[name])


def _given_type(stored: Any) -> Any:
    """A stored tuple may be given as any sequence, or as its one item."""
    sequence: Any = Sequence
    mapping: Any = Mapping
    if get_origin(stored) is tuple:
        return get_args(stored)[0] | sequence[get_args(stored)[0]]
    if get_origin(stored) is Mapping:
        return mapping[str, _given_type(get_args(stored)[1])] | None
    return stored


_STORED_TYPES = get_type_hints(Study)
