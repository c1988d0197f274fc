"""Rows as the models see them: numbers, level codes and a target, with no names."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from fhat.numerics import threads
from fhat.numerics.moments import membership

MOST_CODED = 500
"""The most levels, besides one for gaps, that a text column can have and still become 0/1 columns."""
MANY_LEVELS = 24
"""With more levels than this, it is quicker to look up a level's effect than to multiply by 0/1 columns."""


@dataclass(frozen=True)
class Layout:
    numbers: int
    levels: tuple[int, ...]
    """How many levels each text column has."""
    classes: int
    """0 for regression."""

    @cached_property
    def widths(self) -> tuple[int, ...]:
        """Two levels make one 0/1 column. More make one each, so that no level is special.

        Too many make none, so only a model that works from the codes themselves uses such a column.
        """
        return tuple(1 if count == 2 else 0 if count > MOST_CODED + 1 else count for count in self.levels)

    @cached_property
    def width(self) -> int:
        return self.numbers + sum(self.widths)

    @cached_property
    def spans(self) -> list[slice]:
        """Each text column's 0/1 columns."""
        return [slice(*ends) for ends in pairwise(accumulate(self.widths, initial=self.numbers))]

    @cached_property
    def looked_up(self) -> dict[int, slice]:
        """The spans of the text columns with many levels, by their place among the text columns."""
        return {place: self.spans[place] for place, width in enumerate(self.widths) if width > MANY_LEVELS}

    @cached_property
    def dense(self) -> np.ndarray:
        """(width,): whether a column is in none of those spans."""
        return np.repeat(
            [True, *(width <= MANY_LEVELS for width in self.widths)], [self.numbers, *self.widths]
        )

    @cached_property
    def narrow(self) -> "Layout":
        """Without the text columns that are looked up."""
        return replace(
            self, levels=tuple(n for place, n in enumerate(self.levels) if place not in self.looked_up)
        )

    def narrowed(self, rows: "Rows") -> "Rows":
        return replace(rows, codes=np.delete(rows.codes, [*self.looked_up], axis=0))

    @property
    def chunk(self) -> int:
        """How many rows to work on at once: about 4 MB of them, or of their predictions.

        Smaller chunks fit the cache better, but then the threads spend their time handing over the GIL.
        """
        return min(max(2**19 // max(self.width, 4 * self.classes, 1), 512), 16384)


@dataclass(frozen=True, eq=False)
class Rows:
    numbers: np.ndarray
    """(numeric columns, rows), NaN for a gap."""
    codes: np.ndarray
    """(text columns, rows) int32, negative for a level that the layout does not have."""
    target: np.ndarray
    """(rows,) float64, or int32 classes. Zeros where the rows are only to be predicted."""
    gappy: bool = False
    """Whether `numbers` may hold NaN."""
    blocks: np.ndarray | None = None
    """The block that each row's loss is summed into, ascending."""

    @staticmethod
    def of(numbers: np.ndarray, target: np.ndarray | None = None, gappy: bool = False) -> "Rows":
        """Rows with no text columns."""
        size = numbers.shape[1]
        return Rows(
            numbers, np.empty((0, size), np.int32), np.zeros(size) if target is None else target, gappy
        )

    @cached_property
    def totals(self) -> dict[Hashable, Any]:
        """Statistics of these rows, kept so that every `Held` of just these rows shares them."""
        return {}

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, which: slice | np.ndarray) -> "Rows":
        blocks = None if self.blocks is None else self.blocks[which]
        if isinstance(which, slice):
            return Rows(self.numbers[:, which], self.codes[:, which], self.target[which], self.gappy, blocks)
        numbers, codes = _take(self.numbers, which), _take(self.codes, which)
        return Rows(numbers, codes, self.target[which], self.gappy, blocks)

    def line(self, place: int) -> np.ndarray:
        """One input's values or codes, counting the numbers first."""
        return self.numbers[place] if place < len(self.numbers) else self.codes[place - len(self.numbers)]

    def member(self, classes: int) -> np.ndarray:
        """(classes, rows) of 0 and 1. Regression has one class."""
        return membership(self.target, classes) if classes else np.ones((1, len(self)))


def _take(matrix: np.ndarray, positions: np.ndarray) -> np.ndarray:
    taken = np.empty((len(matrix), len(positions)), matrix.dtype)
    threads.run(
        lambda span: np.take(matrix[span], positions, axis=1, out=taken[span], mode="clip"),
        threads.spans(len(matrix), 2**19 // max(len(positions), 1)),
    )
    return taken


def joined(pieces: Sequence[Rows]) -> Rows:
    if len(pieces) == 1:
        return pieces[0]
    blocks = [piece.blocks for piece in pieces if piece.blocks is not None]
    return Rows(
        np.concatenate([piece.numbers for piece in pieces], axis=1),
        np.concatenate([piece.codes for piece in pieces], axis=1),
        np.concatenate([piece.target for piece in pieces]),
        any(piece.gappy for piece in pieces),
        np.concatenate(blocks) if len(blocks) == len(pieces) else None,
    )
