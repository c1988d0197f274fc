"""The cells of one sheet of a workbook."""

import io
import re
import zipfile
import zlib
from typing import IO

import fastexcel
import numpy as np
import polars as pl

from fhat.errors import InputError, suggest
from fhat.tables.body import Body, trimmed
from fhat.tables.cells import Cells
from fhat.tables.columns.spellings import is_numeral
from fhat.tables.header import SAMPLE_ROWS, find_header
from fhat.tables.limits import MOST_SHEET_CELLS, MOST_UNPACKED_BYTES, check_memory
from fhat.tables.options import ReadOptions
from fhat.tables.table import find
from fhat.tables.wording import cited, named
from fhat.tables.workbooks.merged import column_number, filled_down, pieces, shown_rows

_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
)


def read_sheet(data: bytes, source: str, options: ReadOptions, keep_empty: bool) -> Cells:
    try:
        if data.startswith(b"PK"):
            _check_size(data, source)
        book = fastexcel.read_excel(data)
        sheet, text = _chosen(book, options.sheet, source)
        # As text a number is rounded to nine places, and as a number the text "1.234" is parsed. Only numeric
        # cells can be read as booleans, which tells the two apart.
        floats = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float")
        values, numeric = floats.to_polars(), _load(book, sheet, "boolean")
        shown = {}
        if data.startswith(b"PK") and any(series.has_nulls() for series in text):
            shown = shown_rows(data, sheet, floats.selected_columns[0].absolute_index, text.shape)
    except InputError:
        raise
    except (*_DAMAGE, ValueError, OSError, pl.exceptions.PanicException) as error:
        raise InputError(
            f"Cannot open {source} as a workbook. It may be damaged, locked with a password, or an archive of "
            "other files. Save the table again, as .xlsx or CSV."
        ) from error

    notes = []
    if others := [name for name in book.sheet_names if name != sheet]:
        if options.sheet is None:
            notes.append(f"Read the sheet {cited(sheet)}. Use --sheet to read another: {named(others)}.")
        source = f"the sheet {cited(sheet)} of {source}"
    rows = _first_rows(text, SAMPLE_ROWS + (options.header or 0))
    header = find_header(rows, list(range(1, len(rows) + 1)), "row", options.header, source)
    # Cells that are merged in the header, or in a title, say nothing about the rows.
    shown = {at: np.where(own < header.body, np.arange(len(own)), own) for at, own in shown.items()}
    if merged := [name for at, name in enumerate(header.names) if at in shown and _repeats(shown[at])]:
        notes.append(f"Gave each row of a merged cell its value, in {named(merged)}.")
    text, values, numeric = (filled_down(frame, shown)[header.body :] for frame in (text, values, numeric))
    known = {
        at: np.where(
            (marks.is_not_null() & ~words.is_in(["true", "false"])).to_numpy(), exact.to_numpy(), np.nan
        )
        for at, (words, exact, marks) in enumerate(zip(text, values, numeric, strict=True))
        if marks.null_count() < len(marks)
    }
    # A time of day is a moment of the day before the spreadsheet's calendar begins.
    text = text.with_columns(pl.all().str.strip_prefix("1899-12-31 ").str.replace(r"(-\d\d) 00:00:00$", "$1"))
    body = Body(text, np.arange(text.height) + header.body + 1, known=known)
    cells = trimmed(
        body, [name.removesuffix(" 00:00:00") for name in header.names], "row", source, keep_empty
    )
    cells.notes[:0] = notes + header.notes
    return cells


def _repeats(rows: np.ndarray) -> bool:
    return bool((rows[1:] == rows[:-1]).any())


def _load(book: fastexcel.ExcelReader, sheet: str, dtype: fastexcel.DType) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()


def _first_rows(text: pl.DataFrame, count: int) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in text.head(count).rows()]


def _chosen(book: fastexcel.ExcelReader, asked: str | int | None, source: str) -> tuple[str, pl.DataFrame]:
    """The sheet asked for; or the first visible one with a column of numbers; or else the fullest."""
    names = book.sheet_names
    if asked is not None:
        name = find(asked, names) if isinstance(asked, str) else None
        if name is None and str(asked).isdecimal() and 1 <= int(asked) <= len(names):
            name = names[int(asked) - 1]
        if (name := name or find(str(asked), names)) is None:
            raise InputError(f'No sheet "{asked}" in {source}. {suggest(str(asked), names)}')
        return name, _load(book, name, "string")
    fullest = names[0] if names else "", pl.DataFrame()
    for name in names:
        try:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        except fastexcel.CalamineError:  # a chart on a sheet of its own
            continue
        if sheet.visible != "visible":
            continue
        text = sheet.to_polars()
        columns = zip(*_first_rows(text[:, :60], SAMPLE_ROWS), strict=True)
        if text.width > 1 and any(sum(map(is_numeral, cells)) > max(4, len(cells) / 3) for cells in columns):
            return name, text
        if text.height * text.width**2 > fullest[1].height * fullest[1].width ** 2:
            fullest = name, text
    return fullest


def _check_size(data: bytes, source: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MOST_UNPACKED_BYTES:
            raise InputError(
                f"{source} unpacks to {unpacked / 1e9:,.1f} GB, and the limit for a workbook is "
                f"{MOST_UNPACKED_BYTES / 1e9:g} GB. Save the table as CSV or Parquet."
            )
        check_memory(3 * unpacked, source)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as member:
                    cells = _extent(member)
                if cells > MOST_SHEET_CELLS:
                    raise InputError(
                        f"A sheet of {source} spans {cells:,} cells, and the limit is {MOST_SHEET_CELLS:,}. Delete "
                        "any stray value far below or right of the table, or save the table as CSV."
                    )
                check_memory(60 * cells, source)


def _extent(sheet: IO[bytes]) -> int:
    """The cells in the rectangle around a sheet's values. All of them take memory, however few are filled."""

    def area(references: list[tuple[bytes, bytes]]) -> tuple[int, int]:
        letters = max((column for column, _ in references), key=lambda name: (len(name), name), default=b"")
        return column_number(letters), max((int(row) for _, row in references), default=0)

    piece = sheet.read(1 << 16)
    width, height = area(re.findall(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"', piece))
    if 0 < width * height <= MOST_SHEET_CELLS // 10:
        return width * height
    width = height = 0  # the declared range also counts cells that are only formatted
    sheet.seek(0)
    for piece in pieces(sheet):
        across, down = area(re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>(?!</c>)', piece))
        width, height = max(width, across), max(height, down)
    return width * height
