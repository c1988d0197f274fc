"""A table on Dask, as the `Dataset` that `compare` and `fit` work on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial, update_wrapper
from typing import Any, Literal

import numpy as np

from fhat.design.problem import Problem, Request, numbered
from fhat.design.roles import named_as_identifier
from fhat.design.rows import Rows, joined
from fhat.design.sample import Held
from fhat.distributed import clients
from fhat.distributed.passes import Passes, Several
from fhat.distributed.posing.loading import Loader
from fhat.distributed.posing.problem import pose
from fhat.distributed.queries import Splitter
from fhat.distributed.reading.partitions import Piece, Reading
from fhat.distributed.reading.sources import Source, source_of
from fhat.distributed.rules import drawn_rows
from fhat.distributed.samples import Partitioned, Store, TooManyRows
from fhat.distributed.splits.folds import PartitionedFolds
from fhat.distributed.splits.plan import check_folds, cluster_plan
from fhat.errors import InputError, Keyword, Note
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.family import Family
from fhat.models.protocol.path import Path
from fhat.tables.options import ReadOptions
from fhat.validation.curves import Progress
from fhat.validation.dataset import Dataset
from fhat.validation.effort import FEWEST_SEARCHED

DRAWN_ROWS = FEWEST_SEARCHED
"""How many rows come to the client, for the guards and to choose how the rest are split."""
_INSTEAD = {
    "test": "Leave it out: cross-validation gives the error. To score other rows, use the model's predictions.",
    "holdout": "Leave it out: cross-validation gives the error, and allows for the choice of winner.",
    "formula": Note(
        "Add its terms to the table as columns, and name them in ", Keyword("features", bare=True), "."
    ),
}


def _draw(loader: Loader, share: float, piece: Piece) -> list[tuple[Rows, np.ndarray | None]]:
    """Some rows, and their groups or times."""
    part = loader(piece)
    taken, extra = drawn_rows(part, share), part.times if part.groups is None else part.groups
    return [(part.rows(taken), None if extra is None else extra[taken])]


def _draw_each(loaders: Sequence[Loader], share: float, piece: Piece) -> Several:
    return Several([[_draw(loader, share, piece)[0][1]] for loader in loaders])


def _fit(family: Family, train: Partitioned, *arguments: Any, **options: Any) -> Path:
    """A model that needs too many rows at once, and has no distributed form, learns wholly from a draw of them."""
    try:
        return (family.distributed or family.fit)(train, *arguments, **options)
    except TooManyRows:
        train.store.notes[family.name] = (
            f'The model "{family.name}" needs its rows in one place, so it was fitted on a random '
            f"{100 * train.store.share:.2g}% of its training rows."
        )
        return family.fit(Held([train.drawn()], train.layout), *arguments, **options)


@dataclass(frozen=True, eq=False)
class OnCluster(Dataset):
    loader: Loader
    source: Source
    options: ReadOptions
    passes: Passes

    @staticmethod
    def of(source: Source, options: ReadOptions, request: Request, seed: int, passes: Passes) -> "OnCluster":
        problem, loader = pose(passes, source, options, request)
        return OnCluster(problem, request, seed, loader, source, options, passes)

    @property
    def size(self) -> int:
        return self.loader.size

    @property
    def share(self) -> float:
        """Of the rows, that are drawn."""
        return min(DRAWN_ROWS / self.size, self.loader.share_held)

    def posed(self, request: Request) -> "OnCluster":
        return OnCluster.of(self.source, self.options, request, self.seed, self.passes)

    def grouped(self, name: str) -> "OnCluster":
        return replace(self, loader=self.loader.grouped(name), request=replace(self.request, group=name))

    def timed(self, names: Sequence[str]) -> "OnCluster":
        return replace(self, loader=self.loader.timed(names))

    @property
    def in_time(self) -> bool:
        return bool(self.loader.time)

    def whole(self) -> Partitioned:
        return Store(self.passes, self.source, Splitter(self.loader)).whole()

    def folds(self, count: int | Literal["loo"], candidates: Sequence[Candidate]) -> PartitionedFolds:
        plan = cluster_plan(self.drawn, self.shuffled, self.share, count, self.seed, self._drawn[1])
        scored = (
            self.share if any(own.family.keeps_rows or own.family.combines for own in candidates) else 0.0
        )
        store = Store(self.passes, self.source, Splitter(self.loader, plan.rule, scored))
        return PartitionedFolds(store, plan, self.drawn.rows if self.share == 1 else None)

    @cached_property
    def _drawn(self) -> tuple[Problem, np.ndarray | None]:
        """Also each drawn row's key for its group, which every worker can work out again."""
        found = self.passes.over(self.source.pieces, partial(_draw, self.loader, self.share))
        pieces, extras = zip(*found, strict=True)
        keys, times = (
            np.concatenate(extras) if name else None for name in (self.loader.group, self.loader.time)
        )
        groups = self.problem.groups if keys is None else numbered(keys)
        return replace(self.problem, rows=joined(pieces), groups=groups, times=times), keys

    @property
    def drawn(self) -> Problem:
        return self._drawn[0]

    def labels(self, names: Sequence[str]) -> list[np.ndarray]:
        job = partial(_draw_each, [*map(self.loader.grouped, names)], self.share)
        return [*map(np.concatenate, self.passes.over(self.source.pieces, job).results)]

    def adapted(self, candidate: Candidate) -> Candidate:
        family = candidate.family
        return replace(
            candidate, family=replace(family, fit=update_wrapper(partial(_fit, family), family.fit))
        )


def _identifiers(options: ReadOptions, piece: Piece) -> list[str]:
    return list(Reading(options, (), spare=named_as_identifier)(piece).columns)


@contextmanager
def connected(
    given: Mapping[str, Any], options: ReadOptions, request: Request, watch: bool, progress: Progress
) -> Iterator[OnCluster]:
    """`given` holds the parameters of `compare` or `fit`. With `watch`, identifiers are read beside the features."""
    for name, instead in _INSTEAD.items():
        if given.get(name) is not None:
            raise InputError("On a cluster ", Keyword(name, bare=True), " cannot be used. ", instead)
    check_folds(given["folds"], request)
    with clients.connected(given["scheduler"]):
        source = source_of(given["table"], options, request.columns)
        if watch:
            names = Passes().over(source.pieces[:1], partial(_identifiers, options))
            request = request.watching(names, request.columns or ())
        yield OnCluster.of(source, options, request, given["seed"], Passes(progress))
