"""The path protocol: a model fitted once that predicts at every value of its flexibility dial."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fhat.design.rows import Layout, Rows

Task = Literal["regression", "classification"]

TIE = 1e-12
"""Probabilities closer than this are equal to within rounding."""


@dataclass(frozen=True, eq=False)
class Prediction:
    values: np.ndarray
    """(rows, dial values, 1) for regression, or (rows, dial values, classes) of probabilities."""
    counts: np.ndarray | None = None
    """Training rows in each class. A tie goes to the commoner class."""
    settled: np.ndarray | None = None
    """The choice, where the model has its own way to settle ties."""

    @cached_property
    def choice(self) -> np.ndarray:
        """(rows, dial values): the class picked."""
        if self.settled is not None:
            return self.settled
        assert self.counts is not None, "only a classifier picks a class"
        first, *others = np.argsort(-self.counts, kind="stable").astype(np.int32)
        best, choice = self.values[:, :, first], first
        for label in others:
            choice = choice + (self.values[:, :, label] > best + TIE) * (label - choice)
            if label != others[-1]:
                best = np.maximum(best, self.values[:, :, label])
        return choice if others else np.zeros(best.shape, np.int32)


@dataclass(frozen=True, eq=False)
class Path(ABC):
    values: np.ndarray
    """The dial's values. A model with no dial has one, NaN."""
    df: np.ndarray
    """Effective degrees of freedom at each value, the intercept included."""

    @abstractmethod
    def predict(self, rows: Rows) -> Prediction:
        """For a chunk of rows: the result holds rows x dial values."""

    def pick(self, rows: Rows) -> np.ndarray:
        """`predict(rows).choice`, where the probabilities are not wanted."""
        return self.predict(rows).choice


@dataclass(frozen=True)
class Shape:
    """What a default range or a refusal may depend on. `rows` is the size of the smallest training set."""

    rows: int
    layout: Layout


@dataclass(frozen=True)
class Ladder:
    """Every value that a default search may reach, stiffest first, and the stretch that it starts with."""

    rungs: tuple[float, ...]
    start: slice
    reach: int = 4
    """How many more rungs to try when the best one is at an edge."""
    margin: int = 1
    """How many rungs count as the flexible edge."""
    capped: tuple[bool, bool] = (False, False)
    """For the stiff and the flexible end, whether it is cost that stops the ladder there."""
    screened: bool = False
    """Whether to rule out the flexible rungs by their training error, before they are cross-validated.

    It is for least squares, where the training error is a floor under the CV error.
    """


@dataclass(frozen=True)
class Dial:
    name: str
    ladder: Callable[[Shape], Ladder]
    least: float
    most: Callable[[Shape], float]
    larger_is_stiffer: bool
    whole: bool = False
    default: float | Literal["cv"] = "cv"
    """What `fit` uses when the dial is left out."""
    bound: str = ""
    """Why there is a most."""


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    tasks: tuple[Task, ...]
    fit: Callable[..., Path]
    """fit(train: Sample, values: ndarray, **options)."""
    dial: Dial | None = None
    options: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """Each option's choices, the default first."""
    objection: Callable[[Shape], str | None] = lambda shape: None
    """Why a comparison should skip this model on such a table."""
    keeps_rows: bool = False
    """The fitted model is its training rows, so each prediction costs a search of them."""
    iterates: bool = False
    """A fit takes many passes over the rows, not one or two."""
    swings: bool = False
    """Beyond the training range its predictions can grow faster than a line."""

    def __reduce__(self) -> tuple[Callable[[str], "Family"], tuple[str]]:
        from fhat.models.registry import family

        return family, (self.name,)
