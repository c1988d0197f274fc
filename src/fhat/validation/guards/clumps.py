"""Tight clumps of rows, as near copies and repeated measurements make, where no column names them.

Among independent rows in D dimensions, k D log(d[k + 1] / d[k]) is a standard exponential, where d[k] is the
distance to a row's k-th neighbour. A clump of k + 1 rows makes it far larger. Columns with few values make such
gaps by themselves, so they have no say.
"""

from itertools import chain
from math import log

import numpy as np

from fhat.numerics import threads
from fhat.validation.guards.probe import FEWEST_GROUPS, FEWEST_ROWS, QUERIES, Probe

MANY_VALUES, FEWEST_COLUMNS = 20, 3
LARGEST = 200
FIRST_COLUMNS = 10
UNLIKELY, CLEAR = 4.0, 0.25
"""By chance, 3% of rows have a gap that scores above the first. The mean excess over it must pass the second."""
COMPACT, LOOSE, MOST_ROWS = 0.5, 1.5, 0.8
"""A row's distance to the far side of its clump, over that to any other row. It may be loose if most rows clump."""
LINKS = 6
MOST_EXACT = 50_000
"""Among more rows, the search for each one's neighbours cuts corners."""


def _steps(lines: np.ndarray) -> np.ndarray:
    """Each line's median rise from one value to the next. 0 if its values are few, or one fills half of the rows."""
    ordered, size = np.sort(lines), lines.shape[1]
    rises, half = ordered[:, 1:] - ordered[:, :-1], size // 2
    rises.sort()
    counts = (rises > 0).sum(axis=1)
    usable = (counts >= MANY_VALUES - 1) & (ordered[:, half:] > ordered[:, : size - half]).all(axis=1)
    return usable * rises[np.arange(len(lines)), -counts // 2]  # rises of 0 come first


def _many_valued(probe: Probe) -> tuple[np.ndarray, float]:
    """The columns to judge by, with the target if they are too few, and the distance that rounding can add."""
    lines = probe.points[: probe.layout.numbers]
    spans = threads.spans(len(lines), 2**17 // lines.shape[1])
    steps = np.concatenate([[], *threads.run(lambda span: _steps(lines[span]), spans)])
    if (lacking := FEWEST_COLUMNS - np.count_nonzero(steps)) > 0:
        more = _steps(probe.target)
        more[np.cumsum(more > 0) > lacking] = 0.0
        lines, steps = np.vstack([lines, probe.target]), np.append(steps, more)
    return lines if np.count_nonzero(steps) == len(steps) else lines[steps > 0], float(
        steps @ steps
    ) ** 0.5 / 2


def closest(points: np.ndarray, queries: np.ndarray, count: int) -> np.ndarray:
    """(queries, count): the distances from each of these rows to its nearest others, in order."""
    lengths, asked = np.einsum("ij,ij->j", points, points), -2 * points.take(queries, axis=1).T

    def least(span: slice) -> np.ndarray:
        squares = asked @ points[:, span]
        squares += lengths[span]
        squares.partition(min(count, squares.shape[1] - 1))
        return squares[:, : count + 1].copy()

    found = np.concatenate(threads.run(least, threads.spans(len(lengths), 2**19 // len(asked))), axis=1)
    found.sort()
    return np.sqrt(np.maximum(found[:, 1 : count + 1] + lengths[queries, None], 0))  # the first is itself


def _gap_scores(distances: np.ndarray, blur: float, columns: int) -> np.ndarray:
    """(queries, neighbours - 1): how far the gap after each neighbour passes what chance makes unlikely."""
    count = distances.shape[1] - 1
    ranks, nearer, further = np.arange(1.0, count + 1), distances[:, :-1] + blur, distances[:, 1:]
    rises = ranks * np.log((further + blur) / nearer)
    rises.sort()
    twice_median = rises[:, (count - 1) // 2, None] + rises[:, count // 2, None]
    dimensions = np.maximum(log(4) / np.maximum(twice_median, log(4) / columns), 1.0)
    gaps = np.log(np.maximum((further - blur) / nearer, 1))
    return ranks * dimensions * gaps - (2 * np.log(ranks) + UNLIKELY)


def _radius(probe: Probe, points: np.ndarray, blur: float) -> float | None:
    """A distance that spans a clump and seldom reaches another. None if the gaps are those of chance."""
    count, queries = min(LARGEST, points.shape[1] // 6) + 1, probe.queries
    # A first look at half of the queries settles most tables.
    looks = [(queries[::2], CLEAR / 2)] if len(queries) == QUERIES else []
    for asked, bar in (*looks, (queries, CLEAR)):
        scores = _gap_scores(distances := closest(points, asked, count), blur, len(points))
        if np.minimum(highest := scores.max(axis=1, initial=0.0), 8.0).sum() < bar * len(asked):
            return None
    rows = np.flatnonzero(highest > 0)
    last = np.argmax(scores[rows] > highest[rows, None] / 4, axis=1)
    inside, outside = np.quantile(distances[rows, last], 0.9), np.median(distances[rows, last + 1])
    return float(max(inside + 1e-6, min(2 * inside + blur, outside / 2)))


def may_clump(probe: Probe) -> bool:
    """A first look, at a few columns of a wide table. Clumps that are tight in all columns are tight in those."""
    if probe.layout.numbers <= FIRST_COLUMNS:
        return True
    few = probe.narrowed(FIRST_COLUMNS, MANY_VALUES).without_copies()[0]
    if len(few.rows) < FEWEST_ROWS:
        return False
    points, blur = _many_valued(few)
    return len(points) >= FEWEST_COLUMNS and _radius(few, points, blur) is not None


def stand_apart(probe: Probe, labels: np.ndarray) -> bool:
    """Whether these clumps are compact in all of the inputs, as subjects and copies are and a map's towns are not."""
    shared, widths = np.bincount(labels)[labels] > 1, []
    for row, squares in zip(probe.queries, chain.from_iterable(probe.distances(probe.points)), strict=True):
        if shared[row]:
            own = labels == labels[row]
            widths.append(squares[own & (squares < np.inf)].max() / max(squares[~own].min(), 1e-12))
    return bool(widths) and np.median(widths) <= (LOOSE if shared.mean() >= MOST_ROWS else COMPACT) ** 2


def clumps(probe: Probe) -> np.ndarray | None:
    """Each row's clump, numbered from 0, or None if the rows form none."""
    points, blur = _many_valued(probe)
    if len(points) < FEWEST_COLUMNS or (radius := _radius(probe, points, blur)) is None:
        return None
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    places, labels = np.unique(points.T, axis=0, return_inverse=True)
    slack = 0 if len(places) <= MOST_EXACT else 4
    distances, others = KDTree(places).query(places, LINKS, eps=slack, distance_upper_bound=radius)
    for reach in radius * 0.7 ** np.arange(4):  # shorter links, while they chain the clumps into one
        own, link = np.nonzero(distances <= reach)
        graph = coo_array((np.ones(len(own)), (own, others[own, link])), shape=(len(places),) * 2)
        found = connected_components(graph, directed=False)[1][labels.ravel()]
        if (sizes := np.bincount(found)).max() <= len(found) / 5:
            return found if np.count_nonzero(sizes > 1) >= FEWEST_GROUPS else None
    return None
