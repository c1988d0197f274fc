"""The whole comparison as an estimator: `fit` chooses a model and its flexibility, and `predict` uses it."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from fhat.api.comparing import compare
from fhat.estimators import inputs
from fhat.estimators.base import Classifier, Estimator, Regressor
from fhat.tables.table import Column


class _Best(Estimator):
    def __init__(
        self,
        models: Any = None,
        *,
        effort: Any = "normal",
        use: str = "best",
        features: Any = None,
        folds: Any = 10,
        group: str | None = None,
        time: str | None = None,
        independent: bool = False,
        rank_by: Any = None,
        components: int | None = None,
        seed: int = 0,
    ) -> None:
        self.models, self.features, self.folds, self.group, self.time = models, features, folds, group, time
        self.rank_by, self.components, self.seed, self.independent = rank_by, components, seed, independent
        self.effort, self.use = effort, use

    def _learn(self, table: Any, target: np.ndarray) -> None:
        if is_classifier(self):
            column = Column("y", "text", target, tuple(map(str, self.classes_)))
        else:
            column = Column("y", "number", target)
        data, name = inputs.with_target(inputs.table_of(self, table), column)
        settings = self.get_params(deep=False)
        if self.folds == 10:  # a search's smaller training sets may not fill ten
            settings["folds"] = min(10, data.rows)
        self.study_ = compare(data, name, task="classification" if column.coded else "regression", **settings)
        self.best_model_, self.best_value_ = self.study_.used.model, self.study_.used.value
        fitted = self.study_.model.fitted
        self._schema, self._habits, self._path = fitted.schema, fitted.habits, fitted.path

    def __getstate__(self) -> dict[str, Any]:
        """A pickle keeps the findings and the model, and not the training rows."""
        state = dict(super().__getstate__())
        if "study_" in state:
            state["study_"] = _without_rows(state["study_"])
        return state


def _without_rows(study: Any) -> Any:
    without = study.without and _without_rows(study.without)
    paths, model = (
        tuple(curve.bare() for curve in study.paths),
        replace(study.model, training=None, rehearsal=None),
    )
    return replace(study, model=model, paths=paths, problem=None, plan=None, on_test=None, without=without)


class BestRegressor(Regressor, _Best):
    """The winner of `fhat.compare`, whose keywords these are. `study_` holds the whole comparison."""


class BestClassifier(Classifier, _Best):
    """The winner of `fhat.compare`, whose keywords these are. `study_` holds the whole comparison."""
