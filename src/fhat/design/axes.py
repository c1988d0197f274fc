"""The principal axes of the standardised training rows: the one factorisation behind the linear models.

Along these axes the columns are uncorrelated with variance 1, so least squares and every ridge penalty are a
division. Directions in which the training rows do not vary are left out. That gives the smallest coefficients
that fit, which depend on no column order, and it keeps at most n axes however wide the table is.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np

from fhat.design.recipe import Recipe, indicators, recipe_of, standardising
from fhat.design.rows import Layout, Rows, joined
from fhat.design.sample import Sample
from fhat.design.summary import has_gaps
from fhat.numerics.moments import Scatter, principal


@dataclass(frozen=True, eq=False)
class Axes:
    recipe: Recipe
    variances: np.ndarray
    """(axes,): of the standardised columns along each axis, largest first."""
    factors: tuple[np.ndarray, ...]
    """Their product is `directions`. A wide table's axes are sums of its rows, and are seldom needed in full."""
    scatter: Scatter
    """Of the training rows. For regression, the target is one more column."""
    turn: np.ndarray
    """From the scatter's columns to positions on the axes."""
    class_means: np.ndarray
    """(classes, axes)."""

    @cached_property
    def directions(self) -> np.ndarray:
        """(width, axes): orthonormal, in standardised columns."""
        return reduce(np.matmul, self.factors)

    @cached_property
    def whiten(self) -> np.ndarray:
        """(width, axes): from centred columns to positions on the axes."""
        return self.directions / np.sqrt(self.variances) * self.recipe.weight[:, None]

    def positions(self, rows: Rows) -> np.ndarray:
        """(axes, rows)."""
        return self.whiten.T @ self.recipe.centred(rows)

    def in_columns(self, slopes: np.ndarray) -> np.ndarray:
        """(..., width), in the columns' own units, from (..., axes) slopes along the axes."""
        flat = slopes.reshape(math.prod(slopes.shape[:-1]), len(self.variances)) / np.sqrt(self.variances)
        for factor in reversed(self.factors):
            flat = flat @ factor.T
        return (flat * self.recipe.weight).reshape(*slopes.shape[:-1], len(self.recipe.weight))

    def on_axes(self, slopes: np.ndarray) -> np.ndarray:
        """The inverse of `in_columns`: (..., axes) slopes from (..., width) ones."""
        return reduce(np.matmul, self.factors, slopes * self.recipe.deviations) * np.sqrt(self.variances)

    def within(self) -> np.ndarray:
        """(axes, axes): cross-products about the class means."""
        return self.scatter.product(self.turn)

    def least_squares(self) -> np.ndarray:
        """(targets, axes): the slope along each axis of the target, or of each class's indicator."""
        counts = self.scatter.counts
        if self.recipe.layout.classes:
            return counts[:, None] * self.class_means / counts.sum()
        within = self.scatter.within
        with_target = within[:, -1] @ within if self.scatter.factored else within[-1]
        products = with_target[None, :-1] @ self.turn
        if not self.recipe.mean.any():  # about the origin, the means count too
            products = products + counts * self.scatter.means[0, -1] * self.class_means
        return products / counts


def scatter_with_target(matrix: np.ndarray, rows: Rows, classes: int, factored: bool = False) -> Scatter:
    return Scatter.of(matrix, rows.member(classes), factored, None if classes else rows.target)


@dataclass(frozen=True)
class Scatters:
    """The scatter of rows that have no gaps."""

    layout: Layout
    factored: bool

    def __call__(self, rows: Rows) -> Scatter:
        matrix = indicators(rows.numbers, rows.codes, self.layout)
        return scatter_with_target(matrix, rows, self.layout.classes, self.factored)


def _filled(recipe: Recipe, factored: bool, rows: Rows) -> Scatter:
    return scatter_with_target(recipe.columns(rows), rows, recipe.layout.classes, factored)


def scatter_of(sample: Sample, factored: bool = False) -> Scatter:
    """Of the filled and coded columns, in their own units. For regression, the target is one more column."""
    # Folds can share a scatter unless it holds filled gaps, which differ between training sets.
    if has_gaps(sample) or sample.layout.width >= sample.size:
        filled = partial(_filled, recipe_of(sample), factored)
        return sample.remember((Scatter, factored), lambda: sample.scan(filled))
    return sample.total(Scatters(sample.layout, factored))


def _about_origin(recipe: Recipe) -> Recipe:
    """For a model with no intercept: a constant column counts, so scale by root mean square instead."""
    squares = recipe.deviations**2 + recipe.mean**2
    return Recipe(recipe.layout, np.zeros_like(squares), (squares > 0) / np.sqrt(np.maximum(squares, 1e-300)))


def _listed(rows: Rows) -> list[Rows]:
    return [rows]


def _from_rows(sample: Sample, intercept: bool) -> Axes | None:
    """From the products of a wide table's rows with each other. None if that would lose too many digits."""
    recipe = recipe_of(sample) if intercept else _about_origin(recipe_of(sample))
    rows = joined(sample.scan(_listed))
    matrix = recipe.standardised(rows)
    if (found := principal(matrix.T @ matrix, False)) is None:
        return None
    squares, vectors = found
    scatter = scatter_with_target(vectors.T * np.sqrt(len(rows)), rows, sample.layout.classes, True)
    factors, count = (matrix, vectors / np.sqrt(squares)), len(squares)
    return Axes(recipe, squares / len(rows), factors, scatter, np.eye(count), scatter.means[:, :count])


def _from_columns(sample: Sample, intercept: bool, factored: bool) -> Axes | None:
    """From the columns' cross-products. None if those must be `factored` to keep enough digits."""
    scatter, layout, width = scatter_of(sample, factored), sample.layout, sample.layout.width
    mean, variance = scatter.overall()
    recipe = standardising(layout, mean[:width], variance)
    recipe = recipe if intercept else _about_origin(recipe)
    about = scatter.about(recipe.mean if layout.classes else np.append(recipe.mean, 0.0))
    weight = recipe.weight
    scaled = about[:, :width] * weight if factored else about[:width, :width] * weight * weight[:, None]
    if (found := principal(scaled, factored)) is None:
        return None
    variances, directions = found[0] / sample.size, found[1]
    turn = directions / np.sqrt(variances) * weight[:, None]
    means = (scatter.means[:, :width] - recipe.mean) @ turn * (scatter.counts[:, None] > 0)
    return Axes(recipe, variances, (directions,), scatter, turn, means)


def _learn(sample: Sample, intercept: bool) -> Axes:
    wide = sample.layout.width >= sample.size
    axes = _from_rows(sample, intercept) if wide else _from_columns(sample, intercept, False)
    axes = axes or _from_columns(sample, intercept, True)
    assert axes is not None
    return axes


def axes_of(sample: Sample, intercept: bool = True) -> Axes:
    return sample.remember((Axes, intercept), lambda: _learn(sample, intercept))
