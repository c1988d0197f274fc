"""The path protocol: a model fitted once that predicts at every value of its flexibility dial."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.schema import Schema
from fhat.models.protocol.checks import require

if TYPE_CHECKING:
    from fhat.design.formula.terms import Design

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
        order, values = (-self.counts).argsort(kind="stable").astype(np.int32), self.values.T
        if len(order) == 2:
            return order[0] + (values[order[1]] > values[order[0]] + TIE).T * (order[1] - order[0])
        values, priority = np.ascontiguousarray(values), np.empty(len(order), np.min_scalar_type(len(order)))
        priority[order] = np.arange(len(order), 0, -1)
        tied = values >= values.max(axis=0) - TIE
        return np.append(order[0], order[::-1]).take((tied * priority[:, None, None]).max(axis=0)).T


@dataclass(frozen=True, eq=False)
class Path(ABC):
    """A subclass is a frozen dataclass. Its fields are what a model file stores, by their annotations."""

    values: np.ndarray
    """The dial's values. A model with no dial has one, NaN."""
    df: np.ndarray | None
    """Effective degrees of freedom at each value, the intercept included. None if they cannot be counted."""

    @abstractmethod
    def predict(self, rows: Rows) -> Prediction:
        """For a chunk of rows: the result holds rows x dial values."""

    def pick(self, rows: Rows) -> np.ndarray:
        """`predict(rows).choice`, where the probabilities are not wanted."""
        return self.predict(rows).choice

    def at(self, places: np.ndarray) -> "Path | None":
        """The path at only these places of its dial. None unless predicting again is cheaper than keeping results."""
        return None

    @property
    def degrees(self) -> np.ndarray:
        """`df`, with NaN where there is none."""
        return np.full(len(self.values), np.nan) if self.df is None else self.df

    def check(self, layout: Layout) -> None:
        """Refuse a loaded path, with one dial value, whose arrays do not fit each other or the table.

        A trial prediction is enough for NumPy, which checks shapes as it goes. Compiled kernels check no
        bounds, so a path that calls one must replace this.
        """
        rows = Rows(np.zeros((layout.numbers, 2)), np.zeros((len(layout.levels), 2), np.int32), np.zeros(2))
        try:
            with np.errstate(all="ignore"):
                shape = self.predict(rows).values.shape
        except (ValueError, IndexError, TypeError):
            shape = ()
        require(shape == (2, 1, max(layout.classes, 1)), "arrays")

    def cost(self, layout: Layout) -> float:
        """Roughly the nanoseconds that one row's prediction takes. Sample sizes follow this, not a clock."""
        return 50 + 4 * layout.width * max(layout.classes, 1) + float(np.fmax(self.degrees[0], 0))

    def terms(self, schema: Schema, train: Sample, options: Mapping[str, Any]) -> "Design | None":
        """The terms whose weighted sum this model is, for its coefficient table. None if it is no such sum."""
        return None

    # Contributions. A path that offers none of this has them sampled.

    def parts(self) -> "list[tuple[float, Path]]":
        """Paths whose weighted sum this one is, but for any bounds on its predictions."""
        return [(1.0, self)]

    @property
    def additive(self) -> bool:
        """Whether it predicts a number as a sum of one function for each input."""
        return False

    def by_input(self, rows: Rows) -> np.ndarray:
        """(inputs, rows): an additive path's functions, each to within a constant. Numeric inputs come first."""
        found = []
        for place in range(len(rows.numbers) + len(rows.codes)):
            alone = Rows(np.full_like(rows.numbers, np.nan), np.full_like(rows.codes, -1), rows.target, True)
            (*alone.numbers, *alone.codes)[place][:] = (*rows.numbers, *rows.codes)[place]
            found.append(self.predict(alone).values[:, 0, 0])
        return np.array(found).reshape(-1, len(rows))

    def averages(self, rows: Rows) -> np.ndarray:
        """The means over training rows that exact contributions need. Empty if this path has no exact ones."""
        return self.by_input(rows).mean(axis=1) if self.additive else np.empty(0)

    def contributor(self, averages: np.ndarray) -> Callable[[Rows], np.ndarray]:
        """A function that gives (inputs, rows) of Shapley values, against the rows that gave `averages`."""
        return lambda rows: self.by_input(rows) - averages[:, None]


@dataclass(frozen=True, eq=False)
class Growing(Path):
    """A path that reaches other values of its dial without starting again, as boosting adds more trees."""

    @abstractmethod
    def grown(self, train: Sample, values: np.ndarray) -> Self:
        """What a fresh fit at `values` would give. `train` holds the rows that this path was fitted on.

        Cross-validation keeps each fold's path. It calls this with more flexible values to widen its search,
        and with one earlier value to look at the chosen model.
        """
