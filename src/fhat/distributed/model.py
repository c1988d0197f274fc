"""A model that was fitted on a cluster."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from fhat.api.model import Model
from fhat.distributed import is_dask
from fhat.distributed.predicting import answers
from fhat.errors import InputError
from fhat.models.protocol.fitted import Answers, Cautions
from fhat.tables.options import ReadOptions
from fhat.tables.table import Backend

if TYPE_CHECKING:
    from fhat.present.model.working import Working

SCATTERED = (
    "The model is its training rows, and they are too many to bring to this machine. Each prediction reads the "
    "table again, and the model cannot be saved."
)


@dataclass(frozen=True, eq=False, repr=False)
class ClusterModel(Model):
    frames: Backend = "polars"

    @property
    def backend(self) -> Backend:
        return self.frames

    @property
    def _analysis(self) -> NoReturn:
        raise InputError(
            "This needs the rows in memory, and the model was fitted on a cluster. Fit it on a sample of them."
        )

    def answer(self, rows: Any, **reading: Any) -> Answers:
        """A Dask DataFrame is answered by partitions, so it is never in memory all at once."""
        if not is_dask(rows):
            return super().answer(rows, **reading)
        if SCATTERED in self.fitted.notes:  # only the client can start a pass over the training rows
            parts = [Model.answer(self, part.compute(), **reading) for part in rows.to_delayed()]
        else:
            parts = list(answers(self.fitted, rows, ReadOptions.of(reading), None))
        chances = [part.probabilities for part in parts if part.probabilities is not None]
        return Answers(
            np.concatenate([part.predictions for part in parts]),
            np.concatenate(chances) if chances else None,
            sum((part.cautions for part in parts), Cautions()),
        )

    def explain(self, rows: Any, row: int = 0, **reading: Any) -> "Working":
        if SCATTERED in self.fitted.notes:
            raise InputError(
                "Listing a row's neighbours needs the training rows in memory, and they are too many to bring to "
                "this machine. Fit the model on a sample of them."
            )
        return super().explain(rows, row, **reading)

    def save(self, path: str | os.PathLike[str]) -> None:
        if SCATTERED in self.fitted.notes:
            raise InputError(f"{SCATTERED} Save another model, or fit this one on fewer rows.")
        super().save(path)
