"""From a user's table to a dataset, in memory or on Dask."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from fhat.design.problem import Request
from fhat.design.roles import named_as_identifier
from fhat.distributed import is_dask
from fhat.models import registry
from fhat.tables.options import ReadOptions
from fhat.tables.reading import read
from fhat.validation.curves import Progress
from fhat.validation.dataset import Dataset, InMemory
from fhat.validation.guards.codes import with_task


def _in_memory(given: Mapping[str, Any], reading: ReadOptions, request: Request, watch: bool) -> Dataset:
    formula = None if "models" in given else given["formula"]  # a comparison's formulas pose no problem
    columns = request.columns if formula is None else formula.columns(request)
    table = read(given["table"], reading, columns=columns, spare=named_as_identifier if watch else None)
    if watch and columns is not None:
        request = request.watching(table.columns, columns)
    return InMemory.of(table, request, given["seed"], formula)


@contextmanager
def opened(
    given: Mapping[str, Any],
    reading: ReadOptions,
    request: Request,
    models: Iterable[str],
    progress: Progress,
    search: bool,
) -> Iterator[Dataset]:
    """`given` holds the parameters of `compare` or `fit`, by name, and `models` those that the user named.

    With `search`, identifiers are read even if the features pass them over, since they may be the group.
    """
    watch = search and request.group is None and request.time is None
    every = "models" in given and given["models"] is None
    # A formula and components both fill the gaps and make 0/1 columns, whatever the model.
    if not (given.get("formula") or given["components"]) and registry.uncoded(None if every else models):
        request = replace(request, uncoded=True, missing=request.missing or "fill")
    with ExitStack() as stack:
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
        yield data
