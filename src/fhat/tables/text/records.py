"""The records of delimited text. Polars parses their cells.

It says nothing of lines, pads a short record without a word, and takes only well-formed quotes. So a count of the
bytes first finds each record's line and width, and stray quotes are escaped.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fhat.numerics import threads
from fhat.tables.text.decoding import Mapped

_LINE_FEED, _RETURN, _QUOTE, _ZERO = b'\n\r"0'
_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'
_PIECE = 1 << 19


class UnclosedQuoteError(Exception):
    def __init__(self, line: int) -> None:
        self.line = line
        """Counted from 0."""


@dataclass(frozen=True, eq=False)
class Records:
    data: bytes | Mapped
    separator: str
    starts: np.ndarray
    """Where each record starts, and where the last one ends."""
    lines: np.ndarray
    """How many lines come before each of those places."""
    widths: np.ndarray
    """How many cells each record has."""

    def text(self, row: int) -> str:
        return self.data[self.starts[row] : self.starts[row + 1]].decode(errors="replace").strip("\r\n \x1a")

    def frame(self, start: int, stop: int, types: Sequence[type[pl.DataType]]) -> pl.DataFrame:
        """These records, cut or padded to a cell for each type. NA among numbers is a gap."""
        schema = {f"column_{at + 1}": kind for at, kind in enumerate(types)}
        if start >= stop:
            return pl.DataFrame(schema=schema)
        in_place = isinstance(self.data, Mapped) and 2 * stop > len(self.widths)
        return pl.read_csv(
            self.data.path if in_place else self.data[: self.starts[stop]],  # type: ignore[union-attr]
            has_header=False,
            skip_lines=int(self.lines[start]),
            separator=self.separator,
            schema=schema,
            null_values={name: "NA" for name, kind in schema.items() if kind != pl.String} or None,
            truncate_ragged_lines=True,
            extra_columns="ignore",
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        ).head(stop - start)

    def cells(self, start: int, stop: int) -> list[list[str]]:
        widths = self.widths[start:stop].tolist()
        rows = self.frame(start, stop, [pl.String] * max(widths, default=1)).rows()
        return [[cell or "" for cell in row[:width]] for row, width in zip(rows, widths, strict=True)]

    def has_leading_zero(self) -> bool:
        """Whether some cell is a code such as 007, which would be parsed as 7."""
        text = np.frombuffer(self.data, np.uint8)

        def within(span: slice) -> bool:
            part = text[span.start : span.stop + 2]
            found = part[:-2] == ord(self.separator)  # in place, since fewer arrays stay in the cache
            found |= part[:-2] <= _QUOTE
            found &= part[1:-1] == _ZERO
            found &= part[2:] - np.uint8(_ZERO) < 10
            return bool(found.any())

        return self.data[:1] == b"0" or any(threads.run(within, threads.spans(len(text), _PIECE)))


def records_of(data: bytes | Mapped, separator: str) -> Records:
    text = np.frombuffer(data, np.uint8)
    stops, marks = _scan(text, ord(separator))
    kinds = np.append(text[stops[:-1]], _LINE_FEED)
    if (text.take(stops[kinds == _RETURN] + 1, mode="clip") != _LINE_FEED).any():
        return records_of(re.sub(rb"\r(?!\n)", b"\n", data), separator)
    ends = np.flatnonzero(kinds == _LINE_FEED)
    lines = np.arange(len(ends)) + 1
    if len(quotes := stops[kinds == _QUOTE]):
        beside = text.take(np.append(quotes[::2] - 1, quotes[1::2] + 1), mode="clip")
        if len(quotes) % 2 or not np.isin(beside, [ord(separator), _LINE_FEED, _RETURN, _QUOTE]).all():
            return records_of(_well_quoted(data[:], separator), separator)
        inside = np.logical_xor.accumulate(kinds == _QUOTE)
        marks[1:][inside[:-1]] = 0
        ends, lines = ends[~inside[ends]], lines[~inside[ends]]
    if data[-1:] in (b"\n", b""):  # then no record follows the last line's end
        ends, lines = ends[:-1], lines[:-1]
    widths = np.diff(marks.cumsum()[ends], prepend=0) + 1
    return Records(data, separator, np.append(0, stops[ends] + 1), np.append(0, lines), widths)


def _scan(text: np.ndarray, mark: int) -> tuple[np.ndarray, np.ndarray]:
    """The place of each quote and line end and of the text's end, and how many `mark`s lead up to each."""

    def within(span: slice) -> tuple[np.ndarray, np.ndarray]:
        part = text[span]
        stops = np.flatnonzero((part == _LINE_FEED) | (part == _RETURN) | (part == _QUOTE))
        return stops + span.start, np.flatnonzero(part == mark).searchsorted(np.append(stops, len(part)))

    stops, before, total = [], [], 0
    for places, counts in threads.run(within, threads.spans(len(text), _PIECE)):
        stops.append(places)
        before.append(counts[:-1] + total)
        total += counts[-1]
    return np.concatenate([*stops, [len(text)]]), np.diff(np.concatenate([[0], *before, [total]]))


def _well_quoted(data: bytes, separator: str) -> bytes:
    """Without spaces around quoted cells, and with any other quote escaped, as in 5" nail."""
    mark, spaces = re.escape(separator.encode()), b"" if separator == " " else b" *+"
    quoted = rb"%s(%s)%s(?![^%s\r\n])" % (spaces, _QUOTED, spaces, mark)
    stray = rb'[^%s\r\n"]*+"[^%s\r\n]*+' % (mark, mark)

    def mended(cell: re.Match[bytes]) -> bytes:
        if cell[1]:
            return cell[1]
        if cell[0].lstrip().startswith(b'"'):
            closed = re.compile(_QUOTED).match(data, data.index(b'"', cell.start()))
            if not closed or b"\n" in closed[0]:  # it would swallow the lines after it
                raise UnclosedQuoteError(data.count(b"\n", 0, cell.start()))
        return b'"%s"' % cell[0].replace(b'"', b'""')

    return re.sub(rb"(?<![^%s\n])(?:%s|%s)" % (mark, quoted, stray), mended, data)
