"""A table and a target become a problem: the rows to learn from, and an account of what was left out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fhat.design import roles
from fhat.design.facts import Facts, TableFacts
from fhat.design.rows import MOST_CODED, Rows
from fhat.design.schema import Feature, Schema, refuse_tiny
from fhat.design.target import learn_target, may_be_codes
from fhat.errors import InputError, Keyword, Note, Remedy, cannot_be, counted, quoted
from fhat.tables.options import Habits
from fhat.tables.table import Backend, Column, Table, find, match

MOST_CELLS = 2e9
"""Rows times columns, once text columns are coded as 0/1 columns."""
LONG = 500_000
FEWEST_MARKED = 10
"""Fewer gaps than this cannot show how their rows differ."""


@dataclass(frozen=True)
class Request:
    target: str
    features: Sequence[str] | None = None
    """These and no others, even if one looks like a row number or an identifier."""
    drop: Sequence[str] = ()
    task: str | None = None
    missing: str | None = "fill"
    """Either "fill" or "drop". None drops rows with gaps too, but refuses to lose over half of them."""
    group: str | None = None
    time: str | None = None
    keep_constants: bool = False
    marks_gaps: bool = True
    """Whether a numeric column with filled gaps brings a 0/1 column that marks them."""
    watched: Sequence[str] = ()
    """Identifiers that `features` passes over. They are looked at only to see whether rows share them."""
    uncoded: bool = False
    """Some model that will be fitted takes gaps and levels as they are."""
    borrows: bool = False
    """A table of over `LONG` rows need not be copied, since only a draw of its rows will outlive the call."""
    alone: bool = False
    """One model will be fitted, so a cluster's first pass may be all that it needs."""
    summarises_classes: bool = True
    """If the target holds classes, some model will need the columns' summary, which that pass can give."""

    def __post_init__(self) -> None:
        if self.missing not in ("fill", "drop", None):
            raise cannot_be("missing", self.missing, 'Use "fill" or "drop".')

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The columns that need reading, or None for all."""
        if self.features is None:
            return None
        named = (self.target, *self.features, *self.drop, *self.watched, self.group, self.time)
        return tuple(dict.fromkeys(name for name in named if name is not None))

    @property
    def needed(self) -> list[str]:
        """The columns in which a row must have a value, to be used at all."""
        return [self.target] if self.time is None else [self.target, self.time]

    @property
    def passes_over(self) -> bool:
        """Whether `features` may hide an identifier that should become the group."""
        return self.features is not None and self.group is None and self.time is None

    def watching(self, names: Collection[str], used: Collection[str]) -> "Request":
        """With the identifiers among a table's `names` watched, bar those that are `used`."""
        named = set(match(used, names).values())
        return replace(self, watched=[n for n in names if n not in named and roles.named_as_identifier(n)])

    def guards(self, name: str) -> bool:
        """Whether this column may be left out for saying nothing about a new row."""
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
    few_values: bool = False
    """The target was taken as a number, but it holds so few whole numbers that they may stand for classes."""
    found: str = ""
    """If it was fhat that found the groups or the times, the note that says so."""
    unsearched: bool = False
    """Nobody has yet looked for groups or times, which is left until a test needs them."""
    lowest: float = np.nan
    """The target's smallest value, which a draw of the rows may lack."""
    spare_dates: tuple[str, ...] = ()
    """Dates that are no input, and may still show that the rows run in time."""

    def values(self, name: str) -> np.ndarray:
        """A feature's numbers or codes."""
        names = [feature.name for feature in self.schema.numbers + self.schema.texts]
        return self.rows.line(names.index(name))

    def subset(self, which: np.ndarray) -> "Problem":
        return replace(
            self,
            rows=self.rows[which],
            positions=which if self.positions is None else self.positions[which],
            groups=None if self.groups is None else numbered(self.groups[which]),
            times=None if self.times is None else self.times[which],
        )


def columns_for(table: Table, request: Request) -> tuple[Request, list[str]]:
    """The request with the table's own spelling of its target, group and time, and the features on offer."""
    target = table.column(request.target).name
    group, time = (
        None if name is None else table.column(name).name for name in (request.group, request.time)
    )
    if target in (group, time):
        raise InputError(
            f'"{target}" is the target, so it cannot be the group or the time too. Name another.'
        )
    if time and table.columns[time].coded:
        raise InputError(
            Keyword("time", time), " holds categories, and not times. Give a column of dates or numbers."
        )
    dropped = {table.column(name).name for name in request.drop if name not in table.labels}
    if request.features is None:
        offered = [name for name in table.columns if name not in (target, group, time)]
    else:
        offered = [*dict.fromkeys(table.column(name).name for name in (*request.features, *request.watched))]
    if target in offered:
        raise InputError(
            f'"{target}" is the target, so it cannot be a feature too. Take it out of ',
            Keyword("features", bare=True),
            ".",
        )
    return replace(request, target=target, group=group, time=time), [n for n in offered if n not in dropped]


