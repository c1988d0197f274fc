"""A piece becomes rows, by the schema that the whole table set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fhat.design.facts import rows_with
from fhat.design.roles import moments
from fhat.design.rows import Rows
from fhat.design.schema import Schema
from fhat.distributed.posing import hashing
from fhat.distributed.reading.partitions import Piece, Reading
from fhat.errors import InputError
from fhat.tables.columns.levels import recode
from fhat.tables.table import Table

MOST_HELD = 2e7
"""Rows times columns, in any draw that is brought to the client."""


@dataclass(frozen=True, eq=False)
class Part:
    """A partition's rows in use, in the table's order. Its columns lie where the reader left them."""

    numbers: Sequence[np.ndarray]
    codes: np.ndarray
    target: np.ndarray
    gappy: bool
    first: int
    """How many such rows come before them."""
    groups: np.ndarray | None
    """A key for each row's group."""
    times: np.ndarray | None

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, order: np.ndarray | slice) -> Rows:
        if isinstance(order, slice):
            target, lines = self.target[order].copy(), [line[order] for line in self.numbers]
            return Rows(
                np.array(lines).reshape(len(lines), len(target)), self.codes[:, order], target, self.gappy
            )
        numbers = np.empty((len(self.numbers), len(order)))
        for line, values in zip(numbers, self.numbers, strict=True):
            values.take(order, out=line, mode="clip")
        return Rows(numbers, self.codes.take(order, axis=1), self.target[order], self.gappy)


@dataclass(frozen=True, eq=False)
class Loader:
    reading: Reading
    schema: Schema
    needed: Sequence[str]
    """The columns that a row must have values in."""
    gappy: bool
    group: str | None
    time: tuple[str, ...]
    """One column, or a date's parts with the largest first. Empty if the rows are not in time."""
    starts: np.ndarray
    """Where each partition's rows begin, and where the last one's end."""

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @property
    def share_held(self) -> float:
        """The largest share of the rows that the client may hold."""
        return min(1.0, MOST_HELD / max(self.schema.layout.width, 1) / self.size)

    def _also(self, names: Sequence[str]) -> Reading:
        return replace(self.reading, columns=tuple(dict.fromkeys((*(self.reading.columns or ()), *names))))

    def grouped(self, name: str) -> "Loader":
        return replace(self, reading=self._also([name]), group=name)

    def timed(self, names: Sequence[str]) -> "Loader":
        return replace(self, reading=self._also(names), time=tuple(names))

    def __call__(self, piece: Piece) -> Part:
        return self._part(piece, *self._read(self.reading, piece))

    def keys(
        self, names: Sequence[str], draw: Callable[[Part], np.ndarray], piece: Piece
    ) -> list[np.ndarray]:
        """For each of these columns, a key for each drawn row. Text is slow to hash, so no other row's is."""
        table, which = self._read(self._also(names), piece)
        rows = np.arange(table.rows)[which][draw(self._part(piece, table, which))]
        return [hashing.of_column(table.column(name), rows) for name in names]

    def _read(self, reading: Reading, piece: Piece) -> tuple[Table, np.ndarray | slice]:
        """The partition, and its rows in use."""
        as_text = [name for name in reading.options.as_text if name in (reading.columns or ())]
        table = replace(reading, options=replace(reading.options, as_text=as_text))(piece)
        used = rows_with(table, self.needed)[0]
        return table, slice(None) if used is None else used

    def _part(self, piece: Piece, table: Table, which: np.ndarray | slice) -> Part:
        schema = self.schema
        answer = table.column(schema.target.name)
        target = (recode(answer, schema.target.levels) if schema.layout.classes else answer.values)[which]
        first, stop = self.starts[piece.number : piece.number + 2].tolist()
        codes = np.ascontiguousarray(schema.codes(table)[:, which])
        numbers = [table.column(feature.name) for feature in schema.numbers]
        unknown = codes.min(initial=0) < 0 or (schema.layout.classes and target.min(initial=0) < 0)
        if len(target) != stop - first or unknown or any(column.coded for column in numbers):
            raise InputError(
                f"{piece.name} changed while fhat was reading it. Use a table that stays as it is."
            )
        return Part(
            [column.values[which] for column in numbers],
            codes,
            target,
            self.gappy,
            first,
            None if self.group is None else hashing.of_column(table.column(self.group), which),
            moments([table.column(name).values[which] for name in self.time]) if self.time else None,
        )
