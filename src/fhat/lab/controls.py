"""A page's controls. Each reads its own value from an address, and refuses one outside its limits."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import ClassVar

from fhat.errors import InputError, counted, suggest

State = SimpleNamespace


def _number(name: str, text: str, low: float, high: float) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        raise InputError(f'{name} is "{text[:20]}". Give a number from {low:,} to {high:,}.')
    return value


def coordinate(text: str) -> float:
    return _number("A coordinate", text, -50, 50)


@dataclass(frozen=True)
class Slider:
    """Moves between `stops`. A value between two goes to the nearer, or to the lower if they tie."""

    name: str
    label: str
    stops: Sequence[float]
    default: float
    only: tuple[str, str] | None = None
    """Shown only while this control has this value."""
    percent: bool = False
    hint: str = ""
    kind: ClassVar[str] = "slider"

    def read(self, text: str) -> float:
        value = _number(self.name, text, min(self.stops), max(self.stops))
        return min(self.stops, key=lambda stop: (abs(stop - value), stop))


dial = partial(Slider, hint="more flexible →")
"""A model's dial. Give its stops from the stiffest, so that the slider runs the same way as the charts."""


@dataclass(frozen=True)
class Choice:
    """`options` maps each value to its label. The first is the default."""

    name: str
    label: str
    options: Mapping[str, str]
    only: tuple[str, str] | None = None
    kind: ClassVar[str] = "choice"

    @property
    def default(self) -> str:
        return next(iter(self.options))

    def read(self, text: str) -> str:
        if text not in self.options:
            raise InputError(f'{self.name} is "{text[:20]}". {suggest(text[:20], self.options)}')
        return text


@dataclass(frozen=True)
class Redraw:
    """A button that moves on to the next seed."""

    name: str = "seed"
    label: str = "New sample"
    clears: tuple[str, ...] = ()
    """Marks that belong to the old sample."""
    default: int = 0
    kind: ClassVar[str] = "redraw"

    def read(self, text: str) -> int:
        return int(_number(self.name, text, 0, 10**9))


@dataclass(frozen=True)
class Marks:
    """Points that the user has marked, written tag_x_y_tag_x_y, where a tag is a whole number."""

    name: str
    tags: int
    axes: int = 2
    default: str = ""
    most: ClassVar[int] = 100
    kind: ClassVar[str] = "marks"

    def read(self, text: str) -> tuple[tuple[float, ...], ...]:
        words, size = text.split("_") if text else [], 1 + self.axes
        if len(words) % size or len(words) > size * self.most:
            raise InputError(
                f"{self.name} holds at most {self.most} points, of {counted(size, 'number')} each."
            )
        return tuple(
            (
                int(_number(self.name, words[at], 0, self.tags - 1)),
                *map(coordinate, words[at + 1 : at + size]),
            )
            for at in range(0, len(words), size)
        )


Control = Slider | Choice | Redraw | Marks


def steps(low: float, high: float, step: float) -> tuple[float, ...]:
    return tuple(round(low + step * index, 6) for index in range(round((high - low) / step) + 1))


def read(controls: Iterable[Control], query: Mapping[str, str]) -> State:
    return State(**{each.name: each.read(query.get(each.name, str(each.default))) for each in controls})
