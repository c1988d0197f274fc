"""The exact minimum of b'Gb / 2 - c'b + sum_j l1_j |b_j| + sum_j l2_j b_j^2 / 2, for each of several penalties.

Once it is known which coefficients are not 0 (the active set), and their signs, they solve a linear system. So:
solve it, move toward that solution, and drop a coefficient that reaches 0 on the way. Then add those whose
gradient outweighs their penalty, until there are none (Osborne, Presnell and Turlach, 2000). The system's
Cholesky factor is updated as the set changes, and never made afresh.
"""

import numpy as np

from fhat.numerics.compiled import inner, kernel

FLOOR = 1e-10
"""Of a column's sum of squares, the ridge penalty that callers always add. Columns that repeat each other then
share a coefficient, whatever their order."""


@inner
def _subtract(times: float, source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(target)):
        target[i] -= times * source[i]


@inner
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    """In four sums, so that each addition need not wait for the last."""
    a = b = c = d = 0.0
    whole = len(left) - len(left) % 4
    for i in range(0, whole, 4):
        a += left[i] * right[i]
        b += left[i + 1] * right[i + 1]
        c += left[i + 2] * right[i + 2]
        d += left[i + 3] * right[i + 3]
    for i in range(whole, len(left)):
        a += left[i] * right[i]
    return a + b + c + d


@inner
def _forward(upper: np.ndarray, vector: np.ndarray, size: int) -> None:
    """Solve upper' x = vector in place."""
    for i in range(size):
        vector[i] /= upper[i, i]
        _subtract(vector[i], upper[i, i + 1 : size], vector[i + 1 : size])


@inner
def _drop(upper: np.ndarray, active: np.ndarray, place: int, size: int) -> None:
    """Take out one column of the factor, and rotate pairs of rows to make it triangular again."""
    for i in range(size):
        row = upper[i, max(place, i - 1) : size]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(place, size - 1):
        active[i] = active[i + 1]
        top, low = upper[i, i : size - 1], upper[i + 1, i : size - 1]
        length = np.sqrt(top[0] * top[0] + low[0] * low[0])
        cosine, sine = top[0] / length, low[0] / length
        for j in range(len(top)):
            top[j], low[j] = cosine * top[j] + sine * low[j], cosine * low[j] - sine * top[j]


@kernel
def _solve(
    gram: np.ndarray,
    products: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    b: np.ndarray,
    signs: np.ndarray,
    active: np.ndarray,
    upper: np.ndarray,
    work: np.ndarray,
    size: int,
    tolerance: float,
) -> int:
    """One penalty, from `b`, in place. `upper` is the factor for the first `size` of `active`; returns the new size.

    `signs` is 0 outside the active set. Any other coefficient that is not 0 at the start joins it.
    """
    width = len(b)
    for j in range(width):
        work[j] = 0.0
    pulls, target = work[:width], work[width:]
    bar = np.inf
    for _ in range(100 + 10 * width):
        for j in range(width):
            if signs[j] == 0 and (b[j] != 0 or abs(pulls[j]) - l1[j] >= bar):
                signs[j] = 1.0 if (b[j] if b[j] != 0 else pulls[j]) > 0 else -1.0
                for i in range(size):
                    target[i] = gram[j, active[i]]
                _forward(upper, target, size)
                for i in range(size):
                    upper[i, size] = target[i]
                upper[size, size] = np.sqrt(max(gram[j, j] - _dot(target[:size], target[:size]), 0.0) + l2[j])
                active[size] = j
                size += 1
        moved = bar == np.inf
        while True:
            for i in range(size):
                target[i] = products[active[i]] - l1[active[i]] * signs[active[i]]
            _forward(upper, target, size)
            share, first = 1.0, -1
            for i in range(size - 1, -1, -1):
                target[i] = (target[i] - _dot(upper[i, i + 1 : size], target[i + 1 : size])) / upper[i, i]
                j = active[i]
                if l1[j] > 0 and target[i] * signs[j] < 0 and b[j] / (b[j] - target[i]) < share:
                    share, first = b[j] / (b[j] - target[i]), i
            for i in range(size):
                moved |= share > 0 and b[active[i]] == 0
                b[active[i]] += share * (target[i] - b[active[i]])
            if first < 0:
                break
            b[active[first]] = signs[active[first]] = 0.0
            _drop(upper, active, first, size)
            size -= 1
        for j in range(width):
            pulls[j] = products[j]
        for i in range(size):
            _subtract(b[active[i]], gram[active[i]], pulls)
        worst = 0.0
        for j in range(width):
            if signs[j] == 0:
                worst = max(worst, abs(pulls[j]) - l1[j])
        if worst <= tolerance or not moved:  # what was added did not stay, so its excess was rounding error
            break
        bar = max(worst / 2, tolerance)
    return size


def minima(
    grams: np.ndarray, products: np.ndarray, l1: np.ndarray, l2: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """(penalties, width), like `l1` and `l2`. Every l2 is above 0.

    With one G (width, width), one c and one start (width,), each penalty starts from the last one's answer.
    Otherwise each has its own, along a first axis.
    """
    width, shared = l1.shape[1], grams.ndim == 2
    grams, products, l1, l2 = map(np.ascontiguousarray, (grams, products, l1, l2))
    found, upper = np.empty(l1.shape), np.empty((width, width))
    signs, active, work, size = np.zeros(width), np.zeros(width, np.int64), np.empty(2 * width), 0
    tolerance = 1e-12 * np.abs(products).max(initial=0.0)
    same = np.append(False, shared & (l2[1:] == l2[:-1]).all(axis=1))
    for at, b in enumerate(found):
        own = () if shared else at
        b[:] = found[at - 1] if shared and at else start[own]
        if not same[at]:
            signs[:], size = 0.0, 0
        size = _solve(
            grams[own], products[own], l1[at], l2[at], b, signs, active, upper, work, size, tolerance
        )
    return found
