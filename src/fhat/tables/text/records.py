"""The records of delimited text. Polars parses them.

It says nothing of lines, pads a short record without a word, and takes only well-formed quotes. So where it fails, or
its cells show a sign of these, the lines are measured too.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import call

import numpy as np
import polars as pl

from fhat.numerics import threads
from fhat.tables.body import Body, rows_of
from fhat.tables.limits import check_columns
from fhat.tables.text.decoding import Mapped

Types = Sequence[type[pl.DataType]]
QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'
LONE_RETURN = re.compile(rb"\r(?=[^\n])")
_PIECE = 1 << 18


class UnclosedQuoteError(Exception):
    """Its argument is the line, counted from 0."""


def records_of(
    data: bytes | Mapped, separator: str, types: Types = (), skip: int = 0, source: str = ""
) -> Body:
    """After `skip` lines, cut or padded to a cell for each type. All are text if the types do not fit, or are none."""
    start = after_lines(data, skip)
    text = np.frombuffer(data, np.uint8)[start:]
    whole = not {pl.Int32, pl.Int64}.isdisjoint(types)
    jobs: list[Callable] = [lambda: whole and _has_leading_zero(text, ord(separator))]
    jobs += [lambda: _parsed(data, separator, types, skip, ragged=False) if types else None]
    early = whole and _has_leading_zero(text[:_PIECE], ord(separator))  # the rest is searched meanwhile
    coded, found = (True, None) if early else threads.run(call, jobs, parallel=len(text) > _PIECE)
    if coded:  # a code such as 007 would be read as 7
        return records_of(data, separator, [kind if kind.is_float() else pl.String for kind in types], skip)
    if found and _is_regular(found.frame, text, separator, data.find(b'"', start) >= 0):
        return found
    body = data[start:]
    lines, widths, well_formed = _measured(body, separator, len(types), skip)
    if not well_formed:
        body = _mended(LONE_RETURN.sub(b"\n", body), separator, skip)
        found, (lines, widths, _) = None, _measured(body, separator, len(types), skip)
    check_columns(width := len(types) or widths.max(initial=1), source)
    for kinds in (types, [pl.String] * width):
        if found := found or (_parsed(body, separator, kinds, 0, ragged=True) if kinds else None):
            assert found.frame.height == len(widths), "the parser and the count of records agree"
            return replace(found, lines=skip + lines, widths=widths)
    raise UnicodeError


def after_lines(data: bytes | Mapped, count: int, line: bytes = rb".*+", start: int = 0) -> int:
    """The place after so many lines from `start`, or the end of the data."""
    return next(re.compile(rb"(?:%s\n?){0,%d}" % (line, min(count, len(data)))).finditer(data, start)).end()


def _parsed(data: bytes | Mapped, separator: str, types: Types, skip: int, ragged: bool) -> Body | None:
    """Taking each record to be one full line. None if a cell is not of its type, or Polars finds another fault."""
    schema = {f"column_{at + 1}": kind for at, kind in enumerate(types)}
    numeric = [name for name, kind in schema.items() if kind != pl.String]
    for gaps in [None, dict.fromkeys(numeric, "NA")] if numeric else [None]:
        with suppress(pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            frame = pl.read_csv(
                data.path if isinstance(data, Mapped) else data,
                has_header=False,
                skip_lines=skip,
                separator=separator,
                schema=schema,
                null_values=gaps,
                truncate_ragged_lines=ragged,
                extra_columns="ignore" if ragged else "raise",
                missing_columns="insert",
                glob=False,
            )
            if not (gaps and len(rows_of(frame, [""] * frame.width))):  # a row of NA is not an empty one
                lines = np.arange(skip, skip + frame.height + 1)
                return Body(frame, lines, np.broadcast_to(frame.width, frame.height), bool(gaps))
    return None


def _is_regular(frame: pl.DataFrame, text: np.ndarray, separator: str, quoted: bool) -> bool:
    """Whether each record was one full line. Gaps in the last column may be padding, so then count separators."""
    words = [series for series in frame if series.dtype == pl.String] if quoted or frame.width == 1 else []
    if any(series.str.contains('["\r\n]').any() for series in words):
        return False
    if not frame[:, -1].has_nulls():
        return True
    inside = sum(series.str.count_matches(separator, literal=True).sum() for series in words)
    marks = _count(text, lambda part: part[:_PIECE] == ord(separator))
    return marks - inside == frame.height * (frame.width - 1)


def _has_leading_zero(text: np.ndarray, mark: int) -> bool:
    def found(part: np.ndarray) -> np.ndarray:
        likely = part[:-2] <= mark if mark == ord(",") else (part[:-2] <= ord('"')) | (part[:-2] == mark)
        likely &= part[1:-1] == ord("0")
        likely &= part[2:] >= ord("0")
        at = likely.nonzero()[0]
        return (part[at + 2] <= ord("9")) & np.isin(part[at], [mark, *b'\n"']) if len(at) else at

    return bool(re.match(rb"0\d", text[:2].tobytes()) or _count(text, found))


def _count(text: np.ndarray, found: Callable[[np.ndarray], np.ndarray]) -> int:
    """In pieces that fit the cache, and overlap by two bytes."""
    return sum(int(np.count_nonzero(found(text[at : at + _PIECE + 2]))) for at in range(0, len(text), _PIECE))


def _measured(data: bytes, separator: str, width: int, skip: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """The `lines` and `widths` of the records, and whether their quotes and line ends are all well formed."""
    lines = pl.read_lines(data).to_series()
    inside = np.append(0, lines.str.count_matches('"', literal=True).cum_sum().to_numpy()) % 2 == 1
    spanned = lines.filter(inside[:-1] | inside[1:]).str.count_matches(separator, literal=True)
    # Each quoted stretch shrinks to one quote, and so does each line's part of a longer one.
    lines = ('"' + lines).zip_with(pl.Series(inside[:-1]), lines) if inside.any() else lines
    bounds, other = np.flatnonzero(~inside), f'[^"\\x{ord(separator):02x}]'

    def widths_of(bare: pl.Series) -> np.ndarray:
        marks = bare.str.count_matches(separator, literal=True).cum_sum().to_numpy()
        return np.diff(np.append(0, marks)[bounds]) + 1

    widths = widths_of(bare := lines.str.replace_all('"[^"]*"?', '"'))
    if 0 < width < widths.max(initial=0):
        filled = widths_of(lines.str.strip_chars_end(f'{separator} \t"').str.replace_all('"[^"]*"?', '"'))
        widths = np.minimum(widths, filled.clip(width))
    well_formed = not (inside[-1] or bare.str.contains(f'{other}"|"{other}|\r').any())
    if well_formed and spanned.sum() >= 8 and (spanned + 1 == width).all():
        raise UnclosedQuoteError(skip + int(inside.argmax()) - 1)  # two stray quotes enclose whole rows
    return bounds, widths, well_formed


def _mended(data: bytes, separator: str, line: int) -> bytes:
    """Without spaces around quoted cells, and with any other quote escaped, as in 5" nail."""
    mark, spaces = re.escape(separator.encode()), b"" if separator == " " else b" *+"
    quoted = rb"%s(%s)%s(?![^%s\r\n])" % (spaces, QUOTED, spaces, mark)
    stray = rb'[^%s\r\n"]*+"[^%s\r\n]*+' % (mark, mark)

    def mended(cell: re.Match[bytes]) -> bytes:
        if not cell[1] and cell[0].lstrip().startswith(b'"'):
            closed = re.compile(QUOTED).match(data, data.index(b'"', cell.start()))
            if not closed or b"\n" in closed[0]:  # it would swallow the lines after it
                raise UnclosedQuoteError(line + data.count(b"\n", 0, cell.start()))
        return cell[1] or b'"%s"' % cell[0].replace(b'"', b'""')

    return re.sub(rb"(?<![^%s\n])(?:%s|%s)" % (mark, quoted, stray), mended, data)
