"""Groups of options that a command hands on to the library, as the keywords of the same names."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from fhat.cli.options import Scheduler, Task, listed, option
from fhat.errors import InputError, Keyword, cannot_be

Command = Callable[..., None]


def optional(kind: Any, meaning: str, metavar: str | None, *flags: str) -> Any:
    return Annotated[kind | None, option(meaning, metavar, *flags)]


DECIDING = {
    "costs": optional(
        str, "What it costs to miss a class, if other mistakes cost 1, such as Yes=10.", "CLASS=N"
    ),
    "threshold": optional(float, "Pick the --positive class where its chance is above this.", "0.2"),
    "positive": optional(str, "The class that you are looking for (the second of two).", "CLASS"),
}
FITTING = {
    "features": optional(str, "Predict from these columns only, even ones that fhat would leave out.", "A,B"),
    "drop": optional(str, "Do not predict from these columns.", "A,B"),
    "task": Task,
    "components": optional(
        str, 'Fit on this many principal components of the columns, or "cv" to choose.', "N"
    ),
    "transform": optional(
        str, 'Fit to the target\'s "log", "log1p" or "sqrt", and predict in its own units.', "HOW"
    ),
    "folds": optional(str, 'How many folds (10), or "loo" to leave one row out at a time.', "N"),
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
    "missing_words": optional(str, "More words or numbers that mean a missing value.", "A,B"),
    "not_missing": optional(str, "Numbers such as 999 that are real, and not codes.", "A,B"),
    "as_text": optional(str, "Columns to take as categories, exactly as written.", "A,B"),
}
_LISTS = ("features", "drop", "missing_words", "not_missing", "as_text")


VALUES = 'a value, a list such as 1,3,5, a range such as 1..50, or "cv"'


def _one(text: str) -> float | str:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


def _numbers(name: str, text: Any) -> Any:
    """A number, a list or a range of them, or else the text as it is. The model says if it cannot take that."""
    if not isinstance(text, str):
        return text
    first, dots, last = text.partition("..")
    if dots and not (first.isdecimal() and last.isdecimal()):
        raise InputError(Keyword(name, bare=True), f' cannot be "{text}". Give {VALUES}.')
    if dots:
        return range(int(first), int(last) + 1)
    return [*map(_one, text.split(","))] if "," in text else _one(text)


def _costs(text: str) -> dict[str, Any]:
    """A class may hold "=" itself, as "<=50K" does."""
    pairs = [word.rpartition("=") for word in listed(text)]
    costs = {label.strip(): _one(cost.strip()) for label, _, cost in pairs}
    if "" in costs or len(costs) < len(pairs):
        raise cannot_be("costs", text, "Give each class once, with the cost of missing it, as in Yes=10.")
    return costs


def _value(name: str, given: Any) -> Any:
    if name == "costs":
        return _costs(given)
    if name in _LISTS:
        return listed(given)
    return _numbers(name, given) if name in ("folds", "components") else given


def with_keywords(group: dict[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options. Its `**` parameter gets those that were used, and any of the models'."""

    def extended(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            used = {name: _value(name, value) for name in group if (value := given.pop(name)) is not None}
            own = {name: given.pop(name) for name in own_names}
            of_models = {name: _numbers(name, value) for name, value in given.items() if value is not None}
            command(**own, **used, **of_models)

        *parameters, _ = inspect.signature(command).parameters.values()
        own_names = [parameter.name for parameter in parameters]
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in group.items()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return extended
