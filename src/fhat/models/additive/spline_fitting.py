"""Fitting a spline model: penalised likelihood, with each term's penalties found along the way.

The knots and the pairs are found on at most DRAWN of the training rows. The sums over all of them then settle
the penalties and the coefficients, in one pass for a number and a few for classes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fhat.design.draw import draw
from fhat.design.knots import Knots
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.models.additive import spline_pairs
from fhat.models.additive.spline_terms import *
from fhat.numerics import evidence
from fhat.numerics.evidence import Ridge
from fhat.numerics.hats import Hats

DRAWN = 30_000
START = {CONSTANT: 1e9, LINE: 0.3, BEND: 0.05, WIGGLE: 0.01, LEVELS: 0.2, GAP: 0.05, PAIR: 0.05}
UPDATES = 4
NEWTON = 4
PUPDATES = 3
PNEWTON = 2
ROUNDS = 2
PER = 6
BAR = 0.5
PAIRKNOTS = 8
WAVES = 16
KNOTS = 32
DROP = 0.15
CSTART = 4.0
SHARE = 2


@dataclass(frozen=True, eq=False)
class Outcome:
    """The target as the fit meets it: a standardised number, or contrasts among the classes that occur."""

    centre: float
    scale: float
    seen: np.ndarray
    contrasts: np.ndarray
    """(classes that occur, outputs), orthonormal, so that no class is special. (1, 1) for a number."""
    classify: bool

    @staticmethod
    def of(train: Sample, rows: Rows) -> "Outcome":
        summary = summary_of(train)
        seen = np.flatnonzero(summary.counts)
        if not train.layout.classes:
            return Outcome(summary.target_mean, rows.target.std() or 1.0, seen, np.ones((1, 1)), False)
        contrasts = np.linalg.qr(np.eye(len(seen)) - 1 / len(seen))[0][:, : max(len(seen) - 1, 1)]
        return Outcome(0.0, 1.0, seen, contrasts, True)

    def misses(self, fits: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Half the deviance, (outputs, rows) of residuals, and each row's weight.

        With more than two classes a row's curvature is a matrix, and the weight is its mean eigenvalue.
        """
        if not self.classify:
            misses = (target - self.centre) / self.scale - fits
            return float(misses[0] @ misses[0]) / 2, misses, np.ones(len(target))
        member = target == self.seen[:, None]
        scores = np.dot(self.contrasts, fits)
        scores -= scores.max(axis=0)
        chances = np.exp(scores)
        totals = chances.sum(axis=0)
        chances /= totals
        weights = np.maximum(1 - np.einsum("kr,kr->r", chances, chances), 1e-6) / len(fits)
        loss = np.log(totals).sum() - np.vdot(scores, member)
        return float(loss), self.contrasts.T @ (member - chances), weights


def _sums(outcome: Outcome, heights: np.ndarray, curvature: bool, hats: Hats, target: np.ndarray) -> np.ndarray:
    loss, misses, weights = outcome.misses(hats.times(heights), target)
    sums = np.empty(3, object)  # an array of arrays, so that + merges each
    sums[0], sums[1], sums[2] = loss, hats.sums(misses), hats.half_cross(weights) if curvature else 0.0
    return sums


def _on_rows(terms: tuple[Term, ...], function: Callable[[Hats, np.ndarray], Any], rows: Rows) -> Any:
    return function(hats_of(terms, rows), rows.target)


