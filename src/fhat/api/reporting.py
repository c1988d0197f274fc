"""A study's figures and its document."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.api.model import Model
from fhat.document import Block, Document
from fhat.errors import no_such
from fhat.explain.inspection import Inspection
from fhat.models.protocol.fitted import Fitted
from fhat.present.study import document as study_document
from fhat.validation.unseen.predictions import Unseen

if TYPE_CHECKING:
    from fhat.api.study import Study
    from fhat.present.figures.theme import Chart, Panels


def plot(study: "Study", figure: str, model: str | None, options: dict[str, Any]) -> "Chart | Panels":
    from fhat.api.plotting import check_options  # Altair is slow to load
    from fhat.present.study.figures import OF_ALL, OF_ONE

    own = study.curve(study.standing(model)).candidate.family.figures
    if figure in own and (model is not None or figure not in OF_ALL):
        replay = study.inspect(model).replay
        return Model.of(replay.problem, replay.curve.candidate, replay.path).plot(figure, **options)
    if (draw := (OF_ALL | OF_ONE).get(figure)) is None:
        raise no_such("figure", figure, [*OF_ALL, *OF_ONE, *own])
    check_options(figure, draw, [*options, *["model"] * (figure in OF_ALL and model is not None)])
    return draw(study if figure in OF_ALL else study.inspect(model), **options)


@dataclass(frozen=True, eq=False)
class _Sources:
    findings: Any
    """A Study."""

    @property
    def without(self) -> "_Sources | None":
        study = self.findings
        return _Sources(study.without) if study.uses_giveaways and study.without else None

    @property
    def dropped(self) -> tuple[str, ...]:
        study = self.findings
        return tuple(name for name in study.call.options.get("drop", ()) if name not in study.giveaways)

    def looked(self) -> Inspection | None:
        return None if self.findings.problem is None else self.findings.inspect()

    def unseen(self) -> Unseen | None:
        rehearsal = self.findings.model.rehearsal
        return self.findings.on_test or (rehearsal and rehearsal.unseen)

    def counts(self) -> np.ndarray:
        rehearsal, classes = self.findings.model.rehearsal, len(self.findings.classes)
        return (
            np.bincount(rehearsal.problem.rows.target, minlength=classes) if rehearsal else np.ones(classes)
        )

    def fitted(self) -> Fitted:
        return replace(self.findings.model.fitted, record=self.findings.model.record)


def document(study: "Study", repeat: Sequence[Block] = ()) -> Document:
    """`repeat` says how to get the study again, if not by its own call."""
    return study_document.document(_Sources(study), lambda: repeat or study.call.blocks())
