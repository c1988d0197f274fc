"""Where rows lie for the kernel: each number on a scale of its own, each level at a corner, all then weighed."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from fhat.design.knots import Knots, knots_of
from fhat.design.rows import Layout, Rows
from fhat.design.summary import Summary
from fhat.models.protocol.checks import require, shaped
from fhat.numerics.polylines import Polylines

KNOTS = 32
EVENED = 0.4
"""How far a number's first scale goes from its own toward the evened one."""
MOST_LEVELS = 64
"""Only a text column's commonest levels get a coordinate. The others lie together."""


@dataclass(frozen=True, eq=False)
class Scale:
    """A coordinate that follows a numeric column, and is flat beyond the training range."""

    column: int
    knots: np.ndarray
    heights: np.ndarray
    """At each knot, and then at a gap."""


@dataclass(frozen=True, eq=False)
class Corners:
    """A text column's coordinates."""

    column: int
    table: np.ndarray
    """(coordinates, levels + 1). The last is for a new level, which lies at the training rows' centre."""


@dataclass(frozen=True, eq=False)
class Space:
    scales: tuple[Scale, ...]
    corners: tuple[Corners, ...]
    weights: np.ndarray
    """A matrix that turns and stretches the coordinates, or with many of them a vector that only stretches."""

    @cached_property
    def _lines(self) -> Polylines:
        scales = self.scales
        return Polylines.of(
            [own.column for own in scales], [own.knots for own in scales], [own.heights for own in scales]
        )

    def coordinates(self, rows: Rows) -> np.ndarray:
        """(coordinates, rows), before the weights. Each input has a variance of about 1."""
        matrix, start = np.empty((self.weights.shape[-1], len(rows))), len(self.scales)
        self._lines(rows.numbers, matrix)
        for own in self.corners:
            matrix[start : start + len(own.table)] = own.table[:, np.maximum(rows.codes[own.column], -1)]
            start += len(own.table)
        return matrix

    def weighed(self, coordinates: np.ndarray) -> np.ndarray:
        return self.weights @ coordinates if self.weights.ndim == 2 else self.weights[:, None] * coordinates

    def points(self, rows: Rows) -> np.ndarray:
        return self.weighed(self.coordinates(rows))

    @property
    def owners(self) -> np.ndarray:
        """For each coordinate, which of the scales and then the corners it belongs to."""
        sizes = np.array([1] * len(self.scales) + [len(own.table) for own in self.corners], int)
        return np.repeat(np.arange(len(sizes)), sizes)

    def check(self, layout: Layout) -> None:
        for scale in self.scales:
            (count,) = shaped("scales", scale.knots, None)
            shaped("scales", scale.heights, count + 1)
            require(count and 0 <= scale.column < layout.numbers, "scales")
        for own in self.corners:
            require(0 <= own.column < len(layout.levels), "levels")
            shaped("levels", own.table, None, layout.levels[own.column] + 1)
        shaped("weights", self.weights, *[len(self.owners)] * (2 if self.weights.ndim == 2 else 1))


def _first_scales(knots: dict[int, Knots], rows: Rows) -> list[Scale]:
    """Each with mean 0 and variance 1 over these rows. A gap lies at the mean."""
    lines = Polylines.of([*knots], [own.values for own in knots.values()])
    (_, starts, sizes), evened = lines.table, np.concatenate([[], *(own.evened for own in knots.values())])
    low, high = lines.knots[starts].repeat(sizes), lines.knots[starts + sizes - 1].repeat(sizes)
    heights = np.insert(
        (1 - EVENED) * ((lines.knots - low) / (high - low)) + EVENED * evened, starts + sizes, np.nan
    )
    values = replace(lines, heights=heights)(rows.numbers, np.empty((len(knots), len(rows))))
    known = np.maximum(np.count_nonzero(values == values, axis=1), 1)
    means = np.nansum(values, axis=1) / known
    # The floor is for a column whose only other values are outside these rows.
    spreads = np.maximum(np.sqrt(np.nansum((values - means[:, None]) ** 2, axis=1) / known), 0.01)
    heights = np.nan_to_num((heights - means.repeat(sizes + 1)) / spreads.repeat(sizes + 1))
    ends = pairwise(accumulate((sizes + 1).tolist(), initial=0))
    return [
        Scale(column, knots[column].values, heights[a:b]) for column, (a, b) in zip(knots, ends, strict=True)
    ]


def _corners(column: int, counts: np.ndarray) -> Corners:
    shares = counts / counts.sum()
    bar = np.sort(counts)[-MOST_LEVELS - 1] if len(counts) > MOST_LEVELS else 0
    common = np.flatnonzero(counts > bar)
    table = (common[:, None] == np.arange(len(counts) + 1)) - shares[common, None]
    table *= np.append(counts > 0, False) / np.sqrt(shares @ (1 - shares))
    return Corners(column, table[:1] * 2**0.5 if len(common) == 2 == np.count_nonzero(counts) else table)


def first_space(summary: Summary, layout: Layout, rows: Rows) -> Space:
    """Every input weighs the same. A column with gaps brings one more coordinate, which says where they are."""
    scales = _first_scales(knots_of(summary, rows, KNOTS), rows)
    for column, known in enumerate(summary.spread.counts.sum(axis=0) / summary.counts.sum()):
        if 0 < known < 1:
            heights = np.array([known - 1, known]) / np.sqrt(known * (1 - known))
            scales.append(Scale(column, np.zeros(1), heights))
    totals = (counts.sum(axis=0) for counts in summary.levels)
    corners = [
        _corners(column, own)
        for column, own in enumerate(totals)
        if layout.widths[column] and np.count_nonzero(own) > 1
    ]
    return Space(tuple(scales), tuple(corners), np.ones(len(scales) + sum(len(own.table) for own in corners)))
