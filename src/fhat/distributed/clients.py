"""Which Dask scheduler does the work, and how much its workers can hold."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psutil

from fhat.errors import InputError, cannot_be
from fhat.numerics import threads

try:
    from distributed import Client, LocalCluster
except ImportError as error:
    raise InputError(
        'Working on a cluster needs Dask, which is not installed. Run pip install ".[dask]" in a clone of fhat.'
    ) from error

PATIENCE = 10
"""Seconds to wait for a scheduler to answer."""
WORKING_BYTES = 300e6
"""What a worker needs for its libraries and for the partition in hand."""


def _local() -> LocalCluster:
    """Threads of this process. The kernels release the GIL, and a script needs no `if __name__` guard."""
    return LocalCluster(
        n_workers=1,
        threads_per_worker=threads.count(),
        processes=False,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address=None,
        memory_limit=psutil.Process().memory_info().rss + psutil.virtual_memory().available,
        silence_logs=logging.ERROR,
    )


def _joined(address: str) -> Client:
    try:
        return Client(address, timeout=PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(
            f'No Dask scheduler answered at "{address}". Give the address that `dask scheduler` printed, such '
            'as tcp://127.0.0.1:8786, or "local" to work on this machine.'
        ) from error


@contextmanager
def connected(scheduler: Any) -> Iterator[None]:
    """`scheduler` is "local", an address, a Client, or None for whatever Dask would use."""
    with ExitStack() as stack:
        if isinstance(scheduler, Client):
            stack.enter_context(scheduler.as_current())
        elif scheduler == "local":
            stack.enter_context(Client(stack.enter_context(_local())))
        elif isinstance(scheduler, str) and ":" in scheduler:
            stack.enter_context(_joined(scheduler))
        elif scheduler is not None:
            raise cannot_be(
                "scheduler", scheduler, 'Use "local", or an address such as tcp://127.0.0.1:8786.'
            )
        yield


def address(scheduler: Any) -> str | None:
    """The `scheduler` that reaches the same place from another process."""
    return scheduler.scheduler.address if isinstance(scheduler, Client) else scheduler


def active() -> Client | None:
    with suppress(ValueError):
        return Client.current()
    return None


def slots() -> int:
    """How many partitions can be worked on at once."""
    client = active()
    return threads.count() if client is None else max(sum(client.nthreads().values()), 1)


def room() -> float:
    """Bytes of rows that the workers can keep between passes, well short of where Dask starts to spill."""
    if (client := active()) is None:
        return psutil.virtual_memory().available / 4
    limits = [worker["memory_limit"] or 0 for worker in client.scheduler_info()["workers"].values()]
    return max(min(limits, default=0) / 2 - WORKING_BYTES, 0) * len(client.nthreads())
