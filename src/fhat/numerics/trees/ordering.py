"""Keys for rows, columns and levels that depend on what they hold, and never on their order, units or names.

A model that sorts its rows and columns by these keys can then draw at random and break ties by position.
Only parts of a table that mirror each other exactly, such as a column and its copy, get the same key.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fhat.numerics import threads
from fhat.numerics.compiled import inner, kernel
from fhat.numerics.hashing import mix

_mix = inner(mix)
_MOST_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Keys:
    """All are uint64 that look random."""

    rows: np.ndarray
    numbers: np.ndarray
    """For each numeric column."""
    texts: np.ndarray
    """For each coded column."""
    levels: list[np.ndarray]
    """For each code of each coded column."""

    def shuffle(self) -> np.ndarray:
        """The rows' positions in a random order. Copies of a row fall apart, as any two rows would."""
        order = np.argsort(self.rows)
        ordered = self.rows[order]
        if (fresh := np.append(True, ordered[1:] != ordered[:-1])).all():
            return order
        places = np.arange(len(order), dtype=np.uint64)
        return order[np.argsort(mix(ordered + places - np.maximum.accumulate(places * fresh)))]


def keys_of(bins: np.ndarray, codes: Sequence[np.ndarray], marks: np.ndarray, seed: int) -> Keys:
    """`bins` is (columns, rows). `codes` holds columns of codes from 0, whose numbering means nothing.

    `marks` is (rows,) whole numbers that say whatever else is known of each row, such as its target.
    A value is known by the rows that hold it, and a row by its values. Each round of that tells more apart.
    """
    rows = marks.astype(np.uint64)
    rows += mix(np.array([seed], np.uint64))
    _scramble(rows)
    spans = threads.spans(len(bins), max(2**18 // len(rows), -(-len(bins) // 2)))
    for _ in range(_MOST_ROUNDS):
        keys = _round(bins, spans, codes, rows)
        rows, levels = keys.rows, (own[own != 0] for own in keys.levels)
        every = np.concatenate([keys.numbers, keys.texts, *levels])
        if len(np.unique(every)) == len(every):
            break
    return keys


def _scramble(keys: np.ndarray) -> None:
    """In place and in pieces, so that a long table needs no second copy of its keys."""
    for span in threads.spans(len(keys), 2**15):
        keys[span] = mix(keys[span])


def _round(bins: np.ndarray, spans: list[slice], codes: Sequence[np.ndarray], before: np.ndarray) -> Keys:
    numbers, texts, levels = np.empty(len(bins), np.uint64), np.empty(len(codes), np.uint64), []

    def of(span: slice) -> np.ndarray:
        added, values = np.zeros_like(before), np.empty(256, np.uint64)
        for column in range(span.start, span.stop):
            numbers[column] = _refine(bins[column].astype(np.int32), True, before, values, added)
        return added

    after, *others = threads.run(of, spans) or [np.zeros_like(before)]
    for added in (before, *others):
        after += added
    for column, line in enumerate(codes):
        levels.append(np.empty(line.max() + 1, np.uint64))
        texts[column] = _refine(line.astype(np.int32), False, before, levels[-1], after)
    _scramble(after)
    return Keys(after, numbers, texts, levels)


@kernel
def _refine(
    codes: np.ndarray, ordinal: bool, before: np.ndarray, values: np.ndarray, after: np.ndarray
) -> int:
    """Give each value a key from its rows' keys `before`, add it to theirs `after`, and return the column's.

    A value that no row holds gets 0.
    """
    for value in range(len(values)):
        values[value] = 0
    for row in range(len(codes)):
        values[np.uint32(codes[row])] += before[row]
    column = np.uint64(ordinal)
    for value in range(len(values)):
        if values[value]:
            values[value] = _mix(values[value] + np.uint64(value * ordinal))
            column += values[value]
    for value in range(len(values)):
        if values[value]:
            values[value] = _mix(values[value] + column)
    for row in range(len(codes)):
        after[row] += values[np.uint32(codes[row])]
    return column  # type: ignore[return-value]
