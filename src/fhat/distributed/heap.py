"""Keep a worker's scratch memory from chunk to chunk.

Dask starts its workers with MALLOC_TRIM_THRESHOLD_ set. glibc then hands every array over 128 kB back to the
system as soon as it is freed, and a pass spends more time on page faults than on arithmetic.
"""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_TRIM, _MMAP = -1, -3  # mallopt's M_TRIM_THRESHOLD and M_MMAP_THRESHOLD
_WHILE_WORKING = {_TRIM: 1 << 24, _MMAP: 1 << 23}

_lock = threading.Lock()
_working: set[int] = set()


@cache
def _usual() -> dict[int, int]:
    """The thresholds that the process started with. Empty where they look after themselves."""
    trim = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    mmap = os.environ.get("MALLOC_MMAP_THRESHOLD_", "131072")
    if not (trim.isdecimal() and mmap.isdecimal()) or platform.libc_ver()[0] != "glibc":
        return {}
    return {_TRIM: int(trim), _MMAP: int(mmap)}


def _set(thresholds: dict[int, int]) -> None:
    for option in _usual():
        ctypes.CDLL(None).mallopt(option, thresholds[option])


@contextmanager
def kept() -> Iterator[None]:
    """The thresholds are the whole process's, so the last task out puts them back."""
    with _lock:
        _working.add(threading.get_ident())
        _set(_WHILE_WORKING)
    try:
        yield
    finally:
        with _lock:
            _working.discard(threading.get_ident())
            if not _working:
                _set(_usual())
