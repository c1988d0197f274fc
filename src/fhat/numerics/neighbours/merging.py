"""Find identical points, so that a table of categories costs what its distinct rows cost."""

from math import isqrt
from typing import NamedTuple

import numpy as np

from fhat.numerics.compiled import kernel
from fhat.numerics.neighbours.layout import read_only
from fhat.numerics.vectors import at

_ODD = 0x2545F4914F6CDD1D  # multiplying by this stirs low bits into high ones


class Copies(NamedTuple):
    """For each row: the first row identical to it, and the next one (-1 where there is none)."""

    first: np.ndarray
    following: np.ndarray


def find_copies(points: np.ndarray, codes: np.ndarray | None) -> Copies | None:
    """Match rows with equal values and equal codes. None where there are too few matches to save any work."""
    rows = len(points)
    codes = np.zeros(rows, np.int32) if codes is None else codes.astype(np.int32)
    if rows > 5000:
        # If the average row has c copies, this sample holds about 8c matching pairs.
        sample = np.random.default_rng(0).choice(rows, 4 * isqrt(rows), replace=False)
        if find_copies(points[sample][:5000], codes[sample][:5000]) is None:
            return None
    copies = Copies(np.empty(rows, np.int32), np.empty(rows, np.int32))
    table = np.zeros(2 << rows.bit_length(), np.int32)
    return copies if _match(read_only(points.view(np.int64)), codes, table, *copies) else None


@kernel
def _match(
    bits: np.ndarray, codes: np.ndarray, table: np.ndarray, first: np.ndarray, following: np.ndarray
) -> int:
    """Fill `first` and `following` through a hash table of rows (plus 1). Returns the count of copies."""
    rows, columns = bits.shape
    code, entry, leader, follower = at(codes, 0), at(table, 0), at(first, 0), at(following, 0)
    matches = 0
    for back in range(rows):
        row = rows - 1 - back
        values = at(bits, row * columns)
        mixed = np.int64(code[row])
        for column in range(columns):
            term = (values[column] ^ (values[column] >> 32)) * _ODD
            mixed = 5 * mixed + (term ^ (term >> 29))
        place = ((mixed ^ (mixed >> 32)) * _ODD) >> 32
        while True:
            place &= len(table) - 1
            other = entry[place] - 1
            if other < 0:
                break
            differs = np.int64(code[other] ^ code[row])
            for column in range(columns):
                differs |= values[column] ^ values[(other - row) * columns + column]
            if differs == 0:
                matches += 1
                break
            place += 1
        entry[place], follower[row], leader[row] = row + 1, other, row
    for row in range(rows):
        if follower[row] >= 0:
            leader[follower[row]] = leader[row]
    return matches
