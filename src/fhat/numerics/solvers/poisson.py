"""The objective of Poisson regression, for several penalties at once. Matrices are (columns, rows)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

Scan = Callable[[Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]], Any]
"""Sums function(matrix, offsets, counts) over the training rows, a piece at a time."""


def means_of(scores: np.ndarray) -> np.ndarray:
    """exp(scores), capped at exp(300), which is beyond any count and can still be squared."""
    return np.exp(np.minimum(scores, 300.0))


def _loss_and_gradient(
    points: np.ndarray, matrix: np.ndarray, offsets: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    scores = points @ matrix + offsets
    means = means_of(scores)
    loss = means.sum(axis=1) - scores @ counts
    means -= counts
    return np.c_[loss, means @ matrix.T]


def _information(
    points: np.ndarray, matrix: np.ndarray, offsets: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    weighted = (matrix * own for own in np.sqrt(means_of(points @ matrix + offsets)))
    return np.array([own @ own.T for own in weighted])


@dataclass
class Poisson:
    """sum (mu - y log mu) + sum_j penalties_j b_j^2 / 2, with log mu = offset + b.x, on uncorrelated columns."""

    scan: Scan
    total: float
    """The sum of the counts."""
    penalties: np.ndarray  # (settings, columns)

    def __post_init__(self) -> None:
        self.rounding = 1e-12 * (self.total + 1)
        self.hessian_price = 1 + self.penalties.shape[1] / 10

    def slope(self, points: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        summed, pull = self.scan(partial(_loss_and_gradient, points)), self.penalties[which] * points
        return summed[:, 0] + np.vecdot(pull, points) / 2, summed[:, 1:] + pull

    def hessian(self, points: np.ndarray, which: np.ndarray) -> np.ndarray:
        hessian = self.scan(partial(_information, points))
        diagonal = np.einsum("sii->si", hessian)
        diagonal += self.penalties[which] + 1e-14 * diagonal.max(axis=1, keepdims=True) + 1e-30
        return hessian

    def rough_solve(self, vectors: np.ndarray, which: np.ndarray) -> np.ndarray:
        return vectors / (self.total + self.penalties[which])

    def degrees_of_freedom(self) -> np.ndarray:
        """As for ridge, with the weights that the rows have when every slope is 0."""
        return (self.total / (self.total + self.penalties)).sum(axis=1)
