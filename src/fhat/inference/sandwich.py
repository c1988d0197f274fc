"""Standard errors that assume less: bread x (sums of the rows' scores)^2 x bread.

Each method gives a root of the covariance of `Solution.points`. Those for groups and times also give the degrees of
freedom for their tests.
"""

from functools import partial

import numpy as np

from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.errors import counted
from fhat.inference.solution import Solution
from fhat.numerics import threads

FEWEST_GROUPS = 5
FEWEST_TIMES = 30
ALONE = 1 - 1e-9
"""A row with this leverage is fitted exactly, so its residual says nothing of its variance."""


class Unsupported(Exception):
    """These rows cannot support these errors. The message says why."""


def _wrapped(solution: Solution, meat: np.ndarray) -> np.ndarray:
    spectrum, turn = np.linalg.eigh(meat)
    return solution.root @ (solution.root.T @ (turn * np.sqrt(np.maximum(spectrum, 0.0))))


def _inflated_squares(solution: Solution, rows: Rows) -> np.ndarray:
    positions, fitted, residuals = solution.local(rows)
    leverage = solution.leverage(positions, fitted)
    positions *= residuals / np.where(leverage < ALONE, 1 - leverage, np.nan)
    return positions @ positions.T


def hc3(solution: Solution, sample: Sample) -> np.ndarray:
    """Each row may have its own variance (MacKinnon and White, 1985)."""
    meat = sample.scan(partial(_inflated_squares, solution))
    if np.isnan(meat).any():
        raise Unsupported(
            "HC3 errors need each row's residual, and one row is fitted exactly (its leverage is 1), as the "
            "only row of a level is. Merge rare levels."
        )
    return _wrapped(solution, meat)


def _summed_scores(solution: Solution, rows: Rows, labels: np.ndarray, chunk: int) -> np.ndarray:
    """(labels, unknowns): the rows' scores, summed within each label."""
    order = np.argsort(labels, kind="stable")

    def of(span: slice) -> tuple[np.ndarray, np.ndarray]:
        positions, _, residuals = solution.local(rows[order[span]])
        own, starts = np.unique(labels[order[span]], return_index=True)
        scores = (residuals[:, None] * positions).reshape(solution.points.size, -1)
        return own, np.add.reduceat(scores, starts, axis=1).T

    sums = np.zeros((labels.max() + 1, solution.points.size))
    for own, part in threads.each(of, threads.spans(len(rows), chunk)):
        sums[own] += part
    return sums


def by_group(solution: Solution, sample: Sample, groups: np.ndarray) -> tuple[np.ndarray, int]:
    """Rows in a group may be alike in any way (Liang and Zeger, 1986), with the usual small-sample factor."""
    groups = np.unique(groups, return_inverse=True)[1]
    if (count := int(groups.max()) + 1) < FEWEST_GROUPS:
        raise Unsupported(
            f"Rows in a group are not independent, and {counted(count, 'group')} is too few to allow for that. "
            f"Tests need at least {FEWEST_GROUPS}."
        )
    sums = _summed_scores(solution, sample.rows(), groups, sample.layout.chunk)
    factor = count / (count - 1) * (sample.size - 1) / max(sample.size - solution.points.size, 1)
    return _wrapped(solution, factor * (sums.T @ sums)), count - 1


def over_time(solution: Solution, sample: Sample, times: np.ndarray) -> tuple[np.ndarray, int]:
    """Rows near in time may be alike. The slowest 0.4 T^(2/3) cosines of the scores measure how much
    (Lazarus, Lewis, Stock and Watson, 2018). Rows at one time are summed first, so their order is immaterial."""
    from scipy.fft import dct

    distinct, moments = np.unique(times, return_inverse=True)
    if len(distinct) < FEWEST_TIMES:
        raise Unsupported(
            f"Rows in time order are not independent, and {counted(len(distinct), 'different time')} is too few "
            f"to allow for that. Tests need at least {FEWEST_TIMES}."
        )
    count = int(0.4 * len(distinct) ** (2 / 3))
    sums = _summed_scores(solution, sample.rows(), moments, sample.layout.chunk)
    waves = dct(sums, axis=0, norm="ortho", overwrite_x=True)[1 : count + 1]
    return _wrapped(solution, len(distinct) / count * (waves.T @ waves)), count
