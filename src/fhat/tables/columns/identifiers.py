"""Text with a value for nearly every row. Sorting it would take longer than reading the whole file."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.tables.columns.cells import encoded
from fhat.tables.columns.levels import coded
from fhat.tables.columns.parsing import may_be_measured
from fhat.tables.table import CROWD, Column

if TYPE_CHECKING:
    import polars as pl


def are_identifiers(series: "pl.Series") -> bool:
    if len(series) <= CROWD or series.head(200).n_unique() < 100:
        return False
    spread = series.gather_every(len(series) // 500).drop_nulls().to_list()
    return series.head(2 * CROWD).drop_nulls().n_unique() > CROWD + 1 and not may_be_measured(spread)


class Identifiers(Column):
    """Its levels and values are worked out when first asked for. Such a column is usually just left out."""

    _series: "pl.Series"

    def __init__(self, name: str, series: "pl.Series") -> None:
        vars(self).update(name=name, kind="text", _series=series)

    @cached_property
    def _sorted(self) -> Column:
        written = encoded(self._series)
        return coded(self.name, written.words, written.codes)

    @property
    def values(self) -> np.ndarray:
        return self._sorted.values

    @property
    def levels(self) -> tuple[str, ...]:
        return self._sorted.levels

    @property
    def crowded(self) -> bool:
        return True

    def gaps(self) -> np.ndarray:
        return (self._series.str.len_bytes().fill_null(0) == 0).to_numpy()

    def occurring(self, used: np.ndarray | None = None) -> tuple[Sequence[str], int]:
        series = self._series if used is None else self._series.gather(used)
        there: Any = series.filter(series != "")
        words = there.unique()
        return (words if len(words) > CROWD else sorted(words)), len(series) - len(there)
