"""One fitted model, with all that it needs to predict from a table. This is what a model file holds."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from fhat.design.background import Background
from fhat.design.decision import Decision
from fhat.design.rows import Layout, Rows
from fhat.design.schema import Schema
from fhat.errors import counted
from fhat.models.protocol.misses import Misses
from fhat.models.protocol.path import Path
from fhat.models.protocol.record import Record
from fhat.numerics import threads
from fhat.tables.columns.levels import GAP, NEW, as_text
from fhat.tables.columns.refusals import check_percentages
from fhat.tables.options import Habits
from fhat.tables.table import Table


@dataclass(frozen=True)
class Cautions:
    """How many rows had to be predicted from less than, or beyond, what training saw."""

    gaps: int = 0
    new_levels: int = 0
    outside: int = 0
    example: str = field(default="", compare=False)
    """One new level, and its column."""

    def __add__(self, other: "Cautions") -> "Cautions":
        return Cautions(
            self.gaps + other.gaps,
            self.new_levels + other.new_levels,
            self.outside + other.outside,
            self.example or other.example,
        )

    def notes(self, rows: str = "") -> list[str]:
        """`rows` names them, in place of a count."""
        told = (
            (self.gaps, "a gap, for which the model fell back on the training rows"),
            (
                self.new_levels,
                f"a level that training never saw{self.example}, so it was taken as a typical one",
            ),
            (self.outside, "a number outside the training range, where predictions are less sure"),
        )
        return [f"{rows or counted(count, 'row')} had {what}." for count, what in told if count]


def new_level(table: Table, codes: np.ndarray, schema: Schema) -> str:
    """The `example` of Cautions, or nothing if the table's codes have no new level."""
    if not (new := codes == NEW).any():
        return ""
    place, row = np.unravel_index(np.argmax(new), new.shape)
    column = as_text(table.column(schema.texts[place].name))
    return f' (such as "{column.levels[column.values[row]]}" in "{column.name}")'


@dataclass(frozen=True, eq=False)
class Answers:
    predictions: np.ndarray
    """(rows,): numbers, or class labels."""
    probabilities: np.ndarray | None
    """(rows, classes), or None for regression."""
    cautions: Cautions


@dataclass(frozen=True, eq=False)
class Fitted:
    name: str
    options: tuple[tuple[str, str | bool | int | float], ...]
    schema: Schema
    path: Path
    """With one value on its dial."""
    rows: int
    low: np.ndarray
    high: np.ndarray
    """The training range of each numeric feature."""
    habits: Habits
    excluded: tuple[tuple[str, str], ...]
    notes: tuple[str, ...]
    formula: str = ""
    chosen: bool = False
    """The model or its dial was picked on the rows that it was fitted on."""
    record: Record | None = None
    """Worked out when the rows are given up, as in saving."""
    caveats: tuple[str, ...] = ()
    """What whoever uses its predictions must know, whichever rows they are for."""
    decision: Decision = field(default_factory=Decision)
    misses: Misses | None = None
    """For prediction intervals, unless a formula gives them."""
    uneven: str = ""
    """Where that formula's intervals clearly fail, as a sentence."""
    background: Background | None = None
    """For contributions."""

    def predict(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """(rows, 1 or classes) values, and the class picked by any costs or threshold."""
        values, choice = predict(self.path, rows, self.schema)
        return values, self.decision.choose(values) if self.decision.chooses else choice

    def rows_of(self, table: Table) -> Rows:
        """Every row of a table that was read `like=self.schema.kinds`, in order."""
        check_percentages(table, self.habits, self.schema.number_names, self.high)
        return self.schema.rows(table)

    def answer(self, table: Table) -> Answers:
        """A chunk at a time, so that the table is never copied whole."""
        schema, classes, seen = self.schema, self.schema.layout.classes, []
        check_percentages(table, self.habits, schema.number_names, self.high)
        table = schema.with_gaps(table)
        codes, values = schema.codes(table), np.empty((table.rows, max(classes, 1)))
        choice = np.empty(table.rows, np.int32)

        def chunk(span: slice) -> None:
            rows = schema.some_rows(table, codes, span)
            values[span], choice[span] = self.predict(rows)
            seen.append(self.cautions(rows))

        _in_chunks(chunk, self.path, table.rows, schema.layout)
        cautions = sum(seen, Cautions(example=new_level(table, codes, schema)))
        if not classes:
            return Answers(values[:, 0], None, cautions)
        return Answers(schema.target.classes[choice], values, cautions)

    def cautions(self, rows: Rows) -> Cautions:
        gaps = np.isnan(rows.numbers).any(axis=0) if rows.gappy else np.zeros(len(rows), bool)
        for codes, feature in zip(rows.codes, self.schema.texts, strict=True):
            gaps |= codes == (len(feature.levels) if feature.gap_level else GAP)
        outside = ((rows.numbers < self.low[:, None]) | (rows.numbers > self.high[:, None])).any(axis=0)
        new = (rows.codes == NEW).any(axis=0)
        return Cautions(int(gaps.sum()), int(new.sum()), int(outside.sum()))


def _in_chunks(work: Callable[[slice], None], path: Path, rows: int, layout: Layout) -> None:
    if 0 < rows * (layout.width + 1) <= 1000:  # one chunk, and too small for BLAS to start its threads
        work(slice(None))
        return
    quick = rows * path.cost(layout) < 5e6  # done before another thread could start on it
    size = layout.chunk if quick else min(layout.chunk, max(8192, rows // 32))  # some for every thread
    with threads.serial_blas():
        threads.run(work, threads.spans(rows, size), not quick)


def predict(path: Path, rows: Rows, schema: Schema) -> tuple[np.ndarray, np.ndarray]:
    """At the path's first value, for any number of rows: (rows, 1 or classes) values, and the class picked."""
    layout = schema.layout
    values, choice = np.empty((len(rows), max(layout.classes, 1))), np.zeros(len(rows), np.int32)

    def chunk(span: slice) -> None:
        prediction = path.predict(rows[span])
        values[span] = prediction.values[:, 0]
        if layout.classes:
            choice[span] = prediction.choice[:, 0]

    _in_chunks(chunk, path, len(rows), layout)
    return values, choice


def pick(path: Path, rows: Rows, schema: Schema) -> np.ndarray:
    """The class picked, alone."""
    choice = np.empty(len(rows), np.int32)

    def chunk(span: slice) -> None:
        choice[span] = path.pick(rows[span])[:, 0]

    _in_chunks(chunk, path, len(rows), schema.layout)
    return choice
