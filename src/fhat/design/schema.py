"""The names and types that training gave to the columns, and how a later table's rows meet them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided

from fhat.design.rows import Layout, Rows
from fhat.errors import InputError
from fhat.numerics import threads
from fhat.plain import figure
from fhat.tables.columns.levels import GAP, NEW, recode, spelled_day
from fhat.tables.table import Column, Kind, Table

MISSING = "(missing)"
LARGEST = 1e60
"""Squared errors are squared again for their spread, and that must not overflow."""


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    gap_level: bool = False
    """Training had gaps in this text column. They are one more level, after the others."""
    gaps_of: str = ""
    """If this is no column of the table, the numeric column whose gaps it marks."""
    value_labels: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """From a file of SPSS or Stata: each of its own codes, and the level that this stands for."""
    missing_codes: tuple[tuple[float, float], ...] = field(default=(), compare=False)
    """From a file of SPSS: the ranges of numbers that mean a gap."""

    @property
    def column(self) -> str:
        """The table's column that it comes from."""
        return self.gaps_of or self.name

    @property
    def coded(self) -> bool:
        return self.kind in ("text", "boolean")

    @property
    def labels(self) -> tuple[str, ...]:
        """A word for each code."""
        return self.levels + (MISSING,) * self.gap_level

    def recode(self, column: Column) -> np.ndarray:
        """Each row's place in `levels`. The column is taken as bare codes if that places more of its rows."""
        by_level = recode(column, self.levels)
        if not self.value_labels:
            return by_level
        codes, labels = zip(*self.value_labels, strict=True)
        places = np.array([*map(self.levels.index, labels), NEW, GAP])
        return min(by_level, places[recode(column, codes)], key=lambda own: np.count_nonzero(own == NEW))


@dataclass(frozen=True)
class Target:
    name: str
    kind: Literal["number", "text", "boolean", "whole"] = "number"
    """The type of a class label."""
    levels: tuple[str, ...] = ()
    """The classes as text, in the order that the source declares, or else sorted. Empty for regression."""

    @cached_property
    def classes(self) -> np.ndarray:
        if self.kind == "boolean":
            return np.array([level == "True" for level in self.levels])
        if self.kind == "text":
            return np.array(self.levels, dtype=object)
        return np.array([int(level) if self.kind == "whole" else float(level) for level in self.levels])


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]
    """In the table's order. `Rows` holds the numbers in this order, and the text columns apart from them."""
    target: Target

    @property
    def task(self) -> Literal["regression", "classification"]:
        return "classification" if self.target.levels else "regression"

    @cached_property
    def numbers(self) -> tuple[Feature, ...]:
        return tuple(feature for feature in self.features if not feature.coded)

    @cached_property
    def number_names(self) -> list[str]:
        return [feature.name for feature in self.numbers]

    @cached_property
    def texts(self) -> tuple[Feature, ...]:
        return tuple(feature for feature in self.features if feature.coded)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """Of the table's own columns."""
        return {feature.name: feature.kind for feature in self.features if not feature.gaps_of}

    @cached_property
    def layout(self) -> Layout:
        levels = tuple(len(feature.levels) + feature.gap_level for feature in self.texts)
        return Layout(len(self.numbers), levels, len(self.target.levels))

    def places(self, names: Collection[str]) -> np.ndarray:
        """Of these columns and of any marks of their gaps, counting the numeric inputs first."""
        return np.array([place for name in names for place in self._places[name]])

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for place, feature in enumerate(self.numbers + self.texts):
            found.setdefault(feature.column, []).append(place)
        return found

    def names(self, form: str) -> list[str]:
        """The numeric columns, then text's 0/1 columns, with the column and the level put into `form`."""
        names = self.number_names.copy()
        for feature, width in zip(self.texts, self.layout.widths, strict=True):
            names += [
                form.format(feature.name, label) for label in feature.labels[len(feature.labels) - width :]
            ]
        return names

    def with_gaps(self, table: Table) -> Table:
        """With a gap in place of each number that the training file declared to mean one."""
        changed = {}
        for feature in (own for own in self.numbers if own.missing_codes):
            column = table.column(feature.name)
            coded = [(low <= column.values) & (column.values <= high) for low, high in feature.missing_codes]
            changed[feature.name] = replace(
                column, values=np.where(np.any(coded, axis=0), np.nan, column.values)
            )
        return replace(table, columns=table.columns | changed) if changed else table

    def codes(self, table: Table) -> np.ndarray:
        """(text columns, rows): GAP for a gap that is not a level, and NEW for a new level."""
        codes = np.empty((len(self.texts), table.rows), np.int32)
        for line, feature in zip(codes, self.texts, strict=True):
            column = table.column(feature.column)
            line[:] = column.gaps() if feature.gaps_of else feature.recode(column)
            if feature.gap_level:
                line[line == GAP] = len(feature.levels)
        return codes

    def rows(self, table: Table) -> Rows:
        """Every row of a table that was read `like=self.kinds`, with no target."""
        table = self.with_gaps(table)
        return self.some_rows(table, self.codes(table), slice(None))

    def some_rows(self, table: Table, codes: np.ndarray, span: slice) -> Rows:
        """`codes` is `self.codes(table)`."""
        numbers, low, high, gappy = gather(table, self.number_names, within=span)
        refuse_extremes(table, self.number_names, np.fmax(-low, high))
        return Rows(numbers, codes[:, span], np.zeros(numbers.shape[1]), bool(gappy.any()))


