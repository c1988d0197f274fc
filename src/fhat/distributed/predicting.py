"""Predictions for a table of any length, made on a cluster and handed back in the table's order."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from fhat.distributed import clients
from fhat.distributed.passes import computed, tasks
from fhat.distributed.reading.partitions import Piece, Reading
from fhat.distributed.reading.sources import source_of
from fhat.models.protocol.fitted import Answers, Fitted
from fhat.tables.options import ReadOptions


def _answer(fitted: Fitted, reading: Reading, piece: Piece) -> Answers:
    return fitted.answer(reading(piece))


def answers(fitted: Fitted, table: Any, options: ReadOptions, scheduler: Any) -> Iterator[Answers]:
    """For each partition. Only a few are ahead of the caller at any time, so memory does not grow."""
    with clients.connected(scheduler):
        kinds, ahead = fitted.schema.kinds, 4 * clients.slots()
        job = partial(_answer, fitted, Reading(options, habits=fitted.habits, like=kinds))
        waiting = tasks(job, source_of(table, options, kinds).pieces)
        for start in range(0, len(waiting), ahead):
            yield from computed(waiting[start : start + ahead])
