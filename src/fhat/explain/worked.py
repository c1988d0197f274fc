"""One prediction, worked as a student would work it by hand."""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.errors import InputError
from fhat.inference.anatomy import Anatomy
from fhat.models.discriminant.naive_bayes import Independent
from fhat.models.discriminant.qda import Quadratic
from fhat.models.linear.affine import Affine
from fhat.models.protocol.bayes import log_priors
from fhat.models.protocol.record import Coefficients, Record

LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


@dataclass(frozen=True, eq=False)
class Shares:
    values: np.ndarray  # (terms,)
    shares: np.ndarray  # (equations, terms): coefficient x value, and 0 for an aliased term
    totals: np.ndarray  # (equations,)
    rest: np.ndarray
    """What the shares leave of the totals, in a row where an aliased term no longer follows from the others."""


def shares(anatomy: Anatomy, found: Coefficients, row: Rows) -> Shares:
    values, core = found.design.columns(row, raw=True)[:, 0], anatomy.core
    with np.errstate(over="ignore", invalid="ignore"):
        parts = np.nan_to_num(found.estimates) * values + 0.0
    if not np.isfinite(parts).all():
        raise InputError("This row's powers are too large to write down. Give the columns in larger units.")
    if not isinstance(core, Affine):
        totals = anatomy.fitted.path.predict(row).values[0, 0]
    elif core.link == "softmax":
        totals = anatomy.log_odds(row)[:, 0]
    else:
        totals = core.scores(anatomy.inputs(row))[-len(parts) :, 0, 0]
    rest = totals - parts.sum(axis=1)
    rounding = 1e-6 * (np.abs(parts).sum(axis=1) + bool(found.classes))
    return Shares(values, parts, totals, rest * (np.abs(rest) > rounding))


@dataclass(frozen=True, eq=False)
class Vote:
    values: np.ndarray  # (width,), filled and coded
    means: np.ndarray
    factors: np.ndarray
    """What each centred column is multiplied by."""
    places: np.ndarray | None
    """Where the neighbours stood in the training table."""
    gaps: np.ndarray  # (neighbours, width): scaled differences from the row
    distances: np.ndarray
    weights: np.ndarray
    targets: np.ndarray

    @property
    def scaled(self) -> np.ndarray:
        return (self.values - self.means) * self.factors


def vote(anatomy: Anatomy, record: Record, row: Rows) -> Vote:
    from fhat.models.knn import Neighbours

    core, row = anatomy.core, anatomy.inputs(row)
    assert isinstance(core, Neighbours)
    recipe, point = core.recipe, core.recipe.standardised(row)[:, 0]
    near, distances, weights = core.index.neighbours(point, int(core.values[0]))
    places = None if record.places is None else record.places[near]
    return Vote(
        recipe.columns(row)[:, 0],
        recipe.mean,
        recipe.weight,
        places,
        core.points[near] - point,
        distances,
        weights,
        core.targets[near],
    )


@dataclass(frozen=True, eq=False)
class Evidence:
    priors: np.ndarray  # (classes,)
    log_likelihoods: np.ndarray
    relative: bool
    """The likelihoods are over the largest, since columns that are tied to each other have no joint density."""
    factors: np.ndarray | None = None
    """For naive Bayes, (numeric and then text columns, classes): each one's log likelihood. NaN if left out."""
    distances: np.ndarray | None = None
    """From each class's mean, in that class's standard deviations."""


def _independent(core: Independent, row: Rows) -> np.ndarray:
    precisions = np.where(core.precisions > 0, core.precisions, np.nan)
    squares = (row.numbers[:, 0] - core.means) ** 2 * precisions
    levels = [
        table[:, code] if code >= 0 else np.full(len(table), np.nan)
        for table, code in zip(core.log_chances, row.codes[:, 0], strict=True)
    ]
    return np.vstack([((np.log(precisions) - squares) / 2 - LOG_ROOT_TWO_PI).T, *levels])


def evidence(anatomy: Anatomy, record: Record, row: Rows) -> Evidence:
    core, row = anatomy.core, anatomy.inputs(row)
    assert isinstance(core, Affine | Quadratic | Independent)
    priors = core.counts / core.counts.sum()
    if isinstance(core, Independent):
        factors = _independent(core, row)
        return Evidence(priors, np.nansum(factors, axis=0), False, factors)
    scores, width = core.scores(row)[:, 0, 0], core.recipe.layout.width
    logs = scores - log_priors(core.counts)
    if isinstance(core, Quadratic) and core.whiten.shape == (width, width):
        squares = 2 * (core.offsets[:, 0] - scores)
        roots = core.whiten @ core.turns * np.sqrt(core.weights[:, :1])
    elif isinstance(core, Affine) and (roots := record.precision) is not None:
        squares = ((roots.T @ core.recipe.centred(row)) ** 2).sum() - 2 * logs
    else:
        return Evidence(priors, logs - logs.max(), True)
    logs = np.linalg.slogdet(roots)[1] - squares / 2 - width * LOG_ROOT_TWO_PI
    return Evidence(priors, logs, False, distances=np.sqrt(np.maximum(squares, 0.0)))
