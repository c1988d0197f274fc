"""The cells of a table that is already in memory: a frame, a dict of columns, or rows.

Dicts and pandas frames do without Polars, which takes long to start and cannot work in a forked process.
"""

import datetime as dt
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.errors import InputError
from fhat.tables.columns.cells import Cells, Raw, Written, encoded, gathered, integers
from fhat.tables.columns.levels import coded
from fhat.tables.columns.spellings import HOURS
from fhat.tables.limits import BYTES_A_CELL, check_columns, check_memory, claim_polars
from fhat.tables.table import Backend, Column
from fhat.tables.wording import cited

if TYPE_CHECKING:
    import polars as pl

SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|rownames|row\.names|\.\.\.1|__index_level_\d+__")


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
    claim_polars()
    import polars as pl

    source = source.collect() if isinstance(source, pl.LazyFrame) else source
    if not (hasattr(source, "columns") and hasattr(source, "__arrow_c_stream__")):
        raise InputError(
            f"A table needs named columns, and this is of type {type(source).__name__}. Give a file's path, a "
            'pandas, Polars or Arrow table, or a dict such as {"x": [1, 2], "y": [3, 4]}.'
        )
    backend: Backend = "pyarrow" if _names(getattr(source, "column_names", ())) else "polars"
    return from_polars(pl.DataFrame(source), backend=backend)


def _names(given: Iterable[Any]) -> list[str]:
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in given]
    check_columns(len(names), "the table")
    if len(set(names)) < len(names):
        raise InputError(
            f"The table has two columns called {cited(Counter(names).most_common(1)[0][0])}. Rename one."
        )
    return names


def _cells(columns: dict[str, Raw], rows: int, source: str, backend: Backend) -> Cells:
    edges = dict.fromkeys([*columns][:2] + [*columns][-2:])
    labels = {name or "(index)": columns.pop(name) for name in edges if SAVED_INDEX.fullmatch(name)}
    return Cells(columns, rows, source, backend, labels=labels)


def _from_columns(source: Mapping[Any, Any], backend: Backend = "polars") -> Cells:
    """A single value beside longer columns stands in every row."""
    given = dict(zip(_names(source), source.values(), strict=True))
    lengths = {len(values): name for name, values in given.items() if _are_many(values)}
    if len(lengths) > 1:
        told = " and ".join(f"{cited(name)} has {rows:,} values" for rows, name in [*lengths.items()][:2])
        raise InputError(f"{told}. Make the columns equally long.")
    rows = next(iter(lengths), 1 if given else 0)
    columns = {
        name: _raw(name, values if _are_many(values) else [values] * rows) for name, values in given.items()
    }
    return _cells(columns, rows, "the table", backend)


def _are_many(values: Any) -> bool:
    return (
        hasattr(values, "__len__") and not isinstance(values, str | bytes) and getattr(values, "ndim", 1) > 0
    )


def _raw(name: str, values: Any) -> Raw:
    library = type(values).__module__.partition(".")[0]
    if getattr(values, "ndim", 1) != 1:
        raise InputError(f"{cited(name)} has the shape {values.shape}. Give one value for each row.")
    if library == "polars":
        return from_series(values.alias(name))
    if library == "pandas":
        return _from_pandas_array(name, getattr(values, "array", values))
    if type(values) is np.ndarray:
        return _from_array(name, values)
    values = values.values() if isinstance(values, Mapping) else values
    return _from_objects(name, values.to_pylist() if library == "pyarrow" else list(values))


