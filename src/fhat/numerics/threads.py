"""One thread pool for all of fhat. Kernels are serial and release the GIL; this runs them side by side."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np  # noqa: F401  (loads BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

from fhat.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

LONGEST_WAIT = 0.1
"""Seconds. Ctrl-C does not end a wait that has no limit, on Windows or once Polars has set its own handler."""


class _Here(threading.local):
    abandoned: threading.Event | None = None
    """On a thread that runs its work in place, what says that the caller has gone."""


_here = _Here()


class _Abandoned(BaseException):
    """Unwinds a worker whose caller has gone, after Ctrl-C or another item's failure."""


def count() -> int:
    """FHAT_THREADS, or else the cores that this process may use."""
    if asked := os.environ.get("FHAT_THREADS"):
        if not asked.isdecimal() or int(asked) < 1:
            raise InputError(f'FHAT_THREADS is "{asked}". Set it to a whole number from 1 up, or unset it.')
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix="fhat")


class _Blas:
    """The limit on BLAS is process-wide, so the first caller in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.before: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self.lock:
            if self.users == 0:
                self.before = [(library, library.get_num_threads()) for library in _libraries()]
                for library, _ in self.before:
                    library.set_num_threads(1)
            self.users += 1

    def __exit__(self, *failure: object) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                for library, threads in self.before:
                    library.set_num_threads(threads)


_blas = _Blas()


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _after_fork() -> None:
    _pool.cache_clear()
    _blas.lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def serial_blas() -> AbstractContextManager[None]:
    """Hold BLAS to one thread: its own threads would fight the pool's, and would change the rounding."""
    return _blas


@contextmanager
def in_place() -> Iterator[None]:
    """Keep all work on the calling thread, where something else already runs several callers at once."""
    before = _here.abandoned
    _here.abandoned = before or threading.Event()
    try:
        with serial_blas():
            yield
    finally:
        _here.abandoned = before


def _awaited(future: Future[Result]) -> Result:
    while not future.done():
        with suppress(TimeoutError):
            future.exception(LONGEST_WAIT)
    return future.result()


def each(
    function: Callable[[Item], Result], items: Iterable[Item], parallel: bool = True
) -> Iterator[Result]:
    """`function` of each item, in order, computed on the pool a few items ahead.

    A call from inside the pool runs in place. Ctrl-C takes effect between items at any depth, so an item
    should take well under a second.
    """
    items, abandoned = list(items), _here.abandoned
    if abandoned is not None or not parallel or len(items) < 2 or (workers := count()) == 1:
        for item in items:
            if abandoned is not None and abandoned.is_set():
                raise _Abandoned
            yield function(item)
        return

    stop = threading.Event()

    def work(item: Item) -> Result:
        if stop.is_set():
            raise _Abandoned
        _here.abandoned = stop
        return function(item)

    ahead = 4 * workers
    with serial_blas():
        try:
            waiting = [_pool(workers).submit(work, item) for item in items[:ahead]]
            for item in items[ahead:]:
                waiting.append(_pool(workers).submit(work, item))
                yield _awaited(waiting.pop(0))
            while waiting:
                yield _awaited(waiting.pop(0))
        finally:
            stop.set()


def run(function: Callable[[Item], Result], items: Iterable[Item], parallel: bool = True) -> list[Result]:
    return list(each(function, items, parallel))


def spans(total: int, size: int) -> list[slice]:
    """Cut range(total) into near-equal slices of at most `size`, whatever the number of threads."""
    pieces = -(-total // max(size, 1))
    return [slice(total * piece // pieces, total * (piece + 1) // pieces) for piece in range(pieces)]
