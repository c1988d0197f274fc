"""A table with a problem posed on it: all that `compare` and `fit` need, wherever the rows are kept."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from fhat.design.problem import Problem, Request, numbered, pose
from fhat.design.sample import Held, Sample
from fhat.models.protocol.candidate import Candidate
from fhat.tables.table import Table
from fhat.validation.effort import affordable
from fhat.validation.splits.folds import Folds, HeldFolds
from fhat.validation.splits.order import Shuffled, shuffle_rows
from fhat.validation.splits.plan import plan

if TYPE_CHECKING:
    from fhat.design.formula.posing import Formula
    from fhat.design.formula.terms import Design


@dataclass(frozen=True, eq=False)
class Dataset(ABC):
    problem: Problem
    """The columns, their ranges and the notes. For its rows, use `whole`, `folds` or `drawn`."""
    request: Request
    seed: int

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def posed(self, request: Request) -> Self:
        """The same table, with another problem posed on it."""

    @abstractmethod
    def grouped(self, name: str) -> Self:
        """The same problem, with the rows that share a value of this column kept together."""

    @abstractmethod
    def whole(self) -> Sample: ...

    @abstractmethod
    def folds(self, count: int | Literal["loo"], candidates: Sequence[Candidate]) -> Folds: ...

    @property
    @abstractmethod
    def drawn(self) -> Problem:
        """Rows in memory, for the guards: all of them, or a random draw from a cluster."""

    @abstractmethod
    def labels(self, names: Sequence[str]) -> list[np.ndarray]:
        """For each of these columns, a label for each drawn row. Rows with equal values have equal labels."""

    def adapted(self, candidate: Candidate) -> Candidate:
        """The candidate, in a form that can be fitted where the rows are."""
        return candidate

    @cached_property
    def shuffled(self) -> Shuffled:
        """The drawn rows, shuffled."""
        return shuffle_rows(self.drawn, self.seed)

    def noting(self, *notes: str) -> Self:
        return replace(self, problem=replace(self.problem, notes=(*self.problem.notes, *notes)))


@dataclass(frozen=True, eq=False)
class InMemory(Dataset):
    table: Table
    formula: "Formula | None" = None
    design: "Design | None" = None
    """The formula's terms, unless they are just the columns."""

    @staticmethod
    def of(table: Table, request: Request, seed: int, formula: "Formula | None" = None) -> "InMemory":
        problem, design = (pose(table, request), None) if formula is None else formula.pose(table, request)
        return InMemory(problem, request, seed, table, formula, design)

    @property
    def size(self) -> int:
        return len(self.problem.rows)

    def posed(self, request: Request) -> "InMemory":
        return InMemory.of(self.table, request, self.seed, self.formula)

    def grouped(self, name: str) -> "InMemory":
        problem = replace(self.problem, groups=numbered(*self.labels([name])))
        return replace(self, problem=problem, request=replace(self.request, group=name))

    def whole(self) -> Sample:
        return Held([self.problem.rows], self.problem.schema.layout)

    def folds(self, count: int | Literal["loo"], candidates: Sequence[Candidate]) -> Folds:
        dealt = plan(self.problem, self.shuffled, count)
        return HeldFolds(self.problem, affordable(dealt, self.problem, candidates))

    @property
    def drawn(self) -> Problem:
        return self.problem

    def labels(self, names: Sequence[str]) -> list[np.ndarray]:
        used = slice(None) if self.problem.positions is None else self.problem.positions
        return [self.table.column(name).values[used] for name in names]
