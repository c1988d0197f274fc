"""A Dask DataFrame, a frame, a file, a folder or a glob, as a list of partitions."""

import glob
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import narwhals as nw

from fhat.design.roles import named_as_identifier
from fhat.distributed import is_dask
from fhat.distributed.passes import Bundle, bundled
from fhat.distributed.reading import splitting
from fhat.distributed.reading.partitions import Piece, RowRange
from fhat.errors import InputError, Keyword
from fhat.numerics.threads import spans
from fhat.tables.columns.cells import Needs
from fhat.tables.options import ReadOptions
from fhat.tables.paths import expanded
from fhat.tables.table import Backend


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    pieces: Sequence[Piece]
    backend: Backend = "polars"
    slow: bool = False
    """Parsing it again would take far longer than fetching its rows from a worker's disk."""

    @property
    def parquet(self) -> bool:
        return all(isinstance(own.origin, RowRange) for own in self.pieces)

    @cached_property
    def bundles(self) -> list[Bundle]:
        return bundled(self.pieces, self.parquet)


def source_of(table: Any, options: ReadOptions, columns: Collection[str] | None) -> Source:
    """`columns` are those that will be read, or None for all. Identifiers stay too, since they may become the group."""
    if isinstance(table, str | os.PathLike) and str(table) != "-":
        return _files(os.fspath(table), options)
    if is_dask(table):
        names = list(map(str, table.columns))
        kept = Needs(options, columns, spare=named_as_identifier).kept(names)
        table = table[list(table.columns[[name in kept for name in names]])]  # Dask then skips the others
        return _frames(table.to_delayed(), nw.from_native(table._meta, eager_only=True))
    if not isinstance(frame := nw.from_native(table, pass_through=True), nw.DataFrame):
        why = " reads the table more than once, so give it a file, a folder, a glob or a data frame."
        raise InputError(Keyword("scheduler", bare=True), why)
    size = splitting.CELLS // max(len(frame.columns), 1)
    return _frames([frame[span].to_native() for span in spans(max(len(frame), 1), size)], frame)


def _frames(parts: Sequence[Any], like: nw.DataFrame) -> Source:
    pieces = [Piece(number, f"partition {number} of the table", part) for number, part in enumerate(parts)]
    library = like.implementation
    backend: Backend = "pandas" if library.is_pandas() else "pyarrow" if library.is_pyarrow() else "polars"
    return Source("the table", pieces, backend)


def _natural(path: Path) -> list[Any]:
    """part-2 comes before part-10."""
    return [int(word) if place % 2 else word for place, word in enumerate(re.split(r"([0-9]+)", str(path)))]


def _listed(given: str) -> tuple[Path, list[Path]]:
    """The folder that the files' names are told from, and the files, without hidden and _SUCCESS-like ones."""
    if "://" in given[:12]:
        raise InputError(f"fhat does not download {given}. Open it with dask.dataframe, and pass that frame.")
    path = expanded(given).absolute()
    if path.is_file():
        return path.parent, [path]
    root = next(folder for folder in (path, *path.parents) if folder.is_dir())
    pattern = "**" if root == path else str(path.relative_to(root))
    matched = [Path(name) for name in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
    shown = [name for name in matched if pattern[0] == "_" or not any(part[0] == "_" for part in name.parts)]
    if not (files := [root / name for name in sorted(shown, key=_natural) if (root / name).is_file()]):
        raise InputError(f"There are no files at {given}. Check its name and folder.")
    return root, files


def _files(given: str, options: ReadOptions) -> Source:
    root, paths = _listed(given)
    names = [str(path.relative_to(root)) for path in paths]
    keyed = any("=" in str(Path(name).parent) for name in names)
    splits = splitting.split(list(map(str, paths)), keyed, options.header)
    text = [name for name, own in zip(names, splits, strict=True) if not isinstance(own[0], RowRange)]
    if keyed and text:
        raise InputError(
            f"The folders of {text[0]} name a column's value, which fhat reads only for Parquet. Put that column "
            "in the files, and the files in one folder."
        )
    origins = [(name, origin) for name, own in zip(names, splits, strict=True) for origin in own]
    pieces = [Piece(number, *named) for number, named in enumerate(origins)]
    return Source(Path(given).name or given, pieces, slow=bool(text))
