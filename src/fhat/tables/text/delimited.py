"""The cells of a delimited text file, whole or block by block."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from fhat.errors import InputError, Keyword, counted
from fhat.tables.body import FOOTNOTE, Body, rows_of, trimmed
from fhat.tables.columns.cells import Cells, Needs
from fhat.tables.columns.spellings import PLAIN, shows_mark
from fhat.tables.header import SAMPLE_ROWS, find_header
from fhat.tables.limits import check_columns
from fhat.tables.text.decoding import Mapped, as_utf8, undecodable
from fhat.tables.text.dialect import NO_SEPARATOR, column_starts, find_separator, single_spaced, tabbed
from fhat.tables.text.records import Records, UnclosedQuoteError, records_of
from fhat.tables.wording import cited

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
                taken = error.__cause__.line if isinstance(error.__cause__, UnclosedQuoteError) else -1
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

    def cells(self, data: bytes | Mapped, last: bool) -> Cells:
        """`data` holds whole records, and `last` is whether the file ends with them."""
        try:
            if not self.names:
                data = self._learn_dialect(data)
            records = self._records(data)
            stop = self._end(records) if last else len(records.widths)
            start = 0 if self.names else self._learn_header(records, stop)
            body = self._body(records, start, stop)
        except (UnicodeError, pl.exceptions.ComputeError):
            raise undecodable(self.source, "UTF-8") from None
        except UnclosedQuoteError as error:
            cause = f'A value in line {self.line + error.line} of {self.source} opens a quote (")'
            raise InputError(f"{cause} and does not close it. Close it or remove it.") from error
        cells = trimmed(body, self.names, "line", self.source, self.needs, last)
        cells.notes[:0] = self.notes
        cells.separator, cells.pointed = self.separator, pl.Float64 in self.types
        cells.na = _writes_na(records, body, self.line)
        self.notes.clear()
        self.line += int(records.lines[-1])
        return cells

    def _learn_dialect(self, data: bytes | Mapped) -> bytes | Mapped:
        """Returns the data with any lines above the user's header left blank."""
        above = max((self.needs.options.header or 1) - 1, 0)
        if above:
            data = b"".join(b"\n" if at < above else line for at, line in enumerate(data[:].splitlines(True)))
        head = data[: above + 200_000].splitlines()[above : above + SAMPLE_ROWS]
        lines = [line.decode(errors="replace") for line in head if line.strip() and b"\0" not in line]
        if re.match(r'\s*(<[!?a-zA-Z][^>\n]*>\s*<|\[?\s*\{\s*")', "\n".join(lines[:3])[:2000]):
            raise InputError(f"{self.source} holds JSON, HTML or XML. Save the table as CSV or a workbook.")
        lone = not lines or (len(self.needs.like or ()) == 1 and self.needs.finds_all(lines[:1]))
        asked = self.needs.options.separator
        self.separator = asked or (NO_SEPARATOR if lone else find_separator(lines, self.source))
        self.starts = column_starts(lines) if self.separator == " " else ()
        return data

    def _records(self, data: bytes | Mapped) -> Records:
        if self.starts:
            return records_of(tabbed(data[:], self.starts), "\t")
        records = records_of(single_spaced(data) if self.separator == " " else data, self.separator)
        if self.separator == "\t" and np.ptp(records.widths[records.widths > 1].tolist() or [0]):
            # Tabs that line the columns up are doubled after a short value.
            single = records_of(re.sub(rb"\t\t+", b"\t", data), "\t")
            widths = {*single.widths.tolist(), len(self.names)} - {0, 1}
            return single if len(widths) == 1 else records
        return records

    def _end(self, records: Records) -> int:
        """How many records come before any blank lines and remarks at the end, which are not a table's width."""
        stop = len(records.widths)
        while stop and not records.text(stop - 1):
            stop -= 1
        usual = np.bincount(records.widths[:stop][:SAMPLE_ROWS], minlength=1).argmax()
        for row in range(stop - 1, max(stop - 6, 1), -1):
            if usual == 1 or (records.widths[row] == usual and self.separator != " "):
                break
            if FOOTNOTE.match(text := records.text(row).lstrip('"')):
                stop, place = row, self.line + records.lines[row]
                self.notes.append(
                    f"Left out the totals or notes under the table, from {cited(text)}: line {place}."
                )
        return stop

    def _learn_header(self, records: Records, stop: int) -> int:
        """Returns the position of the first record of values."""
        above = max((self.needs.options.header or 1) - 1, 0)
        check_columns(int(records.widths[: above + SAMPLE_ROWS].max(initial=0)), self.source)
        fitting = int(records.starts.searchsorted(100_000))  # fewer rows will do if they are long
        rows = records.cells(0, min(stop, above + SAMPLE_ROWS, max(fitting, above + 8)))
        places, notes = (records.lines[: len(rows)] + 1).tolist(), list[str]()
        names, start = find_header(rows, places, "line", self.needs, self.source, notes)
        rows = [row for row in rows[start:] if any(row)]
        plainly = records.text(max(start - 1, 0)).startswith('"') or self.separator != ","
        self.names = ["", *names] if _has_row_names(rows, len(names), plainly) else names
        kinds = self.needs.kinds(self.names)
        columns = list(zip(*(row for row in rows if len(row) == len(self.names)), strict=True))
        self.types = [
            _type(columns[at]) if columns and kinds.get(name, "number") == "number" else pl.String
            for at, name in enumerate(self.names)
        ]
        if len(names) > 1 and self.separator in _SEPARATORS:
            self.notes.append(f"Values are separated by {_SEPARATORS[self.separator]}.")
        self.notes += notes
        return start

    def _body(self, records: Records, start: int, stop: int) -> Body:
        types = [pl.String if kind == pl.Int64 and records.leading_zero else kind for kind in self.types]
        try:
            frame = records.frame(start, stop, types)
        except pl.exceptions.ComputeError:  # a later row is not of the type that the first ones had
            frame = records.frame(start, stop, [pl.String] * len(types))
        widths, places = records.widths[start:stop], self.line + records.lines[start:stop]
        assert frame.height == len(widths), "the parser and the count of records agree"
        empty = np.zeros(frame.height, bool)
        for row in rows_of(frame, [""] * frame.width).tolist():
            empty[row] = "NA" not in records.text(start + row)
        short = ~empty & (widths < max((at + 1 for at, name in enumerate(self.names) if name), default=1))
        uneven = widths > frame.width
        uneven[:-5] |= short[:-5] & (self.separator == " ")  # nothing shows which of its values is lacking
        for row in np.flatnonzero(uneven).tolist():
            # Many programs end each line with a separator, which adds only empty cells.
            text = records.text(start + row).replace('""', "")
            if short[row] or "".join(text.rsplit(records.separator, widths[row] - frame.width)[1:]).strip():
                raise self._uneven(places[row], widths[row])
        if frame.width > 1 and (blank := empty & (widths == 1)).any():  # in a lone column it is a gap
            return Body(frame.filter(~blank), places[~blank], empty[~blank], short[~blank])
        return Body(frame, places, empty, short)

    def _uneven(self, place: int, width: int) -> InputError:
        cause = f"Line {place} of {self.source} has {counted(width, 'value')}, and the table has "
        cause += f"{counted(len(self.names), 'column')}. Put double quotes around any value that holds the separator."
        cause += " If the separator or the line of column names was mistaken, give "
        return InputError(cause, Keyword("separator"), " or ", Keyword("header"), ".")


