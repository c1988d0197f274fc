"""Ridge regression: minimise RSS + penalty * |b|^2, on standardised columns, with the intercept free."""

import math

from fhat.models.linear.affine import too_many_axes
from fhat.models.linear.least_squares import shrunk
from fhat.models.linear.slopes import coefficient_path
from fhat.models.protocol.family import Dial, Family, Ladder, Shape


def penalty_ladder(shape: Shape, steps: tuple[int, ...], least: float) -> Ladder:
    """Round numbers, `steps` in each decade, from one that flattens any slope down to `least`, and then 0.

    No axis has a sum of squares above rows x columns, and the search starts just over a typical one's.
    """
    columns = max(shape.layout.numbers + len(shape.layout.levels), 1)
    top = math.ceil(math.log10(shape.rows * columns)) + 2
    rungs = [float(f"{step}e{power}") for power in range(top, -5, -1) for step in steps]
    rungs = [rung for rung in rungs if rung >= least]
    typical = max(shape.rows, columns)
    first = sum(rung > 30 * typical for rung in rungs)
    last = sum(rung >= 1e-4 * typical for rung in rungs)
    return Ladder((*rungs, 0.0), slice(first, last), reach=len(rungs))


def _ladder(shape: Shape) -> Ladder:
    rungs = penalty_ladder(shape, (5, 2, 1), 0.01).rungs
    return Ladder(rungs, slice(3, None), reach=3)  # one more penalty costs next to nothing


def shrinks(penalty: float, classes: int) -> str:
    """Why a penalised model has no tests."""
    if penalty == 0:
        return ""
    return (
        "A penalty pulls the estimates toward 0 on purpose, so the usual tests and intervals do not "
        "hold. Fit with penalty 0 to get them."
    )


PENALTY = Dial(
    "penalty",
    "a larger penalty pulls the slopes further toward 0",
    _ladder,
    least=0,
    most=lambda shape: 1e100,
    larger_is_stiffer=True,
)
FAMILY = Family(
    "ridge",
    "ridge regression",
    ("regression",),
    shrunk,
    PENALTY,
    readability=40,
    objection=too_many_axes,
    colour="#D55E00",
    solved_by="least squares",
    untested=shrinks,
    figures={"coefficients": coefficient_path},
)
