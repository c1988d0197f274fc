"""Tables in memory: the cells of a frame, a dict of columns or rows, and results as the user's kind of frame.

Dicts and pandas frames do without Polars, which takes long to start and cannot work in a forked process.
"""

import datetime as dt
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from importlib import import_module
from itertools import pairwise
from numbers import Integral, Real
from types import NoneType
from typing import Any

import numpy as np

from fhat.errors import InputError
from fhat.tables.columns.cells import EXACT_INTEGERS, Cells, Raw, Written, encoded, gathered
from fhat.tables.columns.levels import coded
from fhat.tables.columns.spellings import HOURS
from fhat.tables.limits import BYTES_A_CELL, check_columns, check_memory, polars
from fhat.tables.table import Backend, Column, cited

SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|rownames|row\.names|\.\.\.1|__index_level_\d+__")
_NUMERIC = (Real, Decimal, np.bool_)


def cells_of(source: Any, needed: Callable[[list[str]], list[str]] = list) -> Cells:
    """`needed` picks from the names. Other columns may be left out."""
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        source = {name: [row.get(name) for row in source] for name in names}
    if isinstance(source, Mapping):
        return _from_columns(source)
    if (dask := sys.modules.get("dask.dataframe")) and isinstance(source, dask.DataFrame):
        remedy = "Pass fewer of its rows or columns, or predict for its files with the command fhat predict."
        check_memory(BYTES_A_CELL * len(source) * len(source.columns), "the Dask DataFrame", remedy)
        source = source.compute()
    if pandas := sys.modules.get("pandas"):
        if isinstance(source, pandas.DataFrame):
            return _from_pandas(source, needed)
        if isinstance(source, pandas.Series) and source.index.inferred_type == "string":  # frame.iloc[3]
            return _from_columns(source.to_dict(), "pandas")
    pl = polars()
    source = source.collect() if isinstance(source, pl.LazyFrame) else source
    if not (hasattr(source, "columns") and hasattr(source, "__arrow_c_stream__")):
        cause = f"A table needs named columns, and this is of type {type(source).__name__}."
        remedy = " Give a file's path, a pandas, Polars or Arrow table, or a dict such as "
        raise InputError(cause, remedy, '{"x": [1, 2], "y": [3, 4]}.')
    backend: Backend = "pyarrow" if _names(getattr(source, "column_names", ())) else "polars"
    return from_polars(pl.DataFrame(source), backend=backend)


def _names(given: Iterable[Any]) -> list[str]:
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in given]
    check_columns(len(names), "the table")
    if twice := [name for name, following in pairwise(sorted(names)) if name == following]:
        raise InputError(f"The table has two columns called {cited(twice[0])}. Rename one.")
    return names


def _cells(columns: dict[str, Raw], rows: int, source: str, backend: Backend) -> Cells:
    edges = dict.fromkeys([*columns][:2] + [*columns][-2:])
    labels = {name or "(index)": columns.pop(name) for name in edges if SAVED_INDEX.fullmatch(name)}
    return Cells(columns, rows, source, backend, labels=labels)


def _from_columns(source: Mapping[Any, Any], backend: Backend = "polars") -> Cells:
    """A single value beside longer columns stands in every row."""
    given = dict(zip(_names(source), source.values(), strict=True))
    sized = {name: own for name, own in given.items() if getattr(own, "ndim", hasattr(own, "__len__")) > 0}
    many = {name: values for name, values in sized.items() if not isinstance(values, str | bytes)}
    lengths = {len(values): name for name, values in many.items()}
    if len(lengths) > 1:
        told = " and ".join(f"{cited(name)} has {rows:,} values" for rows, name in [*lengths.items()][:2])
        raise InputError(f"{told}. Make the columns equally long.")
    rows = next(iter(lengths), 1 if given else 0)
    columns = {name: _raw(name, many[name] if name in many else [given[name]] * rows) for name in given}
    return _cells(columns, rows, "the table", backend)


