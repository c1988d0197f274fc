"""Writing rows as they come, to CSV, Parquet or a workbook. Text stays text when a spreadsheet opens it."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from fhat.errors import InputError
from fhat.tables.columns.spellings import PLAIN
from fhat.tables.paths import PathLike
from fhat.tables.writing.files import atomic

if TYPE_CHECKING:
    import polars as pl

MOST_SHEET_ROWS = 1_048_575
_FORMULA = re.compile(r"(^|[;\t\r\n])(?= *[=+\-@].)", re.DOTALL)
_UNWRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".fhat", ".gz", ".zip")


def inert(text: str) -> str:
    """With an apostrophe wherever a spreadsheet, whichever separator it expects, would see a formula start."""
    return text if PLAIN.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def write_rows(pieces: Iterable["pl.DataFrame"], path: PathLike) -> None:
    """Atomically, in the format that the name ends with, or else as CSV. There must be a first piece."""
    suffix = Path(path).suffix.lower()
    if suffix in _UNWRITTEN:
        raise InputError(
            f"fhat does not write rows to {suffix} files. End the name with .csv, .xlsx or .parquet."
        )
    with atomic(path) as file:
        if suffix in (".parquet", ".pq"):
            _write_parquet(pieces, file)
        elif suffix == ".xlsx":
            _write_workbook(pieces, file)
        else:
            write_csv(pieces, file, "\t" if suffix == ".tsv" else ",")


def write_csv(pieces: Iterable["pl.DataFrame"], file: BinaryIO, separator: str = ",") -> None:
    import polars as pl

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


def _write_parquet(pieces: Iterable["pl.DataFrame"], file: BinaryIO) -> None:
    """Polars cannot append to a Parquet file, so the pieces wait on the disk."""
    import polars as pl

    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for position, piece in enumerate(pieces):
            parts.append(Path(folder, f"{position}.parquet"))
            piece.write_parquet(parts[-1], compression="uncompressed")
        pl.scan_parquet(parts, glob=False).sink_parquet(file)


def _write_workbook(pieces: Iterable["pl.DataFrame"], file: BinaryIO) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory() as folder:
        options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": folder}
        with xlsxwriter.Workbook(file, options) as book:
            sheet, row = book.add_worksheet(), 0
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            for position, piece in enumerate(pieces):
                if row + piece.height > MOST_SHEET_ROWS:
                    raise InputError(
                        f"A workbook holds only {MOST_SHEET_ROWS:,} rows. End the name with .csv or .parquet."
                    )
                if not position:
                    sheet.write_row(0, 0, piece.columns)
                for values in piece.iter_rows():
                    row += 1
                    sheet.write_row(row, 0, values)
