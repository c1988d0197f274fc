"""How to read every partition so that together they read as the whole table would.

One partition may be too little to tell that a column is text, which mark is the decimal one, or that "yes" is a
spelling of "Yes". So text is counted as it is written, and the reader then judges the whole table's words once.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np

from fhat.design.problem import Request
from fhat.design.roles import named_as_identifier
from fhat.distributed.passes import Passes
from fhat.distributed.posing.census import Census, count
from fhat.distributed.reading.partitions import Piece, Reading
from fhat.distributed.reading.sources import Source
from fhat.errors import InputError
from fhat.tables.columns.cells import Written
from fhat.tables.columns.levels import categories
from fhat.tables.columns.refusals import as_categories, as_missing
from fhat.tables.columns.spellings import first_year
from fhat.tables.options import FRESH, ReadOptions
from fhat.tables.reading import read
from fhat.tables.table import Kind, about, match

MINIATURE = 20_000
"""About how many rows stand in for a text column."""
TRIED = 5000
"""So many rows of a Parquet file show how to read it. The other workers wait meanwhile."""


def _learned(reading: Reading, census: Census) -> Reading:
    """A column that is text anywhere is text everywhere, and so is a habit that no partition contradicts."""
    texts = [name for name, tally in census.tallies.items() if {"text", "boolean"} & set(tally.kinds)]
    options = replace(reading.options, as_text=tuple(dict.fromkeys((*reading.options.as_text, *texts))))
    habits = reading.habits or FRESH
    for habit in ("decimal", "day_first"):
        shown = {getattr(own, habit) for own in census.habits} - {None}
        if len(shown) == 1 and getattr(habits, habit) is None:
            habits = replace(habits, **{habit: shown.pop()})
    # A unit once seen is expected everywhere, so that the reader refuses a partition that has another.
    units = dict(sorted(pair for own in census.habits for pair in own.units)) | dict(habits.units)
    habits = replace(habits, units=tuple(sorted(units.items())))
    if not census.refusals:
        habits = replace(habits, centuries=_centuries(census))
    return replace(reading, options=options, habits=habits)


def _centuries(census: Census) -> tuple[tuple[str, int], ...]:
    """From the years of all partitions, since one of them may span too few to show the century."""
    return tuple(
        (name, first_year(np.array([year for _, year in pairs])))
        for name, pairs in groupby(sorted(census.short_years), itemgetter(0))
    )


def _miniature(words: Counter[str]) -> Written:
    listed = sorted(words)
    counts = np.array([words[word] for word in listed]) * min(MINIATURE / words.total(), 1)
    return Written(listed, np.repeat(np.arange(len(listed), dtype=np.int32), np.ceil(counts).astype(int)))


def _mixed(name: str, holds: str, word: str | None = None) -> InputError:
    return InputError(f'Column "{name}" holds {holds}. ', as_missing(word), as_categories(name))


def _refuse_measured(name: str, written: Written, options: ReadOptions) -> None:
    """A partition of nothing but "unknown" is text, but that must not turn a column of numbers into text."""
    try:
        cells = {"column": [written.words[code] for code in written.codes.tolist()]}
        is_text = read(cells, replace(options, as_text=(), skip=())).column("column").coded
    except InputError:
        is_text = False
    if not is_text:
        word = min(written.words, key=lambda word: sum(map(str.isdigit, word)))
        raise _mixed(name, f'mostly numbers or dates, but in some partition text such as "{word}"', word)


def _tidied(census: Census, exact: set[str], options: ReadOptions) -> tuple[dict, list[str]]:
    tidied: dict[str, tuple[Kind, dict[str, str]]] = {}
    notes = []
    for name, tally in census.tallies.items():
        if {"number", "date"} <= set(tally.kinds):
            raise _mixed(name, f"numbers in {tally.kinds['number']} and dates in {tally.kinds['date']}")
        if not tally.words or name in exact or tally.declared is not None or set(tally.kinds) == {"boolean"}:
            continue
        written = _miniature(tally.words)
        _refuse_measured(name, written, options)
        column, missed, told = categories(name, written, lambda: census.writes_na)
        codes = column.values[np.searchsorted(written.codes, np.arange(len(written.words)))]
        levels = zip(written.words, np.array([*column.levels, ""], object)[codes], strict=True)
        changed = {word: level for word, level in levels if word != level}
        if changed or column.kind == "boolean":
            tidied[name] = column.kind, changed
        notes += [about([name], note) for note in told]
        notes += [f'Read "{word}" in "{name}" as missing.' for word in missed if word]
    return tidied, notes


def _trial(options: ReadOptions, request: Request, watch: bool, piece: Piece) -> tuple[Request, Reading]:
    """What one partition shows. With `watch`, identifiers that the features pass over are read too."""
    piece = piece.head(TRIED)
    if watch:
        names = Reading(options, (), spare=named_as_identifier)(piece).columns
        request = request.watching(names, request.columns or ())
    reading = Reading(options, request.columns)
    return request, _learned(reading, count(reading, request, False, piece))


def settle(
    passes: Passes, source: Source, options: ReadOptions, request: Request, watch: bool
) -> tuple[Request, Reading, Census, list[str]]:
    """The request with any identifiers watched, the reading, the census that it gives, and the reader's notes.

    The first partition usually shows how to read them all. If a later one shows more, the count starts again.
    """

    def counted(reading: Reading) -> Census:
        return passes.over(source.bundles, partial(count, reading, request, False))

    request, reading = Passes().over([source.pieces[:1]], partial(_trial, options, request, watch))
    while reading != (wiser := _learned(reading, census := counted(reading))):
        reading = wiser
    exact = set(match(options.as_text, census.accepted().names).values())
    tidied, notes = _tidied(census, exact, options)
    if tidied:
        reading = replace(reading, tidied=tidied)
        census = counted(reading).accepted()
    return request, reading, census, census.told() + notes
