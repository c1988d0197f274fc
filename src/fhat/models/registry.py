"""The one list of models, simplest first."""

from importlib import import_module

from fhat.errors import InputError, suggest
from fhat.models.protocol.path import Family, Task

_MODULES = {
    "baseline": "baseline",
    "linear": "linear.least_squares",
    "ridge": "linear.ridge",
    "logistic": "linear.logistic",
    "lda": "discriminant.lda",
    "naive-bayes": "discriminant.naive_bayes",
    "polynomial": "additive.polynomial",
    "step": "additive.step",
    "qda": "discriminant.qda",
    "knn": "knn",
}
NAMES = tuple(_MODULES)


def family(name: str) -> Family:
    """Each model is imported when first asked for, so that least squares does not wait for Numba."""
    if name not in NAMES:
        raise InputError(f'There is no model "{name}". {suggest(str(name), NAMES)}')
    return import_module(f"fhat.models.{_MODULES[name]}").FAMILY


def families(task: Task | None = None) -> list[Family]:
    return [found for found in map(family, NAMES) if task is None or task in found.tasks]
