"""Refuse points, queries and values of k that cannot be searched, with the cause and the remedy."""

from numbers import Integral
from typing import Any

import numpy as np

from fhat.errors import InputError
from fhat.numerics.neighbours.index import LARGEST


def as_matrix(values: Any, name: str) -> np.ndarray:
    if hasattr(values, "toarray"):
        raise InputError(f"The {name} are a sparse matrix. Pass {name}.toarray() instead.")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError
        array = np.require(array, np.float64, ["C", "ALIGNED"])
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"The {name} are not a table of real numbers. "
            "Give rows of equal length, with any text or dates coded as numbers and no gaps."
        ) from None
    if array.ndim != 2:
        raise InputError(
            f"The {name} have shape {array.shape}, but need two dimensions: rows, then columns. "
            "Use reshape(-1, 1) for a single column, or reshape(1, -1) for a single row."
        )
    if np.ma.is_masked(values):
        raise InputError(f"The {name} have masked values. Fill them in, or leave out their rows.")
    return array


def check_k(k: Any, rows: int) -> None:
    if rows == 0:
        raise InputError("There are no points to search. Give at least one row.")
    if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= int(k) <= rows:
        shown = f'"{k}"' if isinstance(k, str) else k
        raise InputError(
            f"k is {shown}, and there are {rows:,} points. Choose a whole number from 1 to {rows:,}."
        )


def checked_size(values: np.ndarray, name: str) -> float:
    """The root of the sum of squares, which shows in one pass whether any value can be unfit to search."""
    size = float(np.einsum("ij,ij->", values, values)) ** 0.5
    if not size <= LARGEST and len(unfit := np.argwhere(~(np.abs(values) <= LARGEST))):
        row, column = unfit[0]
        value = values[row, column]
        remedy = f"Rescale the data to within ±{LARGEST:g}" if np.isfinite(value) else "Replace it"
        raise InputError(
            f"{name}[{row}, {column}] is {value:g}, so its distances cannot be measured. "
            f"{remedy}, or leave out the row."
        )
    return size
