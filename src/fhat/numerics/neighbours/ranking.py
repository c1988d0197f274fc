"""The k nearest rows of an array, as `fhat.nearest`."""

from typing import Any

import numpy as np

from fhat.errors import InputError
from fhat.numerics.compiled import kernel
from fhat.numerics.neighbours.candidates import Candidates
from fhat.numerics.neighbours.checks import as_matrix, check_k, checked_size
from fhat.numerics.neighbours.index import Index
from fhat.numerics.neighbours.sorting import room_to_sort, sort
from fhat.numerics.vectors import at


def nearest(points: Any, queries: Any, k: int, metric: str = "euclidean") -> tuple[np.ndarray, np.ndarray]:
    """The k rows of `points` (n, p) nearest to each row of `queries` (m, p), as (distances, indices).

    Both results are (m, k), nearest first, with equal distances in index order. The search is exact, and
    the columns are used as they are, without scaling. `metric` is "euclidean" or "manhattan".
    """
    points, queries = as_matrix(points, "points"), as_matrix(queries, "queries")
    if points.shape[1] != queries.shape[1]:
        raise InputError(
            f"The points have {points.shape[1]:,} columns but the queries have {queries.shape[1]:,}. "
            "Give both the same columns, in the same order."
        )
    check_k(k, len(points))
    unit = 1.0
    if max(checked_size(points, "points"), checked_size(queries, "queries")) < 1e-100:
        unit = 2.0**-600  # the squares of such values would vanish; a power of two changes no rounding
        points, queries = points / unit, queries / unit

    index = Index(points, metric)
    distances, indices = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)

    def write(found: Candidates) -> None:
        tied = np.empty(len(points)), np.empty(len(points), np.int32), room_to_sort(len(points))
        _expand(*found, index.rows, index.counts, index.following, distances, indices, *tied)

    index.search(queries, k, 0.0, write)
    return distances if unit == 1 else distances * unit, indices


@kernel
def _expand(
    queries: np.ndarray,
    starts: np.ndarray,
    near: np.ndarray,
    slots: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    following: np.ndarray,
    distances: np.ndarray,
    indices: np.ndarray,
    keys: np.ndarray,
    tied: np.ndarray,
    room: np.ndarray,
) -> None:
    """Turn candidates' slots back into rows, and take the lowest rows among those equally far."""
    k, distance, slot = distances.shape[1], at(near, 0), at(slots, 0)
    first, count, follower = at(rows, 0), at(counts, 0), at(following, 0)
    key, label = at(keys, 0), at(tied, 0)
    for query in range(len(queries)):
        far, which = at(distances, queries[query] * k), at(indices, queries[query] * k)
        entry, stop, filled = starts[query], starts[query + 1], 0
        while entry < stop and filled < k:
            here, held = distance[entry], 0
            if count[slot[entry]] == 1 and (entry + 1 == stop or distance[entry + 1] != here):
                far[filled], which[filled] = here, first[slot[entry]]
                entry, filled = entry + 1, filled + 1
                continue
            while entry < stop and distance[entry] == here:
                row = first[slot[entry]]
                for copy in range(min(count[slot[entry]], k - filled)):
                    row = follower[row] if copy else row
                    key[held], label[held] = row, row
                    held += 1
                entry += 1
            sort(key, label, held, at(room, 0), 1)
            for place in range(min(held, k - filled)):
                far[filled], which[filled] = here, label[place]
                filled += 1
