"""The cells of a delimited text file, whole or block by block.

A block whose lines are all regular takes the fast way. Anything else goes through Python's csv module, which is
slower, forgives more, and knows the line that it is on. The two give the same cells.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from fhat.errors import InputError, counted
from fhat.tables.body import FOOTNOTE, Body, trimmed
from fhat.tables.cells import Cells
from fhat.tables.columns.spellings import PLAIN, shows_mark
from fhat.tables.header import SAMPLE_ROWS, find_header
from fhat.tables.options import ReadOptions
from fhat.tables.text.decoding import as_utf8, undecodable
from fhat.tables.text.dialect import Dialect, UnclosedQuoteError, find_dialect, leading_records
from fhat.tables.text.mapped import Mapped
from fhat.tables.text.regular import Types, read_regular

_INTEGER = re.compile(r"-?(?:0|[1-9]\d{0,17})", re.ASCII)
_HELD_BACK = 40
_SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    names: list[str]
    skip: int
    """Lines above the first row of values."""
    types: Types
    """What the first rows suggest. Float64 only where they show that the decimal mark is a point."""
    notes: list[str]


def read_blocks(
    raw: Iterable[bytes | Mapped],
    source: str,
    options: ReadOptions,
    verbatim: Callable[[list[str]], set[str]],
    keep_empty: bool,
) -> Iterator[Cells]:
    """`verbatim` picks, from the header's names, the columns that must stay as they are written."""
    notes: list[str] = []
    blocks = as_utf8(raw, options.encoding, source, notes)
    layout, line = None, 1
    data, following = next(blocks, b""), next(blocks, None)
    while True:
        # A block ends with a line, and a few are held back, so that a footer stays with rows above it.
        last = following is None
        cut = len(data) if last else _line_start(data, _HELD_BACK)
        body = None
        if last or (
            cut and (line > 1 or _line_start(data, _HELD_BACK + SAMPLE_ROWS + (options.header or 0)))
        ):
            block = data if last else data[:cut]
            try:
                if layout is None:
                    layout = layout_of(block, source, options, verbatim)
                    notes += layout.notes
                skip = layout.skip if line == 1 else 0
                body, lines = _body(block, layout, skip, line, source)
            except UnclosedQuoteError as error:
                if last or not error.at_end:
                    raise _unclosed(line + skip + error.line, source) from None
            except UnicodeError:
                raise undecodable(source, "UTF-8") from None
            del block
        data = data[cut if body else 0 :] + (following or b"")[:]
        if body is not None and layout is not None:
            cells = trimmed(body, layout.names, "line", source, keep_empty, last)
            cells.notes[:0] = notes
            notes.clear()
            cells.separator, cells.pointed = layout.dialect.separator, pl.Float64 in layout.types
            line, body = line + lines, None
            yield cells
        if last:
            return
        following = next(blocks, None)


def _line_start(data: bytes | Mapped, lines_from_end: int) -> int:
    mark, position = b"\n" if data.find(b"\n") >= 0 else b"\r", len(data)
    for _ in range(lines_from_end):
        if (position := data.rfind(mark, 0, position)) < 0:
            return 0
    return position + 1


def _unclosed(line: int, source: str) -> InputError:
    return InputError(
        f'A value in line {line} of {source} opens a quote (") and does not close it. Close it or remove it.'
    )


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig")


def _first_lines(data: bytes | Mapped, above: int) -> list[str]:
    """Enough to judge the layout by, and fewer if they are long."""
    end = 0
    for count in range(above + SAMPLE_ROWS):
        end = data.find(b"\n", end) + 1 or len(data)
        if end == len(data) or (end > 100_000 and count > above + 7):
            break
    return list(islice(_lines(data[:end]), min(above, end) + SAMPLE_ROWS))


