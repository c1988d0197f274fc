"""The path of every model whose scores are a weighted sum of the columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fhat.design.formula.terms import Design, plain_design
from fhat.design.recipe import Recipe
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.schema import Schema
from fhat.models.protocol.bayes import posterior
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.family import Shape
from fhat.models.protocol.path import Path, Prediction
from fhat.numerics.solvers.poisson import means_of

Link = Literal["identity", "exp", "clip", "softmax"]

MOST_AXES = 3000
ONLY_LOGISTIC = "This model has no standard tests for its coefficients. Logistic regression does."


@dataclass(frozen=True, eq=False)
class Affine(Path):
    """score = offset + slopes . (columns - training mean), for the target or for each class."""

    recipe: Recipe
    slopes: np.ndarray
    """(targets, dial values, width), in the columns' own units."""
    offsets: np.ndarray
    """(targets, dial values). Under softmax, minus infinity for a class that training never saw."""
    counts: np.ndarray
    link: Link

    @cached_property
    def _intercepts(self) -> np.ndarray | None:
        """The offsets for columns that are not centred, unless large means would cost them digits."""
        if np.abs(self.recipe.mean * self.recipe.weight).max(initial=0) > 100:
            return None
        return self.offsets - self.slopes @ self.recipe.mean

    def scores(self, rows: Rows) -> np.ndarray:
        """(targets, dial values, rows)."""
        columns = self.recipe.centred(rows) if self._intercepts is None else self.recipe.columns(rows)
        scores = self.slopes.reshape(self.offsets.size, -1) @ columns
        scores += (self.offsets if self._intercepts is None else self._intercepts).reshape(-1, 1)
        return scores.reshape(*self.offsets.shape, len(rows))

    def predict(self, rows: Rows) -> Prediction:
        scores = self.scores(rows)
        if self.link == "softmax":
            return posterior(scores, self.counts)
        if self.link == "exp":
            scores = means_of(scores)
        if self.link == "clip":
            scores = np.maximum(scores - np.minimum(scores.max(axis=0) - 1e-6, 0.0), 0.0)  # keeps the largest
            scores /= scores.sum(axis=0)
        return Prediction(scores.T, self.counts)

    def pick(self, rows: Rows) -> np.ndarray:
        return Prediction(self.scores(rows).T, self.counts).choice  # the link keeps the scores' order

    @property
    def additive(self) -> bool:
        return self.link == "identity"

    def by_input(self, rows: Rows) -> np.ndarray:
        terms, layout = self.recipe.centred(rows) * self.slopes[0, 0, :, None], self.recipe.layout
        numbers, *texts, _ = np.split(terms, np.cumsum([layout.numbers, *layout.widths]))
        return np.vstack([numbers, *(own.sum(axis=0) for own in texts)])

    def check(self, layout: Layout) -> None:
        targets = max(layout.classes, 1)
        shaped("slopes", self.slopes, targets, 1, layout.width)
        shaped("offsets", self.offsets, targets, 1)
        require((self.link in ("identity", "exp")) == (layout.classes == 0), "link and classes")

    def terms(self, schema: Schema, train: Sample, options: Mapping[str, Any]) -> Design:
        return plain_design(schema, train, {}, bool(options.get("intercept", True)))


def too_many_axes(shape: Shape) -> str | None:
    if min(shape.rows, shape.layout.width) > MOST_AXES:
        return f"it would take too long with over {MOST_AXES:,} of both rows and columns"
    return None
