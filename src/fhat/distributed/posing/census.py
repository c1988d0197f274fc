"""The first pass: the rows in use, a tally of each column, and what the reader noticed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from fhat.design.facts import rows_with
from fhat.design.problem import Request, columns_for, dropped_labels
from fhat.distributed.passes import merged
from fhat.distributed.posing.preview import Preview
from fhat.distributed.posing.tallies import Tally, tally_of
from fhat.distributed.reading.partitions import Piece, Reading
from fhat.errors import InputError, Keyword, Note, counted
from fhat.tables.columns.refusals import ColumnError
from fhat.tables.options import Habits
from fhat.tables.table import Table, match

MOST_NOTES = 12


@dataclass(frozen=True, eq=False)
class Census:
    first: str = ""
    """The name of the first partition counted."""
    names: tuple[str, ...] = ()
    """The columns that were counted."""
    features: tuple[str, ...] = ()
    """Those of them that may become features."""
    labels: tuple[str, ...] = ()
    tallies: dict[str, Tally] = field(default_factory=dict)
    sizes: list[int] = field(default_factory=list)
    """Rows in use in each partition."""
    lacking: Counter[str] = field(default_factory=Counter)
    """Rows left out for having no target, or no time."""
    incomplete: int = 0
    notes: dict[str, list[str]] = field(default_factory=dict)
    """Each of the reader's notes, and the partitions that gave it."""
    habits: frozenset[Habits] = frozenset()
    writes_na: bool = False
    """Whether "NA" stands among the numbers of some column."""
    refusals: tuple[InputError, ...] = ()
    short_years: frozenset[tuple[str, int]] = frozenset()
    """Each column whose years have two digits, with each such year."""
    dates: frozenset[str] = frozenset()
    """The columns, counted or not, that hold dates in every partition."""
    dropped: frozenset[str] = frozenset()
    """The names to drop that some partition has."""
    dropped_labels: frozenset[str] = frozenset()
    """The dropped columns that hold text or whole numbers in every partition."""
    preview: Preview = field(default_factory=Preview)

    def __add__(self, other: "Census") -> "Census":
        if odd := sorted(set(self.names) ^ set(other.names)) if self.sizes and other.sizes else ():
            has, lacks = (self.first, other.first) if odd[0] in self.names else (other.first, self.first)
            refusal = InputError(
                f'{has} has a column "{odd[0]}", and {lacks} does not. Give files with the same columns, or leave '
                "it out with ",
                Keyword("drop", [odd[0]]),
                ", or name the columns to use in ",
                Keyword("features", bare=True),
                ".",
            )
            return replace(self, refusals=(*self.refusals, *other.refusals, refusal)[:1])
        return Census(
            self.first if self.sizes else other.first,
            self.names or other.names,
            self.features or other.features,
            tuple(dict.fromkeys(self.labels + other.labels)),
            {n: merged(self.tallies.get(n), other.tallies.get(n)) for n in self.tallies | other.tallies},
            self.sizes + other.sizes,
            self.lacking + other.lacking,
            self.incomplete + other.incomplete,
            {
                n: self.notes.get(n, []) + other.notes.get(n, [])
                for n in [*self.notes | other.notes][: MOST_NOTES + 1]
            },
            self.habits | other.habits,
            self.writes_na or other.writes_na,
            (*self.refusals, *other.refusals)[:1],
            self.short_years | other.short_years,
            self.dates & other.dates,
            self.dropped | other.dropped,
            self.dropped_labels & other.dropped_labels,
            self.preview + other.preview,
        )

    def accepted(self) -> "Census":
        if self.refusals:
            raise self.refusals[0]
        return self

    def told(self) -> list[str]:
        """The reader's notes. One that does not hold for every partition says where it does."""
        told = []
        for note, (where, *others) in list(self.notes.items())[:MOST_NOTES]:
            also = f" and {counted(len(others), 'more partition')}" if others else ""
            told.append(note if len(others) + 1 == len(self.sizes) else Note(f"In {where}{also}: ", note))
        if len(self.notes) > MOST_NOTES:
            told.append("There were more such notes. Read one partition by itself to see all of its own.")
        return told


def _short_years(table: Table) -> Iterator[tuple[str, int]]:
    for name, _ in table.habits.centuries:
        if (column := table.columns.get(name)) is not None and column.kind == "date":
            days = np.floor(column.values[~column.gaps()]).astype(np.int64).astype("datetime64[D]")
            for year in np.unique(days.astype("datetime64[Y]").astype(np.int64)).tolist():
                yield name, (1970 + year) % 100


def count(reading: Reading, request: Request, complete: bool, piece: Piece) -> Census:
    """`complete` counts only the rows that have every feature."""
    try:
        table = reading(piece)
    except ColumnError as refusal:  # the other partitions may yet settle this doubt
        return Census(refusals=(InputError(refusal.note),))
    dropped = tuple(match(request.drop, table.columns | table.labels))
    request, features = columns_for(table, replace(request, drop=dropped))
    used, lacking = rows_with(table, [*request.needed, *features] if complete else request.needed)
    rows, record = (
        table.rows if used is None else len(used),
        [*map(table.column, (request.target, *features))],
    )
    roles = {name: "other" for name in (request.group, request.time) if name} | {request.target: "target"}
    roles |= {name: "guarded" if request.guards(name) else "named" for name in features}
    tallies = {name: tally_of(table, table.columns[name], used, record, role) for name, role in roles.items()}
    holed = [name for name in features if tallies[name].present < rows]
    whole = rows_with(table, [*request.needed, *holed])[0] if holed else used
    return Census(
        table.source,
        tuple(name for name in table.columns if name in tallies),
        tuple(features),
        tuple(table.labels),
        tallies,
        [rows],
        Counter(lacking),
        rows - (table.rows if whole is None else len(whole)),
        {note: [table.source] for note in table.notes},
        frozenset([table.habits]),
        "NA" in table.missed,
        short_years=frozenset(_short_years(table)),
        dates=frozenset(name for name, column in table.columns.items() if column.kind == "date"),
        dropped=frozenset(dropped),
        dropped_labels=frozenset(dropped_labels(table, request)),
        preview=Preview.of(record[0], tallies[request.target], record[1:], request)
        if whole is None
        else Preview(),
    )
