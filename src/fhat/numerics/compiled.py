"""The one way that fhat compiles a loop: lazily, without the GIL, and cached where a cache can be written."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from fhat.numerics import compiling

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^(?:from|import) (fhat[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


class _Announcer(event.Listener):
    """Numba raises this event only when its cache does not have the code."""

    def on_start(self, happening: event.Event) -> None:
        for listener in compiling.listeners:
            listener()

    def on_end(self, happening: event.Event) -> None:
        """Nothing more to tell."""


event.register("numba:compile", _Announcer())


@cache
def _source(module: str) -> str:
    """Empty where the name is not that of one of fhat's modules."""
    stem = _ROOT.joinpath(*module.split("."))
    files = (stem.with_suffix(".py"), stem / "__init__.py")
    return "".join(file.read_text(encoding="utf-8") for file in files if file.is_file())


@cache
def _stamp(module: str) -> str:
    """A hash of the module and of all that it imports from fhat, however indirectly."""
    reached = [module]
    for name in reached:
        for package, members in _IMPORT.findall(_source(name)):
            named = {package, *(f"{package}.{member}" for member in re.findall(r"\w+", members))}
            reached += named.difference(reached)
    return hashlib.sha256("".join(map(_source, sorted(reached))).encode()).hexdigest()[:12]


def kernel(function: Function) -> Function:
    """For a loop that Python calls.

    Numba's cache watches only the kernel's own file, yet holds the functions and constants that it takes from
    other files too. The cache goes by the kernel's name, so a stamp of all those files goes into the name.
    """
    named = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    named.__qualname__ += (
        f"_{_stamp(function.__module__)}"  # on a copy, since pickle finds a function by name
    )
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(named))
    except RuntimeError:  # no folder is writable, so each process compiles afresh
        return cast(Function, numba.njit(**options)(named))


def inner(function: Function) -> Function:
    """For a function that only kernels call. It is compiled once, whatever constants they pass."""
    return register_jitable(error_model="numpy")(function)
