"""Least squares: minimise RSS = sum (y - b0 - b.x)^2.

For classes, y is each class's 0/1 indicator, and the largest fit wins. Its probabilities are those fits, cut
off at 0 and rescaled to sum to 1.
"""

from dataclasses import replace

import numpy as np

from fhat.design.axes import axes_of
from fhat.design.recipe import recipe_of
from fhat.design.sample import Sample
from fhat.models.linear.affine import ONLY_LOGISTIC, Affine, too_many_axes
from fhat.models.protocol.family import Family, Option


def shrunk(train: Sample, penalties: np.ndarray, intercept: bool = True) -> Affine:
    """Along an axis with sum of squares d^2, a penalty keeps d^2 / (d^2 + penalty) of the slope."""
    axes, classes = axes_of(train, intercept), train.layout.classes
    recipe, counts = axes.recipe if intercept else recipe_of(train), axes.scatter.counts
    squares = train.size * axes.variances
    kept = squares / (squares + penalties[:, None])
    slopes = axes.in_columns(axes.least_squares()[:, None, :] * kept)
    means = counts / train.size if classes else axes.scatter.means[:, -1]
    offsets = np.repeat(means[:, None], len(penalties), axis=1) if intercept else slopes @ recipe.mean
    df = (kept.sum(axis=1) + intercept) * max(classes - 1, 1)
    return Affine(penalties, df, recipe, slopes, offsets, counts, "clip" if classes else "identity")


def fit(train: Sample, values: np.ndarray, intercept: bool) -> Affine:
    """A text column's levels add up to a constant, so with one there is an intercept anyway, as in R."""
    return replace(shrunk(train, np.zeros(1), intercept or bool(train.layout.levels)), values=values)


FAMILY = Family(
    "linear",
    "least squares",
    ("regression", "classification"),
    fit,
    options={"intercept": Option("whether there is an intercept", True, (True, False))},
    readability=10,
    objection=too_many_axes,
    logs=True,
    colour="#E69F00",
    solved_by="least squares",
    untested=lambda value, classes: ONLY_LOGISTIC if classes > 2 else "",
)
