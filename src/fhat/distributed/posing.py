"""Partitions and a target become a problem, by the rules of `design.problem` applied to counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fhat.design import roles
from fhat.design.problem import Problem, Request, gap_note, groupless_notes, lacking_notes, ordering, standing
from fhat.design.rows import Rows
from fhat.design.schema import Feature, Schema, Target, refuse_tiny
from fhat.design.target import MOST_CLASSES, learn_target
from fhat.distributed.census import Census, count
from fhat.distributed.column_types import settle
from fhat.distributed.loading import Loader
from fhat.distributed.passes import Passes
from fhat.distributed.sources import Source
from fhat.distributed.tallies import MOST_WORDS, Tally
from fhat.errors import InputError
from fhat.tables.columns.levels import coded
from fhat.tables.options import Habits, ReadOptions
from fhat.tables.table import Column, Table


@dataclass(frozen=True, eq=False)
class Posed:
    source: Source
    loader: Loader
    outline: Problem
    """The problem without its rows."""
    texts: Sequence[str]
    """Every column that must be read as text, in use or not."""

    @property
    def size(self) -> int:
        return int(self.loader.starts[-1])


def _stand_in(name: str, tally: Tally, rows: int = 0) -> Column:
    """A column of this kind that takes each of the tally's values, in turn, for so many rows."""
    if tally.coded:
        return coded(name, sorted(tally.words), np.resize(np.arange(len(tally.words)), rows), tally.kind)
    values = sorted(tally.values | {tally.low, tally.high})
    return Column(name, tally.kind, np.resize(values, rows), whole=tally.whole)


def _reason(name: str, tally: Tally, rows: int) -> str | None:
    if tally.words:
        verdict = roles.text_verdict(name, list(tally.words), rows, rows - tally.present)
        repeats = tally.repeats or tally.words.total() > len(tally.words)
        if len(tally.words) < MOST_WORDS or (verdict == roles.IDENTIFIER and repeats):
            return verdict
        return roles.OWN_VALUE if tally.words.total() <= 2 * MOST_WORDS else _crowded(tally)
    if not tally.low < tally.high:
        return roles.CONSTANT if tally.present else roles.EMPTY
    if tally.sketch is None or not roles.worth_sorting(name, tally.kind, rows, tally.low, tally.high):
        return None
    distinct, pasted = tally.sketch.distinct(tally.present), partial(tally.sketch.pasted, tally.present)
    return roles.whole_verdict(name, tally.kind, tally.present, distinct, tally.low, tally.high, pasted)


def _crowded(tally: Tally) -> str:
    many = f"{len(tally.words):,}{' or more' * (len(tally.words) == MOST_WORDS)}"
    return f"it has {many} different values, and the limit is {roles.MOST_LEVELS}"


def _feature(name: str, tally: Tally, rows: int) -> Feature:
    if len(tally.words) > roles.MOST_LEVELS:
        raise InputError(
            f'"{name}" cannot be used: {_crowded(tally)}. Merge its rare values, or leave it out.'
        )
    return Feature(name, tally.kind, tuple(sorted(tally.words)), tally.coded and tally.present < rows)


def _target(table: Table, name: str, tally: Tally, rows: int, task: str | None) -> Target:
    if len(tally.words or tally.values) > MOST_CLASSES and task != "regression" and (tally.words or task):
        raise InputError(
            f'The target "{name}" has over {MOST_CLASSES} classes, which is the limit. Merge rare classes, or '
            "take it as a number."
        )
    target = learn_target(table, _stand_in(name, tally, min(rows, 4 * MOST_CLASSES)), None, task)[0]
    refuse_tiny([name], np.array([tally.high - tally.low]))
    return target


def _holed(census: Census, kept: Sequence[str]) -> dict[str, int]:
    gaps = {name: sum(census.sizes) - census.tallies[name].present for name in kept}
    return {name: found for name, found in gaps.items() if found}


def pose(passes: Passes, source: Source, options: ReadOptions, request: Request) -> Posed:
    reading, census, notes = settle(passes, source, options, request)
    rows, tallies = sum(census.sizes), census.tallies
    table = Table({name: _stand_in(name, tallies[name]) for name in census.names}, 0, source.name)
    target, names = table.column(request.target).name, list(census.features)
    group, time = (column.name if column else None for column in ordering(table, request, target))
    needed = [target, *([time] if time else [])]
    notes += lacking_notes(census.lacking, rows, needed, source.name)

    reasons = {
        name: why for name in filter(request.guards, names) if (why := _reason(name, tallies[name], rows))
    }
    excluded = standing(names, reasons, request, target)
    excluded |= dict.fromkeys(census.labels if request.features is None else (), roles.LABEL)
    kept = [name for name in names if name not in excluded]
    request = replace(request, target=target, features=kept, drop=(), watched=(), group=group, time=time)
    columns, texts = request.columns or (), reading.options.as_text
    as_text = [name for name in texts if name in columns or name in options.as_text]
    reading = replace(reading, columns=columns, options=replace(reading.options, as_text=as_text))

    holed = _holed(census, kept)
    holed_texts = [name for name in holed if table.columns[name].coded]
    if holed and request.missing == "drop":
        needed += holed
        census = count(passes, source.pieces, reading, request, complete=True).accepted()
        notes.append(gap_note(holed, holed_texts, rows - sum(census.sizes), rows, "drop"))
    elif holed:
        if holed != _holed(census, names):
            census = count(passes, source.pieces, reading, request).accepted()
        notes.append(gap_note(holed, holed_texts, census.incomplete, rows, "fill"))

    rows, tallies = sum(census.sizes), census.tallies
    if group is not None:
        notes += groupless_notes(group, rows - tallies[group].present, rows)
    features = tuple(_feature(name, tallies[name], rows) for name in kept)
    schema = Schema(features, _target(table, target, tallies[target], rows, request.task))
    numeric = [feature.name for feature in schema.numbers]
    low = np.array([tallies[name].low for name in numeric])
    high = np.array([tallies[name].high for name in numeric])
    refuse_tiny(numeric, high - low)
    gappy, starts = bool(_holed(census, numeric)), np.cumsum([0, *census.sizes])
    outline = Problem(
        schema=schema,
        rows=Rows.of(np.empty((0, 0))),
        positions=None,
        low=low,
        high=high,
        groups=None,
        times=None,
        excluded=excluded,
        notes=tuple(notes),
        source=source.name,
        backend=source.backend,
        habits=replace(reading.habits or Habits(), missing_words=tuple(options.missing_words)),
    )
    return Posed(source, Loader(reading, schema, tuple(needed), gappy, group, time, starts), outline, texts)
