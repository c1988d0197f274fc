"""What every estimator shares: scikit-learn's protocol on one side, and a fitted path on the other."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from inspect import Parameter, Signature
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.validation import check_is_fitted

from fhat.api.candidates import candidate_for
from fhat.api.fitting import fit_once, fit_problem, needs_folds
from fhat.design.problem import Problem, Request, pose
from fhat.design.rows import Rows
from fhat.design.sample import Held
from fhat.design.schema import Feature, Schema, Target
from fhat.errors import PredictionWarning
from fhat.estimators import inputs
from fhat.models import registry
from fhat.models.protocol.expanded import OnTerms
from fhat.models.protocol.fitted import Cautions, new_level, pick, predict
from fhat.models.protocol.path import Path
from fhat.numerics.threads import serial_blas
from fhat.tables.columns.levels import NEW
from fhat.tables.options import Habits
from fhat.tables.table import Column


class Estimator(BaseEstimator):
    _schema: Schema
    _path: Path
    _habits: Habits

    def _learn(self, table: Any, target: np.ndarray) -> None:
        """Set the three attributes above, from checked X and from y as numbers or class codes."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """X is an array or a frame, and may hold text and gaps."""
        self.__dict__.pop("_path", None)  # a fit that fails leaves no older model behind
        table = inputs.checked(self, X, reset=True)
        target, classes = inputs.target_of(y, len(table), is_classifier(self))
        if classes is not None:
            self.classes_ = classes
        with serial_blas():
            self._learn(table, target)
        self.df_ = float(self._path.degrees[0])
        return self

    def _rows(self, given: Any) -> Rows:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        table, schema = inputs.checked(self, given, reset=False), self._schema
        all_numbers = not schema.texts and [*schema.kinds.values()] == ["number"] * self.n_features_in_
        if all_numbers and (numbers := inputs.plain_numbers(self, table)) is not None:
            return Rows.of(numbers)
        typed = inputs.table_of(self, table, schema.kinds, self._habits)
        rows = schema.rows(typed)
        count = int((rows.codes == NEW).any(axis=0).sum())
        for note in Cautions(new_levels=count, example=new_level(typed, rows.codes, schema)).notes():
            warnings.warn(note, PredictionWarning, stacklevel=4)
        return rows

    def _answers(self, given: Any) -> tuple[np.ndarray, np.ndarray]:
        rows = self._rows(given)
        return predict(self._path, rows, self._schema)

    def __sklearn_is_fitted__(self) -> bool:
        return "_path" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Regressor(RegressorMixin, Estimator):
    def predict(self, X: Any) -> np.ndarray:
        return self._answers(X)[0][:, 0]


class Classifier(ClassifierMixin, Estimator):
    def _known(self) -> np.ndarray:
        """Where the model's classes stand in `classes_`. With time=, one whose rows all lack a time is not learned."""
        if self._schema.layout.classes == len(self.classes_):
            return np.arange(len(self.classes_))
        return np.flatnonzero(np.isin(list(map(str, self.classes_)), self._schema.target.levels))

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.classes_[self._known()].take(pick(self._path, rows, self._schema))

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes_`.

        scikit-learn expects `predict` to be the first largest, so a tie's winner is raised in its last digit.
        """
        chances, choice = self._answers(X)
        tied = np.flatnonzero(chances.argmax(axis=1) != choice)
        chances[tied, choice[tied]] = np.nextafter(chances[tied].max(axis=1), 1)
        known = self._known()
        return chances if len(known) == len(self.classes_) else chances @ np.eye(len(self.classes_))[known]

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class Single(Estimator):
    """One model. Its parameters are the model's dial and options, and those that steer cross-validation."""

    _model: ClassVar[str]
    _parameters: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, model: str | None = None, **keywords: Any) -> None:
        """`class Ridge(Regressor, Single, model="ridge")` takes its constructor from that model's family."""
        super().__init_subclass__(**keywords)
        if model is None:
            return
        family = registry.family(model)
        defaults: dict[str, Any] = family.defaults | ({"seed": 0} if "seed" in family.takes else {})
        first = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
        if family.dial:
            first.append(first[0].replace(name=family.dial.name, default=family.dial.default))
            defaults |= {
                "folds": None,
                "independent": False,
                **({"rank_by": None} if issubclass(cls, Classifier) else {}),
                "seed": 0,
            }
        rest = [Parameter(name, Parameter.KEYWORD_ONLY, default=value) for name, value in defaults.items()]
        signature = Signature(first + rest)

        def construct(self: Single, *given: Any, **named: Any) -> None:
            bound = signature.bind(self, *given, **named)
            bound.apply_defaults()
            self.__dict__.update([*bound.arguments.items()][1:])

        vars(construct)["__signature__"] = signature
        cls.__init__ = construct  # type: ignore[method-assign, assignment]
        cls._model, cls._parameters = model, tuple(signature.parameters)[1:]

    def _learn(self, table: Any, target: np.ndarray) -> None:
        count = len(self.classes_) if is_classifier(self) else 0
        answer = Target("y", "whole", tuple(map(str, range(count)))) if count else Target("y")
        settings = {name: getattr(self, name) for name in self._parameters}
        folds, rank_by, seed = (settings.pop(name, None) for name in ("folds", "rank_by", "seed"))
        independent = settings.pop("independent", True)
        candidate = candidate_for(Schema((), answer), self._model, settings, None, seed or 0)
        numbers = inputs.plain_numbers(self, table)
        if (
            numbers is not None
            and len(target) > 1
            and not needs_folds(candidate)
            and candidate.exposure is None
        ):
            schema, habits = self._numeric(answer), Habits()
            path = fit_once(Held([Rows.of(numbers, target)], schema.layout), candidate)
        else:
            problem = self._posed(table, target, answer, [self._model])
            schema, habits = problem.schema, problem.habits
            candidate = OnTerms.where_needed(candidate, None, schema, Held([problem.rows], schema.layout))
            path = fit_problem(problem, candidate, folds, rank_by, seed, independent)
        self._schema, self._habits, self._path = schema, habits, path
        if dial := registry.family(self._model).dial:
            setattr(self, f"{dial.name}_", dial.typed(path.values[0]))

    def _numeric(self, answer: Target) -> Schema:
        return Schema(tuple(Feature(name, "number") for name in inputs.names_of(self)), answer)

    def _posed(self, given: Any, target: np.ndarray, answer: Target, models: Sequence[str] = ()) -> Problem:
        """The problem, with every column as a feature.

        y has passed scikit-learn's checks and must not meet fhat's too, so a dummy target is posed and then
        replaced. An array of plain numbers is posed from its first two rows, which spares reading them all.
        """
        plain = not inputs.is_frame(given) and inputs.plain_numbers(self, given) is not None
        table = inputs.table_of(self, given[:2] if plain else given)
        table, name = inputs.with_target(table, Column("y", "number", np.arange(float(table.rows))))
        problem = pose(
            table,
            Request(name, inputs.names_of(self), task="regression", uncoded=registry.uncoded(models)),
        )
        if plain:
            problem = replace(problem, rows=Rows.of(given.T), low=given.min(axis=0), high=given.max(axis=0))
        schema, rows = replace(problem.schema, target=answer), replace(problem.rows, target=target)
        return replace(problem, schema=schema, rows=rows)
