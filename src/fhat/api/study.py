"""The result of a comparison, as users hold it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from fhat.api import inspecting, reporting
from fhat.api.contenders import Contenders
from fhat.api.model import Model
from fhat.design.problem import Problem, Request
from fhat.document import Document
from fhat.explain.inspection import Inspection
from fhat.models.protocol.candidate import Candidate
from fhat.present.document import Presented, report
from fhat.tables.frames import frame
from fhat.tables.options import ReadOptions
from fhat.tables.paths import PathLike
from fhat.validation.findings import Findings
from fhat.validation.splits.plan import Plan
from fhat.validation.unseen.predictions import Unseen

if TYPE_CHECKING:
    from fhat.present.figures.theme import Chart, Panels


@dataclass(frozen=True)
class Setup:
    """What `compare` was asked, which is enough to repeat it."""

    request: Request
    models: tuple[str, ...] | Mapping[str, Any] | None
    settings: Mapping[str, Any]
    components: int | Literal["cv"] | None
    folds: int | Literal["loo"]
    holdout: float | None
    rank_by: str | None
    seed: int
    reading: ReadOptions
    path: str | None
    test_path: str | None
    scheduler: str | None = None
    effort: str = "normal"
    use: str = "best"
    formula: tuple[str, ...] = ()
    deciding: Mapping[str, Any] = field(default_factory=dict)
    """`costs`, `threshold` and `positive`, as they were given."""
    independent: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Study(Presented, Findings):
    model: Model
    """The model in use, which is the winner unless another was asked for, refitted on all rows."""
    setup: Setup
    winner: Candidate
    problem: Problem | None
    plan: Plan | None
    """The rows that were cross-validated, and their folds. None for a table that is not in memory."""
    on_test: Unseen | None = None
    """The predictions for the rows in `test` or `holdout`, if there are any."""

    @property
    def curves(self) -> Any:
        """A frame with one row for each model at each value of its dial."""
        points = self.points()
        columns = {key: [point[key] for point in points] for key in points[0]}
        columns["value"] = [None if value is None else float(value) for value in columns["value"]]
        return self._frame(columns)

    @cached_property
    def models(self) -> Mapping[str, Model]:
        """Each contender at its best setting, fitted on all rows when it is first asked for."""
        return Contenders(self)

    @cached_property
    def _inspections(self) -> dict[str, Inspection]:
        return {}

    def inspect(self, model: str | None = None) -> Inspection:
        """What the methods below draw on. Its answers are kept, so that each is worked out once."""
        standing = self.standing(model)
        if standing.key not in self._inspections:
            self._inspections[standing.key] = inspecting.inspection(self, standing)
        return self._inspections[standing.key]

    def _frame(self, columns: Mapping[str, Any]) -> Any:
        return frame(columns, self.model.backend)

    # Each of these is about the winner, or about another compared `model` at its best setting.

    def predictions(self, *, model: str | None = None) -> Any:
        """From the fold that left each row out: row (from 0), truth, prediction, and p_CLASS."""
        return self._frame(inspecting.predictions(self.inspect(model)))

    def importance(
        self, features: Iterable[str] | None = None, *, repeats: int | None = None, model: str | None = None
    ) -> Any:
        """The rise in held-out loss with each input shuffled: feature, importance, low, high, clear, group.

        Nearly collinear inputs are shuffled together, so each has the importance of its `group`.
        """
        return self._frame(inspecting.importance(self.inspect(model), features, repeats))

    def interactions(self, features: Iterable[str] | None = None, *, model: str | None = None) -> Any:
        """How much each input's effect depends on another: first, second, strength, share. The strongest is first.

        The pairs are among `features`, or else among the eight inputs that matter most.
        """
        return self._frame(inspecting.pairs(self.inspect(model), features))

    def effects(self, feature: str, *, model: str | None = None) -> Any:
        """The average prediction as one input moves: value, then prediction or p_CLASS."""
        return self._frame(inspecting.effects(self.inspect(model), feature))

    def confusion(
        self, threshold: float | None = None, positive: Any = None, *, model: str | None = None
    ) -> Any:
        """Out-of-fold counts: truth, then a column for each predicted class.

        With a threshold, `positive` is picked where its probability exceeds it. Of two classes, `positive` is
        the second unless it is given.
        """
        return self._frame(inspecting.confusion(self.inspect(model), threshold, positive))

    def roc(self, positive: Any = None, *, model: str | None = None) -> Any:
        """From out-of-fold probabilities: threshold, true_positive_rate, false_positive_rate."""
        return self._frame(inspecting.roc(self.inspect(model), positive))

    def auc(self, positive: Any = None, *, model: str | None = None) -> float:
        """The area under the ROC curve."""
        looked = self.inspect(model)
        return looked.roc(looked.positive(positive)).area

    def calibration(self, positive: Any = None, *, model: str | None = None) -> Any:
        """For each band of out-of-fold probability: predicted, observed, low, high, rows."""
        return self._frame(inspecting.calibration(self.inspect(model), positive))

    def learning_curve(self, *, model: str | None = None) -> Any:
        """The loss with fewer training rows: rows, value (of the dial), train, cv, low, high."""
        return self._frame(inspecting.learning_curve(self.inspect(model)))

    def plot(self, figure: str = "curves", *, model: str | None = None, **options: Any) -> "Chart | Panels":
        """An Altair chart, which shows in Jupyter, and which `.save` writes as SVG, PNG or PDF.

        `figure` is "curves", "models", "residuals", "confusion", "roc", "calibration", "importance",
        "effects", "interactions", "learning", "fit", "dial", or one of the model's own, such as a tree's "diagram".
        `options` are `threshold`, `positive`, `feature`, `by` or `score`.
        """
        return reporting.plot(self, figure, model, options)

    def report(self, path: PathLike | None = None) -> str | None:
        """Write one offline HTML file. With no path, return its text."""
        return report(self.document(), path)

    def document(self) -> Document:
        return reporting.document(self)
