"""Symmetric trees: each level asks one question of every row, so a row's answers spell its leaf in binary."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fhat.numerics.compiled import inner, kernel
from fhat.numerics.vectors import at

MOST_DEPTH = 8
"""A leaf's number is one byte."""

_BLOCK = 1024
_ABREAST = 8


@dataclass(frozen=True, eq=False)
class Trees:
    columns: np.ndarray
    """(trees, depth) int32: the byte column that each level looks at."""
    cuts: np.ndarray
    """(trees, depth) uint8: a row answers 1 if its bin is above this."""
    leaves: np.ndarray
    """(trees, outputs, 2^depth) float32. The first level's answer is the highest bit of a leaf's number."""

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, span: slice) -> "Trees":
        return Trees(self.columns[span], self.cuts[span], self.leaves[span])

    def add(self, bins: np.ndarray, scores: np.ndarray, first: int = 0) -> None:
        """Add each tree's leaf, in turn, into the (outputs, rows) float32 scores.

        `bins` is (columns, rows), and the scores are for its rows from `first` on.
        """
        _add(bins, first, self.columns, self.cuts, self.leaves, scores, np.empty(_ABREAST * _BLOCK, np.uint8))


@inner
def descend(leaf: Any, line: Any, cut: Any, rows: int) -> None:
    """Take rows one level down. `leaf` and `line` point to their leaves and bins."""
    for row in range(rows):
        leaf[row] = 2 * leaf[row] + (line[row] > cut)


@kernel
def _add(
    bins: np.ndarray,
    first: int,
    columns: np.ndarray,
    cuts: np.ndarray,
    leaves: np.ndarray,
    scores: np.ndarray,
    found: np.ndarray,
) -> None:
    (trees, outputs, width), rows = leaves.shape, scores.shape[1]
    for start in range(0, rows, _BLOCK):
        size, tree = _BLOCK if start + _BLOCK < rows else rows - start, 0
        while tree < trees:
            group = _ABREAST if tree + _ABREAST <= trees else 1
            for place in range(group):
                leaf = at(found, place * _BLOCK)
                for row in range(size):
                    leaf[row] = 0
                for level in range(columns.shape[1]):
                    line = at(bins, columns[tree + place, level] * bins.shape[1] + first + start)
                    descend(leaf, line, cuts[tree + place, level], size)
            for output in range(outputs):
                values, score = (
                    at(leaves, (tree * outputs + output) * width),
                    at(scores, output * rows + start),
                )
                if group == 1:
                    for row in range(size):
                        score[row] += values[found[row]]
                else:
                    for row in range(size):
                        total = score[row]
                        for place in range(_ABREAST):
                            total += at(values, place * outputs * width)[found[place * _BLOCK + row]]
                        score[row] = total
            tree += group
