"""The rows under a header, without what people add to a table: gaps, repeated headers, totals, footnotes."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fhat.errors import counted, listing
from fhat.numerics import threads
from fhat.tables.cells import BULK_ROWS, Cells, Raw, Written, encoded, numbers
from fhat.tables.columns.spellings import is_numeral
from fhat.tables.header import distinct_names
from fhat.tables.native import SAVED_INDEX, floats, from_series
from fhat.tables.table import Column, Places
from fhat.tables.wording import cited, named

_TOTAL = r"(?:grand |sub-?)?(?:total[set]?|totaal|sum|summe|suma|soma|gesamt(?:ergebnis)?|итого|合计|合計)"
_LABEL = rf"(?i)^\s*{_TOTAL}\b|\btotal\s*$|^\s*(?:average|mean)\s*:?$"
_PADDING = " \t\r\n\xa0\ufeff"
_MOST_TOTALS = 2000
_SUMMARY = re.compile(
    rf"(?:{_TOTAL}|average|avg|mean|median|min|max|count|overall|all)\b.{{0,20}}", re.IGNORECASE
)
FOOTNOTE = re.compile(r"(?:sources?|notes?) ?:|[#*©]+ |```|\(\d+ rows?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Body:
    frame: pl.DataFrame
    """A column for each name in the header: text, or numbers where nothing else was there."""
    places: np.ndarray
    short: np.ndarray | None = None
    """Which rows ended early."""
    known: dict[int, np.ndarray] | None = None
    """A workbook's numeric cells, by column, with NaN for the others."""
    na: bool = False
    """Each gap in a column of numbers was written as NA, so no row is empty."""

    def texts(self, rows: np.ndarray) -> list[list[str]]:
        """The first cells of some rows."""
        frame = self.frame[:, :60][rows]
        gaps = ["NA" if self.na and dtype != pl.String else "" for dtype in frame.dtypes]
        return [[_text(cell) or gap for cell, gap in zip(row, gaps, strict=True)] for row in frame.rows()]


def trimmed(
    body: Body, names: list[str], word: str, source: str, keep_empty: bool, last: bool = True
) -> Cells:
    """`last` is whether the table ends with these rows."""
    frame, notes = body.frame, []

    def where(rows: np.ndarray) -> str:
        places = listing(map(str, body.places[rows].tolist()), 5)
        return f"{word}{'s' * (len(rows) > 1)} {places}"

    keep = np.ones(frame.height, bool)
    empty = np.zeros(0, int) if body.na else _rows_of(frame, [""] * frame.width)
    keep[empty] = False
    if frame.width > 1 and len(headers := _rows_of(frame, names)):  # as in files joined end to end
        keep[headers] = False
        notes.append(f"Left out {where(headers)}, where the column names come again.")
    end = frame.height
    if last and len(footer := _footer(body, np.flatnonzero(keep))):
        keep[footer] = False
        end = int(np.flatnonzero(keep)[-1])
        text = next(str(cell) for cell in frame.row(int(footer[0])) if _text(cell))
        notes.append(f"Left out the totals or notes under the table, from {cited(text)}: {where(footer)}.")
    elif last and frame.width > 2 and keep.any() and not keep[-2:].any():  # what a spreadsheet leaves behind
        end = int(np.flatnonzero(keep)[-1])
    if keep_empty:
        keep[empty[empty < end]] = True
    if dropped := int((~keep[empty]).sum()):
        notes.append(f"Left out {counted(dropped, 'empty row')}.")
    if body.short is not None and len(short := np.flatnonzero(body.short & keep)):
        notes.append(f"There are fewer values than columns in {where(short)}. Took the last ones as missing.")

    rows = None if keep.all() else np.flatnonzero(keep)
    if rows is not None:
        frame = frame[rows]
    places = body.places if rows is None else body.places[rows]
    cells = Cells({}, frame.height, source, places=Places(word, numbers=places), notes=notes, typed=False)
    made, renamed = distinct_names(names)
    notes += renamed

    def raw_at(at: int) -> Raw:
        known = (body.known or {}).get(at)
        raw = _raw(series[at], known if known is None or rows is None else known[rows])
        if body.na and series[at].dtype != pl.String and series[at].has_nulls():
            if isinstance(raw, pl.Series):
                return raw.fill_null("NA")
            cells.na[made[at]] = series[at].null_count()
        return raw

    series = [column.alias(name) for name, column in zip(made, frame, strict=True)]
    used = [at for at, name in enumerate(names) if name or not _holds(series[at], "").all()]
    unnamed = []
    for at, raw in zip(used, threads.run(raw_at, used, parallel=frame.height > 50_000), strict=True):
        if not cells.columns and SAVED_INDEX.fullmatch(names[at]) and at < len(names) - 1:
            cells.labels[names[at]] = raw
        else:
            cells.columns[made[at]] = raw
            unnamed += [] if names[at] else [made[at]]
    cells.maybe_totals = _labelled_totals([*cells.labels.values(), *cells.columns.values()][:3])
    if unnamed:
        notes.append(f"Where a column has no name, it is called by its position: {named(unnamed)}.")
    return cells


