"""What LDA and QDA share: S(shrinkage) = (1 - shrinkage) S + shrinkage * v I.

S is a covariance of the standardised columns, and v is their average variance within classes. At shrinkage 1
both models pick the nearest class mean, allowing for the priors.
"""

import numpy as np

from fhat.design.axes import Axes
from fhat.models.protocol.family import Dial, Ladder, Shape

FLOOR = 1e-10
"""The least variance that a class may have in any direction, as a share of all rows' variance in it."""


def pooled_covariance(axes: Axes, within: np.ndarray) -> tuple[np.ndarray, float]:
    """With divisor n - K, along the axes; and v."""
    counts = axes.scatter.counts
    pooled = within / max(counts.sum() - np.count_nonzero(counts), 1)
    return pooled, max(pooled.diagonal() @ axes.variances / max(axes.variances.sum(), 1e-300), FLOOR)


def precisions(
    covariances: np.ndarray, axes: Axes, average: float, values: np.ndarray, pooled: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each covariance: turn, weights and log-determinants, with S(values[i])^-1 = turn diag(weights[i]) turn'.

    One eigendecomposition serves every shrinkage above 0. Shrinkage 0 has its own, on the whitened axes, where
    nearly repeated columns cost no digits. There a class borrows `pooled` in the directions in which it does not
    vary. With next to no variance, a class that lacks one rare level would win every row that lacks it too.
    """
    turns, weights, logs = [], [], np.zeros((len(covariances), len(values)))
    for shrunk in sorted(set((values > 0).tolist())):
        chosen = (values > 0) == shrunk
        scale, share = np.sqrt(axes.variances) ** shrunk, values[chosen, None]
        spectra, turn = np.linalg.eigh(covariances * (scale * scale[:, None]))
        if not shrunk and pooled is not None:
            for spectrum, own in zip(spectra, turn, strict=True):
                if (flat := spectrum < FLOOR).any():
                    spectrum[flat], within = np.linalg.eigh(own[:, flat].T @ pooled @ own[:, flat])
                    own[:, flat] = own[:, flat] @ within
        variances = (1 - share) * spectra[:, None] + share * average
        variances = np.maximum(variances, FLOOR * share if shrunk else FLOOR)
        turns.append(scale[:, None] * turn)
        weights.append(np.zeros((*logs.shape, len(scale))))
        weights[-1][:, chosen] = 1 / variances
        logs[:, chosen] = np.log(variances).sum(axis=2)
    return np.concatenate(turns, axis=2), np.concatenate(weights, axis=2), logs


def parameters(axes: Axes, covariances: int, values: np.ndarray) -> np.ndarray:
    """Priors, means and one variance, and the unshrunk share of the covariances' other entries."""
    classes, count = np.count_nonzero(axes.scatter.counts), len(axes.variances)
    return classes * (count + 1) + (1 - values) * max(covariances * count * (count + 1) / 2 - 1, 0)


def _ladder(shape: Shape) -> Ladder:
    return Ladder((1.0, 0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.001, 0.0), slice(None))


DIAL = Dial(
    "shrinkage",
    "more shrinkage makes the classes' shapes rounder and more alike",
    _ladder,
    least=0,
    most=lambda shape: 1,
    larger_is_stiffer=True,
    default=0.0,
)
