"""95% intervals for an error rate and for a mean squared error."""

import math
from dataclasses import dataclass, field
from math import ceil, floor

import numpy as np

Z = 1.959963984540054
HEAVY, TELLING = 9.0, 0.006
"""Misses have a heavy tail if their kurtosis is above both HEAVY and TELLING times their number.

Normal misses have 3, and Student's t with 5 degrees of freedom has 9. Among many rows, a tail is well sampled.
"""
HEAVY_TAIL = (
    "The misses have a heavy tail, so the MSE and RMSE have no sure upper end: rarer and larger misses than the "
    "table's may raise them. Go by the median miss."
)
WOBBLE = 2.0
"""The folds' models differ from the returned one, so their misses count as this many times fewer for its median."""


@dataclass(frozen=True)
class Estimate:
    estimate: float
    low: float
    high: float
    heavy_tail: bool = field(default=False, kw_only=True)
    """A few huge misses make up much of this MSE, so rarer ones that the table lacks may put it above `high`."""

    def root(self) -> "Estimate":
        """RMSE from MSE."""
        return Estimate(
            math.sqrt(self.estimate), math.sqrt(self.low), math.sqrt(self.high), heavy_tail=self.heavy_tail
        )


def wilson(errors: float, rows: float) -> Estimate:
    """Wilson's score interval for a rate. It has width even when no errors were seen."""
    rate, pull = errors / rows, Z**2 / rows
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull)
    return Estimate(rate, centre - half if errors > 0 else 0.0, centre + half if errors < rows else 1.0)


def student(freedom: float) -> float:
    """The 97.5% point of Student's t."""
    from scipy.special import stdtrit  # only work that gives an interval waits for SciPy

    return float(stdtrit(max(freedom, 1), 0.975))


def standard_error(sums: np.ndarray, sizes: np.ndarray) -> float:
    """Of the mean loss, from independent blocks of rows."""
    blocks, rows = len(sizes), float(sizes.sum())
    gaps = sums - sizes * (sums.sum() / rows)
    return math.sqrt(gaps @ gaps * blocks / max(blocks - 1, 1)) / rows


def _worth(sums: np.ndarray, sizes: np.ndarray) -> float:
    """How many independent rows these blocks of 0/1 losses are worth."""
    rows = float(sizes.sum())
    seen, spread = float(sums.sum()) / rows, standard_error(sums, sizes) * student(len(sizes) - 1) / Z
    return min(rows, seen * (1 - seen) / spread**2) if spread > 0 else len(sizes)


def rate_interval(
    rate: float, sums: np.ndarray, sizes: np.ndarray, grouped: bool, wobble: float = 1.0
) -> Estimate:
    """Wilson's interval. Rows that err together in groups count as the independent rows that they are worth."""
    rows = (_worth(sums, sizes) if grouped else float(sizes.sum())) / wobble
    interval = wilson(rate * rows, rows)
    return Estimate(rate, interval.low, interval.high)


def mean_interval(mean: float, sums: np.ndarray, sizes: np.ndarray, wobble: float = 1.0) -> Estimate:
    """For squared errors, which are skewed: a sample that missed the large ones looks both low and sure.

    So the interval is for the logarithm, its relative error is at least that of Gaussian errors, and its
    upper end allows for the largest losses being under-represented: it is mean / (1 - t * relative error),
    which is what solving for the true mean gives when the error grows with it.
    """
    rows, seen = float(sizes.sum()), float(sums.sum())
    relative = max(standard_error(sums, sizes) * rows / seen if seen > 0 else 0.0, math.sqrt(2 / rows))
    reach = relative * math.sqrt(wobble) * student(len(sizes) - 1)
    upper = 1 + reach + reach**2 + reach**3  # the series of 1 / (1 - reach), which stays finite
    return Estimate(mean, mean * math.exp(-reach), mean * upper)


def wobble_of(rows: int, columns: int) -> float:
    """How many times fewer cross-validated rows count, because each also shapes the fits that predict the others.

    That matters as the columns near the rows in number (Bates, Hastie and Tibshirani, 2024).
    """
    return min(1 + columns / rows, WOBBLE)


def has_heavy_tail(misses: np.ndarray) -> bool:
    squares = (misses / max(np.abs(misses).max(), 1e-300)) ** 2
    return bool(np.mean(squares**2) > max(HEAVY, TELLING * len(misses)) * np.mean(squares) ** 2)


def median_miss(misses: np.ndarray, together: np.ndarray | None, wobble: float = 1.0) -> Estimate:
    """The size that half of the misses stay under. Its interval is that of the half, read off the sorted sizes."""
    ordered, last = np.sort(sizes := np.abs(misses)), len(misses) - 1
    middle, rows = float(ordered[last // 2] + ordered[(last + 1) // 2]) / 2, float(len(sizes))
    if together is not None:
        rows = _worth(*in_blocks((sizes <= middle) * 1.0, together))
    half = wilson(rows / wobble / 2, rows / wobble)
    return Estimate(middle, float(ordered[floor(last * half.low)]), float(ordered[ceil(last * half.high)]))


def in_blocks(losses: np.ndarray, together: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The sums and sizes of blocks. `together` labels rows that may err together; without it each is a block."""
    if together is None:
        return losses, np.ones(len(losses))
    labels = np.unique(together, return_inverse=True)[1]
    return np.bincount(labels, losses), np.bincount(labels).astype(np.float64)


def chance_margin(gains: np.ndarray, together: np.ndarray | None) -> float:
    """How far from 0 the mean of these rows' gains must be to be more than chance. Infinite with only one block."""
    sums, sizes = in_blocks(gains, together)
    return student(len(sizes) - 1) * standard_error(sums, sizes) if len(sizes) > 1 else math.inf


def estimate(losses: np.ndarray, is_rate: bool, together: np.ndarray | None = None) -> Estimate:
    """The mean of each row's loss, with its interval."""
    mean, (sums, sizes) = float(losses.mean()), in_blocks(losses, together)
    if is_rate:
        return rate_interval(mean, sums, sizes, grouped=together is not None)
    return mean_interval(mean, sums, sizes)
