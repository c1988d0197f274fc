"""Bins, and the cross-products of their 0/1 columns found by counting. Matrices are (columns, rows)."""

import numpy as np

from fhat.numerics.compiled import kernel
from fhat.numerics.hats import plain


@kernel
def _locate(numbers: np.ndarray, edges: np.ndarray, slots: np.ndarray) -> None:
    for column in range(numbers.shape[0]):
        values, line = numbers[column], slots[column]
        for row in range(len(values)):
            line[row] = column * (edges.shape[1] + 1)
        for edge in edges[column]:
            for row in range(len(values)):
                line[row] += values[row] > edge


def locate(numbers: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin, closed on the right, numbered on through the columns. Edges are (columns, bins - 1)."""
    slots = np.empty(numbers.shape, np.int32)
    _locate(plain(numbers), plain(edges), slots)
    return slots


@kernel
def _tally(slots: np.ndarray, target: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> None:
    for row in range(slots.shape[0]):
        own = slots[row]
        for column in range(len(own)):
            sums[own[column]] += target[row]
            line = counts[own[column]]
            for other in range(column + 1):
                line[own[other]] += 1


def tally(slots: np.ndarray, target: np.ndarray, size: int) -> np.ndarray:
    """(size + 1, size): how many rows hold each pair of slots (lower triangle), then each slot's target sum."""
    counts, sums = np.zeros((size, size), np.int32), np.zeros(size)
    _tally(np.ascontiguousarray(slots.T, np.uint32), target, counts, sums)
    return np.vstack([counts, sums])
