"""The rows under a header, without what people add to a table: gaps, repeated headers and footnotes."""

import re
from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np
import polars as pl

from fhat.errors import counted, listing
from fhat.numerics import threads
from fhat.tables.columns.cells import BULK_ROWS, Cells, Needs, Raw, encoded, numbers
from fhat.tables.columns.spellings import is_numeral
from fhat.tables.header import distinct_names
from fhat.tables.native import SAVED_INDEX, from_series
from fhat.tables.table import Column, Places
from fhat.tables.totals import TOTAL
from fhat.tables.wording import cited, named

_PADDING = " \t\r\n\xa0\ufeff"
_SUMMARY = re.compile(rf"(?i)(?:{TOTAL}|average|avg|mean|median|min|max|count|overall|all)\b.{{0,20}}")
_SURE_SUMMARY = re.compile(rf"(?i){TOTAL}\b|(?:average|avg|mean|median):?$")
"""Max and Count may be names."""
FOOTNOTE = re.compile(r"(?i)(?:sources?|notes?) ?:|[#*©]+\s|```|\(\d+\srows?\b")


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
    known: dict[int, np.ndarray] = field(default_factory=dict)
    """A workbook's numeric cells, in each column that also has text, with NaN for the others."""

    def cells(self, row: int) -> list[str]:
        return ["" if cell is None else str(cell) for cell in self.frame.row(row)[: self.widths[row]]]


def trimmed(body: Body, names: list[str], word: str, source: str, needs: Needs, last: bool = True) -> Cells:
    """`last` is whether the table ends with these rows."""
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
    if len(short := np.flatnonzero(short & keep & ~empty)):
        notes.append(f"There are fewer values than columns in {where(short)}. Took the last ones as missing.")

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
    usual = len(names), np.bincount([*body.widths[above], len(names)]).argmax()
    columns = [[str("" if cell is None else cell).strip(_PADDING) for cell in own] for own in frame[above]]
    ragged = takewhile(lambda at: body.widths[rows[at]] not in usual, range(len(rows) - 1, 0, -1)[:5])
    start = min((at for at in ragged if FOOTNOTE.match(" ".join(body.cells(rows[at])))), default=len(rows))
    for position in range(start - 1, max(1, start - 21), -1):
        row = int(rows[position])
        cells = [cell.strip(_PADDING) for cell in (body.cells(row) + [""] * 60)[: frame.width]]
        at, label = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, "0"))
        sure, footnote = _SURE_SUMMARY.match(label), FOOTNOTE.match(" ".join(filter(None, cells)))
        worded = frame.dtypes[at] == pl.String and (footnote or not is_numeral(label))
        if not worded or (frame[:, at] == frame[row, at]).sum() > 1:
            break
        numeric = 2 * sum(map(is_numeral, columns[at])) > len(columns[at])
        misplaced = numeric and kinds.get(names[at]) != "text"
        apart = body.lines[row] - body.lines[rows[position - 1]] > 1
        if needs.every_row:
            if not ((misplaced and sure) or (footnote and (misplaced or apart))):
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
