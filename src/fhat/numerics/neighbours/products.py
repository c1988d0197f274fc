"""Search a few very wide points by matrix products: |q - x|^2 = |q|^2 + |x|^2 - 2 q.x.

No tree can rule anything out among so many columns, and laying one out would cost more than the search.
"""

from collections.abc import Callable

import numpy as np

from fhat.numerics import threads
from fhat.numerics.neighbours.candidates import Candidates

NEAR = 0.1
"""Below this share of |q|^2 + |x|^2 the subtraction loses digits, so a pair is measured column by column."""


def suits(points: np.ndarray, metric: str) -> bool:
    return metric == "euclidean" and len(points) <= 1000 and points.shape[1] >= max(4 * len(points), 500)


class Products:
    """An `Index` in which each row has a slot of its own, and every point is a candidate."""

    def __init__(self, points: np.ndarray) -> None:
        self._points, self._lengths = points, np.vecdot(points, points)
        self.rows, self.counts = np.arange(len(points), dtype=np.int32), np.ones(len(points), np.int32)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return values.copy()

    def members(self, slots: np.ndarray) -> np.ndarray:
        return slots.astype(np.int64)

    def search(self, queries: np.ndarray, k: int, noise: float, use: Callable[[Candidates], None]) -> None:
        def work(span: slice) -> None:
            some = queries[span]
            lengths = np.vecdot(some, some)[:, None] + self._lengths
            squares = lengths - 2 * (some @ self._points.T)
            for query, line, near in zip(some, squares, squares < NEAR * lengths, strict=True):
                gaps = self._points[near] - query
                line[near] = np.vecdot(gaps, gaps)
            rows, starts = np.arange(span.start, span.stop, dtype=np.int32), np.arange(len(some) + 1)
            distances, slots = np.sqrt(np.sort(squares)), np.argsort(squares).astype(np.int32)
            use(Candidates(rows, starts * len(self.rows), distances.ravel(), slots.ravel()))

        threads.run(work, threads.spans(len(queries), 128))
