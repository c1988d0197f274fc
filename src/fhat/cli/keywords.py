"""Groups of options that a command hands on to the library, as the keywords of the same names."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from fhat.cli.options import Scheduler, Task, listed, option
from fhat.errors import InputError

Command = Callable[..., None]


def _optional(kind: Any, meaning: str, metavar: str | None, *flags: str) -> Any:
    return Annotated[kind | None, option(meaning, metavar, *flags)]


_VALUES = 'a value, a list such as 1,3,5, or "cv"'
_DIALS = {
    "k": _optional(str, f"knn's neighbours: {_VALUES}; 1..50 is a range.", "N"),
    "degree": _optional(str, f"polynomial's highest power: {_VALUES}.", "N"),
    "bins": _optional(str, f"step's bins for each column: {_VALUES}.", "N"),
    "penalty": _optional(str, f"ridge's and logistic's penalty: {_VALUES}.", "X"),
    "shrinkage": _optional(str, f"lda's and qda's shrinkage, from 0 to 1: {_VALUES}.", "X"),
}
FITTING = {
    "features": _optional(
        str, "Predict from these columns only, even ones that fhat would leave out.", "A,B"
    ),
    "drop": _optional(str, "Do not predict from these columns.", "A,B"),
    "task": Task,
    **_DIALS,
    "metric": _optional(str, 'knn\'s distance: "euclidean" or "manhattan".', "NAME"),
    "weights": _optional(str, 'knn\'s weights: "uniform" or "distance".', "NAME"),
    "scale": _optional(bool, "Whether knn standardises the columns (it does).", None, "--scale/--no-scale"),
    "intercept": _optional(
        bool, "Whether linear has an intercept (it has).", None, "--intercept/--no-intercept"
    ),
    "edges": _optional(str, 'step\'s bin edges: "quantile" or "width".', "NAME"),
    "components": _optional(int, "Fit on this many principal components of the columns.", "N"),
    "folds": _optional(str, 'How many folds (10), or "loo" to leave one row out at a time.', "N"),
    "group": _optional(str, "Keep rows with the same value of this column in one fold.", "COL"),
    "time": _optional(str, "Train only on rows that are earlier by this column.", "COL"),
    "rank_by": _optional(str, 'For classes: rank by "brier" (the default) or "error".', "SCORE"),
    "seed": _optional(int, "Another seed deals other folds (0).", "N"),
    "scheduler": Scheduler,
}
READING = {
    "sheet": _optional(str, "A workbook's sheet, by name or by position from 1.", "NAME"),
    "header": _optional(int, "The line with the column names; 0 if there is none.", "LINE"),
    "separator": _optional(str, 'What stands between values: a character, "tab" or "space".', "MARK"),
    "encoding": _optional(str, "A text file's encoding, such as cp1252.", "NAME"),
    "decimal": _optional(str, 'The decimal mark, "." or ",".', "MARK"),
    "day_first": _optional(bool, "How to read a date such as 01/02/2024.", None, "--day-first/--month-first"),
    "missing_words": _optional(str, "More words or numbers that mean a missing value.", "A,B"),
    "as_text": _optional(str, "Columns to take as categories, exactly as written.", "A,B"),
}
_LISTS = ("features", "drop", "missing_words", "as_text")


def _dial(name: str, text: str) -> Any:
    if text == "cv":
        return text
    try:
        if ".." in text:
            first, last = text.split("..")
            return range(int(first), int(last) + 1)
        return [float(word) for word in text.split(",")]
    except ValueError:
        raise InputError(f'--{name} cannot be "{text}". Give {_VALUES}, or a range such as 1..50.') from None


def _value(name: str, given: Any) -> Any:
    if name in _LISTS:
        return listed(given)
    if name in _DIALS:
        return _dial(name, given)
    return int(given) if name == "folds" and given.isdecimal() else given


def with_keywords(group: dict[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options. Its `**` parameter gets the ones that were used, as Python values."""

    def extended(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            used = {name: _value(name, value) for name in group if (value := given.pop(name)) is not None}
            command(**given, **used)

        *parameters, _ = inspect.signature(command).parameters.values()
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in group.items()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return extended
