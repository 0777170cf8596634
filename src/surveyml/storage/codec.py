"""Records to JSON and `.npz`, and back. Nothing but surveyml's own frozen dataclasses is ever built.

A record is stored as its tag in `tags.py` and its fields. Files that only this very code reads again are
`passing`: they may hold any of our records, tagged by module and name.
A record whose arrays steer a compiled kernel has a `require_sound` method, which decoding calls.
"""

import io
import math
import zipfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np

from surveyml.storage.tags import SAVED_CLASSES

_PACKAGE = "surveyml."
_HOMES = {tag: _PACKAGE + home for tag, home in SAVED_CLASSES.items()}
_TAGS = {home: tag for tag, home in _HOMES.items()}
_COLLECTIONS = {"list": list, "set": frozenset}

StandIn = Callable[[Any, str], Any]
"""From a record and its tag, the record to store in its place."""
Resolve = Callable[[Any], Any]
"""From a record that was stored, the one that it stands for."""


class NotARecord(TypeError):
    """The value holds something that is not plain data, such as a user's own estimator."""


def encode(value: Any, *, passing: bool = False, stand_in: StandIn | None = None) -> tuple[Any, bytes]:
    """A value as strict JSON data, and the `.npz` file that holds its arrays."""
    encoder, packed = _Encoder(passing, stand_in), io.BytesIO()
    tree = encoder.tree(value)
    # numpy's own writer compresses five times slower, and stamps each member with the time.
    with zipfile.ZipFile(
        packed, "w", zipfile.ZIP_STORED if passing else zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for name, array in encoder.arrays.values():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return tree, packed.getvalue()


def decode(tree: Any, packed: bytes, *, passing: bool = False, resolve: Resolve | None = None) -> Any:
    """The value that `encode` was given. Raises ValueError for anything it could not have written."""
    try:
        with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
            return _Decoder(dict(archive), passing, resolve).value(tree)
    except Exception as error:  # zipfile, zlib, numpy and the records' checks each have their own
        raise ValueError(str(error)) from error


def records_in(value: Any, tags: Collection[str]) -> list[Any]:
    """The records with these tags at any depth of a value, in the order in which `encode` meets them."""
    if _is_record(type(value)):
        own = [value] if _TAGS.get(_home(type(value))) in tags else []
        return own + records_in([getattr(value, name) for name in _fields(type(value))], tags)
    items = list(value.values()) if isinstance(value, Mapping) else value
    if isinstance(items, tuple | list):
        return [record for item in items for record in records_in(item, tags)]
    return []


def tags_in(tree: Any) -> set[str]:
    """The tags of all the records in what `encode` gave."""
    if isinstance(tree, dict):
        return ({tree["record"]} if "record" in tree else set()) | tags_in(list(tree.values()))
    return set().union(*map(tags_in, tree)) if isinstance(tree, list) else set()


def array_bytes(value: Any) -> int:
    """The size of the arrays in a value that is `passing`, without writing them."""
    encoder = _Encoder(True, None)
    encoder.tree(value)
    return sum(array.nbytes for _, array in encoder.arrays.values())


class _Encoder:
    def __init__(self, passing: bool, stand_in: StandIn | None) -> None:
        self.passing, self.stand_in = passing, stand_in
        self.arrays: dict[int, tuple[str, Any]] = {}
        """By identity, so that an array which several records share is stored once."""

    def tree(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return {"array": self.arrays.setdefault(id(value), (f"a{len(self.arrays)}", value))[0]}
        if type(value) is tuple:
            return [self.tree(item) for item in value]
        if isinstance(value, list):
            return {"list": [self.tree(item) for item in value]}
        if isinstance(value, frozenset):
            return {"set": sorted((self.tree(item) for item in value), key=repr)}
        if isinstance(value, Mapping):
            return {"mapping": [[self.tree(key), self.tree(item)] for key, item in value.items()]}
        if self.stand_in:
            value = self.stand_in(value, _tag(type(value), self.passing))
        tag, names = _tag(type(value), self.passing), _fields(type(value))
        return {"record": tag, "fields": {name: self.tree(getattr(value, name)) for name in names}}


@dataclass(frozen=True)
class _Decoder:
    arrays: Mapping[str, Any]
    passing: bool
    resolve: Resolve | None

    def value(self, tree: Any) -> Any:
        match tree:
            case list():
                return tuple(map(self.value, tree))
            case {"float": str(text)}:
                return float(text)
            case {"array": str(name)}:
                return self.arrays[name]
            case {"list": list(items)} | {"set": list(items)}:
                return _COLLECTIONS[next(iter(tree))](self.value(items))
            case {"mapping": list(pairs)}:
                return dict(self.value(pairs))
            case {"record": str(name), "fields": dict(given)}:
                kind = _record(name, given, self.passing)
                record = kind(**{field: self.value(item) for field, item in given.items()})
                if hasattr(record, "require_sound"):
                    record.require_sound()
                return self.resolve(record) if self.resolve else record
            case dict():
                raise ValueError("an entry is of no known kind")
        return tree


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and is_dataclass(kind) and kind.__dataclass_params__.frozen  # type: ignore[attr-defined]


def _fields(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if field.init)


def _home(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _tag(kind: type, passing: bool) -> str:
    home = _home(kind)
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
