"""The lasso: minimise RSS + penalty * (mix * sum |b| + (1 - mix) * sum b^2), on standardised columns.

For classes, the deviance takes the place of RSS. The first sum sets some slopes to exactly 0, so the fit chooses
its own inputs. A mix below 1 is the elastic net, and 0 is ridge regression.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fhat.design.sample import Sample
from fhat.design.summary import target_deviation
from fhat.models.linear import logistic
from fhat.models.linear.affine import Affine
from fhat.models.linear.lasso_solvers import picked, solved
from fhat.models.linear.least_squares import shrunk
from fhat.models.linear.ridge import PENALTY
from fhat.models.linear.slopes import coefficient_path, inputs_kept
from fhat.models.protocol.family import Family, Ladder, Option, Setting, Shape, linear_cost
from fhat.numerics.solvers.newton import ROUGH
from fhat.numerics.solvers.proximal import TOLERANCE

MOST_WORK = {"quick": 3e7, "normal": 2e9, "thorough": 2e10}
"""At each effort, a comparison skips the lasso for classes where `_hessian_work` is above this."""


def fit(train: Sample, values: np.ndarray, mix: float, effort: str) -> Affine:
    if mix == 0 or not values.any():
        return logistic.fit(train, values) if train.layout.classes else shrunk(train, values)
    # The fit to all rows is kept, since the model that is chosen is one point of it.
    path = train.known.get(key := (solved, mix))
    if path is None or not np.isin(values, path.values).all():
        tolerance = ROUGH if effort == "quick" and train.whole is not None else TOLERANCE
        path = solved(train, np.array(sorted({*values}, reverse=True)), mix, tolerance)
        if train.has_folds:
            train.known[key] = path
    return picked(path, np.searchsorted(-path.values, -values))


def _ladder(shape: Shape) -> Ladder:
    """A penalty of 2 x rows flattens every slope, and one near the root of the rows just keeps out noise."""
    rows, wide = shape.rows, shape.layout.width >= shape.rows
    if not shape.layout.classes:
        steps = 10 if wide else 3 if shape.effort == "quick" else 6
        rungs = tuple(2 * rows * 10 ** (-step / steps) for step in range((3 if wide else 7) * steps + 1))
        return Ladder(rungs, slice((2 if wide else 4) * steps + 1), reach=steps, worthwhile=1e-3)
    sizes = (
        (5, 2, 1) if shape.effort == "quick" or shape.layout.classes > 2 or not wide else (7, 5, 3, 2, 1.4, 1)
    )
    every = [float(f"{size}e{power}") for power in range(10, -4, -1) for size in sizes]
    noise = math.sqrt(rows)
    rungs = tuple(rung for rung in every if noise / 300 <= rung <= 2.5 * rows)
    ends = (3.5, 0.25) if shape.effort == "quick" else (5, 0.1)
    first, last = (sum(rung > times * noise for rung in rungs) for times in ends)
    return Ladder(rungs, slice(first, last), reach=2, worthwhile=0.01)


def _unit(sample: Sample, options: Mapping[str, Setting]) -> float:
    """sum |b| is in the target's units, and RSS in their square."""
    if not (mix := float(options["mix"] or 0)):
        return 30.0
    return (1.0 if sample.layout.classes else target_deviation(sample) or 1.0) / max(mix, 1e-3)


def _hessian_work(shape: Shape) -> float:
    classes = shape.layout.classes
    unknowns = (1 if classes == 2 else classes) * min(shape.layout.width + 1, shape.rows)
    return unknowns**2 * (min(shape.rows, 20_000) + 5 * unknowns)


def _objection(shape: Shape) -> str | None:
    if _hessian_work(shape) > MOST_WORK[shape.effort]:
        return "it would take too long with so many columns and classes"
    if min(shape.rows, shape.layout.width) > 1500:
        return "it would take too long with over 1,500 of both rows and columns"
    return None


FAMILY = Family(
    "lasso",
    "the lasso",
    ("regression", "classification"),
    fit,
    replace(PENALTY, meaning="a larger penalty sets more of the slopes to 0", ladder=_ladder, unit=_unit),
    options={"mix": Option("the lasso's share of the penalty; the rest is ridge's", 1.0, span=(0, 1))},
    readability=30,
    objection=_objection,
    cost=lambda shape: (20 * shape.layout.classes or 2) * linear_cost(shape),
    colour="#AA4499",
    untested=lambda value, classes: (
        "The lasso chooses its inputs from these rows and pulls their estimates toward 0, so the usual tests and "
        "intervals do not hold. To test the inputs that it kept, fit them with no penalty on new rows."
    ),
    summary=inputs_kept,
    figures={"coefficients": coefficient_path},
)
