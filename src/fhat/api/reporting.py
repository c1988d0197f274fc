"""A study's figures, and the call that repeats it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.api.model import Model
from fhat.document import Block, Document
from fhat.errors import no_such
from fhat.explain.inspection import Inspection
from fhat.models.protocol.fitted import Fitted
from fhat.present.repeat import Call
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


def call_of(study: "Study") -> Call:
    setup, request = study.setup, study.setup.request
    options = {
        name: getattr(request, name)
        for name in ("target", "features", "drop", "task", "group", "time", "missing")
    }
    options |= {
        name: getattr(setup, name)
        for name in ("models", "components", "folds", "holdout", "rank_by", "seed", "effort", "use")
    }
    if study.test_rows and setup.holdout is None:
        options["test"] = setup.test_path or object()  # anything but a path stands for a frame
    options |= {**setup.settings, **asdict(replace(setup.reading, skip=()))}
    options["formula"] = list(setup.formula) or None
    options |= setup.deciding
    options["independent"] = setup.independent or None
    options["scheduler"] = setup.scheduler
    return Call.of(
        "compare", setup.path, options, missing="fill", folds=10, seed=0, effort="normal", use="best"
    )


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
        return tuple(name for name in self.findings.setup.request.drop if name not in self.findings.giveaways)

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
    return study_document.document(_Sources(study), lambda: repeat or call_of(study).blocks())
