"""Learning the kernel's space from small trial fits: it is stretched where they are steep, and shrunk elsewhere."""

from dataclasses import dataclass, replace

import numpy as np

from fhat.design.rows import Rows
from fhat.models.kernel.space import KNOTS, Scale, Space
from fhat.numerics.matern import likeness
from fhat.numerics.polylines import Polylines
from fhat.numerics.solvers.cholesky import inverse_root
from fhat.numerics.solvers.evidence import leading

ROUNDS = 2
SPREAD = 0.2
"""The rows' mean squared distance from their centre. So little keeps the kernel smooth across the table."""
PENALTY = 0.025
"""Of the first trial. Later ones take less if the rows allow it."""
POWER = 0.42
"""A direction is stretched by its mean squared slope to this power. At 1/2 it would follow the slope in full."""
TURN = 0.2
"""How much of the slopes' correlation is followed, which lets a mix of columns count as one direction."""
MOST_TURNED = 128
"""With more coordinates than this, the slopes say too little of each to turn or bend it. They only stretch it."""
JITTER = 1e-7
"""Added to the landmarks' likeness to themselves, so that near copies among them can be solved for."""
WINDOW = 2.0
"""About how many of KNOTS a slope is averaged over, on each side."""
LEAN = 0.3
"""How much a stretch of a column leans on the whole of it, and a level on the other levels."""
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
    noise: float
    """The variance of the targets around the fits."""
    better_penalty: float
    """MacKay's update of the penalty."""

    @staticmethod
    def of(points: np.ndarray, landmarks: np.ndarray, targets: np.ndarray, penalty: float) -> "Trial":
        """`landmarks` are places among the points, and `targets` is (outputs, rows)."""
        decays = np.empty((points.shape[1], len(landmarks)))
        alike = likeness(points, points[:, landmarks], decays)
        centred = alike - alike.mean(axis=0)
        among = alike[landmarks] + JITTER * np.eye(len(landmarks))
        root = inverse_root(centred.T @ centred + penalty * among)
        weights = root.T @ (root @ (targets @ centred).T)
        fits, df = (centred @ weights).T, len(landmarks) - penalty * np.vdot(root @ among, root)
        noise = np.sum((targets - fits) ** 2) / max(len(alike) - df - 1, 0.5)
        better = noise * df / (np.vdot(weights, among @ weights) + 1e-12 * noise + 1e-300)
        return Trial(points, landmarks, alike, decays, weights, fits, float(noise), float(better))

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


class _Bender:
    """Stretches a column's first scale along the parts of its range where a fit is steepest."""

    def __init__(self, first: Scale, rows: Rows) -> None:
        count, line = len(first.knots), rows.numbers[first.column, None]
        (places,) = Polylines.of([0], [first.knots])(line, np.empty(line.shape))
        self.first, self.nearest = first, (places + 0.500001).astype(np.intp)
        self.steps = np.diff(first.heights[:-1])
        counts = np.bincount(self.nearest, minlength=count + 1)[:count] + 0.01
        self.shares = counts / counts.sum()
        window = np.exp(-np.abs(_APART[: count - 1, :count]) * (KNOTS / WINDOW / count))
        self.window = window / (window @ counts)[:, None]
        self.near = window @ counts / (window @ counts).sum()

    def __call__(self, now: Scale, squares: np.ndarray) -> Scale:
        """`squares` holds each row's squared slope along the scale as it is now."""
        if (count := len(now.knots)) < 4:
            return now
        steep = self.window @ np.bincount(self.nearest, squares, count + 1)[:count]
        steep *= ((now.heights[1:-1] - now.heights[:-2]) / self.steps) ** 2
        heights = np.zeros(count + 1)
        np.cumsum(self.steps * (steep / (steep @ self.near + 1e-300) + LEAN) ** (1 / 3), out=heights[1:-1])
        heights[:-1] -= self.shares @ heights[:-1]
        return Scale(now.column, now.knots, heights / np.sqrt(self.shares @ heights[:-1] ** 2))


def _weights(owners: np.ndarray, coordinates: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    variances, squares = coordinates.var(axis=1), np.einsum("odr,odr->d", slopes, slopes)
    sizes = (1 - LEAN) * squares * np.bincount(owners, variances)[owners]
    sizes += LEAN * np.bincount(owners, squares * variances)[owners]
    sizes = sizes / (sizes.max() + 1e-300) + 1e-6
    if len(sizes) > MOST_TURNED:
        return sizes**POWER
    even = np.sqrt(sizes / (squares + 1e-12 * squares.max() + 1e-300))
    together = sum(own @ own.T for own in slopes) * even * even[:, None]
    values, directions = np.linalg.eigh((1 - TURN) * np.diag(sizes) + TURN * together)
    return directions * values**POWER @ directions.T


def _spread(space: Space, coordinates: np.ndarray) -> tuple[Space, np.ndarray]:
    """The space with its weights scaled to SPREAD, and the points in it that have these coordinates."""
    points = space.weighed(coordinates)
    factor = np.sqrt(SPREAD / max(points.var(axis=1).sum(), 1e-12))
    return replace(space, weights=space.weights * factor), points * factor


def learned(first: Space, rows: Rows, targets: np.ndarray, landmarks: np.ndarray) -> tuple[Space, Trial]:
    """The space, and a last trial fit in it."""
    coordinates = unbent = first.coordinates(rows)
    space, points = _spread(first, unbent)
    owners, penalty = first.owners, PENALTY
    benders = [_Bender(scale, rows) for scale in first.scales] if len(first.scales) <= MOST_TURNED else []
    for _ in range(ROUNDS if len(owners) and targets.any() else 0):
        trial = Trial.of(points, landmarks, targets, penalty)
        slopes = np.array([space.weighed(own) for own in trial.slopes()])
        penalty = min(max(trial.better_penalty, 1e-4), PENALTY)
        start = len(first.scales)
        for own in first.corners:  # no row can move toward all of a column's levels at once
            span, start = slice(start, start + len(own.table)), start + len(own.table)
            if len(own.table) > 1:
                slopes[:, span] -= slopes[:, span].mean(axis=1, keepdims=True)
        squares = np.einsum("odr,odr->dr", slopes, slopes)
        scales = tuple(bend(now, own) for bend, now, own in zip(benders, space.scales, squares, strict=False))
        space = Space(scales or first.scales, first.corners, _weights(owners, coordinates, slopes))
        coordinates = space.coordinates(rows) if benders else unbent
        space, points = _spread(space, coordinates)
    if not benders:
        return space, Trial.of(points, landmarks, targets, penalty)
    # Bending helps where the truth has steps, and harms where it is very smooth, so the rows decide.
    straight, others = _spread(replace(space, scales=first.scales), unbent)
    bent, plain = (Trial.of(own, landmarks, targets, penalty) for own in (points, others))
    return (space, bent) if bent.noise < 1.005 * plain.noise else (straight, plain)
