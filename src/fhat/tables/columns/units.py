"""A model knows nothing of units, so later numbers must come in those that it was fitted on."""

import re
from collections.abc import Sequence

import numpy as np

from fhat.tables.columns.cells import Cells, Written
from fhat.tables.columns.refusals import ColumnError, as_categories, first_marked
from fhat.tables.columns.spellings import CURRENCY, HOURS, number
from fhat.tables.options import Habits
from fhat.tables.table import Table
from fhat.tables.wording import cited

_SAME = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "hr": "h", "hour": "h", "yr": "year", "sec": "s"}
_SAME[HOURS.removesuffix("s")] = "h"


def _plain(unit: str) -> str:
    """One spelling for lb and lbs, or $ and USD. The s of ms is no plural."""
    unit = unit.casefold().rstrip(".")
    unit = unit.removesuffix("s") if len(unit) > 2 else unit
    return _SAME.get(unit, unit)


def check_unit(found: str, unit: str, expected: str | None) -> None:
    """`found` says where the unit stands. `expected` is None if the model was fitted on bare numbers."""
    if expected is None and unit != "%" and not re.fullmatch(CURRENCY, unit):  # a format may hide these two
        raise ColumnError(
            f"{found}, and the model was fitted on bare numbers. Write the values as in training."
        )
    if expected is not None and _plain(unit) != _plain(expected):
        raise ColumnError(
            f"{found}, and the model needs {cited(expected)}. Convert the column to {cited(expected)}."
        )


def check_signs(cells: Cells, name: str, written: Written, words: list[str], there: np.ndarray) -> None:
    """Nothing but numbers, of which only some have a % sign."""
    bare = np.zeros(len(words), bool)
    for index in np.flatnonzero(there).tolist():
        point, comma, unit = number(words[index])
        if unit not in ("", "%") or (point != point and comma != comma):
            return
        bare[index] = not unit and point != 0
    if bare.any():
        raise ColumnError(
            f"{first_marked(cells, name, written, bare)[1]}, without the % sign that other values have, so it "
            "could be a fraction or a percentage. Write every value with the sign",
            as_categories(name),
        )


def check_percentages(table: Table, learned: Habits, names: Sequence[str], highs: np.ndarray) -> None:
    """Percentages where the model had bare numbers, which reached `highs`: too far to be surely fractions."""
    for name, unit in set(table.habits.units) - set(learned.units):
        if unit == "%" and name in names and (high := highs[names.index(name)]) > 1:
            raise ColumnError(
                f"Column {cited(name)} of {table.source} has % signs, and the model was fitted on bare numbers up "
                f"to {high:g}, so 14% could be 14 or 0.14. Write the values as they were in training."
            )


def check_fractions(cells: Cells, name: str, values: np.ndarray) -> None:
    """Bare numbers where the model had percentages. A frame or a workbook holds 14% as 0.14, and text as 14%."""
    sizes = np.abs(values)
    doubtful = sizes > (1 if cells.separator is None else 0)
    if 2 * doubtful.sum() > (sizes > 0).sum():
        value = values[row := int(doubtful.argmax())]
        raise ColumnError(
            f"Column {cited(name)} has {value:g} in {cells.places.name(row)} of {cells.source}, and the model was "
            f"fitted on percentages, so it could be {value:g}% or {100 * value:g}%. Write the values with a % sign."
        )
