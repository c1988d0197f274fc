"""How a command declares an option, how its text is read, and the options that several commands have."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from fhat.errors import InputError, Keyword, cannot_be
from fhat.plain import listed

Command = Callable[..., None]
VALUES = 'a value, a list such as 1,3,5, a range such as 1..50, or "cv"'


def option(meaning: str, metavar: str | None = None, *flags: str, **limits: Any) -> Any:
    return typer.Option(*flags, help=meaning, metavar=metavar, show_default=False, **limits)


def optional(kind: Any, meaning: str, metavar: str | None, *flags: str) -> Any:
    return Annotated[kind | None, option(meaning, metavar, *flags)]


def _read_by(read: Callable[[str, str], Any], meaning: str, metavar: str, *flags: str) -> Any:
    """An option whose value is read(name, text)."""

    def callback(parameter: typer.CallbackParam, text: str | None) -> Any:
        return None if text is None else read(str(parameter.name), text)

    return Annotated[str | None, option(meaning, metavar, *flags, callback=callback)]


def words(meaning: str, metavar: str = "A,B") -> Any:
    return _read_by(lambda name, text: listed(text), meaning, metavar)


def numbers(meaning: str, metavar: str, *flags: str) -> Any:
    return _read_by(_numbers, meaning, metavar, *flags)


def _one(text: str) -> float | str:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


def _numbers(name: str, text: str) -> Any:
    """A number, a list or a range of them, or else the text as it is. The model says if it cannot take that."""
    first, dots, last = text.partition("..")
    if not dots:
        return [*map(_one, text.split(","))] if "," in text else _one(text)
    if not (first.isdecimal() and last.isdecimal()):
        raise InputError(Keyword(name, bare=True), f' cannot be "{text}". Give {VALUES}.')
    return range(int(first), int(last) + 1)


def _costs(name: str, text: str) -> dict[str, Any]:
    """A class may hold "=" itself, as "<=50K" does."""
    pairs = [word.rpartition("=") for word in listed(text)]
    costs = {label.strip(): _one(cost.strip()) for label, _, cost in pairs}
    if "" in costs or len(costs) < len(pairs):
        raise cannot_be(name, text, "Give each class once, with the cost of missing it, as in Yes=10.")
    return costs


def writable(parameter: typer.CallbackParam, path: str | None) -> str | None:
    """Refuses a place that cannot be written, before the work starts."""
    if path is not None:
        from fhat.tables.writing import files, kinds

        files.check_output(path, kinds.PAGE if parameter.name == "report" else kinds.MODEL)
    return path


def with_keywords(**options: Any) -> Callable[[Command], Command]:
    """Give a command these options too. Its `**` parameter gets those that were used, to hand to the library."""

    def extended(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            command(**{name: value for name, value in given.items() if value is not None})

        *parameters, _ = inspect.signature(command).parameters.values()
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in options.items()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return extended


_TABLE = 'A CSV, Excel, Parquet, SPSS, Stata, SAS or ARFF file, or "-" for standard input.'
TableFile = Annotated[str, typer.Argument(metavar="TABLE", help=_TABLE)]
ModelFile = Annotated[str, typer.Argument(metavar="MODEL", help="A file that --save wrote.")]
Json = Annotated[bool, option("Print JSON in place of text.", None, "--json")]
Report = Annotated[
    str | None, option("Write a report with figures to this file.", "FILE.html", callback=writable)
]
Save = Annotated[
    str | None, option("Write the model to this file, for `fhat predict`.", "FILE.fhat", callback=writable)
]
DataDir = Annotated[Path | None, option("The folder for your practice history.", "DIR")]
Questions = Annotated[Path | None, option("Add a text file of your own practice questions.", "FILE")]
TASK = optional(str, '"regression" or "classification", if the target could be either.', "TASK")
Scheduler = Annotated[str | None, option('Work on Dask: "local", or a scheduler\'s address.', "WHERE")]

DECIDING = {
    "costs": _read_by(
        _costs, "What it costs to miss a class, if other mistakes cost 1, such as Yes=10.", "CLASS=N"
    ),
    "threshold": optional(float, "Pick the --positive class where its chance is above this.", "0.2"),
    "positive": optional(str, "The class that you are looking for (the second of two).", "CLASS"),
}
FITTING = {
    "features": words("Predict from these columns only, even ones that fhat would leave out."),
    "drop": words("Do not predict from these columns."),
    "task": TASK,
    "components": numbers('Fit on this many principal components of the columns, or "cv" to choose.', "N"),
    "transform": optional(
        str, 'Fit to the target\'s "log", "log1p" or "sqrt", and predict in its own units.', "HOW"
    ),
    "folds": numbers('How many folds (10), or "loo" to leave one row out at a time.', "N"),
    "group": optional(str, "Keep rows with the same value of this column in one fold.", "COL"),
    "time": optional(str, "Train only on rows that are earlier by this column.", "COL"),
    "independent": optional(
        bool, "Do not look for groups of rows, or a drift in time.", None, "--independent"
    ),
    "rank_by": optional(str, 'For classes: rank by "brier" (the default) or "error".', "SCORE"),
    **DECIDING,
    "seed": optional(int, "Another seed deals other folds (0).", "N"),
    "scheduler": Scheduler,
}
READING = {
    "sheet": optional(str, "A workbook's sheet, by name or by position from 1.", "NAME"),
    "header": optional(int, "The line with the column names; 0 if there is none.", "LINE"),
    "separator": optional(str, 'What stands between values: a character, "tab" or "space".', "MARK"),
    "encoding": optional(str, "A text file's encoding, such as cp1252.", "NAME"),
    "decimal": optional(str, 'The decimal mark, "." or ",".', "MARK"),
    "day_first": optional(bool, "How to read a date such as 01/02/2024.", None, "--day-first/--month-first"),
    "missing_words": words("More words or numbers that mean a missing value."),
    "not_missing": words("Numbers such as 999 that are real, and not codes."),
    "as_text": words("Columns to take as categories, exactly as written."),
}
