"""Cutting files into partitions: Parquet between row groups, and text between records."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from fhat.distributed.passes import computed, tasks
from fhat.distributed.reading.partitions import ByteRange, RowRange, bytes_of, unreadable
from fhat.tables.header import SAMPLE_ROWS

CELLS = 4_000_000
"""In a partition of a Parquet file or a frame, if its row groups allow."""
TEXT_BYTES = 1 << 25
LONGEST_RECORD = 1 << 20
_PACKED = (b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class _Stretch:
    """Raw bytes of a text file. Whether they start inside quotes is known only once all before are counted."""

    lines: int
    quotes: int
    cuts: tuple[tuple[int, int] | None, ...]
    """If they start outside quotes, and if inside: where the first record ends, and after how many lines."""


def _record_end(data: bytes, at: int, quoted: bool) -> tuple[int, int] | None:
    """Of the first record that ends after `at`, and the lines up to there. A blank line is no place to cut."""
    first = end = data.find(b"\n", at)
    quotes = quoted + data.count(b'"', 0, end)
    while 0 <= end < at + LONGEST_RECORD:
        if not quotes % 2 and data[max(end - 2, 0) : end].rpartition(b"\n")[2].strip(b"\r"):
            return end + 1, data.count(b"\n", 0, end + 1)
        start, end = end, data.find(b"\n", end + 1)
        quotes += data.count(b'"', start, end)
    # No closing quote is near, so the open one is a stray, as in 5" nail.
    return (
        None if first < 0 or len(data) < at + LONGEST_RECORD else (first + 1, data.count(b"\n", 0, first + 1))
    )


def _measured(job: tuple[str, int, int]) -> _Stretch:
    data = bytes_of(*job)
    return _Stretch(
        data.count(b"\n"), data.count(b'"'), (_record_end(data, 0, False), _record_end(data, 0, True))
    )


def _row_ranges(path: str, keyed: bool, cells: int) -> tuple[list[RowRange], list[str]]:
    """Also the columns that are stored as categories."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(path)
    except (OSError, pa.ArrowException) as error:
        raise unreadable(path) from error
    bounds, end = [0], 0
    for group in range(about.num_row_groups):
        rows = about.row_group(group).num_rows
        if end > bounds[-1] and (end + rows - bounds[-1]) * about.num_columns > cells:
            bounds.append(end)
        end += rows
    exact = [field.name for field in about.schema.to_arrow_schema() if pa.types.is_dictionary(field.type)]
    return [RowRange(path, start, stop, keyed) for start, stop in pairwise([*bounds, end])], exact


@dataclass(frozen=True)
class Split:
    origins: Sequence[Any]
    parquet: bool = False
    categorical: Sequence[str] = ()
    head: tuple[int, int] | None = None
    """For a text file that is still to be cut: the bytes and the lines of its head."""


def _glance(job: tuple[str, bool, int, int, int]) -> Split:
    path, keyed, header, cells, text_bytes = job
    start = bytes_of(path, 0, 4 * LONGEST_RECORD)
    if start.startswith(b"PAR1"):
        ranges, exact = _row_ranges(path, keyed, cells)
        return Split(ranges, True, exact)
    if Path(path).stat().st_size <= text_bytes or start.startswith(_PACKED) or b"\0" in start:
        return Split([path])
    *lines, _ = start.split(b"\n", header + SAMPLE_ROWS)
    return Split(
        [path], head=_record_end(start, sum(len(line) + 1 for line in lines) - 1, False) if lines else None
    )


def _byte_ranges(path: str, head: tuple[int, int]) -> list[ByteRange]:
    size = Path(path).stat().st_size
    starts = range(head[0], size, TEXT_BYTES)
    stretches = computed(tasks(_measured, [(path, start, start + TEXT_BYTES) for start in starts]))
    cuts, lines, quotes = [(head[0], head[1])], head[1], 0
    for start, stretch in zip(starts, stretches, strict=True):
        if start > head[0] and (cut := stretch.cuts[quotes % 2]) and start + cut[0] < size:
            cuts.append((start + cut[0], lines + cut[1]))
        lines, quotes = lines + stretch.lines, quotes + stretch.quotes
    stops = [*(start for start, _ in cuts[1:]), size]
    first = ByteRange(path, 0, stops[0], 0, 0, 0)
    rest = zip(cuts[1:], stops[1:], strict=True)
    return [first, *(ByteRange(path, start, stop, *head, before) for (start, before), stop in rest)]


def split(paths: Sequence[str], keyed: bool, header: int | None) -> list[Split]:
    """The workers do the looking, which also shows at once whether they can see the files."""
    found = computed(tasks(_glance, [(path, keyed, header or 1, CELLS, TEXT_BYTES) for path in paths]))
    return [
        Split(_byte_ranges(path, own.head)) if own.head else own
        for path, own in zip(paths, found, strict=True)
    ]