def _raw(series: pl.Series, known: np.ndarray | None) -> Raw:
    if known is None and series.dtype == pl.String and len(series) > BULK_ROWS and _few_words(series):
        return encoded(series)  # plainly categories, so the work can be done here, on the pool
    if known is None or np.isnan(known).all():
        if series.dtype == pl.Float64:
            return numbers(series.name, floats(series))
        raw = from_series(series)
        return series.cast(pl.String) if isinstance(raw, Column) and raw.coded else raw  # very long numbers
    text = np.flatnonzero(np.isnan(known) & series.is_not_null().to_numpy())
    if not len(text):
        return numbers(series.name, known)
    written: Written = encoded(series.gather(text))
    codes = np.full(len(series), -1, np.int32)
    codes[text] = written.codes
    return replace(written, codes=codes, known=known)


def _few_words(series: pl.Series) -> bool:
    words = set(series.head(200).drop_nulls())
    return 0 < len(words) < 50 and not any(map(is_numeral, words))


def _holds(series: pl.Series, word: str) -> np.ndarray:
    if series.dtype != pl.String:
        return series.is_null().to_numpy() & (not word)
    return (series.str.strip_chars(_PADDING).fill_null("") == word).to_numpy()


def _rows_of(frame: pl.DataFrame, words: list[str]) -> np.ndarray:
    """The rows that hold just these words. One column rules out nearly all, and one of numbers does it fastest."""
    rows = np.arange(frame.height)
    for at in np.argsort([dtype == pl.String for dtype in frame.dtypes], kind="stable").tolist():
        if len(rows) <= 20:
            break
        series = frame.to_series(at)
        rows = rows[_holds(series if len(rows) == frame.height else series.gather(rows), words[at])]
    else:
        return rows
    return rows[[list(map(_text, row)) == words for row in frame[rows].iter_rows()]] if len(rows) else rows


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip(_PADDING)


def _footer(body: Body, rows: np.ndarray) -> np.ndarray:
    """The last rows, from the first one that cannot be a case: a summary, or a remark on its own."""
    frame = body.frame[:, :60]
    if frame.width < 2 or len(rows) < 3 or pl.String not in frame.dtypes:
        return rows[:0]
    tail = rows[max(2, len(rows) - 20) :]
    above = body.texts(rows[: max(2, min(50, len(rows) // 2))])
    columns = list(zip(*above, strict=True))
    start = len(tail)
    for position, cells in reversed(list(enumerate(body.texts(tail)))):
        row = tail[position]
        at, label = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, "0"))
        if is_numeral(label) or label in columns[at]:
            break
        misplaced = 2 * sum(map(is_numeral, columns[at])) > len(above)
        apart = body.places[row] - body.places[rows[len(rows) - len(tail) + position - 1]] > 1
        short = body.short is not None and body.short[row]
        if sum(map(bool, cells)) == 1:
            remark = at == 0 and (short or FOOTNOTE.match(label) or ((apart or misplaced) and " " in label))
            start = position if remark or re.fullmatch(_TOTAL, label, re.IGNORECASE) else start
        elif _SUMMARY.fullmatch(label):
            holes = any(all(column) and not cell for column, cell in zip(columns, cells, strict=True))
            sure = re.match(
                rf"{_TOTAL}\b|(?:average|avg|mean|median):?$", label, re.IGNORECASE
            )  # Max is a name
            start = position if misplaced or apart or (holes and sure) else start
        elif at == 0 and (short or apart) and (FOOTNOTE.match(label) or (short and len(label.split()) > 2)):
            start = position if apart or FOOTNOTE.match(label) else start  # a remark, split at its commas
        else:
            break
    return tail[start:]


def _labelled_totals(columns: list[Raw]) -> list[int]:
    rows: set[int] = set()
    for raw in columns:
        if isinstance(raw, pl.Series):
            found = raw.to_frame().select(pl.first().str.contains(_LABEL))  # a frame uses every core
            rows.update(found.to_series().arg_true().head(_MOST_TOTALS))
        elif isinstance(raw, Written) and any(
            labels := [bool(re.search(_LABEL, word)) for word in raw.words]
        ):
            rows.update(np.flatnonzero(np.array([*labels, False])[raw.codes])[:_MOST_TOTALS].tolist())
    return sorted(rows) if len(rows) < _MOST_TOTALS else []
