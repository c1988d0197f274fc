"""Checks on a simulation's settings, and the random streams that its seed gives."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from fhat.errors import InputError, cannot_be, check_count

Seed = int | Sequence[int]
MOST_CELLS = 100_000_000  # 800 MB as one array


def whole(name: str, value: Any, low: int = 1, high: int = MOST_CELLS) -> int:
    check_count(name, value, low, high)
    return int(value)


def within(name: str, value: object, low: float, high: float) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise cannot_be(name, value, f"Give a number from {low:g} to {high:g}.")
    return float(value)


def affordable(what: str, *sides: int) -> None:
    if (cells := math.prod(sides)) > MOST_CELLS:
        raise InputError(
            f"{what} would hold {cells:,} numbers, and the limit is {MOST_CELLS:,}. Ask for fewer."
        )


def places(rows: object, p: int) -> np.ndarray:
    """One place or several, as (rows, p) floats."""
    try:
        array = np.asarray(rows, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"A place in this world is a list of {p} numbers. Give one, or several.") from None
    if array.ndim < 2:
        array = array.reshape(-1, 1) if p == 1 else array.reshape(1, -1)
    if array.ndim != 2 or array.shape[1] != p or not len(array) or not np.isfinite(array).all():
        raise InputError(f"This world has p = {p}, so a place needs that many finite numbers.")
    return array


def generators(seed: Seed, count: int) -> list[np.random.Generator]:
    """Independent streams. With one for each kind of draw, a larger sample extends a smaller one."""
    words = [whole("seed", word, 0, 2**63) for word in (seed if isinstance(seed, Sequence) else [seed])]
    return [np.random.default_rng([*words, stream + 1]) for stream in range(count)]
