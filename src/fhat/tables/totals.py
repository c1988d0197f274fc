"""Rows that add up the other rows."""

from dataclasses import replace

import numpy as np

from fhat.errors import listing
from fhat.tables.columns.levels import taken
from fhat.tables.summaries import summary_rows
from fhat.tables.table import Table

_CHECKED_COLUMNS = 30


def without_totals(table: Table, labelled: list[int]) -> Table:
    """`labelled` rows have a word such as Total. The word alone is not enough, since it may be a name."""
    totals = _confirmed(_numbers(table), labelled) if labelled else []
    table = _without(table, totals)
    others = summary_rows([*table.labels.values(), *table.columns.values()][:3], _numbers(table))
    if not totals and not others and table.rows > 4 and _last_row_adds_up(table, _numbers(table)):
        others = [table.rows - 1]
    return _without(table, others)


def _numbers(table: Table) -> list[np.ndarray]:
    return [column.values for column in table.columns.values() if column.kind == "number"][:_CHECKED_COLUMNS]


def _without(table: Table, totals: list[int]) -> Table:
    if not totals:
        return table
    kept = np.delete(np.arange(table.rows), totals)
    assert table.places.numbers is not None
    return replace(
        table,
        columns={name: taken(column, kept) for name, column in table.columns.items()},
        labels={name: taken(column, kept) for name, column in table.labels.items()},
        rows=len(kept),
        places=replace(table.places, numbers=table.places.numbers[kept]),
        notes=(*table.notes, f"Left out the totals in {listing([table.place(row) for row in totals])}."),
    )


def _confirmed(columns: list[np.ndarray], labelled: list[int]) -> list[int]:
    """Those where a column adds up, over the table or since the last total, or that hold every column's mean."""
    cases = [np.delete(values, labelled) for values in columns]
    wholes = [_summed(values) for values in cases]
    totals = []
    for start, row in zip([-1, *labelled], labelled, strict=False):
        sums = (
            _adds_up(values[row], *whole) or _adds_up(values[row], *_summed(values[start + 1 : row]))
            for values, whole in zip(columns, wholes, strict=True)
        )
        means = [
            abs(float(values[row]) * np.isfinite(own).sum() - total) < 1e-3 * abs(total)
            for values, own, (total, _) in zip(columns, cases, wholes, strict=True)
            if row >= len(values) - 3 and len(labelled) <= 3 and abs(values[row]) < 1e200
        ]
        if any(sums) or (means and all(means)):
            totals.append(row)
    # Where the word is just a level, a few of its rows will add up by chance.
    return totals if len(labelled) <= 2 or len(totals) > 0.7 * len(labelled) else []


def _last_row_adds_up(table: Table, columns: list[np.ndarray]) -> bool:
    """With no label to go by, most of its numbers must, and one is enough only if it stands alone."""
    filled = [values for values in columns if not np.isnan(values[-1])]
    # A sum exceeds each of its terms, which spares most tables the summing.
    large = [values for values in filled if not abs(values[-1]) <= np.fmax.reduce(np.abs(values[:-1][:50]))]
    if 2 * len(large) <= len(filled):
        return False
    sums = sum(_adds_up(values[-1], *_summed(values[:-1])) for values in large)
    there = sum(not column.gaps()[-1] for column in list(table.columns.values())[:_CHECKED_COLUMNS])
    return 2 * sums > len(filled) and (sums > 1 or there == 1 < len(table.columns))


def _summed(values: np.ndarray) -> tuple[float, float]:
    """The sum, and the largest size of a term."""
    values = values[np.isfinite(values)]
    with np.errstate(over="ignore", invalid="ignore"):
        return float(values.sum()), float(np.abs(values).max(initial=0))


def _adds_up(value: float, total: float, largest: float) -> bool:
    """To within the rounding of what was shown."""
    return abs(total) > largest and abs(float(value) - total) <= min(1e-3 * abs(total), 0.05 * largest)
