"""The workers' side of a pass: a partition's rows, sorted into cells, answer the models' queries.

A cell is a set of rows that every fold treats alike. With plain k-fold cross-validation, it is one fold's rows.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from fhat.design.rows import Rows, joined
from fhat.distributed.passes import Several, merged
from fhat.distributed.posing.loading import Loader, Part
from fhat.distributed.reading.partitions import Piece
from fhat.distributed.rules import Rule, drawn_rows, is_drawn
from fhat.numerics.threads import spans

Step = Callable[[Rows], Rows]


@dataclass(frozen=True, eq=False)
class Query:
    function: Callable[[Rows], Any]
    cells: tuple[int, ...]
    steps: tuple[Step, ...] = ()
    """What the rows go through first."""
    chunk: int = 8192
    unit: Literal["chunk", "sorted", "partition"] = "chunk"
    """What `function` is given: a chunk, a cell with each column sorted by itself, or all the rows at once."""

    def stepped(self, rows: Rows) -> Rows:
        for step in self.steps:
            rows = step(rows)
        return rows

    def all_stepped(self, rows: Rows) -> Rows:
        if not self.steps:
            return rows
        return joined([self.stepped(rows[span]) for span in spans(len(rows), self.chunk)])


@dataclass(frozen=True, eq=False)
class Cells:
    rows: Rows
    bounds: Sequence[int]
    """Where each cell's rows begin, and where the last one's end."""
    drawn: np.ndarray
    """Where the rows that were drawn at random stand, if any were."""

    def __sizeof__(self) -> int:
        """Dask goes by this in placing tasks and in spilling."""
        return sum(getattr(own, "nbytes", 0) for own in (*vars(self.rows).values(), self.drawn))

    def filled(self) -> dict[int, Rows]:
        bounds = enumerate(pairwise(self.bounds))
        return {cell: self.rows[start:stop] for cell, (start, stop) in bounds if stop > start}


@dataclass(frozen=True, eq=False)
class Splitter:
    """Turns a piece into cells. With no rule there is one cell."""

    loader: Loader
    rule: Rule | None = None
    drawn_share: float = 0.0

    def __call__(self, partition: Piece | Cells) -> Cells:
        if isinstance(partition, Cells):
            return partition
        part, rule, drawn = self.loader(partition), self.rule, np.empty(0, np.int64)
        if rule is None:
            drawn = drawn_rows(part, self.drawn_share) if self.drawn_share else drawn
            return Cells(part[:], (0, len(part.target)), drawn)
        labels = rule.labels(part)
        order = np.argsort(labels.astype(np.min_scalar_type(len(rule.cells))), kind="stable")
        labels = labels[order]
        if self.drawn_share:
            drawn = np.flatnonzero(is_drawn(rule.keys(part), self.drawn_share)[order])
        bounds = np.searchsorted(rule.cells[labels], np.arange(rule.cells[-1] + 2)).tolist()
        return Cells(replace(part[order], blocks=rule.blocks.astype(np.int32)[labels]), bounds, drawn)


def draw(splitter: Splitter, wanted: Sequence[int], partition: Piece | Cells) -> Several:
    """The drawn rows of each of the `wanted` cells."""
    cells = splitter(partition)
    taken = np.split(cells.drawn, np.searchsorted(cells.drawn, cells.bounds[1:-1]))
    return Several([[cells.rows[taken[cell]]] for cell in wanted])


def answer(splitter: Splitter, queries: Sequence[Query], partition: Piece | Cells) -> Several:
    results: list[Any] = [None] * len(queries)

    def by_chunks(rows: Rows | Part, asked: Sequence[tuple[int, Query]]) -> None:
        """Every query meets a chunk in turn, while it is in the processor's cache."""
        for span in spans(len(rows), min(query.chunk for _, query in asked)) if asked else ():
            chunk = rows[span]
            for place, query in asked:
                results[place] = merged(results[place], query.function(query.stepped(chunk)))

    if isinstance(partition, Piece) and splitter.rule is None and {own.unit for own in queries} == {"chunk"}:
        by_chunks(splitter.loader(partition), [*enumerate(queries)])  # which saves a copy of the whole
        return Several(results)
    cells = splitter(partition).filled()
    for cell, rows in cells.items():
        asked = [(place, query) for place, query in enumerate(queries) if cell in query.cells]
        by_chunks(rows, [(place, query) for place, query in asked if query.unit == "chunk"])
        steps = ordered = None
        for place, query in asked:
            if query.unit == "sorted":
                if ordered is None or query.steps != steps:  # the folds share one sort
                    stepped, steps = query.all_stepped(rows), query.steps
                    ordered = Rows.of(np.sort(stepped.numbers, axis=1))
                results[place] = merged(results[place], query.function(ordered))
    for place, query in enumerate(queries):
        own = [cells[cell] for cell in query.cells if cell in cells]
        if query.unit == "partition" and own:
            results[place] = query.function(query.all_stepped(joined(own)))
    return Several(results)
