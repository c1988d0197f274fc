"""What cannot be read. Each limit is checked before the work that it guards."""

import os
from functools import cache
from importlib import import_module
from typing import Any

from fhat.errors import InputError, Keyword, Note, Remedy

MOST_COLUMNS = 100_000
MOST_UNPACKED_BYTES = 2_000_000_000
"""Of a workbook. A sheet of a million rows and 30 columns unpacks to about half of this."""
MOST_SHEET_CELLS = 100_000_000
BYTES_A_CELL = 20
"""A value is held twice while it is read, and text takes more than a number."""
_DASK = ' To read a CSV or Parquet file in pieces, run pip install ".[dask]" in a clone of fhat, and add '
_IN_PIECES = Note("Use fewer of its rows or columns.", Remedy(_DASK, Keyword("scheduler", "local"), "."))
_first_user, _imported = cache(os.getpid), cache(import_module)


def check_columns(count: int, source: str) -> None:
    if count > MOST_COLUMNS:
        cause = f"There are {count:,} columns in {source}, and the limit is {MOST_COLUMNS:,}."
        raise InputError(cause, " Keep fewer, or turn the table round if its cases run across.")


def check_memory(needed: float, source: str, remedy: str = _IN_PIECES) -> None:
    if needed < 100e6:
        return
    import psutil

    if needed > (free := psutil.virtual_memory().available):
        cause = f"Working on {source} needs about {needed / 1e9:,.1f} GB of memory"
        raise InputError(f"{cause}, and {free / 1e9:,.1f} GB is free. ", remedy)


def polars() -> Any:
    """Polars, for code that can often do without it, since it takes long to start.

    Its threads do not survive a fork, so a child would wait for ever.
    """
    if _first_user() != os.getpid():
        cause = "This process was forked from one that had already read a table, and would hang on this one."
        raise InputError(cause, ' Start it by spawn instead, as with multiprocessing.get_context("spawn").')
    return _imported("polars")
