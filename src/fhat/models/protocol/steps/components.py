"""Principal components as a step: any model, fitted on the first few components of its training rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fhat.design.axes import Axes, axes_of
from fhat.design.recipe import Recipe
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.models.protocol.checks import check_path, check_recipe, require, shaped
from fhat.models.protocol.path import Path, Prediction


@dataclass(frozen=True, eq=False)
class Projection:
    recipe: Recipe
    loadings: np.ndarray  # (width, components), on standardised columns

    def __call__(self, rows: Rows) -> Rows:
        return Rows.of(self.loadings.T @ self.recipe.standardised(rows), rows.target)


@dataclass(frozen=True, eq=False)
class Reduced(Path):
    projection: Projection
    inner: Path

    def predict(self, rows: Rows) -> Prediction:
        return self.inner.predict(self.projection(rows))

    def check(self, layout: Layout) -> None:
        check_recipe(self.projection.recipe, layout)
        _, components = shaped("components", self.projection.loadings, layout.width, None)
        require(np.isfinite(self.projection.loadings).all(), "components")
        check_path(self.inner, Layout(components, (), layout.classes))

    def cost(self, layout: Layout) -> float:
        return self.inner.cost(layout)


def _cubes(projection: Projection, rows: Rows) -> np.ndarray:
    return (projection(rows).numbers ** 3).sum(axis=1)


def _reduce(train: Sample, axes: Axes, count: int) -> tuple[Projection, Sample]:
    loadings = np.zeros((train.layout.width, count))  # components beyond the rank stay 0
    loadings[:, : len(axes.variances)] = axes.directions[:, :count]
    # Each points toward its longer tail, which no order of columns or naming of levels can change.
    loadings *= np.where(train.scan(partial(_cubes, Projection(axes.recipe, loadings))) < 0, -1.0, 1.0)
    projection = Projection(axes.recipe, loadings)
    return projection, train.map(projection, Layout(count, (), train.layout.classes))


def reduced(train: Sample, count: int) -> tuple[Projection, Sample]:
    """The way to the first few components, and the training rows on them."""
    return train.remember((Reduced, count), lambda: _reduce(train, axes_of(train), count))
