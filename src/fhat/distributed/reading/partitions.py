"""One partition of a table, and how the reader reads it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from fhat.errors import InputError
from fhat.tables.columns.cells import Cells, Needs
from fhat.tables.columns.levels import coded
from fhat.tables.files import read_file
from fhat.tables.frames import cells_of
from fhat.tables.options import Habits, ReadOptions
from fhat.tables.reading import table_of
from fhat.tables.table import Kind, Places, Table
from fhat.tables.text.delimited import read_part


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
    """Whole records of a text file, from that `line` on. The file's first `head` bytes show its layout."""

    path: str
    start: int
    stop: int
    head: int
    line: int
    last: bool


@dataclass(frozen=True, eq=False)
class Piece:
    number: int
    name: str
    origin: Any
    """A RowRange, a ByteRange, a whole file's path, or a frame."""

    def head(self, rows: int) -> "Piece":
        """Only its first rows, where those can be read by themselves."""
        if not isinstance(own := self.origin, RowRange):
            return self
        return replace(self, origin=replace(own, stop=min(own.stop, own.start + rows)))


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
        like = self.like
        needs = Needs(
            self.options, self.columns if like is None else like, like, self.spare, like is not None
        )
        table = table_of(replace(_cells(piece, needs), source=piece.name), needs, self.habits)
        columns = dict(table.columns)
        for name, (kind, levels) in self.tidied.items():
            if (column := columns.get(name)) is not None:
                words = [levels.get(word, word) for word in column.levels]
                columns[name] = coded(name, words, column.values, kind)
        return replace(table, columns=columns)


def _cells(piece: Piece, needs: Needs) -> Cells:
    match piece.origin:
        case str(path):
            (cells,) = read_file(path, needs, None)
            return cells
        case ByteRange(path, start, stop, head, line, last):
            return read_part(
                bytes_of(path, 0, head), bytes_of(path, start, stop), line, last, piece.name, needs
            )
        case RowRange(path, start, stop, keyed):
            try:
                scan = pl.scan_parquet(path, glob=False, hive_partitioning=keyed)
                names = scan.collect_schema().names()
                kept = set(needs.kept(names))
                scan = scan.select(pl.nth([at for at, name in enumerate(names) if name in kept]))
                return replace(
                    cells_of(scan.slice(start, stop - start).collect()), places=Places(first=start + 1)
                )
            except (pl.exceptions.PolarsError, OSError) as error:
                raise unreadable(path) from error
    return cells_of(piece.origin, needs.kept)


def unreadable(path: str) -> InputError:
    return InputError(
        f"A worker cannot read {path}. It may be damaged. On a cluster, it must be at that path on every machine."
    )


def bytes_of(path: str, start: int, stop: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            file.seek(start)
            return file.read(stop - start)
    except OSError as error:
        raise unreadable(path) from error
