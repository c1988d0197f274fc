"""What each level of a text column says of the target, without showing a training row its own target."""

import numpy as np

_PRIOR = 3.0
"""A level's mean is shrunk as if it had this many more rows of the overall mean."""


def shrunk(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each level's mean, from its rows' count and their sum of a target whose overall mean is 0."""
    return sums / (counts + _PRIOR)


def level_means(
    codes: np.ndarray, size: int, target: np.ndarray, folds: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean target for each code below `size`. And for each row, its level's mean in the other folds.

    The rows must be in random order, and the target's overall mean must be 0.
    """
    cells = np.arange(len(codes)) % folds * size + codes
    counts, sums = (np.bincount(cells, own, folds * size).reshape(folds, size) for own in (None, target))
    count, total = counts.sum(axis=0), sums.sum(axis=0)
    return shrunk(np.bincount(codes, target, size), count), shrunk(total - sums, count - counts).take(cells)
