"""Learning the kernel's space from small trial fits: it is stretched where they are steep, and shrunk elsewhere."""

from dataclasses import dataclass, replace

import numpy as np

from fhat.design.rows import Rows
from fhat.models.kernel.space import KNOTS, Scale, Space, standardised
from fhat.numerics.evidence import inverse_root, leading
from fhat.numerics.hats import interpolate
from fhat.numerics.matern import likeness

ROUNDS = 3
SPREAD = 0.3
"""The rows' mean squared distance from their centre. So little keeps the kernel smooth across the table."""
PENALTY = 0.04
POWER = 0.35
"""A direction is stretched by its mean squared slope to this power. At 1/2 it would follow the slope in full."""
TURN = 0.2
"""How much of the slopes' correlation is followed, which lets a mix of columns count as one direction."""
MOST_TURNED = 128
JITTER = 1e-7
"""Added to the landmarks' likeness to themselves, so that near copies among them can be solved for."""
LOC, SH, WIDTH, PERL = 0.33, 0.3, 3.0, 0.7
_APART = np.subtract.outer(np.arange(KNOTS - 1) + 0.5, np.arange(KNOTS))


@dataclass(frozen=True, eq=False)
class Trial:
    """Kernel ridge on a few landmarks, at one penalty."""

    points: np.ndarray
    landmarks: np.ndarray
    alike: np.ndarray
    decays: np.ndarray
    weights: np.ndarray
    """(landmarks, outputs)."""
    fits: np.ndarray
    """(outputs, rows)."""

    @staticmethod
    def of(points: np.ndarray, landmarks: np.ndarray, targets: np.ndarray) -> "Trial":
        """`landmarks` are places among the points, and `targets` is (outputs, rows)."""
        decays = np.empty((points.shape[1], len(landmarks)))
        alike = likeness(points, points[:, landmarks], decays)
        centred = alike - alike.mean(axis=0)
        root = inverse_root(
            centred.T @ centred + PENALTY * (alike[landmarks] + JITTER * np.eye(len(landmarks)))
        )
        weights = root.T @ (root @ (targets @ centred).T)
        return Trial(points, landmarks, alike, decays, weights, (centred @ weights).T)

    def slopes(self) -> np.ndarray:
        """(outputs, dimensions, rows). With many classes, only for the few mixes of them that vary most."""
        ends = np.vstack([self.points[:, self.landmarks], np.ones(len(self.landmarks))])
        pulls = [(ends * own) @ self.decays.T for own in (self.weights @ leading(self.fits, 4)).T]
        return np.array([pull[:-1] - self.points * pull[-1] for pull in pulls])

    def novelty(self) -> np.ndarray:
        """For each row, how far it is from all that the landmarks can express, from 0 to 1."""
        root = inverse_root(self.alike[self.landmarks] + JITTER * np.eye(len(self.landmarks)))
        reached = self.alike @ root.T
        return np.sqrt(np.maximum(1 - np.einsum("rl,rl->r", reached, reached), JITTER))


def _bent(first: Scale, now: Scale, rows: Rows, squares: np.ndarray) -> Scale:
    """The first scale, stretched along the stretches of the column where the fit is steepest."""
    count = len(first.knots)
    if count < 4:
        return first
    places = np.empty(len(rows))
    interpolate(rows.numbers[first.column], first.knots, np.arange(count + 1.0) + 0.500001, places)
    nearest, window = (
        places.astype(np.intp),
        np.exp(-np.abs(_APART[: count - 1, :count]) * (KNOTS / WIDTH / count)),
    )
    sums, counts = (window @ np.bincount(nearest, own, count + 1)[:count] for own in (squares, None))
    steps = np.diff(first.heights[:-1])
    steep = sums / (counts + 1e-9) * (np.diff(now.heights[:-1]) / steps) ** 2
    steps *= (steep / (steep @ counts / (counts.sum() + 1e-9) + 1e-300) + SH) ** LOC
    return standardised(replace(first, heights=np.concatenate([[0.0], np.cumsum(steps), [0.0]])), rows)


def _weights(owners: np.ndarray, coordinates: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    variances, squares = coordinates.var(axis=1), np.einsum("odr,odr->d", slopes, slopes)
    # A level leans a little on the other levels of its column.
    sizes = PERL * squares * np.bincount(owners, variances)[owners]
    sizes += (1 - PERL) * np.bincount(owners, squares * variances)[owners]
    sizes = sizes / (sizes.max() + 1e-300) + 1e-6
    if len(sizes) > MOST_TURNED:
        return sizes**POWER
    even = np.sqrt(sizes / (squares + 1e-12 * squares.max() + 1e-300))
    together = sum(own @ own.T for own in slopes) * even * even[:, None]
    values, directions = np.linalg.eigh((1 - TURN) * np.diag(sizes) + TURN * together)
    return directions * values**POWER @ directions.T


def _spread(space: Space, rows: Rows) -> tuple[Space, np.ndarray, np.ndarray]:
    """The space with its weights scaled to SPREAD, and the rows' coordinates and points in it."""
    coordinates = space.coordinates(rows)
    points = space.weighed(coordinates)
    factor = np.sqrt(SPREAD / max(points.var(axis=1).sum(), 1e-12))
    return replace(space, weights=space.weights * factor), coordinates, points * factor


def learned(first: Space, rows: Rows, targets: np.ndarray, landmarks: np.ndarray) -> tuple[Space, Trial]:
    """The space, and a last trial fit in it."""
    space, coordinates, points = _spread(first, rows)
    owners = first.owners
    for _ in range(ROUNDS if len(owners) and targets.any() else 0):
        slopes = np.array([space.weighed(own) for own in Trial.of(points, landmarks, targets).slopes()])
        start = len(first.scales)
        for own in first.corners:  # no row can move toward all of a column's levels at once
            span, start = slice(start, start + len(own.table)), start + len(own.table)
            if len(own.table) > 1:
                slopes[:, span] -= slopes[:, span].mean(axis=1, keepdims=True)
        squares = np.einsum("odr,odr->dr", slopes, slopes)
        scales = tuple(map(_bent, first.scales, space.scales, [rows] * len(first.scales), squares))
        space = Space(scales, first.corners, _weights(owners, coordinates, slopes))
        space, coordinates, points = _spread(space, rows)
    return space, Trial.of(points, landmarks, targets)
