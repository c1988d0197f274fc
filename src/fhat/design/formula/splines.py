"""R's `bs` and `ns`: B-splines with knots at quantiles, and natural splines, which are straight beyond their ends."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fhat.design.formula.arithmetic import Steps
from fhat.design.formula.variables import Scan, Variable, values_of
from fhat.design.rows import Rows
from fhat.errors import InputError


@dataclass(frozen=True, eq=False)
class Knotted(Variable):
    steps: Steps
    natural: bool
    degree: int
    knots: np.ndarray
    """The two boundary knots, with the others between them. NaN for those that the training rows are to give."""

    def labels(self, full: bool) -> list[str]:
        count = len(self.knots) - 2 + (1 if self.natural else self.degree)
        return [f"{self.name}{place + 1}" for place in range(count)] if count > 1 else [self.name]

    def _values(self, rows: Rows) -> list[np.ndarray]:
        return [values_of(self.name, self.steps, rows.numbers)]

    def learned(self, scan: Scan) -> "Knotted":
        x, knots = np.concatenate(scan(self._values)), self.knots.copy()
        if np.isnan(knots[0]):
            # A fold's rows may stop short of a knot that was given.
            knots[[0, -1]] = np.fmin.reduce(knots, initial=x.min()), np.fmax.reduce(knots, initial=x.max())
        low, high, inner = knots[0], knots[-1], knots[1:-1]
        if not len(inside := x[(x >= low) & (x <= high)]) or low == high:
            raise InputError(f"{self.name} needs values that vary between its boundary knots. Take it out.")
        if np.isnan(inner).any():
            inner[:] = np.quantile(inside, np.arange(1, len(inner) + 1) / (len(inner) + 1))
        # A knot on a boundary would leave a basis function that is 0 everywhere, so it is moved a little way in.
        above, below = knots[knots > low].min(), knots[knots < high].max()
        inner[inner == low], inner[inner == high] = low + (above - low) / 8, high - (high - below) / 8
        return replace(self, knots=knots)

    @cached_property
    def _basis(self) -> Any:
        from scipy.interpolate import BSpline

        sequence = np.pad(self.knots, self.degree, "edge")
        weights = np.eye(len(sequence) - self.degree - 1)[:, 1:]  # the intercept stands in for the first
        if self.natural:
            bends = BSpline(sequence, weights, self.degree)(self.knots[[0, -1]], nu=2)
            weights = weights @ np.linalg.qr(bends.T, mode="complete").Q[:, 2:]
        return BSpline(sequence, weights, self.degree)

    def columns(self, rows: Rows, full: bool) -> np.ndarray:
        (x,) = self._values(rows)
        if not self.natural:
            return self._basis(x).T
        held = np.clip(x, self.knots[0], self.knots[-1])
        return self._basis(held).T + (x - held) * self._basis(held, nu=1).T
