"""What one column holds, in counts that merge."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from heapq import nsmallest

import numpy as np

from fhat.design import roles
from fhat.design.schema import refuse_extremes
from fhat.design.target import MOST_CLASSES
from fhat.distributed.passes import merged
from fhat.distributed.posing.hashing import Sketch
from fhat.tables.columns.levels import coded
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
    """Some partition holds a word twice, even one that is not counted in `words`."""
    declared: tuple[str, ...] | None = None
    value_labels: dict[str, str] = field(default_factory=dict)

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
            None if self.declared is None else tuple(dict.fromkeys(self.declared + (other.declared or ()))),
            self.value_labels | other.value_labels,
        )

    @property
    def kind(self) -> Kind:
        return next(iter(self.kinds), "number")

    def column(self, name: str, rows: int = 0) -> Column:
        """A column of this kind that takes each of the counted values in turn, for so many rows."""
        if self.kind in ("text", "boolean"):
            codes = np.resize(np.arange(len(self.words)), rows)
            column = coded(name, sorted(self.words), codes, self.kind, self.declared)
            return replace(column, value_labels=self.value_labels, whole=self.whole)
        values = sorted(self.values | {self.low, self.high})
        return Column(name, self.kind, np.resize(values, rows), whole=self.whole)

    def reason(self, name: str, rows: int) -> str | None:
        """Why to leave this column out, by the rules that hold in memory."""
        if self.words:
            verdict = roles.text_verdict(name, list(self.words), rows, rows - self.present)
            repeats = self.repeats or self.words.total() > len(self.words)
            if len(self.words) < MOST_WORDS or (verdict == roles.IDENTIFIER and repeats):
                return verdict
            many = f"it has {MOST_WORDS:,} or more different values, too many to count across partitions"
            return roles.OWN_VALUE if self.words.total() <= 2 * MOST_WORDS else many
        if not self.low < self.high:
            return roles.CONSTANT if self.present else roles.EMPTY
        if (sketch := self.sketch) is None or not roles.worth_sorting(
            name, self.kind, rows, self.low, self.high
        ):
            return None
        counts = self.present, sketch.distinct(self.present), self.low, self.high
        sorts = partial(roles.sorts_target, sketch.values, sketch.targets)
        return roles.WholeNumbers(
            name, self.kind, *counts, partial(sketch.pasted, self.present), sorts
        ).verdict()


def _first_words(words: Counter[str]) -> Counter[str]:
    return words if len(words) <= MOST_WORDS else Counter({w: words[w] for w in sorted(words)[:MOST_WORDS]})


def tally_of(
    table: Table, column: Column, used: np.ndarray | None, record: Sequence[Column], role: str
) -> Tally:
    """`role` is "target", "named" for a feature that was asked for, "guarded" for any other feature, or "other".

    `record` holds the target and then every feature.
    """
    values = column.values if used is None else column.values[used]
    least = np.nan if column.coded else column.values.min(initial=np.inf)  # NaN if there is a gap
    gaps = column.gaps() if np.isnan(least) else np.zeros(table.rows, bool)
    kinds = {} if gaps.all() else {column.kind: table.source}
    if column.coded:
        counts = np.bincount(values + 1, minlength=len(column.levels) + 1)[1:]
        words = {column.levels[code]: int(counts[code]) for code in np.flatnonzero(counts)[:MOST_WORDS]}
        return Tally(
            kinds,
            int(counts.sum()),
            Counter(words),
            whole=column.whole,
            repeats=bool((counts > 1).any()),
            declared=column.declared,
            value_labels=column.value_labels,
        )
    gaps = gaps if used is None else gaps[used]
    if not (values := values[~gaps] if gaps.any() else values).size:
        return Tally(kinds, 0, Counter())
    low, high = float(least if values is column.values else values.min()), float(values.max())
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
    rows = np.flatnonzero(~gaps) if used is None else used[~gaps]
    return replace(tally, sketch=Sketch.of(values, rows, record))
