"""A model that is fitted on a cluster, and then lives without its rows."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import psutil

from fhat.api.model import Model
from fhat.design.decision import Decision
from fhat.design.sample import Sample
from fhat.design.summary import summary_of
from fhat.distributed import is_dask
from fhat.distributed.predicting import each_partition
from fhat.distributed.reading.partitions import Reading
from fhat.distributed.samples import Partitioned
from fhat.errors import InputError
from fhat.inference.analysis import Analysis
from fhat.models import registry
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.fitted import Answers, Cautions
from fhat.tables.options import ReadOptions
from fhat.tables.table import Backend
from fhat.validation.curves import Curve
from fhat.validation.dataset import Dataset
from fhat.validation.unseen.predictions import Rehearsal

if TYPE_CHECKING:
    from fhat.present.model.working import Working

COPIES = 5
"""How many times over the client holds a model's rows while it fits a model that keeps them."""
ROWS_STAY = (
    "The model is its training rows, and they are too many to bring to this machine. Each prediction reads the "
    "table again, and the model cannot be saved."
)


@dataclass(frozen=True, eq=False, repr=False)
class DistributedModel(Model):
    frames: Backend = "polars"
    rows_stay: bool = False
    """It predicts by a pass over its training rows, which only the client can start."""

    @property
    def backend(self) -> Backend:
        return self.frames

    @property
    def _analysis(self) -> NoReturn:
        raise InputError(
            "This needs the rows in memory, and the model was fitted on a cluster. Fit it on a sample of them."
        )

    def prepared(self, decision: Decision, rehearsal: Rehearsal | None) -> Model:
        """Where each prediction is a pass over the table, contributions would take thousands of passes."""
        return super().prepared(decision, None if self.rows_stay else rehearsal)

    def answer(self, rows: Any, **reading: Any) -> Answers:
        """A Dask DataFrame is answered by partitions, so it is never in memory all at once."""
        if not is_dask(rows):
            return super().answer(rows, **reading)
        if self.rows_stay:
            parts = [Model.answer(self, part.compute(), **reading) for part in rows.to_delayed()]
        else:
            like = Reading(ReadOptions.of(reading), habits=self.fitted.habits, like=self.fitted.schema.kinds)
            parts = list(each_partition(self.fitted.answer, rows, like))
        chances = [part.probabilities for part in parts if part.probabilities is not None]
        return Answers(
            np.concatenate([part.predictions for part in parts]),
            np.concatenate(chances) if chances else None,
            sum((part.cautions for part in parts), Cautions()),
        )

    def explain(self, rows: Any, row: int = 0, **reading: Any) -> "Working":
        if self.rows_stay:
            raise InputError(
                "Working through a prediction needs the training rows in memory, and they are too many to bring "
                "to this machine. Fit the model on a sample of them."
            )
        return super().explain(rows, row, **reading)

    def save(self, path: str | os.PathLike[str]) -> None:
        if self.rows_stay:
            raise InputError(f"{ROWS_STAY} Save another model, or fit this one on fewer rows.")
        super().save(path)


def distributed_model(
    data: Dataset,
    whole: Sample,
    chosen: Candidate | Curve,
    values: Sequence[float],
    notes: tuple[str, ...],
) -> Model:
    """Fit on all rows, work out now whatever the model would later need them for, and free the workers."""
    candidate = chosen.candidate if isinstance(chosen, Curve) else chosen
    family = registry.family(candidate.family.name)
    plain, stays, told = replace(candidate, family=family), False, dict[str, str]()
    if not isinstance(chosen, Curve):
        chosen = data.adapted(plain)
    if isinstance(whole, Partitioned):
        shape, told = plain.shape(whole.size, whole.layout), whole.store.notes
        crowded = COPIES * 8 * whole.size * (shape.layout.width + 1) > psutil.virtual_memory().available
        if stays := family.distributed is not None and (crowded or family.objection(shape) is not None):
            told[family.name] = ROWS_STAY
        elif family.distributed is not None:
            whole.store.share, chosen = 1.0, plain
        whole.store.keeps |= family.iterates and not family.costly
    # The summary can share the fit's first pass.
    path, _ = whole.together(
        partial(chosen.fit, whole, values), lambda: family.summarises and summary_of(whole)
    )
    fitted = Model.of(data.problem, plain, path, notes).fitted
    notes = tuple(dict.fromkeys(filter(None, (*fitted.notes, told.get(family.name)))))
    fitted = replace(fitted, rows=data.size, notes=notes)
    fitted = replace(fitted, record=Analysis(fitted, whole, dependent=data.dependent).record())
    if isinstance(whole, Partitioned):
        whole.store.release()
    return DistributedModel(fitted, None, data.problem.backend, stays)
