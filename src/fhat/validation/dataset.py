"""A table with a problem posed on it: all that `compare` and `fit` need, wherever the rows are kept."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from fhat.design.problem import Problem, Request, all_differ, dropped_labels, numbered, pose
from fhat.design.roles import moments
from fhat.design.sample import Held, Sample
from fhat.errors import Keyword, Remedy
from fhat.models.protocol.candidate import Candidate
from fhat.tables.table import Column, Table
from fhat.validation.effort import affordable
from fhat.validation.splits.folds import Folds, HeldFolds
from fhat.validation.splits.order import Shuffled, shuffle_rows
from fhat.validation.splits.plan import plan

if TYPE_CHECKING:
    from fhat.design.formula.posing import Formula
    from fhat.design.formula.terms import Design

UNRELATED = Remedy(" To treat the rows as unrelated, give ", Keyword("independent", True), ".")


@dataclass(frozen=True)
class Doubt:
    """A second way to read the table, under which the error may be larger."""

    usual: str
    other: str
    """What the headline's error and the second one are for. Each completes "For ..."."""
    data: "Dataset"
    """With folds that allow for it."""
    remedy: str = ""


@dataclass(frozen=True, eq=False)
class Dataset(ABC):
    problem: Problem
    """The columns, their ranges and the notes. For its rows, use `whole`, `folds` or `drawn`."""
    request: Request
    seed: int
    meant_for: str = field(default="", kw_only=True)
    """What kind of new rows its folds stand for, if a guard chose them. It completes "For ..."."""
    doubts: tuple[Doubt, ...] = field(default=(), kw_only=True)
    cautions: tuple[str, ...] = field(default=(), kw_only=True)
    dropped: tuple[str, ...] = field(default=(), kw_only=True)
    """The dropped columns that may still show groups of rows."""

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
    def timed(self, names: Sequence[str]) -> Self:
        """The same problem, in the order of time. `names` are one column, or a date's parts with the largest first."""

    def tied(self, labels: np.ndarray) -> Self | None:
        """The same problem, with drawn rows of one label kept together. None unless every row is drawn."""
        return (
            replace(self, problem=replace(self.problem, groups=labels)) if len(labels) == self.size else None
        )

    @property
    def in_time(self) -> bool:
        return self.problem.times is not None

    @property
    def dependent(self) -> bool:
        return self.in_time or self.request.group is not None or self.problem.groups is not None

    @abstractmethod
    def whole(self) -> Sample: ...

    def folds(self, count: int | Literal["loo"], candidates: Sequence[Candidate]) -> Folds:
        """Of the drawn rows, which here are all of them."""
        dealt = plan(self.drawn, self.shuffled, count)
        return HeldFolds(self.drawn, affordable(dealt, self.drawn, candidates, self.size))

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

    def finding(self, note: str, meant_for: str) -> Self:
        """With a note of the groups or time that a guard found, and the kind of new rows that the error is then for."""
        return replace(self, problem=replace(self.noting(note).problem, found=note), meant_for=meant_for)

    def doubting(self, doubt: Doubt) -> Self:
        return replace(self, doubts=(*self.doubts, doubt))

    def cautioning(self, caution: str) -> Self:
        return replace(self, cautions=(*self.cautions, caution))


def _repeats(column: Column, rows: int) -> bool:
    """Whether any two rows share a value. It is far quicker to tell than which rows do."""
    if column.coded:
        levels, gaps = column.occurring()
        return len(levels) < rows - gaps
    return not all_differ(column.values)


@dataclass(frozen=True, eq=False)
class InMemory(Dataset):
    table: Table
    formula: "Formula | None" = None
    design: "Design | None" = None
    """The formula's terms, unless they are just the columns."""

    @staticmethod
    def of(table: Table, request: Request, seed: int, formula: "Formula | None" = None) -> "InMemory":
        problem, design = (pose(table, request), None) if formula is None else formula.pose(table, request)
        dropped = [own for own in dropped_labels(table, request) if _repeats(table.columns[own], table.rows)]
        return InMemory(problem, request, seed, table, formula, design, dropped=tuple(dropped))

    @staticmethod
    def of_problem(problem: Problem, seed: int = 0) -> "InMemory":
        """With no table behind it, so that only its features can be looked at."""
        request = Request(problem.schema.target.name, list(problem.schema.kinds))
        return InMemory(replace(problem, excluded={}), request, seed, Table({}, 0))

    @property
    def size(self) -> int:
        return len(self.problem.rows)

    def posed(self, request: Request) -> "InMemory":
        return InMemory.of(self.table, request, self.seed, self.formula)

    def grouped(self, name: str) -> "InMemory":
        problem = replace(self.problem, groups=numbered(*self.labels([name])))
        return replace(self, problem=problem, request=replace(self.request, group=name))

    def timed(self, names: Sequence[str]) -> "InMemory":
        return replace(self, problem=replace(self.problem, times=moments(self.labels(names))))

    def whole(self) -> Sample:
        return Held([self.problem.rows], self.problem.schema.layout)

    @property
    def drawn(self) -> Problem:
        return self.problem

    def labels(self, names: Sequence[str]) -> list[np.ndarray]:
        used = slice(None) if self.problem.positions is None else self.problem.positions
        inputs = self.problem.schema.kinds
        return [
            self.problem.values(own) if own in inputs else self.table.column(own).values[used]
            for own in names
        ]
