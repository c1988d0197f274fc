"""R's `bs` and `ns`: B-splines with knots at quantiles, and natural splines, which are straight beyond their ends."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fhat.design.formula.arithmetic import Steps
from fhat.design.formula.variables import Number, Variable, values_of
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.errors import InputError


def _ranks_between(low: float, high: float, rows: Rows) -> np.ndarray:
    return np.array([np.count_nonzero(rows.numbers < low), np.count_nonzero(rows.numbers <= high)])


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

    def learned(self, sample: Sample) -> "Knotted":
        alone, knots = Number(self.name, self.steps).by_itself(sample), self.knots.copy()
        if np.isnan(knots[0]):
            # A fold's rows may stop short of a knot that was given.
            seen = summary_of(alone)
            knots[[0, -1]] = np.nanmin([*knots, *seen.low]), np.nanmax([*knots, *seen.high])
        low, high, inner = knots[0], knots[-1], knots[1:-1]
        first, stop = alone.scan(partial(_ranks_between, low, high))
        if first == stop or low == high:
            raise InputError(f"{self.name} needs values that vary between its boundary knots. Take it out.")
        if np.isnan(inner).any():
            places = np.linspace(first, stop - 1, len(knots))[1:-1]
            ranks = np.unique([np.floor(places), np.ceil(places)]).astype(np.int64)
            inner[:] = np.interp(places, ranks, alone.ranked(ranks, np.zeros(1))[0])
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
        x = values_of(self.name, self.steps, rows.numbers)
        if not self.natural:
            return self._basis(x).T
        held = np.clip(x, self.knots[0], self.knots[-1])
        return self._basis(held).T + (x - held) * self._basis(held, nu=1).T
