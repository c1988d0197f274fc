"""Predictions for a table of any length, made on a cluster and handed back in the table's order."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from fhat.distributed import clients
from fhat.distributed.passes import computed, tasks
from fhat.distributed.reading.partitions import Piece, Reading
from fhat.distributed.reading.sources import source_of
from fhat.tables.table import Table

Answer = TypeVar("Answer")


def _answer(function: Callable[[Table], Answer], reading: Reading, piece: Piece) -> Answer:
    return function(reading(piece))


def each_partition(
    function: Callable[[Table], Answer], table: Any, reading: Reading, scheduler: Any = None
) -> Iterator[Answer]:
    """Only a few partitions are ahead of the caller at any time, so memory does not grow."""
    with clients.connected(scheduler):
        pieces, ahead = source_of(table, reading.options, reading.like).pieces, 4 * clients.slots()
        waiting = tasks(partial(_answer, function, reading), [[piece] for piece in pieces])
        for start in range(0, len(waiting), ahead):
            yield from computed(waiting[start : start + ahead])
