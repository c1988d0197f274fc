"""What a comparison's document draws on besides its findings. Each is worked out only if it is shown."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fhat.explain.inspection import Inspection
from fhat.models.protocol.fitted import Fitted
from fhat.validation.unseen.predictions import Unseen

if TYPE_CHECKING:
    from fhat.api.study import Study


@dataclass(frozen=True, eq=False)
class Sources:
    findings: "Study"

    @property
    def without(self) -> "Sources | None":
        """For the comparison without the giveaways, if the model uses any."""
        study = self.findings
        return Sources(study.without) if study.uses_giveaways and study.without else None

    @property
    def dropped(self) -> tuple[str, ...]:
        """The columns that the user left out."""
        study = self.findings
        return tuple(name for name in study.call.options.get("drop", ()) if name not in study.giveaways)

    def looked(self) -> Inspection | None:
        """Looks inside the model, which takes refits. None where the rows are not in memory."""
        return None if self.findings.problem is None else self.findings.inspect()

    def unseen(self) -> Unseen | None:
        """The predictions that the error on new rows was measured on."""
        rehearsal = self.findings.model.rehearsal
        return self.findings.on_test or (rehearsal.unseen if rehearsal else None)

    def counts(self) -> np.ndarray:
        """The training rows in each class, or in a draw of them."""
        rehearsal, classes = self.findings.model.rehearsal, len(self.findings.classes)
        return np.ones(classes) if rehearsal is None else rehearsal.counts

    def fitted(self) -> Fitted:
        """The fitted model, with its `record` filled in."""
        return replace(self.findings.model.fitted, record=self.findings.model.record)
