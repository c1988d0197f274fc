"""Sorting out the keywords that `compare` and `fit` share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from fhat.design.problem import Request
from fhat.errors import InputError, Keyword, cannot_be
from fhat.numerics.threads import serial_blas
from fhat.tables.options import KEYWORDS, ReadOptions
from fhat.validation.comparison import silent
from fhat.validation.curves import Progress


def _several(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """Column names: one, or several."""
    if given is None:
        return ()
    return tuple(map(str, given)) if _several(given) else (str(given),)


def name(given: Any) -> str | None:
    if _several(given):
        raise InputError("target, group and time each take the name of one column of the table.")
    return None if given is None else str(given)


def request_of(given: Mapping[str, Any]) -> Request:
    """From the parameters of `compare` or `fit`, by name."""
    if given["target"] is None:
        raise InputError("Say which column to predict, with ", Keyword("target"), ".")
    return Request(
        str(name(given["target"])),
        None if given["features"] is None else names(given["features"]),
        names(given["drop"]),
        given["task"],
        given["missing"],
        name(given["group"]),
        name(given["time"]),
    )


def split(keywords: Mapping[str, Any], drop: tuple[str, ...] = ()) -> tuple[ReadOptions, dict[str, Any]]:
    """The options for reading the table, and the rest."""
    reading = ReadOptions(**{key: value for key, value in keywords.items() if key in KEYWORDS})
    rest = {key: value for key, value in keywords.items() if key not in KEYWORDS and value is not None}
    return replace(reading, skip=(*reading.skip, *drop)), rest


@contextmanager
def working(progress: Progress | bool) -> Iterator[Progress]:
    if progress and progress is not True and not callable(progress):
        raise cannot_be("progress", progress, "Give True, False or a function.")
    with serial_blas():
        if progress is True:
            from fhat.present.progress import shown

            with shown() as callback:
                yield callback
        else:
            yield progress or silent
