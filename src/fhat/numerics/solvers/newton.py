"""Minimise several smooth convex functions side by side, so that one pass over the rows serves them all.

Each step is limited-memory BFGS on top of the last Hessian. A new Hessian is bought once the steps since the
last one have cost as much as it does: small problems get Newton's method, and large ones mostly gradients.
"""

from functools import partial
from typing import Protocol

import numpy as np

MEMORY = 12
MOST_STEPS = 3000
MOST_IDLE = 6
FAST = 0.05
"""While each step is under this share of the last, a new Hessian would gain little."""
TOLERANCE = 1e-9
FOLD_TOLERANCE = 1e-7
"""Enough for a fold's slopes, since the loss is nearly flat around them."""
ROUGH = 5e-4
"""The tolerance for a fold of a quick comparison. Its loss is then right to far less than its standard error."""


class Problem(Protocol):
    """`points` is (functions, unknowns), for the functions numbered in `which`."""

    rounding: float
    """A change in a function's value that rounding alone could cause."""
    hessian_price: float
    """What a Hessian costs, in gradients."""

    def slope(self, points: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values and gradients."""

    def hessian(self, points: np.ndarray, which: np.ndarray) -> np.ndarray: ...

    def rough_solve(self, vectors: np.ndarray, which: np.ndarray) -> np.ndarray:
        """A cheap stand-in for solving with the Hessian."""


_dot = partial(np.vecdot, keepdims=True)


def _direction(
    problem: Problem,
    gradient: np.ndarray,
    which: np.ndarray,
    inverses: np.ndarray | None,
    history: list[tuple[np.ndarray, ...]],
) -> np.ndarray:
    """The two-loop recursion. History holds moves, changes of gradient, and 1 / their product."""
    vector, shares = -gradient, []
    for move, change, scale in reversed(history):
        shares.append(scale * _dot(move, vector))
        vector = vector - shares[-1] * change
    if inverses is not None:
        vector = (inverses @ vector[:, :, None])[:, :, 0]
    else:
        vector = problem.rough_solve(vector, which)
        if history:  # the stand-in has the right shape at best; the last move gives it a size
            _, change, scale = history[-1]
            size = scale * _dot(change, problem.rough_solve(change, which))
            vector = vector / np.where(size > 0, size, 1.0)
    for move, change, scale in history:
        vector = vector + (shares.pop() - scale * _dot(change, vector)) * move
    return vector


def minimise(
    problem: Problem, start: np.ndarray, inverses: np.ndarray | None = None, tolerance: float = TOLERANCE
) -> np.ndarray:
    """The minimum of each function, from `start` and, if known, inverse Hessians from nearby."""
    found, which, points = start.copy(), np.arange(len(start)), start
    value, gradient = problem.slope(points, which)
    history: list[tuple[np.ndarray, ...]] = []
    last, idle = np.zeros((2, len(start)))
    spent = 0.0
    for _ in range(MOST_STEPS):
        if spent >= problem.hessian_price:
            inverses, history, spent = np.linalg.inv(problem.hessian(points, which)), [], 0.0
        step = _direction(problem, gradient, which, inverses, history)
        size = np.abs(step).max(axis=1) / np.abs(points).max(axis=1, initial=1.0)
        # Along a nearly flat direction, rounding in the gradient keeps the steps from shrinking.
        fall = np.vecdot(gradient, step)
        idle = (idle + 1) * (fall > -problem.rounding)
        # Steps that shrink leave an error of about the next one, which is taken as 3 size^2 / last.
        small = np.minimum(np.maximum(np.sqrt(last * (tolerance / 3)), tolerance), 1e3 * tolerance)
        going = (size > small) & (idle < MOST_IDLE)
        if (left := np.count_nonzero(going)) < len(going):
            found[which] = points + step
            if not left:
                return found
            which, points, value, gradient, step, fall, size, last, idle = (
                array[going] for array in (which, points, value, gradient, step, fall, size, last, idle)
            )
            history = [tuple(array[going] for array in entry) for entry in history]
            inverses = None if inverses is None else inverses[going]
        points, value, new_gradient = _descend(problem, points, which, value, fall, step)
        spent += bool(np.count_nonzero(size >= FAST * last))
        if spent < problem.hessian_price:  # otherwise the next Hessian replaces the history
            curvature = _dot(step, change := new_gradient - gradient)
            scale = (curvature > 0) / np.maximum(curvature, 1e-300)
            history = [*history[1 - MEMORY :], (step, change, scale)]
        gradient, last = new_gradient, size
    found[which] = points
    return found


def _descend(
    problem: Problem,
    start: np.ndarray,
    which: np.ndarray,
    value: np.ndarray,
    fall: np.ndarray,
    step: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shorten each step in place until its function falls, by some of what the gradient says that it would `fall`.

    Returns the points reached, and the values and gradients there.
    """
    reached, gradient = problem.slope(points := start + step, which)
    for _ in range(40):
        if (fell := reached <= value + (1e-4 * fall + problem.rounding)).all():
            break
        long = ~fell
        step[long] *= 0.3
        fall[long] *= 0.3
        points = start + step
        reached[long], gradient[long] = problem.slope(points[long], which[long])
    return points, reached, gradient
