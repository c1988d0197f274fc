"""Ridge regression that finds its own penalties, from cross-products alone.

Each coefficient is taken to be normal around 0, and its variance is a sum over the groups that it belongs to.
MacKay's updates move each group's size toward the one that makes the data most likely (REML).
"""

from dataclasses import dataclass

import numpy as np

FAINT = 0.01
"""A coefficient that could take up less than this much of a degree of freedom is left at 0."""
LOOSEST = 1e9
"""No coefficient is freer than this, so that columns which repeat each other can still be solved for."""


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    """The inverse R of the Cholesky factor, so that R'R inverts the matrix. NumPy has no triangular solver."""
    root = np.linalg.cholesky(matrix)
    _invert(root)
    return root


def _invert(lower: np.ndarray) -> None:
    if len(lower) <= 32:
        lower[:] = np.linalg.inv(lower)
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
    def of(cross: np.ndarray, variances: np.ndarray, stiffness: float = 1.0) -> "Ridge":
        diagonal = np.diagonal(cross)
        kept = np.flatnonzero(variances * diagonal > FAINT)
        penalties = np.maximum(stiffness / variances[kept], diagonal[kept] / LOOSEST)
        matrix = cross.take(kept, 0).take(kept, 1)
        matrix.flat[:: len(kept) + 1] += penalties
        return Ridge(kept, penalties, inverse_root(matrix))

    def solve(self, right: np.ndarray) -> np.ndarray:
        """(outputs, coefficients) to the same."""
        solution = np.zeros_like(right)
        solution[:, self.kept] = right[:, self.kept] @ self.root.T @ self.root
        return solution

    def spread(self, values: np.ndarray, size: int) -> np.ndarray:
        """One value for each kept coefficient, with 0 for the others."""
        full = np.zeros(size)
        full[self.kept] = values
        return full

    @property
    def df(self) -> np.ndarray:
        """The degrees of freedom that each kept coefficient takes up."""
        return np.maximum(1 - self.penalties * np.einsum("ij,ij->j", self.root, self.root), 0.0)


POOL = 0.0
POWER = 1.0


def updated(sizes: np.ndarray, shapes: np.ndarray, kinds: np.ndarray, ridge: Ridge, squares: np.ndarray) -> np.ndarray:
    """One update of the groups' sizes. The coefficients' variances are `sizes @ shapes`, in units of the noise.

    `squares` holds each coefficient's square in those units. Groups of one kind lean a little on each other.
    """
    shares = sizes[:, None] * shapes[:, ridge.kept]
    variances = shares.sum(axis=0)
    shares /= variances
    found, expected = shares @ (squares[ridge.kept] / variances), shares @ ridge.df
    alive = expected > 1e-9
    logs = np.log(np.maximum(sizes, 1e-300))
    usual = np.exp(np.bincount(kinds, logs * expected) / (np.bincount(kinds, expected) + 1e-12))[kinds]
    lean = POOL * (kinds == 1)
    ratio = (found + lean * np.minimum(usual / np.maximum(sizes, 1e-300), 1e3)) / np.maximum(expected + lean, 1e-9)
    return np.where(kinds == 0, sizes, alive * sizes * np.clip(ratio**POWER, 1e-2, 1e2))
