"""What can be asked about one compared model. Each answer is worked out once, when first wanted."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fhat.design.decision import Decision, class_place
from fhat.errors import InputError, suggest
from fhat.explain import importance
from fhat.explain.collinear import collinear_groups
from fhat.explain.interactions import Interaction, interactions
from fhat.explain.learning import Learning, learning_curve
from fhat.explain.replay import OutOfFold, Replay
from fhat.tables.table import find
from fhat.validation import confusion as classes
from fhat.validation.intervals import wilson
from fhat.validation.losses import TITLES

MOST_PAIRED = 8


@dataclass(frozen=True, eq=False)
class Inspection:
    replay: Replay
    decision: Decision = field(default_factory=Decision)

    @property
    def features(self) -> list[str]:
        return list(self.replay.schema.kinds)

    @property
    def loss_name(self) -> str:
        """The title of the loss that importance and the learning curve are measured in."""
        return TITLES[self.replay.loss]

    def feature(self, name: str) -> str:
        if (found := find(name, self.features)) is None:
            raise InputError(f'"{name}" is not one of the inputs. {suggest(str(name), self.features)}')
        return found

    @cached_property
    def groups(self) -> list[tuple[str, ...]]:
        """The inputs, with nearly collinear ones together."""
        return collinear_groups(self.replay.schema, self.replay.some_rows(2000))

    def groups_of(self, names: Iterable[str]) -> list[tuple[str, ...]]:
        by_name = {name: group for group in self.groups for name in group}
        return list(dict.fromkeys(by_name[self.feature(name)] for name in names))

    @cached_property
    def interactions(self) -> list[Interaction]:
        """Among the inputs that matter most."""
        return interactions(self.replay, [each.features for each in self.importances.inputs[:MOST_PAIRED]])

    @cached_property
    def importances(self) -> importance.Importances:
        if not self.features:
            raise InputError("This comparison has no inputs to judge. Name some in features.")
        return importance.importances(self.replay, self.groups)

    @property
    def importances_are_quick(self) -> bool:
        """False for hundreds of inputs to a model that predicts slowly. A larger table may take longer."""
        if not self.features:
            return False
        rows = len(self.replay.plan.order)
        affordable = importance.affordable_rows(self.replay, len(self.groups)) * max(4, rows / 5000)
        return affordable >= min(rows, importance.FEWEST_ROWS)

    @cached_property
    def learning(self) -> Learning:
        return learning_curve(self.replay)

    def _classified(self) -> OutOfFold:
        target = self.replay.schema.target
        if not target.levels:
            raise InputError(
                f'"{target.name}" is a number, so it has no classes. Look at the residuals instead.'
            )
        return self.replay.out_of_fold

    def positive(self, label: Any) -> int:
        """The position of a class. The default is the comparison's `positive`, or else the second of two."""
        self._classified()
        named = self.decision.positive
        return named if label is None and named is not None else class_place(self.replay.schema.target, label)

    @cached_property
    def choice(self) -> np.ndarray:
        """The class picked for each held-out row, by any costs or threshold."""
        held = self._classified()
        return self.decision.choose(held.values) if self.decision.chooses else held.choice

    def confusion(self, threshold: float | None = None, positive: Any = None) -> np.ndarray:
        """counts[true class, predicted class], by the model's own pick unless a threshold is given."""
        held, choice, target = self._classified(), self.choice, self.replay.schema.target
        if threshold is not None:
            rule = Decision.of(target, threshold=threshold, positive=target.levels[self.positive(positive)])
            choice = rule.choose(held.values)
        return classes.confusion_counts(held.truth, choice, held.values.shape[1])

    def has_both(self, position: int) -> bool:
        """Whether the held-out rows hold this class and another. With time=, they may not."""
        member = self._classified().truth == position
        return bool(member.any() and not member.all())

    def roc(self, positive: Any) -> classes.Roc:
        held, position = self._classified(), self.positive(positive)
        if not self.has_both(position):
            name = self.replay.schema.target.levels[position]
            raise InputError(
                f'The held-out rows are all "{name}" or all not, so there is no ROC curve. Add rows.'
            )
        return classes.roc_curve(held.truth == position, held.values[:, position])

    def calibration(self, positive: Any) -> dict[str, np.ndarray]:
        """Columns predicted, observed, low, high and rows, for ten bands, or five if the rows are few."""
        held, position = self._classified(), self.positive(positive)
        bands = 10 if len(held.truth) >= 500 else 5
        found = classes.calibration_bands(held.truth == position, held.values[:, position], bands)
        shares = [wilson(*pair) for pair in zip(found.members.tolist(), found.rows.tolist(), strict=True)]
        observed, low, high = np.array([(share.estimate, share.low, share.high) for share in shares]).T
        return {
            "predicted": found.predicted,
            "observed": observed,
            "low": low,
            "high": high,
            "rows": found.rows,
        }
