"""What both search methods do with a tile: measure it exactly, keep what is near, and rank what was kept.

A distance is raw until it is reported: a Euclidean one is still squared.
"""

from typing import Any, NamedTuple

import numpy as np

from fhat.numerics.compiled import inner
from fhat.numerics.neighbours.sorting import sort
from fhat.numerics.vectors import TILE, at, gather, load, most, spread

ROUNDING = 1e-12  # two distances tie when they differ by at most noise + ROUNDING * distance


class Candidates(NamedTuple):
    """The nearest distinct points of some queries: enough to hold k rows, and all that tie with the k-th.

    Query rows[i] has distances[starts[i]:starts[i + 1]], in increasing order, to the points in the same
    stretch of `slots`. An empty stretch means that the query is answered elsewhere.
    """

    rows: np.ndarray
    starts: np.ndarray
    distances: np.ndarray
    slots: np.ndarray


class Search(NamedTuple):
    """What both search kernels take first: space for their Candidates, the points, and the question."""

    starts: np.ndarray  # (queries + 1,)
    distances: np.ndarray
    slots: np.ndarray
    room: np.ndarray  # to sort in
    tiles: np.ndarray  # (tiles, columns, TILE)
    counts: np.ndarray  # the rows in each slot
    queries: np.ndarray  # (queries, columns)
    k: int
    noise: float
    manhattan: bool

    def found(self, rows: np.ndarray) -> Candidates:
        """What a kernel wrote for its first queries, which are these rows of the caller's."""
        return Candidates(rows, self.starts, self.distances, self.slots)


@inner
def measure(tile: Any, query: Any, columns: int, manhattan: bool) -> Any:
    """Raw distances to a tile's points, rounded just as a plain loop over the columns rounds them."""
    total = zero = spread(0.0)
    for column in range(columns):
        gap = load(tile, column * TILE) - spread(query[column])
        total = total + (most(gap, zero - gap) if manhattan else gap * gap)
    return total


@inner
def measure_rows(points: Any, offsets: Any, query: Any, columns: int, manhattan: bool) -> Any:
    """The same, for TILE rows that start at these offsets."""
    total = zero = spread(0.0)
    for column in range(columns):
        gap = gather(at(points, column), offsets) - spread(query[column])
        total = total + (most(gap, zero - gap) if manhattan else gap * gap)
    return total


@inner
def with_ties(raw: float, noise: float, manhattan: bool) -> float:
    """A raw distance beyond every one that ties with `raw`."""
    if noise > 0:
        raw = raw + noise if manhattan else (np.sqrt(raw) + noise) ** 2
    return raw * (1 + 4 * ROUNDING)


@inner
def settle(
    distances: Any, slots: Any, held: int, counts: Any, k: int, noise: float, manhattan: bool, room: Any
) -> tuple[int, float]:
    """Sort the points held. Returns how many still matter, and the k-th row's raw distance, or infinity."""
    if held > 1:
        sort(distances, slots, held, room, 1)
    rows = 0
    for index in range(held):
        rows += counts[slots[index]]
        if rows >= k:
            bound, kept = with_ties(distances[index], noise, manhattan), index + 1
            while kept < held and distances[kept] <= bound:
                kept += 1
            return kept, distances[index]
    return held, np.inf


@inner
def report(distances: Any, held: int, manhattan: bool) -> None:
    if not manhattan:
        for index in range(held):
            distances[index] = np.sqrt(distances[index])
