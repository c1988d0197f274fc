"""The fast way through delimited text: Polars reads it, and a few counts show that it read it right."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import polars as pl

from fhat.numerics import threads
from fhat.tables.text.mapped import Mapped

Types = list[type[pl.DataType]]
_PIECE = 1 << 18
_LINE_FEED, _RETURN, _QUOTE, _ZERO, _N, _A = b'\n\r"0NA'


def read_regular(
    data: bytes | Mapped, skip: int, separator: str, types: Types
) -> tuple[pl.DataFrame, int, bool] | None:
    """The rows after the first `skip` lines, the count of line ends after the last row, and whether the gaps
    among numbers were all written as NA and not left empty.

    None unless each line is one whole row. A column that is not of its expected type comes back as text.
    """
    start, stop = 0, len(data)
    for _ in range(skip):
        start = data.find(b"\n", start) + 1 or stop
    while stop > start and data[stop - 1] in (_LINE_FEED, _RETURN):
        stop -= 1
    if stop == start or len(types) < 2 or (separator == " " and data.find(b"\t") >= 0):
        return None
    text, mark = np.frombuffer(data, np.uint8), ord(separator)
    body, quotes = text[start:stop], data.find(b'"', start) >= 0
    if data.find(b"\r") >= 0 and _count(
        text, lambda first, second, _: (first == _RETURN) & (second != _LINE_FEED)
    ):
        return None

    if quotes and _count(body, lambda first, *_: first == _QUOTE) % 2:
        return None

    text_for_integers: Types = [pl.String if kind == pl.Int64 else kind for kind in types]
    attempts: list[Types] = [types, text_for_integers, [pl.String] * len(types)]
    if pl.Int64 in types and _has_leading_zero(body, mark):
        del attempts[0]
    may_have_na = data.find(b"N", start) >= 0
    frame = _parsed(data, skip, separator, attempts, may_have_na)
    if frame is None:
        return None

    ending = data[stop:].count(b"\n")
    frame = frame.head(frame.height - max(ending - 1, 0))
    gaps = sum(series.null_count() for series in frame if series.dtype != pl.String)
    na = _na_among_numbers(frame, body) if gaps and may_have_na else 0
    if 0 < na != gaps:  # the notes count NA and not empty cells, and only text tells them apart
        return read_regular(data, skip, separator, [pl.String] * len(types))
    words = frame.select(pl.col(pl.String)) if quotes else pl.DataFrame()
    if quotes and frame.height != 1 + _count(body, lambda first, *_: first == _LINE_FEED):
        return None
    if any(
        series.str.starts_with(" ").any() and series.str.contains('"', literal=True).any() for series in words
    ):
        return None  # Polars does not see a quote after a space
    if separator == " " and any(series.has_nulls() for series in frame):
        return None
    last = frame.to_series(-1)
    if last.has_nulls() and (not na or last.dtype == pl.String):  # Polars pads a short line without a word
        inside = sum(series.str.count_matches(separator, literal=True).sum() for series in words)
        if _count(body, lambda first, *_: first == mark) != frame.height * (len(types) - 1) + inside:
            return None
    return frame, ending, na > 0


def _na_among_numbers(frame: pl.DataFrame, body: np.ndarray) -> int:
    if not (everywhere := _count(body, lambda first, second, _: (first == _N) & (second == _A))):
        return 0
    words = frame.select(pl.col(pl.String).str.count_matches("NA", literal=True).sum())
    return everywhere - sum(series.item() for series in words)


def _parsed(
    data: bytes | Mapped, skip: int, separator: str, attempts: list[Types], na: bool
) -> pl.DataFrame | None:
    for types in dict.fromkeys(map(tuple, attempts)):
        schema = {f"column_{at + 1}": kind for at, kind in enumerate(types)}
        gaps = {name: "NA" for name, kind in schema.items() if na and kind != pl.String}
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return pl.read_csv(
                data.path if isinstance(data, Mapped) else data,
                has_header=False,
                skip_lines=skip,
                separator=separator,
                schema=schema,
                null_values=gaps or None,
                glob=False,
            )
    return None


def _has_leading_zero(body: np.ndarray, mark: int) -> bool:
    """Whether some cell is a code such as 007, which would be parsed as 7."""

    def marks(before: np.ndarray, zero: np.ndarray, digit: np.ndarray) -> np.ndarray:
        found = before == mark  # in place, since fewer arrays stay in the cache
        found |= before <= _QUOTE
        found &= zero == _ZERO
        found &= digit - np.uint8(_ZERO) < 10
        return found

    return bool(_count(np.append(np.uint8(mark), body[:2]), marks) or _count(body, marks))


def _count(text: np.ndarray, marks: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> int:
    """The places that `marks` picks, given each byte and the two after it, in pieces that fit the cache."""

    def within(span: slice) -> int:
        count = 0
        for start in range(span.start, span.stop, _PIECE):
            size = min(_PIECE, span.stop - start)
            part = text[start : start + size + 2]
            if len(part) < size + 2:
                part = np.append(part, np.zeros(size + 2 - len(part), np.uint8))
            count += int(np.count_nonzero(marks(part[:-2], part[1:-1], part[2:])))
        return count

    return sum(threads.run(within, threads.spans(len(text), 32 * _PIECE)))
