"""A table as the page lists it: each column's type, gaps and values, and any doubt that it leaves."""

from pathlib import Path
from typing import Any

import numpy as np

from fhat.design.target import may_be_codes
from fhat.errors import Keyword, Note, counted
from fhat.lab import fields
from fhat.plain import figure
from fhat.tables.columns.levels import Identifiers, as_text, spelled_day
from fhat.tables.options import ReadOptions
from fhat.tables.reading import survey
from fhat.tables.table import Column, Kind

SHOWN_LEVELS, SHOWN_LETTERS = 4, 30
MOST_COSTS = 20
"""A target with more classes than this is offered no field for each one's cost."""


def describe(path: Path, options: ReadOptions) -> dict[str, Any]:
    table, doubts = survey(path, options)
    columns = [
        {"name": name, "kind": column.kind, "gaps": int(column.gaps().sum()), "values": _values(column)}
        | _classes(column)
        | (_doubt(doubts[name]) if name in doubts else {})
        for name, column in table.columns.items()
    ]
    notes = [fields.for_page(note) for note in table.notes]
    return {"name": path.name, "rows": table.rows, "columns": columns, "notes": notes}


def spelled(kind: Kind, value: float) -> str:
    """A number, or a date from its days."""
    return spelled_day(value) if kind == "date" else figure(value)


def _values(column: Column) -> str:
    if isinstance(column, Identifiers):
        return "another in nearly every row"
    if column.gaps().all():
        return "none"
    if not column.coded:
        ends = np.nanmin(column.values), np.nanmax(column.values)
        return " to ".join(dict.fromkeys(spelled(column.kind, float(end)) for end in ends))
    first = [
        word if len(word) <= SHOWN_LETTERS else f"{word[:SHOWN_LETTERS]}…"
        for word in column.levels[:SHOWN_LEVELS]
    ]
    more = len(column.levels) - len(first)
    return ", ".join(first) + (f" and {counted(more, 'other')}" if more else "")


def _classes(column: Column) -> dict[str, Any]:
    """The classes that the column would give as the target, if they are few."""
    if isinstance(column, Identifiers) or column.kind == "date" or column.gaps().all():
        return {}
    if not column.coded and not may_be_codes(column.values[~column.gaps()]):
        return {}
    levels = as_text(column).levels
    return {"classes": levels} if 2 <= len(levels) <= MOST_COSTS else {}


def _doubt(note: Note) -> dict[str, Any]:
    """Each value that the refusal suggests for one of the page's fields becomes a button."""
    keywords = [part for part in note.parts if isinstance(part, Keyword) and part.value is not None]
    ways = [
        {"field": each.name, "value": each.value, "label": fields.button(each)}
        for each in keywords
        if each.name in fields.LABELS
    ]
    return {"doubt": fields.for_page(note, point=not ways), "ways": ways}
