"""What several explainers have in common: their worlds, and lines that mean the same on each."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from fhat.models.arrays import ArrayPath, fit_path
from fhat.present.figures.theme import DASHED
from fhat.present.figures.worlds import class_map
from fhat.present.figures.worlds.plots import Axis, Drawing, Layer, rows
from fhat.worlds.classification import Mixture, Population

CENTRES = 57
"""The seed of the mixture's centres: a draw that fills the map, with a boundary that bends."""
PLACES = 5000
"""The lattice that stands in for all new rows: fine enough for a percentage point."""
TRUTHS = {"curved": "Curved", "nearly-linear": "Nearly linear", "very-curved": "Very curved"}

DIAL = Layer("marker", "grey", {"strokeWidth": 1, "opacity": 0.6})
K_AXIS = Axis("neighbours k (more flexible →)", log=True)
ERROR_RATE = Axis("error rate", format="~%")
BAYES = Layer("level", "pink", {"strokeWidth": 2}, "Bayes error")
ERRORS = {
    "dial": DIAL,
    "train": Layer("line", "grey", {"strokeWidth": 1.8}, "training error"),
    "test": Layer("line", "ink", label="test error"),
    "train_here": Layer("here", "grey"),
    "test_here": Layer("here", "ink"),
}


@lru_cache(maxsize=64)
def population_of(world: Mixture) -> Population:
    return world.population(PLACES)


@lru_cache(maxsize=64)
def _framed(world: Mixture, across: tuple[float, ...], up: tuple[float, ...]) -> Drawing:
    square = {"across": across, "up": up}
    return square | {"bayes": class_map.bayes_boundary(world, square)}


@dataclass(frozen=True, eq=False)
class Sample:
    """Training rows of two classes in the plane."""

    world: Mixture
    X: np.ndarray
    y: np.ndarray

    def fit(self, model: str, values: Any, **options: Any) -> ArrayPath:
        return fit_path(model, self.X, self.y, values, classes=2, **options)

    def scores(self, *paths: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each value of the paths' dials: training error, test error, and the picks across the population."""
        population = population_of(self.world)
        own, new = (
            np.hstack([path.predict(X).choice for path in paths]) for X in (self.X, population.places)
        )
        return (own != self.y[:, None]).mean(axis=0), population.error(new), new

    def backdrop(self, names: Any = 0) -> Drawing:
        """What every map of the sample shows: its limits, the Bayes boundary and the points."""
        limits = map(tuple, class_map.frame(self.world, self.X).values())
        return _framed(self.world, *limits) | class_map.points(self.X, self.y, names)


def truth(label: str) -> Layer:
    return Layer("marker", "ink", {"strokeDash": DASHED, "strokeWidth": 2}, label)


def errors(ks: np.ndarray, train: np.ndarray, test: np.ndarray, k: int) -> Drawing:
    """Rows for ERRORS. The largest k is on the left, so that flexibility rises to the right."""
    return {
        "across": [1.2 * float(ks.max()), 0.8],
        "dial": rows(k),
        "train": rows(ks, train),
        "test": rows(ks, test),
        "train_here": rows(k, train[ks == k]),
        "test_here": rows(k, test[ks == k]),
    }
