"""The first pass: the rows in use, a tally of each column, and what the reader noticed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fhat.design.problem import Request, offered, ordering
from fhat.distributed.partitions import Piece, Reading
from fhat.distributed.passes import Passes, merged
from fhat.distributed.tallies import Tally, tally_of
from fhat.errors import InputError, counted
from fhat.tables.options import Habits
from fhat.tables.table import Table

MOST_NOTES = 20
_NUMBER = re.compile(r"(?<=\b[Ll]ine )\d+|(?<=\b[Ll]ines )\d[\d, and]*|(?<!\S)\d[\d,]*(?= (?:empty|value))")


@dataclass(frozen=True, eq=False)
class Census:
    first: str = ""
    """The name of the first partition counted."""
    names: tuple[str, ...] = ()
    """The columns that were counted."""
    features: tuple[str, ...] = ()
    """Those of them that are on offer as features."""
    labels: tuple[str, ...] = ()
    tallies: dict[str, Tally] = field(default_factory=dict)
    sizes: list[int] = field(default_factory=list)
    """Rows in use in each partition."""
    lacking: Counter[str] = field(default_factory=Counter)
    """Rows left out for having no target, or no time."""
    incomplete: int = 0
    notes: dict[str, tuple[str, str, int]] = field(default_factory=dict)
    """For each wording, whatever its numbers: the first such note, its partition, and how many others differ."""
    habits: frozenset[Habits] = frozenset()
    writes_na: bool = False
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


def used_rows(table: Table, needed: Sequence[str]) -> np.ndarray | None:
    """The rows with a value in each of these columns, or None if that is all of them."""
    gaps = np.logical_or.reduce([table.column(name).gaps() for name in needed])
    return np.flatnonzero(~gaps) if gaps.any() else None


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
        return Census(refusals=(InputError(str(refusal)),))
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
    roles |= {column: "guarded" if request.guards(column.name) else "named" for column in features}
    tallies = {c.name: tally_of(table, c, used, [target, *features], role) for c, role in roles.items()}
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
