"""The average of the targets of a query's k nearest points, at many k from one search."""

from typing import Any

import numpy as np

from fhat.errors import InputError, suggest
from fhat.numerics.neighbours import products
from fhat.numerics.neighbours.candidates import Candidates
from fhat.numerics.neighbours.checks import check_k, checked_size
from fhat.numerics.neighbours.index import LARGEST, Index
from fhat.numerics.neighbours.weighing import Averages

WEIGHTS = ("uniform", "distance")


class LocalAverage:
    """Points (n, p) with their targets: numbers if `classes` is 0, or else codes below `classes`.

    Distances that differ by no more than `noise`, beyond their own rounding, are tied. Nothing depends on
    the order of the rows, and any number of threads may predict at once.
    """

    def __init__(
        self,
        points: np.ndarray,
        targets: np.ndarray,
        classes: int,
        metric: str = "euclidean",
        weights: str = "uniform",
        noise: float = 0.0,
    ) -> None:
        if weights not in WEIGHTS:
            raise InputError(f'There are no weights "{weights}". {suggest(str(weights), WEIGHTS)}')
        points = np.ascontiguousarray(points, np.float64)
        check_k(1, len(points))
        checked_size(points, "points")
        self._shape, self._weights, self._noise = points.shape, weights, noise
        codes, wide = targets if classes else None, products.suits(points, metric)
        self._index = index = products.Products(points) if wide else Index(points, metric, codes)
        if classes:
            self._frequencies = np.bincount(targets, minlength=classes)
            self._targets = targets[index.rows].astype(np.float64)
        else:
            self._frequencies = np.empty(0, np.int64)
            self._targets = index.sums(np.asarray(targets, np.float64))

    def predict(self, queries: np.ndarray, ks: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """For queries (m, p) and V values of k: the means (m, V, 1) and None, or the class shares
        (m, V, classes) and the chosen classes (m, V)."""
        averages = Averages(len(queries), ks, self._frequencies, self._weights, self._noise)
        if len(ks):
            check_k(min(ks), self._shape[0])
            self._search(
                queries, max(ks), lambda found: averages.weigh(found, self._index.counts, self._targets)
            )
        return averages.values, averages.choice

    def neighbours(self, query: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows that count for one query (p,), nearest first, with their distances and their weights."""
        index, pieces = self._index, list[Candidates]()
        self._search(np.asarray(query)[None], k, pieces.append)
        found = next(piece for piece in pieces if piece.starts[1])
        slots, distances = found.slots[: found.starts[1]], found.distances[: found.starts[1]]
        counts = index.counts[slots]

        # With each slot as a class of its own, its share is its weight.
        own = np.arange(len(slots), dtype=np.int32)
        averages = Averages(1, [k], counts, self._weights, self._noise)
        averages.weigh(found._replace(slots=own), counts, own.astype(np.float64))
        rows = index.members(slots)
        distances, weights = distances.repeat(counts), (averages.values[0, 0] / counts).repeat(counts)
        order = np.lexsort((rows, distances))
        order = order[weights[order] > 0]
        return rows[order], distances[order], weights[order]

    def _search(self, queries: np.ndarray, k: int, use: Any) -> None:
        check_k(k, self._shape[0])
        if queries.shape[1:] != self._shape[1:]:
            raise ValueError(f"queries of shape {queries.shape} do not match points of shape {self._shape}")
        # A query further out than this is equally far from every point, to within rounding.
        queries = np.ascontiguousarray(queries, np.float64).clip(-LARGEST, LARGEST)
        checked_size(queries, "queries")
        self._index.search(queries, k, self._noise, use)
