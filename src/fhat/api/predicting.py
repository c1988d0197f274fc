"""Predictions for a whole file, a block of rows at a time, in the columns that the command and the lab write."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from fhat.api.predictor import Predictor
from fhat.errors import InputError, Keyword, cannot_be
from fhat.models.protocol.fitted import Answers, Cautions, Fitted
from fhat.present.model.decision import rule
from fhat.tables.columns.levels import as_text
from fhat.tables.options import ReadOptions
from fhat.tables.reading import BLOCK_BYTES, batches
from fhat.tables.table import Column, Kind, Table, find

MOST_NOTES, REASONS = 20, 3
_BLOCK_BYTES_BY_CLASSES = 80_000_000

Block = tuple[pl.DataFrame, Cautions, tuple[str, ...]]
"""Some rows of the output, the cautions about them, and the reader's notes."""


@dataclass(eq=False)
class Predictions:
    """Iterate once, for the frames in order. After that, `rows` and `notes` are complete."""

    fitted: Fitted
    source: str
    reading: ReadOptions
    keep: Sequence[str] = ()
    """Columns to copy after the predictions."""
    interval: float | None = None
    why: bool = False
    scheduler: Any = None
    rows: int = field(default=0, init=False)
    _cautions: Cautions = field(default_factory=Cautions, init=False)
    _read_notes: dict[str, None] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.interval is not None and not 0 < self.interval < 1:
            raise cannot_be("interval", self.interval, "Give a share between 0 and 1, such as 0.9.")

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for frame, cautions, notes in self._blocks():
            self._cautions += cautions
            self._read_notes |= dict.fromkeys(notes)
            self.rows += len(frame)
            yield frame

    @property
    def notes(self) -> list[str]:
        fitted = self.fitted
        own = [rule(fitted.decision, fitted.schema.target.levels), fitted.uneven if self.interval else ""]
        notes = [*filter(None, own), *self._read_notes]
        if len(notes) > MOST_NOTES:
            notes[MOST_NOTES:] = [f"There are {len(notes) - MOST_NOTES:,} more notes like these."]
        return [*notes, *fitted.caveats, *self._cautions.notes()]

    def _blocks(self) -> Iterator[Block]:
        fitted = self.fitted
        kept: dict[str, Kind] = dict.fromkeys(self._kept, "text")
        like = kept | fitted.schema.kinds
        if self.scheduler is not None:
            from fhat.distributed.predicting import each_partition
            from fhat.distributed.reading.partitions import Reading

            reading = Reading(self.reading, habits=fitted.habits, like=like)
            return each_partition(replace(self, scheduler=None)._block, self.source, reading, self.scheduler)
        # With many classes, a block's probabilities are far larger than the block.
        size = min(BLOCK_BYTES, _BLOCK_BYTES_BY_CLASSES // max(fitted.schema.layout.classes, 1))
        tables = batches(self.source, self.reading, like=like, habits=fitted.habits, block_bytes=size)
        return map(self._block, tables)

    @cached_property
    def _kept(self) -> list[str]:
        return [*dict.fromkeys(find(name, self.fitted.schema.kinds) or name for name in self.keep)]

    def _block(self, table: Table) -> Block:
        answers, kept = self.fitted.answer(table), [table.columns[name] for name in self._kept]
        return _frame(self.fitted, answers, self._added(table), kept), answers.cautions, table.notes

    @cached_property
    def _model(self) -> Predictor:
        return Predictor(self.fitted)

    def _added(self, table: Table) -> dict[str, pl.Series]:
        """The columns for `interval` and `why`."""
        added, levels = {}, self.fitted.schema.target.levels
        if self.interval:
            ends = self._model.interval_ends(self.fitted.rows_of(table), self.interval)
            named, source = (f"probability_{levels[-1]}", "confidence") if levels else ("prediction",) * 2
            for end in ("low", "high"):
                added[f"{named}_{end}"] = pl.Series(ends[f"{source}_{end}"], nan_to_null=True)
        if self.why:
            reasons = self._model.reasons(self.fitted.rows_of(table))
            count = min(REASONS, len(reasons.inputs))
            said = [reasons.in_words(row, count) for row in range(table.rows)]
            for place in range(count):
                added[f"reason_{place + 1}"] = pl.Series([own[place] for own in said], dtype=pl.String)
        return added


def _frame(fitted: Fitted, answers: Answers, added: dict[str, pl.Series], kept: list[Column]) -> pl.DataFrame:
    labels = answers.predictions
    columns = {
        "prediction": pl.Series(labels.tolist(), dtype=pl.String)
        if labels.dtype == object
        else pl.Series(labels)
    }
    if answers.probabilities is not None:
        for level, values in zip(fitted.schema.target.levels, answers.probabilities.T, strict=True):
            columns[f"probability_{level}"] = pl.Series(values)
    columns |= added
    for column in map(as_text, kept):
        if column.name in columns:
            raise InputError(
                f'The output has its own column "{column.name}". Take it out of ', Keyword("keep"), "."
            )
        columns[column.name] = pl.Series([*column.levels, None], dtype=pl.String).gather(column.values)
    return pl.DataFrame(columns)
