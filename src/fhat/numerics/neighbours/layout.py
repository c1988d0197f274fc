"""Lay points out as an implicit k-d tree.

The points are put in an order in which every aligned run of 2, 4, 8, ... leaves is a compact cell. A place
in that order is a slot. Values are stored in tiles of TILE slots, column by column. Each node of the tree
holds the bounding boxes of TILE children in the same form, so that one vector measures them all.
"""

from typing import Any

import numpy as np

from fhat.numerics import threads
from fhat.numerics.compiled import inner, kernel
from fhat.numerics.neighbours.sorting import room_to_sort, sort
from fhat.numerics.vectors import TILE, at, highest, least, load, lowest, most

LEAF = 2 * TILE
_SAMPLE = 16  # points that stand for a cell when its widest column is chosen
_CUTS = 7  # one sort may halve a cell this many times


def read_only(array: np.ndarray) -> np.ndarray:
    """A view of the one type that the kernels are compiled for, whether or not the owner may write to it."""
    view = array.view()
    view.flags.writeable = False
    return view


def _pieces(rows: int, columns: int) -> tuple[int, list[slice]]:
    """Aligned runs of slots, each a few milliseconds of work."""
    size = max(1 << (2**19 // (columns + 16)).bit_length(), TILE * LEAF)
    return size, [slice(start, start + size) for start in range(0, rows, size)]


def arrange(points: np.ndarray, rows: np.ndarray) -> None:
    """Reorder `rows` (int32) in place, until each leaf's run of them is compact."""

    def divide(rows: np.ndarray, cell: int) -> None:
        if len(rows) > cell:
            cells = np.empty(2 * (len(rows) // cell + 1), np.int64)
            keys, sides = np.empty(len(rows)), np.empty(2 * points.shape[1])
            _divide(points, rows, cell, keys, room_to_sort(len(rows)), cells, sides)

    points = read_only(points)
    size, pieces = _pieces(len(rows), points.shape[1])
    divide(rows, size)
    threads.run(lambda piece: divide(rows[piece], LEAF), pieces)


@inner
def _plan_cut(points: Any, columns: int, rows: Any, count: int, halvings: int, low: Any) -> tuple[int, int]:
    """The widest column, and how many of the halvings would fall on it if each took the widest side left."""
    side = at(low, columns)
    for column in range(columns):
        low[column], side[column] = np.inf, -np.inf
    for sample in range(_SAMPLE):
        values = at(points, rows[sample * count // _SAMPLE] * columns)
        for column in range(columns):
            low[column], side[column] = min(low[column], values[column]), max(side[column], values[column])
    for column in range(columns):
        side[column] -= low[column]
    chosen, cuts = -1, 0
    for _ in range(halvings):
        widest = 0
        for column in range(columns):
            if side[column] > side[widest]:
                widest = column
        side[widest] *= 0.5
        chosen = widest if chosen < 0 else chosen
        cuts += widest == chosen
    return chosen, min(cuts, _CUTS)


@kernel
def _divide(
    points: np.ndarray,
    rows: np.ndarray,
    cell: int,
    keys: np.ndarray,
    room: np.ndarray,
    cells: np.ndarray,
    sides: np.ndarray,
) -> None:
    """Sort each cell along its widest column and cut it into smaller ones, down to `cell` rows."""
    values, columns, key, pending = at(points, 0), points.shape[1], at(keys, 0), at(cells, 0)
    pending[0], pending[1], waiting = 0, len(rows), 2
    while waiting > 0:
        waiting -= 2
        start, count = pending[waiting], pending[waiting + 1]
        row, halvings = at(rows, start), 1
        while LEAF << halvings < count:
            halvings += 1
        column, cuts = _plan_cut(values, columns, row, count, halvings, at(sides, 0))
        part = LEAF << (halvings - cuts)
        for index in range(count):
            key[index] = values[row[index] * columns + column]
        # The cuts need not be exact, because the boxes are measured afterwards.
        sort(key, row, count, at(room, 0), part // 4)
        for index in range((count + part - 1) // part):
            size = min(part, count - index * part)
            if size > cell:
                pending[waiting], pending[waiting + 1] = start + index * part, size
                waiting += 2


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)


def tiled(points: np.ndarray, rows: np.ndarray, multiple: int = LEAF) -> np.ndarray:
    """points[rows] as (tiles, columns, TILE). The last row is repeated up to a multiple of `multiple`."""
    tiles = aligned((-(-len(rows) // multiple) * multiple // TILE, points.shape[1], TILE), np.float64)
    points = read_only(points)
    pieces = _pieces(len(rows), points.shape[1])[1]
    threads.run(
        lambda piece: _fill(points, rows[piece], tiles[piece.start // TILE : piece.stop // TILE]), pieces
    )
    return tiles


@kernel
def _fill(points: np.ndarray, rows: np.ndarray, tiles: np.ndarray) -> None:
    columns, row = points.shape[1], at(rows, 0)
    for slot in range(len(tiles) * TILE):
        source = at(points, row[min(slot, len(rows) - 1)] * columns)
        target = at(tiles, slot // TILE * TILE * columns + slot % TILE)
        for column in range(columns):
            target[column * TILE] = source[column]


def boxed(tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes, as (nodes, columns, low and high, TILE), and where each level starts, lowest first."""
    count, levels = len(tiles) * TILE // LEAF, [0]
    while count > 1 or len(levels) == 1:
        count = -(-count // TILE)
        levels.append(levels[-1] + count)
    columns = tiles.shape[1]
    nodes = aligned((levels[-1], columns, 2, TILE), np.float64)

    def measure_leaves(piece: slice) -> None:
        parents = nodes[piece.start // (LEAF * TILE) : min(piece.stop // (LEAF * TILE), levels[1])]
        children = tiles[piece.start // TILE : piece.stop // TILE]
        _measure(children.reshape(-1), len(children) * TILE // LEAF, TILE, columns * TILE, parents)

    threads.run(measure_leaves, _pieces(len(tiles) * TILE, columns)[1])
    for start, middle, stop in zip(levels, levels[1:], levels[2:], strict=False):
        _measure(nodes[start:middle].reshape(-1), middle - start, 2 * TILE, TILE, nodes[middle:stop])
    return nodes, np.array(levels)


@kernel
def _measure(children: np.ndarray, count: int, stride: int, gap: int, parents: np.ndarray) -> None:
    """Box each child, which has two vectors for each column, `gap` apart: a leaf's tiles, or a node's bounds.

    The places after the last child repeat its box.
    """
    columns = parents.shape[1]
    for child in range(len(parents) * TILE):
        source = at(children, min(child, count - 1) * columns * 2 * TILE)
        target = at(parents, child // TILE * columns * 2 * TILE + child % TILE)
        for column in range(columns):
            one, other = load(source, column * stride), load(source, column * stride + gap)
            target[column * 2 * TILE] = lowest(least(one, other))
            target[column * 2 * TILE + TILE] = highest(most(one, other))
