"""The path of every model whose scores are a weighted sum of the columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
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
from fhat.models.protocol.path import TIE, Path, Prediction
from fhat.numerics.solvers.poisson import means_of

Link = Literal["identity", "exp", "clip", "softmax"]

MOST_AXES = 3000
ONLY_LOGISTIC = "This model has no standard tests for its coefficients. Logistic regression does."


@dataclass(frozen=True, eq=False)
class _Scorer:
    """(lines, rows) of scores, with no work that does not depend on the rows."""

    layout: Layout
    columns: Callable[[Rows], np.ndarray]
    slopes: np.ndarray
    intercepts: np.ndarray
    effects: dict[int, np.ndarray]
    """For each text column that is looked up, (lines, levels + 1). The last is for a new level."""

    @staticmethod
    def of(recipe: Recipe, slopes: np.ndarray, offsets: np.ndarray) -> "_Scorer":
        layout, effects = recipe.layout, {}
        for place, span in layout.looked_up.items():
            own, shares = slopes[:, span], recipe.mean[span]
            effects[place] = np.c_[(own - own @ shares[:, None]) * (shares > 0), np.zeros(len(own))]
        if effects:
            recipe = Recipe(layout.narrow, recipe.mean[layout.dense], recipe.weight[layout.dense])
            slopes = slopes[:, layout.dense]
        if np.abs(recipe.mean * recipe.weight).max(initial=0) > 100:  # an intercept would cost digits
            return _Scorer(layout, recipe.centred, slopes, offsets, effects)
        return _Scorer(layout, recipe.columns, slopes, offsets - slopes @ recipe.mean[:, None], effects)

    def __call__(self, rows: Rows) -> np.ndarray:
        scores = self.slopes @ self.columns(self.layout.narrowed(rows) if self.effects else rows)
        scores += self.intercepts
        for place, effects in self.effects.items():
            scores += effects.take(np.maximum(rows.codes[place], -1), axis=1)
        return scores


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
    def _scorer(self) -> Callable[[Rows], np.ndarray]:
        return _Scorer.of(
            self.recipe, self.slopes.reshape(self.offsets.size, -1), self.offsets.reshape(-1, 1)
        )

    def scores(self, rows: Rows) -> np.ndarray:
        """(targets, dial values, rows)."""
        return self._scorer(rows).reshape(*self.offsets.shape, len(rows))

    def predict(self, rows: Rows) -> Prediction:
        scores = self.scores(rows)
        if self.link == "softmax":
            return posterior(scores, self.counts)
        if self.link == "exp":
            scores = means_of(scores)
        if self.link == "clip":
            top = scores.max(axis=0)
            scores = np.maximum(np.where(top < 1e-6, scores - top + 1e-6, scores), 0.0)  # keeps the largest
            scores /= scores.sum(axis=0)
        return Prediction(scores.T, self.counts)

    def at(self, places: np.ndarray) -> "Affine":
        slopes, offsets = self.slopes[:, places], self.offsets[:, places]
        return replace(self, values=self.values[places], df=None, slopes=slopes, offsets=offsets)

    @cached_property
    def _margin(self) -> Callable[[Rows], np.ndarray]:
        """The second of two classes' scores less the first's, which is half of the work."""
        return _Scorer.of(self.recipe, self.slopes[1] - self.slopes[0], np.diff(self.offsets, axis=0).T)

    def pick(self, rows: Rows) -> np.ndarray:
        """The link keeps the scores' order."""
        if len(self.counts) > 2:
            return Prediction(self.scores(rows).T, self.counts).choice
        return ((TIE if self.counts[0] >= self.counts[1] else -TIE) < self._margin(rows).T).astype(np.int32)

    @property
    def additive(self) -> bool:
        return self.link == "identity"

    def by_input(self, rows: Rows) -> np.ndarray:
        terms, layout = self.recipe.centred(rows) * self.slopes[0, 0, :, None], self.recipe.layout
        return np.vstack([terms[: layout.numbers], *(terms[span].sum(axis=0) for span in layout.spans)])

    def check(self, layout: Layout) -> None:
        targets = max(layout.classes, 1)
        shaped("slopes", self.slopes, targets, 1, layout.width)
        shaped("offsets", self.offsets, targets, 1)
        require((self.link in ("identity", "exp")) == (layout.classes == 0), "link and classes")

    def terms(self, schema: Schema, train: Sample, options: Mapping[str, Any]) -> Design:
        return plain_design(schema, self.recipe, {}, bool(options.get("intercept", True)))


def too_many_axes(shape: Shape) -> str | None:
    if min(shape.rows, shape.layout.width) > MOST_AXES:
        return f"it would take too long with over {MOST_AXES:,} of both rows and columns"
    return None
