"""The one list of models."""

import copyreg
from collections.abc import Iterable
from importlib import import_module

from fhat.errors import InputError, suggest
from fhat.models.protocol.family import Family, Task

_MODULES = {
    "baseline": "baseline",
    "linear": "linear.least_squares",
    "subset": "linear.subset",
    "lasso": "linear.lasso",
    "ridge": "linear.ridge",
    "logistic": "linear.logistic",
    "poisson": "linear.poisson",
    "lda": "discriminant.lda",
    "naive-bayes": "discriminant.naive_bayes",
    "polynomial": "additive.polynomial",
    "step": "additive.step",
    "spline": "additive.spline",
    "tree": "trees.tree",
    "forest": "trees.forest",
    "qda": "discriminant.qda",
    "knn": "neighbours.knn",
    "blend": "blend",
    "boosting": "trees.boosting",
    "kernel": "kernel.ridge",
}
_registered: dict[str, Family] = {}


def register(new: Family) -> Family:
    """Add a model from outside fhat. It then works wherever fhat's own do, in this process."""
    if new.name in _MODULES:
        raise InputError(f'fhat has a model "{new.name}" already. Give yours another name.')
    _registered[new.name] = new
    return new


def unregister(name: str) -> None:
    del _registered[name]


def names() -> list[str]:
    return [*_MODULES, *_registered]


def family(name: str) -> Family:
    """Each model is imported when first asked for, so that least squares does not wait for Numba."""
    if name not in names():
        raise InputError(f'There is no model "{name}". {suggest(str(name), names())}')
    return _registered.get(name) or import_module(f"fhat.models.{_MODULES[name]}").FAMILY


def families(task: Task | None = None) -> list[Family]:
    """The most readable first."""
    found = (own for own in map(family, names()) if task is None or task in own.tasks)
    return sorted(found, key=lambda own: own.readability)


def uncoded(models: Iterable[str] | None) -> bool:
    """Whether any of these models takes gaps and levels as they are. None stands for all."""
    return any(family(name).uncoded for name in (names() if models is None else models))


def baseline() -> Family:
    return family("baseline")


def default(task: Task) -> Family:
    """What `fit` uses when no model is named."""
    return family("logistic" if task == "classification" else "linear")


# A family holds functions, so it is pickled by name.
copyreg.pickle(Family, lambda own: (family, (own.name,)))
