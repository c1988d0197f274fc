"""Users' names, made to fit a figure. Long ones often differ only at the end, so the middle is cut out."""

import textwrap
from collections.abc import Hashable, Iterable, Mapping
from os.path import commonprefix
from typing import Any

from fhat.plain import printable, width_of

LABEL, TITLE = 22, 40
"""The usual room, in letters: for a tick or a legend's entry, and for one line of a title."""


def _start(text: str, room: int) -> str:
    text = text[:room]
    while width_of(text) > room:
        text = text[:-1]
    return text


def _cut(name: str, room: int) -> str:
    """The name, with its middle cut out if it is wider than `room`."""
    if width_of(name) <= room:
        return name
    start, end = _start(name, room // 2), _start(name[::-1], (room - 1) // 2)[::-1]
    return f"{start.rstrip()}…{end.lstrip()}"


def _cut_to(name: str, place: int, room: int) -> str:
    """The name's start, then its text from just before `place`, where it first differs from similar names."""
    start = _start(name, room // 3)
    rest, left = name[max(place - 3, len(start)) :], room - width_of(start) - 1
    gap = "…" if place - 3 > len(start) else ""
    return start + gap + (rest if width_of(rest) <= left else _start(rest, left - 1) + "…")


def labels(names: Iterable[Any], room: int = LABEL) -> list[str]:
    """Text that SVG can hold, on one line each. Names that differ stay so, or a chart would merge them."""
    names = list(map(str, names))
    whole = {name: printable(name) for name in names}
    short = {name: _cut(text, room) for name, text in whole.items()}
    ends = {name: (_start(text, room // 2), text[-4:]) for name, text in whole.items() if text != short[name]}
    for alike in _sharing(ends):
        place = len(commonprefix([whole[name] for name in alike]))  # noqa: RUF071
        short |= {name: _cut_to(whole[name], place, room) for name in alike}
    for alike in _sharing(short):
        short |= {name: f"{_cut(whole[name], room - 4)} ({count})" for count, name in enumerate(alike, 1)}
    return [short[name] for name in names]


def _sharing(keys: Mapping[str, Hashable]) -> list[list[str]]:
    """The groups of two or more names with the same key."""
    groups: dict[Hashable, list[str]] = {}
    for name, key in keys.items():
        groups.setdefault(key, []).append(name)
    return [group for group in groups.values() if len(group) > 1]


def title(text: str | None, room: int = TITLE) -> str | list[str] | None:
    """On one line if it fits, and otherwise on two.

    Vega looks up each line of a title among its own objects' names, and fails on one such as "constructor".
    A space at the end, which it does not draw, keeps any title from being a name.
    """
    if text is None:
        return None
    if width_of(text := printable(text)) <= room:
        return f"{text} "
    first = textwrap.wrap(text, len(_start(text, room)), drop_whitespace=False)[0]
    return [f"{first.rstrip()} ", f"{_cut(text[len(first) :].lstrip(), room)} "]
