"""Tests that a loaded model's parts fit together. Kernels check no bounds, so nothing reaches them unchecked."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.design.formula.arithmetic import FUNCTIONS, OPERATORS, Steps
from fhat.design.formula.splines import Knotted
from fhat.design.formula.terms import Design
from fhat.design.formula.variables import Bins, Factor, Levels, Poly
from fhat.design.recipe import Recipe
from fhat.design.rows import Layout

if TYPE_CHECKING:
    from fhat.models.protocol.path import Path

MOST_TERMS = 1_000_000


class DamageError(Exception):
    """What is wrong with a model file, as a clause."""


def require(holds: Any, what: str) -> None:
    """`what` is a plural noun, such as "slopes"."""
    if not holds:
        raise DamageError(f"its {what} do not fit the rest")


def shaped(what: str, array: np.ndarray, *shape: int | None, dtype: Any = np.float64) -> tuple[int, ...]:
    """Require this shape and type, and return the shape. None stands for any length."""
    require(np.issubdtype(array.dtype, dtype) and array.ndim == len(shape), what)
    require(all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)), what)
    return array.shape


def check_recipe(recipe: Recipe, layout: Layout) -> None:
    require(recipe.layout == layout, "columns")
    for array in (recipe.mean, recipe.weight):
        shaped("means and scales", array, layout.width)
        require(np.isfinite(array).all(), "means and scales")


def check_path(path: "Path", layout: Layout) -> None:
    """What all paths share, any `recipe` or `counts` among it, and then the path's own check."""
    shaped("dial values", path.values, 1)
    require(path.degrees.shape == (1,), "degrees of freedom")
    if isinstance(recipe := getattr(path, "recipe", None), Recipe):
        check_recipe(recipe, layout)
    if (counts := getattr(path, "counts", None)) is not None:
        require(counts.shape == (max(layout.classes, 1),), "counts")
    path.check(layout)


def _arithmetic(steps: Steps, layout: Layout) -> None:
    """Every step is a known one and finds its operands, and one value for each row is left."""
    depth = 0
    for action, value in steps:
        takes = 1 if action in FUNCTIONS else 2 if action in OPERATORS else 0
        leaf = action == "number" or (action == "column" and 0 <= value < layout.numbers)
        require(depth >= takes and (takes or leaf), "formula's steps")
        depth += 1 - takes
    require(depth == 1 and any(action == "column" for action, _ in steps), "formula's steps")


def check_design(design: Design, layout: Layout) -> None:
    shaped("means", design.fill, layout.numbers)
    if design.offset is not None:
        _arithmetic(design.offset.steps, layout)
    for variable in design.variables:
        if isinstance(variable, Knotted):
            (count,) = shaped("knots", variable.knots, None)
            require(2 <= count <= 1000 and 1 <= variable.degree <= 30, "knots")
            require(variable.degree == 3 or not variable.natural, "knots")
            require((np.diff(variable.knots) >= 0).all() and 0 < np.ptp(variable.knots) < np.inf, "knots")
        if hasattr(variable, "steps"):
            _arithmetic(variable.steps, layout)
        if isinstance(variable, Poly):
            require(shaped("powers", variable.recurrence, None, 3)[0], "powers")
        if isinstance(variable, Factor):
            require(shaped("shares", variable.shares, len(variable.levels))[0], "levels")
        if isinstance(variable, Levels):
            require(0 <= variable.place < len(layout.levels), "levels")
            require(len(variable.levels) == layout.levels[variable.place], "levels")
        if isinstance(variable, Bins):
            (edges,) = shaped("edges", variable.edges, None)
            shaped("bins", variable.lookup, edges + 1, dtype=np.integer)
            require(-1 <= variable.lookup.min() <= variable.lookup.max() < len(variable.levels), "bins")
    sizes = [len(variable.labels(True)) for variable in design.variables]
    for term in design.terms:
        require(0 < len(term) <= 100 and all(0 <= place < len(sizes) for place, _ in term), "terms")
    require(sum(math.prod(sizes[place] for place, _ in term) for term in design.terms) <= MOST_TERMS, "terms")