def _writes_na(records: Records, body: Body, line: int) -> bool:
    """Whether a column of numbers has NA for its first gap: that line has more of them than its text cells do."""
    gappy = [series for series in body.frame if series.dtype != pl.String and series.has_nulls()]
    filled = pl.Series(~body.empty)
    for series in gappy[:20]:
        row = (series.is_null() & filled).arg_max() or 0
        text = records.text(int(records.lines.searchsorted(body.places[row] - line)))
        if text.count("NA") > sum(str(cell).count("NA") for cell in body.frame.row(row)):
            return True
    return False


def _has_row_names(rows: list[list[str]], names: int, plainly: bool) -> bool:
    """R's write.table gives the row names no cell in the header. Among bare commas, they must count the rows."""
    if not rows or any(len(row) != names + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    first = [row[0] for row in rows]
    counting = first in ([str(at + start) for at in range(len(first))] for start in (0, 1))
    return len(set(first)) == len(first) and (plainly or counting)


def _type(cells: tuple[str, ...]) -> type[pl.DataType]:
    """Float64 only where the cells show that the decimal mark is a point."""
    filled = [cell for cell in cells if cell and cell != "NA"]
    if filled and all(map(_INTEGER.fullmatch, filled)):
        return pl.Int64
    if all(map(PLAIN.fullmatch, filled)) and any(shows_mark(cell, ".") for cell in filled):
        return pl.Float64
    return pl.String
