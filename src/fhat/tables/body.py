"""The rows under a header, without what people add to a table: gaps, repeated headers, footnotes and totals.

A label only makes a row suspect as a total, since it may be a name or a level. Its rows go if the numbers of every one
of them fit, and fit too well for chance.
"""

import math
import re
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile

import numpy as np
import polars as pl

from fhat.errors import counted, listing
from fhat.numerics import threads
from fhat.tables.columns.cells import BULK_ROWS, Cells, Needs, Raw, Written, encoded, numbers
from fhat.tables.columns.levels import Identifiers, taken
from fhat.tables.columns.spellings import is_numeral
from fhat.tables.frames import SAVED_INDEX, from_series
from fhat.tables.header import distinct_names
from fhat.tables.table import Column, Places, Table, cited, named

TOTAL = r"(?:grand |sub-?)?(?:total[set]?|totaal|sum|summe|suma|soma|gesamt(?:ergebnis)?|итого|合计|合計)"
_SUM = rf"(?i)^\s*{TOTAL}\b|\btotal\s*$"
_SUSPECT = rf"{_SUM}|^\s*(?:average|avg|mean|count)\b|\b(?:average|avg|mean|count)\W*$"
_MOST_ROWS, _MOST_COLUMNS, _MOST_ROUNDS = 2000, 30, 20
_PADDING = " \t\r\n\xa0\ufeff"
_SUMMARY = re.compile(rf"(?i)(?:{TOTAL}|average|avg|mean|median|min|max|count|overall|all)\b.{{0,20}}")
_SURE_SUMMARY = re.compile(rf"(?i){TOTAL}\b|(?:average|avg|mean|median):?$")
"""The words of `_SUMMARY` that are unlikely to name a case, as Max and Count might."""
FOOTNOTE = re.compile(r"(?i)(?:sources?|notes?) ?:|[#*©]+\s|```|\(\d+\srows?\b")


def without_totals(table: Table, cells: Cells) -> Table:
    numbers = [column.values for column in table.columns.values() if column.kind == "number"][:_MOST_COLUMNS]
    suspects = _suspects(table, cells, numbers) if numbers and table.rows > 2 else {}
    # A suspect that is a case spoils the sums for the others, so they are judged again without it.
    for _ in range(_MOST_ROUNDS):
        chances = _chances(numbers, {row: label for label, rows in suspects.items() for row in rows})
        if not (cases := [label for label, rows in suspects.items() if not _summarise(label, rows, chances)]):
            break
        del suspects[max(cases, key=lambda label: len(suspects[label]))]
    if not (totals := sorted({row for label in suspects.keys() - cases for row in suspects[label]})):
        return table
    kept = np.delete(np.arange(table.rows), totals)
    columns, labels = ({key: taken(own[key], kept) for key in own} for own in (table.columns, table.labels))
    places = replace(table.places, numbers=np.asarray(table.places.numbers)[kept])
    notes = (*table.notes, f"Left out the totals in {listing(map(table.place, totals))}.")
    return replace(table, columns=columns, labels=labels, rows=len(kept), places=places, notes=notes)


def _summarise(label: str, rows: list[int], chances: dict[int, float]) -> bool:
    """Whether the rows with this label are totals. Few cases are called Total, so that word needs less proof."""
    own = [chances[row] for row in rows]
    return max(own) < 1 and math.prod(own) < (0.2 if re.search(_SUM, label) else 0.002)


