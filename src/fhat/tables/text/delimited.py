"""The cells of a delimited text file, whole or block by block."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from fhat.errors import InputError, Keyword, counted
from fhat.tables.body import FOOTNOTE, Body, trimmed
from fhat.tables.columns.cells import Cells, Needs
from fhat.tables.columns.spellings import PLAIN, shows_mark
from fhat.tables.header import SAMPLE_ROWS, find_header
from fhat.tables.text.decoding import Mapped, as_utf8, undecodable
from fhat.tables.text.dialect import NO_SEPARATOR, column_starts, find_separator, respaced
from fhat.tables.text.records import LONE_RETURN, QUOTED, UnclosedQuoteError, after_lines, records_of

_INTEGER = re.compile(r"-?(?:0|[1-9]\d{0,17})", re.ASCII)
_SEPARATORS = {";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_HELD_BACK = 40
"""Lines at the end of a block, so that a footer stays with rows above it."""
_LONGEST_RECORD = 1 << 24


def read_blocks(raw: Iterable[bytes | Mapped], source: str, needs: Needs) -> Iterator[Cells]:
    reader = _Reader(source, needs)
    blocks = as_utf8(raw, needs.options.encoding, source, reader.notes)
    data = next(blocks, b"")
    for following in blocks:
        lines = data[:].splitlines(keepends=True)
        taken = len(lines) - _HELD_BACK
        while taken > (0 if reader.names else SAMPLE_ROWS + (needs.options.header or 0)):
            try:
                yield reader.cells(b"".join(lines[:taken]), last=False)
                data, taken = b"".join(lines[taken:]), 0
            except InputError as error:  # a later block may close a quote
                taken = error.__cause__.args[0] if isinstance(error.__cause__, UnclosedQuoteError) else -1
                if taken < 0 or sum(map(len, lines[taken:])) > len(following) + _LONGEST_RECORD:
                    raise
        data = data[:] + following[:]
    yield reader.cells(data, last=True)


def read_part(head: bytes, data: bytes, line: int, last: bool, source: str, needs: Needs) -> Cells:
    """Whole records from that `line` on. `head` is the top of the file, or empty if they are the top."""
    reader = _Reader(source, needs)
    top, rest = as_utf8([head, data], needs.options.encoding, source, reader.notes)
    if top:
        reader.cells(top, last=False)
    reader.line = line
    return reader.cells(rest, last)


class _Reader:
    """It learns the file's layout from the first block, and reads every block by it."""

    def __init__(self, source: str, needs: Needs) -> None:
        self.source, self.needs = source, needs
        self.line = 1
        """The number of the next block's first line."""
        self.notes: list[str] = []
        self.names: list[str] = []
        self.types: list[type[pl.DataType]] = []
        self.separator = ","
        self.starts: tuple[int, ...] = ()
        self.above = max((needs.options.header or 1) - 1, 0)

    def cells(self, data: bytes | Mapped, last: bool) -> Cells:
        """`data` holds whole records, and `last` is whether the file ends with them."""
        data = LONE_RETURN.sub(b"\n", data) if LONE_RETURN.search(data, 0, 1 << 20) else data
        tail = data[-(1 << 16) :]
        if last and (blank := tail[len(tail.rstrip(b"\r\n \x1a")) :]) not in (b"\n", b"\r\n", b""):
            data = data[: -len(blank)]
        try:
            if not self.names:
                self._learn_dialect(data)
            data = respaced(data, self.starts) if self.separator == " " else data
            skip = 0 if self.names else self._learn_header(data)
            records = self._records(data, skip)
        except (UnicodeError, pl.exceptions.ComputeError):
            raise undecodable(self.source, "UTF-8") from None
        except UnclosedQuoteError as error:
            cause = f'A value in line {self.line + error.args[0]} of {self.source} opens a quote (")'
            raise InputError(f"{cause} and does not close it. Close it or remove it.") from error
        body = replace(records, lines=self.line + records.lines, spaced=self.separator == " ")
        cells = trimmed(body, self.names, "line", self.source, self.needs, last)
        self._check_widths(body, cells.places.numbers)
        cells.notes[:0], self.notes[:] = self.notes, []
        cells.separator, cells.pointed = self.separator, pl.Float64 in self.types
        self.line += int(records.lines[-1])
        return cells

    def _learn_dialect(self, data: bytes | Mapped) -> None:
        start = after_lines(data, self.above)
        head = data[start : start + 200_000].splitlines()[:SAMPLE_ROWS]
        lines = [line.decode(errors="replace") for line in head if line.strip() and b"\0" not in line]
        if re.match(r'\s*(<[!?a-zA-Z][^>\n]*>\s*<|\[?\s*\{\s*")', "\n".join(lines[:3])[:2000]):
            raise InputError(f"{self.source} holds JSON, HTML or XML. Save the table as CSV or a workbook.")
        lone = not lines or (len(self.needs.like or ()) == 1 and self.needs.finds_all(lines[:1]))
        asked = self.needs.options.separator
        self.separator = asked or (NO_SEPARATOR if lone else find_separator(lines, self.source))
        self.starts = column_starts(lines) if self.separator == " " else ()

    def _learn_header(self, data: bytes | Mapped) -> int:
        """Returns how many lines come before the values."""
        cell = rb"(?: *+%s)?[^%s\n]*+" % (QUOTED, mark := re.escape(self.separator.encode()))
        record, top = rb"%s(?:%s%s)*+" % (cell, mark, cell), after_lines(data, self.above)
        few = after_lines(data, 8, record, top)  # which will do if they are long
        head = data[: few if few - top > 20_000 else after_lines(data, SAMPLE_ROWS, record, top)]
        doubled = all(b"\t\t" in line for line in head.splitlines())  # gaps or alignment: later lines tell
        records = self._records(data if doubled else head, self.above)
        rows = [records.cells(row) for row in range(min(len(records.widths), SAMPLE_ROWS))]
        while len(rows) > 2 and (FOOTNOTE.match(" ".join(rows[-1])) or not any(rows[-1])):
            rows.pop()
        places, notes = (records.lines[: len(rows)] + 1).tolist(), list[str]()
        names, start = find_header(rows, places, "line", self.needs, self.source, notes)
        rows = [row for row in rows[start:] if any(row)]
        quoted = head.startswith(b'"', after_lines(head, records.lines[max(start - 1, 0)]))
        self.names = [""] * _has_row_names(rows, len(names), quoted or self.separator != ",") + names
        kinds = self.needs.kinds(self.names)
        columns = list(zip(*(row for row in rows if len(row) == len(self.names)), strict=True))
        free = [bool(columns) and kinds.get(name, "number") == "number" for name in self.names]
        self.types = [_type(columns[at]) if numeric else pl.String for at, numeric in enumerate(free)]
        if len(names) > 1 and self.separator in _SEPARATORS:
            self.notes.append(f"Values are separated by {_SEPARATORS[self.separator]}.")
        self.notes += notes
        return int(records.lines[start])

    def _records(self, data: bytes | Mapped, skip: int) -> Body:
        records = records_of(data, self.separator, self.types, skip, self.source)
        if self.separator == "\t" and not _is_even(records, self.names) and data.find(b"\t\t") >= 0:
            # Tabs that line the columns up are doubled after a short value.
            single = records_of(re.sub(rb"\t\t+", b"\t", data), "\t", self.types, skip)
            return single if _is_even(single, self.names) else records
        return records

    def _check_widths(self, body: Body, kept: np.ndarray | None) -> None:
        uneven = body.widths > (width := len(self.names))
        if self.separator == " ":  # nothing shows which of a short line's values is lacking
            uneven[:-5] |= body.widths[:-5] < width
        if uneven.any() and (uneven := uneven & np.isin(body.lines[:-1], np.asarray(kept))).any():
            row = uneven.argmax()
            cause = f"Line {body.lines[row]} of {self.source} has {counted(body.widths[row], 'value')}, "
            cause += f"and the table has {counted(width, 'column')}. Put double quotes around any value that "
            cause += "holds the separator. If the separator or the line of column names was mistaken, give "
            raise InputError(cause, Keyword("separator"), " or ", Keyword("header"), ".")


def _is_even(records: Body, names: list[str]) -> bool:
    return len({*np.unique(records.widths).tolist(), len(names)} - {0, 1}) <= 1


def _has_row_names(rows: list[list[str]], names: int, plainly: bool) -> bool:
    """R's write.table gives row names no header cell. Unless the file is `plainly` R's, they must count the rows."""
    if not rows or any(len(row) != names + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    first = [row[0] for row in rows]
    counting = first in ([str(at + start) for at in range(len(first))] for start in (0, 1))
    return len(set(first)) == len(first) and (plainly or counting)


def _type(cells: tuple[str, ...]) -> type[pl.DataType]:
    """Float64 only where the cells show that the decimal mark is a point."""
    filled = [cell for cell in cells if cell and cell != "NA"]
    if filled and all(map(_INTEGER.fullmatch, filled)):
        return pl.Int64 if max(map(len, filled)) > 6 else pl.Int32
    if all(map(PLAIN.fullmatch, filled)) and any(shows_mark(cell, ".") for cell in filled):
        return pl.Float64
    return pl.String