def _raw(name: str, values: Any) -> Raw:
    library = type(values).__module__.partition(".")[0]
    if getattr(values, "ndim", 1) != 1:
        raise InputError(f"{cited(name)} has the shape {values.shape}. Give one value for each row.")
    if library == "polars":
        return from_series(values.alias(name))
    if library == "pandas":
        return _from_pandas_array(name, getattr(values, "array", values))
    if type(values) is not np.ndarray or values.dtype.kind not in "fiubMm":
        values = values.values() if isinstance(values, Mapping) else values
        return _from_objects(name, values.to_pylist() if library == "pyarrow" else list(values))
    if values.dtype.kind == "M":
        since = values.astype("M8[ms]") - np.datetime64(0, "ms")
        return Column(name, "date", since / np.timedelta64(1, "D"))
    if values.dtype.kind == "m":
        return Column(name, "number", values / np.timedelta64(1, "h"), unit=HOURS)
    return _numeric(name, values.astype(np.float64, copy=False), values.dtype.kind, values)


def _numeric(name: str, floats: np.ndarray, kind: str, exact: Any) -> Column:
    """`kind` is NumPy's letter. Integers that a float would confuse become text, if they are given as `exact`."""
    if kind == "b":
        return coded(name, ("False", "True"), np.nan_to_num(floats, nan=-1).astype(np.int32), "boolean")
    if kind != "f" and exact is not None and (np.abs(floats) >= EXACT_INTEGERS).any():
        written = gathered([None if is_gap(value) else str(value) for value in exact])
        if len(written.words) > len(np.unique(floats[written.codes >= 0])):
            return coded(name, written.words, written.codes)
    return Column(name, "number", floats, whole=kind != "f")


def is_gap(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, float | Decimal | np.generic) and value != value


def _from_objects(name: str, values: list[Any]) -> Raw:
    kinds = set(map(type, values))
    if kinds == {float} or (kinds == {int} and max(map(abs, values)) < 1e15):
        return Column(name, "number", np.array(values, np.float64), whole=int in kinds)
    if kinds == {str}:
        return gathered(values)
    values = [None if is_gap(value) else value for value in values]
    kinds = set(map(type, values)) - {NoneType}

    def all_are(*wanted: type) -> bool:
        return bool(kinds) and all(issubclass(kind, wanted) for kind in kinds)

    if all_are(np.timedelta64, dt.timedelta):
        return _raw(name, np.array(values, "m8[us]"))
    if all_are(np.datetime64, dt.date):
        utc = [
            at.astimezone(dt.UTC).replace(tzinfo=None) if getattr(at, "tzinfo", None) else at for at in values
        ]
        return _raw(name, np.array(utc, "M8[ms]"))
    try:
        known = np.array([value if isinstance(value, _NUMERIC) else None for value in values], np.float64)
    except OverflowError:
        raise InputError(f"{cited(name)} holds a number above 1e308. Change its unit.") from None
    if not kinds or all_are(*_NUMERIC):
        kind = "b" if all_are(bool, np.bool_) else "i" if all_are(Integral) else "f"
        return _numeric(name, known, kind, values)
    written = gathered([None if isinstance(value, (*_NUMERIC, NoneType)) else str(value) for value in values])
    return written if np.isnan(known).all() else Written(written.words, written.codes, known)


