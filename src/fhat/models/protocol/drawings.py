"""A model's own figure, as plain data. `present` draws it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Lines:
    """One panel: a line for each series along a number, or a dot for each series at each level."""

    across: str
    up: str
    """The titles of the axes."""
    at: np.ndarray | Sequence[str]
    """(points,) numbers, or the names of levels."""
    values: np.ndarray
    """(points, series)"""
    series: Sequence[str] = ("",)
    log: bool = False
    """Whether the numbers in `at`, all above 0, go on a log scale."""
    marked: float | None = None
    """Where along `at` to draw a dotted line, such as the dial's chosen value."""
    band: np.ndarray | None = None
    """(points, series): how far a band reaches on each side of the values."""


@dataclass(frozen=True)
class Box:
    """One node of a diagram."""

    parent: int
    """Its parent's place among the boxes, which comes before its own. -1 for the root."""
    branch: str
    """What leads here from the parent, such as "yes"."""
    lines: Sequence[str]
    """Its text. The first line is bold."""
    shade: float | None = None
    """From 0 to 1, for how strongly it is filled. None leaves it white."""
    group: int = 0
    """Picks the colour, as a class does."""


@dataclass(frozen=True)
class Diagram:
    """A tree, drawn from the root down. A node's children stand in the order given."""

    boxes: Sequence[Box]
    title: str = ""


Drawing = Lines | Sequence[Lines] | Diagram
"""Several `Lines` are small panels that share the scale of their values."""
