"""Linear discriminant analysis: each class is Gaussian, and all share one covariance S.

score_k(x) = x' S^-1 mean_k - mean_k' S^-1 mean_k / 2 + log prior_k
"""

import numpy as np

from fhat.design.axes import axes_of
from fhat.design.sample import Sample
from fhat.models.discriminant import shrinkage
from fhat.models.linear.affine import Affine, too_many_axes
from fhat.models.protocol.bayes import log_priors
from fhat.models.protocol.path import Family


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


FAMILY = Family(
    "lda", "linear discriminant analysis", ("classification",), fit, shrinkage.DIAL, objection=too_many_axes
)
