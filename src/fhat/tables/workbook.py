"""The cells of one sheet of a workbook."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import polars as pl
import python_calamine as calamine

from fhat.errors import InputError, Keyword, Note, suggest
from fhat.tables.body import Body, trimmed
from fhat.tables.columns.cells import Cells, Needs
from fhat.tables.columns.levels import spelled
from fhat.tables.columns.spellings import is_numeral
from fhat.tables.header import SAMPLE_ROWS, find_header
from fhat.tables.limits import MOST_SHEET_CELLS, MOST_UNPACKED_BYTES, check_memory
from fhat.tables.table import cited, find, named


@contextmanager
def opened(data: bytes, source: str) -> Iterator[calamine.CalamineWorkbook]:
    try:
        if data.startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(data)), source)
        yield calamine.load_workbook(io.BytesIO(data))
    except InputError:
        raise
    except (calamine.CalamineError, zipfile.BadZipFile, RuntimeError, ValueError, OSError) as error:
        cause = f"Cannot open {source} as a workbook. It may be damaged, locked with a password, or an archive of "
        raise InputError(f"{cause}other files.", " Save the table again, as .xlsx or CSV.") from error


def read_sheet(data: bytes, source: str, needs: Needs) -> Cells:
    asked, notes = needs.options.sheet, list[str]()
    merges = b"META-INF/manifest.xml" not in data  # the library gives no merged cells for OpenDocument
    with opened(data, source) as book:
        sheet = _chosen(book, asked, source, merges)
        rows: list[list[Any]] = sheet.to_python()
    if others := [name for name in book.sheet_names if name != sheet.name]:
        if asked is None:
            read = f"Read the sheet {cited(sheet.name)}. Use "
            notes.append(Note(read, Keyword("sheet"), f" to read another: {named(others)}."))
        source = f"the sheet {cited(sheet.name)} of {source}"
    top, left = sheet.start or (0, 0)
    places = np.arange(len(rows) + 1) + top + 1
    sample = [list(map(_shown, row)) for row in rows[: SAMPLE_ROWS + (needs.options.header or 0)]]
    names, body = find_header(sample, places[: len(sample)].tolist(), "row", needs, source, notes)
    rows, merged = rows[body:], set()
    for (first, column), (last, _) in sheet.merged_cell_ranges if merges else ():
        start, at = first - top - body, column - left
        if start >= 0 and 0 <= at < len(names):  # a merged title says nothing about the rows
            for row in rows[start + 1 : start + 1 + last - first]:
                row[at] = rows[start][at]
                merged.add(at)
    if merged:
        filled = named(names[at] for at in sorted(merged))
        notes.append(f"Gave each row of a merged cell its value, in {filled}.")
    cells = trimmed(_body(rows, len(names), places[body:]), names, "row", source, needs)
    cells.notes[:0] = notes
    return cells


def _body(rows: Sequence[Sequence[Any]], width: int, places: np.ndarray) -> Body:
    columns, known = {}, dict[int, np.ndarray]()
    for at in range(width):
        cells = [row[at] for row in rows]
        values = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)
        if rows and (gaps := np.isnan(values).sum()) == cells.count(""):
            columns[str(at)] = pl.Series(values, nan_to_null=True)
        else:
            columns[str(at)] = pl.Series([_shown(cell) or None for cell in cells], dtype=pl.String)
            known |= {at: values} if rows and gaps < len(rows) else {}
    return Body(pl.DataFrame(columns), places, np.full(len(rows), width), known=known)


def _shown(cell: Any) -> str:
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return spelled(cell)


def _chosen(book: Any, asked: str | int | None, source: str, merges: bool) -> calamine.CalamineSheet:
    """The sheet asked for; or the first visible one with a column of numbers; or else the fullest."""
    names = book.sheet_names
    if asked is not None:
        called = find(str(asked), names)
        placed = next((name for at, name in enumerate(names, 1) if str(at) == str(asked)), None)
        if (name := (called or placed) if isinstance(asked, str) else (placed or called)) is None:
            raise InputError(f'No sheet "{asked}" in {source}. {suggest(str(asked), names)}')
        return book.get_sheet_by_name(name, load_merged_cells=merges)
    sheets = []
    for about in book.sheets_metadata:
        visible = about.visible == calamine.SheetVisibleEnum.Visible
        if visible and about.typ == calamine.SheetTypeEnum.WorkSheet:
            sheets.append(sheet := book.get_sheet_by_name(about.name, load_merged_cells=merges))
            columns = list(zip(*sheet.to_python(nrows=SAMPLE_ROWS), strict=True))[:60]
            counts = (sum(is_numeral(_shown(cell)) for cell in cells) for cells in columns)
            if sheet.width > 1 and any(count > max(4, len(columns[0]) / 3) for count in counts):
                return sheet
    return max(sheets, key=lambda sheet: sheet.height * sheet.width**2)


def _check_size(archive: zipfile.ZipFile, source: str) -> None:
    if (unpacked := sum(member.file_size for member in archive.infolist())) > MOST_UNPACKED_BYTES:
        cause = f"{source} unpacks to {unpacked / 1e9:,.1f} GB, and the limit for a workbook is "
        raise InputError(f"{cause}{MOST_UNPACKED_BYTES / 1e9:g} GB.", " Save the table as CSV or Parquet.")
    check_memory(3 * unpacked, source)
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        if (cells := _extent(archive.open(name))) > MOST_SHEET_CELLS:
            cause = f"A sheet of {source} spans {cells:,} cells, and the limit is {MOST_SHEET_CELLS:,}."
            remedy = " Delete any stray value far below or right of the table, or save it as CSV."
            raise InputError(cause, remedy)
        check_memory(90 * cells, source)


def _extent(sheet: IO[bytes]) -> int:
    """The cells in the rectangle around a sheet's values. All of them take memory, however few are filled."""
    piece, width, height = sheet.read(1 << 16), 0, 0
    corner = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"', piece)
    if corner and 0 < (declared := _column(corner[1]) * int(corner[2])) <= MOST_SHEET_CELLS // 10:
        return declared
    while piece:  # the declared range also counts cells that are only formatted
        for letters, row in dict(re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>(?!</c>)', piece)).items():
            width, height = max(width, _column(letters)), max(height, int(row))
        # The pieces overlap, so that each tag is whole in one of them.
        piece = (more := sheet.read(1 << 22)) and piece[-100:] + more
    return width * height


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
