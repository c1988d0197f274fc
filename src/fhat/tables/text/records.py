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
_PIECE = 1 << 20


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
    leading_zero: bool
    """Some cell may be a code such as 007, which would be parsed as 7."""

    def text(self, row: int) -> str:
        return self.data[self.starts[row] : self.starts[row + 1]].decode(errors="replace").strip("\r\n \x1a")

    def frame(self, start: int, stop: int, types: Sequence[type[pl.DataType]]) -> pl.DataFrame:
        """These records, cut or padded to a cell for each type. NA among numbers is a gap."""
        schema = {f"column_{at + 1}": kind for at, kind in enumerate(types)}
        if start >= stop:
            return pl.DataFrame(schema=schema)
        may_have_na = self.data.find(b"N", self.starts[start], self.starts[stop]) >= 0
        long = bool(self.widths[start:].max() > len(types))
        in_place = isinstance(self.data, Mapped) and 2 * stop > len(self.widths)
        return pl.read_csv(
            self.data.path if in_place else self.data[: self.starts[stop]],  # type: ignore[union-attr]
            has_header=False,
            skip_lines=int(self.lines[start]),
            separator=self.separator,
            schema=schema,
            null_values={name: "NA" for name, kind in schema.items() if may_have_na and kind != pl.String}
            or None,
            truncate_ragged_lines=long,
            extra_columns="ignore" if long else "raise",
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        ).head(stop - start)

    def cells(self, start: int, stop: int) -> list[list[str]]:
        widths = self.widths[start:stop].tolist()
        rows = self.frame(start, stop, [pl.String] * max(widths, default=1)).rows()
        return [[cell or "" for cell in row[:width]] for row, width in zip(rows, widths, strict=True)]


def records_of(data: bytes | Mapped, separator: str) -> Records:
    text = np.frombuffer(data, np.uint8)
    stops, marks, leading_zero = _scan(data, ord(separator))
    kinds = np.append(text[stops[:-1]], np.uint8(_LINE_FEED))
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
    return Records(data, separator, np.append(0, stops[ends] + 1), np.append(0, lines), widths, leading_zero)


def _scan(data: bytes | Mapped, mark: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """The place of each quote and line end and of the text's end, and how many `mark`s lead up to each.

    Also whether a cell starts with 0 and another digit. It works on pieces that fit the cache, at a bit for a byte.
    """
    text = np.frombuffer(data, np.uint8)
    others = [byte for byte in (_RETURN, _QUOTE) if data.find(bytes([byte])) >= 0]

    # With no whole number near the top, a leading zero does no harm, and assuming one spares the search.
    assumed = data[:1] == b"0" or not re.search(rb"(?<![\w.-])-?\d+[^\w.]", data[:20_000])
    marks = np.zeros(len(text) // 64 + 1, "<u8")

    def within(starts: range) -> tuple[np.ndarray, bool]:
        stops, zero, scratch = [], assumed, np.empty((3, _PIECE), bool)
        for start in starts:
            part = text[start : start + _PIECE]
            is_stop, is_mark, spare = scratch[:, : len(part)]
            np.equal(part, _LINE_FEED, out=is_stop)
            for byte in others:
                is_stop |= np.equal(part, byte, out=spare)
            stops.append(np.flatnonzero(is_stop) + start)
            bits = np.packbits(np.equal(part, mark, out=is_mark), bitorder="little")
            marks.view(np.uint8)[start // 8 :][: len(bits)] = bits
            if zero:
                continue
            first, second = text[start + 1 :][: len(part)], text[start + 2 :][: len(part)]
            found, spare = np.logical_or(is_mark, is_stop, out=is_mark)[: len(second)], spare[: len(second)]
            found &= np.equal(first[: len(second)], _ZERO, out=spare)
            found &= np.greater_equal(second, _ZERO, out=spare)
            zero = bool(found.any() and (second[found] <= _ZERO + 9).any())
        return np.concatenate(stops), zero

    starts = range(0, len(text), _PIECE)
    pieces = threads.run(within, [starts[span] for span in threads.spans(len(starts), 8)])
    stops = np.concatenate([*(places for places, _ in pieces), [len(text)]])
    word, bit = stops >> 6, (stops & 63).view(np.uint64)
    before = np.bitwise_count(marks).cumsum(dtype=np.int64)[word] - np.bitwise_count(marks[word] >> bit)
    return stops, np.diff(before, prepend=0), any(zero for _, zero in pieces)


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
