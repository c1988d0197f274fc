"""Opening a file, and reading it as the kind that its first bytes show. Its name may say anything."""

import gzip
import io
import mmap
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from fhat.errors import InputError, Keyword, Remedy
from fhat.tables.columns.cells import Cells, Needs, Written, numbers
from fhat.tables.columns.levels import coded, spelled
from fhat.tables.frames import cells_of, from_polars
from fhat.tables.limits import BYTES_A_CELL, check_columns, check_memory
from fhat.tables.paths import existing
from fhat.tables.table import Column, Places, named
from fhat.tables.text.decoding import Mapped, as_utf8
from fhat.tables.text.delimited import read_blocks

_HEAD, _PIECE = 1 << 16, 1 << 24
_MANY_FILES = Remedy(" To read many files as one table, add ", Keyword("scheduler", "local"), ".")
_SIGNATURES = {
    "sav": rb"\$FL[23]",
    "por": rb"(?s).{40}ASCII SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "gzip": rb"\x1f\x8b",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1",
    "arff": rb"(?i)(?:\xef\xbb\xbf)?(?:\s*+%.*+)*+\s*@relation\s",
}
_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}


def format_of(head: bytes) -> str:
    return next((form for form, signature in _SIGNATURES.items() if re.match(signature, head)), "text")


def read_file(source: Any, needs: Needs, block_bytes: int | None) -> Iterator[Cells]:
    """The cells of a path, of "-" or of an open file: all at once, or about `block_bytes` at a time."""
    given = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    name = Path(given).name if isinstance(given, str | os.PathLike) else "the table"
    name = "standard input" if str(given) == "-" else name
    try:
        with ExitStack() as stack:
            file = _File(source, name, stack)
            if (form := format_of(file.head)) == "workbook":
                from fhat.tables.workbook import read_sheet

                yield read_sheet(file.whole(growth=10)[:], name, needs)
            elif needs.options.sheet is not None:
                cause = f"{name} is not a workbook, so it has no sheets."
                raise InputError(cause, " Leave out ", Keyword("sheet", bare=True), ".")
            elif form == "parquet":
                yield from _parquet(file.path or file.whole(growth=2)[:], name, needs, block_bytes)
            elif form == "arff":
                yield _arff(file.whole(growth=20)[:], name, needs)
            elif form in _PROGRAMS:
                yield _labelled(file.whole(growth=10)[:], form, name, needs)
            else:
                yield from read_blocks(file.blocks(block_bytes), name, needs)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from error
    except UnicodeError:
        raise InputError(f"{name} was opened with the wrong encoding. Give its path instead.") from None


def sheets_of(path: Path) -> list[str]:
    """The names of a workbook's sheets. Any other file has none, nor has a damaged one: reading it says why."""
    from fhat.tables.workbook import opened

    with suppress(InputError, OSError, EOFError, zlib.error), ExitStack() as stack:
        if format_of((file := _File(path, path.name, stack)).head) == "workbook":
            return stack.enter_context(opened(file.whole(growth=10)[:], path.name)).sheet_names
    return []


class _File:
    """A path, "-" or an open file, unpacked if it is gzipped."""

    def __init__(self, source: Any, name: str, stack: ExitStack) -> None:
        self.name, self.rest = name, source
        self.path: Path | None = None
        """Where the same bytes lie on the disk, if they do."""
        if isinstance(source, io.TextIOBase):
            self.rest = io.BytesIO(source.read().encode(errors="replace"))
        elif isinstance(source, str | os.PathLike):
            path = None if str(source) == "-" else existing(source, _MANY_FILES)
            self.rest = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
            self.path = path.absolute() if path and path.is_file() else None
        self.head = self.rest.read(_HEAD)
        if format_of(self.head) == "gzip":
            self.rest, self.path = gzip.open(io.BytesIO(self.whole(growth=1)[:])), None  # noqa: SIM115
            self.head = self.rest.read(_HEAD)

    def whole(self, growth: float) -> bytes | Mapped:
        """All of it, if `growth` times its size fits in memory. A pipe's size is known only as it comes."""
        if self.path is not None and len(self.head) == _HEAD:
            check_memory(growth * self.path.stat().st_size, self.name)
            mapped = Mapped(self.rest.fileno(), 0, access=mmap.ACCESS_READ)
            mapped.path = self.path
            return mapped
        pieces = [self.head]
        while piece := self.rest.read(_PIECE):
            check_memory(growth * _PIECE * len(pieces), self.name)
            pieces.append(piece)
        return b"".join(pieces)

    def blocks(self, size: int | None) -> Iterator[bytes | Mapped]:
        if size is None:
            cells_a_byte = sum(map(self.head.count, b",;\t|\n")) / max(len(self.head), 1)
            yield self.whole(growth=1 + BYTES_A_CELL * cells_a_byte)
            return
        head = io.BytesIO(self.head)
        while block := (start := head.read(size)) + self.rest.read(size - len(start)):
            cut = block[-1] > 127  # perhaps inside a letter, which would hide what the encoding is
            yield block + (head.readline() or self.rest.readline(_HEAD)) if cut else block


