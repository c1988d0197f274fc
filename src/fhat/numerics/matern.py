"""The Matérn 3/2 kernel: points at distance r are (1 + r) exp(-r) alike."""

import numpy as np

from fhat.numerics.compiled import kernel
from fhat.numerics.softmax import exp_in_place


@kernel
def _from_squares(squares: np.ndarray, decays: np.ndarray) -> None:
    """Squared distances become likenesses. `decays` gets exp(-r), and may be one line that all rows reuse."""
    for row in range(len(squares)):
        line, decay = squares[row], decays[row % len(decays)]
        for place in range(len(line)):
            line[place] = np.sqrt(abs(line[place]))
            decay[place] = -line[place]
        exp_in_place(decay)
        for place in range(len(line)):
            line[place] = (1.0 + line[place]) * decay[place]


def likeness(points: np.ndarray, landmarks: np.ndarray, decays: np.ndarray | None = None) -> np.ndarray:
    """(rows, landmarks), from (dimensions, rows) and (dimensions, landmarks) that lie around the origin.

    If `decays` is given, it gets exp(-r). The kernel's slope at x is that times (landmark - x).
    """
    left = np.vstack([points, np.einsum("dr,dr->r", points, points), np.ones(points.shape[1])])
    right = np.vstack(
        [-2 * landmarks, np.ones(landmarks.shape[1]), np.einsum("dr,dr->r", landmarks, landmarks)]
    )
    squares = left.T @ right
    _from_squares(squares, np.empty((1, landmarks.shape[1])) if decays is None else decays)
    return squares
