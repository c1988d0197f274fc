"""The curse of dimensionality: each formula, and a simulation to set beside it."""

import math
from collections.abc import Callable

import numpy as np

from fhat.worlds.checks import Seed, affordable, generators, whole, within
from fhat.worlds.experiment import Experiment
from fhat.worlds.regression import Regression, curved


def edge(share: float, p: int) -> float:
    """The edge of a cube that holds this share of uniform data in the unit cube: share^(1/p)."""
    return within("share", share, 0, 1) ** (1 / whole("p", p))


def nearest_distance(n: int, p: int) -> float:
    """The median distance from the centre of a unit ball to the nearest of n uniform points."""
    return (-math.expm1(math.log(0.5) / whole("n", n))) ** (1 / whole("p", p))


def near_edge(margin: float, p: int) -> float:
    """The share of the unit cube within `margin` of a face: 1 - (1 - 2 margin)^p."""
    return 1 - (1 - 2 * within("margin", margin, 0, 0.5)) ** whole("p", p)


def distance_spread(p: int) -> float:
    """Standard deviation over mean, for the distance between two uniform points: about sqrt(0.35 / p).

    Each squared gap has mean 1/6 and variance 7/180, and a square root halves a small relative spread.
    That makes this a limit for large p: it is 16% low at p = 1, and 4% low at p = 10.
    """
    return math.sqrt(0.35 / whole("p", p))


def cube(n: int, p: int, seed: Seed = 0) -> np.ndarray:
    """n uniform points in the unit cube. A larger p adds columns, and keeps those already there."""
    affordable("The points", whole("n", n), whole("p", p))
    return generators(seed, 1)[0].random((p, n)).T


def simulated_edge(share: float, p: int, n: int = 10_000, seed: Seed = 0) -> float:
    """Grow a cube from the middle of n points until it holds that share of them."""
    reach = np.abs(cube(n, p, seed) - 0.5).max(axis=1)
    return 2 * float(np.quantile(reach, within("share", share, 0, 1)))


def simulated_nearest_distance(n: int, p: int, repeats: int = 200, seed: Seed = 0) -> float:
    """The median over fresh samples. Only a point's radius matters, and in a ball that is U^(1/p)."""
    volumes = cube(n, whole("repeats", repeats), seed)
    return float(np.median(volumes.min(axis=0) ** (1 / whole("p", p))))


def simulated_near_edge(margin: float, p: int, n: int = 10_000, seed: Seed = 0) -> float:
    outside = np.abs(cube(n, p, seed) - 0.5) > 0.5 - within("margin", margin, 0, 0.5)
    return float(outside.any(axis=1).mean())


def distances(p: int, pairs: int = 10_000, seed: Seed = 0) -> np.ndarray:
    """The distances within independent pairs of uniform points in the unit cube."""
    points = cube(2 * whole("pairs", pairs), p, seed)
    return np.linalg.norm(points[:pairs] - points[pairs:], axis=1)


def simulated_distance_spread(p: int, pairs: int = 10_000, seed: Seed = 0) -> float:
    lengths = distances(p, pairs, seed)
    return float(lengths.std() / lengths.mean())


def knn_against_linear(
    p: int,
    n: int = 100,
    f: Callable[[np.ndarray], np.ndarray] = curved,
    noise: float = 0.3,
    repeats: int = 20,
    test_rows: int = 500,
    seed: int = 0,
) -> tuple[float, float]:
    """The test MSE of kNN at its best k, and of least squares. The built-in truths use only one input."""
    experiment = Experiment(Regression(f, p, noise), n, repeats, seed)
    places = experiment.world.inputs(whole("test_rows", test_rows), (seed, 0, 1))
    places[:, 0] = (2 * np.arange(test_rows) + 1) / test_rows - 1  # even spacing steadies the average
    truth = experiment.world.ideal(places)[:, None]

    def error(model: str, values: list[int] | None) -> float:
        losses = [
            ((fit.predicted - truth) ** 2).mean(axis=0) for fit in experiment.fits(model, values, places)
        ]
        return float(np.mean(losses, axis=0).min()) + noise**2

    return error("knn", [k for k in (1, 2, 3, 5, 8, 13, 21, 34, 55) if k <= n]), error("linear", None)
