"""Folds over partitions. All folds of all models are fitted in lockstep, so they share every pass."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from fhat.design.rows import Rows, joined
from fhat.design.sample import Held, Sample, Value
from fhat.distributed import lockstep
from fhat.distributed.dealing import Dealt, drawn_share
from fhat.distributed.partitions import Piece
from fhat.distributed.passes import Passes, Several
from fhat.distributed.posing import Posed
from fhat.distributed.questions import Cells, Sorter
from fhat.distributed.samples import Partitioned, Store
from fhat.errors import InputError
from fhat.numerics.threads import spans
from fhat.validation.splits.folds import Folds


class _Drawn(Held):
    """Rows brought to the client. A neighbour search costs a pass for each chunk, so chunks are large."""

    def scan(self, function: Callable[[Rows], Value]) -> Value:
        rows, size = self.rows(), 2**20 // max(self.layout.classes, 1)
        return reduce(add, (function(rows[span]) for span in spans(len(rows), size)))


def _count(sorter: Sorter, partition: Piece | Cells) -> Several:
    """Rows in each cell and block, and the drawn rows with their cells."""
    assert sorter.rule is not None
    cells, blocks = sorter(partition), int(sorter.rule.blocks.max()) + 1
    assert cells.rows.blocks is not None
    cell = np.repeat(np.arange(len(cells.bounds) - 1), np.diff(cells.bounds))
    counts = np.bincount(cell * blocks + cells.rows.blocks, minlength=(len(cells.bounds) - 1) * blocks)
    return Several([counts.reshape(-1, blocks), [cells.rows[cells.drawn]], [cell[cells.drawn]]])


class PartitionedFolds(Folds):
    """With `searching`, some model must search for neighbours, and all are scored on rows drawn to the client."""

    whole: Partitioned

    def __init__(self, passes: Passes, posed: Posed, dealt: Dealt, searching: bool) -> None:
        sorter = Sorter(posed.loader, dealt.rule, drawn_share(posed) * searching)
        layout = posed.loader.schema.layout
        self.store = store = Store(passes, posed, sorter)
        counts, pieces, places = passes.over(store.partitions, partial(_count, sorter)).results
        self.sizes = counts.sum(axis=1)
        self.scored = self.whole = Partitioned(store, store.cells, layout, posed.size)
        self.whole.has_folds = True
        self._all = dealt.drawn.rows if len(dealt.drawn.rows) == posed.size else None
        self.drawn: dict[int, Rows] = {}
        if searching:
            rows, cell = joined(pieces), np.concatenate(places)
            assert rows.blocks is not None
            order = np.lexsort((rows.blocks, cell))
            self.drawn = {own: rows[order[cell[order] == own]] for own in store.cells}
            counts = np.zeros_like(counts)
            np.add.at(counts, (cell, rows.blocks), 1)
            self.scored = _Drawn([rows], layout)
        self.splits = [(train, test) for train, test in dealt.splits if counts[test].any()]
        self.count, self.side_by_side = len(self.splits), True
        self.smallest = int(min(self.sizes[list(train)].sum() for train, _ in self.splits))
        self.block_sizes = counts[[test for _, test in self.splits]].sum(axis=0)
        if not self.smallest:
            raise InputError(
                "The rows all fell in one fold, since nearly all are copies or in one group. Add rows."
            )

    def _sample(self, cells: tuple[int, ...]) -> Sample:
        return Partitioned(
            self.store, cells, self.whole.layout, int(self.sizes[list(cells)].sum()), self.whole
        )

    def split(self, fold: int) -> tuple[Sample, Sample]:
        train, test = self.splits[fold]
        held_out = _Drawn([self.drawn[test]], self.whole.layout) if self.drawn else self._sample((test,))
        return self._sample(train), held_out

    def at_hand(self) -> Rows | None:
        return self._all

    def each(self, function: Callable[[Any], Any], items: Iterable[Any], parallel: bool) -> Iterator[Any]:
        return iter(lockstep.together(self.store.serve, function, items))
