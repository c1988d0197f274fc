"""Ridge regression that finds its own penalties, from cross-products alone.

Each coefficient is taken to be normal around 0, and its variance is a sum over the groups that it belongs to.
MacKay's updates move each group's size toward the one that makes the data most likely (REML).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhat.numerics.solvers import cholesky

FAINT = 0.03
"""A coefficient that could take up less than this much of a degree of freedom is left at 0."""
EAGER = 1.5
"""Each update falls short, so it is raised to this power. Two then go as far as three plain ones."""
LOOSEST = 1e9
"""No coefficient is freer than this, so that columns which repeat each other can still be solved for."""


@dataclass(frozen=True, eq=False)
class Ridge:
    """(cross-products + diag(penalties))^-1, among the coefficients that are kept."""

    kept: np.ndarray
    penalties: np.ndarray
    lower: np.ndarray
    """The Cholesky factor of what is inverted."""

    @staticmethod
    def of(cross: np.ndarray, variances: np.ndarray) -> "Ridge":
        kept = (variances * cross.diagonal() > FAINT).nonzero()[0]
        return Ridge._factored(cross, kept, 1 / variances[kept])

    @staticmethod
    def _factored(cross: np.ndarray, kept: np.ndarray, penalties: np.ndarray) -> "Ridge":
        matrix = cross.take(kept, 0).take(kept, 1)
        penalties = np.maximum(penalties, matrix.diagonal() / LOOSEST)
        matrix.ravel()[:: len(kept) + 1] += penalties
        return Ridge(kept, penalties, np.linalg.cholesky(matrix))

    def stiffened(self, cross: np.ndarray, times: float) -> "Ridge":
        """With every penalty but the first, which is the intercept's, multiplied."""
        if times == 1:
            return self
        return Ridge._factored(cross, self.kept, self.penalties * np.where(self.kept > 0, times, 1.0))

    def solve(self, right: np.ndarray) -> np.ndarray:
        """The coefficients for these right-hand sides, both (outputs, coefficients). Those not kept are 0."""
        solution = np.zeros(right.shape)
        solution[:, self.kept] = cholesky.solve(self.lower, right.take(self.kept, 1))
        return solution

    @cached_property
    def root(self) -> np.ndarray:
        return cholesky.inverse(self.lower)

    @cached_property
    def df(self) -> np.ndarray:
        """The degrees of freedom that each kept coefficient takes up."""
        return np.maximum(1 - self.penalties * np.einsum("ij,ij->j", self.root, self.root), 0.0)


def updated(sizes: np.ndarray, shapes: np.ndarray, ridge: Ridge, squares: np.ndarray) -> np.ndarray:
    """One update of the groups' sizes. The coefficients' variances are `sizes @ shapes`, in units of the noise.

    `squares` holds each coefficient's square in those units. A group grows if they are larger than it expects.
    """
    shapes, penalties = shapes.take(ridge.kept, 1), 1 / (sizes @ shapes)[ridge.kept]
    found = sizes * (shapes @ (squares[ridge.kept] * penalties**2))
    expected = sizes * (shapes @ (ridge.df * penalties))
    return (
        (expected > 1e-9)
        * sizes
        * np.minimum(np.maximum(found / np.maximum(expected, 1e-9), 1e-2), 1e2) ** EAGER
    )


def leading(lines: np.ndarray, most: int) -> np.ndarray:
    """(lines, at most `most`): the orthonormal mixes of these lines that hold most of their squares."""
    if len(lines) <= most:
        return np.eye(len(lines))
    return np.linalg.eigh(lines @ lines.T)[1][:, -most:]
