"""The first pass: what each column holds, in counts that merge."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from heapq import nsmallest

import numpy as np

from fhat.cluster.digests import Sketch
from fhat.cluster.passes import Passes, merged
from fhat.cluster.pieces import Piece, Reading
from fhat.design.problem import Request, offered, ordering
from fhat.design.schema import refuse_extremes
from fhat.design.target import MOST_CLASSES
from fhat.errors import InputError, counted
from fhat.tables.options import Habits
from fhat.tables.table import Column, Kind, Table

MOST_WORDS = 5000
"""Of a text column with more, only the first in sorted order are counted."""
MOST_NOTES = 20


@dataclass(frozen=True, eq=False)
class Tally:
    """One column, over the rows in use."""

    kinds: dict[Kind, str]
    """Each kind that it was read as, and the first partition where. A partition with only gaps has no say."""
    present: int
    words: Counter[str]
    low: float = np.nan
    high: float = np.nan
    whole: bool = True
    """The source held integers."""
    sketch: Sketch | None = None
    """For whole numbers and dates, which may only name the rows."""
    fractions: bool = False
    values: frozenset[float] = frozenset()
    """For a numeric target, its values, until there are too many for classes."""
    repeats: bool = False
    """Some partition holds a word twice, be it among `words` or not."""

    def __add__(self, other: "Tally") -> "Tally":
        fractions = self.fractions or other.fractions
        return Tally(
            self.kinds | other.kinds | self.kinds,
            self.present + other.present,
            _first_words(self.words + other.words),
            float(np.fmin(self.low, other.low)),
            float(np.fmax(self.high, other.high)),
            self.whole and other.whole,
            None if fractions else merged(self.sketch, other.sketch),
            fractions,
            frozenset(nsmallest(MOST_CLASSES + 1, self.values | other.values)),
            self.repeats or other.repeats,
        )

    @property
    def kind(self) -> Kind:
        return next(iter(self.kinds), "number")


def _first_words(words: Counter[str]) -> Counter[str]:
    return words if len(words) <= MOST_WORDS else Counter({w: words[w] for w in sorted(words)[:MOST_WORDS]})


@dataclass(frozen=True, eq=False)
class Census:
    first: str
    """The name of the first partition counted."""
    names: tuple[str, ...]
    """The columns that were counted."""
    features: tuple[str, ...]
    """Those of them that are on offer as features."""
    labels: tuple[str, ...]
    tallies: dict[str, Tally]
    sizes: list[int]
    """Rows in use in each partition."""
    lacking: Counter[str]
    """Rows left out for having no target, or no time."""
    incomplete: int
    notes: dict[str, tuple[str, str, int]]
    """For each wording, whatever its numbers: the first such note, its partition, and how many others differ."""
    habits: frozenset[Habits]
    writes_na: bool
    """Whether "NA" stands among the numbers of some column."""
    refusals: tuple[InputError, ...] = ()
    short_years: frozenset[tuple[str, int]] = frozenset()
    """Each column whose years have two digits, with each such year."""

    def __add__(self, other: "Census") -> "Census":
        if odd := sorted(set(self.names) ^ set(other.names)) if self.sizes and other.sizes else ():
            has, lacks = (self.first, other.first) if odd[0] in self.names else (other.first, self.first)
            refusal = InputError(
                f'{has} has a column "{odd[0]}", and {lacks} does not. Give files with the same columns, or name '
                "the columns to use in features."
            )
            return replace(self, refusals=(*self.refusals, *other.refusals, refusal)[:1])
        notes = dict(self.notes)
        for wording, (note, where, others) in other.notes.items():
            own = notes.setdefault(wording, (note, where, -1))
            notes[wording] = (*own[:2], own[2] + others + (own[2] < 0 or bool(_NUMBER.search(note))))
        return Census(
            self.first if self.sizes else other.first,
            self.names or other.names,
            self.features or other.features,
            tuple(dict.fromkeys(self.labels + other.labels)),
            {n: merged(self.tallies.get(n), other.tallies.get(n)) for n in self.tallies | other.tallies},
            self.sizes + other.sizes,
            self.lacking + other.lacking,
            self.incomplete + other.incomplete,
            dict(list(notes.items())[:MOST_NOTES]),
            self.habits | other.habits,
            self.writes_na or other.writes_na,
            (*self.refusals, *other.refusals)[:1],
            self.short_years | other.short_years,
        )

    def accepted(self) -> "Census":
        if self.refusals:
            raise self.refusals[0]
        return self

    def told(self) -> list[str]:
        """The reader's notes. One that counts or points is about its own partition, so it says which."""
        told = []
        for note, where, others in self.notes.values():
            also = f" (and likewise in {counted(others, 'more partition')})" * bool(others)
            local = len(self.sizes) > 1 and _NUMBER.search(note)
            told.append(f"In {where}{also}: {note}" if local else note)
        return told


