"""scikit-learn's X and y as fhat's rows and tables.

An array of ordinary numbers is used where it lies. Anything else goes through the reader, which knows text,
dates and gaps, and which names what is wrong.
"""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from fhat.design.schema import LARGEST
from fhat.errors import InputError, counted
from fhat.numerics.threads import serial_blas
from fhat.tables.frames import is_gap
from fhat.tables.options import Habits, ReadOptions
from fhat.tables.reading import read
from fhat.tables.table import Column, Kind, Table


def is_frame(inputs: Any) -> bool:
    return hasattr(inputs, "columns")


def _frame_names(frame: Any) -> list[str]:
    return [str(name) for name in np.asarray(getattr(frame, "column_names", frame.columns), object).tolist()]


def _holds_text(inputs: Any) -> bool:
    if isinstance(inputs, list | tuple):
        return any(isinstance(row, list | tuple) and str in map(type, row) for row in inputs[:100])
    return isinstance(inputs, np.ndarray) and inputs.dtype.kind in "OU" and any(map(_is_word, inputs.flat))


def _is_word(value: Any) -> bool:
    return isinstance(value, str)


def checked(estimator: Any, inputs: Any, reset: bool) -> Any:
    """X as a frame or a 2-D array, once scikit-learn has learned or checked its columns."""
    if is_frame(inputs):
        known = [] if reset else list(getattr(estimator, "feature_names_in_", ()))
        if not known or sorted(known) != sorted(_frame_names(inputs)):  # the reader matches them by name
            validate_data(estimator, inputs, reset=reset, skip_check_array=True)
        return inputs
    plain = type(inputs) is np.ndarray and inputs.dtype == np.float64 and inputs.ndim == 2 and inputs.size > 0
    if plain and not hasattr(estimator, "feature_names_in_"):
        if reset and len(inputs) > 1:
            estimator.n_features_in_ = inputs.shape[1]
        if not (reset and len(inputs) < 2) and inputs.shape[1] == estimator.n_features_in_:
            return inputs  # nothing is left to check, and the checks would cost as much as a small fit
    text = _holds_text(inputs)
    array = validate_data(
        estimator,
        np.array(inputs, object) if text else inputs,
        reset=reset,
        dtype=None if text else "numeric",
        ensure_all_finite=False,
        ensure_min_samples=2 if reset else 1,
    )
    return array if text else array.astype(np.float64, copy=False)


def plain_numbers(estimator: Any, inputs: Any) -> np.ndarray | None:
    """Checked X as (columns, rows), if it is all numbers in the training order, with no gap and none too large."""
    if is_frame(inputs):
        if not hasattr(inputs, "to_numpy") or _frame_names(inputs) != names_of(estimator) or not len(inputs):
            return None
        if not {str(own).lower() for own in set(inputs.dtypes)} <= {"float64", "int64"}:
            return None
        inputs = inputs.to_numpy().astype(np.float64, copy=False)
    if inputs.dtype != np.float64:
        return None
    flat = inputs.ravel("K")
    # One sum of squares finds any gap or huge value. Waking BLAS's threads for it can take milliseconds.
    with serial_blas() if flat.size > 10_000 else nullcontext():
        return inputs.T if np.vdot(flat, flat) < LARGEST**2 else None


def names_of(estimator: Any) -> list[str]:
    known = getattr(estimator, "feature_names_in_", None)
    return [f"x{place}" for place in range(estimator.n_features_in_)] if known is None else list(known)


def table_of(
    estimator: Any, inputs: Any, like: dict[str, Kind] | None = None, habits: Habits | None = None
) -> Table:
    """Checked X. Its columns go by name if both it and the training rows had names, and else by position."""
    names = names_of(estimator)
    if not is_frame(inputs):
        inputs = dict(zip(names, inputs.T, strict=True))
    elif sorted(_frame_names(inputs)) != sorted(names):
        import narwhals as nw

        series = nw.from_native(inputs, eager_only=True).iter_columns()
        inputs = {name: column.to_native() for name, column in zip(names, series, strict=True)}
    as_given = ReadOptions(not_missing="all")  # an estimator has no way to say what 999 means
    return replace(read(inputs, as_given, columns=names, like=like, habits=habits), source="X")


def target_of(target: Any, rows: int, classify: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """Numbers and None, or else each row's place among the sorted classes, and those classes."""
    if target is None:
        raise InputError("fit requires y to be passed, but the target y is None. Give a value for each row.")
    plain = getattr(target, "ndim", 0) == 1 and target.dtype in (np.float64, np.int64, np.bool_)
    target = np.asarray(target) if plain else column_or_1d(target, warn=True)
    if len(target) != rows:
        raise InputError(f"X has {rows:,} rows and y has {len(target):,}. Give a value for each row.")
    if target.dtype == object and (gaps := sum(map(is_gap, target.tolist()))):
        raise InputError(f"y has no value in {counted(gaps, 'row')}. Leave those rows out.")
    if not (plain and np.isfinite(target).all()):
        target = check_array(target, ensure_2d=False, dtype=None if classify else np.float64, input_name="y")
    if not classify:
        if np.abs(target * 1.0).max() > LARGEST:
            raise InputError(f"y goes beyond the limit of {LARGEST:g}. Give it in larger units.")
        return np.ascontiguousarray(target, np.float64), None
    if target.dtype.kind in "iub" and target.min() >= 0 and target.max() < 2**16:  # counting beats sorting
        whole = target.astype(np.intp, copy=False)
        occurs = np.bincount(whole) > 0
        classes, codes = np.flatnonzero(occurs).astype(target.dtype), (np.cumsum(occurs) - 1)[whole]
    else:
        check_classification_targets(target)
        classes, codes = np.unique(target, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f'y has one class, "{classes[0]}", so there is nothing to predict. Add other rows.')
    return codes.astype(np.int32), classes


def with_target(table: Table, column: Column) -> tuple[Table, str]:
    """The table with one more column, under a name that it does not have yet."""
    name = column.name
    while name in table.columns:
        name += "_"
    return replace(table, columns=table.columns | {name: replace(column, name=name)}), name
