"""fhat's models as scikit-learn estimators."""

from fhat.estimators import models
from fhat.estimators.base import Classifier, Regressor, Single  # noqa: F401  (to build one on a model of your own)
from fhat.estimators.best import BestClassifier, BestRegressor
from fhat.estimators.models import *  # noqa: F403

__all__ = [
    "BestClassifier",
    "BestRegressor",
    *(name for name, own in vars(models).items() if getattr(own, "__module__", "") == models.__name__),
]
