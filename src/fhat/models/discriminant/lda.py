"""Linear discriminant analysis: each class is Gaussian, and all share one covariance S.

score_k(x) = x' S^-1 mean_k - mean_k' S^-1 mean_k / 2 + log prior_k
"""

from dataclasses import replace

import numpy as np

from fhat.design.axes import axes_of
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


def fit(train: Sample, values: np.ndarray) -> Affine:
    axes = axes_of(train)
    counts = axes.scatter.counts
    pooled, average = shrinkage.pooled_covariance(axes, axes.within())
    turn, weights, _ = shrinkage.precisions(pooled, axes, average, values)
    means = (axes.class_means @ turn)[:, None, :]
    slopes = (means * weights) @ turn.T @ axes.whiten.T
    offsets = log_priors(counts)[:, None] - (means**2 * weights).sum(axis=2) / 2
    return Affine(
        values, shrinkage.parameters(axes, 1, values), axes.recipe, slopes, offsets, counts, "softmax"
    )


def _profile(core: Core[Affine], sample: Sample, places: np.ndarray | None, record: Record) -> Record:
    """The slopes leave out the factor that all classes share, and a worked density needs it."""
    record = class_means(core, sample, places, record)
    if sample.layout.width > MOST_DENSITY_COLUMNS or len((axes := axes_of(sample)).variances) < len(
        axes.whiten
    ):
        return record
    pooled, average = shrinkage.pooled_covariance(axes, axes.within())
    turn, weights, _ = shrinkage.precisions(pooled, axes, average, core.path.values)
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
