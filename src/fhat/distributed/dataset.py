"""A table on Dask, as the `Dataset` that `compare` and `fit` work on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, update_wrapper
from typing import Any, Literal

import numpy as np

from fhat.design.problem import Problem, Request, numbered, outline
from fhat.design.rows import Rows, joined
from fhat.design.sample import Sample
from fhat.distributed import clients
from fhat.distributed.passes import Passes, Several
from fhat.distributed.posing.loading import Loader
from fhat.distributed.posing.preview import Preview
from fhat.distributed.posing.problem import CensusFacts
from fhat.distributed.queries import Splitter
from fhat.distributed.reading.partitions import Piece
from fhat.distributed.reading.sources import Source, source_of
from fhat.distributed.rules import drawn_rows
from fhat.distributed.samples import Partitioned, Store
from fhat.distributed.splits.folds import PartitionedFolds
from fhat.distributed.splits.plan import check_folds, cluster_plan
from fhat.errors import InputError, Keyword
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.family import Family
from fhat.models.protocol.path import Path
from fhat.tables.options import ReadOptions
from fhat.validation.curves import Progress
from fhat.validation.dataset import Dataset
from fhat.validation.effort import FEWEST_SEARCHED, affordable
from fhat.validation.splits.folds import Folds
from fhat.validation.splits.plan import plan

DRAWN_ROWS = FEWEST_SEARCHED
"""How many rows come to the client, for the guards and to choose how the rest are split."""
_INSTEAD = {
    "test": "Leave it out: cross-validation gives the error. To score other rows, use the model's predictions.",
    "holdout": "Leave it out: cross-validation gives the error, and allows for the choice of winner.",
}


def _draw(loader: Loader, share: float, piece: Piece) -> list[tuple[Rows, np.ndarray | None]]:
    """Some rows, and their groups or times."""
    part = loader(piece)
    taken, extra = drawn_rows(part, share), part.times if part.groups is None else part.groups
    return [(part[taken], None if extra is None else extra[taken])]


def _draw_keys(loader: Loader, names: Sequence[str], share: float, piece: Piece) -> Several:
    return Several([[keys] for keys in loader.keys(names, partial(drawn_rows, share=share), piece)])


def _fit(family: Family, train: Sample, *arguments: Any, **options: Any) -> Path:
    """In the model's distributed form, if it has one and the rows are on the cluster."""
    fit = family.distributed if family.distributed and isinstance(train, Partitioned) else family.fit
    return train.fitting(lambda own: fit(own, *arguments, **options), family.name)


@dataclass(frozen=True, eq=False)
class OnCluster(Dataset):
    loader: Loader
    source: Source
    options: ReadOptions
    passes: Passes
    preview: Preview
    draws: dict[Loader, list[Any]] = field(default_factory=dict)
    """Shared with its copies, so that a guard's note costs no further pass."""

    @staticmethod
    def of(
        source: Source, options: ReadOptions, request: Request, seed: int, passes: Passes, watch: bool = False
    ) -> "OnCluster":
        facts = CensusFacts(passes, source, options, request, watch)
        problem = outline(facts, replace(facts.request, features=request.features))
        bare = replace(problem, rows=problem.rows[:0])
        loader, census = facts.loader(problem), facts.census
        dropped = tuple(sorted(census.dropped_labels))
        return OnCluster(
            bare, facts.asked, seed, loader, source, options, passes, census.preview, dropped=dropped
        )

    @property
    def size(self) -> int:
        return self.loader.size

    @property
    def fits_client(self) -> bool:
        """Such a table is brought whole to the client to be cross-validated, exactly as one in memory is."""
        return self.loader.share_held == 1

    @property
    def share(self) -> float:
        """The share of the rows that are drawn."""
        return 1.0 if self.fits_client else min(DRAWN_ROWS / self.size, self.loader.share_held)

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
        whole = Store(self.passes, self.source, Splitter(self.loader)).whole()
        whole.known |= self.preview.of_schema(self.loader.schema)
        return whole

    def folds(self, count: int | Literal["loo"], candidates: Sequence[Candidate]) -> Folds:
        if self.share == 1:
            return super().folds(count, candidates)
        drawn, copies = self.drawn, bool(self.shuffled.copies)
        planned = plan(drawn, self.shuffled, count)
        rule, splits, planned = cluster_plan(drawn, planned, copies, self.share, self.seed, self._drawn[1])
        planned, scored = affordable(planned, drawn, candidates, self.size), 0.0
        if any(own.family.keeps_rows or own.family.costly for own in candidates):
            scored = self.share * len(splits) / len(planned.splits)
        store = Store(self.passes, self.source, Splitter(self.loader, rule, scored))
        return PartitionedFolds(store, splits[: len(planned.splits)], planned)

    @cached_property
    def _drawn(self) -> tuple[Problem, np.ndarray | None]:
        """Also each drawn row's key for its group, which every worker can work out again."""
        if self.loader not in self.draws:
            job = partial(_draw, self.loader, self.share)
            self.draws[self.loader] = self.passes.over(self.source.bundles, job)
        pieces, extras = zip(*self.draws[self.loader], strict=True)
        keys, times = (
            np.concatenate(extras) if name else None for name in (self.loader.group, self.loader.time)
        )
        groups = self.problem.groups if keys is None else numbered(keys)
        return replace(self.problem, rows=joined(pieces), groups=groups, times=times), keys

    @property
    def drawn(self) -> Problem:
        return self._drawn[0]

    def labels(self, names: Sequence[str]) -> list[np.ndarray]:
        job = partial(_draw_keys, self.loader, names, self.share)
        return [*map(np.concatenate, self.passes.over(self.source.bundles, job).results)]

    def adapted(self, candidate: Candidate) -> Candidate:
        family = candidate.family
        return replace(
            candidate, family=replace(family, fit=update_wrapper(partial(_fit, family), family.fit))
        )


@contextmanager
def connected(
    given: Mapping[str, Any], options: ReadOptions, request: Request, watch: bool, progress: Progress
) -> Iterator[OnCluster]:
    """`given` holds the parameters of `compare` or `fit`. With `watch`, identifiers are read beside the features."""
    for name, instead in _INSTEAD.items():
        if given.get(name) is not None:
            raise InputError("On a cluster ", Keyword(name, bare=True), " cannot be used. ", instead)
    if "models" not in given and given["formula"] is not None:  # it is `fit`
        formula = Keyword("formula", bare=True)
        raise InputError(
            "On a cluster ", formula, " cannot be used in fit. Give it to compare, or work in memory."
        )
    check_folds(given["folds"], request)
    with clients.connected(given["scheduler"]):
        source = source_of(given["table"], options, request.columns)
        yield OnCluster.of(source, options, request, given["seed"], Passes(progress), watch)