_NUMBER = re.compile(r"(?<=\b[Ll]ine )\d+|(?<=\b[Ll]ines )\d[\d, and]*|(?<!\S)\d[\d,]*(?= (?:empty|value))")


def used_rows(table: Table, needed: Sequence[str]) -> np.ndarray | None:
    """The rows with a value in each of these columns, or None if that is all of them."""
    gaps = np.logical_or.reduce([table.column(name).gaps() for name in needed])
    return np.flatnonzero(~gaps) if gaps.any() else None


def _tally(
    table: Table, column: Column, used: np.ndarray | None, record: Sequence[Column], role: str
) -> Tally:
    values = column.values if used is None else column.values[used]
    kinds = {} if column.gaps().all() else {column.kind: table.source}
    if column.coded:
        counts = np.bincount(values + 1, minlength=len(column.levels) + 1)[1:]
        words = {column.levels[code]: int(counts[code]) for code in np.flatnonzero(counts)[:MOST_WORDS]}
        return Tally(kinds, int(counts.sum()), Counter(words), repeats=bool((counts > 1).any()))
    there = ~np.isnan(values)
    if not (values := values if there.all() else values[there]).size:
        return Tally(kinds, 0, Counter())
    low, high = float(values.min()), float(values.max())
    tally = Tally(kinds, len(values), Counter(), low, high, column.whole)
    if role != "other":
        refuse_extremes(table, [column.name], np.array([max(-low, high)]))
    if role == "target":
        few = np.unique(values[: 10 * MOST_CLASSES])
        few = few if len(few) > MOST_CLASSES else np.unique(values)
        return replace(tally, values=frozenset(few[: MOST_CLASSES + 1].tolist()))
    if role != "guarded":
        return tally
    if column.kind == "number" and not all((part == np.rint(part)).all() for part in (values[:64], values)):
        return replace(tally, fractions=True)
    return replace(
        tally, sketch=Sketch.of(values, np.flatnonzero(there) if used is None else used[there], record)
    )


def _short_years(table: Table) -> Iterator[tuple[str, int]]:
    for name, _ in table.habits.centuries:
        if (column := table.columns.get(name)) is not None and column.kind == "date":
            days = np.floor(column.values[~column.gaps()]).astype(np.int64).astype("datetime64[D]")
            for year in np.unique(days.astype("datetime64[Y]").astype(np.int64)).tolist():
                yield name, (1970 + year) % 100


def _count(reading: Reading, request: Request, complete: bool, piece: Piece) -> Census:
    """`complete` counts only the rows that have every feature."""
    try:
        table = reading(piece)
    except InputError as refusal:
        if not str(refusal).startswith("Column "):
            raise
        # A doubt about one column's values, which the other partitions may yet settle.
        return Census(
            "", (), (), (), {}, [], Counter(), 0, {}, frozenset(), False, (InputError(str(refusal)),)
        )
    target = table.column(request.target)
    group, time = ordering(table, request, target.name)
    features = offered(table, request, target.name)
    needed = [target.name, *([time.name] if time else [])]
    lacking = Counter({target.name: int(target.gaps().sum())})
    if time:
        lacking[time.name] = int((time.gaps() & ~target.gaps()).sum())
    used = used_rows(table, needed + [column.name for column in features] * complete)
    rows = table.rows if used is None else len(used)
    roles = {column: "other" for column in (group, time) if column} | {target: "target"}
    roles |= dict.fromkeys(features, "guarded" if request.features is None else "named")
    tallies = {c.name: _tally(table, c, used, [target, *features], role) for c, role in roles.items()}
    holed = [target.name, *(column.name for column in features if tallies[column.name].present < rows)]
    whole = used_rows(table, holed + needed)
    return Census(
        table.source,
        tuple(name for name in table.columns if name in tallies),
        tuple(column.name for column in features),
        tuple(table.labels),
        tallies,
        [rows],
        +lacking,
        rows - (table.rows if whole is None else len(whole)),
        {
            _NUMBER.sub("", note).replace("s ", " ").replace("s.", "."): (note, table.source, 0)
            for note in table.notes
        },
        frozenset([table.habits]),
        "NA" in table.missed,
        short_years=frozenset(_short_years(table)),
    )


def count(
    passes: Passes, pieces: Sequence[Piece], reading: Reading, request: Request, complete: bool = False
) -> Census:
    return passes.over(pieces, partial(_count, reading, request, complete))
