"""Least squares to the last digit: QR, and then corrections from residuals worked out in doubled precision."""

from functools import partial

import numpy as np

from fhat.design.formula.terms import Design
from fhat.design.rows import Rows
from fhat.design.sample import Sample
from fhat.errors import counted
from fhat.inference.basis import MOST_INFLATION, SMALL, Basis, project
from fhat.inference.solution import Solution, criteria
from fhat.numerics.double_double import Doubled


def _exact_sums(basis: Basis, weights: Doubled, rows: Rows) -> Doubled:
    """X'r and then r'r, for the residuals r of these weights."""
    design = basis.design
    matrix = Doubled.of(design.columns(rows))
    for span, poly in design.steadied.values():
        x = Doubled.of(poly.values(design.filled(rows)))
        for place, line in enumerate(poly.basis(x), start=span.start):
            matrix[place] = line
    matrix = matrix - basis.centre[:, None]
    residuals = Doubled.of(rows.target) - (matrix * weights[:, None]).sum()
    sums = Doubled.of(np.zeros(design.width + 1))
    sums[:-1], sums[-1] = (matrix * residuals).transposed().sum(), (residuals * residuals).sum()
    return sums


def _statistics(rows: int, rank: int, intercept: bool, explained: float, rss: float) -> dict[str, float]:
    """As R gives them. With no intercept, R squared is measured from 0."""
    left, used, total = rows - rank, rank - intercept, explained + rss
    found = {"rank": rank, "df_residual": left, "rss": rss, "r_squared": explained / total}
    if left:
        found |= {"sigma": np.sqrt(rss / left), "adj_r_squared": 1 - rss / total * (rows - intercept) / left}
    if left and rss:
        likelihood = -rows / 2 * (np.log(2 * np.pi * rss / rows) + 1)
        found |= criteria(likelihood, rank + 1, rows)
        found |= {"f": explained / used / (rss / left), "f_df": used} if used else {}
    return found


def solve(design: Design, sample: Sample) -> Solution:
    basis, points, (rss,) = project(design, sample, target=True)
    point, rank = points[:, -1], len(basis.kept)
    weights = Doubled.of(basis.whiten @ point)
    rounds = 2 if sample.size * design.width <= SMALL else int(basis.inflation > MOST_INFLATION)
    for _ in range(rounds):
        sums = sample.scan(partial(_exact_sums, basis, weights)).high
        step = basis.whiten.T @ sums[:-1]
        weights, rss = weights + basis.whiten @ step, max(sums[-1] - step @ step, 0.0)
        if step @ step <= 1e-28 * (point @ point):
            break
    left, withheld = sample.size - rank, ""
    if not left or rss <= 1e-30 * (point @ point):
        rss = 0.0
        withheld = (
            "The fit passes through every row exactly, so there is no scatter to test against. Check that no "
            "column was worked out from the target."
            if left
            else f"With as many terms as rows ({counted(rank, 'term')}), the fit passes through every row, and "
            "nothing is left to measure the scatter with. Add rows, or use fewer terms."
        )
    withheld = withheld if rank else "Every term is 0 in every row, so there is nothing to test."
    explained = float(point[design.intercept :] @ point[design.intercept :])
    statistics = _statistics(sample.size, rank, design.intercept, explained, rss)
    estimates = (
        basis.exactly_raw(weights)[None] if rounds or design.steadied else basis.raw(weights.high[:, None]).T
    )
    dispersion = rss / left if left else np.nan
    return Solution(basis, "identity", point[None], estimates, np.eye(rank), dispersion, statistics, withheld)
