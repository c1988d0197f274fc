"""The census of all partitions, as the facts that a problem is posed on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fhat.design.facts import Facts
from fhat.design.problem import Problem, Request, columns_for
from fhat.design.target import MOST_CLASSES
from fhat.distributed.passes import Passes
from fhat.distributed.posing.census import count
from fhat.distributed.posing.column_types import settle
from fhat.distributed.posing.loading import Loader
from fhat.distributed.posing.tallies import MOST_WORDS
from fhat.distributed.reading.sources import Source
from fhat.tables.columns.levels import in_order
from fhat.tables.options import Habits, ReadOptions
from fhat.tables.table import Column, Table


class CensusFacts(Facts):
    most_levels = MOST_WORDS - 1

    def __init__(
        self, passes: Passes, source: Source, options: ReadOptions, request: Request, watch: bool
    ) -> None:
        self.asked, self.reading, self.census, notes = settle(passes, source, options, request, watch)
        columns = {name: self.census.tallies[name].column(name) for name in self.census.names}
        columns |= {
            name: Column(name, "date", np.empty(0)) for name in sorted(self.census.dates - set(columns))
        }
        labels = {name: Column(name, "number", np.empty(0)) for name in self.census.labels}
        habits = replace(self.reading.habits or Habits(), missing_words=tuple(options.missing_words))
        self.table = Table(columns, 0, source.name, source.backend, tuple(notes), labels, habits)
        unknown = [name for name in self.asked.drop if name not in self.census.dropped]  # these are refused
        self.request = columns_for(self.table, replace(self.asked, drop=unknown, features=None))[0]
        self.features, self.rows = self.census.features, sum(self.census.sizes)
        self.needed = self.request.needed
        self.lacking = {name: self.census.lacking[name] for name in self.needed}
        self._over = partial(passes.over, source.bundles)

    def reasons(self) -> dict[str, str]:
        tallies = self.census.tallies
        return {name: why for name in self.features if (why := tallies[name].reason(name, self.rows))}

    def keep(self, features: Sequence[str]) -> None:
        self.features, self.request = features, replace(self.request, features=features, watched=())
        self.reading = replace(self.reading, columns=self.request.columns)

    def gaps(self, name: str) -> int:
        return self.rows - self.census.tallies[name].present

    def _recount(self, complete: bool) -> None:
        self.census = self._over(partial(count, self.reading, self.request, complete)).accepted()
        self.rows = sum(self.census.sizes)

    def incomplete(self) -> int:
        if any(map(self.gaps, set(self.census.features) - set(self.features))):
            self._recount(complete=False)
        return self.census.incomplete

    def drop_incomplete(self) -> None:
        self.needed += filter(self.gaps, self.features)
        self._recount(complete=True)

    def levels(self, name: str) -> Sequence[str]:
        return in_order(self.census.tallies[name].words, self.census.tallies[name].declared)

    def ranges(self) -> tuple[np.ndarray, np.ndarray]:
        tallies = [self.census.tallies[name] for name in self.features if not self.table.columns[name].coded]
        return np.array([own.low for own in tallies]), np.array([own.high for own in tallies])

    def target(self) -> Column:
        name = self.request.target
        return self.census.tallies[name].column(name, min(self.rows, 4 * MOST_CLASSES))

    def loader(self, problem: Problem) -> Loader:
        """How each partition gives its share of the rows, once the problem is outlined."""
        time = (self.request.time,) if self.request.time else ()
        starts, gappy = np.cumsum([0, *self.census.sizes]), problem.rows.gappy
        return Loader(self.reading, problem.schema, self.needed, gappy, self.request.group, time, starts)
