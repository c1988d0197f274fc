import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from glob import iglob
from typing import TYPE_CHECKING, Annotated, Any

from fhat.cli.keywords import DECIDING, READING, with_keywords
from fhat.cli.options import ModelFile, Scheduler, TableFile, listed, option
from fhat.errors import InputError, Keyword, cannot_be, counted, worded
from fhat.plain import printable
from fhat.tables.options import ReadOptions
from fhat.tables.paths import expanded

if TYPE_CHECKING:
    import polars as pl

    from fhat.api.uses import Uses
    from fhat.models.protocol.fitted import Answers, Fitted
    from fhat.tables.table import Column, Kind, Table

MOST_NOTES, REASONS = 20, 3
_BLOCK_BYTES_BY_CLASSES = 80_000_000


@with_keywords(DECIDING | READING)
def command(
    model: ModelFile,
    table: TableFile,
    out: Annotated[str | None, option("Write to this .csv, .xlsx or .parquet file.", "FILE")] = None,
    keep: Annotated[str | None, option("Copy these columns after the predictions.", "A,B")] = None,
    interval: Annotated[
        float | None, option("Add the range that should hold this share of the true values.", "0.9")
    ] = None,
    why: Annotated[bool, option("Add each row's three largest reasons.", None, "--why")] = False,
    scheduler: Scheduler = None,
    **reading: Any,
) -> None:
    """Predict for every row of a table, in order. Prints CSV: the prediction, then each class's probability."""
    from fhat.models.protocol.fitted import Cautions
    from fhat.store import archive
    from fhat.tables.writing.sheets import write_csv, write_predictions

    out = None if out == "-" else out
    if out is not None and _is_input(out, table):
        raise InputError(f"Writing {out} would overwrite the table that is being read. Choose another name.")
    fitted, deciding = archive.read(model), {name: reading.pop(name, None) for name in DECIDING}
    fitted = replace(fitted, decision=fitted.decision.changed(fitted.schema.target, **deciding))
    options, extras = ReadOptions.of(reading), _Extras(fitted, interval, why)
    notes = dict.fromkeys(extras.notes())
    if scheduler is None:
        answered = _answered(fitted, table, options, listed(keep or ""), notes, extras)
    elif given := [name for name, own in (("keep", keep), ("interval", interval), ("why", why)) if own]:
        raise InputError(
            Keyword(given[0]), " does not work with ", Keyword("scheduler"), ". Leave out one of them."
        )
    else:
        from fhat.distributed.predicting import answers

        answered = ((part, {}, []) for part in answers(fitted, table, options, scheduler))
    cautions, rows = Cautions(), 0

    def pieces() -> Iterator["pl.DataFrame"]:
        nonlocal cautions, rows
        for part, added, kept in answered:
            cautions, rows = cautions + part.cautions, rows + len(part.predictions)
            yield _frame(fitted, part, added, kept)

    if out is not None:
        write_predictions(pieces(), out)
    elif sys.stdout.isatty():
        write_csv(map(_for_terminal, pieces()), sys.stdout.buffer)
    else:
        write_csv(pieces(), sys.stdout.buffer)
    sys.stdout.flush()
    told = [*list(notes)[:MOST_NOTES], *fitted.caveats, *cautions.notes()]
    if len(notes) > MOST_NOTES:
        told.insert(MOST_NOTES, f"There are {len(notes) - MOST_NOTES:,} more notes like these.")
    if out is not None or not rows:
        told.append(f"Wrote {counted(rows, 'prediction')} to {out or 'standard output'}.")
    for note in told:
        print(printable(worded(note)), file=sys.stderr)


@dataclass(frozen=True)
class _Extras:
    """The columns that --interval and --why add."""

    fitted: "Fitted"
    level: float | None
    why: bool

    def __post_init__(self) -> None:
        if self.level is not None and not 0 < self.level < 1:
            raise cannot_be("interval", self.level, "Give a share between 0 and 1, such as 0.9.")

    @cached_property
    def uses(self) -> "Uses":
        from fhat.api.model import Model

        return Model(self.fitted).uses

    def notes(self) -> Iterator[str]:
        from fhat.present.model.decision import rule

        if said := rule(self.fitted.decision, self.fitted.schema.target.levels):
            yield said
        if self.level and self.fitted.uneven:
            yield self.fitted.uneven

    def columns(self, table: "Table") -> dict[str, "pl.Series"]:
        import polars as pl

        added, levels = {}, self.fitted.schema.target.levels
        if self.level:
            ends = self.uses.intervals(self.fitted.rows_of(table), self.level)
            named, source = (f"probability_{levels[-1]}", "confidence") if levels else ("prediction",) * 2
            for end in ("low", "high"):
                added[f"{named}_{end}"] = pl.Series(ends[f"{source}_{end}"], nan_to_null=True)
        if self.why:
            reasons = self.uses.reasons(self.fitted.rows_of(table))
            count = min(REASONS, len(reasons.inputs))
            said = [reasons.in_words(row, count) for row in range(table.rows)]
            for place in range(count):
                added[f"reason_{place + 1}"] = pl.Series([own[place] for own in said], dtype=pl.String)
        return added


def _is_input(out: str, table: str) -> bool:
    """Earlier predictions may be the input too: by name, in a folder or a pattern, or as standard input."""
    if not (target := expanded(out)).is_file():
        return False
    if table == "-":
        return os.path.samestat(target.stat(), os.fstat(0))
    source = expanded(table)
    matches = source.rglob("*") if source.is_dir() else iglob(str(source), recursive=True)  # noqa: PTH207
    return any(os.path.exists(file) and target.samefile(file) for file in (source, *matches))  # noqa: PTH110


def _answered(
    fitted: "Fitted",
    source: str,
    options: ReadOptions,
    keep: list[str],
    notes: dict[str, None],
    extras: _Extras,
) -> Iterator[tuple["Answers", dict[str, "pl.Series"], list["Column"]]]:
    from fhat.tables.reading import BLOCK_BYTES, batches
    from fhat.tables.table import find

    features = fitted.schema.kinds
    kept: dict[str, Kind] = {find(name, features) or name: "text" for name in keep}
    # With many classes, a block's probabilities are far larger than the block.
    size = min(BLOCK_BYTES, _BLOCK_BYTES_BY_CLASSES // max(fitted.schema.layout.classes, 1))
    for table in batches(source, options, like=kept | features, habits=fitted.habits, block_bytes=size):
        notes |= dict.fromkeys(table.notes)
        yield fitted.answer(table), extras.columns(table), [table.columns[name] for name in kept]


def _frame(
    fitted: "Fitted", answers: "Answers", added: dict[str, "pl.Series"], kept: list["Column"]
) -> "pl.DataFrame":
    import polars as pl

    from fhat.tables.columns.levels import as_text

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


def _for_terminal(piece: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    text = pl.col(pl.String).map_elements(printable, pl.String)
    return piece.with_columns(text).rename(printable)
