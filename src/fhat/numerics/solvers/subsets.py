"""Which terms give least squares its lowest RSS, found from the cross-products alone.

`matrix` holds the cross-products of columns with a sum of squares near 1, and the target is its last column. Term t
has the columns from starts[t] up to starts[t + 1]. To fit a column is to eliminate it from the others, as in
Gaussian elimination, after which the last cell is the RSS.
"""

import numpy as np

from fhat.numerics.compiled import inner, kernel

SPENT = 1e-10
"""A column with less than this left follows from those already fitted."""
TIE = 1e-13
"""Sums of squares closer than this are equal to within rounding, and the first found stands."""


@inner
def _eliminate(matrix: np.ndarray, pivot: int, low: int, high: int) -> None:
    """Eliminate the pivot from the rows and columns `low` up to `high`, unless it is spent."""
    if matrix[pivot, pivot] > SPENT:
        source = matrix[pivot, low:high]
        for i in range(low, high):
            if i != pivot:
                row, times = matrix[i, low:high], matrix[i, pivot] / matrix[pivot, pivot]
                for j in range(len(row)):
                    row[j] -= times * source[j]


@kernel
def _forward(
    matrix: np.ndarray, starts: np.ndarray, left: np.ndarray, block: np.ndarray, order: np.ndarray
) -> None:
    last = len(matrix) - 1
    for step in range(len(order)):
        lowest = np.inf
        for term in range(len(left)):
            if not left[term]:
                continue
            start, size = starts[term], starts[term + 1] - starts[term]
            for i in range(size + 1):
                for j in range(size + 1):
                    block[i, j] = matrix[start + i if i < size else last, start + j if j < size else last]
            for i in range(size):
                _eliminate(block, i, i + 1, size + 1)
            if block[size, size] < lowest - TIE:
                lowest, order[step] = block[size, size], term
        left[order[step]] = False
        for pivot in range(starts[order[step]], starts[order[step] + 1]):
            _eliminate(matrix, pivot, 0, last + 1)


def forward(matrix: np.ndarray, starts: np.ndarray, count: int) -> np.ndarray:
    """The first `count` terms, where each is the one that lowers the RSS most after those before it."""
    order, widest = np.zeros(count, np.int64), np.diff(starts).max(initial=0) + 1
    _forward(matrix.copy(), starts, np.ones(len(starts) - 1, bool), np.empty((widest, widest)), order)
    return order


def columns_of(starts: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These terms' columns, in this order, and the `starts` that they then have."""
    widths, moved = starts[terms + 1] - starts[terms], np.zeros(len(terms) + 1, np.int64)
    widths.cumsum(out=moved[1:])
    return (starts[terms] - moved[:-1]).repeat(widths) + np.arange(moved[-1]), moved


@inner
def _copy(source: np.ndarray, target: np.ndarray, low: int) -> None:
    for i in range(low, len(source)):
        for j in range(low, len(source)):
            target[i, j] = source[i, j]


@kernel
def _best(
    stack: np.ndarray,
    starts: np.ndarray,
    bounds: np.ndarray,
    lowest: np.ndarray,
    trail: np.ndarray,
    found: np.ndarray,
) -> None:
    """Depth first. stack[d] has trail[:d] fitted, and bounds[d, t] is the RSS with every term from t on added too."""
    terms, last, scratch = len(starts) - 1, stack.shape[1] - 1, stack[len(stack) - 1]
    depth, term, fresh = 0, 0, True
    while depth >= 0:
        if fresh:
            low = starts[term]
            _copy(stack[depth], scratch, low)
            for later in range(terms - 1, term - 1, -1):
                for pivot in range(starts[later], starts[later + 1]):
                    _eliminate(scratch, pivot, low, last + 1)
                bounds[depth, later] = scratch[last, last]
        # Any subset below has at least depth + 1 terms, and a larger size's record is harder still to beat.
        fresh = depth < len(lowest) and term < terms and bounds[depth, term] < lowest[depth] - TIE
        if not fresh:
            depth -= 1
            term = trail[max(depth, 0)] + 1
            continue
        trail[depth], child = term, stack[depth + 1]
        _copy(stack[depth], child, starts[term])
        for pivot in range(starts[term], starts[term + 1]):
            _eliminate(child, pivot, pivot + 1, last + 1)
        if child[last, last] < lowest[depth] - TIE:
            lowest[depth] = child[last, last]
            for i in range(depth + 1):
                found[depth, i] = trail[i]
        depth, term = depth + 1, term + 1


def best(matrix: np.ndarray, starts: np.ndarray, count: int) -> list[np.ndarray]:
    """For each size from 1 to `count`, the terms with the lowest RSS, by branch and bound.

    The terms are taken in forward selection's order. Its subsets are then the first records to beat, and a branch
    that lacks the strong terms is soon ruled out.
    """
    order = forward(matrix, starts, len(starts) - 1)
    columns, starts = columns_of(starts, order)
    stack, found = np.empty((count + 2, *matrix.shape)), np.zeros((count, count), np.int64)
    stack[0] = matrix[np.ix_(columns := np.append(columns, len(matrix) - 1), columns)]
    _best(
        stack,
        starts,
        np.empty((count + 1, len(order))),
        np.full(count, np.inf),
        np.zeros(count + 1, np.int64),
        found,
    )
    return [order[own[: size + 1]] for size, own in enumerate(found)]
