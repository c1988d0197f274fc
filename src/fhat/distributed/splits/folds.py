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
from fhat.distributed.splits.plan import Splits
from fhat.errors import InputError
from fhat.numerics.threads import spans
from fhat.validation.splits.folds import Folds
from fhat.validation.splits.plan import Plan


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

    def __init__(self, store: Store, splits: Splits, plan: Plan) -> None:
        """`plan` is for a draw of the rows, and only describes these folds."""
        self.store, self._notes = store, plan.notes
        self.description, self.grouped = plan.description, plan.grouped
        self.scored = self.whole = store.whole()
        self.whole.has_folds = True
        assert store.splitter.rule is not None
        blocks, tests = int(store.splitter.rule.blocks.max()) + 1, [test for _, test in splits]
        count = partial(_block_sizes, blocks)
        found = store.ask([Query(count, (cell,), chunk=2**30) for cell in store.cells])
        counts = [np.zeros(blocks, np.int64) if own is None else own for own in found]
        self.sizes, self.drawn = np.sum(counts, axis=1), dict[int, Rows]()
        if store.splitter.drawn_share:
            self.drawn = dict(zip(tests, store.draw(store.splitter, store.kept, tests), strict=True))
            self.scored = _Drawn([joined([*self.drawn.values()])], store.layout)
        scored = {test: count(self.drawn[test]) if self.drawn else counts[test] for test in tests}
        self.splits = [(train, test) for train, test in splits if scored[test].any()]
        self.count, self.side_by_side = len(self.splits), True
        self.smallest = int(min(self.sizes[list(train)].sum() for train, _ in self.splits))
        self.block_sizes = np.sum([*scored.values()], axis=0)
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
        return (*self._notes, *self.store.notes.values())

    def each(self, function: Callable[[Any], Any], items: Iterable[Any], parallel: bool) -> Iterator[Any]:
        return iter(lockstep.together(self.store.serve, function, items))
