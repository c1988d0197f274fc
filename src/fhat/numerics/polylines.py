"""Functions that join heights at knots by straight lines, one for each of several columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhat.numerics.compiled import kernel
from fhat.numerics.hats import plain


@kernel
def _interpolate(
    numbers: np.ndarray, table: np.ndarray, all_knots: np.ndarray, all_heights: np.ndarray, outs: np.ndarray
) -> None:
    cells, slopes = np.empty(numbers.shape[1], np.uint32), np.empty(len(all_knots))
    for line in range(table.shape[1]):
        if table[0, line] >= len(numbers):
            continue
        start, last = table[1, line], table[2, line] - 1
        values, knots, heights = numbers[table[0, line]], all_knots[start:], all_heights[start + line :]
        for knot in range(last):
            slopes[knot] = (heights[knot + 1] - heights[knot]) / (knots[knot + 1] - knots[knot])
        slopes[last], out = 0.0, outs[line]
        for row in range(len(values)):
            cells[row] = 0
        for knot in range(1, last + 1):  # counting has no branch to mispredict, unlike a binary search
            edge = knots[knot]
            for row in range(len(values)):
                cells[row] += np.uint32(values[row] >= edge)
        for row in range(len(values)):
            cell, value = cells[row], values[row]
            beyond = min(max(value, knots[0]), knots[last]) - knots[cell]
            out[row] = heights[cell] + slopes[cell] * beyond if value == value else heights[last + 1]


@dataclass(frozen=True, eq=False)
class Polylines:
    table: np.ndarray
    """(3, lines): each line's column, where its knots start, and how many they are."""
    knots: np.ndarray
    heights: np.ndarray
    """For each line in turn: at its knots, and then at a NaN."""

    @staticmethod
    def of(
        columns: Sequence[int], knots: Sequence[np.ndarray], heights: Sequence[np.ndarray] | None = None
    ) -> "Polylines":
        """With no `heights`, they count the knots from 0."""
        sizes = np.array([*map(len, knots)], np.int64)
        table = np.array([columns, sizes.cumsum() - sizes, sizes], np.int64)
        if heights is None:
            starts = (table[1] + np.arange(len(sizes))).repeat(sizes + 1)
            heights = [np.arange(len(starts)) - starts]
        return Polylines(table, np.concatenate([[], *knots]), np.concatenate([[], *heights]))

    def __call__(self, numbers: np.ndarray, out: np.ndarray) -> np.ndarray:
        """As `np.interp` of (columns, rows), into the first lines of `out`. It skips a column that is not there."""
        _interpolate(plain(numbers), self.table, self.knots, self.heights, out)
        return out
