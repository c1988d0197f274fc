"""The principal axes of the standardised training rows: the one factorisation behind the linear models.

Along these axes the columns are uncorrelated with variance 1, so least squares and every ridge penalty are a
division. Directions in which the training rows do not vary are left out. That gives the smallest coefficients
that fit, which depend on no column order, and it keeps at most n axes however wide the table is.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fhat.design.recipe import Recipe, indicators, recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.numerics.moments import Scatter, principal


@dataclass(frozen=True, eq=False)
class Axes:
    recipe: Recipe
    variances: np.ndarray
    """(axes,): of the standardised columns along each axis, largest first."""
    directions: np.ndarray
    """(width, axes): orthonormal, in standardised columns."""
    whiten: np.ndarray
    """(width, axes): from centred columns to positions on the axes."""
    class_means: np.ndarray
    """(classes, axes)."""
    scatter: Scatter
    """Of the columns in their own units; for regression, the target is one more column."""

    def positions(self, rows: Rows) -> np.ndarray:
        """(axes, rows)."""
        return self.whiten.T @ self.recipe.centred(rows)

    def within(self) -> np.ndarray:
        """(axes, axes): cross-products about the class means."""
        return self.scatter.product(self.whiten, self.whiten)

    def least_squares(self) -> np.ndarray:
        """(targets, axes): the slope along each axis of the target, or of each class's indicator."""
        counts = self.scatter.counts
        if self.recipe.layout.classes:
            return counts[:, None] * self.class_means / counts.sum()
        within = self.scatter.within
        with_target = within[:, -1] @ within if self.scatter.factored else within[-1]
        products = with_target[None, :-1] @ self.whiten
        if not self.recipe.mean.any():  # about the origin, the means count too
            products = products + counts * self.scatter.means[0, -1] * self.class_means
        return products / counts


def scatter_with_target(matrix: np.ndarray, rows: Rows, classes: int, factored: bool = False) -> Scatter:
    if classes:
        return Scatter.of(matrix, rows.member(classes), factored)
    both = np.empty((len(matrix) + 1, len(rows)), order="F" if matrix.strides[0] == 8 else "C")
    both[:-1], both[-1] = matrix, rows.target
    return Scatter.of(both, rows.member(0), factored, overwrite=True)


@dataclass(frozen=True)
class _Unfilled:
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
    if summary_of(sample).gappy or sample.layout.width >= sample.size:
        filled = partial(_filled, recipe_of(sample), factored)
        return sample.remember((Scatter, factored), lambda: sample.scan(filled))
    return sample.total(_Unfilled(sample.layout, factored))


def _about_origin(recipe: Recipe, sample: Sample) -> Recipe:
    """For a model with no intercept: a constant column counts, so scale by root mean square instead."""
    variances = (recipe.weight > 0) / np.maximum(recipe.weight, 1e-150) ** 2
    squares = variances + recipe.mean**2
    return Recipe(sample.layout, np.zeros_like(squares), (squares > 0) / np.sqrt(np.maximum(squares, 1e-300)))


def _learn(sample: Sample, intercept: bool) -> Axes:
    recipe = recipe_of(sample) if intercept else _about_origin(recipe_of(sample), sample)
    width, weight = sample.layout.width, recipe.weight
    scatter, found = None, None
    while scatter is None or found is None:
        scatter = scatter_of(sample, factored=scatter is not None or width >= sample.size)
        about = scatter.about(recipe.mean if sample.layout.classes else np.append(recipe.mean, 0.0))
        if scatter.factored:
            found = principal(about[:, :width] * weight, True)
        else:
            found = principal(about[:width, :width] * weight * weight[:, None], False)
    variances, directions = found[0] / sample.size, found[1]
    whiten = directions / np.sqrt(variances)
    whiten *= weight[:, None]
    means = (scatter.means[:, :width] - recipe.mean) @ whiten * (scatter.counts[:, None] > 0)
    return Axes(recipe, variances, directions, whiten, means, scatter)


def axes_of(sample: Sample, intercept: bool = True) -> Axes:
    return sample.remember((Axes, intercept), lambda: _learn(sample, intercept))
