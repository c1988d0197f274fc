"""The workers' side of a pass: a partition's rows, sorted into cells, answer what the models ask of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from fhat.design.rows import Rows, joined
from fhat.distributed.loading import Loader
from fhat.distributed.partitions import Piece
from fhat.distributed.passes import Several, merged
from fhat.distributed.rules import Rule, lottery
from fhat.numerics.threads import spans

Step = Callable[[Rows], Rows]


@dataclass(frozen=True, eq=False)
class Question:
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
    """The rows to score, if only some are scored."""

    def __sizeof__(self) -> int:
        """Dask goes by this in placing tasks and in spilling."""
        return sum(getattr(own, "nbytes", 0) for own in (*vars(self.rows).values(), self.drawn))

    def filled(self) -> dict[int, Rows]:
        bounds = enumerate(pairwise(self.bounds))
        return {cell: self.rows[start:stop] for cell, (start, stop) in bounds if stop > start}


@dataclass(frozen=True, eq=False)
class Sorter:
    """Turns a piece into cells. With no rule there is one cell."""

    loader: Loader
    rule: Rule | None = None
    drawn_share: float = 0.0

    def __call__(self, partition: Piece | Cells) -> Cells:
        if isinstance(partition, Cells):
            return partition
        part, rule, drawn = self.loader(partition), self.rule, np.empty(0, np.int64)
        if rule is None:
            return Cells(part.rows(), (0, len(part.target)), drawn)
        labels = rule.labels(part)
        order = np.argsort(labels.astype(np.min_scalar_type(len(rule.cells))), kind="stable")
        labels = labels[order]
        if self.drawn_share:
            drawn = np.flatnonzero(lottery(rule.keys(part), self.drawn_share)[order])
        bounds = np.searchsorted(rule.cells[labels], np.arange(rule.cells[-1] + 2)).tolist()
        return Cells(replace(part.rows(order), blocks=rule.blocks.astype(np.int32)[labels]), bounds, drawn)


def answer(sorter: Sorter, questions: Sequence[Question], partition: Piece | Cells) -> Several:
    cells = sorter(partition).filled()
    results: list[Any] = [None] * len(questions)
    for cell, rows in cells.items():
        asked = [(place, question) for place, question in enumerate(questions) if cell in question.cells]
        chunked = [(place, question) for place, question in asked if question.unit == "chunk"]
        # Every question meets a chunk in turn, while it is in the processor's cache.
        for span in spans(len(rows), min(question.chunk for _, question in chunked)) if chunked else ():
            chunk = rows[span]
            for place, question in chunked:
                results[place] = merged(results[place], question.function(question.stepped(chunk)))
        steps = ordered = None
        for place, question in asked:
            if question.unit == "sorted":
                if ordered is None or question.steps != steps:  # the folds share one sort
                    stepped, steps = question.all_stepped(rows), question.steps
                    ordered = Rows.of(np.sort(stepped.numbers, axis=1))
                results[place] = merged(results[place], question.function(ordered))
    for place, question in enumerate(questions):
        own = [cells[cell] for cell in question.cells if cell in cells]
        if question.unit == "partition" and own:
            results[place] = question.function(question.all_stepped(joined(own)))
    return Several(results)
