"""The byte columns that boosting splits on, and how a table's numbers, gaps and levels become them.

A number gives one column, or two if it has gaps: one with the gaps below every value, and one with them above.
A text column gives its levels in the order of their mean targets, so that one cut can part any set of levels
that are alike from the rest. Where the levels are many, a training row's own target would show through its
level's mean. So there each row sees only the mean in other folds, and a column of noise stays noise.
"""

from dataclasses import dataclass

import numpy as np

from fhat.numerics.trees.binning import EDGES, bin_counts, binned, edges_of
from fhat.numerics.trees.level_means import level_means, shrunk

FEW = 16
"""A column with no more values than this has a cell of the histogram for each."""
MOST_MEANS = 8
"""Levels are ordered by their shares of at most this many classes, the commonest."""

_BINS = 220
"""The rest of a byte is left empty, to keep the gaps a whole cell away from the values."""
_BY_SIZE = 0.3
"""How far the edges go by equal steps in the value, and not by equal counts of rows."""
_FOLDS = 6
_COMMON = 10
"""A level with this many rows can be told from all others of the same size."""


@dataclass(frozen=True, eq=False)
class NumberColumns:
    sources: np.ndarray
    """(columns,): the numeric input that each is made from. Every input comes first, in its own place."""
    edges: np.ndarray
    """(columns, 256)."""
    gap_bins: np.ndarray
    """(columns,) uint8."""

    def bins(self, numbers: np.ndarray) -> np.ndarray:
        chosen = numbers if len(self.sources) == len(numbers) else numbers[self.sources]
        return binned(chosen, self.edges, self.gap_bins)


@dataclass(frozen=True, eq=False)
class LevelColumns:
    sources: np.ndarray
    """(columns,): the text input that each is made from."""
    starts: np.ndarray
    """(columns,): where each one's part of `lookup` starts."""
    lookup: np.ndarray
    """uint8. Each part holds the bin of a level that training never saw, and then the bin of each code."""

    def bins(self, codes: np.ndarray) -> np.ndarray:
        return self.lookup[np.maximum(codes, -1)[self.sources] + (self.starts[:, None] + 1)]


def smooth_edges(numbers: np.ndarray) -> np.ndarray:
    """(columns, 256). Edges fill the spaces between values too, so many trees together ramp across each."""
    edges = edges_of(numbers, _BINS)
    counts, lows, highs = bin_counts(edges), np.fmin.reduce(numbers, axis=1), np.fmax.reduce(numbers, axis=1)
    steps = (np.arange(1, _BINS) + 0.0123456789) / _BINS  # the odd offset keeps round numbers off the edges
    for column in np.flatnonzero(counts > FEW):
        count, low, high = counts[column], lows[column], highs[column]
        points = edges[column, : count + 1].copy()
        points[0], points[count] = low, high
        places = (1 - _BY_SIZE) / count * np.arange(count + 1) + _BY_SIZE * ((points - low) / (high - low))
        edges[column, 1:_BINS] = np.interp(steps, places, points)
    return edges


def number_columns(numbers: np.ndarray) -> tuple[NumberColumns, np.ndarray]:
    """How to turn these numbers into byte columns, and the (columns, rows) bins of these training rows."""
    edges = smooth_edges(numbers)
    bins, counts = binned(numbers, edges), bin_counts(edges)
    gappy = np.flatnonzero(bins.min(axis=1) == 0)
    # Where training had no gap, a later one counts as an average value.
    gap_bins = np.rint(bins.sum(axis=1, dtype=np.uint64) / bins.shape[1]).astype(np.uint8)
    spaces = counts[gappy] // (FEW - 2)
    for column, space in zip(gappy, spaces.tolist(), strict=True):
        edges[column] = np.append(np.full(space, -np.inf), edges[column, : EDGES - space])
        bins[column] += (bins[column] > 0) * np.uint8(space)
    gap_bins[gappy], high = 0, (counts[gappy] + 2 * spaces + 1).astype(np.uint8)
    columns = NumberColumns(
        np.append(np.arange(len(numbers)), gappy), np.vstack([edges, edges[gappy]]), np.append(gap_bins, high)
    )
    return columns, np.vstack([bins, bins[gappy] + (bins[gappy] == 0) * high[:, None]]) if len(
        gappy
    ) else bins


def level_columns(
    codes: np.ndarray, sizes: tuple[int, ...], keys: list[np.ndarray], targets: list[np.ndarray]
) -> tuple[LevelColumns, list[np.ndarray]]:
    """How to turn these codes into byte columns, and each one's bins of these rows, which must be in random order.

    `sizes` is how many codes each text input can have, and `keys` breaks ties among its levels.
    `targets` holds the target, or 0 and 1 for each class, less its mean.
    """
    sources, lookups, bins = [], [np.empty(0, np.uint8)], []
    for source, (line, size, own) in enumerate(zip(codes, sizes, keys, strict=True)):
        slots = line.astype(np.intp) + 1
        counts = np.bincount(slots, minlength=size + 1)
        ties, present = np.append(np.uint64(0), np.pad(own, (0, size - len(own)))), np.count_nonzero(counts)
        made = [_by_size(counts, ties, slots)] if present > FEW else []
        for target in targets[: 1 if present <= 2 else None]:
            if present <= FEW:
                ranks = _ranks(shrunk(np.bincount(slots, target, size + 1), counts), counts, ties)
                made.append((ranks, ranks[slots]))
            else:
                made.append(_binned_alike(*level_means(slots, size + 1, target, _FOLDS)))
        sources += [source] * len(made)
        lookups += [lookup for lookup, _ in made]
        bins += [seen for _, seen in made]
    starts = np.cumsum([len(lookup) for lookup in lookups])[:-1]
    return LevelColumns(np.array(sources, np.int64), starts, np.concatenate(lookups)), bins


def _ranks(means: np.ndarray, counts: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """A level with no rows goes with the one whose mean is nearest the overall mean."""
    present = np.flatnonzero(counts)
    order = present[np.lexsort((ties[present], means[present]))]
    ranks = np.full(len(means), np.argmin(np.abs(means[order])), np.uint8)
    ranks[order] = np.arange(len(order))
    return ranks


def _by_size(counts: np.ndarray, ties: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sizes = counts + (counts >= _COMMON) * (ties / 2.0**64)
    return _binned_alike(sizes, sizes[slots])


def _binned_alike(of_levels: np.ndarray, of_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    edges = smooth_edges(of_rows[None])
    return binned(of_levels[None], edges)[0], binned(of_rows[None], edges)[0]
