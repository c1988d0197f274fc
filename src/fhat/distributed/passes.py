"""One pass over a table: a function of each partition, and the results merged with +.

The merges form a tree that depends only on the number of partitions, so a result does not depend on which
worker did what, or on a worker's death. Each pass is logged to "fhat.distributed" at the DEBUG level.
"""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dask

from fhat.errors import InputError
from fhat.numerics import threads
from fhat.validation.comparison import silent
from fhat.validation.curves import Progress

FAN = 4
"""How many results one task merges."""

_log = logging.getLogger("fhat.distributed")


@dataclass(frozen=True, eq=False)
class Several:
    """Results side by side, each merging with its own kind. None stands for no rows."""

    results: Sequence[Any]

    def __add__(self, other: "Several") -> "Several":
        return Several([merged(*pair) for pair in zip(self.results, other.results, strict=True)])


def merged(*results: Any) -> Any:
    """The first refusal, if there is one, so that the message is the same on every run."""
    total = None
    for result in results:
        if isinstance(result, InputError):
            return result
        if result is not None:
            total = result if total is None else total + result
    return total


def work(job: bytes, partition: Any) -> Any:
    """A refusal travels as a value: raised here, it would be logged by the worker as a crash."""
    try:
        with threads.in_place():
            return partition if isinstance(partition, InputError) else pickle.loads(job)(partition)
    except InputError as refusal:
        return InputError(refusal.note)


def tasks(function: Callable[[Any], Any], partitions: Sequence[Any]) -> list[Any]:
    """The function goes into the graph once and as bytes, which Dask neither searches nor copies."""
    job = dask.delayed(pickle.dumps(function, pickle.HIGHEST_PROTOCOL))
    return [dask.delayed(work)(job, partition) for partition in partitions]


@contextmanager
def submitting() -> Iterator[None]:
    """Dask advises scattering a large graph's data, but scattered data dies with its worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def computed(delayed: Sequence[Any]) -> list[Any]:
    with submitting():
        results = list(dask.compute(*delayed))
    for result in results:
        if isinstance(result, InputError):
            raise result
    return results


@dataclass
class Passes:
    progress: Progress = silent
    count: int = 0

    def over(self, partitions: Sequence[Any], function: Callable[[Any], Any]) -> Any:
        self.count += 1
        self.progress(f"Pass {self.count} over the table", 0, 0)
        level = tasks(function, partitions)
        while len(level) > 1:
            level = [dask.delayed(merged)(*level[span]) for span in threads.spans(len(level), FAN)]
        (result,) = computed(level)
        if _log.isEnabledFor(logging.DEBUG):
            sent, back = (len(pickle.dumps(value, pickle.HIGHEST_PROTOCOL)) for value in (function, result))
            _log.debug("Pass %d sent %d bytes to each worker, and %d came back.", self.count, sent, back)
        return result
