"""A table and a target become a problem: the rows to learn from, and an account of what was left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fhat.design import roles
from fhat.design.rows import Rows
from fhat.design.schema import Feature, Schema, Target, gather, refuse_extremes, refuse_tiny
from fhat.design.target import learn_target
from fhat.errors import InputError, counted, quoted
from fhat.tables.limits import check_memory
from fhat.tables.options import Habits
from fhat.tables.table import Backend, Column, Table, match

MOST_CELLS = 2e9
"""Rows times columns, once text columns are coded as 0/1 columns."""


@dataclass(frozen=True)
class Request:
    target: str
    features: Sequence[str] | None = None
    """These and no others, whatever the guards think of them."""
    drop: Sequence[str] = ()
    task: str | None = None
    missing: str = "fill"
    group: str | None = None
    time: str | None = None
    keep_constants: bool = False
    watched: Sequence[str] = ()
    """Identifiers that `features` passes over. They are looked at only to see whether rows share them."""

    def __post_init__(self) -> None:
        if self.missing not in ("fill", "drop"):
            raise InputError(f'missing cannot be "{self.missing}". Use "fill" or "drop".')

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The columns that need reading, or None for all."""
        if self.features is None:
            return None
        named = (self.target, *self.features, *self.drop, *self.watched, self.group, self.time)
        return tuple(dict.fromkeys(name for name in named if name is not None))

    @property
    def passes_over(self) -> bool:
        """Whether `features` may hide an identifier that should become the group."""
        return self.features is not None and self.group is None and self.time is None

    def watching(self, names: Collection[str]) -> "Request":
        """With the identifiers among a table's `names` watched."""
        if not self.passes_over:
            return self
        named = set(match(self.columns or (), names).values())
        return replace(self, watched=[n for n in names if n not in named and roles.named_as_identifier(n)])

    def guards(self, name: str) -> bool:
        return self.features is None or name in self.watched


@dataclass(frozen=True, eq=False)
class Problem:
    schema: Schema
    rows: Rows
    positions: np.ndarray | None
    """Where each row stands in the table, from 0. None if every row is used."""
    low: np.ndarray
    high: np.ndarray
    """The range of each numeric feature."""
    groups: np.ndarray | None
    """Each row's group, numbered from 0."""
    times: np.ndarray | None
    excluded: dict[str, str]
    notes: tuple[str, ...]
    source: str
    backend: Backend
    habits: Habits

    def subset(self, which: np.ndarray) -> "Problem":
        return replace(
            self,
            rows=self.rows[which],
            positions=which if self.positions is None else self.positions[which],
            groups=None if self.groups is None else np.unique(self.groups[which], return_inverse=True)[1],
            times=None if self.times is None else self.times[which],
        )


def offered(table: Table, request: Request, target: str) -> list[Column]:
    dropped = {table.column(name).name for name in request.drop if name not in table.labels}
    if request.features is None:
        dropped |= {table.column(name).name for name in (request.group, request.time) if name is not None}
        return [column for name, column in table.columns.items() if name != target and name not in dropped]
    asked = {column.name: column for column in map(table.column, (*request.features, *request.watched))}
    if target in asked:
        raise InputError(f'"{target}" is the target, so it cannot be a feature too. Take it out of features.')
    return [column for name, column in asked.items() if name not in dropped]


def lacking_notes(lacking: Mapping[str, int], left: int, needed: Sequence[str], source: str) -> list[str]:
    """What to say of the rows that lack each `needed` column. With too few rows left, that is a refusal."""
    if left < 2:
        raise InputError(
            f"Too few rows: {source} has {counted(left, 'row')} with a value for {quoted(needed)}. Add rows."
        )
    return [f'Left out {counted(n, "row")} with no value for "{name}".' for name, n in lacking.items() if n]


