"""The objective of logistic regression, for several penalties at once.

Unknowns are (classes - 1, columns): each class's log-odds against class 0. Matrices are (columns, rows).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from fhat.numerics.moments import membership
from fhat.numerics.softmax import softmax

Scan = Callable[[Callable[[np.ndarray, np.ndarray], np.ndarray]], Any]
"""Sums function(matrix, labels) over the training rows, a piece at a time."""

MOST_HESSIAN_CELLS = 3e7
ALIKE = 3e-3
"""Fits whose scores differ by less than this, as a root mean square, share a Hessian."""
FLOOR = 1e-9
"""A penalty on every axis, even at penalty 0. Where a line separates the classes the deviance has no minimum,
and this gives it exactly one, whatever the start. Elsewhere it moves a slope by about 1e-9 / rows."""


def _scores(coefficients: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(classes, settings, rows). If there is one more coefficient than columns, the first is the intercept."""
    others, settings, columns = coefficients.shape
    scores = np.empty((others + 1, settings, matrix.shape[1]))
    scores[0] = 0.0
    flat, out = coefficients.reshape(-1, columns), scores[1:].reshape(others * settings, -1)
    np.matmul(flat[:, columns - len(matrix) :], matrix, out=out)
    if columns > len(matrix):
        out += flat[:, :1]
    return scores


