"""What a comparison's document draws on besides its findings. Each is worked out only if it is shown."""

from typing import Protocol

import numpy as np

from fhat.explain.inspection import Inspection
from fhat.models.protocol.fitted import Fitted
from fhat.validation.findings import Findings
from fhat.validation.unseen.predictions import Unseen


class Sources(Protocol):
    @property
    def findings(self) -> Findings: ...

    @property
    def without(self) -> "Sources | None":
        """For the comparison without the giveaways, if the model uses any."""

    @property
    def dropped(self) -> tuple[str, ...]:
        """The columns that the user left out."""

    def looked(self) -> Inspection | None:
        """Looks inside the model, which takes refits. None where the rows are not in memory."""

    def unseen(self) -> Unseen | None:
        """The predictions that the error on new rows was measured on."""

    def counts(self) -> np.ndarray:
        """The training rows in each class, or in a draw of them."""

    def fitted(self) -> Fitted:
        """With its record."""
