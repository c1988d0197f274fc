"""From least-squares fits of the classes' 0/1 columns to probabilities.

A class's score is a * its lift + b * the log of its share, and the probabilities are the softmax of the scores.
"""

import numpy as np

from fhat.models.protocol.scores import chances_of

SOFTNESS = 0.6
"""Near a chance of 0, within this over the number of classes, a lift follows the chance and not its log."""
STEPS = 7
PULL = 0.02
"""A slight ridge on a and b, which keeps them finite where the classes are told apart without a miss."""


def lifts(fits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """About the log of each fitted chance over the class's share. `fits` is (..., classes, rows), less the shares.

    A fitted chance may be below 0, so arcsinh stands in for the log.
    """
    chances, shares = fits + shares[:, None], shares[:, None]
    width = SOFTNESS / np.count_nonzero(shares)
    return np.arcsinh(chances / width) - np.arcsinh(shares / width)


def calibrated(fits: np.ndarray, member: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(dial values, 2): the a and b of greatest likelihood, by Newton's method. `a` is never below 0.

    `fits` is (dial values, classes, rows) of lifts, each made without its own row, and `member` is (classes, rows).
    """
    classes, rows = member.shape
    wanted = member * (1 - 1 / rows) + 1 / (rows * classes)  # as if one row's class were in doubt
    logs = np.log(shares) - np.log(shares).mean()
    # Newton's method is safe from where the probabilities are all mild.
    found = np.column_stack([1 / (0.3 + np.abs(fits).max(axis=(1, 2))), np.ones(len(fits))])
    goal = np.column_stack(
        [np.einsum("vkr,kr->v", fits, wanted), np.full(len(fits), logs @ wanted.sum(axis=1))]
    )
    for _ in range(STEPS):
        chances = chances_of(found[:, :1, None] * fits + found[:, 1:, None] * logs[:, None])
        weighted, totals = chances * fits, chances.sum(axis=2)
        means = np.stack([weighted.sum(axis=1), logs @ chances], axis=1)
        both = weighted.sum(axis=2) @ logs
        squares = np.stack([np.einsum("vkr,vkr->v", weighted, fits), both, both, totals @ logs**2], axis=1)
        curvature = squares.reshape(-1, 2, 2) - means @ means.transpose(0, 2, 1) + PULL * np.eye(2)
        slope = goal - means.sum(axis=2) - PULL * (found - [0.0, 1.0])
        step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
        # A step may at most about double a or halve it, and move b by 1, so that it cannot overshoot far.
        room = np.where(step[:, 0] > 0, found[:, 0] + 2, 0.7 * found[:, 0])
        found += step / np.maximum(np.maximum(np.abs(step[:, 0]) / room, np.abs(step[:, 1])), 1.0)[:, None]
    return found