def _suspects(table: Table, cells: Cells, numbers: list[np.ndarray]) -> dict[str, list[int]]:
    """The rows of each label such as Total, the rows with no label, and a last row with a label of its own."""
    found: dict[str, list[int]] = {}
    for raw in [*cells.labels.values(), *cells.columns.values()][:3]:
        if isinstance(raw, Written):
            codes = (code for code, word in enumerate(raw.words) if re.search(_SUSPECT, word))
            for code in islice(codes, _MOST_ROWS):
                found.setdefault(raw.words[code], []).extend(np.flatnonzero(raw.codes == code).tolist())
        elif not isinstance(raw, Column):
            frame = pl.LazyFrame({"label": raw}).with_row_index()
            for row, label in frame.filter(pl.nth(1).str.contains(_SUSPECT)).collect()[:_MOST_ROWS].rows():
                found.setdefault(label, []).append(row)

    def large(row: int) -> bool:
        """A sum exceeds the terms just above it, which spares most tables the summing."""
        sizes = np.abs([values[max(row - 2, 0) : row + 1] for values in numbers])
        larger = sizes[:, -1] > np.fmax(sizes[:, 0], sizes[:, 1]) if row > 1 else np.zeros(1)
        return 2 * larger.sum() > np.isfinite(sizes[:, -1]).sum()

    first, last = next(iter((table.labels | table.columns).values())), table.rows - 1
    worded = {row for rows in found.values() for row in rows}
    blank = [row for row in np.flatnonzero(first.gaps())[: _MOST_ROWS + 1].tolist() if row not in worded]
    if blank and all(map(large, blank)):
        found[""] = blank
    elif last not in worded and last not in blank and large(last):
        doubles = any(values[last] == 2 * values[last - 1] != 0 for values in numbers)  # 8 sums 1, 1, 2 and 4
        alone = isinstance(first, Identifiers) or (first.values == first.values[last]).sum() == 1
        if alone and not doubles:
            found["\0"] = [last]
    return found if sum(map(len, found.values())) < _MOST_ROWS else {}


def _chances(numbers: list[np.ndarray], labels: dict[int, str]) -> dict[int, float]:
    """For each suspect, how often a case's numbers would fit so well. 1 if they do not fit."""
    if not (rows := sorted(labels)):
        return {}
    own = np.array([values[rows] for values in numbers])
    worded = np.array([re.search(_SUSPECT, labels[row]) is not None for row in rows])
    chances = np.ones(len(rows))
    with np.errstate(all="ignore"):
        spread = np.array([[np.fmax.reduce(values) - np.fmin.reduce(values)] for values in numbers])
        for total, count in np.array([_spans(values, rows) for values in numbers]).transpose(1, 2, 0, 3):
            # A shown total may be the sum of values that were rounded afterwards.
            fits = [(total, np.abs(total) * np.where(worded, 1e-3, 1e-9), np.ones_like(worded))]
            fits += [(total / count, 0.501 * _last_digit(own), worded), (count, 0 * own, worded)]
            for value, slack, allowed in fits:
                agree = (np.abs(own - value) <= slack) & (count > 1) & (value != 0) & allowed
                width = np.maximum(_last_digit(own), 2 * np.abs(own - value))
                chance = np.where(agree, np.minimum(width / spread, 0.99), 1).prod(axis=0)
                # A total may stand beside an average or a year, which do not add up.
                most = (2 * agree.sum(axis=0) > np.isfinite(own).sum(axis=0)) | (worded & (value is total))
                chances = np.where(most, np.minimum(chances, chance), chances)
    return dict(zip(rows, chances.tolist(), strict=True))


def _spans(values: np.ndarray, rows: list[int]) -> np.ndarray:
    """(3, 2, suspects): the sum and count of all the cases, of those above each suspect, and of its own group."""
    cases = np.isfinite(values)
    cases[rows] = False
    running = np.cumsum([np.where(cases, values, 0), cases], axis=1)
    above = running[:, rows]
    runs = np.diff(rows, prepend=-2) > 1  # an average under a sum is about the same group
    groups = np.diff(above[:, runs], prepend=0)[:, np.cumsum(runs) - 1]
    return np.array([np.broadcast_to(running[:, -1:], above.shape), above, groups])