def _loss_and_gradient(coefficients: np.ndarray, matrix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(settings, 1 + unknowns): minus the log-likelihood, then its gradient."""
    others, settings, columns = coefficients.shape
    scores = _scores(coefficients, matrix)
    member = membership(labels, others + 1, first=1)
    own = (scores[1:] @ member[:, :, None]).sum(axis=(0, 2))
    loss = softmax(scores) - own
    scores[1:] -= member[:, None, :]
    residuals = scores[1:].reshape(others * settings, -1)
    gradient = residuals @ matrix.T
    if columns > len(matrix):
        gradient = np.hstack([residuals.sum(axis=1, keepdims=True), gradient])
    gradient = gradient.reshape(others, settings, columns).transpose(1, 0, 2)
    return np.concatenate([loss[:, None], gradient.reshape(settings, -1)], axis=1)


def _in_basis(
    basis: np.ndarray, coefficients: np.ndarray, matrix: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    columns = basis[:, 1:] @ matrix
    columns += basis[:, :1]
    return _information(coefficients, columns, labels)


def _information(coefficients: np.ndarray, matrix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(settings, others, columns, others, columns): X' diag(p_a (1[a = b] - p_b)) X for each pair of classes."""
    others, settings, columns = coefficients.shape
    chances = _scores(coefficients, matrix)
    softmax(chances)
    result = np.empty((settings, others, columns, others, columns))
    batch = max(1, 2**16 // (others * matrix.size))
    for first in range(0, settings, batch):
        chance = chances[:, first : first + batch].transpose(1, 0, 2)
        part = result[first : first + batch]
        if others > 1:
            weighted = (chance[:, 1:, None, :] * matrix).reshape(len(chance), others * columns, -1)
            part[:] = -(weighted @ weighted.transpose(0, 2, 1)).reshape(part.shape)
        for label in range(others):
            own = chance[:, label + 1]
            weighted = np.sqrt(own * (chance[:, 0] if others == 1 else 1 - own))[:, None, :] * matrix
            part[:, label, :, label, :] = weighted @ weighted.transpose(0, 2, 1)
    return result


def _coupling(classes: int) -> np.ndarray:
    """How the penalty ties the classes' slopes together."""
    return np.eye(classes - 1) - 1 / classes if classes > 2 else np.array([[1.0]])


def _flat_hessian(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Hessian's diagonal where every slope is 0, and the class directions that make it and the penalty so."""
    if len(counts) == 2:
        return counts[:1] * (counts[1] / (counts[0] + counts[1])), _coupling(2)
    shares, root = counts[1:] / counts.sum(), np.linalg.inv(np.linalg.cholesky(_coupling(len(counts))))
    weights, turn = np.linalg.eigh(
        root @ (np.diag(shares) - np.outer(shares, shares)) @ root.T * counts.sum()
    )
    return weights, root.T @ turn


def degrees_of_freedom(counts: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """As for ridge, with the weights that the rows have when every slope is 0."""
    weights = _flat_hessian(counts)[0][:, None]
    return (weights / (weights + penalties[:, None, :])).sum(axis=(1, 2))


@dataclass
class Multinomial:
    """-log-likelihood + sum_j penalties_j |b_j|^2 / 2, on uncorrelated columns of unit mean square.

    With two classes b is the one slope. With more, it is every class's slope about their mean, so that no
    class is special.
    """

    scan: Scan
    counts: np.ndarray  # (classes,)
    penalties: np.ndarray  # (settings, columns)
    basis: np.ndarray | None = None
    """If given, `scan` has other columns, and these are basis @ [1, those]. That saves a copy of the rows."""

    def __post_init__(self) -> None:
        classes, rows = len(self.counts), float(self.counts.sum())
        settings, columns = self.penalties.shape
        self.shape = (classes - 1, columns)
        self.coupling = _coupling(classes)
        self.rounding = 1e-13 * rows
        unknowns = (classes - 1) * columns
        # In arithmetic steps. Each first term is what the calls cost, however few the rows.
        gradient = 1e7 + settings * rows * (4 * unknowns + 100 * classes)
        hessian = 2e7 + settings * (rows * unknowns * (unknowns + 50) + 6 * unknowns**3)
        self.hessian_price = hessian / gradient if settings * unknowns**2 <= MOST_HESSIAN_CELLS else np.inf

    def _over_rows(self, function: Callable[..., np.ndarray], points: np.ndarray) -> np.ndarray:
        coefficients = np.ascontiguousarray(points.reshape(len(points), self.shape[0], -1).transpose(1, 0, 2))
        return self.scan(partial(function, coefficients))

    def slope(self, points: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.basis is None:
            summed = self._over_rows(_loss_and_gradient, points)
            gradient = summed[:, 1:]
        else:
            summed = self._over_rows(_loss_and_gradient, points.reshape(-1, *self.shape) @ self.basis)
            by_class = summed[:, 1:].reshape(len(points), self.shape[0], -1)
            gradient = (by_class @ self.basis.T).reshape(points.shape)
        pull = self.coupling @ points.reshape(-1, *self.shape) * self.penalties[which, None, :]
        pull = pull.reshape(points.shape)
        return summed[:, 0] + np.vecdot(pull, points) / 2, gradient + pull

    def hessian(self, points: np.ndarray, which: np.ndarray) -> np.ndarray:
        # Neighbouring penalties often have all but the same fit, and then one sum over the rows serves them.
        information = _information if self.basis is None else partial(_in_basis, self.basis)
        if len(points) > 1:
            cells = np.linalg.norm(points[1:] - points[:-1], axis=1).cumsum() // ALIKE
            fresh = np.append(True, np.diff(cells, prepend=0) > 0)
            hessian = self._over_rows(information, points[fresh])[fresh.cumsum() - 1]
        else:
            hessian = self._over_rows(information, points)
        by_column = np.einsum("sajbj->sjab", hessian)
        by_column += self.penalties[which, :, None, None] * self.coupling
        hessian = hessian.reshape(len(points), points.shape[1], -1)
        diagonal = np.einsum("sii->si", hessian)
        diagonal += 1e-14 * diagonal.max(axis=1, keepdims=True) + 1e-30  # invertible even with no weight left
        return hessian

    @cached_property
    def _flat(self) -> tuple[np.ndarray, np.ndarray]:
        return _flat_hessian(self.counts)

    def rough_solve(self, vectors: np.ndarray, which: np.ndarray) -> np.ndarray:
        weights, turn = self._flat
        turned = turn.T @ vectors.reshape(-1, *self.shape)
        turned /= weights[:, None] + self.penalties[which, None, :]
        return (turn @ turned).reshape(vectors.shape)
