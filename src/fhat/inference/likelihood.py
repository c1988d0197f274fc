"""Logistic regression's information matrix at the fitted model, and whether its likelihood has a maximum.

At a maximum, Newton's step is next to nothing. Where a line separates the classes, each step adds about 1 to
the log-odds of the nearest separated rows, for ever.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from fhat.design.formula.terms import Design
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.errors import quoted
from fhat.inference.basis import Basis, Responses, project
from fhat.inference.solution import Solution, criteria
from fhat.numerics.solvers.multinomial import Multinomial
from fhat.numerics.solvers.newton import Problem

SETTLED = 1e-8
MOST_STEPS = 6


def _on_basis(basis: Basis, function: Callable[..., np.ndarray], rows: Rows) -> np.ndarray:
    return function(basis.positions(rows), rows.target)


def maximum(
    problem: Problem, start: np.ndarray, rows: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The maximum near `start`, a root of the inverse information there, and None.

    If there is no maximum, it gives `start`, and last the direction in which the likelihood keeps rising.
    """
    point, which = start, np.arange(1)
    for _ in range(MOST_STEPS):
        _, (gradient,) = problem.slope(point, which)
        spectrum, turn = np.linalg.eigh(problem.hessian(point, which)[0])
        root = turn / np.sqrt(np.maximum(spectrum, 1e-15 * spectrum[-1]))
        step = -root @ (root.T @ gradient)
        point = point + step
        if np.abs(step).max() <= SETTLED * max(np.abs(point).max(), np.sqrt(rows)):
            return point, root, None
    return start, root, step[None]


def runaway_terms(basis: Basis, step: np.ndarray) -> list[str]:
    """The terms that the runaway direction uses."""
    design, sizes = basis.design, np.zeros(basis.design.width)
    sizes[basis.kept] = np.linalg.norm(basis.factor, axis=0)
    sizes *= np.abs(basis.whiten @ step.T).max(axis=1)
    sizes[: design.intercept] = 0.0
    return [design.names[place] for place in np.argsort(-sizes) if sizes[place] > 0.01 * sizes.max()]


def _separation(names: list[str]) -> str:
    return (
        f"There is separation: {quoted(names, 5)} can tell some or all of the rows' classes without a mistake. "
        "Larger coefficients then always fit better, so their size means nothing. Predictions still work. "
        "To get tests, merge rare levels or leave out the column; to steady the estimates, give a penalty."
    )


def solve(design: Design, sample: Sample, log_odds: Responses) -> Solution:
    """`log_odds` gives the fitted model's, for each class after the first."""
    basis, start, _ = project(design, sample, log_odds, residuals=False)
    counts = summary_of(sample).counts
    problem = Multinomial(
        lambda function: sample.scan(partial(_on_basis, basis, function)), counts, np.zeros((1, len(start)))
    )
    point, root, runaway = maximum(problem, start.T.reshape(1, -1), sample.size)
    withheld = "" if runaway is None else _separation(runaway_terms(basis, runaway.reshape(problem.shape)))
    (loss,), _ = problem.slope(point, np.arange(1))
    points, others = point.reshape(problem.shape), len(counts) - 1
    statistics = {
        "rank": point.size,
        "df_residual": sample.size * others - point.size,
        "deviance": 2 * max(loss, 0.0),
        "null_deviance": -2 * counts @ np.log(counts / sample.size),
    }
    if not withheld:
        statistics |= criteria(-loss, point.size, sample.size)
    if not withheld and point.size > others:
        gain = max(statistics["null_deviance"] - statistics["deviance"], 0.0)
        statistics |= {"chi_squared": gain, "chi_squared_df": point.size - others}
    return Solution(
        basis, "logit", points, basis.raw(basis.whiten @ points.T).T, root, 1.0, statistics, withheld
    )
