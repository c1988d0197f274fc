"""Columns as rows that JSON can hold, for a chart or for `to_dict`."""

import math
from typing import Any

import numpy as np

Records = list[dict[str, Any]]


def records(**columns: Any) -> Records:
    """One string stands for a whole column. A NaN or an infinity becomes null."""
    size = len(next(iter(columns.values()), ()))
    lists = [
        [own] * size if isinstance(own, str) else own.tolist() if isinstance(own, np.ndarray) else own
        for own in columns.values()
    ]
    return [dict(zip(columns, map(_finite, row), strict=True)) for row in zip(*lists, strict=True)]


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
