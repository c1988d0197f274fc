"""Inputs that say nearly the same thing. A model may play one against another, so they are moved together."""

import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import Schema

CLOSE = 0.95
"""The correlation, of two columns or of their ranks, from which they count as one."""
FLAT = 0.005
"""Several standardised columns count as one if a combination of them has less variance than this."""
PART = 0.05
"""A column is in such a combination if it has this share of it."""
MOST_NUMBERS, MOST_COMBINED = 2000, 300


def _correlations(numbers: np.ndarray) -> np.ndarray:
    centred = numbers - numbers.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
    return centred @ centred.T


def _links(numbers: np.ndarray) -> np.ndarray:
    """(columns, columns): which pairs count as one. Few rows need a higher correlation, as some arise by chance."""
    count, rows = numbers.shape
    ordered = np.sort(numbers, axis=1)  # gaps come last
    middles = ordered[np.arange(count), np.isfinite(ordered).sum(axis=1) // 2 % rows]
    filled = np.nan_to_num(np.where(np.isnan(numbers), middles[:, None], numbers))
    ranks = np.array(
        [np.sort(own).searchsorted(own) + np.sort(own).searchsorted(own, "right") for own in filled]
    )
    plain = _correlations(filled)
    close = np.maximum(np.abs(plain), np.abs(_correlations(ranks))) >= max(CLOSE, np.tanh(6 / rows**0.5))
    if count <= min(MOST_COMBINED, rows / 10):
        variances, directions = np.linalg.eigh(plain)
        flat = directions[:, variances < FLAT]
        flat *= np.sum(flat**2, axis=1, keepdims=True) > PART
        close |= np.abs(flat @ flat.T) > PART
    return close


def collinear_groups(schema: Schema, rows: Rows) -> list[tuple[str, ...]]:
    """Every input, in a group of one or more."""
    from scipy.sparse.csgraph import connected_components

    names, labels = schema.number_names, np.arange(len(rows.numbers))
    if 1 < len(names) <= MOST_NUMBERS:
        labels = connected_components(_links(rows.numbers), directed=False)[1]
    groups: dict[int, tuple[str, ...]] = {}
    for name, label in zip(names, labels.tolist(), strict=True):
        groups[label] = (*groups.get(label, ()), name)
    return [*groups.values(), *((feature.name,) for feature in schema.texts if not feature.gaps_of)]
