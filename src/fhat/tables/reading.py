"""The one reader: a file or a frame becomes a Table."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from fhat.errors import InputError, suggest
from fhat.tables.cells import Cells
from fhat.tables.columns.meaning import Interpreter
from fhat.tables.native import cells_of
from fhat.tables.options import DEFAULTS, Habits, ReadOptions
from fhat.tables.table import Column, Kind, Table, match
from fhat.tables.totals import without_totals
from fhat.tables.wording import named

BLOCK_BYTES = 1 << 24
_NO_HABITS = Habits()


def read(
    source: Any,
    options: ReadOptions = DEFAULTS,
    *,
    columns: Collection[str] | None = None,
    like: Mapping[str, Kind] | None = None,
    habits: Habits | None = None,
    spare: Callable[[str], bool] | None = None,
) -> Table:
    """Read a path, "-" for standard input, an open file, a frame, a dict of columns, rows as dicts, or one row.

    `columns` keeps just those columns. So does `like`, which is for prediction: it gives each the kind that it
    had in training, and it keeps rows whose cells are all empty. Either way the columns go by the names asked
    for. `habits` are those of the training table, and settle what this one leaves in doubt. `spare` picks
    more columns to keep beside `columns`, by name. Nothing in those is refused or noted.
    """
    if isinstance(source, Table):
        return source
    (cells,) = _cells(source, options, columns, like, None, spare)
    if spare is not None and columns is not None:
        asked = set(match(columns, cells.columns).values())
        more = [name for name in cells.columns if name not in asked and spare(name)]
        columns, options = (*columns, *more), replace(options, skip=(*options.skip, *more))
    table = _typed(cells, options, columns, like, habits or _NO_HABITS)
    return table if cells.typed else without_totals(table, cells.maybe_totals)


def batches(
    source: Any,
    options: ReadOptions = DEFAULTS,
    *,
    like: Mapping[str, Kind],
    habits: Habits | None = None,
    block_bytes: int = BLOCK_BYTES,
) -> Iterator[Table]:
    """What `read` gives, a block of rows at a time, so that a text or Parquet file of any length fits in memory.

    There is at least one batch, and each has its own levels. What one batch shows of the file's habits holds
    for those after it.
    """
    for position, cells in enumerate(_cells(source, options, None, like, block_bytes)):
        table = _typed(cells, options, None, like, habits or _NO_HABITS)
        if position and habits is not None:
            _refuse_change(habits, table)
        habits = table.habits
        yield table if cells.typed or position else without_totals(table, cells.maybe_totals)


def _refuse_change(earlier: Habits, table: Table) -> None:
    """Rows that are already answered may have been read by the wrong habit."""
    for before, now, option in (
        (earlier.decimal, table.habits.decimal, "--decimal"),
        (earlier.day_first, table.habits.day_first, "--day-first or --month-first"),
    ):
        if before not in (None, now):
            raise InputError(
                f"From {table.place(0)} on, {table.source} writes its numbers or dates in another way than was "
                f"taken for the rows above. Say which way is meant with {option}."
            )


def _cells(
    source: Any,
    options: ReadOptions,
    columns: Collection[str] | None,
    like: Mapping[str, Kind] | None,
    block_bytes: int | None,
    spare: Callable[[str], bool] | None = None,
) -> Iterator[Cells]:
    wanted = columns if like is None else like
    text = [*options.as_text, *(name for name, kind in (like or {}).items() if kind != "number")]

    def needed(names: list[str]) -> list[str]:
        found = match([*(wanted or ()), *options.as_text], set(names))
        if not wanted or not all(name in found for name in wanted):
            return names
        return [*found.values(), *(filter(spare, names) if spare else ())]

    def verbatim(names: list[str]) -> set[str]:
        return set(match(text, set(names)).values())

    if not (isinstance(source, str | os.PathLike) or hasattr(type(source), "read")):
        return iter([cells_of(source, needed)])
    from fhat.tables.files import read_file

    return read_file(source, options, needed, verbatim, like is not None, block_bytes)


def _typed(
    cells: Cells,
    options: ReadOptions,
    columns: Collection[str] | None,
    like: Mapping[str, Kind] | None,
    habits: Habits,
) -> Table:
    interpreter = Interpreter(cells, options, habits)
    wanted = columns if like is None else like
    raws = cells.labels | cells.columns
    sources = {name: name for name in cells.columns} if wanted is None else _found(wanted, raws, cells)
    as_text = set(_found(options.as_text, raws, cells).values()) if like is None else set()
    skipped = set(match(options.skip, raws).values())
    typed = {}
    for name, source in sources.items():
        if like is None and source in skipped:
            column = interpreter.unused(name, raws[source])
        else:
            kind = like[name] if like is not None else "text" if source in as_text else None
            column = interpreter.column(name, raws[source], kind)
        typed[name] = _called(name, column)
    labels = {
        name: _called(name, interpreter.unused(name, raw))
        for name, raw in cells.labels.items()
        if wanted is None
    }
    notes = cells.notes + interpreter.notes()
    if labels and not cells.typed:
        notes.append("The first column is a saved index. It names the rows, and is not used as a feature.")
    elif saved := [name for name in labels if name]:
        notes.append(f"Took {named(saved)} as the names of the rows, and not as a feature.")
    learned, missed = interpreter.learned(), dict(interpreter.missed)
    return Table(
        typed, cells.rows, cells.source, cells.backend, tuple(notes), labels, learned, cells.places, missed
    )


def _called(name: str, column: Column) -> Column:
    return column if column.name == name else replace(column, name=name)


def _found(wanted: Collection[str], names: Collection[str], cells: Cells) -> dict[str, str]:
    found = match(wanted, names)
    # A column that answers to its own name cannot also stand in for another.
    found = {name: source for name, source in found.items() if name == source or source not in found}
    if lacking := [str(name) for name in wanted if name not in found]:
        spare = [name for name in names if name and name not in found]
        hint = suggest(lacking[0], spare)
        remedy = (
            hint
            if hint.endswith("?") and len(lacking) == 1
            else f"It has {named([*names], 12)}."
            if names
            else "It has none."
        )
        raise InputError(
            f"No column{'s' * (len(lacking) > 1)} {named(lacking, 12)} in {cells.source}. {remedy}"
        )
    return found