def _last_digit(values: np.ndarray) -> np.ndarray:
    """0.1 for 3.5, and 1 for 300."""
    return 10.0 ** -np.sum([values.round(digits) != values for digits in range(8)], axis=0)


@dataclass(frozen=True)
class Body:
    frame: pl.DataFrame
    """A column for each name in the header: text, or numbers where nothing else was there."""
    lines: np.ndarray
    """The line or row where each record starts, and where the next would."""
    widths: np.ndarray
    """How many cells each record had, before it was cut or padded. Empty ones past the last column do not count."""
    na: bool = False
    """NA stood among numbers, and was taken for a gap."""
    spaced: bool = False
    """Spaces part the cells, so a remark may have as many as a case."""
    known: dict[int, np.ndarray] = field(default_factory=dict)
    """A workbook's numeric cells, in each column that also has text, with NaN for the others."""

    def cells(self, row: int) -> list[str]:
        return ["" if cell is None else str(cell) for cell in self.frame.row(row)[: self.widths[row]]]


def trimmed(body: Body, names: list[str], word: str, source: str, needs: Needs, last: bool = True) -> Cells:
    """The cells, without empty rows, repeated headers or a footer. `last` is whether the table ends here."""
    frame, notes, empty = body.frame, [], np.zeros(body.frame.height, bool)
    empty[rows_of(frame, [""] * frame.width)] = True
    empty &= body.widths <= frame.width
    keep, short = ~empty, body.widths < max((at + 1 for at, name in enumerate(names) if name), default=1)
    empty &= body.widths >= min(frame.width, 2)  # a blank line is no row, except in a lone column

    def where(rows: np.ndarray) -> str:
        return f"{word}{'s' * (len(rows) > 1)} {listing(map(str, body.lines[rows].tolist()), 5)}"

    if frame.width > 1 and len(headers := rows_of(frame, names)):  # as in files joined end to end
        keep[headers] = False
        notes.append(f"Left out {where(headers)}, where the column names come again.")
    end = frame.height
    if last and len(footer := _footer(body, np.flatnonzero(keep), short, names, needs)):
        keep[footer] = False
        end = int(np.flatnonzero(keep)[-1])
        text = " ".join(body.cells(footer[0]))
        notes.append(f"Left out the totals or notes under the table, from {cited(text)}: {where(footer)}.")
    elif last and frame.width > 2 and keep.any() and empty[-2:].all():  # as a spreadsheet leaves
        end = int(np.flatnonzero(keep)[-1])
    if needs.every_row:
        keep[:end] |= empty[:end]
    if dropped := int((empty & ~keep).sum()):
        notes.append(f"Left out {counted(dropped, 'empty row')}.")
    if len(cut := np.flatnonzero(short & keep & ~empty)):
        notes.append(f"There are fewer values than columns in {where(cut)}. Took the last ones as missing.")

    frame = frame if keep.all() else frame.filter(keep)
    places = Places(word, numbers=body.lines[:-1][keep])
    cells = Cells({}, frame.height, source, places=places, notes=notes, typed=False, na=body.na)
    made = distinct_names(names)
    series = [column.alias(name) for name, column in zip(made, frame, strict=True)]

    def raw_at(at: int) -> Raw:
        return _raw(series[at], body.known[at][keep] if at in body.known else None)

    used = [at for at, name in enumerate(names) if name or not _holds(series[at], "").all()]
    for at, raw in zip(used, threads.run(raw_at, used, parallel=frame.height > 50_000), strict=True):
        index = not cells.columns and SAVED_INDEX.fullmatch(names[at]) and at < len(names) - 1
        (cells.labels if index else cells.columns)[made[at]] = raw
    if copies := [new for new, old in zip(made, names, strict=True) if old and new != old]:
        notes.append(f"Some columns share a name, so the later ones are called {named(copies)}.")
    if unnamed := [made[at] for at in used if not names[at] and made[at] in cells.columns]:
        notes.append(f"Where a column has no name, it is called by its position: {named(unnamed)}.")
    return cells


