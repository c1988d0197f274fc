"""The one reader: a file or a frame becomes a Table."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from fhat.errors import InputError, Note, suggest
from fhat.tables.columns.cells import Cells, Needs
from fhat.tables.columns.meaning import Interpreter
from fhat.tables.columns.refusals import ColumnError, either, missing_codes
from fhat.tables.frames import cells_of
from fhat.tables.limits import polars
from fhat.tables.options import DEFAULTS, FRESH, Habits, ReadOptions
from fhat.tables.table import Kind, Table, match, named

BLOCK_BYTES = 1 << 24


def read(
    source: Any,
    options: ReadOptions = DEFAULTS,
    *,
    columns: Collection[str] | None = None,
    like: Mapping[str, Kind] | None = None,
    habits: Habits | None = None,
    spare: Callable[[str], bool] | None = None,
    scored: bool = False,
) -> Table:
    """Read a path, "-" for standard input, an open file, a frame, a dict of columns, rows as dicts, or one row.

    `columns` keeps just those columns. So does `like`, which is for prediction: it gives each the kind that it
    had in training, and it keeps every row, even totals and empty ones, unless they are to be `scored`. Either way
    the columns go by the names asked for. `habits` are those of the training table, and settle what this one leaves
    in doubt. `spare` picks more columns to keep beside `columns`, by name. Nothing in those is refused or noted.
    """
    if isinstance(source, Table):
        return source
    needs = Needs(options, columns if like is None else like, like, spare, like is not None and not scored)
    (cells,) = _cells(source, needs, None)
    return table_of(cells, needs, habits)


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
    needs = Needs(options, like, like, every_row=True)
    for position, cells in enumerate(_cells(source, needs, block_bytes)):
        table = table_of(cells, needs, habits)
        # Rows that are already answered may have been read by the wrong habit.
        for kind, habit in (("date", "day_first"), ("number", "decimal")) if position else ():
            if getattr(habits, habit) not in (None, getattr(table.habits, habit)):
                cause = f"From {table.place(0)} on, {table.source} writes its {kind}s in another way"
                raise InputError(f"{cause} than was taken for the rows above. ", either(kind))
        habits = table.habits
        yield table


def survey(source: Any, options: ReadOptions = DEFAULTS) -> tuple[Table, dict[str, Note]]:
    """The table even where columns would stop `read`, and the refusal of each such column.

    Names in `as_text` that the table lacks are passed over.
    """
    (cells,) = _cells(source, Needs(options), None)
    options = replace(options, as_text=[*match(options.as_text, cells.columns).values()])
    doubts: dict[str, Note] = {}
    return table_of(cells, Needs(options), None, doubts), doubts


def _cells(source: Any, needs: Needs, block_bytes: int | None) -> Iterator[Cells]:
    if not (isinstance(source, str | os.PathLike) or hasattr(type(source), "read")):
        return iter([cells_of(source, needs.kept)])
    polars()  # refuses a forked process
    from fhat.tables.files import read_file

    return read_file(source, needs, block_bytes)


def table_of(cells: Cells, needs: Needs, habits: Habits | None, doubts: dict | None = None) -> Table:
    """With `doubts`, the refusal of a column is put there and not raised."""
    options, raws = needs.options, cells.labels | cells.columns
    interpreter = Interpreter(cells, options, habits or FRESH)
    sources = _found(cells.columns if needs.columns is None else needs.columns, raws, cells)
    kinds, skipped = needs.like or {}, set()
    if needs.like is None:
        as_text = _found(options.as_text, raws, cells).values()
        kinds = {name: "text" for name, source in sources.items() if source in as_text}
        skipped = set(match(options.skip, raws).values())
    if needs.spare is not None and needs.columns is not None:
        more = [name for name in cells.columns if needs.spare(name) and name not in sources.values()]
        sources, skipped = sources | {name: name for name in more}, skipped | set(more)
    used, refused = {}, {}
    for name in (name for name in sources if sources[name] not in skipped):
        try:
            used[name] = interpreter.column(name, raws[sources[name]], kinds.get(name))
        except ColumnError as error:
            refused[name] = error.note
    refused |= missing_codes(cells, used.values() if needs.like is None else (), options.not_missing)
    if doubts is not None:
        doubts |= refused
    elif refused:
        raise ColumnError(next(iter(refused.values())))
    typed = {name: used.get(name) or interpreter.unused(name, raws[sources[name]]) for name in sources}
    shown = cells.labels if needs.columns is None else {}
    labels = {name: interpreter.unused(name, raw) for name, raw in shown.items()}
    notes, missed = (*cells.notes, *interpreter.notes()), frozenset([*interpreter.missed, *["NA"] * cells.na])
    habits, places = interpreter.learned(), cells.places
    table = Table(typed, cells.rows, cells.source, cells.backend, notes, labels, habits, places, missed)
    if cells.typed or needs.every_row:
        return table
    from fhat.tables.body import without_totals  # it imports Polars, which a frame may not need

    return without_totals(table, cells)


def _found(wanted: Collection[str], names: Collection[str], cells: Cells) -> dict[str, str]:
    found = match(wanted, names)
    # A column that answers to its own name cannot also stand in for another.
    found = {name: source for name, source in found.items() if name == source or source not in found}
    if lacking := [str(name) for name in wanted if name not in found]:
        spare = [name for name in names if name and name not in found]
        hint = suggest(lacking[0], spare)
        if len(lacking) > 1 or not hint.endswith("?"):
            hint = f"It has {named([*names], 12) or 'none'}."
        plural = "s" * (len(lacking) > 1)
        raise InputError(f"No column{plural} {named(lacking, 12)} in {cells.source}. {hint}")
    return found
