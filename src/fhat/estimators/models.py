"""Each of fhat's models as an estimator. Its parameters are its family's dial and options.

A dial takes a value, several values to choose among, or "cv". `folds`, `seed` and, for classes, `rank_by` steer
that choice, and the value used is left in an attribute such as `k_` or `penalty_`.
"""

from typing import Any

from fhat.estimators.base import Classifier, Regressor, Single
from fhat.estimators.weighted import LogOdds, Weighted


class KNNRegressor(Regressor, Single, model="knn"):
    """The mean target of the k nearest training rows, on standardised columns. Ties share their weight."""


class KNNClassifier(Classifier, Single, model="knn"):
    """The vote of the k nearest training rows, on standardised columns. A tie goes to the nearer class."""


class LinearRegression(Regressor, Weighted, model="linear"):
    """Least squares. Columns that repeat others share their slope, whatever their order or units."""


class LinearClassifier(Classifier, Weighted, model="linear"):
    """Least squares on each class's 0/1 indicator. The largest fit wins."""


class Ridge(Regressor, Weighted, model="ridge"):
    """Minimises RSS + penalty * |b|^2 on standardised columns. `coef_` is in the columns' own units."""


class Lasso(Regressor, Weighted, model="lasso"):
    """Minimises RSS + penalty * (mix * sum |b| + (1 - mix) * sum b^2) on standardised columns."""


class LassoClassifier(Classifier, LogOdds, model="lasso"):
    """Minimises deviance + penalty * (mix * sum |b| + (1 - mix) * sum b^2) on standardised columns."""


class SubsetRegression(Regressor, Weighted, model="subset"):
    """Least squares on `size` of the columns, chosen one at a time or as the best set of that size."""


class LogisticRegression(Classifier, LogOdds, model="logistic"):
    """Minimises deviance + penalty * |b|^2 on standardised columns. By default there is no penalty."""


class PoissonRegression(Regressor, Weighted, model="poisson"):
    """A count's mean is exp(intercept + coef . x). `exposure` names a column of X that multiplies it."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class PolynomialRegression(Regressor, Single, model="polynomial"):
    """Least squares on a polynomial in each numeric column, with no interactions."""


class StepRegression(Regressor, Single, model="step"):
    """Least squares on the bins of each numeric column, with edges at quantiles or at equal widths."""


class TreeRegressor(Regressor, Single, model="tree"):
    """One regression tree, pruned by cost and complexity to at most `leaves` leaves."""


class TreeClassifier(Classifier, Single, model="tree"):
    """One classification tree by Gini's index, pruned by cost and complexity to at most `leaves` leaves."""


class ForestRegressor(Regressor, Single, model="forest"):
    """A random forest: the mean of many trees, each grown on a bootstrap sample of the rows."""


class ForestClassifier(Classifier, Single, model="forest"):
    """A random forest: the class shares of many trees, each grown on a bootstrap sample of the rows."""


class LDA(Classifier, LogOdds, model="lda"):
    """Linear discriminant analysis: Gaussian classes that share one covariance, with divisor n - K."""


class QDA(Classifier, Single, model="qda"):
    """Quadratic discriminant analysis: Gaussian classes, each with its own covariance."""


class NaiveBayes(Classifier, Single, model="naive-bayes"):
    """Independent columns within each class: Gaussian for numbers, and smoothed counts for text."""


class BoostingRegressor(Regressor, Single, model="boosting"):
    """Gradient boosting of symmetric trees, by squared error or Poisson deviance."""


class BoostingClassifier(Classifier, Single, model="boosting"):
    """Gradient boosting of symmetric trees, by log loss."""


class SplineRegressor(Regressor, Single, model="spline"):
    """A smooth curve for each number, shrunk effects for levels, and a few pairs that act together."""


class SplineClassifier(Classifier, Single, model="spline"):
    """Logistic regression on a smooth curve for each number, effects for levels, and a few pairs."""


class KernelRegressor(Regressor, Single, model="kernel"):
    """Kernel ridge on landmarks among the rows, with each column's scale learned."""


class KernelClassifier(Classifier, Single, model="kernel"):
    """Kernel ridge on the classes' 0/1 columns, with probabilities calibrated on leave-one-out fits."""