def _raw(series: pl.Series, known: np.ndarray | None) -> Raw:
    if known is not None:
        written = encoded(series.set(pl.Series(~np.isnan(known)), None))
        return replace(written, known=known) if written.words else numbers(series.name, known)
    if series.dtype == pl.String and len(series) > BULK_ROWS:
        words = set(series.head(200).drop_nulls())
        if 0 < len(words) < 50 and not any(map(is_numeral, words)):
            return encoded(series)  # plainly categories, so the work can be done here, on the pool
    if not isinstance(raw := from_series(series), Column) or raw.whole:
        return raw
    return series.cast(pl.String) if raw.coded else numbers(raw.name, raw.values)  # coded if very long


def _holds(series: pl.Series, word: str) -> pl.Series:
    if series.dtype != pl.String:
        return series.is_null() & (not word)
    return series.str.strip_chars(_PADDING).fill_null("") == word


def rows_of(frame: pl.DataFrame, words: list[str]) -> np.ndarray:
    """The rows that hold just these words. One column rules out nearly all, and one of numbers does it fastest."""
    rows = None
    for at in np.argsort([dtype == pl.String for dtype in frame.dtypes], kind="stable").tolist():
        found = _holds(frame[:, at] if rows is None else frame[:, at].gather(rows), words[at]).arg_true()
        if not len(rows := found if rows is None else rows.gather(found)):
            break
    return np.arange(0) if rows is None else rows.to_numpy()


def _footer(body: Body, rows: np.ndarray, short: np.ndarray, names: list[str], needs: Needs) -> np.ndarray:
    """The last rows, from the first one that cannot be a case: a summary, or a remark on its own."""
    frame, kinds = body.frame[:, :60], needs.kinds(names)
    if frame.width < 2 or len(rows) < 2 or pl.String not in frame.dtypes:
        return rows[:0]
    above = rows[: max(2, min(50, len(rows) // 2))]
    usual = () if body.spaced else (len(names), np.bincount([*body.widths[above], len(names)]).argmax())
    columns = [[str("" if cell is None else cell).strip(_PADDING) for cell in own] for own in frame[above]]
    ragged = takewhile(lambda at: body.widths[rows[at]] not in usual, range(len(rows) - 1, 0, -1)[:5])
    start = min((at for at in ragged if FOOTNOTE.match(" ".join(body.cells(rows[at])))), default=len(rows))
    for position in range(start - 1, max(1, start - 21), -1):
        row = int(rows[position])
        cells = [cell.strip(_PADDING) for cell in (body.cells(row) + [""] * 60)[: frame.width]]
        at, label = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, "0"))
        if is_numeral(label) or frame.dtypes[at] != pl.String or (frame[:, at] == frame[row, at]).sum() > 1:
            break
        numeric = 2 * sum(map(is_numeral, columns[at])) > len(columns[at])
        misplaced = numeric and kinds.get(names[at], "text" if needs.every_row else "number") != "text"
        apart = body.lines[row] - body.lines[rows[position - 1]] > 1
        sure, footnote = _SURE_SUMMARY.match(label), FOOTNOTE.match(label)
        if needs.every_row:
            if not ((misplaced and sure) or (footnote and (numeric or apart))):
                break
            start = position
        elif sum(map(bool, cells)) == 1:
            remark = at == 0 and (short[row] or footnote or ((apart or misplaced) and " " in label))
            start = position if remark or re.fullmatch(TOTAL, label, re.IGNORECASE) else start
        elif _SUMMARY.fullmatch(label):
            holes = any(all(column) and not cell for column, cell in zip(columns, cells, strict=True))
            start = position if misplaced or apart or (holes and sure) else start
        elif at == 0 and (footnote or (short[row] and label.count(" ") > 1)):  # a remark, split at commas
            start = position if apart else start
        else:
            break
    return rows[start:]
