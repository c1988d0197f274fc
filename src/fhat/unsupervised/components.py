"""Principal components: the directions along which the rows vary most, each at right angles to those before it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

MOST_COMPONENTS = 100


@dataclass(frozen=True, eq=False)
class Components:
    loadings: np.ndarray
    """[column, component], of unit length. The largest loading of each component is positive."""
    deviations: np.ndarray
    """The standard deviation of each component's scores, with divisor n - 1."""
    shares: np.ndarray
    """Each component's share of the whole table's variance."""


def principal_components(centred: np.ndarray, most: int = MOST_COMPONENTS) -> Components:
    """The first `most` components of centred[row, column], less those with no variance beyond rounding."""
    rows, columns = centred.shape
    wide = columns > rows
    products = centred @ centred.T if wide else centred.T @ centred
    size = len(products)
    squares, vectors = eigh(products, subset_by_index=(max(size - most, 0), size - 1))
    kept = np.flatnonzero(squares > squares[-1] * size * 4e-16)[::-1][: rows - 1]
    squares, vectors = squares[kept], vectors[:, kept]
    loadings = centred.T @ vectors / np.sqrt(squares) if wide else vectors
    largest = np.abs(loadings).round(9).argmax(axis=0)  # rounded, so that a tie goes to the first column
    return Components(
        loadings * np.sign(loadings[largest, np.arange(len(kept))]),
        np.sqrt(squares / (rows - 1)),
        squares / np.trace(products),
    )
