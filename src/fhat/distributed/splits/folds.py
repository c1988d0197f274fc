"""Folds over partitions. All folds of all models are fitted in lockstep, so they share every pass."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from fhat.design.rows import Rows, joined
from fhat.design.sample import Held, Sample, Value
from fhat.distributed import lockstep
from fhat.distributed.queries import Query
from fhat.distributed.samples import Partitioned, Store
from fhat.distributed.splits.plan import ClusterPlan
from fhat.errors import InputError
from fhat.numerics.threads import spans
from fhat.validation.splits.folds import Folds


class _Drawn(Held):
    """Rows brought to the client. A neighbour search costs a pass for each chunk, so chunks are large."""

    def scan(self, function: Callable[[Rows], Value]) -> Value:
        rows, size = self.rows(), 2**20 // max(self.layout.classes, 1)
        return reduce(add, (function(rows[span]) for span in spans(len(rows), size)))


def _block_sizes(blocks: int, rows: Rows) -> np.ndarray:
    assert rows.blocks is not None
    return np.bincount(rows.blocks, minlength=blocks)


class PartitionedFolds(Folds):
    """If the store draws rows, as it does for a neighbour search, every model is scored on those alone."""

    def __init__(self, store: Store, plan: ClusterPlan, all_rows: Rows | None) -> None:
        self.store, self._all, self._plan = store, all_rows, plan
        self.description, self.grouped = plan.description, plan.grouped
        self.scored = self.whole = store.whole()
        self.whole.has_folds = True
        counts = np.zeros((len(store.cells), int(plan.rule.blocks.max()) + 1), np.int64)
        count = partial(_block_sizes, counts.shape[1])
        for cell, found in enumerate(
            store.ask([Query(count, (cell,), unit="partition") for cell in store.cells])
        ):
            counts[cell] = 0 if found is None else found
        self.sizes, self.drawn = counts.sum(axis=1), []
        if store.splitter.drawn_share:
            self.drawn = store.draw(store.splitter, store.partitions)
            counts = np.array([*map(count, self.drawn)])
            self.scored = _Drawn([joined(self.drawn)], store.layout)
        self.splits = [(train, test) for train, test in plan.splits if counts[test].any()]
        self.count, self.side_by_side = len(self.splits), True
        self.smallest = int(min(self.sizes[list(train)].sum() for train, _ in self.splits))
        self.block_sizes = counts[[test for _, test in self.splits]].sum(axis=0)
        if not self.smallest:
            raise InputError(
                "The rows all fell in one fold, since nearly all are copies or in one group. Add rows."
            )

    def _sample(self, cells: tuple[int, ...]) -> Sample:
        return Partitioned(
            self.store, cells, self.store.layout, int(self.sizes[list(cells)].sum()), self.whole
        )

    def split(self, fold: int) -> tuple[Sample, Sample]:
        train, test = self.splits[fold]
        held_out = _Drawn([self.drawn[test]], self.store.layout) if self.drawn else self._sample((test,))
        return self._sample(train), held_out

    def notes(self) -> tuple[str, ...]:
        return (*self._plan.notes, *self.store.notes.values())

    def at_hand(self) -> Rows | None:
        return self._all

    def each(self, function: Callable[[Any], Any], items: Iterable[Any], parallel: bool) -> Iterator[Any]:
        return iter(lockstep.together(self.store.serve, function, items))
