"""A least squares, logistic or Poisson fit on an orthonormal basis, from which every standard error follows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fhat.design.rows import Rows
from fhat.inference.basis import Basis
from fhat.numerics.solvers.poisson import means_of


def criteria(likelihood: float, parameters: int, rows: int) -> dict[str, float]:
    return {
        "log_likelihood": likelihood,
        "aic": 2 * parameters - 2 * likelihood,
        "bic": parameters * np.log(rows) - 2 * likelihood,
    }


@dataclass(frozen=True, eq=False)
class Solution:
    basis: Basis
    link: Literal["identity", "logit", "log"]
    points: np.ndarray
    """(equations, rank): the coefficients on the basis."""
    estimates: np.ndarray
    """(equations, terms)."""
    root: np.ndarray
    """The points' classical covariance is dispersion x root root'."""
    dispersion: float
    statistics: dict[str, float]
    withheld: str = ""
    """Why this fit has no tests, in words for the user. Empty if it has them."""
    overdispersed: bool = False
    """The counts clearly vary more than the Poisson distribution allows."""

    @property
    def by_likelihood(self) -> bool:
        return self.link != "identity"

    def scores(self, positions: np.ndarray, rows: Rows) -> np.ndarray:
        """(equations, rows): the sums of the terms."""
        return self.points @ positions + self.basis.design.offsets(rows)

    def means(self, scores: np.ndarray) -> np.ndarray:
        """The inverse of the link, for scores whose first axis runs over the equations."""
        if self.link == "logit":
            return np.exp(scores - np.logaddexp(0.0, np.logaddexp.reduce(scores, axis=0)))
        return means_of(scores) if self.link == "log" else scores

    def variance(self, means: np.ndarray) -> np.ndarray:
        """Of a target with these means, apart from the dispersion."""
        if self.link == "logit":
            return means * (1 - means)
        return means if self.link == "log" else np.ones_like(means)

    def local(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions (rank, rows), and the fitted values and residuals (equations, rows)."""
        positions = self.basis.positions(rows)
        fitted = self.means(self.scores(positions, rows))
        return (
            positions,
            fitted,
            (rows.member(len(fitted) + 1)[1:] if self.link == "logit" else rows.target) - fitted,
        )

    def leverage(self, positions: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """For one equation: how far each row pulls the fit to itself, from 0 to 1."""
        if not self.by_likelihood:
            return np.einsum("ij,ij->j", positions, positions)
        return self.variance(fitted[0]) * ((self.root.T @ positions) ** 2).sum(axis=0)
