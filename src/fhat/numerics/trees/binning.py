"""Numbers become bytes, so that a tree can search for a split by counting instead of sorting.

A column's edges ascend from -inf and are padded with +inf to 256. A number's bin is how many edges lie below
it, from 1 to 255, so `bin <= b` means `number <= edges[b]`. Bin 0 is kept for gaps.
"""

import numpy as np

from fhat.numerics import threads
from fhat.numerics.compiled import inner, kernel
from fhat.numerics.vectors import at

EDGES = 256
GAP_BIN = 0

_GRID, _BLOCK = 2048, 1024
_MIDWAY = 0.5 + 2.0**-26
"""A shade over half, so that a new number exactly midway between two others falls low in any units."""


def edges_of(numbers: np.ndarray, most: int = EDGES - 1) -> np.ndarray:
    """(columns, 256) edges that cut each of the (columns, rows) numbers into at most `most` bins.

    A column with no more values than that gets a bin for each. Any other gets bins of about equal counts.
    """
    edges = np.full((len(numbers), EDGES), np.inf)

    def of(span: slice) -> None:
        ordered = np.array(numbers[span], np.float64, order="C")
        ordered.sort(axis=1)
        _place_edges(ordered, most, edges[span])

    threads.run(of, threads.spans(len(numbers), 2**18 // max(numbers.shape[1], 1)))
    return edges


def bin_counts(edges: np.ndarray) -> np.ndarray:
    """(columns,): each column's highest bin, which is how many it has besides the gaps'."""
    return (edges < np.inf).sum(axis=1)


def binned(numbers: np.ndarray, edges: np.ndarray, gap_bins: np.ndarray | None = None) -> np.ndarray:
    """(columns, rows) uint8. `gap_bins` sends each column's gaps to another bin than 0."""
    if edges.shape != (len(numbers), EDGES):
        raise ValueError("Each column needs its own 256 edges.")
    bins = np.empty(numbers.shape, np.uint8)
    gaps = np.full(len(numbers), GAP_BIN, np.uint8) if gap_bins is None else gap_bins

    def of(span: slice) -> None:
        work = np.full(4 * EDGES, np.inf), np.empty(_BLOCK + _GRID + 2, np.int32)
        _search(np.require(numbers[span], np.float64, ["C", "W"]), edges[span], gaps[span], bins[span], *work)

    threads.run(of, threads.spans(len(numbers), 2**19 // max(numbers.shape[1], 1)))
    return bins


@kernel
def _place_edges(ordered: np.ndarray, most: int, edges: np.ndarray) -> None:
    """`ordered` is (columns, rows), each ascending with its gaps last."""
    for column in range(len(ordered)):
        values = ordered[column]
        present, steps = 0, 0
        for row in range(len(values)):
            present += values[row] == values[row]
        for row in range(1, present):
            steps += values[row] > values[row - 1]
        edges[column, 0] = -np.inf
        made, start = 1, 0
        for row in range(1, present):
            low, high = values[row - 1], values[row]
            if high > low and made < most:
                share = (present - start) // (most - made + 1)
                # A bin ends once it has its share of the rows left, or before a value that fills one alone.
                if (
                    steps <= most - made
                    or row - start >= share
                    or values[(row + share if row + share < present else present) - 1] == high
                ):
                    midway = low + (high - low) * _MIDWAY
                    edges[column, made] = midway if midway < high else low
                    made, start = made + 1, row
                steps -= 1


@inner
def _cell(value: float, low: float, scale: float, last: float) -> np.int32:
    """It never falls as `value` rises, and lies from 0 to `last` whatever the arguments are."""
    place = (value - low) * scale
    place = place if place > 0 else 0.0
    return np.int32(place if place < last else last)


@kernel
def _search(
    numbers: np.ndarray,
    edges: np.ndarray,
    gap_bins: np.ndarray,
    bins: np.ndarray,
    padded: np.ndarray,
    work: np.ndarray,
) -> None:
    """An even grid says how many edges lie in earlier cells, and a short binary search does the cell's own."""
    rows = numbers.shape[1]
    last = rows // 2 if rows < 2 * _GRID else _GRID
    line, earlier, places = at(padded, 0), at(work, _BLOCK), at(work, 0)
    for column in range(len(numbers)):
        first, stop = 0, 0
        for edge in range(EDGES):
            line[edge] = edges[column, edge]
            first, stop = first + (line[edge] == -np.inf), stop + (line[edge] < np.inf)
        low, scale = line[first], last / (line[stop - 1] - line[first]) if stop > first + 1 else 0.0
        for cell in range(last + 2):
            earlier[cell] = 0
        earlier[0], longest = first, 1
        for edge in range(first, stop):
            after = _cell(line[edge], low, scale, last) + 1
            earlier[after] += 1
            longest <<= earlier[after] == 2 * longest
        for cell in range(last):
            earlier[cell + 1] += earlier[cell]

        for start in range(0, rows, _BLOCK):
            values, found = at(numbers, column * rows + start), at(bins, column * rows + start)
            size = _BLOCK if start + _BLOCK < rows else rows - start
            for row in range(size):
                places[row] = _cell(values[row], low, scale, last)
            for row in range(size):
                places[row] = earlier[places[row]]
            step, gap = longest, gap_bins[column]
            while step:
                for row in range(size):
                    places[row] += step * (line[places[row] + step - 1] < values[row])
                step >>= 1
            for row in range(size):
                found[row] = np.uint8(places[row]) if values[row] == values[row] else gap