def _may_label(column: Column) -> bool:
    if column.kind != "number":
        return column.kind == "text"
    return np.array_equal(head := column.values[:64], np.rint(head), equal_nan=True)


def dropped_labels(table: Table, request: Request) -> tuple[str, ...]:
    """The dropped columns that hold text or whole numbers. They are no inputs, but may still show groups of rows."""
    names = set(match(request.drop, table.columns).values()) - {find(request.target, table.columns)}
    return tuple(name for name in sorted(names) if _may_label(table.columns[name]))


def _lacking_notes(facts: Facts) -> list[str]:
    if facts.rows < 2:
        raise InputError(
            f"Too few rows: {facts.table.source} has {counted(facts.rows, 'row')} with a value for "
            f"{quoted(facts.lacking)}. Add rows."
        )
    lacking = facts.lacking.items()
    return [f'Left out {counted(n, "row")} with no value for "{name}".' for name, n in lacking if n]


def _most_levels(facts: Facts, request: Request) -> int:
    return facts.most_levels if request.uncoded else MOST_CODED


def _excluded(facts: Facts, request: Request) -> dict[str, str]:
    """The features to leave out, and why. A counter such as x = 1..n stays if there is nothing else."""
    names = facts.features
    reasons = facts.reasons() if request.features is None or request.watched else {}
    most = _most_levels(facts, request)
    for name in [name for name in names if name not in reasons and facts.table.columns[name].coded]:
        if reason := roles.too_many(len(facts.levels(name)), most):
            reasons[name] = reason
    excluded = {name: reasons[name] for name in names if name in reasons and request.guards(name)}
    excluded = dict.fromkeys(request.watched, roles.LABEL) | excluded
    if request.keep_constants:
        excluded = {name: why for name, why in excluded.items() if why != roles.CONSTANT}
    counters = [name for name, why in excluded.items() if why in (roles.ROW_NUMBER, roles.OWN_DATE)]
    counters = [name for name in counters if not roles.named_as_label(name)]
    if len(excluded) == len(names) and len(counters) == 1:
        del excluded[counters[0]]
    if len(excluded) == len(names) and request.features != ():
        why = [Note(f' "{name}" is left out: ', reason, ".") for name, reason in list(excluded.items())[:5]]
        remedy = " Add a column, or drop fewer."
        if excluded or request.group or request.time:
            anyway = Remedy(", or name a column in ", Keyword("features"), " to use it anyway")
            remedy = Note(" Add a column that describes the rows to the file", anyway, ".")
        raise InputError(f'No column is left to predict "{request.target}" from.', *why, remedy)
    return excluded


def _gap_note(counts: Mapping[str, int], facts: Facts, request: Request) -> str:
    """What is done about the gaps that each of these features has."""
    incomplete, missing, fill = facts.incomplete(), request.missing, Keyword("missing", "fill")
    worst = sorted(counts, key=lambda name: (-counts[name], name))
    where = ", ".join(f'{counts[name]:,} in "{name}"' for name in worst[:5])
    where += f", and others in {counted(len(worst) - 5, 'more column')}" if len(worst) > 5 else ""
    if missing == "fill":
        coded = [facts.table.columns[name].coded for name in counts]
        learned = " (trees learn where it belongs instead)" if request.uncoded else ""
        rules = [] if all(coded) else [f"a missing number becomes the training rows' mean{learned}"]
        rules += ["missing text is a category of its own"] if any(coded) else []
        filled = counted(sum(counts.values()), "gap")
        return f"Filled {filled} in {counted(incomplete, 'row')} ({where}): {', and '.join(rules)}."
    if facts.rows - incomplete < 2:
        raise InputError(
            f"Too few rows are complete: there are gaps ({where}). Use ", fill, ", or drop those columns."
        )
    if missing is None and 2 * incomplete > facts.rows:
        raise InputError(
            f"Only {facts.rows - incomplete:,} of the {facts.rows:,} rows are complete: there are gaps ({where}). ",
            Note("Leave those columns out with ", Keyword("drop"), ", or keep every row with ", fill, ". "),
            Note("To fit the complete rows alone, give ", Keyword("missing", "drop"), "."),
        )
    return Note(f"Left out {counted(incomplete, 'row')} with a gap ({where}). ", Remedy(fill, " keeps them."))


def _groupless_note(name: str, lacking: int, rows: int) -> str:
    """Very many gaps are likely the lower rows of merged cells, which would be parted from their first row."""
    if 3 * lacking > rows:
        raise InputError(
            f'{lacking:,} of the {rows:,} rows have no value for "{name}", so it cannot show which belong together. '
            "Write the group in every row, and not only in the first of each."
        )
    return f'Took the {counted(lacking, "row")} with no value for "{name}" as one group.'


