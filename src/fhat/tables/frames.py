"""Results as the kind of frame that the user works with."""

from collections.abc import Collection, Mapping
from typing import Any

from fhat.tables.limits import polars
from fhat.tables.table import Backend


def frame(columns: Mapping[str, Any], backend: Backend = "polars") -> Any:
    """Each column is an array or a list, in which None is a gap and whole numbers may mix with others."""
    if backend == "pandas":
        import pandas as pd

        return pd.DataFrame(dict(columns))
    if backend == "pyarrow":
        import pyarrow as pa

        return pa.table(dict(columns))
    objects = [name for name, values in columns.items() if getattr(values, "dtype", None) == "O"]
    return polars().DataFrame({**columns, **{name: columns[name].tolist() for name in objects}}, strict=False)


def gappy_frame(columns: Mapping[str, Any], backend: Backend) -> Any:
    """Each NaN becomes that kind of frame's own mark for a gap."""
    if backend == "pyarrow":
        import pyarrow as pa

        columns = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
    made = frame(columns, backend)
    return made.fill_nan(None) if backend == "polars" else made


def unused_name(wanted: str, taken: Collection[str]) -> str:
    """For a column of fhat's own, in a frame whose other columns the user has named."""
    return unused_name(f"{wanted}_", taken) if wanted in taken else wanted
