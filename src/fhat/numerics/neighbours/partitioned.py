"""Exact k nearest neighbours among points that are never all in one place.

Each partition finds its own nearest, and those merge. The true k nearest, and all that tie with the k-th, are
among them, so the weighing sees what it would see in memory.
"""

from dataclasses import dataclass

import numpy as np

from fhat.numerics.compiled import kernel
from fhat.numerics.neighbours.candidates import ROUNDING, Candidates
from fhat.numerics.neighbours.index import Index
from fhat.numerics.neighbours.weighing import Averages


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

    def weigh_into(self, averages: Averages, span: slice) -> None:
        """`span` is where these queries stand among all that `averages` is for."""
        starts, distances, counts, targets = self.arrays()
        asked, slots = (
            np.arange(span.start, span.stop, dtype=np.int32),
            np.arange(len(counts), dtype=np.int32),
        )
        averages.weigh(Candidates(asked, starts, distances, slots), counts, targets)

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


def search(
    points: np.ndarray,
    target: np.ndarray,
    classify: bool,
    metric: str,
    noise: float,
    k: int,
    queries: np.ndarray,
) -> Nearest:
    """Each query's nearest among one partition's points."""
    index = Index(points, metric, target if classify else None)
    targets = target[index.rows].astype(np.float64) if classify else index.sums(target)
    pieces = []

    def keep(found: Candidates) -> None:
        starts = found.starts[: len(found.rows) + 1]
        own = slice(starts[-1])
        pieces.append(
            (found.rows.repeat(np.diff(starts)), found.distances[own].copy(), found.slots[own].copy())
        )

    index.search(np.require(queries, requirements=["C", "A", "W"]), min(k, len(points)), noise, keep)
    owners, distances, slots = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(owners, kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(owners, minlength=len(queries))))
    slots = slots[order]
    return Nearest(k, noise, classify, starts, distances[order], index.counts[slots], targets[slots])