@dataclass(eq=False)
class Fit:
    outcome: Outcome
    basis: Basis
    rows: int
    scan: Callable[[Callable[[Hats, np.ndarray], Any]], Any]
    coefficients: np.ndarray
    """(outputs, coefficients)."""
    sizes: np.ndarray
    """Each group's variance, in units of the noise."""
    cross: np.ndarray = None
    ridge: Ridge = None
    noise: float = 1.0

    def measure(self, coefficients: np.ndarray, curvature: bool = False) -> tuple[float, np.ndarray]:
        """Half the deviance, and its downhill slope."""
        loss, slope, half = self.scan(partial(_sums, self.outcome, self.basis.heights(coefficients), curvature))
        if curvature:
            self.cross = self.basis.cross(half)
        return loss, self.basis.sums(slope)

    def improve(self, updates: int, prune: bool = False) -> None:
        """One Newton step, which is exact for a number, with this many updates of the penalties before it."""
        start, basis = self.coefficients, self.basis
        loss, slope = self.measure(start, curvature=True)
        right = start @ self.cross + slope
        for update in range(updates + 1):
            self.ridge = ridge = Ridge.of(self.cross, self.sizes @ basis.shapes)
            found = ridge.solve(right)
            if not self.outcome.classify:
                step = (found - start)[0]
                squares = max(2 * loss - 2 * slope[0] @ step + step @ self.cross @ step, 1e-10 * self.rows)
                self.noise = squares / max(self.rows - ridge.df.sum(), 0.5)
            if update < updates:
                squares = np.mean(found**2, axis=0) / self.noise
                self.sizes = evidence.updated(self.sizes, basis.shapes, basis.kinds, ridge, squares)
            if prune and update == updates - 1:
                df = np.add.reduceat(ridge.spread(ridge.df, basis.width), [own.start for _, _, own in basis.parts])
                self.sizes[(df < DROP)[basis.owners]] = 0.0
        self.coefficients = self._descend(loss, slope) if self.outcome.classify else found

    def _descend(self, loss: float, slope: np.ndarray) -> np.ndarray:
        """Limited-memory BFGS from the ridge's curvature, halving any step that does not go downhill."""
        ridge, point = self.ridge, self.coefficients
        penalties = ridge.spread(ridge.penalties, self.basis.width)
        if (point * (penalties == 0)).any():
            slope = slope + (point * (penalties == 0)) @ self.cross
            point = point * (penalties > 0)
            loss += 1e-3 * loss
        loss, slope = loss + np.sum(penalties * point**2) / 2, slope - penalties * point
        history: list[tuple[np.ndarray, np.ndarray, float]] = []
        for _ in range(1 if len(point) == 1 else 4):
            step, amounts = slope, []
            for moved, turned, product in reversed(history):
                amounts.append(np.vdot(moved, step) / product)
                step = step - amounts[-1] * turned
            step = ridge.solve(step)
            for (moved, turned, product), amount in zip(history, reversed(amounts), strict=True):
                step = step + (amount - np.vdot(turned, step) / product) * moved
            for _ in range(8):
                trial = point + step
                new_loss, new_slope = self.measure(trial)
                new_loss += np.sum(penalties * trial**2) / 2
                if new_loss <= loss + 1e-9 * self.rows:
                    break
                step = step / 2
            else:
                break
            new_slope -= penalties * trial
            if (product := float(np.vdot(step, slope - new_slope))) > 1e-9:
                history.append((step, slope - new_slope, product))
            point, loss, slope = trial, new_loss, new_slope
        return point

    def settle(self, steps: int, updates: int, prune=False) -> None:
        if not self.outcome.classify:
            return self.improve(updates, prune)
        for step in range(steps):
            self.improve(-(-updates // steps) if step or self.coefficients[:, 1:].any() else 0, prune and step == steps - 1)


def _starting(blocks, scale=1.0) -> np.ndarray:
    return np.array([START[kind] for block in blocks for kind in block.kinds]) * scale


def fitted(train: Sample, pairs: int | None, seed: int) -> Fit:
    summary, layout = summary_of(train), train.layout
    rows = draw(train, DRAWN, seed)
    outcome = Outcome.of(train, rows)
    varied = np.flatnonzero(summary.high - summary.low > summary.rounding)
    most = int(np.clip(min(train.size**0.5, 1500 / max(len(varied), 1)), 3, KNOTS))
    ordered = np.sort(rows.numbers, axis=1)
    knots = {int(c): Knots.of(ordered[c], summary.low[c], summary.high[c], most) for c in varied}
    count = int(min(WAVES, most * 0.6, 400 / max(len(varied), 1)))
    terms = [INTERCEPT.term, *(Term((Axis(c, own.values),)) for c, own in knots.items())]
    shares = {layout.numbers + c: np.append(own.sum(axis=0), 0) / train.size for c, own in enumerate(summary.levels)}
    terms += [Term((Axis(c, np.arange(len(own) - 1.0)),)) for c, own in shares.items() if np.count_nonzero(own) > 1]
    hats = hats_of(terms, rows)
    masses = np.split(hats.sums(np.full((1, len(rows)), 1 / len(rows)))[0], slot_starts(terms)[1:-1])
    gappy = summary.spread.counts.sum(axis=0) < train.size
    blocks = [INTERCEPT]
    for term, mass in zip(terms[1:], masses[1:], strict=True):
        c = term.axes[0].column
        blocks.append(curve(term, knots[c], mass, count, gappy[c]) if c in knots else levels(term, shares[c]))
    basis = Basis(tuple(blocks))
    coefficients = np.zeros((outcome.contrasts.shape[1], basis.width))
    if outcome.classify:
        coefficients[:, 0] = np.log(summary.counts[outcome.seen]) @ outcome.contrasts
    scale = (CSTART if outcome.classify else 1.0) * min(1, 10 / len(blocks))
    fit = Fit(outcome, basis, len(rows), lambda f: f(hats, rows.target), coefficients, _starting(blocks, scale))
    fit.settle(NEWTON, UPDATES, True)
    mains = [b for b in blocks[1:] if b.term.axes[0].column in knots or b.term.size <= spline_pairs.MOST_LEVELS + 1]
    taken: set = set()
    coarse = {c: own.thinned(min(PAIRKNOTS, most // 3 + 1)) for c, own in knots.items()}
    axes = {b.term.axes[0].column: b.term.axes[0] for b in mains} | {c: Axis(c, own.values) for c, own in coarse.items()}
    for _ in range(ROUNDS if pairs != 0 and len(mains) > 1 else 0):
        _, misses, weights = outcome.misses(hats.times(fit.basis.heights(fit.coefficients)), rows.target)
        new, used = [], {}
        for score, a, b in spline_pairs.ranked_pairs(mains, rows, misses / fit.noise**0.5, weights):
            if score < BAR + np.log(len(mains)) or len(new) == PER:
                break
            if (a, b) not in taken and used.get(a, 0) + used.get(b, 0) <= SHARE:
                taken.add((a, b)); used[a] = used.get(a, 0) + 1; used[b] = used.get(b, 0) + 1
                new.append(Term((axes[a], axes[b])))
        if not new:
            break
        hats = hats_of([*fit.basis.terms, *new], rows)
        mass = hats.sums(np.full((1, len(rows)), 1 / len(rows)))[0, slot_starts(fit.basis.terms)[-1] :]
        more = [
            surface(term, own, [coarse.get(axis.column) for axis in term.axes])
            for term, own in zip(new, np.split(mass, slot_starts(new)[1:-1]), strict=True)
        ]
        basis = Basis((*fit.basis.blocks, *more))
        coefficients = np.pad(fit.coefficients, ((0, 0), (0, basis.width - fit.basis.width)))
        fit = replace(fit, basis=basis, coefficients=coefficients, sizes=np.append(fit.sizes, _starting(more)))
        fit.settle(PNEWTON, PUPDATES, True)
    return fit
