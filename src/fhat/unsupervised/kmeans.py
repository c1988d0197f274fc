"""k-means: the k centres that minimise the squared distance from each row to its nearest centre."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import ward
from scipy.cluster.vq import kmeans, vq
from scipy.sparse import csc_array
from scipy.spatial.distance import squareform

from fhat.numerics import threads

STARTS = 25
WARD_ROWS = 350


@dataclass(frozen=True, eq=False)
class Partition:
    centres: np.ndarray
    labels: np.ndarray
    within: float
    """The sum of squared distances from the rows to their centres."""


def distances(points: np.ndarray) -> np.ndarray:
    """The condensed Euclidean distances between centred rows, from one matrix product."""
    products = points @ points.T
    squares = products.diagonal().copy()
    products *= -2
    products += squares
    products += squares[:, None]
    return np.sqrt(np.maximum(squareform(products, checks=False), 0))


def distinct_rows(points: np.ndarray) -> int:
    return len({row.tobytes() for row in points})


def means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean row of each label that occurs, in the labels' order."""
    sizes, rows = np.bincount(labels), len(labels)
    members = csc_array((np.ones(rows), labels, np.arange(rows + 1)), (len(sizes), rows))
    return (members @ points)[sizes > 0] / sizes[sizes > 0, None]


def settle(points: np.ndarray, centres: np.ndarray, tolerance: float = 1e-10) -> Partition:
    """Lloyd's steps from `centres`, until the mean distance changes by less than that share of itself."""
    spread = vq(points[:: len(points) // 500 + 1], centres, check_finite=False)[1].mean()
    centres, _ = kmeans(points, centres, thresh=tolerance * spread + 1e-12, check_finite=False)
    labels, lengths = vq(points, centres, check_finite=False)
    return Partition(centres, labels, float(lengths @ lengths))


def _ward_starts(points: np.ndarray, ks: Iterable[int]) -> list[np.ndarray]:
    """One Ward tree, on an even sample of the rows, gives good starting centres for every k."""
    some = points[:: -(-len(points) // WARD_ROWS)]
    tree, rows = ward(distances(some)), len(some)
    pairs = tree[:, :2].astype(int)
    sums = np.vstack([some, some[1:]])
    for node, (left, right) in enumerate(pairs.tolist(), rows):
        np.add(sums[left], sums[right], out=sums[node])
    centres = sums / np.append(np.ones(rows), tree[:, 3])[:, None]
    # Undoing the last k - 1 joins leaves those of their parts that were made before them.
    return [centres[pairs[rows - k :][pairs[rows - k :] < 2 * rows - k]] for k in ks]


def ladder(points: np.ndarray, most: int) -> list[Partition]:
    """A partition for each k from 2 to `most`."""
    return [settle(points, centres, 1e-3) for centres in _ward_starts(points, range(2, most + 1))]


def _plus_plus_start(points: np.ndarray, k: int, random: np.random.Generator) -> np.ndarray:
    """k rows to start from, each drawn in proportion to its squared distance from those before."""
    chosen, nearest = [int(random.integers(len(points)))], np.inf
    for _ in range(k - 1):
        nearest = np.minimum(nearest, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        if nearest.any():
            chosen.append(random.choice(len(points), p=nearest / nearest.sum()))
    return points[chosen]


def best_partition(points: np.ndarray, k: int, seed: int) -> Partition:
    """The best of Ward's start and many k-means++ starts. `points` has at least k distinct rows."""
    random = np.random.default_rng(seed)
    starts = _ward_starts(points, [k])
    starts += [_plus_plus_start(points, k, random) for _ in range(STARTS)]
    found = threads.run(lambda centres: settle(points, centres, 1e-5), starts)
    return min(found, key=lambda partition: partition.within)


def silhouette(apart: np.ndarray, labels: np.ndarray) -> float:
    """How much nearer a row is to its own cluster than to the next, on average, from -1 to 1."""
    labels = np.unique(labels, return_inverse=True)[1]
    rows, sizes = np.arange(len(labels)), np.bincount(labels)
    mean_distance = means(apart, labels)
    own = mean_distance[labels, rows] * sizes[labels] / np.maximum(sizes[labels] - 1, 1)
    mean_distance[labels, rows] = np.inf
    other = mean_distance.min(axis=0)
    return float(np.where(sizes[labels] > 1, (other - own) / np.maximum(own, other), 0).mean())
