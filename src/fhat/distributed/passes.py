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
from functools import partial, reduce
from typing import Any

import dask
import numpy as np

from fhat.distributed import clients
from fhat.errors import InputError
from fhat.numerics import threads
from fhat.validation.curves import Progress, silent

FAN = 4
"""How many results one task merges."""
LAST = 8
"""So few results go straight to the client, since each round of merges waits on the scheduler."""
SHARED_BYTES = 50_000
"""A larger function is sent to each worker once, and not with each task."""

Bundle = Sequence[Any]
"""The partitions that one task works through, or Dask's stand-in for them once they are kept on a worker."""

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


def bundled(partitions: Sequence[Any], small: bool = True) -> list[Bundle]:
    """A task costs the scheduler about as much as a partition costs a worker. So where the partitions are `small`,
    and enough to keep every worker busy, one task takes those whose results would be merged first anyway."""
    several = small and len(partitions) > max(LAST, 2 * FAN * clients.slots())
    return [partitions[span] for span in threads.spans(len(partitions), FAN if several else 1)]


def _scratch_space() -> np.ndarray:
    """While the result is held, 30 MB below it in the heap stay free, and temporary arrays reuse them.

    Dask starts its workers with a setting under which glibc otherwise maps fresh pages for every array over
    128 kB, which triples the time of a sum. The space is never written here, so elsewhere it costs nothing.
    """
    blocks = [np.empty(100_000, np.uint8) for _ in range(300)]
    return blocks[-1]


def work(job: bytes, bundle: Bundle | InputError) -> Any:
    """A refusal travels as a value: raised here, it would be logged by the worker as a crash."""
    if isinstance(bundle, InputError):
        return bundle
    function, _held = pickle.loads(job), _scratch_space()
    try:
        with threads.in_place():
            return reduce(merged, map(function, bundle))
    except InputError as refusal:
        return InputError(refusal.note)


def tasks(function: Callable[[Any], Any], bundles: Sequence[Bundle]) -> list[Any]:
    """The function goes into the graph as bytes, which Dask neither searches nor copies."""
    job = pickle.dumps(function, pickle.HIGHEST_PROTOCOL)
    sent = dask.delayed(job) if len(job) > SHARED_BYTES else job
    return [dask.delayed(work)(sent, bundle) for bundle in bundles]


def listed(function: Callable[[Any], Any], partition: Any) -> list[Any]:
    """Merging with + keeps such results side by side, in order."""
    return [function(partition)]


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


def each(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """`function` of each item, worked out on the cluster."""
    return merged([], *computed(tasks(partial(listed, function), bundled(items))))


@dataclass
class Passes:
    progress: Progress = silent
    count: int = 0

    def over(self, bundles: Sequence[Bundle], function: Callable[[Any], Any]) -> Any:
        self.count += 1
        self.progress(f"Pass {self.count} over the table", 0, 0)
        level = tasks(function, bundles)
        while len(level) > LAST:
            level = [dask.delayed(merged)(*level[span]) for span in threads.spans(len(level), FAN)]
        result = merged(*computed(level))
        if _log.isEnabledFor(logging.DEBUG):
            sent, back = (len(pickle.dumps(value, pickle.HIGHEST_PROTOCOL)) for value in (function, result))
            _log.debug("Pass %d sent %d bytes to each worker, and %d came back.", self.count, sent, back)
        return result
