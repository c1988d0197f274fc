"""Some of a sample's rows, drawn by the seed and by what each row holds, wherever the rows are kept.

No order of rows or columns, no unit and no name of a level or class changes the draw.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fhat.design.rows import Rows, joined
from fhat.design.sample import Sample
from fhat.design.summary import Summary, summary_of
from fhat.numerics import threads
from fhat.numerics.hashing import mix

CELLS = 2.0**20
"""A number is known by which of this many cells of its range it lies in."""


def _cells(values: np.ndarray) -> np.ndarray:
    """For values from 0 to 1. The odd offset keeps round numbers away from the edges of the cells."""
    return (np.fmin(values, 2.0) * CELLS + 0.381966).astype(np.int64).view(np.uint64)


def _few_columns(lines: np.ndarray) -> list[slice]:
    """As many at a time as fit the cache."""
    return threads.spans(len(lines), 2**13 // max(lines.shape[1], 1))


@dataclass(frozen=True, eq=False)
class Shuffle:
    """Gives each row a key that looks random. Equal rows get equal keys."""

    summary: Summary
    seed: int

    def __call__(self, rows: Rows) -> np.ndarray:
        summary = self.summary
        low = np.nan_to_num(summary.low)
        span = np.where(summary.high - low > summary.rounding, summary.high - low, np.inf)
        # A column is known by where its mean lies, and a level or a class by how many rows it has.
        salts = mix(_cells(np.abs(np.nan_to_num(summary.spread.overall()[1]) - low) / span)) | np.uint64(1)
        keys = np.zeros(len(rows), np.uint64)
        for some in _few_columns(rows.numbers):
            cells = _cells((rows.numbers[some] - low[some, None]) / span[some, None])
            cells *= salts[some, None]
            keys += (cells ^ (cells >> np.uint64(29))).sum(axis=0)
        labels = rows.target if len(summary.counts) > 1 else 0
        if len(summary.counts) == 1:
            least, most = summary.target_range
            keys += mix(_cells((rows.target - least) / (most - least or 1.0)))
        classes = mix(summary.counts.astype(np.uint64))
        for codes, counts in zip(rows.codes, summary.levels, strict=True):
            cells = mix(counts.astype(np.uint64) + classes[:, None])
            levels = mix(cells.sum(axis=0))
            keys += mix(cells + levels + mix(levels[counts.any(axis=0)].sum(keepdims=True)))[labels, codes]
        return mix(keys + classes[labels] + mix(np.array([self.seed], np.uint64)))


def identities(rows: Rows) -> np.ndarray:
    """uint64 that are equal for rows whose inputs are exactly equal."""
    exact = np.zeros(len(rows), np.uint64)
    for lines in (rows.numbers, rows.codes):
        salts, exact = mix(np.arange(len(lines), dtype=np.uint64))[:, None], mix(exact)
        for some in _few_columns(lines):
            bits = np.where(lines[some] == lines[some], lines[some] + 0.0, np.inf).view(np.uint64)
            exact += mix(bits + salts[some]).sum(axis=0)
    return exact


def uniform(keys: np.ndarray) -> np.ndarray:
    """For each key, a number above 0 and below 1 that looks random."""
    return ((mix(keys) >> np.uint64(12)) + 0.5) / 2.0**52


@dataclass(frozen=True, eq=False)
class _Lowest:
    """The rows with the lowest keys. Copies are held once, with their count."""

    most: int
    pieces: list[tuple[Rows, np.ndarray, np.ndarray]]
    """Rows, their keys and their counts."""
    bar: np.uint64
    """No key above this can be among the lowest."""

    def __add__(self, other: "_Lowest") -> "_Lowest":
        bar = min(self.bar, other.bar)
        pieces = self.pieces + [
            (rows[np.flatnonzero(keys <= bar)], keys[keys <= bar], counts[keys <= bar])
            for rows, keys, counts in other.pieces
        ]
        both = _Lowest(self.most, pieces, bar)
        return both.trimmed() if sum(len(keys) for _, keys, _ in pieces) > 3 * self.most else both

    def trimmed(self) -> "_Lowest":
        parts, every, counts = zip(*self.pieces, strict=True)
        rows, keys = joined(parts), np.concatenate(every)
        # Keys are coarse and know nothing of names, so rows that share one need not be copies.
        exact = mix(identities(rows) + rows.target.astype(np.float64).view(np.uint64))
        _, first, copy_of = np.unique(exact, return_index=True, return_inverse=True)
        totals, order = np.bincount(copy_of, np.concatenate(counts)), np.argsort(keys[first])
        ordered = keys[first[order]]
        bar = ordered[self.most - 1] if len(order) >= self.most else self.bar
        order = order[ordered <= bar]
        return _Lowest(self.most, [(rows[first[order]], keys[first[order]], totals[order])], bar)


def _offered(shuffle: Shuffle, most: int, rows: Rows) -> _Lowest:
    return _Lowest(most, [(rows, shuffle(rows), np.ones(len(rows)))], np.uint64(2**64 - 1))


def draw(sample: Sample, most: int, seed: int) -> Rows:
    """About `most` of the rows, or all of them if there are no more. Their order means nothing."""
    if sample.size <= most:
        return sample.rows()
    ((rows, keys, counts),) = (
        sample.scan(partial(_offered, Shuffle(summary_of(sample), seed), most)).trimmed().pieces
    )
    copies = (counts * min(1.0, most / counts.sum()) + uniform(keys)).astype(np.int64)
    return rows[np.repeat(np.arange(len(rows)), copies)]


def shuffled(sample: Sample, most: int, seed: int) -> tuple[Rows, np.ndarray]:
    """At most `most` of the rows in a random order, and a key for each that is unrelated to that order."""
    rows = draw(sample, max(most, 20_000), seed)
    keys = Shuffle(summary_of(sample), seed)(rows)
    order = np.argsort(keys)
    keys = keys[order]
    # Copies are numbered, so that each gets its own place in the order.
    keys = mix(keys + (np.arange(len(keys)) - np.searchsorted(keys, keys)).astype(np.uint64))
    first = np.argsort(keys)[:most]
    return rows[order[first]], keys[first]
