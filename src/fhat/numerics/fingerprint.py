"""Hash each row's numbers. Apart from `hashing`, so that scrambling alone does not import Numba."""

import numpy as np

from fhat.numerics.compiled import kernel
from fhat.numerics.hashing import mix

_mix = kernel(mix)


@kernel
def fingerprint(
    numbers: np.ndarray, low: np.ndarray, scale: np.ndarray, salts: np.ndarray, out: np.ndarray
) -> None:
    """Add each of the (columns, rows) numbers into three uint64 keys for its row.

    `low`, `scale` and `salts` are (columns,), and `out` is (3, rows).
    out[0] hashes its place in the column's range, coarsely, salted by the column's own contents: no unit or
    name can change it. out[1] is a fine weighted sum of those places, and out[2] hashes the exact value.
    """
    coarse, fine, exact = out[0], out[1], out[2]
    places = np.empty(numbers.shape[1], np.int64)
    for column in range(numbers.shape[0]):
        values, content = numbers[column], np.uint64(0)
        for row in range(len(values)):
            share = (values[row] - low[column]) * scale[column]
            # The odd offset keeps round numbers away from the edges of the coarse cells.
            places[row] = np.int64((share if share == share else 1.5) * 2.0**36 + 25633349.5)
            content += np.uint64(places[row] >> 26) * np.uint64((places[row] >> 26) + 7)
        content = _mix(content)
        weight = (salts[column] >> np.uint64(53)) + np.uint64(1)
        for row in range(len(values)):
            coarse[row] += _mix(np.uint64(places[row] >> 26) + content)
            fine[row] += np.uint64(places[row]) * weight
            value = values[row] + 0.0 if values[row] == values[row] else np.inf
            exact[row] += _mix(np.float64(value).view(np.uint64) ^ salts[column])
