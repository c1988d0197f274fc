"""What one column holds, in counts that merge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest

import numpy as np

from fhat.design.schema import refuse_extremes
from fhat.design.target import MOST_CLASSES
from fhat.distributed.digests import Sketch
from fhat.distributed.passes import merged
from fhat.tables.table import Column, Kind, Table

MOST_WORDS = 5000
"""Of a text column with more, only the first in sorted order are counted."""


@dataclass(frozen=True, eq=False)
class Tally:
    """One column, over the rows in use."""

    kinds: dict[Kind, str]
    """Each kind that it was read as, and the first partition where. A partition with only gaps has no say."""
    present: int
    words: Counter[str]
    low: float = np.nan
    high: float = np.nan
    whole: bool = True
    """The source held integers."""
    sketch: Sketch | None = None
    """For whole numbers and dates, which may only name the rows."""
    fractions: bool = False
    values: frozenset[float] = frozenset()
    """For a numeric target, its values, until there are too many for classes."""
    repeats: bool = False
    """Some partition holds a word twice, be it among `words` or not."""

    def __add__(self, other: "Tally") -> "Tally":
        fractions = self.fractions or other.fractions
        return Tally(
            self.kinds | other.kinds | self.kinds,
            self.present + other.present,
            _first_words(self.words + other.words),
            float(np.fmin(self.low, other.low)),
            float(np.fmax(self.high, other.high)),
            self.whole and other.whole,
            None if fractions else merged(self.sketch, other.sketch),
            fractions,
            frozenset(nsmallest(MOST_CLASSES + 1, self.values | other.values)),
            self.repeats or other.repeats,
        )

    @property
    def kind(self) -> Kind:
        return next(iter(self.kinds), "number")

    @property
    def coded(self) -> bool:
        return self.kind in ("text", "boolean")


def _first_words(words: Counter[str]) -> Counter[str]:
    return words if len(words) <= MOST_WORDS else Counter({w: words[w] for w in sorted(words)[:MOST_WORDS]})


def tally_of(
    table: Table, column: Column, used: np.ndarray | None, record: Sequence[Column], role: str
) -> Tally:
    """`role` is "target", "named" for a feature that was asked for, "guarded" for any other feature, or "other"."""
    values = column.values if used is None else column.values[used]
    kinds = {} if column.gaps().all() else {column.kind: table.source}
    if column.coded:
        counts = np.bincount(values + 1, minlength=len(column.levels) + 1)[1:]
        words = {column.levels[code]: int(counts[code]) for code in np.flatnonzero(counts)[:MOST_WORDS]}
        return Tally(kinds, int(counts.sum()), Counter(words), repeats=bool((counts > 1).any()))
    there = ~np.isnan(values)
    if not (values := values if there.all() else values[there]).size:
        return Tally(kinds, 0, Counter())
    low, high = float(values.min()), float(values.max())
    tally = Tally(kinds, len(values), Counter(), low, high, column.whole)
    if role != "other":
        refuse_extremes(table, [column.name], np.array([max(-low, high)]))
    if role == "target":
        few = np.unique(values[: 10 * MOST_CLASSES])
        few = few if len(few) > MOST_CLASSES else np.unique(values)
        return replace(tally, values=frozenset(few[: MOST_CLASSES + 1].tolist()))
    if role != "guarded":
        return tally
    if column.kind == "number" and not all((part == np.rint(part)).all() for part in (values[:64], values)):
        return replace(tally, fractions=True)
    return replace(
        tally, sketch=Sketch.of(values, np.flatnonzero(there) if used is None else used[there], record)
    )
