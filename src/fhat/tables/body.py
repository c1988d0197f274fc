"""The rows under a header, without what people add to a table: gaps, repeated headers and footnotes."""

import re
from dataclasses import dataclass, field, replace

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
    places: np.ndarray
    short: np.ndarray
    """Which rows ended early."""
    known: dict[int, np.ndarray] = field(default_factory=dict)
    """A workbook's numeric cells, in each column that also has text, with NaN for the others."""


def trimmed(body: Body, names: list[str], word: str, source: str, needs: Needs, last: bool = True) -> Cells:
    """`last` is whether the table ends with these rows."""
    frame, notes, empty = body.frame, [], np.zeros(body.frame.height, bool)
    empty[rows_of(frame, [""] * frame.width)] = True
    keep = ~empty

    def where(rows: np.ndarray) -> str:
        return f"{word}{'s' * (len(rows) > 1)} {listing(map(str, body.places[rows].tolist()), 5)}"

    if frame.width > 1 and len(headers := rows_of(frame, names)):  # as in files joined end to end
        keep[headers] = False
        notes.append(f"Left out {where(headers)}, where the column names come again.")
    end = frame.height
    if last and len(footer := _footer(body, np.flatnonzero(keep), names, needs)):
        keep[footer] = False
        end = int(np.flatnonzero(keep)[-1])
        text = next(str(cell) for cell in frame.row(int(footer[0])) if _text(cell))
        notes.append(f"Left out the totals or notes under the table, from {cited(text)}: {where(footer)}.")
    elif last and frame.width > 2 and keep.any() and empty[-2:].all():  # as a spreadsheet leaves
        end = int(np.flatnonzero(keep)[-1])
    if needs.every_row:
        keep[:end] |= empty[:end]
    if dropped := int((empty & ~keep).sum()):
        notes.append(f"Left out {counted(dropped, 'empty row')}.")
    if len(short := np.flatnonzero(body.short & keep & ~empty)):
        notes.append(f"There are fewer values than columns in {where(short)}. Took the last ones as missing.")

    frame = frame if keep.all() else frame.filter(keep)
    places = Places(word, numbers=body.places[keep])
    cells = Cells({}, frame.height, source, places=places, notes=notes, typed=False)
    made = distinct_names(names)
    series = [column.alias(name) for name, column in zip(made, frame, strict=True)]

    def raw_at(at: int) -> Raw:
        return _raw(series[at], body.known[at][keep] if at in body.known else None)

    used = [at for at, name in enumerate(names) if name or not holds(series[at], "").all()]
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


def holds(series: pl.Series, word: str) -> np.ndarray:
    if series.dtype != pl.String:
        return series.is_null().to_numpy() & (not word)
    return (series.str.strip_chars(_PADDING).fill_null("") == word).to_numpy()


def rows_of(frame: pl.DataFrame, words: list[str]) -> np.ndarray:
    """The rows that hold just these words. One column rules out nearly all, and one of numbers does it fastest."""
    if any(
        s.dtype != pl.String and (word or not s.has_nulls()) for s, word in zip(frame, words, strict=True)
    ):
        return np.arange(0)
    rows = np.arange(frame.height)
    for at in np.argsort([dtype == pl.String for dtype in frame.dtypes], kind="stable").tolist():
        if len(rows):
            series = frame.to_series(at)
            rows = rows[holds(series if len(rows) == frame.height else series.gather(rows), words[at])]
    return rows


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip(_PADDING)


def _footer(body: Body, rows: np.ndarray, names: list[str], needs: Needs) -> np.ndarray:
    """The last rows, from the first one that cannot be a case: a summary, or a remark on its own."""
    frame, kinds = body.frame[:, :60], needs.kinds(names)
    if frame.width < 2 or len(rows) < 3 or pl.String not in frame.dtypes:
        return rows[:0]
    columns = [list(map(_text, series)) for series in frame[rows[: max(2, min(50, len(rows) // 2))]]]
    start = len(rows)
    for position in range(len(rows) - 1, max(1, len(rows) - 21), -1):
        row = int(rows[position])
        cells = list(map(_text, frame.row(row)))
        at, label = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, "0"))
        if is_numeral(label) or frame.dtypes[at] != pl.String or (frame[:, at] == frame[row, at]).sum() > 1:
            break
        misplaced = (
            2 * sum(map(is_numeral, columns[at])) > len(columns[at]) and kinds.get(names[at]) != "text"
        )
        apart, short = body.places[row] - body.places[rows[position - 1]] > 1, body.short[row]
        sure, footnote = _SURE_SUMMARY.match(label), FOOTNOTE.match(label)
        if needs.every_row:
            if not ((misplaced and sure) or (footnote and (misplaced or apart))):
                break
            start = position
        elif sum(map(bool, cells)) == 1:
            remark = at == 0 and (short or footnote or ((apart or misplaced) and " " in label))
            start = position if remark or re.fullmatch(TOTAL, label, re.IGNORECASE) else start
        elif _SUMMARY.fullmatch(label):
            holes = any(all(column) and not cell for column, cell in zip(columns, cells, strict=True))
            start = position if misplaced or apart or (holes and sure) else start
        elif at == 0 and (footnote or (short and len(label.split()) > 2)):  # a remark, split at its commas
            start = position if apart else start
        else:
            break
    return rows[start:]
