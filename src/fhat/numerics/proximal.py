"""Minimise -log-likelihood + sum_j l1_j |b_j| + sum_j l2_j b_j^2 / 2 for classes, at several penalties side by side.

Each step replaces the log-likelihood by a quadratic, and solves that lasso exactly. Between Hessians, which are
dear, the quadratic learns from each step by the BFGS update.
"""

from dataclasses import dataclass

import numpy as np

from fhat.numerics.active_set import minima
from fhat.numerics.multinomial import Multinomial

MOST_STEPS = 300
TOLERANCE = 2e-8


@dataclass(frozen=True, eq=False)
class EveryClass:
    """The likelihood with an equation for every class, so that the penalty treats them alike. Two need only one."""

    problem: Multinomial

    @property
    def equations(self) -> int:
        return 1 if len(self.problem.counts) == 2 else len(self.problem.counts)

    def _against_first(self, points: np.ndarray) -> np.ndarray:
        columns = self.problem.shape[1]
        return (
            points
            if self.equations == 1
            else points[:, columns:] - np.tile(points[:, :columns], self.equations - 1)
        )

    def _with_first(self, array: np.ndarray) -> np.ndarray:
        """Along the last axis. The derivatives of all classes add up to 0."""
        if self.equations == 1:
            return array
        others = array.reshape(*array.shape[:-1], *self.problem.shape).sum(axis=-2)
        return np.concatenate([-others, array], axis=-1)

    def slope(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        value, gradient = self.problem.slope(self._against_first(points), np.arange(len(points)))
        return value, self._with_first(gradient)

    def hessian(self, points: np.ndarray) -> np.ndarray:
        hessian = self.problem.hessian(self._against_first(points), np.arange(len(points)))
        return self._with_first(self._with_first(hessian).transpose(0, 2, 1))


def minimise(
    likelihood: EveryClass, l1: np.ndarray, l2: np.ndarray, start: np.ndarray, hessians: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The minima (penalties, unknowns), and the last Hessians. `hessians`, if known, are from nearby."""
    points, which, rounding = start.copy(), np.arange(len(start)), likelihood.problem.rounding
    values, gradients = likelihood.slope(points)
    hessians = likelihood.hessian(points) if hessians is None else hessians.copy()
    spent = 0

    def penalty(at: np.ndarray) -> np.ndarray:
        return np.vecdot(l1[which], np.abs(at)) + np.vecdot(l2[which], at * at) / 2

    for _ in range(MOST_STEPS):
        here, gradient, hessian = points[which], gradients[which], hessians[which]
        there = minima(hessian, np.vecdot(hessian, here[:, None]) - gradient, l1[which], l2[which], here)
        step, before = there - here, values[which] + penalty(here)
        # The step's effect on the scores, which is blind to directions in which the likelihood is flat.
        curved = np.vecdot(hessian, step[:, None])
        going = np.vecdot(step, curved) > TOLERANCE**2 * likelihood.problem.counts.sum()
        points[which] = there
        if not going.any():
            break
        which, here, step, gradient, hessian, before = (
            own[going] for own in (which, here, step, gradient, hessian, before)
        )
        value, new = likelihood.slope(here + step)
        for _ in range(30):
            if not (long := ~(value + penalty(here + step) <= before + rounding)).any():
                break
            step[long] *= 0.3
            value[long], new[long] = likelihood.slope(here[long] + step[long])
        points[which], values[which], gradients[which] = here + step, value, new
        if (spent := spent + 1) >= min(likelihood.problem.hessian_price, 8):
            hessians[which], spent = likelihood.hessian(here + step), 0
            continue
        change, curved = new - gradient, np.vecdot(hessian, step[:, None])
        met, expected = np.vecdot(change, step), np.vecdot(curved, step)
        usable = (met > 1e-3 * expected) & (expected > 0)
        change *= np.sqrt(usable / np.maximum(met, 1e-300))[:, None]
        curved *= np.sqrt(usable / np.maximum(expected, 1e-300))[:, None]
        hessian += np.stack([change, curved], axis=2) @ np.stack([change, -curved], axis=1)
        hessians[which] = hessian
    return points, hessians
