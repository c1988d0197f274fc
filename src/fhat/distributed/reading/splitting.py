"""Cutting files into partitions: Parquet between row groups, and text between records."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from fhat.distributed.passes import each
from fhat.distributed.reading.partitions import ByteRange, RowRange, bytes_of, unreadable
from fhat.numerics import threads
from fhat.tables.files import format_of
from fhat.tables.header import SAMPLE_ROWS

CELLS = 4_000_000
"""In a partition of a Parquet file or a frame, if its row groups allow."""
TEXT_BYTES = 1 << 25
LONGEST_RECORD = 1 << 20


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


def _row_ranges(path: str, keyed: bool) -> list[RowRange]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(path)
    except (OSError, pa.ArrowException) as error:
        raise unreadable(path) from error
    bounds, end = [0], 0
    for group in range(about.num_row_groups):
        rows = about.row_group(group).num_rows
        if end > bounds[-1] and (end + rows - bounds[-1]) * about.num_columns > CELLS:
            bounds.append(end)
        end += rows
    return [RowRange(path, start, stop, keyed) for start, stop in pairwise([*bounds, end])]


def _glance(path: str, keyed: bool, header: int) -> list[RowRange] | tuple[int, int] | None:
    """A Parquet file's partitions; the bytes and lines of a long text file's head; or None, to read it whole."""
    if format_of(bytes_of(path, 0, 4096)) == "parquet":
        return _row_ranges(path, keyed)
    if Path(path).stat().st_size <= TEXT_BYTES:
        return None
    start = bytes_of(path, 0, 4 * LONGEST_RECORD)
    # Zero bytes suggest UTF-16, which cannot be cut at a newline byte.
    if format_of(start) != "text" or b"\0" in start:
        return None
    *lines, _ = start.split(b"\n", header + SAMPLE_ROWS)
    return _record_end(start, sum(len(line) + 1 for line in lines) - 1, False) if lines else None


def _byte_ranges(path: str, head: tuple[int, int]) -> list[ByteRange]:
    size = Path(path).stat().st_size
    starts = range(head[0], size, TEXT_BYTES)
    stretches = each(_measured, [(path, start, start + TEXT_BYTES) for start in starts])
    cuts, lines, quotes = [(0, 0)], head[1], 0
    for start, stretch in zip(starts, stretches, strict=True):
        if start > head[0] and (cut := stretch.cuts[quotes % 2]) and start + cut[0] < size:
            cuts.append((start + cut[0], lines + cut[1]))
        lines, quotes = lines + stretch.lines, quotes + stretch.quotes
    return [
        ByteRange(path, start, stop, head[0] if start else 0, before + 1, stop == size)
        for (start, before), (stop, _) in pairwise([*cuts, (size, 0)])
    ]


def split(
    paths: Sequence[str], keyed: bool, header: int | None
) -> list[Sequence[RowRange | ByteRange | str]]:
    """Each file's partitions. The files are looked at here, so that no worker has to load PyArrow."""
    found = threads.run(lambda path: _glance(path, keyed, header or 1), paths)
    return [
        _byte_ranges(path, own) if isinstance(own, tuple) else own or [path]
        for path, own in zip(paths, found, strict=True)
    ]
