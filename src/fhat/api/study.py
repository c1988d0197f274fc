"""The result of a comparison, as users hold it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.api.keywords import names
from fhat.api.model import Model
from fhat.design.problem import Problem
from fhat.design.sample import Held
from fhat.document import Block, Document
from fhat.errors import InputError, Keyword, check_count, listing
from fhat.explain.effects import effect
from fhat.explain.importance import importances
from fhat.explain.inspection import Inspection
from fhat.explain.interactions import interactions
from fhat.explain.replay import Replay
from fhat.numerics.threads import serial_blas
from fhat.present.document import Presented
from fhat.present.repeat import Call
from fhat.present.study.document import document
from fhat.present.study.sources import Sources
from fhat.tables.frames import frame, unused_name
from fhat.validation.findings import Findings
from fhat.validation.selection import Standing, named
from fhat.validation.splits.plan import Plan
from fhat.validation.unseen.predictions import Unseen

if TYPE_CHECKING:
    from fhat.present.figures.theme import Chart, Panels

MOST_REPEATS, MOST_NAMED = 1000, 50
CHOSEN = "Its setting was chosen by a comparison on these rows."


@dataclass(frozen=True, eq=False, repr=False)
class Study(Presented, Findings):
    model: Model
    """The model in use, which is the winner unless another was asked for, refitted on all rows."""
    without: "Study | None" = field(kw_only=True)
    call: Call
    """What repeats the comparison."""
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
        return _Models(self)

    @cached_property
    def _inspections(self) -> dict[str, Inspection]:
        return {}

    def inspect(self, model: str | None = None) -> Inspection:
        """What the methods below draw on. Its answers are kept, so that each is worked out once."""
        standing = self.standing(model)
        if standing.key not in self._inspections:
            if self.problem is None or self.plan is None:
                raise InputError(
                    "This needs the rows in memory, and these are on a cluster. Compare a sample of them."
                )
            curve, seed = self.curve(standing), self.call.options.get("seed", 0)
            final = self.model.fitted.path if standing is self.used else None
            replay = Replay(self.problem, self.plan, curve, _value(standing), self.ranked_by, seed, final)
            self._inspections[standing.key] = Inspection(replay, self.decision)
        return self._inspections[standing.key]

    def _frame(self, columns: Mapping[str, Any]) -> Any:
        return frame(columns, self.model.backend)

    def _outputs(self, values: np.ndarray) -> dict[str, np.ndarray]:
        titles = [f"p_{level}" for level in self.classes] or ["prediction"]
        return dict(zip(titles, values.T, strict=True))

    # Each of these is about the winner, or about another compared `model` at its best setting.

    def predictions(self, *, model: str | None = None) -> Any:
        """From the fold that left each row out: row (from 0), truth, prediction, and p_CLASS."""
        looked = self.inspect(model)
        held, labels = looked.replay.out_of_fold, looked.replay.schema.target.classes
        columns = {"row": held.positions, "truth": held.truth}
        if self.classes:
            columns |= {"truth": labels[held.truth], "prediction": labels[looked.choice]}
        order = np.argsort(held.positions)
        return self._frame({name: own[order] for name, own in (columns | self._outputs(held.values)).items()})

    def importance(
        self, features: Iterable[str] | None = None, *, repeats: int | None = None, model: str | None = None
    ) -> Any:
        """The rise in held-out loss with each input shuffled: feature, importance, low, high, clear, group.

        Nearly collinear inputs are shuffled together, so each has the importance of its `group`.
        """
        looked = self.inspect(model)
        if repeats is not None:
            check_count("repeats", repeats, 1, MOST_REPEATS)
        asked = {looked.feature(name) for name in names(features)} or set(looked.features)
        groups = [group for group in looked.groups if asked.intersection(group)]
        usual = groups == looked.groups and repeats is None
        found = (looked.importances if usual else importances(looked.replay, groups, repeats)).inputs
        lines = [(name, each) for each in found for name in each.features if name in asked]
        fields = {"importance": "rise", "low": "low", "high": "high", "clear": "clear"}
        measured = {column: [getattr(each, field) for _, each in lines] for column, field in fields.items()}
        together = [listing(each.features) for _, each in lines]
        return self._frame({"feature": [name for name, _ in lines], **measured, "group": together})

    def interactions(self, features: Iterable[str] | None = None, *, model: str | None = None) -> Any:
        """How much each input's effect depends on another: first, second, strength, share. The strongest is first.

        The pairs are among `features`, or else among the eight inputs that matter most.
        """
        looked = self.inspect(model)
        if len(groups := looked.groups_of(names(features))) > MOST_NAMED:
            raise InputError(f"Interactions are measured among at most {MOST_NAMED} inputs. Name fewer.")
        found = interactions(looked.replay, groups) if groups else looked.interactions
        pairs = {name: [listing(getattr(each, name)) for each in found] for name in ("first", "second")}
        sizes = {name: np.array([getattr(each, name) for each in found]) for name in ("strength", "share")}
        return self._frame(pairs | sizes)

    def effects(self, feature: str, *, model: str | None = None) -> Any:
        """The average prediction as one input moves: value, then prediction or p_CLASS."""
        looked = self.inspect(model)
        found = effect(looked.replay, looked.feature(feature))
        grid: Any = found.levels if found.feature.coded else found.grid
        if found.feature.kind == "date":
            grid = (grid * 86_400_000).round().astype("datetime64[ms]")
        return self._frame({"value": grid} | self._outputs(found.values))

    def confusion(
        self, threshold: float | None = None, positive: Any = None, *, model: str | None = None
    ) -> Any:
        """Out-of-fold counts: truth, then a column for each predicted class.

        With a threshold, `positive` is picked where its probability exceeds it. Of two classes, `positive` is
        the second unless it is given.
        """
        counts = self.inspect(model).confusion(threshold, positive)
        truth = {unused_name("truth", self.classes): self.model.classes}
        return self._frame(truth | dict(zip(self.classes, counts.T, strict=True)))

    def roc(self, positive: Any = None, *, model: str | None = None) -> Any:
        """From out-of-fold probabilities: threshold, true_positive_rate, false_positive_rate."""
        curve = self.inspect(model).roc(positive)
        rates = {"true_positive_rate": curve.caught, "false_positive_rate": curve.false_alarms}
        return self._frame({"threshold": curve.thresholds} | rates)

    def auc(self, positive: Any = None, *, model: str | None = None) -> float:
        """The area under the ROC curve."""
        return self.inspect(model).roc(positive).area

    def calibration(self, positive: Any = None, *, model: str | None = None) -> Any:
        """For each band of out-of-fold probability: predicted, observed, low, high, rows."""
        return self._frame(self.inspect(model).calibration(positive))

    def learning_curve(self, *, model: str | None = None) -> Any:
        """The loss with fewer training rows: rows, value (of the dial), train, cv, low, high."""
        found = self.inspect(model).learning
        values = [None if np.isnan(value) else float(value) for value in found.values]
        ends = {"low": np.maximum(found.held_out - found.margin, 0), "high": found.held_out + found.margin}
        return self._frame(
            {"rows": found.rows, "value": values, "train": found.train, "cv": found.held_out} | ends
        )

    def plot(self, figure: str = "curves", *, model: str | None = None, **options: Any) -> "Chart | Panels":
        """An Altair chart, which shows in Jupyter, and which `.save` writes as SVG, PNG or PDF.

        `figure` is "curves", "models", "residuals", "confusion", "roc", "calibration", "importance",
        "effects", "interactions", "learning", "fit", "dial", or one of the model's own, such as a tree's "diagram".
        `options` are `threshold`, `positive`, `feature`, `by` or `score`.
        """
        from fhat.api.plotting import plot_study

        return plot_study(self, figure, model, options)

    def document(self, repeat: Sequence[Block] = ()) -> Document:
        """`repeat` says how to get the study again, if not by its own call."""
        return document(Sources(self), lambda: repeat or self.call.blocks())


def _value(standing: Standing) -> float:
    return np.nan if standing.value is None else standing.value


class _NoSuchModel(InputError, KeyError):
    """Both a refusal and what a mapping must raise."""

    __str__ = InputError.__str__


class _Models(Mapping[str, Model]):
    def __init__(self, study: Study) -> None:
        self.study, self.fitted = study, {study.used.key: study.model}

    def __iter__(self) -> Iterator[str]:
        return (standing.key for standing in self.study.standings)

    def __len__(self) -> int:
        return len(self.study.standings)

    def __contains__(self, name: object) -> bool:
        return name in named(self.study.standings)

    def __repr__(self) -> str:
        return f"The models of a comparison, by name: {', '.join(self)}"

    def __getitem__(self, name: str) -> Model:
        study, problem = self.study, self.study.model.training
        try:
            standing = study.standing(name)
        except InputError as error:
            raise _NoSuchModel(error.note) from None
        if standing.key not in self.fitted:
            if problem is None:
                raise InputError(
                    "That needs the rows in memory. Compare again with ", Keyword("use", name), "."
                )
            curve, value = study.curve(standing), _value(standing)
            with serial_blas():  # the curve's own fits left out any rows that were kept back for a test
                path = (curve if study.problem is problem else curve.candidate).fit(
                    Held([problem.rows], problem.schema.layout), [value]
                )
            notes = (CHOSEN,) if standing.dial or curve.candidate.family.combines else ()
            rehearsal = study.model.rehearsal and replace(
                study.model.rehearsal, candidate=curve.candidate, value=value, kept=curve.held_out
            )
            model = Model.of(problem, curve.candidate, path, notes).cautioning(study.model.fitted.caveats)
            self.fitted[standing.key] = model.prepared(study.decision, rehearsal)
        return self.fitted[standing.key]