def _from_pandas(frame: Any, needed: Callable[[list[str]], list[str]]) -> Cells:
    names = _names(given := frame.columns.tolist())
    kept, few = set(needed(names)), min(12 + len(frame) // 1000, 50)  # pandas is slow to give more one by one
    used = [at for at, name in enumerate(names) if name in kept]
    dtypes = frame.dtypes.values if len(used) > few else None
    plain = [at for at in used if dtypes is not None and dtypes[at] == np.float64]
    block = dict(zip(plain, frame.take(plain, axis=1).to_numpy().T, strict=True)) if len(plain) > few else {}
    columns = {names[at]: _raw(names[at], block[at] if at in block else frame[given[at]]) for at in used}
    cells = _cells(columns, len(frame), "the table", "pandas")
    if frame.index.nlevels == 1 and frame.index.dtype.kind not in "iu":
        cells.labels.setdefault(name := str(frame.index.name or "(index)"), _raw(name, frame.index))
    return cells


def _from_pandas_array(name: str, array: Any) -> Raw:
    pd, dtype = sys.modules["pandas"], array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels, held = list(map(str, array.categories)), array.categories.dtype.kind
        if held == "b":
            return coded(name, levels, array.codes, "boolean")
        return replace(coded(name, levels, array.codes, "text", levels), whole=held in "iu")
    if isinstance(dtype, pd.StringDtype):
        codes, words = array.factorize()
        return Written(words.tolist(), codes)
    if dtype.kind in "fiub":
        return _numeric(name, array.to_numpy(np.float64), dtype.kind, array)
    array = array.to_timestamp() if isinstance(dtype, pd.PeriodDtype) else array
    return _raw(name, np.asarray(array.tz_convert(None) if isinstance(dtype, pd.DatetimeTZDtype) else array))


def from_polars(frame: Any, source: str = "the table", backend: Backend = "polars") -> Cells:
    check_columns(frame.width, source)
    wide, columns = frame.width > 50 + len(frame), dict[str, Raw]()  # its floats are taken at once
    plain = [at for at, own in enumerate(frame.dtypes) if wide and own.is_float()]
    floats = frame if len(plain) in (0, frame.width) else frame[:, plain]
    block = dict(zip(floats.columns, np.asarray(floats.to_numpy(), float).T, strict=True)) if plain else {}
    for name in frame.columns:
        columns[name] = Column(name, "number", block[name]) if name in block else from_series(frame[name])
    return _cells(columns, frame.height, source, backend)


def from_series(series: Any) -> Raw:
    pl, name, dtype = polars(), series.name, series.dtype
    if isinstance(dtype, pl.String):
        return series
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        plain = series if isinstance(dtype, (pl.Float64, pl.Int32)) else series.cast(pl.Float64)
        if len(plain) > 10_000 and plain.has_nulls():  # to_numpy takes twice as long over gaps
            plain = plain.fill_null(np.nan)
        chunks = map(pl.Series.to_numpy, plain.get_chunks()) if plain.n_chunks() > 1 else None
        floats = np.concatenate([*chunks], dtype=float) if chunks else np.asarray(plain.to_numpy(), float)
        kind = "i" if dtype.is_integer() else "b" if isinstance(dtype, pl.Boolean) else "f"
        return _numeric(name, floats, kind, None if isinstance(dtype, pl.Int32) else series)
    if dtype in (pl.Categorical, pl.Enum):
        written = encoded(series.cast(pl.String))
        order = dtype.categories if isinstance(dtype, pl.Enum) else ()
        return coded(name, written.words, written.codes, declared=order)
    return _raw(name, series.to_numpy() if dtype in (pl.Date, pl.Datetime, pl.Duration) else series.to_list())


def frame(columns: Mapping[str, Any], backend: Backend = "polars", gaps: bool = False) -> Any:
    """Each column is an array or a list, in which None is a gap and whole numbers may mix with others.

    With `gaps`, each NaN becomes that kind of frame's own mark for one.
    """
    if backend == "pandas":
        return import_module("pandas").DataFrame(dict(columns))
    if backend == "pyarrow":
        pa = import_module("pyarrow")
        return pa.table({name: pa.array(values, from_pandas=gaps) for name, values in columns.items()})
    objects = {name: own.tolist() for name, own in columns.items() if getattr(own, "dtype", None) == "O"}
    made = polars().DataFrame({**columns, **objects}, strict=False)
    return made.fill_nan(None) if gaps else made


def unused_name(wanted: str, taken: Collection[str]) -> str:
    """For a column of fhat's own, in a frame whose other columns the user has named."""
    return unused_name(f"{wanted}_", taken) if wanted in taken else wanted
