"""Where a numeric column's values lie: knots among them, and a scale that evens out skew and outliers."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.design.summary import Summary
from fhat.numerics.compiled import kernel

SKETCH = 256
"""A column is known by this many of its values, evenly spaced in rank."""
EVEN = 0.75
"""How far the evened scale goes from a column's own (0) toward its ranks (1)."""


@kernel
def _even_out(
    column: np.ndarray, known: int, low: float, high: float, values: np.ndarray, evened: np.ndarray
) -> int:
    """Write the sketch's distinct values and their evened places, and return how many there are."""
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


@dataclass(frozen=True, eq=False)
class Knots:
    values: np.ndarray
    """Ascending training values, from the least to the greatest."""
    evened: np.ndarray
    """Each one's place from 0 to 1 on a scale between the column's own and its ranks.

    A step on it is a geometric mean of the steps in value and in rank, so a long tail is drawn in much as by a
    logarithm, and evenly spread values stay as they are.
    """

    @staticmethod
    def of(column: np.ndarray, low: float, high: float, most: int) -> "Knots":
        """`column` is sorted, and may be only some of the training values. `low` is below `high`."""
        found = np.empty((2, SKETCH))
        count = _even_out(column, int(column.searchsorted(np.inf)), low, high, found[0], found[1])
        return Knots(found[0, :count], found[1, :count]).thinned(most)

    @property
    def plain(self) -> np.ndarray:
        """Each one's place from 0 to 1 on the column's own scale."""
        return (self.values - self.values[0]) / (self.values[-1] - self.values[0])

    def thinned(self, most: int) -> "Knots":
        """At most this many, spread evenly on the evened scale."""
        if len(self.values) <= most:
            return self
        halfway = (self.evened[1:] + self.evened[:-1]) / 2
        kept = np.zeros(len(self.values), bool)
        # The nudge settles a tie the same way in any units.
        kept[halfway.searchsorted(np.arange(most) / (most - 1) + 1e-7)] = kept[0] = kept[-1] = True
        return Knots(self.values[kept], self.evened[kept])


def knots_of(summary: Summary, rows: Rows, most: int) -> dict[int, Knots]:
    """For each numeric column that varies in training. `rows` are some or all of the training rows."""
    ordered = np.array(rows.numbers, order="C")
    ordered.sort(axis=1)
    return {
        column: Knots.of(ordered[column], summary.low[column], summary.high[column], most)
        for column in np.flatnonzero(summary.high - summary.low > summary.rounding).tolist()
    }
