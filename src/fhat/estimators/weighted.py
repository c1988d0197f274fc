"""`coef_` and `intercept_`, for the models whose scores are a weighted sum of the columns."""

from typing import Any, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fhat.estimators.base import Single
from fhat.models.linear.affine import Affine
from fhat.models.protocol.expanded import Expanded


class Weighted(Single):
    """The shapes are scikit-learn's: with two classes, one row for the second against the first."""

    def _line(self) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        path = cast(Affine, self._path.inner if isinstance(self._path, Expanded) else self._path)
        slopes = path.slopes[:, 0]
        return self._shaped(slopes), self._shaped(path.offsets[:, 0] - slopes @ path.recipe.mean)

    def _shaped(self, scores: np.ndarray) -> np.ndarray:
        """Under softmax only differences between classes matter, so several classes' scores sum to 0."""
        if len(scores) <= 2:
            return scores[0] if len(scores) == 1 else np.diff(scores, axis=0)
        return scores - scores.mean(axis=0) if cast(Affine, self._path).link == "softmax" else scores

    @property
    def coef_(self) -> np.ndarray:
        """In the columns' own units, in the order of `terms_`."""
        return self._line()[0]

    @property
    def intercept_(self) -> Any:
        return self._line()[1]

    @property
    def terms_(self) -> list[str]:
        """The numeric columns, and then the 0/1 columns that stand for text."""
        check_is_fitted(self)
        if isinstance(self._path, Expanded):
            return self._path.design.schema(self._schema.target).names("{}[{}]")
        return self._schema.names("{}[{}]")


class LogOdds(Weighted):
    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of the second class, or with more classes a score for each."""
        rows = self._rows(X)
        scores = self._shaped(cast(Affine, self._path).scores(rows)[:, 0])
        return scores[0] if len(scores) == 1 else scores.T
