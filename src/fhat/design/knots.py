"""Where a numeric column's values lie: knots among them, and a scale that evens out skew and outliers."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.design.summary import Summary

SKETCH = 256
"""A column is known by this many of its values, evenly spaced in rank."""
EVEN = 0.75
"""How far the evened scale goes from a column's own (0) toward its ranks (1)."""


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
        column = column[: np.searchsorted(column, np.inf)]
        if len(column) > SKETCH:
            column = column[np.arange(SKETCH) * (len(column) - 1) // (SKETCH - 1)]
        column = np.concatenate([[low], column[1:-1], [high]])
        starts = np.flatnonzero(
            np.concatenate([[True], column[1:] - column[:-1] > 1e-10 * (high - low), [True]])
        )
        values, ranks = column[starts[:-1]], starts[:-1] + starts[1:]
        evened = np.zeros(len(values))
        np.cumsum((values[1:] - values[:-1]) ** (1 - EVEN) * (ranks[1:] - ranks[:-1]) ** EVEN, out=evened[1:])
        return Knots(values, evened / evened[-1]).thinned(most)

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
        kept[np.searchsorted(halfway, np.arange(most) / (most - 1) + 1e-7)] = kept[0] = kept[-1] = True
        return Knots(self.values[kept], self.evened[kept])


def knots_of(summary: Summary, rows: Rows, most: int) -> dict[int, Knots]:
    """For each numeric column that varies in training. `rows` are some or all of the training rows."""
    ordered = np.sort(rows.numbers, axis=1)
    return {
        column: Knots.of(ordered[column], summary.low[column], summary.high[column], most)
        for column in np.flatnonzero(summary.high - summary.low > summary.rounding).tolist()
    }
