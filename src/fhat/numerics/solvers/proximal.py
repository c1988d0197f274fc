"""Minimise -log-likelihood + sum_j l1_j |b_j| + sum_j l2_j b_j^2 / 2 for classes, at several penalties side by side.

Each step replaces the log-likelihood by a quadratic, and solves that lasso exactly. Between Hessians, which are
dear, the quadratic learns from each step by the BFGS update.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhat.numerics.solvers.active_set import minima
from fhat.numerics.solvers.multinomial import Multinomial

MOST_STEPS = 300
TOLERANCE = 2e-8


@dataclass(frozen=True, eq=False)
class EveryClass:
    """The likelihood with an equation for every class, so that the penalty treats them alike. Two need only one."""

    problem: Multinomial

    @cached_property
    def equations(self) -> int:
        return 1 if len(self.problem.counts) == 2 else len(self.problem.counts)

    def _against_first(self, points: np.ndarray) -> np.ndarray:
        if self.equations == 1:
            return points
        by_class = points.reshape(len(points), self.equations, -1)
        return (by_class[:, 1:] - by_class[:, :1]).reshape(len(points), -1)

    def _with_first(self, array: np.ndarray, axis: int) -> np.ndarray:
        """The derivatives of all classes add up to 0."""
        if self.equations == 1:
            return array
        by_class = array.reshape(*array.shape[:axis], self.equations - 1, -1, *array.shape[axis + 1 :])
        return np.concatenate([-by_class.sum(axis), array], axis)

    def hessian_price(self, penalties: int) -> float:
        """What a Hessian costs, in steps. A stale one is never kept for more than a few."""
        rows, unknowns = self.problem.counts.sum(), self.equations * self.problem.shape[1]
        step = 1e7 / penalties + rows * (4 * unknowns + 200 * self.equations) + 100 * unknowns**2
        return min((1.5e7 / penalties + rows * unknowns * (unknowns + 50)) / step, 8)

    def slope(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        value, gradient = self.problem.slope(self._against_first(points), np.arange(len(points)))
        return value, self._with_first(gradient, 1)

    def hessian(self, points: np.ndarray) -> np.ndarray:
        hessian = self.problem.hessian(self._against_first(points), np.arange(len(points)))
        return self._with_first(self._with_first(hessian, 1), 2)


def minimise(
    likelihood: EveryClass,
    l1: np.ndarray,
    l2: np.ndarray,
    start: np.ndarray,
    hessian: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """The minima, (penalties, unknowns). `hessian` is each one's from nearby, and is overwritten."""
    points, here, which = start.copy(), start, np.arange(len(start))
    rows, rounding = likelihood.problem.counts.sum(), likelihood.problem.rounding
    value, gradient = likelihood.slope(here)
    spent, price, last = 0, likelihood.hessian_price(len(start)), np.zeros(len(start))

    def penalty(at: np.ndarray) -> np.ndarray:
        return np.vecdot(l1[which], np.abs(at)) + np.vecdot(l2[which], at * at) / 2

    for _ in range(MOST_STEPS):
        points[which] = minima(
            hessian, np.vecdot(hessian, here[:, None]) - gradient, l1[which], l2[which], here
        )
        step = points[which] - here
        # The step's effect on the scores, which is blind to directions in which the likelihood is flat.
        size = np.sqrt(np.abs(np.vecdot(step, np.vecdot(hessian, step[:, None]))) / rows)
        # Steps that shrink by a steady factor leave an error of about the next one.
        left = size * np.where(size < 0.1 * last, size / np.maximum(last, 1e-300), 1.0)
        going, last = (left > tolerance) | (size > 1e3 * tolerance), size
        if not going.any():
            break
        before = value + penalty(here)
        if not going.all():
            which, here, step, gradient, hessian, before, last = (
                own[going] for own in (which, here, step, gradient, hessian, before, last)
            )
        value, new = likelihood.slope(here + step)
        for _ in range(30):
            if not (long := ~(value + penalty(here + step) <= before + rounding)).any():
                break
            step[long] *= 0.3
            value[long], new[long] = likelihood.slope(here[long] + step[long])
        here, change, gradient = here + step, new - gradient, new
        if (spent := spent + 1) >= price:
            hessian, spent = likelihood.hessian(here), 0
        else:
            _update(hessian, step, change)
    return points


def _update(hessian: np.ndarray, step: np.ndarray, change: np.ndarray) -> None:
    """BFGS: the least change that makes each Hessian agree with how the gradient changed over the step."""
    curved = np.vecdot(hessian, step[:, None])
    met, expected = np.vecdot(change, step), np.vecdot(curved, step)
    usable = (met > 1e-3 * expected) & (expected > 0)
    change = change * np.sqrt(usable / np.maximum(met, 1e-300))[:, None]
    curved *= np.sqrt(usable / np.maximum(expected, 1e-300))[:, None]
    hessian += np.array([change, curved]).transpose(1, 2, 0) @ np.array([change, -curved]).transpose(1, 0, 2)
