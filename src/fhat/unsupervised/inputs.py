"""Which columns of a table to explore, and those columns as points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhat.design import roles
from fhat.design.recipe import recipe_of
from fhat.design.rows import MOST_CODED
from fhat.design.sample import Held
from fhat.design.schema import Feature, Schema, Target, gather
from fhat.errors import Door, InputError, Keyword, counted, quoted, worded
from fhat.numerics import threads
from fhat.tables.table import Column, Table

MOST_CELLS = 5e8
MOST_SIDE = 10_000
"""The components come from a square matrix whose side is the fewer of the rows and the columns."""
DESCRIBES = "categories describe any clusters, but do not shape them"
_NO_REMEDIES = Door(controls=())
"""The reasons for leaving a column out come with remedies for a comparison, which `explore` cannot follow."""


@dataclass(frozen=True, eq=False)
class Inputs:
    source: str
    features: tuple[str, ...]
    names: tuple[str, ...]
    """Of the points' columns. A text column gives "name = level" for each of its 0/1 columns."""
    dates: frozenset[str]
    means: np.ndarray
    scales: np.ndarray
    """What each centred column was divided by."""
    scaled: bool
    descriptions: tuple[Column, ...]
    """Text columns that were set aside."""
    label: Column | None
    """A column that names the rows."""
    excluded: dict[str, str]
    notes: tuple[str, ...]

    def row_name(self, row: int) -> str:
        if self.label is None or self.label.gaps()[row]:
            return f"row {row:,}"
        value = self.label.values[row]
        return self.label.levels[value] if self.label.coded else f"{value:.15g}"


def _reasons(table: Table, offered: Sequence[Column]) -> dict[str, str]:
    numeric, texts = [c for c in offered if not c.coded], [c for c in offered if c.coded]
    numbers, low, high, _ = gather(table, [column.name for column in numeric])
    reasons = roles.number_reasons(numeric, numbers, low, high, texts)
    for column in texts:
        if why := roles.text_reason(column) or roles.too_many(len(column.occurring()[0]), MOST_CODED):
            reasons[column.name] = why
    return reasons


def _chosen(
    table: Table, features: Sequence[str] | None, drop: Sequence[str]
) -> tuple[list[Column], dict[str, str]]:
    """Categories make clumps of their own, so they are used only if asked for, or if numbers are lacking."""
    dropped = {table.column(name).name for name in drop if name not in table.labels}
    asked = table.columns if features is None else {c.name: c for c in map(table.column, features)}
    offered = [column for name, column in asked.items() if name not in dropped]
    if features is not None:
        return offered, {}
    reasons = _reasons(table, offered)
    usable = [column for column in offered if column.name not in reasons]
    if sum(not column.coded for column in usable) >= 2:
        reasons |= {column.name: DESCRIBES for column in usable if column.coded}
    excluded = {c.name: worded(reasons[c.name], _NO_REMEDIES) for c in offered if c.name in reasons}
    return [column for column in usable if column.name not in reasons], excluded


def _refuse_size(table: Table, width: int) -> None:
    if table.rows * width > MOST_CELLS or min(table.rows, width) > MOST_SIDE:
        raise InputError(
            f"With text coded as 0/1 columns {table.source} is {table.rows:,} x {width:,}. The limit is "
            f"{MOST_CELLS:,.0f} cells, and {MOST_SIDE:,} of either rows or columns. Use fewer columns."
        )


def prepare(
    table: Table, features: Sequence[str] | None, drop: Sequence[str], scale: bool
) -> tuple[Inputs, np.ndarray]:
    """What was used, and points[row, column]: filled, centred, and scaled with divisor n - 1."""
    if table.rows < 3:
        raise InputError(f"Too few rows: {table.source} has {table.rows}, and exploring needs 3. Add rows.")
    kept, excluded = _chosen(table, features, drop)
    schema = Schema(
        tuple(Feature(c.name, c.kind, c.levels, c.coded and bool(c.gaps().any())) for c in kept), Target("")
    )
    _refuse_size(table, schema.layout.width)
    rows = schema.rows(table)
    recipe = recipe_of(Held([rows], schema.layout)) if kept else None
    if recipe is None or not recipe.weight.any():
        why = "".join(f' "{name}" is left out: {reason}.' for name, reason in list(excluded.items())[:5])
        raise InputError(
            f"No column of {table.source} is left that varies.{why} Name some in ", Keyword("features"), "."
        )
    varies = np.flatnonzero(recipe.weight)
    scales = np.sqrt(table.rows / (table.rows - 1)) / recipe.weight[varies] if scale else np.ones(len(varies))
    points = np.empty((table.rows, len(varies)))

    def place(span: slice) -> None:
        np.divide(recipe.centred(rows[span])[varies].T, scales, out=points[span])

    threads.run(place, threads.spans(table.rows, schema.layout.chunk))
    notes = list(table.notes)
    if gappy := [column for column in kept if (column.coded or rows.gappy) and column.gaps().any()]:
        rules = {
            False: "a missing number becomes its column's mean",
            True: "missing text is a category of its own",
        }
        notes.append(
            f"Filled {counted(sum(int(column.gaps().sum()) for column in gappy), 'gap')} in "
            f"{quoted(column.name for column in gappy)}: "
            f"{', and '.join(rules[coded] for coded in sorted({column.coded for column in gappy}))}."
        )
    naming = [table.columns[name] for name, why in excluded.items() if why == roles.OWN_VALUE]
    label = next(iter([*naming, *table.labels.values()]), None)
    descriptions = tuple(table.columns[name] for name, why in excluded.items() if why == DESCRIBES)
    names = schema.names("{} = {}")
    inputs = Inputs(
        table.source,
        tuple(column.name for column in kept),
        tuple(names[position] for position in varies),
        frozenset(column.name for column in kept if column.kind == "date"),
        recipe.mean[varies],
        scales,
        scale,
        descriptions,
        label,
        excluded,
        tuple(notes),
    )
    return inputs, points
