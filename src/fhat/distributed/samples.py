"""The client's side of a pass: rows on a cluster, as a `Sample` that any model can learn from."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import dask
import numpy as np

from fhat.design.rows import Layout, Rows, joined
from fhat.design.sample import Sample, Value
from fhat.design.summary import summary_of
from fhat.distributed import clients, lockstep
from fhat.distributed.passes import Passes, merged, submitting, tasks
from fhat.distributed.posing import Posed
from fhat.distributed.questions import Question, Sorter, Step, answer
from fhat.distributed.ranks import ranked


class Memory:
    """Works each thing out once, even if a second fit asks while the first still waits for its pass."""

    def __init__(self, known: dict[Hashable, Any]) -> None:
        self.known, self._begun = known, set[Hashable]()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        while key in self._begun:
            lockstep.pause()
        if key not in self.known:
            self._begun.add(key)
            try:
                self.known[key] = make()
            finally:
                self._begun.discard(key)
        return self.known[key]


class Store:
    """The partitions. Those that the workers have room for are kept as rows, and the rest are read each pass."""

    def __init__(self, passes: Passes, posed: Posed, sorter: Sorter) -> None:
        self.passes, self.sorter, self.pieces = passes, sorter, posed.source.pieces
        self.cells = tuple(range(1 if sorter.rule is None else int(sorter.rule.cells[-1]) + 1))
        self._totals = Memory({})
        layout = posed.loader.schema.layout
        sizes = posed.loader.starts[1:] * (8 * layout.numbers + 4 * len(layout.levels) + 12)
        kept = int(np.searchsorted(sizes, clients.room()))
        if posed.source.slow and clients.active():  # Dask spills what does not fit
            kept = len(self.pieces)
        with submitting():
            self.partitions = [*dask.persist(*tasks(sorter, self.pieces[:kept])), *self.pieces[kept:]]

    def release(self) -> None:
        """Free the workers' memory. Later passes read the source again."""
        self.passes, self.partitions = Passes(), list(self.pieces)

    def serve(self, questions: Sequence[Question]) -> Sequence[Any]:
        needs_dealing = any(question.cells != self.cells for question in questions)
        sorter = self.sorter if needs_dealing else Sorter(self.sorter.loader)
        return self.passes.over(self.partitions, partial(answer, sorter, questions)).results

    def ask(self, questions: Sequence[Question]) -> Sequence[Any]:
        return lockstep.ask(self.serve, questions)

    def totals(self, statistic: Callable[[Rows], Any], chunk: int) -> Sequence[Any]:
        """For each cell, from one pass that serves every fold."""
        return self._totals.get(
            statistic, lambda: self.ask([Question(statistic, (cell,), (), chunk) for cell in self.cells])
        )


def _listed(rows: Rows) -> list[Rows]:
    return [rows]


class Partitioned(Sample):
    def __init__(
        self,
        store: Store,
        cells: tuple[int, ...],
        layout: Layout,
        size: int,
        whole: Sample | None = None,
        steps: tuple[Step, ...] = (),
    ) -> None:
        super().__init__(layout, size, whole)
        self.store, self.cells, self.steps = store, cells, steps
        self._memory = Memory(self.known)

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        return self._memory.get(key, make)

    def scan(self, function: Callable[[Rows], Value], unit: Any = "chunk") -> Value:
        return self.store.ask([Question(function, self.cells, self.steps, self.layout.chunk, unit)])[0]

    def total(self, statistic: Callable[[Rows], Value]) -> Value:
        if self.steps:
            return super().total(statistic)

        def from_cells() -> Value:
            totals = self.store.totals(statistic, self.layout.chunk)
            return merged(*(totals[cell] for cell in self.cells))

        return self.remember(statistic, from_cells)

    def map(self, function: Callable[[Rows], Rows], layout: Layout) -> Sample:
        return Partitioned(self.store, self.cells, layout, self.size, steps=(*self.steps, function))

    def ranked(self, ranks: np.ndarray, fill: np.ndarray) -> np.ndarray:
        summary = summary_of(self)
        gaps = self.size - summary.spread.counts.sum(axis=0).astype(np.int64)
        return ranked(partial(self.scan, unit="sorted"), ranks, summary.low, summary.high, fill, gaps)

    def rows(self) -> Rows:
        return joined(self.scan(_listed, "partition"))
