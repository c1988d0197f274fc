"""The records of delimited text. Polars parses their cells.

It says nothing of lines, pads a short record without a word, and takes only well-formed quotes. So a count of the
bytes first finds each record's line and width, and stray quotes are escaped.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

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
    # With no whole number near the top, a leading zero does no harm, and assuming one spares the search.
    assumed = data[:1] == b"0" or not re.search(rb"(?<![\w.-])-?\d+[^\w.]", data[:20_000])
    pieces = threads.run(partial(_scan, data, ord(separator), assumed), range(0, len(text) + 1, _PIECE))
    stops, kinds, marks, zeros = map(np.concatenate, zip(*pieces, strict=True))
    kinds[-1] = _LINE_FEED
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
    return Records(data, separator, np.append(0, stops[ends] + 1), np.append(0, lines), widths, any(zeros))


def _scan(data: bytes | Mapped, mark: int, zero: bool, start: int) -> tuple[np.ndarray, ...]:
    """For a piece that fits the cache: the place of each quote and line end and of its own end, which byte each is,
    and how many `mark`s lead up to each. Also whether a cell starts with 0 and another digit, unless `zero` says so.
    """
    text = np.frombuffer(data, np.uint8)[start : start + _PIECE + 2]
    part = text[:_PIECE]
    is_stop, is_mark = part == _LINE_FEED, part == mark
    for byte in (_RETURN, _QUOTE):
        if data.find(bytes([byte]), start, start + _PIECE) >= 0:
            is_stop |= part == byte
    stops = np.append(np.flatnonzero(is_stop), len(part))
    # Counting is far quicker at a bit for a byte.
    packed = np.packbits(is_mark, bitorder="little")
    bits = np.append(packed, np.zeros(8 - len(packed) % 8, np.uint8)).view("<u8")
    word, bit = stops >> 6, (stops & 63).view(np.uint64)
    before = np.bitwise_count(bits).cumsum(dtype=np.int64)[word] - np.bitwise_count(bits[word] >> bit)
    if not zero:
        found = np.logical_or(is_mark, is_stop, out=is_mark)[: len(text[2:])]
        found &= np.equal(text[1:-1], _ZERO, out=is_stop[: len(found)])
        found &= np.greater_equal(text[2:], _ZERO, out=is_stop[: len(found)])
        zero = bool(found.any() and (text[2:][found] <= _ZERO + 9).any())
    kinds = np.append(part[stops[:-1]], np.uint8(0))
    return stops + start, kinds, np.diff(before, prepend=0), np.array([zero])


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
