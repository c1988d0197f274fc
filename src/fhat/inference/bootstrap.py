"""Standard errors from fitting again on rows, or whole groups, drawn with replacement (Efron, 1979).

A resample is the training rows with whole-number weights, so each refit is Newton's method from the fit itself.
"""

import numpy as np

from fhat.design.sample import Sample
from fhat.errors import counted
from fhat.inference.sandwich import ALONE, FEWEST_GROUPS, Unsupported
from fhat.inference.solution import Solution
from fhat.numerics import threads

RESAMPLES = 1000
MOST_WORK = 2e8
"""The limit on rows x (terms^2 + 100). That much work takes about a minute."""
MOST_STEPS, MOST_LOST = 15, 0.02


def bootstrap(solution: Solution, sample: Sample, groups: np.ndarray | None) -> np.ndarray:
    """A root of the points' covariance, for one equation."""
    rank = solution.points.size
    if sample.size * (rank**2 + 100) > MOST_WORK:
        raise Unsupported(
            f"The bootstrap would take too long on {sample.size:,} rows of {counted(rank, 'term')}."
        )
    rows = sample.rows()
    positions, fitted, residuals = solution.local(rows)
    scores, leverage = solution.scores(positions, rows), solution.leverage(positions, fitted)
    if leverage.max() > ALONE:
        raise Unsupported(
            "One row is fitted exactly (its leverage is 1), as the only row of a level is, so no resample can show "
            "how that estimate varies. Merge rare levels."
        )
    units = np.arange(len(rows)) if groups is None else np.unique(groups, return_inverse=True)[1]
    if (count := int(units.max()) + 1) < FEWEST_GROUPS:
        raise Unsupported(f"The bootstrap needs at least {FEWEST_GROUPS} rows, or groups, to draw from.")
    # Number the rows or groups by leverage and residual, so that row order and units do not change the draws.
    keys = [np.bincount(units, own) for own in (leverage, residuals[0] ** 2)]
    units = np.argsort(np.lexsort([np.round(own / own.max(), 9) for own in keys]))[units]

    def refits(span: slice) -> np.ndarray:
        draws = np.random.default_rng(span.start).integers(count, size=(span.stop - span.start, count))
        weights = np.array([np.bincount(own, minlength=count) for own in draws])[:, units]
        moves = np.zeros((len(draws), rank))
        for _ in range(MOST_STEPS):
            means = solution.means((scores + moves @ positions)[None])[0]
            hessians = (positions * (weights * solution.variance(means))[:, None]) @ positions.T
            # A level that the resample lacks stays where it was.
            hessians += np.eye(rank) * (1e-11 * hessians.max(axis=(1, 2), keepdims=True) + 1e-300)
            gradients = (weights * (fitted + residuals - means)) @ positions.T
            steps = np.linalg.solve(hessians, gradients[:, :, None])[:, :, 0]
            moves += steps
            going = ~(np.abs(steps @ positions).max(axis=1) < 1e-3) & (solution.link != "identity")
            if not going.any():
                break
        return moves[~going]

    moves = np.concatenate(threads.run(refits, threads.spans(RESAMPLES, min(2**20 // positions.size, 100))))
    if len(moves) < (1 - MOST_LOST) * RESAMPLES:
        raise Unsupported(
            f"In {RESAMPLES - len(moves)} of {RESAMPLES:,} resamples there is separation, so the bootstrap has no "
            "spread to measure. Merge rare levels, or use the classical errors."
        )
    spectrum, turn = np.linalg.eigh(np.atleast_2d(np.cov(moves.T)))
    return turn * np.sqrt(np.maximum(spectrum, 0.0))
