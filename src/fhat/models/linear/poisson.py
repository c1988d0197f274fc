"""Poisson regression: a count's mean is exposure * exp(b0 + b.x).

It minimises deviance + penalty * |b|^2, on standardised columns, with the intercept free. The log of an exposure
comes as the last numeric column, whose slope is fixed at 1.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from fhat.design.axes import Axes, axes_of
from fhat.design.recipe import recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.errors import InputError
from fhat.models.linear.affine import Affine
from fhat.models.linear.ridge import PENALTY, shrinks
from fhat.models.linear.slopes import coefficient_path
from fhat.models.protocol.family import Family, Ladder, Option, Shape, linear_cost
from fhat.numerics.solvers.multinomial import FLOOR
from fhat.numerics.solvers.newton import ROUGH, TOLERANCE, minimise
from fhat.numerics.solvers.poisson import Poisson

MOST_COMPARED = 300
"""A comparison skips this model on a table with more columns than this."""
LEAST_COUNT = 100
"""Whole numbers that never come this near to 0 are more likely prices or years than counts."""


def _inputs(exposed: bool, rows: Rows) -> Rows:
    return replace(rows, numbers=rows.numbers[:-1]) if exposed else rows


def _on_axes(axes: Axes, exposed: bool, rows: Rows) -> Rows:
    """A column of ones, the axes, and then the offset."""
    if (least := rows.target.min(initial=0.0)) < 0:
        raise InputError(
            f"Poisson regression is for counts, and the target is {least:g} in some row. Use another model."
        )
    matrix = np.empty((len(axes.variances) + 2, len(rows)))
    matrix[0], matrix[-1] = 1.0, rows.numbers[-1] if exposed else 0.0
    matrix[1:-1] = axes.positions(_inputs(exposed, rows))
    return Rows.of(matrix, rows.target)


def _on_arrays(function: Callable[..., np.ndarray], rows: Rows) -> np.ndarray:
    return function(rows.numbers[:-1], rows.numbers[-1], rows.target)


def _exposure(rows: Rows) -> float:
    return np.exp(rows.numbers[-1]).sum()


def fit(train: Sample, values: np.ndarray, exposure: str | None, effort: str) -> Affine:
    layout, exposed, summary = train.layout, exposure is not None, summary_of(train)
    inputs = (
        train.map(partial(_inputs, True), replace(layout, numbers=layout.numbers - 1)) if exposed else train
    )
    axes, total = axes_of(inputs), max(summary.target_sum, 1e-100)
    ready = train.map(partial(_on_axes, axes, exposed), Layout(len(axes.variances) + 2, (), 0))
    penalties = np.c_[np.zeros(len(values)), values[:, None] / axes.variances + FLOOR]
    problem = Poisson(lambda function: ready.scan(partial(_on_arrays, function)), total, penalties)
    points = np.zeros_like(penalties)
    points[:, 0] = np.log(total / ready.scan(_exposure))
    if summary.target_sum > 0:
        rough = effort == "quick" and train.whole is not None
        points = minimise(problem, points, tolerance=ROUGH if rough else TOLERANCE)
    slopes, offsets, recipe = points[:, 1:] @ axes.whiten.T, points[:, 0], recipe_of(train)
    if exposed:
        slopes, offsets = (
            np.insert(slopes, layout.numbers - 1, 1.0, axis=1),
            offsets + recipe.mean[layout.numbers - 1],
        )
    return Affine(
        values, problem.degrees_of_freedom(), recipe, slopes[None], offsets[None], summary.counts, "exp"
    )


def _ladder(shape: Shape) -> Ladder:
    """In units of the mean count. A penalty equal to the rows then halves a slope."""
    times = (100, 10, 3, 1, 0.3, 0.1, 0.01, 0)
    return Ladder(tuple(shape.rows * own for own in times), slice(5, None), reach=5)


def _counts(target: np.ndarray) -> bool:
    return bool(0 <= target.min() <= LEAST_COUNT and (target == np.rint(target)).all())


def _objection(shape: Shape) -> str | None:
    return (
        f"it would take too long with over {MOST_COMPARED} columns"
        if shape.layout.width > MOST_COMPARED
        else None
    )


FAMILY = Family(
    "poisson",
    "Poisson regression",
    ("regression",),
    fit,
    replace(
        PENALTY,
        ladder=_ladder,
        default=0.0,
        unit=lambda sample, options: abs(summary_of(sample).target_mean) or 1.0,
    ),
    options={"exposure": Option("the time or size that each count was taken over", None, offset=True)},
    readability=50,
    suits=_counts,
    objection=_objection,
    cost=lambda shape: 30 * linear_cost(shape),
    colour="#661100",
    iterates=True,
    solved_by="counts",
    untested=shrinks,
    figures={"coefficients": coefficient_path},
)
