"""A piece becomes rows, by the schema that the whole table set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import Schema
from fhat.distributed import digests
from fhat.distributed.census import used_rows
from fhat.distributed.partitions import Piece, Reading
from fhat.errors import InputError
from fhat.tables.columns.levels import recode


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

    def rows(self, order: np.ndarray | None = None) -> Rows:
        if order is None:
            numbers = np.array(self.numbers).reshape(len(self.numbers), len(self.target))
            return Rows(numbers, self.codes, self.target.copy(), self.gappy)
        numbers = np.empty((len(self.numbers), len(order)))
        for line, values in zip(numbers, self.numbers, strict=True):
            values.take(order, out=line, mode="clip")
        return Rows(numbers, self.codes.take(order, axis=1), self.target[order], self.gappy)


@dataclass(frozen=True, eq=False)
class Loader:
    reading: Reading
    schema: Schema
    needed: tuple[str, ...]
    """The columns that a row must have values in."""
    gappy: bool
    group: str | None
    time: str | None
    starts: np.ndarray
    """Where each partition's rows begin, and where the last one's end."""

    def __call__(self, piece: Piece) -> Part:
        table, schema = self.reading(piece), self.schema
        used = used_rows(table, self.needed)
        which = slice(None) if used is None else used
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
            None if self.group is None else digests.of_column(table.column(self.group), which),
            None if self.time is None else table.column(self.time).values[which],
        )
