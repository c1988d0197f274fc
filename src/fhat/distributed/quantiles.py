"""Exact order statistics of columns that are never in one place.

Each wanted rank is known to lie between two values. A pass counts the rows below edges spread between them,
and finds the values next to each edge, so the bracket closes onto values that occur, however they are spread.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fhat.design.rows import Rows

EDGES = 20_000
"""In one pass, over all columns."""


@dataclass(frozen=True, eq=False)
class Below:
    """For each of (columns, edges): how many values are below it, the last of those, and the first of the rest."""

    counts: np.ndarray
    last: np.ndarray
    following: np.ndarray

    def __add__(self, other: "Below") -> "Below":
        return Below(
            self.counts + other.counts,
            np.fmax(self.last, other.last),
            np.fmin(self.following, other.following),
        )


def _below(edges: np.ndarray, ordered: Rows) -> Below:
    """Gaps sort last, so they are never counted."""
    lines, size = ordered.numbers, len(ordered)
    counts = np.array([line.searchsorted(own) for line, own in zip(lines, edges, strict=True)])
    last = np.where(counts > 0, np.take_along_axis(lines, counts - 1, axis=1), np.nan)
    return Below(
        counts, last, np.where(counts < size, np.take_along_axis(lines, counts % size, axis=1), np.nan)
    )


def _edges(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(columns, edges), ascending: across every open bracket, both ends included, and then infinity."""
    brackets = [np.unique(np.array([a[a < b], b[a < b]]), axis=1) for a, b in zip(low, high, strict=True)]
    most = max(own.shape[1] for own in brackets)
    each = max(min(EDGES // len(low), 4096) // most, 32)
    edges = np.full((len(low), most * (each + 1) + 1), np.inf)
    for line, (first, last) in zip(edges, brackets, strict=True):
        line[: len(first) * (each + 1)] = np.append(
            np.linspace(first, last, each), np.nextafter(last, np.inf)
        )
    return np.sort(edges, axis=1)


def ranked(
    scan: Callable[[Callable[[Rows], Below]], Below],
    ranks: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    fill: np.ndarray,
    gaps: np.ndarray,
) -> np.ndarray:
    """(columns, ranks). `scan` sums over sorted rows. Each column lies from `low` to `high`, and its `gaps`
    count as `fill`."""
    low, high = (
        np.repeat(end[:, None], len(ranks), axis=1) for end in (np.fmin(low, fill), np.fmax(high, fill))
    )
    filled = np.where(gaps > 0, fill, np.nan)[:, None]
    while (unknown := low < high).any():
        edges = _edges(low, high)
        under = filled < edges
        found = scan(partial(_below, edges))
        found += Below(
            under * gaps[:, None], np.where(under, filled, np.nan), np.where(under, np.nan, filled)
        )
        for column, own in enumerate(unknown):
            counts, wanted = found.counts[column], ranks[own]
            after = counts.searchsorted(wanted, "right")
            first, last = found.following[column, after - 1], found.last[column, after]
            low[column, own] = np.where(wanted == counts[after] - 1, last, first)
            high[column, own] = np.where(wanted == counts[after - 1], first, last)
    return low
