"""Polars' threads do not survive a fork, so a child that used them would wait for ever."""

import os
from functools import cache

from fhat.errors import InputError

_first_user = cache(os.getpid)


def claim_polars() -> None:
    """Call this before work that needs Polars' threads."""
    if _first_user() != os.getpid():
        raise InputError(
            "This process was forked from one that had already read a table, and would hang on this one. "
            'Start it by spawn instead, as with multiprocessing.get_context("spawn").'
        )
