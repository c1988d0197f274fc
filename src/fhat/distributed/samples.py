"""The client's side of a pass: rows on a cluster, as a `Sample` that any model can learn from."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from operator import call
from typing import Any

import dask
import numpy as np

from fhat.design.rows import Layout, Rows, joined
from fhat.design.sample import Held, Sample, Value
from fhat.design.summary import summary_of
from fhat.distributed import clients, lockstep
from fhat.distributed.passes import Bundle, Passes, listed, merged, submitting, tasks
from fhat.distributed.quantiles import ranked
from fhat.distributed.queries import Query, Splitter, Step, answer, draw
from fhat.distributed.reading.sources import Source
from fhat.errors import InputError


class TooManyRows(InputError):
    """Rows were asked for all at once, and they are more than the client should hold."""


class Cache:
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

    def __init__(self, passes: Passes, source: Source, splitter: Splitter) -> None:
        self.passes, self.source, self.splitter = passes, source, splitter
        self.cells = tuple(range(1 if splitter.rule is None else int(splitter.rule.cells[-1]) + 1))
        self._totals = Cache({})
        self.share = splitter.loader.share_held
        """The share of the rows that a model may have at once."""
        self.notes: dict[str, str] = {}
        """By model, how its fit differs from one in memory."""
        self.layout = splitter.loader.schema.layout
        self.keeps = splitter.rule is not None or not source.parquet
        """Parquet is quick to read, so its rows are kept only once a second pass is sure."""

    @cached_property
    def kept(self) -> list[Bundle]:
        unread, layout = self.source.bundles, self.layout
        ends = self.splitter.loader.starts[np.cumsum([*map(len, unread)])]
        kept = int(np.searchsorted(ends * (8 * layout.numbers + 4 * len(layout.levels) + 12), clients.room()))
        if self.source.slow and clients.active():  # Dask spills what does not fit
            kept = len(unread)
        with submitting():
            return [*dask.persist(*tasks(partial(listed, self.splitter), unread[:kept])), *unread[kept:]]

    def whole(self) -> "Partitioned":
        return Partitioned(self, self.cells, self.layout, self.splitter.loader.size)

    def draw(self, splitter: Splitter, bundles: Sequence[Bundle], cells: Sequence[int]) -> list[Rows]:
        """The drawn rows of each of these cells, in the order of their blocks."""
        found = map(joined, self.passes.over(bundles, partial(draw, splitter, cells)).results)
        return [own if own.blocks is None else own[np.argsort(own.blocks, kind="stable")] for own in found]

    @cached_property
    def drawn(self) -> list[Rows]:
        """One draw serves every fold of every model that cannot use all of the rows."""
        return self.draw(replace(self.splitter, drawn_share=self.share), self.source.bundles, self.cells)

    def release(self) -> None:
        """Free the workers' memory. Later passes read the source again."""
        self.passes, self.kept = Passes(), self.source.bundles

    def serve(self, queries: Sequence[Query]) -> Sequence[Any]:
        needs_cells = any(query.cells != self.cells for query in queries)
        splitter = self.splitter if needs_cells else Splitter(self.splitter.loader)
        bundles, self.keeps = self.kept if self.keeps else self.source.bundles, True
        return self.passes.over(bundles, partial(answer, splitter, queries)).results

    def ask(self, queries: Sequence[Query]) -> Sequence[Any]:
        return lockstep.ask(self.serve, queries)

    def totals(self, statistic: Callable[[Rows], Any]) -> Sequence[Any]:
        """For each cell, from one pass that serves every fold."""
        queries = [Query(statistic, (cell,), (), self.layout.chunk) for cell in self.cells]
        return self._totals.get(statistic, lambda: self.ask(queries))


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
        self.store, self.cells, self.steps, self.gappy = store, cells, steps, store.splitter.loader.gappy
        self._cache = Cache(self.known)
        self.sharing = 1.0 if whole is None else len(store.cells) / 1.1

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        return self._cache.get(key, make)

    def scan(self, function: Callable[[Rows], Value], unit: Any = "chunk") -> Value:
        return self.store.ask([Query(function, self.cells, self.steps, self.layout.chunk, unit)])[0]

    def scan_partitions(self, function: Callable[[Rows], Value]) -> Value:
        return self.scan(function, "partition")

    def total(self, statistic: Callable[[Rows], Value]) -> Value:
        if self.steps:
            return super().total(statistic)

        def from_cells() -> Value:
            totals = self.store.totals(statistic)
            return merged(*(totals[cell] for cell in self.cells))

        return self.remember(statistic, from_cells)

    def together(self, *works: Callable[[], Any]) -> list[Any]:
        return lockstep.together(self.store.serve, call, works)

    def map(self, function: Callable[[Rows], Rows], layout: Layout) -> Sample:
        return Partitioned(self.store, self.cells, layout, self.size, steps=(*self.steps, function))

    def ranked(self, ranks: np.ndarray, fill: np.ndarray) -> np.ndarray:
        summary = summary_of(self)
        gaps = self.size - summary.spread.counts.sum(axis=0).astype(np.int64)
        return ranked(partial(self.scan, unit="sorted"), ranks, summary.low, summary.high, fill, gaps)

    def rows(self) -> Rows:
        if self.store.share < 1:
            raise TooManyRows("This needs the rows in memory, and they are too many. Use a sample of them.")
        return joined(self.scan_partitions(_listed))

    def fitting(self, fit: Callable[[Sample], Value], name: str = "") -> Value:
        """A model that asks for more rows at once than the client may hold is fitted on a random share of them.

        That draw does not depend on how the table is partitioned.
        """
        try:
            return fit(self)
        except TooManyRows:
            if name:
                self.store.notes[name] = (
                    f'The model "{name}" needs its rows in one place, so it was fitted on a random '
                    f"{100 * self.store.share:.2g}% of its training rows."
                )
            rows = replace(joined([self.store.drawn[cell] for cell in self.cells]), blocks=None)
            return fit(Held([reduce(lambda own, step: step(own), self.steps, rows)], self.layout))
