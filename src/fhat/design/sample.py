"""A set of rows that a model can learn from without knowing where they are kept.

A model only asks for sums over its rows. A training set made of folds answers `total` by merging what each
fold has already worked out, and a table on a cluster answers by merging its partitions.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, reduce
from operator import add
from typing import Any, TypeVar

import numpy as np

from fhat.design.rows import Layout, Rows, joined
from fhat.numerics import threads

Value = TypeVar("Value")


class Sample(ABC):
    def __init__(self, layout: Layout, size: int, whole: "Sample | None" = None) -> None:
        self.layout = layout
        self.size = size
        self.whole = whole
        """The sample that this one is a training set of. It may speed a fit, but never change its result."""
        self.has_folds = False
        """Whether training sets will be drawn from this one."""
        self.gappy = True
        """Whether its numbers may have gaps."""
        self.sharing = 1.0
        """About how many fits share each pass over the rows, and so the memory for its answers."""
        self.known: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Work something out once for all the models that are fitted on these rows."""
        if key not in self.known:
            self.known[key] = make()
        return self.known[key]

    @abstractmethod
    def scan(self, function: Callable[[Rows], Value]) -> Value:
        """One pass: `function` of each chunk of rows, merged with +."""

    def scan_partitions(self, function: Callable[[Rows], Value]) -> Value:
        """`scan`, with as many rows at a time as are kept in one place."""
        return function(self.rows())

    def total(self, statistic: Callable[[Rows], Value]) -> Value:
        """`scan`, for a hashable function that holds nothing learned, so that folds can share its results."""
        return self.remember(statistic, lambda: self.scan(statistic))

    def together(self, *works: Callable[[], Any]) -> list[Any]:
        """The result of each. On a cluster they share their passes."""
        return [work() for work in works]

    def fitting(self, fit: "Callable[[Sample], Value]", name: str = "") -> Value:
        """`fit` of these rows. If the model `name` asks a cluster for too many at once, it gets a draw of them."""
        return fit(self)

    @abstractmethod
    def map(self, function: Callable[[Rows], Rows], layout: Layout) -> "Sample":
        """These rows with other columns."""

    @abstractmethod
    def ranked(self, ranks: np.ndarray, fill: np.ndarray) -> np.ndarray:
        """(numeric columns, ranks): each column's values at these places in sorted order, gaps filled."""

    @abstractmethod
    def rows(self) -> Rows:
        """All of the rows at once, for a model that must keep them. A cluster may refuse."""


class Held(Sample):
    """Rows in memory. `parts`, if given, hold the same rows and remember their own totals."""

    def __init__(
        self,
        pieces: Sequence[Rows],
        layout: Layout,
        parts: Sequence[Sample] = (),
        whole: Sample | None = None,
    ) -> None:
        super().__init__(layout, sum(map(len, pieces)), whole)
        self.pieces = pieces
        self.gappy = any(piece.gappy for piece in pieces)
        quicker_to_redo = self.size <= layout.chunk and self.size * layout.width <= 2**19
        self.parts = () if quicker_to_redo else parts

    @cached_property
    def chunks(self) -> list[Rows]:
        if self.size <= self.layout.chunk:
            return [joined(self.pieces)]
        return [piece[span] for piece in self.pieces for span in threads.spans(len(piece), self.layout.chunk)]

    def scan(self, function: Callable[[Rows], Value]) -> Value:
        return reduce(add, threads.each(function, self.chunks))

    def total(self, statistic: Callable[[Rows], Value]) -> Value:
        totals = self.pieces[0].totals if len(self.pieces) == 1 and not self.parts else self.known
        if (found := totals.get(statistic)) is None:
            each = threads.each(lambda part: part.total(statistic), self.parts)
            found = totals[statistic] = reduce(add, each) if self.parts else self.scan(statistic)
        return found

    def map(self, function: Callable[[Rows], Rows], layout: Layout) -> Sample:
        return Held(threads.run(function, self.chunks), layout)

    def ranked(self, ranks: np.ndarray, fill: np.ndarray) -> np.ndarray:
        def of(span: slice) -> np.ndarray:
            numbers = np.concatenate([piece.numbers[span] for piece in self.pieces], axis=1)
            if self.gappy:
                np.copyto(numbers, fill[span, None], where=np.isnan(numbers))
            numbers.sort(axis=1)
            return numbers[:, ranks]

        found = threads.run(of, threads.spans(self.layout.numbers, 2**18 // self.size))
        return np.concatenate(found) if found else np.empty((0, len(ranks)))

    def rows(self) -> Rows:
        return self.chunks[0] if self.size <= self.layout.chunk else joined(self.pieces)
