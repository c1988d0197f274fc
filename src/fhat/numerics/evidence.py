"""Ridge regression that finds its own penalties, from cross-products alone.

Each coefficient is taken to be normal around 0, and its variance is a sum over the groups that it belongs to.
MacKay's updates move each group's size toward the one that makes the data most likely (REML).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhat.numerics.compiled import kernel

FAINT = 0.01
"""A coefficient that could take up less than this much of a degree of freedom is left at 0."""
LOOSEST = 1e9
"""No coefficient is freer than this, so that columns which repeat each other can still be solved for."""


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    """The inverse R of the Cholesky factor, so that R'R inverts the matrix. NumPy has no triangular solver."""
    root = np.linalg.cholesky(matrix)
    _invert(root)
    return root


@kernel
def _invert_small(lower: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(lower)):
        line, scale = out[row], 1 / lower[row, row]
        for earlier in range(row):
            above, factor = out[earlier], lower[row, earlier] * scale
            for place in range(earlier + 1):
                line[place] -= factor * above[place]
        line[row] = scale


def _invert(lower: np.ndarray) -> None:
    if len(lower) <= 100:
        _invert_small(lower.copy(), out := np.zeros(lower.shape))
        lower[:] = out
        return
    half = len(lower) // 2
    _invert(lower[:half, :half])
    _invert(lower[half:, half:])
    lower[half:, :half] = -lower[half:, half:] @ (lower[half:, :half] @ lower[:half, :half])


@dataclass(frozen=True, eq=False)
class Ridge:
    """(cross-products + diag(penalties))^-1, among the coefficients that are kept."""

    kept: np.ndarray
    penalties: np.ndarray
    root: np.ndarray

    @staticmethod
    def of(cross: np.ndarray, variances: np.ndarray) -> "Ridge":
        kept = np.flatnonzero(variances * np.diagonal(cross) > FAINT)
        return Ridge._factored(cross, kept, 1 / variances[kept])

    @staticmethod
    def _factored(cross: np.ndarray, kept: np.ndarray, penalties: np.ndarray) -> "Ridge":
        matrix = cross.take(kept, 0).take(kept, 1)
        penalties = np.maximum(penalties, np.diagonal(matrix) / LOOSEST)
        matrix.flat[:: len(kept) + 1] += penalties
        return Ridge(kept, penalties, inverse_root(matrix))

    def stiffened(self, cross: np.ndarray, times: float) -> "Ridge":
        """With every penalty but the first, which is the intercept's, multiplied."""
        if times == 1:
            return self
        return Ridge._factored(cross, self.kept, self.penalties * np.where(self.kept > 0, times, 1.0))

    def solve(self, right: np.ndarray) -> np.ndarray:
        """(outputs, coefficients) to the same."""
        solution = np.zeros_like(right)
        solution[:, self.kept] = right[:, self.kept] @ self.root.T @ self.root
        return solution

    @cached_property
    def df(self) -> np.ndarray:
        """The degrees of freedom that each kept coefficient takes up."""
        return np.maximum(1 - self.penalties * np.einsum("ij,ij->j", self.root, self.root), 0.0)


def updated(sizes: np.ndarray, shapes: np.ndarray, ridge: Ridge, squares: np.ndarray) -> np.ndarray:
    """One update of the groups' sizes. The coefficients' variances are `sizes @ shapes`, in units of the noise.

    `squares` holds each coefficient's square in those units. A group grows if they are larger than it expects.
    """
    shares = sizes[:, None] * shapes[:, ridge.kept]
    variances = shares.sum(axis=0)
    shares /= variances
    found, expected = shares @ (squares[ridge.kept] / variances), shares @ ridge.df
    return (expected > 1e-9) * sizes * np.clip(found / np.maximum(expected, 1e-9), 1e-2, 1e2)


def leading(lines: np.ndarray, most: int) -> np.ndarray:
    """(lines, at most `most`): the orthonormal mixes of these lines that hold most of their squares."""
    if len(lines) <= most:
        return np.eye(len(lines))
    return np.linalg.eigh(lines @ lines.T)[1][:, -most:]
