"""Quadratic discriminant analysis: each class is Gaussian, with its own covariance S_k (divisor n_k - 1).

score_k(x) = -(x - mean_k)' S_k^-1 (x - mean_k) / 2 - log det S_k / 2 + log prior_k
"""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from fhat.design.axes import Axes, axes_of
from fhat.design.recipe import Recipe
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.models.discriminant import shrinkage
from fhat.models.discriminant.working import by_normal_curves
from fhat.models.protocol.bayes import class_batches, log_priors, posterior
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.classes import class_means, class_table
from fhat.models.protocol.core import Core, Work
from fhat.models.protocol.family import Family, Shape
from fhat.models.protocol.path import Path, Prediction
from fhat.models.protocol.record import Record

MOST_WORK = 2e9


@dataclass(frozen=True, eq=False)
class Quadratic(Path):
    recipe: Recipe
    whiten: np.ndarray  # (width, axes)
    means: np.ndarray  # (classes, axes)
    turns: np.ndarray  # (classes, axes, directions)
    weights: np.ndarray  # (classes, dial values, directions)
    offsets: np.ndarray  # (classes, dial values)
    counts: np.ndarray

    def scores(self, rows: Rows) -> np.ndarray:
        """(classes, dial values, rows)."""
        positions = self.whiten.T @ self.recipe.centred(rows)
        scores = np.empty((*self.offsets.shape, len(rows)))
        for some in class_batches(len(scores), self.turns.shape[2] * len(rows)):
            gaps = self.turns[some].mT @ (positions - self.means[some, :, None])
            gaps *= gaps
            np.matmul(self.weights[some], gaps, out=scores[some])
        scores *= -0.5
        scores += self.offsets[:, :, None]
        return scores

    def predict(self, rows: Rows) -> Prediction:
        return posterior(self.scores(rows), self.counts)

    def check(self, layout: Layout) -> None:
        require(layout.classes, "classes")
        _, axes = shaped("axes", self.whiten, layout.width, None)
        shaped("means", self.means, layout.classes, axes)
        *_, directions = shaped("directions", self.turns, layout.classes, axes, None)
        shaped("weights", self.weights, layout.classes, 1, directions)
        shaped("offsets", self.offsets, layout.classes, 1)


def _class_scatters(axes: Axes, rows: Rows) -> np.ndarray:
    order = np.argsort(rows.target.astype(np.int16), kind="stable")
    centred = (axes.recipe.centred(rows).T @ axes.whiten).take(order, axis=0)
    ends = accumulate(np.bincount(rows.target, minlength=len(axes.class_means)).tolist(), initial=0)
    parts = (centred[slice(*own)] - mean for own, mean in zip(pairwise(ends), axes.class_means, strict=True))
    return np.array([part.T @ part for part in parts])


def fit(train: Sample, values: np.ndarray) -> Quadratic:
    axes = axes_of(train)
    counts = axes.scatter.counts
    scatters = train.scan(partial(_class_scatters, axes))
    pooled, average = shrinkage.pooled_covariance(axes, scatters.sum(axis=0))
    covariances = scatters / np.maximum(counts - 1, 1)[:, None, None]
    covariances[counts < 2] = pooled
    turns, weights, logs = shrinkage.precisions(covariances, axes, average, values, pooled)
    offsets = log_priors(counts)[:, None] - logs / 2
    df = shrinkage.parameters(axes, int(np.count_nonzero(counts)), values)
    return Quadratic(values, df, axes.recipe, axes.whiten, axes.class_means, turns, weights, offsets, counts)


def _objection(shape: Shape) -> str | None:
    if shape.layout.classes * min(shape.rows, shape.layout.width) ** 3 > MOST_WORK:
        return f"a covariance of {shape.layout.width:,} columns for each class would take too long"
    return None


def _working(core: Core[Quadratic], record: Record, row: Rows, chances: np.ndarray) -> Work:
    path, spread = core.path, None
    scores = path.scores(row)[:, 0, 0]
    if path.whiten.shape[0] == path.whiten.shape[1]:
        spread = path.whiten @ path.turns * np.sqrt(path.weights[:, :1]), 2 * (path.offsets[:, 0] - scores)
    return by_normal_curves(core, chances, scores, "its own covariance", spread)


FAMILY = Family(
    "qda",
    "quadratic discriminant analysis",
    ("classification",),
    fit,
    shrinkage.DIAL,
    readability=300,
    objection=_objection,
    colour="#CC79A7",
    profile=class_means,
    summary=partial(class_table, spreads=True),
    working=_working,
)
