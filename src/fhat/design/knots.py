"""Where a numeric column's values lie: knots among them, and a scale that evens out skew and outliers."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.design.summary import Summary
from fhat.numerics.compiled import inner, kernel

SKETCH = 256
"""A column is known by this many of its values, evenly spaced in rank."""
EVEN = 0.75
"""How far the evened scale goes from a column's own (0) toward its ranks (1)."""


@kernel
def _thin(values: np.ndarray, evened: np.ndarray, most: int) -> int:
    """Move to the front both ends and those nearest to `most` even steps, and return how many there are."""
    if len(values) <= most:
        return len(values)
    count = step = 0
    for knot in range(len(values)):
        halfway, before = (evened[knot] + evened[knot + 1]) / 2 if knot + 1 < len(values) else 2.0, step
        while step < most and step / (most - 1) + 1e-7 <= halfway:  # the nudge settles a tie in any units
            step += 1
        if step > before or knot == 0 or halfway > 1:
            values[count], evened[count] = values[knot], evened[knot]
            count += 1
    return count


@inner
def _even_out(column: np.ndarray, low: float, high: float, values: np.ndarray, evened: np.ndarray) -> int:
    """Write the sketch's distinct values and their evened places, and return how many there are."""
    known = len(column)
    while known and not column[known - 1] < np.inf:
        known -= 1
    size = SKETCH if known > SKETCH else 2 if known < 2 else known
    values[0], evened[0], count, last = low, 0.0, 1, low
    for rank in range(1, size):
        value = high if rank == size - 1 else column[rank * (known - 1) // (size - 1)]
        if value - last > 1e-10 * (high - low):
            values[count], evened[count] = value, rank
            count += 1
        last = value
    # So far `evened` holds the rank at which each run of equal values starts.
    start = 0.0
    for knot in range(1, count):
        ranks, start = (evened[knot + 1] if knot + 1 < count else size) - start, evened[knot]
        evened[knot] = evened[knot - 1] + ranks * ((values[knot] - values[knot - 1]) / ranks) ** (1 - EVEN)
    for knot in range(count):
        evened[knot] /= evened[count - 1]
    return count


@kernel
def _place(
    ordered: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    sketch: np.ndarray,
    found: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Write each column's knots and their evened places, which are (2, columns, most + 1), and their count."""
    values, evened = sketch[0], sketch[1]
    for column in range(len(ordered)):
        count = _even_out(ordered[column], low[column], high[column], values, evened)
        counts[column] = _thin(values[:count], evened[:count], found.shape[2] - 1)
        for knot in range(counts[column]):
            found[0, column, knot], found[1, column, knot] = values[knot], evened[knot]


@dataclass(frozen=True, eq=False)
class Knots:
    values: np.ndarray
    """Ascending training values, from the least to the greatest."""
    evened: np.ndarray
    """Each one's place from 0 to 1 on a scale between the column's own and its ranks.

    A step on it is a geometric mean of the steps in value and in rank, so a long tail is drawn in much as by a
    logarithm, and evenly spread values stay as they are.
    """

    def thinned(self, most: int) -> "Knots":
        """At most this many, spread evenly on the evened scale."""
        count = _thin(values := self.values.copy(), evened := self.evened.copy(), most)
        return Knots(values[:count], evened[:count])


def knots_of(summary: Summary, rows: Rows, most: int) -> dict[int, Knots]:
    """For each numeric column that varies in training. `rows` are some or all of the training rows."""
    varied = np.flatnonzero(summary.high - summary.low > summary.rounding)
    ordered = np.ascontiguousarray(rows.numbers[varied])
    ordered.sort(axis=1)
    found, counts = np.empty((2, len(varied), most + 1)), np.empty(len(varied), np.int64)
    _place(ordered, summary.low[varied], summary.high[varied], np.empty((2, SKETCH)), found, counts)
    return {
        column: Knots(values[:count], evened[:count])
        for column, count, values, evened in zip(varied.tolist(), counts.tolist(), *found, strict=True)
    }
