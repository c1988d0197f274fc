"""Columns of results in which NaN stands for a value that is withheld or does not exist."""

import math
from typing import Any

import numpy as np

Records = list[dict[str, Any]]


def records(**columns: Any) -> Records:
    """Columns of equal length as rows that JSON can hold: a NaN or an infinity becomes null."""
    lists = [values.tolist() if isinstance(values, np.ndarray) else values for values in columns.values()]
    return [dict(zip(columns, map(_finite, row), strict=True)) for row in zip(*lists, strict=True)]


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
