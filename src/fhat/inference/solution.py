"""A least squares or logistic fit on an orthonormal basis, from which every standard error follows."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.inference.basis import Basis


def criteria(likelihood: float, parameters: int, rows: int) -> dict[str, float]:
    return {
        "log_likelihood": likelihood,
        "aic": 2 * parameters - 2 * likelihood,
        "bic": parameters * np.log(rows) - 2 * likelihood,
    }


@dataclass(frozen=True, eq=False)
class Solution:
    basis: Basis
    logistic: bool
    points: np.ndarray
    """(equations, rank): the coefficients on the basis."""
    estimates: np.ndarray
    """(equations, terms)."""
    root: np.ndarray
    """The points' classical covariance is dispersion x root root'."""
    dispersion: float
    statistics: dict[str, float]
    withheld: str = ""

    def local(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions (rank, rows), and the fitted values and residuals (equations, rows)."""
        positions = self.basis.positions(rows)
        fitted = self.points @ positions
        if not self.logistic:
            return positions, fitted, rows.target - fitted
        fitted = np.exp(fitted - np.logaddexp(0.0, np.logaddexp.reduce(fitted, axis=0)))
        return positions, fitted, rows.member(len(fitted) + 1)[1:] - fitted

    def leverage(self, positions: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """For one equation: how far each row pulls the fit to itself, from 0 to 1."""
        if not self.logistic:
            return np.einsum("ij,ij->j", positions, positions)
        return fitted[0] * (1 - fitted[0]) * ((self.root.T @ positions) ** 2).sum(axis=0)
