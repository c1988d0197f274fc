"""Training and held-out samples for each fold."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from fhat.design.problem import Problem
from fhat.design.sample import Held, Sample
from fhat.numerics import threads
from fhat.numerics.threads import Item, Result
from fhat.tables.limits import check_memory
from fhat.validation.splits.plan import Plan, Span

MOST_PARTS = 32


class Folds(ABC):
    """What cross-validation needs, wherever the rows are kept."""

    whole: Sample
    scored: Sample
    """The rows that training error is measured on: all of them, unless that would cost too much."""
    count: int
    smallest: int
    """The size of the smallest training set."""
    block_sizes: np.ndarray
    """How many held-out rows each block of losses holds."""
    side_by_side: bool
    """Whether folds should run on several threads at once."""
    small: bool = False
    """Whether a cheap model's time goes mostly to Python, so that threads would only take turns."""
    description: str
    grouped: bool
    """Whether the rows of a block may err together."""
    plan: Plan | None = None
    """Each fold's rows, if they are in memory."""

    @abstractmethod
    def split(self, fold: int) -> tuple[Sample, Sample]:
        """Training rows, and held-out rows that carry their blocks."""

    def notes(self) -> tuple[str, ...]:
        """What the user should know about these folds, and about the fits made on them so far."""
        return () if self.plan is None else self.plan.notes

    def each(
        self, function: Callable[[Item], Result], items: Iterable[Item], parallel: bool
    ) -> Iterator[Result]:
        """Runs independent fits. Where a pass over the rows is dear, they can share each one."""
        return threads.each(function, items, parallel)


class HeldFolds(Folds):
    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.plan, self.description, self.grouped = plan, plan.description, plan.grouped
        self.layout = layout = problem.schema.layout
        # The rows in the folds' order, and a scaled copy for all rows and for each fold that is being fitted.
        copies = 1 + min(threads.count(), len(plan.splits))
        check_memory(
            8 * len(plan.order) * (len(problem.schema.features) + copies * layout.width), problem.source
        )
        self.rows = rows = replace(problem.rows[plan.order], blocks=plan.blocks)
        self.splits = plan.splits
        # Each part works out its sums once. With very many folds, a part is a run of them.
        cuts = sorted({0, len(rows), *(bound for _, test in plan.splits for bound in test)})
        self.cuts = [*cuts[: -1 : -(-len(cuts) // MOST_PARTS)], len(rows)]
        self.parts = [Held([rows[start:stop]], layout) for start, stop in pairwise(self.cuts)]
        self.whole = Held([rows], layout, self.parts)
        self.whole.has_folds = True
        tests = [slice(*test) for _, test in self.splits]
        self.scored = Held([rows[test] for test in tests], layout) if plan.thinned else self.whole
        self.count = len(self.splits)
        self.smallest = min(sum(stop - start for start, stop in train) for train, _ in self.splits)
        self.block_sizes = np.bincount(np.concatenate([plan.blocks[test] for test in tests]))
        cells = len(rows) * layout.width * max(layout.classes, 2)
        self.side_by_side, self.small = cells >= 20_000, cells < 100_000

    def _parts(self, span: Span) -> list[Held]:
        start, stop = span
        first, last = bisect_left(self.cuts, start), bisect_right(self.cuts, stop) - 1
        ends = [(start, self.cuts[first]), (self.cuts[last], stop)] if first <= last else [span]
        fresh = [Held([self.rows[begin:end]], self.layout) for begin, end in ends if end > begin]
        return self.parts[first:last] + fresh

    def split(self, fold: int) -> tuple[Sample, Sample]:
        train, test = self.splits[fold]
        spans = [(start, stop) for start, stop in train if stop > start]
        parts = [part for span in spans for part in self._parts(span)]
        pieces = [self.rows[start:stop] for start, stop in spans]
        return Held(pieces, self.layout, parts, self.whole), Held([self.rows[slice(*test)]], self.layout)
