"""Keys that depend only on what a row holds, so that every worker gives a row the same one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from hashlib import blake2b
from operator import add

import numpy as np

from fhat.design.roles import SKETCHED
from fhat.numerics.compiled import kernel
from fhat.numerics.hashing import mix
from fhat.tables.table import Column, folded


def _of_words(words: Iterable[str]) -> np.ndarray:
    hashed = b"".join(blake2b(word.encode(errors="replace"), digest_size=8).digest() for word in words)
    return np.frombuffer(hashed, "<u8").astype(np.uint64)


_mix = kernel(mix)


@kernel
def _absorb(values: np.ndarray, salt: np.uint64, keys: np.ndarray) -> None:
    for row in range(len(values)):
        value = values[row] + 0.0 if values[row] == values[row] else np.inf  # one zero, and one gap
        keys[row] += _mix(np.float64(value).view(np.uint64) ^ salt)


def of_numbers(columns: Sequence[np.ndarray], names: Sequence[str]) -> np.ndarray:
    """A key for each row. Keys of more columns can be added to it, in any order."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for values, salt in zip(columns, _of_words(names), strict=True):
        values = np.ascontiguousarray(values, np.float64).view()
        values.flags.writeable = False  # as a frame's are, so that one compiled kernel serves both
        _absorb(values, salt, keys)
    return keys


def of_column(column: Column, rows: np.ndarray | slice) -> np.ndarray:
    """Text goes by its words and not by its codes, which differ between partitions."""
    values = column.values[rows]
    if not column.coded:
        return of_numbers([values], [column.name])
    codes, places = np.unique(values, return_inverse=True)
    words = (f"{column.name}\0{folded(column.levels[code]) if code >= 0 else ''}" for code in codes.tolist())
    return _of_words(words)[places]


@dataclass(frozen=True, eq=False)
class Sketch:
    """The distinct values whose keys are smallest. They are a fair sample of a column's distinct values, and
    each comes with all of its rows, wherever those are."""

    keys: np.ndarray
    counts: np.ndarray
    least: np.ndarray
    most: np.ndarray
    """The range of the keys of each value's whole records."""
    values: np.ndarray
    targets: np.ndarray
    """For each value, the least target among its rows. A class goes by its key."""

    @staticmethod
    def of(values: np.ndarray, rows: np.ndarray, record: Sequence[Column]) -> "Sketch":
        """`values` has no gaps, and is from these `rows` of the `record`'s columns, target first."""
        keys = mix((values + 0.0).view(np.uint64))
        distinct, counts = (found[:SKETCHED] for found in np.unique(keys, return_counts=True))
        if counts.sum() > 5 * SKETCHED:  # far too many repeats for row numbers, so the records do not matter
            blank = np.zeros_like(distinct)
            return Sketch(distinct, counts, blank, ~blank, blank * 1.0, blank * 1.0)
        taken = np.flatnonzero(keys <= distinct[-1])
        records = reduce(add, (of_column(column, rows[taken]) for column in record))
        targets = (
            of_column(record[0], rows[taken]) * 1.0 if record[0].coded else record[0].values[rows[taken]]
        )
        return _thinned(keys[taken], np.ones(len(taken), np.int64), records, records, values[taken], targets)

    def __add__(self, other: "Sketch") -> "Sketch":
        return _thinned(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def _by_repeats(self, present: int) -> float:
        return present * len(self.keys) / self.counts.sum()

    def distinct(self, present: int) -> int:
        """Exact up to SKETCHED. Beyond, it is `present` if no sampled value repeats, and else an estimate."""
        if len(self.keys) < SKETCHED:
            return len(self.keys)
        by_repeats = self._by_repeats(present)
        by_spacing = SKETCHED * 2.0**64 / float(self.keys[-1])  # notices a common value that was not sampled
        return round(by_spacing if by_spacing < 0.9 * by_repeats else by_repeats)

    def pasted(self, present: int) -> bool:
        """Whether rows with the same value are the same in every column."""
        explained = self.distinct(present) == round(self._by_repeats(present))
        return explained and bool((self.least == self.most).all())


def _thinned(keys: np.ndarray, *fields: np.ndarray) -> Sketch:
    """Merge the entries that share a key, and keep the smallest keys."""
    order = np.argsort(keys)
    distinct, starts = np.unique(keys[order], return_index=True)
    merges = zip((np.add, np.minimum, np.maximum, np.minimum, np.minimum), fields, strict=True)
    return Sketch(
        distinct[:SKETCHED], *(how.reduceat(what[order], starts)[:SKETCHED] for how, what in merges)
    )
