"""One huge target that every model misses must not choose the winner.

Which model happens to miss it least is luck. That luck can outweigh all the other rows, on which a flexible model
shows the harm of having bent toward the huge one.
"""

from collections.abc import Sequence

import numpy as np

from fhat.validation.curves import Curve

SHARE, TIMES = 0.2, 30
"""A block stands alone if its lowest loss is this share of the best total, and this many times an average block's."""
LONE = (
    "Every model misses the same few rows by so much that luck on those would pick the winner. They count in "
    "every error shown, but not in the ranking."
)


def lone_blocks(curves: Sequence[Curve], sizes: np.ndarray) -> np.ndarray:
    """Whether each block of squared errors stands alone."""
    sums = np.concatenate([curve.sums["mse"] for curve in curves])
    best, least = sums[np.nanargmin(sums.sum(axis=1))], np.fmin.reduce(sums)
    usual = (best.sum() - best) / np.maximum(sizes.sum() - sizes, 1) * sizes
    return (least > SHARE * best.sum()) & (least > TIMES * usual) & (best.sum() >= 1e-10 * sums[0].sum())
