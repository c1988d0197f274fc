"""Solving with a lower Cholesky factor. NumPy makes the factor, but has no triangular solver."""

import numpy as np

from fhat.numerics.compiled import kernel


@kernel
def _substitute(lower: np.ndarray, lines: np.ndarray) -> None:
    for line in range(len(lines)):
        values = lines[line]
        for row in range(len(lower)):
            own, total = lower[row], values[row]
            for place in range(row):
                total -= own[place] * values[place]
            values[row] = total / own[row]
        for row in range(len(lower) - 1, -1, -1):
            own = lower[row]
            values[row] = found = values[row] / own[row]
            for place in range(row):
                values[place] -= own[place] * found


def solve(lower: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each line of `right`, the x with lower @ lower.T @ x = line."""
    _substitute(lower, found := np.array(right, order="C"))
    return found


@kernel
def _invert(lower: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(lower)):
        line, own, scale = out[row], lower[row], 1 / lower[row, row]
        for first in range(0, row - 3, 4):  # four earlier lines at a time, which saves most of the writes
            one, two, three, four = out[first], out[first + 1], out[first + 2], out[first + 3]
            a, b, c, d = own[first], own[first + 1], own[first + 2], own[first + 3]
            for place in range(first + 4):
                line[place] += (a * one[place] + b * two[place]) + (c * three[place] + d * four[place])
        for earlier in range(row - row % 4, row):
            one, a = out[earlier], own[earlier]
            for place in range(earlier + 1):
                line[place] += a * one[place]
        for place in range(row):
            line[place] *= -scale
        line[row] = scale


def inverse(lower: np.ndarray) -> np.ndarray:
    """The inverse R of the factor, so that R'R inverts the matrix."""
    out, half = np.zeros(lower.shape), len(lower) // 2
    if len(lower) <= 160:
        _invert(np.ascontiguousarray(lower), out)
        return out
    out[:half, :half], out[half:, half:] = inverse(lower[:half, :half]), inverse(lower[half:, half:])
    out[half:, :half] = -out[half:, half:] @ (lower[half:, :half] @ out[:half, :half])
    return out


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    return inverse(np.linalg.cholesky(matrix))
