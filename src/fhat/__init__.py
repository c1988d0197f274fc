"""fhat: which model to use on a table, how good it will be on new rows, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fhat.errors import InputError, PredictionWarning

if TYPE_CHECKING:
    from fhat import worlds
    from fhat.api.comparing import compare
    from fhat.api.exploring import explore
    from fhat.api.fitting import fit
    from fhat.api.model import Model, load
    from fhat.api.scoring import score
    from fhat.api.study import Study
    from fhat.numerics.neighbours import nearest

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "Model",
    "PredictionWarning",
    "Study",
    "compare",
    "explore",
    "fit",
    "load",
    "nearest",
    "score",
    "worlds",
]

# Each name is imported on first use, so that `fhat --help` does not wait for NumPy, Polars and Numba.
_HOMES = {
    "Model": "api.model",
    "Study": "api.study",
    "compare": "api.comparing",
    "explore": "api.exploring",
    "fit": "api.fitting",
    "load": "api.model",
    "nearest": "numerics.neighbours",
    "score": "api.scoring",
}


def __getattr__(name: str) -> Any:
    if name in ("worlds", "estimators"):
        return import_module(f"fhat.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'fhat' has no attribute {name!r}")
    return getattr(import_module(f"fhat.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
