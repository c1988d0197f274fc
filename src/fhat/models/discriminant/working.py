"""Bayes' rule worked for one row: the prior, times how likely the row is in each class."""

from collections.abc import Sequence

import numpy as np

from fhat.document import Grid
from fhat.models.protocol.bayes import log_priors
from fhat.models.protocol.core import Core, Work
from fhat.plain import figures, from_log

LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


def by_bayes_rule(
    core: Core,
    chances: np.ndarray,
    logs: np.ndarray,
    how: str,
    lines: Sequence[Sequence[str]],
    relative: bool = False,
) -> Work:
    """`logs` are the log likelihoods, and `how` and `lines` say how they were found."""
    top, priors = ["", *core.schema.target.levels], core.path.counts / core.path.counts.sum()
    joint = ["prior x likelihood", *map(from_log, np.log(priors) + logs)]
    steps = [
        ("Start from each class's share of the training rows.", Grid(top, [figures("prior", priors)])),
        (
            f"Find how likely the row is in each class: {how}",
            Grid(top, [*lines, ["likelihood", *map(from_log, logs)]]),
        ),
        (
            "Multiply prior by likelihood, and divide by the sum over the classes. That is Bayes' rule.",
            Grid(top, [joint, figures("posterior", chances)]),
        ),
    ]
    return steps, {"priors": priors, "log_likelihoods": logs, "relative": relative}


def by_normal_curves(
    core: Core,
    chances: np.ndarray,
    scores: np.ndarray,
    shape: str,
    spread: tuple[np.ndarray, np.ndarray] | None,
) -> Work:
    """`spread` holds a root of the inverse covariance, and the row's squared distance from each class's mean.

    It is None where columns are tied to each other, since they then have no joint density.
    """
    how = f"the height of a normal curve with the class's mean and {shape}."
    if spread is None:
        logs = scores - log_priors(core.path.counts)
        how += " Only their ratios matter, so each is shown over the largest."
        return by_bayes_rule(core, chances, logs - logs.max(), how, [], relative=True)
    roots, squares = spread
    logs = np.linalg.slogdet(roots)[1] - squares / 2 - core.schema.layout.width * LOG_ROOT_TWO_PI
    distances = figures("standard deviations from the mean", np.sqrt(np.maximum(squares, 0.0)))
    return by_bayes_rule(core, chances, logs, how, [distances])