def value_of(schema: Schema, rows: Rows, place: int, row: int) -> str:
    """As text. `place` counts the numeric inputs first."""
    if place < len(rows.numbers):
        if np.isnan(value := float(rows.numbers[place, row])):
            return MISSING
        return spelled_day(value) if schema.numbers[place].kind == "date" else figure(value, 6)
    code = rows.codes[place - len(rows.numbers), row]
    if code < 0:
        return MISSING if code == GAP else "(not in training)"
    return schema.texts[place - len(rows.numbers)].labels[code]


def _in_place(lines: Sequence[np.ndarray]) -> np.ndarray | None:
    """A matrix over these arrays' own memory, if they lie at even steps in one block, as a pandas frame's often do."""
    steps = set(np.diff([line.ctypes.data for line in lines]).tolist())
    if len(steps) != 1 or lines[0].base is None or len({(id(own.base), own.strides) for own in lines}) > 1:
        return None
    return as_strided(lines[0], (len(lines), len(lines[0])), (*steps, *lines[0].strides), writeable=False)


def gather(
    table: Table,
    names: Sequence[str],
    used: np.ndarray | None = None,
    within: slice = slice(None),
    borrow: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Copy numeric columns into (columns, rows). Also each one's least and most, and whether it has gaps.

    With `borrow`, the matrix may be the table's own memory, which is then not to be written or kept.
    """
    columns = [table.column(name) for name in names]
    if wrong := [column.name for column in columns if column.coded]:
        raise InputError(f'"{wrong[0]}" must hold numbers, but in {table.source} it holds text. Correct it.')
    shape = len(columns), len(range(table.rows)[within]) if used is None else len(used)
    lent = _in_place([own.values[within] for own in columns]) if borrow and used is None else None
    numbers = np.empty(shape) if lent is None else lent
    if not numbers.size:
        return numbers, np.zeros(len(columns)), np.zeros(len(columns)), np.zeros(len(columns), bool)

    def copy(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        part, which = numbers[:, span], span if used is None else used[span]
        for line, column in zip(part, columns, strict=True) if lent is None else ():
            line[:] = column.values[within][which]
        low = part.min(axis=1)
        if (gappy := np.isnan(low)).any():
            return np.fmin.reduce(part, axis=1), np.fmax.reduce(part, axis=1), gappy
        return low, part.max(axis=1), gappy

    lows, highs, gaps = zip(*threads.run(copy, threads.spans(numbers.shape[1], 2**14)), strict=True)
    return numbers, np.fmin.reduce(lows), np.fmax.reduce(highs), np.logical_or.reduce(gaps)


def refuse_tiny(names: Sequence[str], ranges: np.ndarray) -> None:
    for place in ((ranges > 0) & (ranges < 1e-60)).nonzero()[0][:1]:
        raise InputError(
            f'"{names[place]}" varies by under 1e-60, too little to square. Give it in smaller units.'
        )


def refuse_extremes(table: Table, names: Sequence[str], sizes: np.ndarray) -> None:
    for place in (sizes > LARGEST).nonzero()[0][:1]:
        values = table.column(names[place]).values
        row = int(np.argmax(np.abs(values) > LARGEST))
        where = f"in {table.place(row)} of {table.source}"
        if np.isinf(values[row]):
            raise InputError(
                f'"{names[place]}" is infinite {where}. Put a number there or leave it empty, or drop the column.'
            )
        raise InputError(
            f'"{names[place]}" is {values[row]:g} {where}, beyond the limit of {LARGEST:g}. '
            "Correct it, or give the column in larger units."
        )