def _from_array(name: str, values: np.ndarray) -> Raw:
    kind = values.dtype.kind
    if kind == "f":
        return Column(name, "number", values.astype(np.float64, copy=False))
    if kind == "M":
        return Column(
            name, "date", (values.astype("M8[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
        )
    if kind == "m":
        return Column(name, "number", values / np.timedelta64(1, "h"), unit=HOURS)
    if kind == "b":
        return _booleans(name, values.astype(np.int8))
    return integers(name, values) if kind in "iu" else _from_objects(name, values.tolist())


def _booleans(name: str, codes: np.ndarray) -> Column:
    return coded(name, ("False", "True"), codes, "boolean")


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
    kinds = set(map(type, values)) - {type(None)}

    def all_are(*wanted: type) -> bool:
        return bool(kinds) and all(issubclass(kind, wanted) for kind in kinds)

    if all_are(bool, np.bool_):
        return _booleans(name, np.array([-1 if value is None else int(value) for value in values]))
    if all_are(np.timedelta64, dt.timedelta):
        return _from_array(name, np.array(values, "m8[us]"))
    if all_are(np.datetime64, dt.date):
        return _from_array(name, np.array(list(map(_in_utc, values)), "M8[ms]"))
    try:
        if all_are(Integral):
            gaps = np.array([value is None for value in values])
            return integers(name, np.array([int(value or 0) for value in values], object), gaps)
        known = np.array([float(value) if isinstance(value, Real | Decimal) else np.nan for value in values])
    except OverflowError:
        raise InputError(f"{cited(name)} holds a number above 1e308. Change its unit.") from None
    if not kinds or all_are(Real, Decimal):
        return Column(name, "number", known)
    written = gathered(
        [None if value is None or isinstance(value, Real | Decimal) else str(value) for value in values]
    )
    return written if np.isnan(known).all() else Written(written.words, written.codes, known)


def _in_utc(moment: Any) -> Any:
    return moment.astimezone(dt.UTC).replace(tzinfo=None) if getattr(moment, "tzinfo", None) else moment


def _from_pandas(frame: Any, needed: Callable[[list[str]], list[str]]) -> Cells:
    names = _names(frame.columns.tolist())
    kept = set(needed(names))
    # Asking pandas for thousands of columns one by one is slow.
    plain = [at for at, dtype in enumerate(frame.dtypes) if dtype == np.float64 and names[at] in kept]
    block = dict(zip(plain, frame.iloc[:, plain].to_numpy().T, strict=True)) if len(plain) > 50 else {}
    columns = {
        name: _raw(name, block[at] if at in block else frame[frame.columns[at]])
        for at, name in enumerate(names)
        if name in kept
    }
    cells = _cells(columns, len(frame), "the table", "pandas")
    if frame.index.nlevels == 1 and frame.index.dtype.kind not in "iu":
        name = str(frame.index.name or "(index)")
        cells.labels.setdefault(name, _from_pandas_array(name, frame.index.array))
    return cells


def _from_pandas_array(name: str, array: Any) -> Raw:
    import pandas as pd

    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels, truths = list(map(str, array.categories)), array.categories.dtype.kind == "b"
        return coded(name, levels, array.codes, "boolean" if truths else "text", None if truths else levels)
    if isinstance(dtype, pd.StringDtype):
        codes, words = array.factorize()
        return Written(words.tolist(), codes)
    if isinstance(dtype, pd.PeriodDtype | pd.DatetimeTZDtype):
        array = array.to_timestamp() if isinstance(dtype, pd.PeriodDtype) else array.tz_convert(None)
    elif dtype.kind in "iu":
        return integers(name, array.to_numpy(dtype.numpy_dtype, na_value=0), np.asarray(array.isna()))
    elif dtype.kind == "f":
        array = array.to_numpy(np.float64, na_value=np.nan)
    return _from_array(name, np.asarray(array))


def from_polars(frame: "pl.DataFrame", source: str = "the table", backend: Backend = "polars") -> Cells:
    check_columns(frame.width, source)
    return _cells({series.name: from_series(series) for series in frame}, frame.height, source, backend)


def from_series(series: "pl.Series") -> Raw:
    import polars as pl

    name, dtype = series.name, series.dtype
    if dtype.is_float() or dtype.is_decimal() or dtype == pl.Null:
        series = series if dtype == pl.Float64 else series.cast(pl.Float64)
        gappy = len(series) > 10_000 and series.has_nulls()  # to_numpy takes twice as long over gaps
        return Column(name, "number", (series.rechunk().fill_null(np.nan) if gappy else series).to_numpy())
    if dtype == pl.String:
        return series
    if dtype.is_integer() and dtype.base_type().__name__ not in ("Int128", "UInt128"):
        gaps = series.is_null().to_numpy() if series.has_nulls() else None
        return integers(name, (series if gaps is None else series.fill_null(0)).to_numpy(), gaps)
    if dtype == pl.Boolean:
        return _booleans(name, series.cast(pl.Int8).fill_null(-1).to_numpy())
    if dtype in (pl.Categorical, pl.Enum):  # only an Enum has an order
        written, order = (
            encoded(series.cast(pl.String)),
            dtype.categories if isinstance(dtype, pl.Enum) else (),
        )
        return coded(name, written.words, written.codes, declared=order)
    if dtype in (pl.Date, pl.Datetime, pl.Duration):
        return _from_array(name, series.to_numpy())
    return _from_objects(name, series.to_list())
