"""One partition of a table, and how the reader reads it."""

import io
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fhat.errors import InputError
from fhat.tables.columns.levels import coded, taken
from fhat.tables.options import Habits, ReadOptions
from fhat.tables.reading import read
from fhat.tables.table import Kind, Places, Table, match

_LINES = re.compile(r"\b[Ll]ines? \d+(?:(?:, | and )\d+\b(?! more))*")


@dataclass(frozen=True)
class RowRange:
    """Some row groups of a Parquet file."""

    path: str
    start: int
    stop: int
    keyed: bool
    """The file's folders are named key=value, and stand for columns."""


@dataclass(frozen=True)
class ByteRange:
    """Whole records from further down a text file.

    They are read under the file's first `head` bytes, so that the reader finds the same header, separator and
    types in every part. The rows of that head are then dropped.
    """

    path: str
    start: int
    stop: int
    head: int
    head_lines: int
    lines_before: int

    def renumbered(self, message: str) -> str:
        """With each line's number in the file, and not in what the reader was given."""

        def moved(number: re.Match[str]) -> str:
            line = int(number[0])
            return str(line + (self.lines_before - self.head_lines) * (line > self.head_lines))

        return _LINES.sub(lambda lines: re.sub(r"\d+", moved, lines[0]), message)


@dataclass(frozen=True, eq=False)
class Piece:
    number: int
    name: str
    origin: Any
    """A RowRange, a ByteRange, a whole file's path, or a frame."""


@dataclass(frozen=True)
class Reading:
    """The arguments of `read`, which are the same for every partition."""

    options: ReadOptions
    columns: tuple[str, ...] | None = None
    habits: Habits | None = None
    like: Mapping[str, Kind] | None = None
    tidied: Mapping[str, tuple[Kind, Mapping[str, str]]] = field(default_factory=dict)
    """For text columns, their kind and the level that a word stands for, if not itself. "" is a gap."""
    spare: Callable[[str], bool] | None = None

    def __call__(self, piece: Piece) -> Table:
        table = self._table(piece)
        columns = dict(table.columns)
        for name, (kind, levels) in self.tidied.items():
            if (column := columns.get(name)) is not None:
                columns[name] = coded(
                    name, [levels.get(word, word) for word in column.levels], column.values, kind
                )
        return replace(table, columns=columns)

    def _table(self, piece: Piece) -> Table:
        origin = piece.origin
        if isinstance(origin, ByteRange):
            try:
                return replace(_below_head(self._read(_text(origin)), origin), source=piece.name)
            except InputError as refusal:
                raise type(refusal)(origin.renumbered(str(refusal))) from None
        if isinstance(origin, str):
            return replace(self._read(origin), source=piece.name)
        frame = self._parquet(origin) if isinstance(origin, RowRange) else origin
        try:
            table = self._read(frame)
        except InputError as refusal:
            raise type(refusal)(
                re.sub(r"(?<=\b(?:of|in) )the table\b", lambda _: piece.name, str(refusal))
            ) from None
        first = origin.start + 1 if isinstance(origin, RowRange) else 1
        return replace(table, source=piece.name, places=Places(first=first))

    def _read(self, source: Any) -> Table:
        return read(
            source, self.options, columns=self.columns, like=self.like, habits=self.habits, spare=self.spare
        )

    def _parquet(self, rows: RowRange) -> pl.DataFrame:
        try:
            scan = pl.scan_parquet(rows.path, glob=False, hive_partitioning=rows.keyed)
            names, wanted = scan.collect_schema().names(), self.columns if self.like is None else self.like
            if kept := narrowed(names, wanted and [*wanted, *self.options.as_text]):
                scan = scan.select(pl.nth(kept))
            return scan.slice(rows.start, rows.stop - rows.start).collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise unreadable(rows.path) from error


def narrowed(names: Sequence[str], wanted: Collection[str] | None) -> list[int]:
    """Where the wanted columns stand. Empty if one is lacking, so that the reader sees all and suggests one."""
    found = match(wanted or (), names)
    if not all(name in found for name in wanted or ()):
        return []
    return [place for place, name in enumerate(names) if name in found.values()]


def unreadable(path: str) -> InputError:
    return InputError(
        f"A worker cannot read {path}. It may be damaged, or not be at that path on every machine of the cluster."
    )


def bytes_of(path: str, start: int, stop: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            file.seek(start)
            return file.read(stop - start)
    except OSError as error:
        raise unreadable(path) from error


def _text(span: ByteRange) -> io.BytesIO:
    file = io.BytesIO(bytes_of(span.path, 0, span.head) + bytes_of(span.path, span.start, span.stop))
    file.name = span.path
    return file


def _below_head(table: Table, span: ByteRange) -> Table:
    lines = table.places.numbers
    assert lines is not None, "a text file's rows know their lines"
    own = slice(int(np.searchsorted(lines, span.head_lines, "right")), None)
    return replace(
        table,
        columns={name: taken(column, own) for name, column in table.columns.items()},
        labels={name: taken(column, own) for name, column in table.labels.items()},
        rows=len(lines[own]),
        places=replace(table.places, numbers=lines[own] + span.lines_before - span.head_lines),
        notes=tuple(map(span.renumbered, table.notes)),
    )
