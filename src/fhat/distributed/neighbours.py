"""Exact k nearest neighbours among rows that stay on the cluster.

Each partition finds its own nearest, and those merge. The true k nearest, and all that tie with the k-th, are
among them, so the weighing sees what it would see in memory.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fhat.design.recipe import Recipe
from fhat.design.rows import Rows
from fhat.design.summary import summary_of
from fhat.distributed.samples import Partitioned
from fhat.models.neighbours import knn
from fhat.models.protocol.path import Prediction
from fhat.numerics.compiled import kernel
from fhat.numerics.neighbours.candidates import ROUNDING, Candidates
from fhat.numerics.neighbours.index import LARGEST, Index
from fhat.numerics.neighbours.weighing import Averages
from fhat.numerics.threads import spans

MOST_FOUND = 2.6e6
"""Queries x k in one pass. Each takes 20 bytes in every partition's answer."""


@dataclass(frozen=True, eq=False)
class Nearest:
    """Query i has the points from starts[i] to starts[i + 1], nearest first. Each stands for `counts` rows, and
    has their class or the sum of their targets."""

    k: int
    noise: float
    classify: bool
    starts: np.ndarray
    distances: np.ndarray
    counts: np.ndarray
    targets: np.ndarray

    def __add__(self, other: "Nearest") -> "Nearest":
        size = len(self.counts) + len(other.counts)
        starts, distances, targets = np.zeros_like(self.starts), np.empty(size), np.empty(size)
        counts = np.empty(size, np.int32)
        left, right = self.arrays(), other.arrays()
        _merge(self.k, self.noise, self.classify, left, right, starts, distances, counts, targets)
        kept = (own[: starts[-1]].copy() for own in (distances, counts, targets))
        return Nearest(self.k, self.noise, self.classify, starts, *kept)

    def arrays(self) -> tuple[np.ndarray, ...]:
        """Arrays that crossed the network are read-only, which would compile the kernel again."""
        own = self.starts, self.distances, self.counts, self.targets
        return tuple(np.require(array, requirements=["C", "A", "W"]) for array in own)


@kernel
def _merge(
    k: int,
    noise: float,
    classify: bool,
    left: tuple[np.ndarray, ...],
    right: tuple[np.ndarray, ...],
    starts: np.ndarray,
    distances: np.ndarray,
    counts: np.ndarray,
    targets: np.ndarray,
) -> None:
    """Points at just the same distance become one, so a table of categories stays short over many partitions."""
    held = 0
    for query in range(len(starts) - 1):
        a, a_stop, b, b_stop = left[0][query], left[0][query + 1], right[0][query], right[0][query + 1]
        rows, bound = 0, np.inf
        while a < a_stop or b < b_stop:
            if b == b_stop or (a < a_stop and left[1][a] <= right[1][b]):
                distance, count, target = left[1][a], left[2][a], left[3][a]
                a += 1
            else:
                distance, count, target = right[1][b], right[2][b], right[3][b]
                b += 1
            if distance > bound:
                break
            same = held - 1
            while (
                same >= starts[query] and distances[same] == distance and classify and targets[same] != target
            ):
                same -= 1
            if same >= starts[query] and distances[same] == distance:
                counts[same] += count
                targets[same] += 0.0 if classify else target
            else:
                distances[held], counts[held], targets[held] = distance, count, target
                held += 1
            rows += count
            if rows >= k and bound == np.inf:
                bound = (distance + noise) * (1 + 2 * ROUNDING)
        starts[query + 1] = held


def _search(recipe: Recipe, metric: str, noise: float, k: int, queries: np.ndarray, rows: Rows) -> Nearest:
    classify = bool(recipe.layout.classes)
    index = Index(knn.points_of(recipe, rows), metric, rows.target if classify else None)
    targets = rows.target[index.rows].astype(np.float64) if classify else index.sums(rows.target)
    pieces = []

    def keep(found: Candidates) -> None:
        starts = found.starts[: len(found.rows) + 1]
        own = slice(starts[-1])
        pieces.append(
            (found.rows.repeat(np.diff(starts)), found.distances[own].copy(), found.slots[own].copy())
        )

    index.search(np.require(queries, requirements=["C", "A", "W"]), min(k, len(rows)), noise, keep)
    owners, distances, slots = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(owners, kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(owners, minlength=len(queries))))
    slots = slots[order]
    return Nearest(k, noise, classify, starts, distances[order], index.counts[slots], targets[slots])


@dataclass(frozen=True, eq=False)
class Scattered(knn.Neighbours):
    """It holds no points of its own. It predicts on the client, by a pass over the training rows."""

    train: Partitioned
    frequencies: np.ndarray

    def predict(self, rows: Rows) -> Prediction:
        queries, ks = knn.points_of(self.recipe, rows).clip(-LARGEST, LARGEST), self.values.astype(np.int64)
        averages = Averages(len(rows), ks, self.frequencies, self.weights, self.noise)
        # The folds ask in the same pass, so each has its share of it.
        share = 1 if self.train.whole is None else 1.1 / len(self.train.store.cells)
        for span in spans(len(rows), int(MOST_FOUND * share / ks.max())):
            search = partial(_search, self.recipe, self.metric, self.noise, int(ks.max()), queries[span])
            starts, distances, counts, targets = self.train.scan(search, "partition").arrays()
            asked = np.arange(span.start, span.stop, dtype=np.int32)
            slots = np.arange(len(counts), dtype=np.int32)
            averages.weigh(Candidates(asked, starts, distances, slots), counts, targets)
        return Prediction(averages.values, settled=averages.choice)


def fit(
    train: Partitioned,
    values: np.ndarray,
    metric: str = "euclidean",
    weights: str = "uniform",
    scale: bool = True,
) -> Scattered:
    recipe, noise = knn.ruler(train, metric, scale)
    frequencies = summary_of(train).counts[: train.layout.classes]
    points, targets = np.empty((0, train.layout.width)), np.empty(0)
    return Scattered(
        values, train.size / values, recipe, points, targets, metric, weights, noise, train, frequencies
    )


FAMILY = replace(knn.FAMILY, fit=fit, objection=lambda shape: None)
