"""Counts, means and centred sums of squares that merge, so that one pass serves every training set.

Matrices here have one row for each column of the table: (columns, rows). Two sets merge by
squares = squares_a + squares_b + (n_a n_b / n) (mean_a - mean_b)^2, which never subtracts large sums.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

NULL = 1e-14
"""A direction with less than this share of the largest variance is rounding error. It is R's 1e-7, squared."""

MURKY = 1e-7
"""Below this share a scatter matrix has lost half of its digits, and a QR factor is used instead."""


def membership(labels: np.ndarray, classes: int, first: int = 0) -> np.ndarray:
    """(classes, rows) of 0 and 1, from class `first` on."""
    return (labels == np.arange(first, classes, dtype=labels.dtype)[:, None]).astype(np.float64)


def _class_sums(matrix: np.ndarray, member: np.ndarray) -> np.ndarray:
    """(classes, columns). For a few classes, BLAS is quicker one class at a time."""
    return np.array([matrix @ own for own in member]) if len(member) < 4 else member @ matrix.T


def _shifted(matrix: np.ndarray, target: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A point near the mean, and each value less that point. A target is one more column.

    The mean of a few rows is near enough that squares about it lose no digit that matters, and it saves a pass.
    """
    columns, rows = matrix.shape
    order: Literal["C", "F"] = "F" if matrix.strides[0] == 8 else "C"
    shifted = np.empty((columns + (target is not None), rows), order=order)
    origin = np.empty(len(shifted))
    parts = [(slice(columns), matrix)] + ([] if target is None else [(slice(columns, None), target[None])])
    for span, part in parts:
        some = part[:, :: 1 + rows // 256]
        origin[span] = some @ np.full(some.shape[1], 1 / some.shape[1])
        np.subtract(part, origin[span, None], out=shifted[span])
    return origin, shifted


def _class_means(origin: np.ndarray, shifted: np.ndarray, member: np.ndarray) -> tuple[np.ndarray, ...]:
    """Class sizes, class means, and those less the origin."""
    counts = member.sum(axis=1)
    offsets = _class_sums(shifted, member) / np.maximum(counts, 1)[:, None]
    return counts, np.where(counts[:, None] > 0, offsets + origin, 0.0), offsets


def extremes(matrix: np.ndarray, gappy: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value, gaps aside."""
    columns, rows = matrix.shape
    low, high = (np.fmin, np.fmax) if gappy else (np.minimum, np.maximum)
    if rows < 1024 or not columns or not matrix.flags.f_contiguous:
        return low.reduce(matrix, axis=1), high.reduce(matrix, axis=1)
    # Stored row by row, NumPy's inner loop would be one short row. Take 32 rows as one long one.
    long, tail = matrix.T[: rows - rows % 32].reshape(-1, 32 * columns), matrix.T[-32:]
    least, most = (pick.reduce(pick(pick.reduce(long).reshape(32, columns), tail)) for pick in (low, high))
    return least, most


def pool(
    count_a: np.ndarray, mean_a: np.ndarray, count_b: np.ndarray, mean_b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The merged means, and the gaps between the two whose squares the merged sum of squares gains."""
    share = count_b / np.maximum(count_a + count_b, 1)
    gap = mean_b - mean_a
    return mean_a + share * gap, gap * np.sqrt(count_a * share)


@dataclass(frozen=True, eq=False)
class Spread:
    """Each column by itself, within each class, over its values that are not gaps."""

    counts: np.ndarray  # (classes, columns)
    means: np.ndarray
    squares: np.ndarray

    @staticmethod
    def of(matrix: np.ndarray, member: np.ndarray, gappy: bool) -> "Spread":
        if gappy:
            present = ~np.isnan(matrix)
            counts = member @ present.T
            means = member @ np.where(present, matrix, 0.0).T / np.maximum(counts, 1)
            return Spread(counts, means, member @ np.where(present, matrix - means.T @ member, 0.0).T ** 2)
        origin, shifted = _shifted(matrix)
        sizes, means, offsets = _class_means(origin, shifted, member)
        shifted *= shifted
        squares = np.maximum(_class_sums(shifted, member) - sizes[:, None] * offsets**2, 0.0)
        return Spread(np.repeat(sizes[:, None], len(matrix), axis=1), means, squares)

    def __add__(self, other: "Spread") -> "Spread":
        means, gaps = pool(self.counts, self.means, other.counts, other.means)
        return Spread(self.counts + other.counts, means, self.squares + other.squares + gaps**2)

    def overall(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Count, mean and sum of squares of each column, with the classes together."""
        count = self.counts.sum(axis=0)
        mean = (self.counts * self.means).sum(axis=0) / np.maximum(count, 1)
        return count, mean, (self.squares + self.counts * (self.means - mean) ** 2).sum(axis=0)


@dataclass(frozen=True, eq=False)
class Scatter:
    """Class means, and the cross-products about them summed over the classes.

    `within` is that (columns, columns) matrix, or, if `factored`, an R with R'R equal to it. A factor keeps
    the digits that squaring loses, and has no more rows than the table, so it also serves p > n.
    """

    counts: np.ndarray  # (classes,)
    means: np.ndarray  # (classes, columns)
    within: np.ndarray
    factored: bool

    @staticmethod
    def of(
        matrix: np.ndarray, member: np.ndarray, factored: bool = False, target: np.ndarray | None = None
    ) -> "Scatter":
        """A target is one more column."""
        origin, shifted = _shifted(matrix, target)
        counts, means, offsets = _class_means(origin, shifted, member)
        if factored:
            return Scatter(counts, means, _shortened(shifted.T - member.T @ offsets), True)
        # This loses only digits that are rounding error beside the total scatter, which every floor is set by.
        return Scatter(counts, means, shifted @ shifted.T - (offsets.T * counts) @ offsets, False)

    def __add__(self, other: "Scatter") -> "Scatter":
        means, gaps = pool(self.counts[:, None], self.means, other.counts[:, None], other.means)
        if self.factored:
            within = _shortened(np.vstack([self.within, other.within, gaps]))
        else:
            within = self.within + other.within + gaps.T @ gaps
        return Scatter(self.counts + other.counts, means, within, self.factored)

    def overall(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of each column, with the classes together."""
        size = self.counts.sum()
        mean = self.counts @ self.means / size
        squares = np.vecdot(self.within.T, self.within.T) if self.factored else self.within.diagonal()
        return mean, (squares + self.counts @ (self.means - mean) ** 2) / size

    def about(self, origin: np.ndarray) -> np.ndarray:
        """Cross-products about one point, in the same form as `within`."""
        between = np.sqrt(self.counts)[:, None] * (self.means - origin)
        return np.vstack([self.within, between]) if self.factored else self.within + between.T @ between

    def product(self, turn: np.ndarray) -> np.ndarray:
        """turn' W turn, for the within-class cross-products W."""
        turned = self.within @ turn
        return (turned if self.factored else turn).T @ turned


def _shortened(factor: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(factor, mode="r")) if len(factor) > 2 * factor.shape[1] else factor


def principal(matrix: np.ndarray, factored: bool) -> tuple[np.ndarray, np.ndarray] | None:
    """The eigenvalues of a scatter that are not null, largest first, and their eigenvectors as columns.

    None if it is too ill-conditioned to be trusted unfactored.
    """
    if not matrix.size:
        return np.zeros(0), np.zeros((matrix.shape[1], 0))
    if not factored:
        values, vectors = np.linalg.eigh(matrix)
        kept = (values > NULL * values[-1]).nonzero()[0][::-1]
        if len(kept) and values[kept[-1]] < MURKY * values[-1]:
            return None
        return values[kept], vectors[:, kept]
    _, singular, rows = np.linalg.svd(matrix, full_matrices=False)
    kept = singular**2 > NULL * singular[0] ** 2
    return singular[kept] ** 2, rows[kept].T
