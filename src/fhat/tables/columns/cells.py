"""A source's cells, in columns, before anything is decided about what they mean."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from fhat.tables.columns.spellings import DAY, milliseconds, shows_mark
from fhat.tables.limits import polars
from fhat.tables.options import DEFAULTS, ReadOptions
from fhat.tables.table import Backend, Column, Kind, Places, match

if TYPE_CHECKING:
    import polars as pl

EXACT_INTEGERS = 2**53
BULK_ROWS = 2000
"""From here on it pays to let Polars parse a column of text."""


@dataclass(frozen=True, eq=False)
class Written:
    """Row i holds words[codes[i]]. Where its code is -1 it holds known[i], or else nothing."""

    words: list[str]
    codes: np.ndarray
    known: np.ndarray | None = None
    kind: Literal["number", "date"] = "number"
    """What `known` holds."""
    mark: str | None = None
    """The decimal mark that `known` was written with, if it showed one."""


Raw: TypeAlias = "Column | Written | pl.Series"


@dataclass(eq=False)
class Cells:
    columns: dict[str, Raw]
    rows: int
    source: str = "the table"
    backend: Backend = "polars"
    places: Places = field(default_factory=Places)
    notes: list[str] = field(default_factory=list)
    labels: dict[str, Raw] = field(default_factory=dict)
    typed: bool = True
    """The source has types of its own, as a frame does, and holds nothing but the table."""
    separator: str | None = None
    pointed: bool = False
    """Some column that is already parsed showed that the decimal mark is a point."""
    na: bool = False
    """NA stood in some column that is already parsed, and was not counted."""


@dataclass(frozen=True)
class Needs:
    """What is wanted of a source, from the arguments of `read`. With `every_row`, totals and empty rows stay."""

    options: ReadOptions = DEFAULTS
    columns: Collection[str] | None = None
    like: Mapping[str, Kind] | None = None
    spare: Callable[[str], bool] | None = None
    every_row: bool = False

    def finds_all(self, names: Collection[str]) -> bool:
        wanted = set(self.columns or ())
        return bool(wanted) and match(wanted, set(names)).keys() == wanted

    def kept(self, names: list[str]) -> list[str]:
        """The names that must be read. All of them if a wanted one is lacking, so that another can be suggested."""
        if not self.finds_all(names):
            return names
        found = match([*(self.columns or ()), *self.options.as_text], set(names))
        return [*found.values(), *(filter(self.spare, names) if self.spare else ())]

    def kinds(self, names: Collection[str]) -> dict[str, Kind]:
        """The kind of each of these columns that `like` or `as_text` has already settled."""
        kinds: dict[str, Kind] = {**dict.fromkeys(self.options.as_text, "text"), **(self.like or {})}
        return {found: kinds[name] for name, found in match(kinds, set(names)).items()}


def numbers(name: str, values: np.ndarray, unit: str = "") -> Column:
    """A file has no integer type, so there 12.0 is as whole as 12."""
    whole = all(
        ((part == np.rint(part)) & (np.abs(part) <= EXACT_INTEGERS) | np.isnan(part)).all()
        for part in (values[:8], values)
    )
    return Column(name, "number", values, whole=whole, unit=unit)


def encoded(series: "pl.Series") -> Written:
    """A Polars column of text as its distinct words, sorted, and a code for each row."""
    if len(series) < 300:
        return gathered(series.to_list())
    distinct = series.head(BULK_ROWS).unique().drop_nulls().sort()
    positions = series.cast(polars().Enum(distinct), strict=False)
    if positions.null_count() > series.null_count():  # the first rows did not have every word
        distinct = series.unique().drop_nulls().sort()
        positions = series.cast(polars().Enum(distinct))
    return Written(distinct.to_list(), positions.to_physical().cast(polars().Int32).fill_null(-1).to_numpy())


def gathered(cells: list[Any]) -> Written:
    """The same for a list of words, in which None is a gap."""
    words = sorted(set(cells) - {None})
    position = {word: index for index, word in enumerate(words)} | {None: -1}
    return Written(words, np.array([position[cell] for cell in cells], np.int32))


_ISO = r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9]{2}(?::[0-5][0-9](?:\.[0-9]+)?Z?)?)?"
_ISO_FORMATS = {10: "%Y-%m-%d", 16: "%Y-%m-%d %H:%M", 19: "%Y-%m-%d %H:%M:%S"}


def parsed(series: "pl.Series") -> Written:
    """Like `encoded`, but with bare numbers or ISO dates parsed in bulk, when nothing about them is in doubt."""
    if len(series) < BULK_ROWS or series.head(BULK_ROWS).n_unique() <= 25:  # so few may be labels
        return encoded(series)
    head = series.head(200).drop_nulls().to_list()
    mark = next((mark for mark in ".," if any(shows_mark(word, mark) for word in head[:50])), None)
    kind: Literal["number", "date"] = "number"
    if mark == "," and not series.str.contains(".", literal=True).any():
        values = series.str.replace(",", ".", literal=True).cast(float, strict=False)
    elif mark == ".":
        values = series.cast(float, strict=False)
    elif not mark and any(map(str.isdigit, head)) and not series.str.contains(r"^0\d|\d{16}").any():
        values = series.cast(int, strict=False).cast(float)
    elif head and re.fullmatch(_ISO, head[0]):
        form = _ISO_FORMATS.get(len(head[0]), "%Y-%m-%d %H:%M:%S%.f" + "Z" * head[0].endswith("Z"))
        moments = milliseconds(series, form.replace(" ", head[0][10:11]))
        # Polars would also take the year 204, or a single digit for the seconds.
        values = moments.set(~series.str.contains(f"^{_ISO}$"), None)
        kind = "date"
    else:
        return encoded(series)
    left = values.is_null() & series.is_not_null()
    rest = encoded(series.filter(left))
    if len(rest.codes) > 0.1 * len(series) or any(map(str.isdigit, "".join(rest.words))):
        return encoded(series)
    codes = np.full(len(series), -1, np.int32)
    codes[left.to_numpy()] = rest.codes
    known = values.to_numpy()
    return Written(rest.words, codes, known / DAY if kind == "date" else known, kind, mark)