def layout_of(
    data: bytes | Mapped, source: str, options: ReadOptions, verbatim: Callable[[list[str]], set[str]]
) -> Layout:
    above = max((options.header or 1) - 1, 0)
    lines = _first_lines(data, above)
    if re.match(r'\s*(<[!?a-zA-Z][^>\n]*>\s*<|\[?\s*\{\s*")', "".join(lines[:3])[:2000]):
        raise InputError(f"{source} holds JSON, HTML or XML. Save the table as CSV, a workbook or Parquet.")
    dialect = find_dialect(lines[above:], options.separator, source)
    records = [(above + start, cells) for start, cells in leading_records(dialect, lines[above:])]
    if not any(any(cells) for _, cells in records) and '"' in "".join(lines).replace('""', ""):
        raise _unclosed(above + len(records) + 1, source)
    while len(records) > 2 and FOOTNOTE.match(lines[records[-1][0]]):  # its words would pass for more columns
        records.pop()
    header = find_header(
        [cells for _, cells in records], [at + 1 for at, _ in records], "line", options.header, source
    )
    rows = [cells for _, cells in records[header.body :] if any(cells)]
    names = header.names
    if _has_row_names(
        rows, len(names), dialect, quoted=lines[records[max(header.body - 1, 0)][0]].startswith('"')
    ):
        names = ["", *names]
    if header.body < len(records):
        skip = records[header.body][0]
    else:
        skip = records[-1][0] + 1 + sum(cell.count("\n") for cell in records[-1][1])

    as_written = verbatim(names)
    columns = zip(*(row for row in rows if len(row) == len(names)), strict=True)
    types = [
        pl.String if name in as_written else _type(cells) for name, cells in zip(names, columns, strict=False)
    ]
    notes = header.notes
    if len(names) > 1 and dialect.separator in _SEPARATORS:
        notes = [f"Values are separated by {_SEPARATORS[dialect.separator]}.", *notes]
    return Layout(dialect, names, skip, types or [pl.String] * len(names), notes)


def _has_row_names(rows: list[list[str]], names: int, dialect: Dialect, quoted: bool) -> bool:
    """R's write.table gives the row names no cell in the header."""
    if not rows or any(len(row) != names + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    first = [row[0] for row in rows]
    counting = first in ([str(at + start) for at in range(len(first))] for start in (0, 1))
    return len(set(first)) == len(first) and (quoted or counting or dialect.separator != ",")


def _type(cells: tuple[str, ...]) -> type[pl.DataType]:
    filled = [cell for cell in cells if cell and cell != "NA"]
    if filled and all(map(_INTEGER.fullmatch, filled)):
        return pl.Int64
    if all(map(PLAIN.fullmatch, filled)) and any(shows_mark(cell, ".") for cell in filled):
        return pl.Float64
    return pl.String


def _body(data: bytes | Mapped, layout: Layout, skip: int, first_line: int, source: str) -> tuple[Body, int]:
    """A block's rows, and its count of lines."""
    if not layout.dialect.starts and (
        regular := read_regular(data, skip, layout.dialect.separator, layout.types)
    ):
        frame, ending, na = regular
        places = np.arange(frame.height) + first_line + skip
        return Body(frame, places, na=na), skip + frame.height - 1 + ending
    return _careful(data[:], layout, skip, first_line, source)


def _careful(data: bytes, layout: Layout, skip: int, first_line: int, source: str) -> tuple[Body, int]:
    lines = _lines(data).readlines()
    total, width = len(lines), len(layout.names)
    del lines[:skip]
    pieces, flat, places, short = [], [], [], []
    for start, cells in layout.dialect.records(lines):
        if len(cells) <= 1 and width > 1 and not "".join(cells).strip(" \t\x1a"):
            continue
        place = first_line + skip + start
        split = len(cells) > width or layout.dialect.separator == " "
        if split and width > 1 and start >= len(lines) - 5 and FOOTNOTE.match(lines[start].lstrip(' "')):
            cells = [lines[start].strip()]
        lined_up = layout.dialect.separator == " " and len(cells) < width and start < len(lines) - 5
        if lined_up or (len(cells) > width and "".join(cells[width:]).strip()):
            raise InputError(
                f"Line {place} of {source} has {counted(len(cells), 'value')}, and the table has "
                f"{counted(width, 'column')}. Put double quotes around any value that holds the separator. If the "
                "separator or the line of column names was mistaken, give --separator or --header."
            )
        places.append(place)
        short.append(len(cells) < width and width > 1)
        flat += cells if len(cells) == width else (cells + [""] * width)[:width]
        if len(flat) > 500_000:
            pieces.append(pl.Series(flat, dtype=pl.String))
            flat = []
    every = pl.concat([*pieces, pl.Series(flat, dtype=pl.String)], rechunk=True)
    rows = len(places)
    if width == 1:  # here an empty line is a gap, except at the end
        while rows and lines[places[rows - 1] - first_line - skip].isspace():
            rows -= 1
    every = every.set(every == "", None).gather(np.arange(rows * width).reshape(rows, width).T.ravel())
    frame = pl.DataFrame([every.slice(at * rows, rows).alias(f"column_{at + 1}") for at in range(width)])
    return Body(frame, np.array(places[:rows], int), np.array(short[:rows], bool)), total
