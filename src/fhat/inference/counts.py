"""Poisson regression's information matrix at the fitted model, and whether the counts vary more than it allows."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import chdtrc, gammaln, xlogy

from fhat.design.formula.terms import Design
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.errors import InputError, quoted
from fhat.inference.basis import Basis, Responses, project
from fhat.inference.likelihood import maximum, runaway_terms
from fhat.inference.solution import Solution, criteria
from fhat.numerics.solvers.poisson import Poisson, means_of

OVERDISPERSED = 0.01
"""Below this p-value for Pearson's chi-squared, the errors allow for the extra scatter."""


def _on_basis(basis: Basis, function: Callable[..., np.ndarray], rows: Rows) -> np.ndarray:
    return function(basis.positions(rows), basis.design.offsets(rows), rows.target)


def _less_offsets(design: Design, log_means: Responses, rows: Rows) -> np.ndarray:
    return log_means(rows) - design.offsets(rows)


def _sums(point: np.ndarray, matrix: np.ndarray, offsets: np.ndarray, y: np.ndarray) -> np.ndarray:
    means = np.maximum(means_of(point @ matrix + offsets), 1e-300)
    each = (
        2 * (xlogy(y, y / means) - y + means),
        (y - means) ** 2 / means,
        xlogy(y, means) - means - gammaln(y + 1),
        xlogy(y, y) - y * offsets,
        np.exp(offsets),
        y != np.rint(y),
    )
    return np.sum(each, axis=1)


def solve(design: Design, sample: Sample, log_means: Responses) -> Solution:
    if not (total := summary_of(sample).target_sum):
        raise InputError("Every count is 0, so there is nothing to test.")
    basis, start, _ = project(design, sample, partial(_less_offsets, design, log_means), residuals=False)
    problem = Poisson(
        lambda function: sample.scan(partial(_on_basis, basis, function)), total, np.zeros_like(start.T)
    )
    point, root, runaway = maximum(problem, start.T, sample.size)
    deviance, pearson, likelihood, saturated, exposure, fractions = problem.scan(partial(_sums, point[0]))
    left, withheld = sample.size - point.size, ""
    statistics = {
        "rank": point.size,
        "df_residual": left,
        "deviance": max(deviance, 0.0),
        "null_deviance": 2 * (saturated - total * np.log(total / exposure)),
    } | ({"dispersion": pearson / left} if left else {})
    if runaway is not None:
        withheld = (
            f"There is separation: {quoted(runaway_terms(basis, runaway), 5)} can pick out rows whose counts are all "
            "0. Lower coefficients then always fit better, so their size means nothing. Predictions still work. To "
            "get tests, merge rare levels or leave out the column; to steady the estimates, give a penalty."
        )
    elif not fractions:
        statistics |= criteria(likelihood, point.size, sample.size)
    if not withheld and point.size > 1:
        gain = max(statistics["null_deviance"] - deviance, 0.0)
        statistics |= {"chi_squared": gain, "chi_squared_df": point.size - 1}
    # A target with fractions is no count, so nothing ties its variance to its mean.
    scattered = left > 0 and bool(fractions or chdtrc(left, pearson) < OVERDISPERSED)
    estimates = basis.raw(basis.whiten @ point.T).T
    return Solution(basis, "log", point, estimates, root, 1.0, statistics, withheld, scattered)
