"""The error in the next stretch of time, where the past stretches differ by more than chance.

Misses that wander start each stretch where the last one ended. That standing miss is known for the next stretch too,
so only the rest of the error has to be judged from how the past stretches differed.
"""

import math

import numpy as np

from fhat.design.problem import numbered
from fhat.validation.curves import PARTS, HeldOut, parts_of
from fhat.validation.intervals import Estimate, standard_error, student

FADING = 0.8
"""Each stretch of time has this many times the weight of the one after it."""
LATEST = 25
"""The standing miss is the mean over the last 1 / LATEST of a stretch."""


def _next_mean(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The ends of an interval for one more stretch's mean loss, without the noise of its rows."""
    stretches = parts_of(sizes)
    each = [stretches == place for place in np.unique(stretches)]
    means = np.array([sums[own].sum() / sizes[own].sum() for own in each])
    noise = np.array([standard_error(sums[own], sizes[own]) for own in each])
    weights = FADING ** np.arange(len(each))[::-1]
    weights /= weights.sum()
    centre, share = weights @ means, weights @ weights  # the share of one stretch in their mean's variance
    seen = weights @ (means - centre) ** 2 / (1 - share)
    between = max(seen - weights @ noise**2, 0)
    reach = student(len(each) - 1) * math.sqrt(between + share * seen)
    # Losses are skewed, and never reach 0.
    return np.array([max(centre - reach, means.min() / 3), centre + reach])


def _with_standing_miss(held: HeldOut) -> np.ndarray:
    """`_next_mean` of squared misses in time order, given the miss that stands at their end."""
    misses, blocks = held.fair[:, 0] - held.truth, numbered(held.blocks)
    sizes, length = np.bincount(blocks), max(len(misses) // PARTS, 1)
    few, totals = max(round(length / LATEST), 1), np.append(0, np.cumsum(misses))
    standing = (totals[few:] - totals[:-few]) / few
    before, after = standing[:-length], (totals[few + length :] - totals[few:-length]) / length
    if not (spread := before @ before):
        return _next_mean(np.bincount(blocks, misses**2), sizes)
    lasting = np.clip(before @ after / spread, 0, 1)  # the share of a standing miss that a stretch keeps
    doubt = student(PARTS - 1) * math.sqrt(np.sum((after - lasting * before) ** 2) / spread / (PARTS - 1))
    stretch = parts_of(sizes)[blocks]
    rest = misses - lasting * standing[np.maximum(np.searchsorted(stretch, stretch) - few, 0)]
    kept = np.clip([lasting - doubt, lasting + doubt], 0, 1) * standing[-1]
    return _next_mean(np.bincount(blocks, rest**2), sizes) + kept**2


def for_next_stretch(
    error: Estimate, sums: np.ndarray, sizes: np.ndarray, is_rate: bool, held: HeldOut | None = None
) -> Estimate:
    """Widened to hold the error in one more stretch. `held` has the predictions behind the blocks' `sums`."""
    if len(np.unique(parts_of(sizes))) < 3:
        return error
    ends = _with_standing_miss(held) if held and held.in_order and not is_rate else _next_mean(sums, sizes)
    low, high = np.clip(ends, 0, 1 if is_rate else np.inf).tolist()
    return Estimate(error.estimate, min(low, error.low), max(high, error.high))
