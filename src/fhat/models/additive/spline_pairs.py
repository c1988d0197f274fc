"""Which pairs of inputs act together: those whose products best explain what the fit so far has missed."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from fhat.design.knots import Knots
from fhat.design.rows import Rows
from fhat.models.additive.spline_terms import Block, Locator, side
from fhat.numerics.solvers.evidence import leading

MOST_LEVELS = 12
"""Text with more levels than this joins no pair."""
MOST_INPUTS = 40
"""Pairs are sought among this many inputs, the strongest first."""
STRENGTHS = np.array([0.5, 2.0, 8.0, 50.0, 1000.0])
"""How many times the noise a product's true effect might be, in variance. A pair is scored at its best."""
MARGIN = 0.5
"""A pair's score must pass the log of the number of inputs by this much."""


class Search:
    """Holds a few of each input's smoothest columns at every row. Their products stand for the pairs."""

    def __init__(
        self, blocks: Sequence[Block], sizes: np.ndarray, knots: Mapping[int, Knots], rows: Rows
    ) -> None:
        """`blocks` are the inputs' own effects, and `sizes` says how strong each is."""
        able = [
            (block, size)
            for block, size in zip(blocks, sizes, strict=True)
            if block.term.inputs[0] in knots or np.count_nonzero(block.mass) <= MOST_LEVELS
        ]
        bar = sorted(size for _, size in able)[-MOST_INPUTS - 1] if len(able) > MOST_INPUTS else -1.0
        blocks = [block for block, size in able if size > bar]
        self.axes = [block.term.axes[0] for block in blocks]
        nearest = (Locator(self.axes)(rows) + 0.500001).astype(np.intp)
        lines, hopes = [np.empty((0, len(rows)))], []
        for block, axis, places in zip(blocks, self.axes, nearest, strict=False):
            columns, frequencies = side(knots.get(axis.column), block.mass)
            few = slice(1, 4) if axis.column in knots and len(frequencies) > 1 else slice(None)
            lines.append(columns.T[few].take(places, axis=1))
            hopes.append(frequencies[few] ** -2.0)
        self.matrix, self.hopes = np.concatenate(lines), hopes

    def scores(self, misses: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(inputs, inputs): the log of how much likelier the misses are with each pair than without it.

        `misses` is (outputs, rows), and `weights` is the variance that the fit expects of each row's.
        """
        misses = leading(misses, 4).T @ misses
        squares = np.mean(misses**2, axis=0)
        matrix = self.matrix - (self.matrix @ weights / weights.sum())[:, None]
        signal = np.mean([((matrix * line) @ matrix.T) ** 2 for line in misses], axis=0)
        # Where the misses are larger than the fit expects, chance alone gives larger products.
        matrix *= matrix
        matrix *= np.sqrt((weights * max(1.0, squares.sum() / weights.sum()) + squares) / 2)
        noise = matrix @ matrix.T
        signal /= noise + 1e-9 * noise.mean() + 1e-300
        hope, starts = np.concatenate(self.hopes), np.cumsum([0, *map(len, self.hopes[:-1])])
        prior = STRENGTHS[:, None, None] * np.outer(hope, hope)
        gains = len(misses) / 2 * (signal * prior / (1 + prior) - np.log1p(prior))
        return np.add.reduceat(np.add.reduceat(gains, starts, axis=1), starts, axis=2).max(axis=0)

    def best(
        self, misses: np.ndarray, weights: np.ndarray, most: int, taken: Collection[tuple[int, ...]]
    ) -> list[tuple[int, int]]:
        """The columns of at most `most` new pairs. The more inputs there are, the clearer a pair must be."""
        if len(self.axes) < 2:
            return []
        first, second = np.triu_indices(len(self.axes), 1)
        scores = self.scores(misses, weights)[first, second]
        pairs: list[tuple[int, int]] = []
        used: Counter[int] = Counter()
        for at in np.argsort(-scores)[: np.count_nonzero(scores > MARGIN + np.log(len(self.axes)))]:
            pair = self.axes[first[at]].column, self.axes[second[at]].column
            # Pairs that share inputs often tell the same story, so the rest of them wait for the next round.
            if len(pairs) < most and pair not in taken and used[pair[0]] + used[pair[1]] <= 2:
                pairs.append(pair)
                used.update(pair)
        return pairs
