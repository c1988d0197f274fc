"""Linear discriminant analysis: each class is Gaussian, and all share one covariance S.

score_k(x) = x' S^-1 mean_k - mean_k' S^-1 mean_k / 2 + log prior_k
"""

from dataclasses import replace

import numpy as np

from fhat.design.axes import Axes, axes_of
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.models.discriminant import shrinkage
from fhat.models.discriminant.working import by_normal_curves
from fhat.models.linear.affine import ONLY_LOGISTIC, Affine, too_many_axes
from fhat.models.protocol.bayes import log_priors
from fhat.models.protocol.classes import class_means, class_table
from fhat.models.protocol.core import Core, Work
from fhat.models.protocol.family import Family
from fhat.models.protocol.record import Record

MOST_DENSITY_COLUMNS = 100


def _precision(axes: Axes, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pooled, average = shrinkage.pooled_covariance(axes, axes.within())
    turns, weights, _ = shrinkage.precisions(pooled[None], axes, average, values)
    return turns[0], weights[0]


def fit(train: Sample, values: np.ndarray) -> Affine:
    axes = axes_of(train)
    counts, (turn, weights) = axes.scatter.counts, _precision(axes, values)
    means = axes.class_means @ turn
    along = (means[:, None] * weights).reshape(len(means) * len(values), len(turn.T)) @ turn.T
    slopes = axes.in_columns(along.reshape(len(means), len(values), len(turn)))
    offsets = log_priors(counts)[:, None] - means**2 @ weights.T / 2
    return Affine(
        values, shrinkage.parameters(axes, 1, values), axes.recipe, slopes, offsets, counts, "softmax"
    )


def _profile(core: Core[Affine], sample: Sample, places: np.ndarray | None, record: Record) -> Record:
    """The slopes leave out the factor that all classes share, and a worked density needs it."""
    record = class_means(core, sample, places, record)
    width = sample.layout.width
    if width > MOST_DENSITY_COLUMNS or len((axes := axes_of(sample)).variances) < width:
        return record
    turn, weights = _precision(axes, core.path.values)
    return replace(record, precision=axes.whiten @ turn * np.sqrt(weights))


def _working(core: Core[Affine], record: Record, row: Rows, chances: np.ndarray) -> Work:
    path, spread = core.path, None
    scores = path.scores(row)[:, 0, 0]
    if (roots := record.precision) is not None:
        spread = (
            roots,
            ((roots.T @ path.recipe.centred(row)) ** 2).sum() - 2 * (scores - log_priors(path.counts)),
        )
    return by_normal_curves(core, chances, scores, "one covariance shared by all classes", spread)


FAMILY = Family(
    "lda",
    "linear discriminant analysis",
    ("classification",),
    fit,
    shrinkage.DIAL,
    readability=60,
    objection=too_many_axes,
    colour="#009E73",
    untested=lambda value, classes: ONLY_LOGISTIC,
    profile=_profile,
    summary=class_table,
    working=_working,
)
