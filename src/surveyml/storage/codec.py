"""Records to JSON and `.npz`, and back. Nothing but surveyml's own frozen dataclasses is ever built.

A record is stored as its tag in `tags.py` and its fields. Files that only this very code reads again are
`passing`: they may hold any of our records, tagged by module and name.
A record whose arrays steer a compiled kernel has a `require_sound` method, which decoding calls.
"""

import io
import math
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np

from surveyml.storage.tags import SAVED_CLASSES

_PACKAGE = "surveyml."
_HOMES = {tag: _PACKAGE + home for tag, home in SAVED_CLASSES.items()}
_TAGS = {home: tag for tag, home in _HOMES.items()}
_COLLECTIONS = {"list": list, "set": frozenset}


class NotARecord(TypeError):
    """The value holds something that is not plain data, such as a user's own estimator."""


def encode(value: Any, *, passing: bool = False) -> tuple[Any, bytes]:
    """A value as strict JSON data, and the `.npz` file that holds its arrays."""
    arrays: dict[str, Any] = {}
    tree = _encode(value, arrays, {}, passing)
    packed = io.BytesIO()
    # numpy's own writer compresses five times slower, and stamps each member with the time.
    with zipfile.ZipFile(
        packed, "w", zipfile.ZIP_STORED if passing else zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return tree, packed.getvalue()


def decode(tree: Any, packed: bytes, *, passing: bool = False) -> Any:
    """The value that `encode` was given. Raises ValueError for anything it could not have written."""
    try:
        with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
            return _decode(tree, dict(archive), passing)
    except Exception as error:  # zipfile, zlib, numpy and the records' checks each have their own
        raise ValueError(str(error)) from error


def _encode(value: Any, arrays: dict[str, Any], names: dict[int, str], passing: bool) -> Any:
    def inner(item: Any) -> Any:
        return _encode(item, arrays, names, passing)

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        name = names.setdefault(id(value), f"a{len(names)}")
        arrays[name] = value
        return {"array": name}
    if type(value) is tuple:
        return [inner(item) for item in value]
    if isinstance(value, list):
        return {"list": [inner(item) for item in value]}
    if isinstance(value, frozenset):
        return {"set": sorted((inner(item) for item in value), key=repr)}
    if isinstance(value, Mapping):
        return {"mapping": [[inner(key), inner(item)] for key, item in value.items()]}
    tag = _tag(type(value), passing)
    return {"record": tag, "fields": {name: inner(getattr(value, name)) for name in _fields(type(value))}}


def _decode(tree: Any, arrays: Mapping[str, Any], passing: bool) -> Any:
    match tree:
        case list():
            return tuple(_decode(item, arrays, passing) for item in tree)
        case {"float": str(text)}:
            return float(text)
        case {"array": str(name)}:
            return arrays[name]
        case {"list": list(items)} | {"set": list(items)}:
            return _COLLECTIONS[next(iter(tree))](_decode(items, arrays, passing))
        case {"mapping": list(pairs)}:
            return dict(_decode(pairs, arrays, passing))
        case {"record": str(name), "fields": dict(given)}:
            kind = _record(name, given, passing)
            record = kind(**{field: _decode(item, arrays, passing) for field, item in given.items()})
            if hasattr(record, "require_sound"):
                record.require_sound()
            return record
        case dict():
            raise ValueError("an entry is of no known kind")
    return tree


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and is_dataclass(kind) and kind.__dataclass_params__.frozen  # type: ignore[attr-defined]


def _fields(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if field.init)


def _tag(kind: type, passing: bool) -> str:
    home = f"{kind.__module__}:{kind.__qualname__}"
    if _is_record(kind) and home in _TAGS:
        return _TAGS[home]
    if _is_record(kind) and passing and home.startswith(_PACKAGE):
        return home
    raise NotARecord(f"{kind.__name__} is not one of surveyml's records")


def _record(tag: str, given: Collection[str], passing: bool) -> Any:
    """The class that a tag stands for, which must have every field that was saved."""
    home = tag if passing and tag.startswith(_PACKAGE) else _HOMES.get(tag)
    module, _, name = (home or "").partition(":")
    kind = getattr(import_module(module), name, None) if home else None
    if not _is_record(kind) or not set(given) <= set(_fields(kind)):
        raise ValueError(f"this version has no record {tag!r} with the saved fields")
    return kind