def _parquet(source: Path | bytes, name: str, needs: Needs, block_bytes: int | None) -> Iterator[Cells]:
    try:
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        names = scan.collect_schema().names()
        check_columns(len(names), name)
        rows = scan.select(pl.len()).collect().item()
        if len(kept := set(needs.kept(names))) < len(names):
            scan = scan.select(pl.nth([at for at, column in enumerate(names) if column in kept]))
        step = max(rows if block_bytes is None else block_bytes // (8 * len(kept) + 1), 1)
        check_memory(BYTES_A_CELL * min(step, rows) * len(kept), name)
        for start in range(0, max(rows, 1), step):
            cells = from_polars(scan.slice(start, step).collect(), name)
            cells.places = Places(first=start + 1)
            yield cells
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"Cannot read {name} as Parquet. It may be damaged: save it again.") from error


def _labelled(data: bytes, form: str, source: str, needs: Needs) -> Cells:
    """Value labels become levels, and declared missing codes become gaps."""
    import pyreadstat

    encoding = {"encoding": needs.options.encoding} if needs.options.encoding and form != "por" else {}
    reader = getattr(pyreadstat, f"read_{form}")
    try:
        frame, about = reader(io.BytesIO(data), output_format="polars", **encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        cause = f"Cannot read {source} as a file of {_PROGRAMS[form]}: {error}."
        raise InputError(cause, " Save it again.") from error
    cells, kinds, partly = from_polars(frame, source), needs.kinds(frame.columns), []
    for name, labels in about.variable_value_labels.items():
        if name not in cells.columns or frame[name].dtype.is_temporal() or kinds.get(name) == "number":
            continue
        values = frame[name].drop_nulls().unique().sort().to_list()
        unlabelled = set(values) - labels.keys()
        if name in kinds or not unlabelled or frame[name].dtype == pl.String:
            words = [labels.get(own) or spelled(own) for own in values]
            # Where every value has a label, levels that these rows lack have their places too.
            order = [labels[value] for value in sorted(labels, key=lambda own: (isinstance(own, str), own))]
            codes = frame[name].rank("dense").cast(int).fill_null(0).to_numpy() - 1
            column = coded(name, words, codes, declared=words if unlabelled else order)
            by_code = dict(zip(map(spelled, values), words, strict=True))
            cells.columns[name] = replace(column, value_labels=by_code)
        elif len(unlabelled) < len(values):  # such as the two ends of a scale
            partly.append(name)
    if partly:
        cells.notes.append(f"Kept {named(partly)} as numbers, since only some of the values have labels.")
    declared = reader(io.BytesIO(data), metadataonly=True, user_missing=True)[1] if form == "sav" else about
    return _with_numbers(cells, declared.missing_ranges)


def _with_numbers(cells: Cells, missing: dict[str, list[dict[str, float]]]) -> Cells:
    """These programs hold 12 as 12.0. A column keeps its `missing` codes, since later rows may have them bare."""
    for name, raw in cells.columns.items():
        if isinstance(raw, Column) and raw.kind == "number" and not raw.unit:
            codes = tuple((float(own["lo"]), float(own["hi"])) for own in missing.get(name, ()))
            cells.columns[name] = replace(numbers(name, raw.values), missing_codes=codes)
    return cells


def _arff(data: bytes, source: str, needs: Needs) -> Cells:
    import arff

    notes: list[str] = []
    try:
        text = b"".join(as_utf8([data], needs.options.encoding, source, notes)).decode()
        # The library knows no dates, so they are read as any other text is.
        text = re.sub(r"(?im)^([ \t]*@attribute\s+(?:'[^']*'|\"[^\"]*\"|\S+)\s+)date\b.*", r"\1string", text)
        found = arff.loads(re.sub(r"(?im)^(@\w+)\t", r"\1 ", text))
    except (arff.ArffException, UnicodeError, ValueError) as error:
        raise InputError(f"Cannot read {source} as ARFF: {error} Correct it, or save it as CSV.") from error
    names = [name for name, _ in found["attributes"]]
    cells = cells_of({name: [row[at] for row in found["data"]] for at, name in enumerate(names)})
    for name, levels in found["attributes"]:
        if isinstance(levels, list) and isinstance(raw := cells.columns.get(name), Written):
            cells.columns[name] = coded(name, raw.words, raw.codes, declared=levels)
    cells.source, cells.notes = source, notes
    return _with_numbers(cells, {})
