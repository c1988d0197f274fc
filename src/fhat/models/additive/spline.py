"""Smooth curves: f(x) = b0 + a curve for each number + an effect for each level + a few surfaces for pairs.

It minimises RSS or deviance + penalty * the sum of each term's own roughness penalty. The terms' own penalties
are found from the training rows, so penalty = 1 is the data's choice, and larger values smooth more. For classes,
f gives the scores of a softmax, and other penalties are reached by one Newton step from 1.

A curve is flat beyond the training range. Each term averages 0 over the training rows, and a new level adds 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.errors import InputError
from fhat.models.additive import spline_curves, spline_working
from fhat.models.additive.curves import MOST_TERMS, SEARCHED_TERMS
from fhat.models.additive.spline_fitting import DRAWN, Fit, curve_size, fitted
from fhat.models.additive.spline_terms import Term, hat_maker, slot_starts
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.family import Dial, Family, Ladder, Option, Shape
from fhat.models.protocol.path import Path, Prediction
from fhat.models.protocol.scores import predicted
from fhat.numerics.hats import Hats
from fhat.numerics.solvers.evidence import Ridge

MOST_NUMBERS = 300
"""A comparison skips this model with more numeric columns than this, since a curve then has no room to bend."""


@dataclass(frozen=True, eq=False)
class Splines(Path):
    terms_used: tuple[Term, ...]
    """The intercept, and then the terms that were not dropped."""
    heights: np.ndarray
    """(dial values, 1 or classes, slots): each term's effect at each of its knots or levels."""
    errors: np.ndarray
    """(dial values, slots): the heights' standard errors. Zeros in a fold, where nobody looks at them."""
    term_df: np.ndarray
    variances: np.ndarray
    """(dial values, terms): each term's degrees of freedom, and its variance over the training rows.
    Zeros in a fold."""
    counts: np.ndarray
    low: float
    high: float
    """The target's training range, within which a number's prediction is held."""

    @cached_property
    def slots(self) -> list[slice]:
        starts = slot_starts(self.terms_used).tolist()
        return list(map(slice, starts, starts[1:]))

    @cached_property
    def _hats(self) -> Callable[[Rows], Hats]:
        return hat_maker(self.terms_used)

    def predict(self, rows: Rows) -> Prediction:
        scores = self._hats(rows).times(self.heights.reshape(-1, self.heights.shape[2]))
        return predicted(scores.reshape(*self.heights.shape[:2], -1), self.counts, self.low, self.high)

    def averages(self, rows: Rows) -> np.ndarray:
        """The share of the rows at each slot. For classes the terms' sum is not the prediction."""
        if len(self.counts) > 1:
            return np.empty(0)
        return self._hats(rows).sums(np.full((1, len(rows)), 1 / len(rows)))[0]

    def contributor(self, averages: np.ndarray) -> Callable[[Rows], np.ndarray]:
        """Each input's Shapley value is a sum of the same terms, with other heights."""
        by_input: dict[int, np.ndarray] = {}
        for term, slots in zip(self.terms_used[1:], self.slots[1:], strict=True):
            heights, shares = (
                self.heights[0, 0, slots].reshape(term.shape),
                averages[slots].reshape(term.shape),
            )
            own = [heights - np.sum(heights * shares)]
            if len(term.axes) == 2:
                lead = (heights @ shares.sum(axis=0))[:, None] - shares.sum(axis=1) @ heights
                own = [(own[0] + lead) / 2, (own[0] - lead) / 2]
            for place, part in zip(term.inputs, own, strict=False):
                by_input.setdefault(place, np.zeros(len(averages)))[slots] += part.ravel()
        lines = np.array(list(by_input.values())).reshape(-1, len(averages))

        def contributions(rows: Rows) -> np.ndarray:
            found = np.zeros((len(rows.numbers) + len(rows.codes), len(rows)))
            found[list(by_input)] = self._hats(rows).times(lines)
            return found

        return contributions

    def check(self, layout: Layout) -> None:
        require(self.terms_used and not self.terms_used[0].axes, "terms")
        for term in self.terms_used[1:]:
            require(len(term.axes) in (1, 2), "terms")
            for axis in term.axes:
                (count,) = shaped("knots", axis.knots, None)
                require(0 <= axis.column < layout.numbers + len(layout.levels), "terms")
                require(count > 1 and np.abs(axis.knots).max() < 1e100, "knots")
                require(np.diff(axis.knots).min() > 1e-100, "knots")
                require(
                    axis.column < layout.numbers or count == layout.levels[axis.column - layout.numbers],
                    "levels",
                )
        shaped("heights", self.heights, 1, max(layout.classes, 1), self.slots[-1].stop)
        shaped("heights", self.errors, 1, self.slots[-1].stop)
        for array in (self.term_df, self.variances):
            shaped("terms", array, 1, len(self.terms_used))

    def cost(self, layout: Layout) -> float:
        return 30 + sum(len(term.axes) for term in self.terms_used) * (8 + 2 * max(layout.classes, 1))


