import os
import sys
from dataclasses import replace
from glob import iglob
from typing import TYPE_CHECKING, Annotated, Any

from fhat.cli.options import DECIDING, READING, ModelFile, Scheduler, TableFile, option, with_keywords
from fhat.errors import InputError, counted, worded
from fhat.plain import listed, printable
from fhat.tables.options import ReadOptions
from fhat.tables.paths import expanded

if TYPE_CHECKING:
    import polars as pl


@with_keywords(**DECIDING | READING)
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
    from fhat.api.predicting import Predictions
    from fhat.store import archive
    from fhat.tables.writing.sheets import write_csv, write_predictions

    out = None if out == "-" else out
    if out is not None and _is_input(out, table):
        raise InputError(f"Writing {out} would overwrite the table that is being read. Choose another name.")
    fitted, deciding = archive.read(model), {name: reading.pop(name, None) for name in DECIDING}
    fitted = replace(fitted, decision=fitted.decision.changed(fitted.schema.target, **deciding))
    predictions = Predictions(
        fitted, table, ReadOptions.of(reading), listed(keep or ""), interval, why, scheduler
    )
    if out is not None:
        write_predictions(predictions, out)
    else:
        write_csv(map(_for_terminal, predictions) if sys.stdout.isatty() else predictions, sys.stdout.buffer)
    sys.stdout.flush()
    told = predictions.notes
    if out is not None or not predictions.rows:
        told.append(f"Wrote {counted(predictions.rows, 'prediction')} to {out or 'standard output'}.")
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


def _for_terminal(piece: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    text = pl.col(pl.String).map_elements(printable, pl.String)
    return piece.with_columns(text).rename(printable)
