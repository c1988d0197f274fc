"""Writing rows as they come, to CSV, Parquet or a workbook. Text stays text when a spreadsheet opens it."""

import io
import re
import tempfile
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from fhat.errors import InputError
from fhat.tables.columns.cells import Needs
from fhat.tables.columns.spellings import PLAIN
from fhat.tables.files import read_file, sheets_of
from fhat.tables.options import ReadOptions
from fhat.tables.paths import PathLike
from fhat.tables.table import tidied
from fhat.tables.writing.files import atomic
from fhat.tables.writing.kinds import Kind

MOST_SHEET_ROWS = 1_048_575
_FORMULA = re.compile(r"(^|[;\t\r\n])(?= *[=+\-@].)", re.DOTALL)
_UNWRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".fhat", ".gz", ".zip")


def inert(text: str) -> str:
    """With an apostrophe wherever a spreadsheet, whichever separator it expects, would see a formula start."""
    return text if PLAIN.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def write_predictions(pieces: Iterable[pl.DataFrame], path: PathLike) -> None:
    """Atomically, in the format that the name ends with, or else as CSV. There must be a first piece."""
    suffix = Path(path).suffix.lower()
    if suffix in _UNWRITTEN:
        cause = f"fhat does not write rows to {suffix} files."
        raise InputError(cause, " End the name with .csv, .xlsx or .parquet.")
    first = next(pieces := iter(pieces))
    pieces = chain([first], pieces)
    kind = Kind("a file of predictions with these columns", partial(_holds_only, first.columns))
    with atomic(path, kind) as file:
        if suffix in (".parquet", ".pq"):
            _write_parquet(pieces, file)
        elif suffix == ".xlsx":
            _write_workbook(chain([first.columns], chain.from_iterable(map(pl.DataFrame.rows, pieces))), file)
        else:
            write_csv(pieces, file, "\t" if suffix == ".tsv" else ",")


def _holds_only(columns: list[str], path: Path) -> bool:
    """Whether the file holds predictions, with no other column or sheet that writing `columns` would lose."""
    options = ReadOptions(header=1, separator="\t" if path.suffix.lower() == ".tsv" else ",")
    try:
        cells = next(read_file(path, Needs(options), 1 << 16))
    except InputError:
        return False
    names = [*cells.columns, *cells.labels] if len(sheets_of(path)) < 2 else []
    kept = {*map(tidied, columns), *(tidied(inert(name)) for name in columns)}
    return names[:1] == columns[:1] and all(name in kept or name.startswith("probability_") for name in names)


def write_csv(pieces: Iterable[pl.DataFrame], file: BinaryIO, separator: str = ",") -> None:
    for position, piece in enumerate(pieces):
        columns = []
        for series in piece:
            if series.dtype == pl.Boolean:
                series = series.cast(pl.String).str.to_titlecase()
            elif series.dtype == pl.String:
                risky = series.filter(series.str.contains(r"[=+\-@]")).unique()
                series = series.replace({word: inert(word) for word in risky}) if len(risky) else series
            columns.append(series.alias(inert(series.name)))
        file.write(pl.DataFrame(columns).write_csv(include_header=not position, separator=separator).encode())


def _write_parquet(pieces: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Polars cannot append to a Parquet file, so the pieces wait on the disk."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            for position, piece in enumerate(pieces):
                piece.write_parquet(Path(folder, f"{position:09}"), compression="uncompressed")
            pl.scan_parquet(sorted(Path(folder).iterdir()), glob=False).sink_parquet(file)
        except pl.exceptions.ComputeError as error:  # how Polars reports a failed write
            raise OSError(str(error)) from error


def _write_workbook(rows: Iterable[Sequence], file: BinaryIO) -> None:
    import xlsxwriter

    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": folder}
        book = xlsxwriter.Workbook(packed, options)
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        for row, values in enumerate(rows):
            if row > MOST_SHEET_ROWS:
                cause = f"A workbook holds only {MOST_SHEET_ROWS:,} rows."
                raise InputError(cause, " End the name with .csv or .parquet.")
            sheet.write_row(row, 0, values)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:  # it wraps the system's own error
            raise error.args[0] from None
    file.write(packed.getbuffer())
