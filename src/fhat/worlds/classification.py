"""Worlds of equally likely classes, where a row is one of its class's centres plus N(0, overlap^2 I)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fhat.errors import InputError
from fhat.worlds.checks import Seed, affordable, generators, places, whole, within


@dataclass(frozen=True)
class Population:
    """Weighted places that stand in for all future rows."""

    places: np.ndarray  # (rows, p)
    joint: np.ndarray  # (rows, classes): the chance of each place and class, summing to 1

    @property
    def ideal_error(self) -> float:
        return max(0.0, float(1 - self.joint.max(axis=1).sum()))

    def error(self, choice: np.ndarray) -> np.ndarray:
        """The error rate of picking these classes, which are (rows,) or (rows, dial values)."""
        picked = np.take_along_axis(self.joint, choice.reshape(len(self.joint), -1).astype(np.intp), axis=1)
        return np.maximum(1 - picked.sum(axis=0), 0).reshape(choice.shape[1:])


@dataclass(frozen=True, eq=False)
class Mixture:
    """`centres` is (classes, centres in each, p). `overlap` is the standard deviation around a centre."""

    centres: np.ndarray
    overlap: float = math.sqrt(1 / 5)

    def __post_init__(self) -> None:
        try:
            centres = np.array(self.centres, dtype=float)
        except (TypeError, ValueError):
            centres = np.empty(0)
        if centres.ndim != 3 or len(centres) < 2 or not centres.size or not np.isfinite(centres).all():
            raise InputError(
                "Give centres as finite numbers of shape (2 or more classes, centres in each, p)."
            )
        object.__setattr__(self, "centres", centres)
        within("overlap", self.overlap, 1e-6, 1e6)

    @property
    def classes(self) -> int:
        return len(self.centres)

    @property
    def p(self) -> int:
        return self.centres.shape[2]

    @property
    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        """For each input, the low and the high value that hold all but a few rows in a million."""
        reach = 4.5 * self.overlap
        return self.centres.min(axis=(0, 1)) - reach, self.centres.max(axis=(0, 1)) + reach

    def sample(self, n: int, seed: Seed = 0) -> tuple[np.ndarray, np.ndarray]:
        affordable("The sample", whole("n", n), self.p)
        picks, scatter = generators(seed, 2)
        y, centre = np.divmod(picks.integers(self.centres[..., 0].size, size=n), self.centres.shape[1])
        return self.centres[y, centre] + self.overlap * scatter.standard_normal((n, self.p)), y

    def inputs(self, n: int, seed: Seed = 0) -> np.ndarray:
        return self.sample(n, seed)[0]

    def answers(self, X: np.ndarray, seed: Seed = 0) -> np.ndarray:
        """Fresh classes at the places X."""
        below = self.probabilities(X).cumsum(axis=1)[:, :-1]
        return (generators(seed, 3)[2].random((len(below), 1)) > below).sum(axis=1)

    def _densities(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each class's density is proportional to exp(level) * relative; the split keeps far rows finite."""
        origin = self.centres.mean(axis=(0, 1))
        X = (X - origin) / self.overlap
        centres = (self.centres.reshape(-1, self.p) - origin) / self.overlap
        terms = np.einsum("cp,pn->cn", centres, np.ascontiguousarray(X.T))
        terms -= 0.5 * (centres**2).sum(axis=1, keepdims=True)
        terms -= (top := terms.max(axis=0))
        relative = np.exp(terms, out=terms).reshape(self.classes, -1, len(X)).sum(axis=1)
        return relative.T, top - 0.5 * np.einsum("ij,ij->i", X, X)

    def probabilities(self, X: ArrayLike) -> np.ndarray:
        """P(class | X), as (rows, classes)."""
        relative, _ = self._densities(places(X, self.p))
        return relative / relative.sum(axis=1, keepdims=True)

    def ideal(self, X: ArrayLike) -> np.ndarray:
        """The Bayes classifier: the likeliest class at each place."""
        return self.probabilities(X).argmax(axis=1)

    def population(self, rows: int = 40_000) -> Population:
        """At most `rows` places: a lattice weighted by density where that is fine enough, else a sample."""
        low, high = self.extent
        side = int(whole("rows", rows) ** (1 / self.p))
        # Sums over a lattice integrate a Gaussian to 8 digits while the step is under its deviation.
        if self.p > 2 or (high - low).max() > side * self.overlap:
            X = self.inputs(rows, seed=(0, 0, 0, 1))
            return Population(X, self.probabilities(X) / rows)
        unit = np.indices([side] * self.p).reshape(self.p, -1).T + 0.5
        if self.p == 2:
            # Shifting each row by the golden ratio keeps straight boundaries off the lattice lines.
            unit[:, 0] += unit[:, 1] * 0.6180339887 % 1 - 0.5
        X = low + (high - low) * unit / side
        relative, level = self._densities(X)
        joint = relative * np.exp(level)[:, None]
        kept = joint.sum(axis=1) > 1e-3 * joint.sum() / len(joint)
        return Population(X[kept], joint[kept] / joint[kept].sum())

    @cached_property
    def ideal_error(self) -> float:
        """The Bayes error rate."""
        if self.centres.shape[:2] == (2, 1):
            gap = math.dist(self.centres[0, 0], self.centres[1, 0])
            return 0.5 * math.erfc(gap / (2 * self.overlap) / math.sqrt(2))
        return self.population().ideal_error

    def error(self, path: Any, rows: int = 40_000) -> np.ndarray:
        """The true error rate of a fitted path, at each value of its dial."""
        population = self.population(rows)
        return population.error(path.predict(population.places).choice)


def _class_means(separation: float, p: int) -> np.ndarray:
    """Two places `separation` apart. At the square root of 2 they are (1, 0) and (0, 1)."""
    affordable("The centres", 20, whole("p", p))
    direction = np.zeros(p)
    direction[:2] = [1, -1][:p]
    half = within("separation", separation, 0, 1e6) / 2 * direction / np.linalg.norm(direction)
    return 0.5 + np.array([half, -half])[:, None]


def gaussians(separation: float = 2.0, overlap: float = 1.0, p: int = 2) -> Mixture:
    """Two classes with one centre each, `separation` apart. The Bayes boundary is straight."""
    return Mixture(_class_means(separation, p), overlap)


def mixture(
    separation: float = math.sqrt(2), overlap: float = math.sqrt(1 / 5), p: int = 2, seed: Seed = 0
) -> Mixture:
    """Two classes with ten centres each, drawn from N(the class's mean, I).

    The defaults follow the recipe in section 2.3.3 of The Elements of Statistical Learning.
    """
    means = _class_means(separation, p)
    return Mixture(means + generators(seed, 4)[3].standard_normal((2, 10, p)), overlap)
