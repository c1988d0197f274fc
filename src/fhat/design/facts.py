"""What posing a problem must know about a table's columns, and how a table in memory tells it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fhat.design import roles
from fhat.design.schema import gather, refuse_extremes
from fhat.tables.limits import check_memory
from fhat.tables.table import Column, Table


class Facts(ABC):
    """Counts over the rows in use. Posing narrows the features, and then perhaps the rows."""

    table: Table
    """For its columns' names and kinds, and its notes. It need not hold any rows."""
    features: Sequence[str]
    rows: int
    lacking: dict[str, int]
    """For the target and the time, how many rows are out of use because they have no value there."""
    most_levels = roles.MOST_LEVELS
    """Of a text feature, for the models that need no 0/1 column for each."""

    @abstractmethod
    def reasons(self) -> dict[str, str]:
        """Why some features say nothing about a new row."""

    @abstractmethod
    def keep(self, features: Sequence[str]) -> None: ...

    @abstractmethod
    def gaps(self, name: str) -> int: ...

    @abstractmethod
    def incomplete(self) -> int:
        """How many rows have a gap in some feature."""

    @abstractmethod
    def drop_incomplete(self) -> None: ...

    @abstractmethod
    def levels(self, name: str) -> Sequence[str]: ...

    @abstractmethod
    def ranges(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most of each numeric feature."""

    @abstractmethod
    def target(self) -> Column:
        """The target's values, or a shorter column that has the same distinct values."""


def rows_with(table: Table, needed: Sequence[str]) -> tuple[np.ndarray | None, dict[str, int]]:
    """The rows with a value in each of these columns (None for all), and how many more each column rules out."""
    out, lacking = np.zeros(table.rows, bool), {}
    for name in needed:
        gaps = table.column(name).gaps()
        lacking[name] = int(np.count_nonzero(gaps & ~out))
        out |= gaps
    return np.flatnonzero(~out) if out.any() else None, lacking


class TableFacts(Facts):
    """The numeric features are copied once, into the matrix that the problem will hold."""

    def __init__(
        self, table: Table, features: Sequence[str], needed: Sequence[str], borrow: bool = False
    ) -> None:
        """`needed` starts with the target, and `borrow` is as for `gather`."""
        check_memory(8 * table.rows * (len(features) + 2), table.source)
        self.table, self.features, self._needed, self._borrow = table, features, needed, borrow
        self.used, self.lacking = rows_with(table, needed)
        self._gather()

    def _gather(self) -> None:
        self.rows = self.table.rows if self.used is None else len(self.used)
        self._numeric = [name for name in self.features if not self.table.columns[name].coded]
        self.numbers, self._low, self._high, gappy = gather(
            self.table, self._numeric, self.used, borrow=self._borrow
        )
        self._gapless = {name for name, found in zip(self._numeric, gappy, strict=True) if not found}

    def column(self, name: str) -> Column:
        """With only the rows in use, so some of its levels may not occur."""
        column = self.table.columns[name]
        return column if self.used is None else replace(column, values=column.values[self.used])

    def reasons(self) -> dict[str, str]:
        numeric = [self.table.columns[name] for name in self._numeric]
        texts = [self.column(name) for name in self.features if self.table.columns[name].coded]
        found = roles.number_reasons(numeric, self.numbers, self._low, self._high, texts, self.target())
        return found | {column.name: why for column in texts if (why := roles.text_reason(column))}

    def keep(self, features: Sequence[str]) -> None:
        kept = set(features)
        places = [place for place, name in enumerate(self._numeric) if name in kept]
        for to, place in enumerate(places):
            if to != place:
                self.numbers = np.require(self.numbers, requirements="W")
                self.numbers[to] = self.numbers[place]
        self.features, self._numeric = features, [self._numeric[place] for place in places]
        self.numbers, self._low, self._high = (
            self.numbers[: len(places)],
            self._low[places],
            self._high[places],
        )
        refuse_extremes(self.table, self._numeric, np.fmax(-self._low, self._high))

    def gaps(self, name: str) -> int:
        return 0 if name in self._gapless else int(np.count_nonzero(self.column(name).gaps()))

    def _complete(self) -> np.ndarray | None:
        holed = [name for name in self.features if name not in self._gapless]
        return rows_with(self.table, [*self._needed, *holed])[0]

    def incomplete(self) -> int:
        return 0 if (complete := self._complete()) is None else self.rows - len(complete)

    def drop_incomplete(self) -> None:
        self.used = self._complete()
        self._gather()

    def levels(self, name: str) -> Sequence[str]:
        return self.table.columns[name].occurring(self.used)[0]

    def ranges(self) -> tuple[np.ndarray, np.ndarray]:
        return self._low, self._high

    def target(self) -> Column:
        return self.column(self._needed[0])
