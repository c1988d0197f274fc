"""From the keywords that `compare` and `fit` share to a dataset, in memory or on Dask."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from fhat.design.problem import Request
from fhat.design.roles import named_as_identifier
from fhat.distributed import is_dask
from fhat.errors import InputError, Keyword, cannot_be
from fhat.models import registry
from fhat.numerics.threads import serial_blas
from fhat.tables.options import KEYWORDS, ReadOptions
from fhat.tables.reading import read
from fhat.validation.curves import Progress, silent
from fhat.validation.dataset import Dataset, InMemory
from fhat.validation.guards.codes import with_task


def _several(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """Column names: one, or several."""
    if given is None:
        return ()
    return tuple(map(str, given)) if _several(given) else (str(given),)


def name(given: Any) -> str | None:
    if _several(given):
        raise InputError("target, group and time each take the name of one column of the table.")
    return None if given is None else str(given)


def request_of(given: Mapping[str, Any]) -> Request:
    """From the parameters of `compare` or `fit`, by name."""
    if given["target"] is None:
        raise InputError("Say which column to predict, with ", Keyword("target"), ".")
    return Request(
        str(name(given["target"])),
        None if given["features"] is None else names(given["features"]),
        names(given["drop"]),
        given["task"],
        given["missing"],
        name(given["group"]),
        name(given["time"]),
    )


def split(given: Mapping[str, Any], request: Request) -> tuple[ReadOptions, dict[str, Any]]:
    """The options for reading the table, and those for the models."""
    options = given["options"] | {"transform": given["transform"]}
    reading = ReadOptions(**{key: value for key, value in options.items() if key in KEYWORDS})
    rest = {key: value for key, value in options.items() if key not in KEYWORDS and value is not None}
    return replace(reading, skip=(*reading.skip, *request.drop)) if request.drop else reading, rest


def _in_memory(given: Mapping[str, Any], reading: ReadOptions, request: Request, watch: bool) -> Dataset:
    # In `fit` a formula chooses the columns. In `compare`, which alone has `models`, it is only one more contender.
    formula = None if "models" in given else given["formula"]
    columns = request.columns if formula is None else formula.columns(request)
    table = read(given["table"], reading, columns=columns, spare=named_as_identifier if watch else None)
    if watch and columns is not None:
        request = request.watching(table.columns, columns)
    return InMemory.of(table, request, given["seed"], formula)


@contextmanager
def opened(
    given: Mapping[str, Any], reading: ReadOptions, request: Request, models: Iterable[str], search: bool
) -> Iterator[tuple[Dataset, Progress]]:
    """`given` holds the parameters of `compare` or `fit`, by name, and `models` those that the user named.

    With `search`, identifiers are read even if the features pass them over, since they may be the group.
    """
    progress = given["progress"] or silent
    if progress is not True and not callable(progress):
        raise cannot_be("progress", progress, "Give True, False or a function.")
    watch = search and request.group is None and request.time is None
    every = "models" in given and given["models"] is None
    # A formula and components both fill the gaps and make 0/1 columns, whatever the model.
    if not (given.get("formula") or given["components"]) and registry.uncoded(None if every else models):
        request = replace(request, uncoded=True, missing=request.missing or "fill")
    with serial_blas(), ExitStack() as stack:
        if progress is True:
            from fhat.present.progress import shown

            progress = stack.enter_context(shown())
        if given["scheduler"] is None and not is_dask(given["table"]):
            data = _in_memory(given, reading, request, watch)
        else:
            from fhat.distributed.dataset import connected

            data = stack.enter_context(
                connected(given, reading, request, watch and request.passes_over, progress)
            )
        # To ask for ridge, or to rank by MSE, is to say that the target is a number.
        if given["rank_by"] != "mse" and all(
            "classification" in registry.family(own).tasks for own in models
        ):
            data = with_task(data)
        yield data, progress
