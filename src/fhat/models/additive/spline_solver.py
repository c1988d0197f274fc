"""Penalised likelihood for a spline model's coefficients, with each group's penalty found along the way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fhat.models.additive.spline_terms import Basis
from fhat.numerics.hats import Hats
from fhat.numerics.softmax import softmax
from fhat.numerics.solvers import evidence
from fhat.numerics.solvers.evidence import Ridge

Scan = Callable[[Callable[[Hats, np.ndarray], Any]], Any]
"""One pass: a function of some rows' hats and targets, summed over all of the rows."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """The target as the fit meets it: a standardised number, or contrasts among the classes that occur."""

    classify: bool
    seen: np.ndarray
    contrasts: np.ndarray
    """(classes that occur, outputs), orthonormal, so that no class is special. (1, 1) for a number."""
    centre: float = 0.0
    scale: float = 1.0

    def misses(self, fits: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Half the deviance, (outputs, rows) of residuals, and each row's weight.

        With more than two classes a row's curvature is a matrix. The weight is then its mean eigenvalue, so that
        one factorisation serves all of the classes.
        """
        if not self.classify:
            misses = (target - self.centre) / self.scale - fits
            return float(misses[0] @ misses[0]) / 2, misses, np.ones(len(target))
        member = (target == self.seen[:, None]).astype(np.float64)
        chances = np.dot(self.contrasts, fits)
        own = np.vdot(chances, member)
        loss = softmax(chances[:, None])[0] - own
        weights = np.maximum(1 - np.einsum("kr,kr->r", chances, chances), 1e-6) / len(fits)
        member -= chances
        return float(loss), np.dot(self.contrasts.T, member), weights


def _by_rows(basis: Basis, hats: Hats, weights: np.ndarray) -> np.ndarray:
    """The coefficients' cross-products. With far fewer rows than slots, this is quicker than going by the slots'."""
    columns = basis.sums(hats.dense()) * np.sqrt(weights)[:, None]
    return columns.T @ columns


def _sums(
    outcome: Outcome,
    heights: np.ndarray,
    cross: Callable[[Hats, np.ndarray], Any] | None,
    hats: Hats,
    target: np.ndarray,
) -> np.ndarray:
    loss, misses, weights = outcome.misses(hats.times(heights), target)
    sums = np.empty(3, object)  # an array of arrays, so that + merges each
    sums[0], sums[1], sums[2] = loss, hats.sums(misses), cross(hats, weights) if cross else 0.0
    return sums


@dataclass(frozen=True, eq=False)
class Solution:
    coefficients: np.ndarray
    """(outputs, coefficients)."""
    sizes: np.ndarray
    """Each group's variance, in units of the noise."""
    cross: np.ndarray
    ridge: Ridge
    noise: float
    """The variance of a standardised number around the fit. 1 for classes."""


@dataclass(frozen=True, eq=False)
class Solver:
    outcome: Outcome
    basis: Basis
    rows: int
    scan: Scan

    def solve(self, start: np.ndarray, sizes: np.ndarray, steps: int, updates: int) -> Solution:
        """Least squares needs one step. Classes take `steps`, among which the penalties' updates are shared."""
        steps = steps if self.outcome.classify else 1
        for step in range(steps):
            # At the very start the classes' weights say nothing yet of how well they can be told apart.
            ready = steps == 1 or start[:, 1:].any()
            found = self._step(start, sizes, -(-updates // steps) if ready else 0, step == steps - 1)
            start, sizes = found.coefficients, found.sizes
        return found

    def _measure(self, point: np.ndarray, curvature: bool = False) -> tuple[float, np.ndarray, np.ndarray]:
        """Half the deviance, its downhill slope, and if asked the coefficients' cross-products."""
        basis, heights = self.basis, self.basis.heights(point)
        short = 2 * self.rows < heights.shape[-1]
        crossed = (partial(_by_rows, basis) if short else Hats.half_cross) if curvature else None
        loss, slope, cross = self.scan(partial(_sums, self.outcome, heights, crossed))
        return loss, basis.sums(slope), basis.cross(cross) if curvature and not short else cross

    def _step(self, start: np.ndarray, sizes: np.ndarray, updates: int, last: bool) -> Solution:
        basis, noise, spent = self.basis, 1.0, 0.0
        loss, slope, cross = self._measure(start, curvature=True)
        right = start @ cross + slope
        # Only the last step factors again after its last update. The others leave that to the next step.
        for left in range(updates, -1 if last or not updates else 0, -1):
            ridge = Ridge.of(cross, sizes @ basis.shapes)
            if self.outcome.classify and not left:
                break
            found = ridge.solve(right)
            if not self.outcome.classify:
                step = (found - start)[0]
                squares = max(2 * loss - 2 * slope[0] @ step + step @ cross @ step, 1e-8 * self.rows)
                # The last update hardly changes the degrees of freedom, which take an inverse.
                spent = ridge.df.sum() if left else spent
                noise = squares / max(self.rows - spent, 0.5)
            if left:
                free, strengths = sizes[0], (found * found).sum(axis=0) / (len(found) * noise)
                sizes = evidence.updated(sizes, basis.shapes, ridge, strengths)
                sizes[0] = free  # the intercept stays free
            if left == 1 and last:
                sizes = sizes * self._useful(found, cross, ridge, noise)[basis.owners]
        if self.outcome.classify:
            found = self._descend(start, ridge, loss, slope, 1 if len(start) == 1 else 4 if last else 2)
        return Solution(found, sizes, cross, ridge, noise)

    def _useful(self, found: np.ndarray, cross: np.ndarray, ridge: Ridge, noise: float) -> np.ndarray:
        """Which terms to keep: those that make the data likelier, with the other terms left as they are.

        The more rows there are, the less a faint term can be worth to a prediction, so the higher the bar.
        """
        kept = ridge.kept
        gain = self.basis.by_block(kept, ridge.penalties * np.sum(found[:, kept] ** 2, axis=0))
        gain += [np.vdot(found[:, own] @ cross[own, own], found[:, own]) for _, _, own in self.basis.parts]
        price = self.basis.by_block(kept, np.log1p(np.diagonal(cross)[kept] / ridge.penalties))
        # The price overstates what a term adds when other terms overlap it, so it is not charged in full.
        useful = gain / noise - 0.8 * len(found) * price > min(self.rows / 2000, 6.0)
        useful[0] = True
        return useful

    def _descend(
        self, start: np.ndarray, ridge: Ridge, loss: float, slope: np.ndarray, moves: int
    ) -> np.ndarray:
        """Newton's step for two classes, and a few of limited-memory BFGS for more. Each is halved until it helps."""
        penalties = np.zeros(self.basis.width)
        penalties[ridge.kept] = ridge.penalties
        point = start * (penalties > 0)
        if (point != start).any():
            loss, slope, _ = self._measure(point)
        pull = penalties * point
        loss, slope = loss + np.vdot(pull, point) / 2, slope - pull
        history: list[tuple[np.ndarray, np.ndarray, float]] = []
        for _ in range(moves):
            step = _direction(ridge, slope, history)
            for _ in range(8):
                trial = point + step
                new_loss, new_slope, _ = self._measure(trial)
                new_loss += np.vdot(pull := penalties * trial, trial) / 2
                if new_loss <= loss + 1e-9 * self.rows:
                    break
                step = step / 2
            else:
                break
            new_slope -= pull
            if (product := float(np.vdot(step, slope - new_slope))) > 1e-9:
                history.append((step, slope - new_slope, product))
            point, loss, slope = trial, new_loss, new_slope
        return point


def _direction(
    ridge: Ridge, slope: np.ndarray, history: list[tuple[np.ndarray, np.ndarray, float]]
) -> np.ndarray:
    """The ridge's step, corrected by how the slope turned over each earlier step."""
    if not history:
        return ridge.solve(slope)
    moved, turned, product = history[-1]
    amount = np.vdot(moved, slope) / product
    step = _direction(ridge, slope - amount * turned, history[:-1])
    return step + (amount - np.vdot(turned, step) / product) * moved