def groupless_notes(name: str, lacking: int, rows: int) -> list[str]:
    """So many gaps are likely the lower rows of merged cells, and would be tested apart from their first."""
    if 3 * lacking > rows:
        raise InputError(
            f'{lacking:,} of the {rows:,} rows have no value for "{name}", so it cannot show which belong together. '
            "Write the group in every row, and not only in the first of each."
        )
    return [f'Took the {counted(lacking, "row")} with no value for "{name}" as one group.'] * bool(lacking)


def _rows_with(table: Table, needed: Sequence[Column], notes: list[str]) -> np.ndarray | None:
    gaps, lacking = np.zeros(table.rows, bool), {}
    for column in needed:
        lacking[column.name] = int((column.gaps() & ~gaps).sum())
        gaps |= column.gaps()
    notes += lacking_notes(lacking, table.rows - sum(lacking.values()), [*lacking], table.source)
    return np.flatnonzero(~gaps) if gaps.any() else None


def _used(column: Column, used: np.ndarray | None) -> np.ndarray:
    return column.values if used is None else column.values[used]


def _feature(column: Column, used: np.ndarray | None) -> Feature:
    if not column.coded:
        return Feature(column.name, column.kind)
    levels, gaps = column.occurring(used)
    if len(levels) > roles.MOST_LEVELS:
        raise InputError(
            f'"{column.name}" has {len(levels):,} different values, and the limit is {roles.MOST_LEVELS}. '
            "Merge its rare values, or leave it out."
        )
    return Feature(column.name, column.kind, tuple(levels), bool(gaps))


def standing(
    names: Sequence[str], reasons: Mapping[str, str], request: Request, target: str
) -> dict[str, str]:
    """The reasons that stand. A counter such as x = 1..n stays when it is all there is to predict from."""
    excluded = {name: reasons[name] for name in names if name in reasons and request.guards(name)}
    excluded = dict.fromkeys(request.watched, roles.LABEL) | excluded
    if request.keep_constants:
        excluded = {name: why for name, why in excluded.items() if why != roles.CONSTANT}
    counters = [name for name, why in excluded.items() if why in (roles.ROW_NUMBER, roles.OWN_DATE)]
    counters = [name for name in counters if not roles.named_as_label(name)]
    if len(excluded) == len(names) and len(counters) == 1:
        del excluded[counters[0]]
    if len(excluded) == len(names) and request.features != ():
        why = "".join(f' "{name}" is left out: {reason}.' for name, reason in list(excluded.items())[:5])
        hidden = excluded or request.group or request.time
        remedy = "Name a column in features= to use it anyway." if hidden else "Add a column, or drop fewer."
        raise InputError(f'No column is left to predict "{target}" from.{why} {remedy}')
    return excluded


def gap_note(
    counts: Mapping[str, int], coded: Collection[str], incomplete: int, rows: int, missing: str
) -> str:
    """A sentence on what is done about the gaps that each column has, in `incomplete` of the rows."""
    worst = sorted(counts, key=lambda name: (-counts[name], name))
    where = ", ".join(f'{counts[name]:,} in "{name}"' for name in worst[:5])
    where += f", and others in {counted(len(worst) - 5, 'more column')}" if len(worst) > 5 else ""
    if missing == "drop":
        if rows - incomplete < 2:
            raise InputError(
                f'Too few rows are complete: there are gaps ({where}). Use missing="fill", or drop those columns.'
            )
        return f'Left out {counted(incomplete, "row")} with a gap ({where}). missing="fill" keeps them.'
    rules = ["a missing number becomes the training rows' mean"] * (len(coded) < len(counts))
    rules += ["missing text is a category of its own"] * bool(coded)
    filled = counted(sum(counts.values()), "gap")
    return f"Filled {filled} in {counted(incomplete, 'row')} ({where}): {', and '.join(rules)}."


def _incomplete(holed: list[Column], used: np.ndarray | None, missing: str, notes: list[str]) -> np.ndarray:
    gaps = {column.name: column.gaps() if used is None else column.gaps()[used] for column in holed}
    incomplete = np.logical_or.reduce(list(gaps.values()))
    counts, coded = (
        {name: int(found.sum()) for name, found in gaps.items()},
        [c.name for c in holed if c.coded],
    )
    notes.append(gap_note(counts, coded, int(incomplete.sum()), len(incomplete), missing))
    return incomplete


