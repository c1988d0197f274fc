"""Choosing a spline model's terms and solving for them.

The knots and the pairs are found on at most DRAWN of the training rows. The sums over all of them then settle
the penalties and the coefficients, in one pass for a number and a few for classes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from fhat.design.draw import draw
from fhat.design.knots import Knots, knots_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.models.additive.spline_pairs import Search
from fhat.models.additive.spline_solver import Outcome, Solution, Solver
from fhat.models.additive.spline_terms import (
    INTERCEPT,
    Axis,
    Basis,
    Block,
    Term,
    curve,
    hats_of,
    levels,
    slot_starts,
    surface,
)
from fhat.numerics.hats import Hats

DRAWN = 30_000
MOST_PAIRS = 12
"""The default for the option `pairs`."""
PAIRS_A_ROUND = 6
PAIR_KNOTS = 8


@dataclass(frozen=True, eq=False)
class Fit:
    outcome: Outcome
    basis: Basis
    solution: Solution


def curve_size(rows: int, layout: Layout) -> tuple[int, int]:
    """The most knots and cosines that a curve gets: fewer on a short table, and on a wide one.

    A row's class says much less about a curve than a number does, so classes need more rows for the same detail.
    """
    numbers, detail = layout.numbers, min(rows**0.5, max(rows**0.5 / 4, 12) if layout.classes else np.inf)
    knots = int(max(min(detail, 1500 / max(numbers, 1), 32), 3))
    return knots, int(min(18, 0.6 * knots, 360 / max(numbers, 1)))


@cache
def _contrasts(classes: int) -> np.ndarray:
    return np.linalg.qr(np.eye(classes) - 1 / classes)[0][:, :-1] if classes > 1 else np.zeros((1, 1))


def _outcome(train: Sample, rows: Rows) -> Outcome:
    summary = summary_of(train)
    seen = np.flatnonzero(summary.counts)
    if not train.layout.classes:
        return Outcome(False, seen, np.ones((1, 1)), summary.target_mean, float(rows.target.std()) or 1.0)
    return Outcome(True, seen, _contrasts(len(seen)))


def _masses(hats: Hats, terms: Sequence[Term], rows: int) -> list[np.ndarray]:
    mass = hats.sums(np.full((1, rows), 1 / rows))[0]
    return [mass[start:stop] for start, stop in pairwise(slot_starts(terms).tolist())]


def _own_effects(train: Sample, rows: Rows, knots: Mapping[int, Knots], cosines: int) -> tuple[Basis, Hats]:
    summary = summary_of(train)
    blocks = [
        levels(
            Term((Axis(column, np.arange(counts.shape[1] * 1.0)),)),
            np.append(counts.sum(axis=0), 0) / train.size,
        )
        for column, counts in enumerate(summary.levels, start=train.layout.numbers)
        if train.layout.widths[column - train.layout.numbers] and np.count_nonzero(counts.sum(axis=0)) > 1
    ]
    bent = [Term((Axis(column, own.values),)) for column, own in knots.items()]
    terms = [INTERCEPT.term, *bent, *(block.term for block in blocks)]
    hats, gappy = hats_of(terms, rows), summary.spread.counts.sum(axis=0) < train.size
    curves = [
        curve(term, knots[column], mass, cosines, gappy[column], len(rows))
        for column, term, mass in zip(knots, bent, _masses(hats, terms, len(rows))[1:], strict=False)
    ]
    return Basis((INTERCEPT, *curves, *blocks)), hats


def _starts(blocks: Sequence[Block]) -> np.ndarray:
    return np.concatenate([block.start for block in blocks])


def _on_drawn(outcome: Outcome, basis: Basis, hats: Hats, rows: Rows) -> Solver:
    return Solver(outcome, basis, len(rows), lambda function: function(hats, rows.target))


def _with_pairs(fit: Fit, hats: Hats, rows: Rows, knots: Mapping[int, Knots], most: int, detail: int) -> Fit:
    """A few pairs a round, so that each round looks at what the earlier ones have left."""
    outcome, basis, solution = fit.outcome, fit.basis, fit.solution
    search = Search(basis.blocks[1:], np.bincount(basis.owners, solution.sizes)[1:], knots, rows)
    coarse = {column: own.thinned(detail) for column, own in knots.items()}
    axes = {axis.column: axis for axis in search.axes}
    axes |= {column: Axis(column, own.values) for column, own in coarse.items()}
    for done in range(0, most, PAIRS_A_ROUND):
        _, misses, weights = outcome.misses(hats.times(basis.heights(solution.coefficients)), rows.target)
        taken = {term.inputs for term in basis.terms}
        pairs = search.best(misses / solution.noise**0.5, weights, min(PAIRS_A_ROUND, most - done), taken)
        if not pairs:
            break
        new = [Term((axes[first], axes[second])) for first, second in pairs]
        hats = hats_of(terms := [*basis.terms, *new], rows)
        blocks = [
            surface(term, mass, [coarse.get(column) for column in term.inputs])
            for term, mass in zip(new, _masses(hats, terms, len(rows))[-len(new) :], strict=True)
        ]
        basis = Basis((*basis.blocks, *blocks))
        start = np.pad(solution.coefficients, ((0, 0), (0, basis.width - len(solution.cross))))
        sizes = np.append(solution.sizes, _starts(blocks))
        solution = _on_drawn(outcome, basis, hats, rows).solve(start, sizes, steps=2, updates=1)
    return Fit(outcome, basis, solution)


def _on_rows(terms: Sequence[Term], function: Callable[[Hats, np.ndarray], Any], rows: Rows) -> Any:
    return function(hats_of(terms, rows), rows.target)


def _on_all_rows(fit: Fit, train: Sample) -> Fit:
    basis, before = fit.basis, fit.solution
    solver = Solver(
        fit.outcome, basis, train.size, lambda function: train.scan(partial(_on_rows, basis.terms, function))
    )
    # An effect that was too faint to see in the drawn rows gets another chance.
    sizes = np.maximum(before.sizes, 20 / train.size)
    return Fit(fit.outcome, basis, solver.solve(before.coefficients, sizes, steps=1, updates=3))


def fitted(train: Sample, pairs: int | None, seed: int) -> Fit:
    rows, summary = draw(train, DRAWN, seed), summary_of(train)
    outcome, (most, cosines) = _outcome(train, rows), curve_size(train.size, train.layout)
    knots = knots_of(summary, rows, most)
    basis, hats = _own_effects(train, rows, knots, cosines)
    start, sizes = np.zeros((outcome.contrasts.shape[1], basis.width)), _starts(basis.blocks)
    sizes[1:] *= min(1.0, 10 / len(basis.blocks))
    if outcome.classify:
        start[:, 0] = np.log(summary.counts[outcome.seen]) @ outcome.contrasts
        sizes[1:] *= 4  # scores for classes vary more than a number does around its fit
    # A few updates predict as well as many: the starting sizes keep the terms alike where the rows say little.
    fit = Fit(outcome, basis, _on_drawn(outcome, basis, hats, rows).solve(start, sizes, steps=3, updates=2))
    if pairs != 0:
        detail = min(PAIR_KNOTS, curve_size(train.size, replace(train.layout, classes=0))[0] // 3 + 1)
        fit = _with_pairs(fit, hats, rows, knots, pairs or MOST_PAIRS, detail)
    return fit if train.size <= DRAWN else _on_all_rows(fit, train)
