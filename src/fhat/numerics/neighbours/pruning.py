"""Let the screen pass over leaves whose boxes, on the grid, are far from every query of a block."""

from typing import Any

import numpy as np

from fhat.numerics.compiled import inner, kernel
from fhat.numerics.neighbours.grid import excess, products, score_points
from fhat.numerics.neighbours.layout import LEAF
from fhat.numerics.vectors import TILE, at, load, spread, store, width

_PARTS = LEAF // TILE


def leaf_boxes(pairs: np.ndarray, negate: bool) -> np.ndarray:
    """(leaves, pairs of columns, low and high), with two int16 in each int32 as in `pairs`."""
    boxes = np.empty((len(pairs) // _PARTS, pairs.shape[1], 2), np.int32)
    _box(pairs.view(np.int16), -1 if negate else 1, boxes.view(np.int16))
    return boxes


@kernel
def _box(values: np.ndarray, sign: int, boxes: np.ndarray) -> None:
    pairs = boxes.shape[1]
    for leaf in range(len(boxes)):
        for column in range(2 * pairs):
            low, high = 2**15, -(2**15)
            for part in range(_PARTS):
                value = at(values, ((leaf * _PARTS + part) * pairs + (column >> 1)) * 2 * TILE + (column & 1))
                for place in range(TILE):
                    low, high = min(low, sign * value[2 * place]), max(high, sign * value[2 * place])
            box = at(boxes, (leaf * pairs + (column >> 1)) * 4 + (column & 1))
            box[0], box[2] = low, high


@inner
def bound_leaves(queries: Any, boxes: Any, leaves: int, pairs: int, manhattan: bool, bounds: Any) -> None:
    """Raw grid distances from each query to each box. One that overflows turns negative: still a bound."""
    for leaf in range(leaves):
        total = spread(0)
        for pair in range(pairs):
            q, box = load(queries, pair * width()), at(boxes, (leaf * pairs + pair) * 2)
            gap = excess(spread(box[0]), spread(box[1]), q)
            total = total + products(gap, spread(0x10001) if manhattan else gap)
        store(bounds, leaf * width(), total)


@inner
def score_leaves(
    queries: Any,
    grid: Any,
    offsets: Any,
    leaves: int,
    pairs: int,
    manhattan: bool,
    bounds: Any,
    limits: Any,
    passed: Any,
    scores: Any,
    names: Any,
    scored: int,
) -> int:
    """Add the tiles of leaves within some query's limit to the `scored` in `scores`, and return the new count.

    Unless this is the first round, leaves within the limits `passed` are there already.
    """
    again = scored > 0
    for leaf in range(leaves):
        bound, tile = load(bounds, leaf * width()), leaf * _PARTS
        if bound <= limits and not (again and bound <= passed):
            x, offset = at(grid, tile * pairs * TILE), at(offsets, tile * TILE)
            score_points(queries, x, offset, _PARTS, pairs, manhattan, TILE, at(scores, scored * width()))
            for part in range(_PARTS):
                names[scored + part] = tile + part
            scored += _PARTS
    return scored
