"""Which fold and block each row falls in, by rules that any worker can apply to its own partition.

No rule looks at where one partition ends and the next begins.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import Schema
from fhat.distributed.posing import hashing
from fhat.distributed.posing.loading import Part
from fhat.numerics.hashing import mix


def is_drawn(keys: np.ndarray, share: float) -> np.ndarray:
    """Which of these keys are among a random share of all keys."""
    return mix(~keys) * 2.0**-64 <= share


def _positions(part: Part) -> np.ndarray:
    return mix(np.arange(part.first, part.first + len(part.target), dtype=np.uint64))


def drawn_rows(part: Part, share: float) -> np.ndarray:
    return np.flatnonzero(is_drawn(_positions(part), share))


def record_keys(rows: Part | Rows, schema: Schema) -> np.ndarray:
    names = [column.name for column in (*schema.numbers, *schema.texts)]
    return hashing.of_numbers([*rows.numbers, *rows.codes, rows.target], [*names, schema.target.name])


@dataclass(frozen=True, eq=False)
class Rule(ABC):
    """Gives each row a label. Labels run through the cells in order, and through each cell's blocks in order."""

    cells: np.ndarray
    blocks: np.ndarray
    """Of each label. A cell is a set of rows that every fold treats alike."""

    @abstractmethod
    def labels(self, part: Part) -> np.ndarray: ...

    def keys(self, part: Part) -> np.ndarray:
        """A key for each row, which decides whether it is drawn."""
        return _positions(part)


@dataclass(frozen=True, eq=False)
class ByTime(Rule):
    starts: np.ndarray
    """The time at which each label but the first begins."""

    def labels(self, part: Part) -> np.ndarray:
        assert part.times is not None
        return np.searchsorted(self.starts, part.times, "right")


@dataclass(frozen=True, eq=False)
class _ByKey(Rule):
    seed: np.ndarray

    def _in_turn(self, turns: np.ndarray) -> np.ndarray:
        """Labels such that consecutive numbers fall in consecutive folds."""
        folds = int(self.cells[-1]) + 1
        block, fold = np.divmod((turns % np.uint64(len(self.cells))).astype(np.int64), folds)
        return fold * (len(self.cells) // folds) + block


@dataclass(frozen=True, eq=False)
class ByGroup(_ByKey):
    known: np.ndarray | None
    """Where groups are few, their sorted keys. They are dealt in turn, so that no fold is left empty."""

    def labels(self, part: Part) -> np.ndarray:
        assert part.groups is not None
        keys = mix(part.groups ^ self.seed)
        return self._in_turn(
            keys if self.known is None else np.searchsorted(self.known, keys).astype(np.uint64)
        )


@dataclass(frozen=True, eq=False)
class ByRecord(_ByKey):
    schema: Schema
    common: np.ndarray | None
    """The records that repeat by chance, or None if all may. Those are split by position, like unrelated rows."""

    def keys(self, part: Part) -> np.ndarray:
        if self.common is None:
            return mix(_positions(part) ^ self.seed)
        keys = record_keys(part, self.schema)
        if len(self.common):
            keys += _positions(part) * np.isin(keys, self.common)
        return mix(keys ^ self.seed)

    def labels(self, part: Part) -> np.ndarray:
        return self._in_turn(self.keys(part))
