"""Which pairs of inputs act together: those whose products best explain what the fit so far has missed."""

from collections.abc import Sequence

import numpy as np

from fhat.design.rows import Rows
from fhat.models.additive.spline_terms import Block, places_of

MOST_LEVELS = 12
"""Text with more levels than this joins no pair."""
MOST_INPUTS = 40
"""Pairs are sought among this many inputs, the strongest first."""
STRENGTHS = np.array([0.5, 2.0, 8.0, 50.0, 1000.0])
"""How many times the noise a product's true effect might be, in variance. A pair is scored at its best."""
NW = 3
CORR = 1


def _probes(block: Block, numeric: bool) -> tuple[np.ndarray, np.ndarray]:
    """A few of an input's smoothest columns, and how much is expected of each."""
    columns = block.columns
    if not numeric:
        return columns, np.ones(columns.shape[1])
    if len(block.term.axes[0].knots) < 3 or columns.shape[1] < 4:
        return columns[:, :1] * (np.arange(len(columns)) < len(columns) - 1)[:, None], np.ones(1)
    count = min(NW, len(block.term.axes[0].knots) - 1, columns.shape[1] - 3)
    return columns[:, [1, *range(3, count + 2)]], np.arange(1.0, count + 1) ** -2


def ranked_pairs(
    blocks: Sequence[Block], rows: Rows, misses: np.ndarray, weights: np.ndarray
) -> list[tuple[float, int, int]]:
    """Each pair's log Bayes factor and its two columns, the best first.

    `misses` is (outputs, rows), and `weights` is the variance that the fit expects of each row's.
    """
    axes = [block.term.axes[0] for block in blocks]
    nearest = (places_of(axes, rows) + 0.500001).astype(np.intp)
    probes, hopes = zip(
        *(_probes(block, axis.column < len(rows.numbers)) for block, axis in zip(blocks, axes, strict=True)),
        strict=True,
    )
    starts = np.cumsum([0, *map(len, hopes)])
    matrix = np.empty((starts[-1], len(rows)))
    for probe, line, start, stop in zip(probes, nearest, starts, starts[1:], strict=False):
        own = matrix[start:stop]
        probe.T.take(line, axis=1, out=own, mode="clip")
        own -= (own @ weights / weights.sum())[:, None]
    signal = sum(((matrix * line) @ matrix.T) ** 2 for line in misses) / len(misses)
    matrix *= matrix
    # Where the misses are larger than the fit expects, chance alone gives larger products.
    matrix *= np.sqrt((weights + np.mean(misses**2, axis=0)) / 2)
    noise = matrix @ matrix.T
    signal /= noise + 1e-9 * noise.mean() + 1e-300
    hope = np.concatenate(hopes)
    prior = STRENGTHS[:, None, None] * np.outer(hope, hope)
    gains = len(misses) / 2 * (signal * prior / (1 + prior) - np.log1p(prior))
    scores = np.add.reduceat(np.add.reduceat(gains, starts[:-1], axis=1), starts[:-1], axis=2).max(axis=0)
    first, second = np.triu_indices(len(blocks), 1)
    order = np.argsort(-scores[first, second])
    return [(scores[first[at], second[at]], axes[first[at]].column, axes[second[at]].column) for at in order]
