"""Columns of results in which NaN stands for a value that is withheld or does not exist."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fhat.tables.frames import frame
from fhat.tables.table import Backend

Records = list[dict[str, Any]]


def frame_of(columns: Mapping[str, Any], backend: Backend) -> Any:
    """With each kind of frame's own mark for a gap."""
    if backend == "pyarrow":
        import pyarrow as pa

        columns = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
    made = frame(columns, backend)
    return made.fill_nan(None) if backend == "polars" else made


def records(**columns: Any) -> Records:
    """Columns of equal length as rows that JSON can hold: a NaN or an infinity becomes null."""
    lists = [values.tolist() if isinstance(values, np.ndarray) else values for values in columns.values()]
    return [dict(zip(columns, map(_finite, row), strict=True)) for row in zip(*lists, strict=True)]


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
