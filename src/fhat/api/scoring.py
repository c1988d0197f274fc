"""`score`: how far predictions are from the truth."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fhat.document import Document
from fhat.errors import InputError
from fhat.present.document import Presented
from fhat.present.score import document
from fhat.tables.options import ReadOptions
from fhat.tables.reading import read
from fhat.validation.score import Scored, score_columns


@dataclass(frozen=True, repr=False)
class Score(Presented, Scored):
    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        keys = ("metric", "estimate", "low", "high", "rows", "rmse", "median_miss", "accuracy")
        return {key: getattr(self, key) for key in keys} | {"notes": list(self.notes)}

    def document(self) -> Document:
        return document(self)


def _listed(values: Any, what: str) -> Any:
    if (
        isinstance(values, str | Mapping)
        or not isinstance(values, Iterable)
        or len(getattr(values, "shape", "1")) != 1
    ):
        raise InputError(f"{what} must be one list, array or column of values, with a value for each row.")
    if isinstance(values, np.ndarray | list):
        return values
    return np.asarray(values) if hasattr(values, "__array__") and isinstance(values, Sized) else list(values)


def score(
    truth: Any,
    predicted: Any,
    *,
    table: Any = None,
    task: Literal["regression", "classification"] | None = None,
    **reading: Any,
) -> Score:
    """The MSE of numbers or the error rate of classes, with a 95% interval.

    `truth` and `predicted` are lists, arrays or columns; with `table`, they name two of its columns. Numbers
    count as classes when the two hold just two values between them, or with `task="classification"`.
    """
    if table is None:
        table = {"truth": _listed(truth, "truth"), "predicted": _listed(predicted, "predicted")}
        if (given := len(table["truth"])) != (guessed := len(table["predicted"])) or not given:
            raise InputError(
                f"There are {given:,} true values and {guessed:,} predictions. Give one of each for every row."
            )
        truth, predicted = table
    data = read(table, ReadOptions.of(reading), columns=(truth, predicted))
    return Score(**vars(score_columns(data, data.column(truth), data.column(predicted), task)))
