"""A tree of records as JSON and arrays, and back.

The declared type of each field says what may stand there, so a file can name no class of its own choosing.
A field with a default may be left out, which is how a later release opens an earlier file.
"""

import math
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from inspect import isabstract
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from fhat.errors import InputError, note_from_json, note_to_json
from fhat.models import registry
from fhat.models.protocol.checks import DamageError

_NOT_FINITE = ("nan", "inf", "-inf")


class NewerError(Exception):
    """What a model file holds that this release has not heard of."""


@cache
def _declared(record: type) -> dict[str, tuple[Any, bool]]:
    """Each field's type, and whether a file must give it."""
    types = get_type_hints(record)
    return {
        field.name: (types[field.name], field.default is MISSING and field.default_factory is MISSING)
        for field in fields(record)
    }


def kinds(base: type[Any]) -> dict[str, type]:
    """The records that can stand for an abstract one, such as each model's path, by name.

    One from outside fhat goes by its module's name too, so that it cannot be mistaken for another.
    """
    found = {} if isabstract(base) or hasattr(base, "unsaved") else {_kind(base): base}
    for child in base.__subclasses__():
        found |= kinds(child)
    return found


def _kind(record: type) -> str:
    return (
        record.__name__ if record.__module__.startswith("fhat.") else f"{record.__module__}.{record.__name__}"
    )


def _choice(declared: Any, value: Any) -> Any:
    """Of a union's members, the one for this value. Only plain values need telling apart."""
    members = get_args(declared)
    return type(value) if type(value) in members else next(one for one in members if one is not NoneType)


def _items(declared: Any, count: int) -> tuple[Any, ...]:
    members = get_args(declared)
    return members[:1] * count if members[-1] is ... else members


def plain(value: Any, declared: Any, put: Callable[[np.ndarray], Any]) -> Any:
    """The value as JSON data. `put` stores an array, and returns the entry that stands for it."""
    origin = get_origin(declared)
    if origin in (Union, UnionType):
        return plain(value, _choice(declared, value), put)
    if origin is tuple:
        return [plain(item, own, put) for item, own in zip(value, _items(declared, len(value)), strict=True)]
    if declared is np.ndarray:
        return put(value)
    if declared is float:
        return float(value) if math.isfinite(value) else str(float(value))
    if declared is str:
        return note_to_json(value)
    if declared in (int, bool):
        return declared(value)
    if declared is NoneType or origin is Literal:
        return value
    record, entry = declared, {}
    if isabstract(declared):
        record, entry = type(value), {"kind": _kind(type(value))}
        if kinds(declared).get(entry["kind"]) is not record:
            raise InputError(getattr(value, "unsaved", None) or f"A {record.__name__} cannot be saved.")
    return entry | {
        name: plain(getattr(value, name), own, put) for name, (own, _) in _declared(record).items()
    }


def built(entry: Any, declared: Any, get: Callable[[Any], np.ndarray], where: str) -> Any:
    """The reverse of `plain`. `where` names the entry in a message."""
    origin = get_origin(declared)
    if origin in (Union, UnionType):
        return built(entry, _choice(declared, entry), get, where)
    if origin is tuple:
        if type(entry) is list and len(items := _items(declared, len(entry))) == len(entry):
            return tuple(built(item, own, get, where) for item, own in zip(entry, items, strict=True))
    elif origin is Literal:
        if entry in get_args(declared):
            return entry
    elif declared is np.ndarray:
        return get(entry)
    elif declared is float:
        if type(entry) is float or entry in _NOT_FINITE or (type(entry) is int and abs(entry) < 2**63):
            return float(entry)
    elif is_dataclass(declared):
        if type(entry) is dict:
            return _record(entry, declared, get, where)  # type: ignore[arg-type]
    elif declared is str and type(entry) is dict:
        return note_from_json(entry)
    elif type(entry) is declared and (declared is not int or abs(entry) < 2**63):
        return entry
    raise DamageError(f"{where} is of the wrong type")


def _record(entry: dict[str, Any], record: type, get: Callable[[Any], np.ndarray], where: str) -> Any:
    if isabstract(record):
        entry = dict(entry)
        if type(kind := entry.pop("kind", None)) is not str:
            raise DamageError(f"{where} has no kind")
        if kind not in kinds(record):  # a kind is known once its model's module is imported
            registry.families()
        if kind not in (known := kinds(record)):
            raise NewerError(f'a part called "{kind[:40]}"')
        record = known[kind]
    declared = _declared(record)
    if unknown := entry.keys() - declared.keys():
        raise NewerError(f'a part called "{min(unknown)[:40]}"')
    if lacking := [name for name, (_, needed) in declared.items() if needed and name not in entry]:
        raise DamageError(f"{where}.{lacking[0]} is missing")
    return record(
        **{name: built(part, declared[name][0], get, f"{where}.{name}") for name, part in entry.items()}
    )
