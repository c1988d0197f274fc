"""The information matrix of a logistic or Poisson model at its fit, and whether its likelihood has a maximum.

At a maximum, Newton's step is next to nothing. Where a line separates the classes, or the counts of 0, each step
adds about 1 to the scores of the nearest separated rows, for ever.
"""

from functools import partial

import numpy as np

from fhat.design.formula.terms import Design
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.errors import InputError, quoted
from fhat.inference.basis import Basis, project
from fhat.inference.solution import Solution, criteria
from fhat.numerics.solvers.multinomial import Multinomial
from fhat.numerics.solvers.newton import Problem
from fhat.numerics.solvers.poisson import Poisson, means_of

SETTLED = 1e-8
MOST_STEPS = 6
OVERDISPERSED = 0.01
"""Below this p-value for Pearson's chi-squared, the errors allow for the extra scatter."""
_SEPARATION = (
    "There is separation: {} can {} coefficients then always fit better, so their size means nothing. Predictions "
    "still work. To get tests, merge rare levels or leave out the column; to steady the estimates, give a penalty."
)
_OF_CLASSES = "tell some or all of the rows' classes without a mistake. Larger"
_OF_COUNTS = "pick out rows whose counts are all 0. Lower"


def _derivatives(basis: Basis, counts: np.ndarray, point: np.ndarray, rows: Rows) -> np.ndarray:
    """Minus the log-likelihood, its gradient and its Hessian, end to end so that one pass gives them all."""
    positions, only = basis.positions(rows), np.arange(1)
    unpenalised = np.zeros((1, len(positions)))
    problem: Problem = (
        Multinomial(lambda function: function(positions, rows.target), counts, unpenalised)
        if len(counts) > 1
        else Poisson(
            lambda function: function(positions, basis.design.offsets(rows), rows.target), 1, unpenalised
        )
    )
    return np.concatenate([*problem.slope(point[None], only), problem.hessian(point[None], only)], axis=None)


def _maximum(
    design: Design, sample: Sample, counts: np.ndarray, estimates: np.ndarray
) -> tuple[Basis, np.ndarray, np.ndarray, float, str]:
    """The basis, the maximum near `estimates`, a root of the inverse information, the loss there, and some names.

    The names are empty if there is a maximum. Otherwise they are the terms along which the likelihood keeps rising,
    and the point stays at `estimates`.
    """
    basis, terms, _ = project(design, sample)
    start, losses = estimates @ terms.T, list[float]()
    point, derivatives = start.ravel(), partial(_derivatives, basis, counts)
    for _ in range(MOST_STEPS):
        sums = sample.scan(partial(derivatives, point))
        loss, gradient, hessian = sums[0], sums[1 : 1 + start.size], sums[1 + start.size :]
        spectrum, turn = np.linalg.eigh(hessian.reshape(start.size, -1))
        root = turn / np.sqrt(np.maximum(spectrum, 1e-15 * spectrum[-1]))
        step = -root @ (root.T @ gradient)
        point, losses = point + step, [*losses, loss]
        if np.abs(step).max() <= SETTLED * max(np.abs(point).max(), np.sqrt(sample.size)):
            return basis, point.reshape(start.shape), root, loss + gradient @ step / 2, ""
    sizes = np.zeros(design.width)
    sizes[basis.kept] = np.linalg.norm(basis.factor, axis=0)
    sizes *= np.abs(basis.whiten @ step.reshape(start.shape).T).max(axis=1)
    sizes[: design.intercept] = 0.0
    names = [design.names[place] for place in np.argsort(-sizes) if sizes[place] > 0.01 * sizes.max()]
    return basis, start, root, losses[0], quoted(names, 5)


def _statistics(
    points: np.ndarray, rows: int, deviance: float, null: float, tested: bool
) -> dict[str, float]:
    found = {
        "rank": points.size,
        "df_residual": rows * len(points) - points.size,
        "deviance": max(deviance, 0.0),
        "null_deviance": null,
    }
    if tested and (slopes := points.size - len(points)):
        found |= {"chi_squared": max(null - found["deviance"], 0.0), "chi_squared_df": slopes}
    return found


def logistic(design: Design, sample: Sample, counts: np.ndarray, estimates: np.ndarray) -> Solution:
    """`estimates` are the fitted model's, (classes, terms)."""
    basis, points, root, loss, runaway = _maximum(design, sample, counts, estimates[1:] - estimates[0])
    withheld = runaway and _SEPARATION.format(runaway, _OF_CLASSES)
    null = -2 * counts @ np.log(counts / sample.size)
    statistics = _statistics(points, sample.size, 2 * loss, null, not withheld)
    if not withheld:
        statistics |= criteria(-loss, points.size, sample.size)
    estimates = basis.raw(basis.whiten @ points.T).T
    return Solution(basis, "logit", points, estimates, root, 1.0, statistics, withheld)


def _count_sums(basis: Basis, point: np.ndarray, rows: Rows) -> np.ndarray:
    """Deviance, Pearson's chi-squared, log-likelihood, two sums for the null deviance, and fractional targets."""
    from scipy.special import gammaln, xlogy

    y, offsets = rows.target, basis.design.offsets(rows)
    means = np.maximum(means_of(point @ basis.positions(rows) + offsets), 1e-300)
    each = (
        2 * (xlogy(y, y / means) - y + means),
        (y - means) ** 2 / means,
        xlogy(y, means) - means - gammaln(y + 1),
        xlogy(y, y) - y * offsets,
        np.exp(offsets),
        y != np.rint(y),
    )
    return np.sum(each, axis=1)


def poisson(design: Design, sample: Sample, counts: np.ndarray, estimates: np.ndarray) -> Solution:
    from scipy.special import chdtrc

    if not (total := summary_of(sample).target_sum):
        raise InputError("Every count is 0, so there is nothing to test.")
    basis, point, root, _, runaway = _maximum(design, sample, counts, estimates)
    deviance, pearson, likelihood, saturated, exposure, fractions = sample.scan(
        partial(_count_sums, basis, point[0])
    )
    left, withheld = sample.size - point.size, runaway and _SEPARATION.format(runaway, _OF_COUNTS)
    null = 2 * (saturated - total * np.log(total / exposure))
    statistics = _statistics(point, sample.size, deviance, null, not withheld)
    if left:
        statistics["dispersion"] = pearson / left
    if not (withheld or fractions):
        statistics |= criteria(likelihood, point.size, sample.size)
    # A target with fractions is no count, so nothing ties its variance to its mean.
    scattered = left > 0 and bool(fractions or chdtrc(left, pearson) < OVERDISPERSED)
    estimates = basis.raw(basis.whiten @ point.T).T
    return Solution(basis, "log", point, estimates, root, 1.0, statistics, withheld, scattered)
