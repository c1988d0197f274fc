import os
import sys
from collections.abc import Iterator
from glob import iglob
from typing import TYPE_CHECKING, Annotated, Any

from fhat.cli.keywords import READING, with_keywords
from fhat.cli.options import ModelFile, Scheduler, TableFile, listed, option
from fhat.errors import InputError, Keyword, counted, worded
from fhat.plain import printable
from fhat.tables.options import ReadOptions
from fhat.tables.paths import expanded

if TYPE_CHECKING:
    import polars as pl

    from fhat.models.protocol.fitted import Answers, Fitted
    from fhat.tables.table import Column, Kind

MOST_NOTES = 20
_BLOCK_BYTES_BY_CLASSES = 80_000_000


@with_keywords(READING)
def command(
    model: ModelFile,
    table: TableFile,
    out: Annotated[str | None, option("Write to this .csv, .xlsx or .parquet file.", "FILE")] = None,
    keep: Annotated[str | None, option("Copy these columns after the predictions.", "A,B")] = None,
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
    fitted, options = archive.read(model), ReadOptions.of(reading)
    notes: dict[str, None] = {}
    if scheduler is None:
        answered = _answered(fitted, table, options, listed(keep or ""), notes)
    elif keep:
        raise InputError(
            Keyword("keep"), " does not work with ", Keyword("scheduler"), ". Leave out one of them."
        )
    else:
        from fhat.distributed.predicting import answers

        answered = ((part, []) for part in answers(fitted, table, options, scheduler))
    cautions, rows = Cautions(), 0

    def pieces() -> Iterator["pl.DataFrame"]:
        nonlocal cautions, rows
        for part, kept in answered:
            cautions, rows = cautions + part.cautions, rows + len(part.predictions)
            yield _frame(fitted, part, kept)

    if out is not None:
        write_predictions(pieces(), out)
    elif sys.stdout.isatty():
        write_csv(map(_for_terminal, pieces()), sys.stdout.buffer)
    else:
        write_csv(pieces(), sys.stdout.buffer)
    sys.stdout.flush()
    told = [*list(notes)[:MOST_NOTES], *cautions.notes()]
    if len(notes) > MOST_NOTES:
        told.insert(MOST_NOTES, f"There are {len(notes) - MOST_NOTES:,} more notes like these.")
    if out is not None or not rows:
        told.append(f"Wrote {counted(rows, 'prediction')} to {out or 'standard output'}.")
    for note in told:
        print(printable(worded(note)), file=sys.stderr)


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
    fitted: "Fitted", source: str, options: ReadOptions, keep: list[str], notes: dict[str, None]
) -> Iterator[tuple["Answers", list["Column"]]]:
    from fhat.tables.reading import BLOCK_BYTES, batches
    from fhat.tables.table import find

    features = fitted.schema.kinds
    kept: dict[str, Kind] = {find(name, features) or name: "text" for name in keep}
    # With many classes, a block's probabilities are far larger than the block.
    size = min(BLOCK_BYTES, _BLOCK_BYTES_BY_CLASSES // max(fitted.schema.layout.classes, 1))
    for table in batches(source, options, like=kept | features, habits=fitted.habits, block_bytes=size):
        notes |= dict.fromkeys(table.notes)
        yield fitted.answer(table), [table.columns[name] for name in kept]


def _frame(fitted: "Fitted", answers: "Answers", kept: list["Column"]) -> "pl.DataFrame":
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
