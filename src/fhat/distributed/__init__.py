"""Tables larger than memory, on Dask. Each partition runs the same code as a table in memory does."""

import sys
from typing import Any


def is_dask(table: Any) -> bool:
    """Nothing can be a Dask DataFrame unless its maker has imported the module, which is slow and large."""
    return "dask.dataframe" in sys.modules and isinstance(table, sys.modules["dask.dataframe"].DataFrame)
