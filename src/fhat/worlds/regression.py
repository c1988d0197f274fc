"""Worlds where y = f(X) + noise * N(0, 1), with X uniform on [-1, 1]^p."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np

from fhat.errors import InputError
from fhat.worlds.checks import Seed, affordable, generators, places, whole, within

_ALL_AT_ONCE = "It gets all rows at once and must return one number for each: the first input is X[:, 0]."


@dataclass(frozen=True)
class Regression:
    """`f` takes an (n, p) array and returns n numbers. `noise` is a standard deviation."""

    f: Callable[[np.ndarray], np.ndarray]
    p: int = 2
    noise: float = 1.0
    classes: ClassVar[int] = 0

    def __post_init__(self) -> None:
        if not callable(self.f):
            raise InputError(f"f is {self.f!r}. Give a function, such as lambda X: np.sin(3 * X[:, 0]).")
        whole("p", self.p)
        within("noise", self.noise, 0, 1e100)

    @property
    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and the highest value of each input."""
        return -np.ones(self.p), np.ones(self.p)

    def inputs(self, n: int, seed: Seed = 0) -> np.ndarray:
        affordable("The sample", whole("n", n), self.p)
        return generators(seed, 1)[0].uniform(-1, 1, (n, self.p))

    def answers(self, X: np.ndarray, seed: Seed = 0) -> np.ndarray:
        """Fresh values of y at the places X."""
        truth = self.ideal(X)
        return truth + self.noise * generators(seed, 2)[1].standard_normal(len(truth))

    def sample(self, n: int, seed: Seed = 0) -> tuple[np.ndarray, np.ndarray]:
        X = self.inputs(n, seed)
        return X, self.answers(X, seed)

    def ideal(self, X: np.ndarray) -> np.ndarray:
        """The regression function E[y | X], which no rule can beat on squared error."""
        X = places(X, self.p)
        try:
            returned = np.asarray(self.f(X.copy()))  # a copy, since f may work in place
        except Exception as error:
            raise InputError(
                f"f failed on an array of shape {X.shape}, with {error!r}. {_ALL_AT_ONCE} Use NumPy's "
                "functions, such as np.sin in place of math.sin, and np.where in place of if."
            ) from error
        if returned.shape not in {(), (len(X),), (len(X), 1)}:
            raise InputError(f"f returned shape {returned.shape} for {len(X):,} rows. {_ALL_AT_ONCE}")
        if returned.dtype.kind not in "biuf":
            for value in returned.ravel().tolist():
                if not isinstance(value, Real):
                    raise InputError(f"f returned {value!r}, which is not a real number. {_ALL_AT_ONCE}")
        truth = returned.astype(float, copy=False)
        if not np.isfinite(truth).all():
            raise InputError(
                "f returned a missing or infinite value. Define it for every input from -1 to 1."
            )
        return np.broadcast_to(truth.reshape(-1), len(X)).copy()

    @property
    def ideal_error(self) -> float:
        """The mean squared error of f itself: the irreducible error."""
        return float(self.noise) ** 2


def nearly_linear(X: np.ndarray) -> np.ndarray:
    """1.2 x + 0.15 x^2, where x is the first input."""
    return 1.2 * X[:, 0] + 0.15 * X[:, 0] ** 2


def curved(X: np.ndarray) -> np.ndarray:
    """sin(4 x) + 0.5 x, where x is the first input."""
    return np.sin(4 * X[:, 0]) + 0.5 * X[:, 0]


def very_curved(X: np.ndarray) -> np.ndarray:
    """sin(9 x) + 0.5 cos(3 x), where x is the first input."""
    return np.sin(9 * X[:, 0]) + 0.5 * np.cos(3 * X[:, 0])


SHAPES = {"nearly-linear": nearly_linear, "curved": curved, "very-curved": very_curved}


def bumps(X: np.ndarray) -> np.ndarray:
    """Each input as 20 overlapping bell curves along [-1, 1], on which a linear model can bend."""
    gaps = X[:, :, None] - np.linspace(-1, 1, 20)
    return np.exp(-0.5 * (gaps / 0.12) ** 2).reshape(len(X), -1)