def _feature(column: Column, facts: Facts, most_levels: int) -> Feature:
    if not column.coded:
        return Feature(column.name, column.kind, missing_codes=column.missing_codes)
    if len(levels := facts.levels(column.name)) > most_levels:
        raise InputError(
            f'"{column.name}" has too many different values: the limit is {most_levels:,}. '
            "Merge its rare values, or leave it out."
        )
    labels = tuple(sorted(pair for pair in column.value_labels.items() if pair[1] in levels))
    return Feature(column.name, column.kind, tuple(levels), facts.gaps(column.name) > 0, value_labels=labels)


def _gap_marks(holed: Mapping[str, int], facts: Facts) -> tuple[Feature, ...]:
    """A missing value often says something, as a missing income does, and the mean in its place hides that."""
    columns = facts.table.columns
    return tuple(
        Feature(f"{name} is missing", "boolean", ("False", "True"), gaps_of=name)
        for name, count in holed.items()
        if FEWEST_MARKED <= count < facts.rows
        and not columns[name].coded
        and f"{name} is missing" not in columns
    )


def outline(facts: Facts, request: Request) -> Problem:
    """Decide which columns and rows to use, wherever they are. The problem's rows hold only `facts.target()`."""
    table, notes = facts.table, [*facts.table.notes, *_lacking_notes(facts)]
    excluded = _excluded(facts, request)
    facts.keep([name for name in facts.features if name not in excluded])
    if request.features is None:
        excluded |= dict.fromkeys(table.labels, roles.LABEL)
    if holed := {name: count for name in facts.features if (count := facts.gaps(name))}:
        notes.append(_gap_note(holed, facts, request))
        if request.missing != "fill":
            facts.drop_incomplete()
    if request.group is not None and (lacking := facts.gaps(request.group)):
        notes.append(_groupless_note(request.group, lacking, facts.rows))
    target, values = learn_target(table, facts.target(), request.task)
    features = tuple(
        _feature(table.columns[name], facts, _most_levels(facts, request)) for name in facts.features
    )
    if marks := _gap_marks(holed, facts) if request.missing == "fill" and request.marks_gaps else ():
        notes.append(
            f"Added {quoted((own.name for own in marks), 3)}, since a gap may say something by itself."
        )
    schema = Schema(features + marks, target)
    if uncoded := [
        own.name for own, width in zip(schema.texts, schema.layout.widths, strict=True) if not width
    ]:
        notes.append(
            f"Only trees and naive Bayes use {quoted(uncoded)}: other models take up to {MOST_CODED} levels."
        )
    low, high = facts.ranges()
    refuse_tiny(schema.number_names, high - low)
    gappy = request.missing == "fill" and not holed.keys().isdisjoint(schema.number_names)
    used = {request.target, request.group, request.time, *facts.features}
    spare = [own for own in table.columns if own not in used and excluded.get(own) in (None, roles.OWN_DATE)]
    return Problem(
        schema=schema,
        rows=Rows.of(np.empty((0, len(values))), values, gappy),
        positions=None,
        low=low,
        high=high,
        groups=None,
        times=None,
        excluded=excluded,
        notes=tuple(notes),
        source=table.source,
        backend=table.backend,
        habits=table.habits,
        few_values=request.task is None and not target.levels and may_be_codes(values),
        lowest=float(values.min()),
        spare_dates=tuple(name for name in spare if table.columns[name].kind == "date"),
    )


def all_differ(values: np.ndarray) -> bool:
    """Gaps count as different."""
    ordered = np.sort(values)
    return bool((ordered[1:] != ordered[:-1]).all())


def numbered(labels: np.ndarray) -> np.ndarray:
    """From 0, with equal numbers for equal labels."""
    return np.unique(labels, return_inverse=True)[1]


def pose(table: Table, request: Request) -> Problem:
    """The problem with its rows, for a table in memory."""
    request, features = columns_for(table, request)
    facts = TableFacts(table, features, request.needed, request.borrows and table.rows > LONG)
    problem = outline(facts, request)
    if facts.rows * (width := problem.schema.layout.width) > MOST_CELLS:
        raise InputError(
            f"With text coded as 0/1 columns the table is {facts.rows:,} x {width:,}, and the limit is "
            f"{MOST_CELLS:,.0f} cells. Drop the text columns with the most values",
            Remedy(", or work through a file in pieces with ", Keyword("scheduler", "local")),
            ".",
        )
    codes, used = problem.schema.codes(table), facts.used
    return replace(
        problem,
        rows=replace(problem.rows, numbers=facts.numbers, codes=codes if used is None else codes[:, used]),
        positions=used,
        groups=None if request.group is None else numbered(facts.column(request.group).values),
        times=None if request.time is None else facts.column(request.time).values.copy(),
    )
