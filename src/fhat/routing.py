"""`fhat.compare` and `fhat.fit`: each table goes to the code that can hold it."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from fhat.api import comparing, fitting
from fhat.distributed import is_dask

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_ON_DASK = """

A Dask DataFrame is worked through in partitions, on the active client. So is a file, a folder or a glob if
`scheduler` is "local", a scheduler's address, or a client."""


def _routed(in_memory: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    signature = inspect.signature(in_memory)

    @wraps(in_memory, ("__name__", "__qualname__"))
    def routed(*arguments: Any, scheduler: Any = None, **keywords: Any) -> Result:
        if scheduler is None and not is_dask(arguments[0] if arguments else keywords.get("table")):
            return in_memory(*arguments, **keywords)
        from fhat.distributed import running

        given = signature.bind(*arguments, **keywords)
        given.apply_defaults()
        return getattr(running, in_memory.__name__)(given.arguments, scheduler)

    *named, rest = signature.parameters.values()
    extra = inspect.Parameter("scheduler", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Any)
    vars(routed)["__signature__"] = signature.replace(parameters=[*named, extra, rest])
    routed.__doc__ = inspect.cleandoc(in_memory.__doc__ or "") + _ON_DASK
    return cast(Callable[Parameters, Result], routed)


compare = _routed(comparing.compare)
fit = _routed(fitting.fit)