def _errors(found: Fit, ridge: Ridge) -> np.ndarray:
    """(slots,): of each height, given the penalties. It allows for the bias that smoothing brings."""
    root = np.zeros((len(ridge.kept), found.basis.width))
    root[:, ridge.kept] = ridge.root
    outcome, spread = found.outcome, found.basis.heights(root)
    each = np.mean(np.sum(outcome.contrasts**2, axis=1))
    return outcome.scale * np.sqrt(each * found.solution.noise * np.einsum("ks,ks->s", spread, spread))


def _check_size(layout: Layout) -> None:
    if layout.width > MOST_TERMS:
        raise InputError(
            f"The table has {layout.width:,} numbers and levels, and smooth curves take at most {MOST_TERMS:,}. "
            "Use fewer columns, or another model."
        )


def fit(train: Sample, values: np.ndarray, pairs: int | None, seed: int) -> Splines:
    _check_size(train.layout)
    found = train.remember((Splines, pairs, seed), lambda: fitted(train, pairs, seed))
    outcome, basis, solution, counts = found.outcome, found.basis, found.solution, summary_of(train).counts
    right, kept = solution.coefficients @ solution.cross, solution.ridge.kept
    right[:, kept] += solution.ridge.penalties * solution.coefficients[:, kept]
    ridges = [solution.ridge.stiffened(solution.cross, value) for value in values]
    starts = slot_starts(basis.terms)
    heights = np.zeros((len(values), len(counts), starts[-1]))
    coefficients = np.array([ridge.solve(right) for ridge in ridges])
    heights[:, outcome.seen] = outcome.scale * outcome.contrasts @ basis.heights(coefficients)
    errors, (df, variances) = (
        np.zeros((len(values), starts[-1])),
        np.zeros((2, len(values), len(basis.terms))),
    )
    if train.whole is None:  # a fold's errors and df are never shown, and take an inverse at each value
        mass = np.concatenate([block.mass for block in basis.blocks])
        variances[:] = np.add.reduceat(np.mean(heights**2, axis=1) * mass, starts[:-1], axis=1)
        errors[:] = [_errors(found, ridge) for ridge in ridges]
        df[:] = [basis.by_block(kept, ridge.df) * max(len(outcome.seen) - 1, 1) for ridge in ridges]
    heights[:, :, 0] += np.where(counts > 0, outcome.centre, -np.inf)
    used = basis.by_block(kept, ridges[0].penalties) > 0
    slots = used.repeat(starts[1:] - starts[:-1])
    terms = tuple(term for term, stays in zip(basis.terms, used, strict=True) if stays)
    parts = heights[:, :, slots], errors[:, slots], df[:, used], variances[:, used]
    return Splines(values, df.sum(axis=1), terms, *parts, counts, *summary_of(train).target_range)


def _objection(shape: Shape) -> str | None:
    layout = shape.layout
    if layout.numbers > MOST_NUMBERS:
        return f"it gives each number a curve, and there are over {MOST_NUMBERS} numbers"
    if layout.width > 2 * SEARCHED_TERMS:
        return f"it gives each level an effect, and there are over {2 * SEARCHED_TERMS:,} levels"
    return None


def _cost(shape: Shape) -> float:
    layout = shape.layout
    inputs, steps = layout.numbers + len(layout.levels), 3 if layout.classes else 1
    width = layout.width + layout.numbers * curve_size(shape.rows, layout)[1] + 60
    entries = 2 * inputs + (shape.effort != "quick") * min(24, inputs**2)
    a_row = entries * (0.4 * entries + 10 + 8 * layout.classes)
    passes = 2 * steps * min(shape.rows, DRAWN) + (shape.rows > DRAWN) * shape.rows
    return 3e6 + 3e5 * inputs * steps + 12 * width**2 * (8 + width / 60) + a_row * passes


FAMILY = Family(
    "spline",
    "smooth curves",
    ("regression", "classification"),
    fit,
    Dial(
        "penalty",
        "penalty is how strongly the curves are smoothed, where 1 is the amount that the training rows suggest",
        lambda shape: Ladder((1, 0.25) if shape.effort == "quick" else (30, 5, 1, 0.25), slice(None)),
        least=1e-6,
        most=lambda shape: 1e12,
        larger_is_stiffer=True,
        default=1.0,
    ),
    options={
        "pairs": Option("the most pairs of inputs that may act together", None, span=(0, 60), whole=True)
    },
    readability=150,
    settings=lambda shape: ({"quick": {"pairs": 0}, "normal": {}, "thorough": {"pairs": 30}}[shape.effort],),
    objection=_objection,
    cost=_cost,
    logs=True,
    colour="#117733",
    versatile=True,
    iterates=True,
    summary=spline_working.summary,
    working=spline_working.working,
    figures={"curves": spline_curves.curves},
)