def ordering(table: Table, request: Request, target: str) -> tuple[Column | None, Column | None]:
    group, time = (None if name is None else table.column(name) for name in (request.group, request.time))
    if target in [column.name for column in (group, time) if column]:
        raise InputError(
            f'"{target}" is the target, so it cannot be the group or the time too. Name another.'
        )
    if time and time.coded:
        raise InputError(
            f'time="{time.name}" holds categories, and not times. Give a column of dates or numbers.'
        )
    return group, time


def pose(table: Table, request: Request) -> Problem:
    answer, notes = table.column(request.target), list(table.notes)
    group, time = ordering(table, request, answer.name)
    candidates = offered(table, request, answer.name)
    used = _rows_with(table, [answer, *([time] if time else [])], notes)
    numeric = [column for column in candidates if not column.coded]
    check_memory(8 * table.rows * (len(candidates) + 2), table.source)
    numbers, low, high, gappy = gather(table, [column.name for column in numeric], used)

    reasons = {}
    if request.features is None or request.watched:
        texts = [column for column in candidates if column.coded]
        reasons = roles.number_reasons(numeric, numbers, low, high, [answer, *texts], used)
        reasons |= {column.name: why for column in texts if (why := roles.text_reason(column, used))}
    excluded = standing([column.name for column in candidates], reasons, request, answer.name)
    kept = [column for column in candidates if column.name not in excluded]
    places = [place for place, column in enumerate(numeric) if column.name not in excluded]
    names = [numeric[place].name for place in places]
    for to, place in enumerate(places):
        if to != place:
            numbers[to] = numbers[place]
    numbers, low, high = numbers[: len(places)], low[places], high[places]
    refuse_extremes(table, names, np.fmax(-low, high))

    holed = [numeric[place] for place in places if gappy[place]]
    holed += [column for column in kept if column.coded and _used(column, used).min() < 0]
    if holed:
        incomplete = _incomplete(holed, used, request.missing, notes)
        if request.missing == "drop":
            used = np.flatnonzero(~incomplete) if used is None else used[~incomplete]
            numbers, low, high, _ = gather(table, names, used)
    refuse_tiny(names, high - low)
    target, values = learn_target(table, answer, used, request.task)
    schema = _schema(kept, used, target, values)
    codes = schema.codes(table)
    rows = Rows(
        numbers,
        codes if used is None else codes[:, used],
        values,
        gappy=request.missing == "fill" and any(not column.coded for column in holed),
    )
    groups = None if group is None else np.unique(_used(group, used), return_inverse=True)[1]
    if group is not None:
        gaps = group.gaps() if used is None else group.gaps()[used]
        notes += groupless_notes(group.name, int(gaps.sum()), len(gaps))
    times = None if time is None else _used(time, used).copy()
    excluded |= dict.fromkeys(table.labels, roles.LABEL) if request.features is None else {}
    return Problem(
        schema,
        rows,
        used,
        low,
        high,
        groups,
        times,
        excluded,
        tuple(notes),
        table.source,
        table.backend,
        table.habits,
    )


def _schema(kept: list[Column], used: np.ndarray | None, target: Target, values: np.ndarray) -> Schema:
    if not target.levels:
        refuse_tiny([target.name], np.ptp(values)[None])
    schema = Schema(tuple(_feature(column, used) for column in kept), target)
    if len(values) * schema.layout.width > MOST_CELLS:
        raise InputError(
            f"With text coded as 0/1 columns the table is {len(values):,} x {schema.layout.width:,}, and the limit "
            f"is {MOST_CELLS:,.0f} cells. Drop the text columns with the most values, or work through a file in "
            'pieces with scheduler="local".'
        )
    return schema
