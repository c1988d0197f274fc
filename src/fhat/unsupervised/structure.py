"""Are there clusters at all, and how many? k-means cuts any cloud of rows, so its cuts are compared with
its cuts of simulated clouds that have no clusters (as in Tibshirani, Walther and Hastie's gap statistic).

Each simulated cloud has the table's own covariance, so correlation does not pass for clusters. One kind is
spread evenly. The other has one peak and copies each column's skew and tails. Clusters must beat both.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import svd
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import squareform

from fhat.numerics import threads
from fhat.unsupervised.components import principal_components
from fhat.unsupervised.kmeans import Partition, distances, distinct_rows, ladder, silhouette

MOST_CLUSTERS = 10
CLOUDS = 10
DIRECTIONS = 30
"""The test looks along this many principal components."""
FEW_VALUES = 10
DEVIATIONS, LEAST_GAIN = 3.5, 0.05
"""A real k beats chance by this many standard deviations, and by this share of what chance explains (or
by four times this share of what it leaves, if that is less). The second matters with many rows, where any
slight difference in shape is many deviations.
"""


@dataclass(frozen=True, eq=False)
class Structure:
    ks: np.ndarray
    explained: np.ndarray
    """For each k, the share of the variance that lies between the clusters."""
    by_chance: np.ndarray
    """The median of the same in clouds with no clusters, for whichever kind gives more."""
    bar: np.ndarray
    """What `explained` must exceed to count as real."""
    suggested: int
    """Of the k that count as real, the one with the highest silhouette; 1 if there is none."""


def _rising(lines: np.ndarray) -> np.ndarray:
    """The nearest non-decreasing sequence to each line of values in [0, 1].

    Each line is lifted above the one before, so that a single call fits them all.
    """
    lift = 2.0 * np.arange(len(lines))[:, None]
    return isotonic_regression((lines + lift).ravel()).x.reshape(lines.shape) - lift


def _one_peaked(columns: np.ndarray) -> np.ndarray:
    """For each of columns[column, row], sorted values like its own, with any dip in density filled in.

    Under one peak the steps between sorted values shrink towards the middle, then grow. A column of few
    values, such as a yes or no, is kept as it is, so that its own steps do not count as clusters.
    """
    shapes = np.sort(columns, axis=1)
    steps = np.diff(shapes, axis=1)
    smooth = np.count_nonzero(steps, axis=1) >= min(FEW_VALUES, shapes.shape[1] // 4)
    if smooth.any():
        steps = steps[smooth] / steps[smooth].max(axis=1, keepdims=True)
        middle, reach = steps.shape[1] // 2, steps.shape[1] // 8
        top = steps[:, middle - reach : middle + reach + 1]
        top[:] = top.mean(axis=1, keepdims=True)  # flat, or one of two equal clumps would become a spike
        falling, rising = 1 - _rising(1 - steps[:, :middle]), _rising(steps[:, middle:])
        filled = np.hstack([np.zeros((len(steps), 1)), falling, rising]).cumsum(axis=1)
        filled -= filled.mean(axis=1, keepdims=True)
        shapes[smooth] = filled * (shapes[smooth].std(axis=1) / filled.std(axis=1))[:, None]
    return shapes


def _nearest_frame(cloud: np.ndarray) -> np.ndarray:
    """The centred, orthonormal columns that are closest to the cloud's."""
    left, _, right = svd(cloud - cloud.mean(axis=0), full_matrices=False, check_finite=False)
    return left @ right


def _rough_order(lines: np.ndarray) -> np.ndarray:
    """Nearly `argsort` of float32 lines. `sort` is faster, so each value's last bits are replaced by its place."""
    keys, mask = lines.view(np.int32), (1 << lines.shape[1].bit_length()) - 1
    keys &= ~mask
    keys |= np.arange(lines.shape[1], dtype=np.int32)
    lines.sort(axis=1)
    return keys & mask


def _peaked_cloud(
    start: np.ndarray, lengths: np.ndarray, loadings: np.ndarray, shapes: np.ndarray
) -> np.ndarray:
    """A cloud with one peak. It is given the columns' shapes and the table's covariance in turn, to get both."""
    frame, shaped = _nearest_frame(start), np.empty(shapes.shape)
    spread = (loadings * lengths / lengths[0]).astype(np.float32)
    firsts = np.arange(0, shapes.size, shapes.shape[1])[:, None]
    for _ in range(6):  # with fewer turns, wide skewed tables pass for clustered
        shaped.ravel()[firsts + _rough_order(spread @ frame.T.astype(np.float32))] = shapes
        frame = _nearest_frame(shaped.T @ loadings * lengths)
    return frame * lengths


def find_structure(points: np.ndarray, seed: int = 0) -> Structure:
    """Test k = 2, 3, ... on points[row, column], of which there should be no more than a few thousand."""
    rows = len(points)
    centred = points - points.mean(axis=0)
    most = min(MOST_CLUSTERS, rows // 4, distinct_rows(points))
    if most < 2:
        return Structure(np.array([1]), np.zeros(1), np.zeros(1), np.zeros(1), 1)
    components = principal_components(centred, DIRECTIONS)
    lengths = components.deviations * np.sqrt(rows - 1)
    seen, total = lengths @ lengths, float(np.vdot(centred, centred))
    shapes = _one_peaked(centred.T.copy())

    def between(cuts: list[Partition]) -> np.ndarray:
        return np.array([0.0] + [(seen - found.within) / total for found in cuts])

    def simulate(draw: int) -> np.ndarray:
        random = np.random.default_rng([seed, draw])
        if draw < CLOUDS:
            return between(ladder(_nearest_frame(random.random((rows, len(lengths)))) * lengths, most))
        start = random.standard_normal((rows, len(lengths)))
        return between(ladder(_peaked_cloud(start, lengths, components.loadings, shapes), most))

    scores = centred @ components.loadings
    cuts = ladder(scores, most)
    explained = between(cuts)
    chance = np.reshape(threads.run(simulate, range(2 * CLOUDS)), (2, CLOUDS, most))
    typical = np.median(chance, axis=1)
    # Only the spread upwards counts: downwards it comes mostly from k-means missing its best cut.
    wobble = np.sqrt(2 * (np.maximum(chance - typical[:, None], 0) ** 2).mean(axis=1))
    margin = np.maximum(DEVIATIONS * wobble, LEAST_GAIN * np.minimum(typical, 4 * (1 - typical)))
    by_chance, bar = typical.max(axis=0), (typical + margin).max(axis=0)
    real = [found for found, clears in zip(cuts, explained[1:] > bar[1:] + 1e-9, strict=True) if clears]
    apart = squareform(distances(scores))
    clearest = max(real, key=lambda found: silhouette(apart, found.labels), default=None)
    suggested = 1 if clearest is None else len(clearest.centres)
    return Structure(np.arange(1, most + 1), explained, by_chance, bar, suggested)
