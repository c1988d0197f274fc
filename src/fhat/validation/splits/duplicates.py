"""Which rows must stay together: a group's, and copies of a record that chance does not explain.

A copy of a held-out row among the training rows gives its answer away. But in a table of a few categories,
such as the Titanic's, different people share a record, and keeping those together would raise the error.
"""

from collections.abc import Iterator

import numpy as np

from fhat.design.rows import Rows
from fhat.numerics.hashing import mix

IMPOSSIBLE = 1e-4
"""A repeat this unlikely in the whole table is a copy by itself. Columns that go together make repeats likelier
than independent columns would, so the bar is high."""


def _ranked(rows: Rows) -> Iterator[tuple[np.ndarray, bool]]:
    """Each column as whole numbers from 0, and whether their order means anything."""
    for line in (rows.target, *rows.codes, *rows.numbers):
        ordered = line.dtype.kind == "f"
        yield (np.unique(line, return_inverse=True)[1] if ordered else line - line.min()), ordered


def expected_copies(rows: Rows) -> np.ndarray:
    """For each row, how many others would equal it if the columns were independent."""
    expected = np.full(len(rows), len(rows) - 1.0)
    for line, _ in _ranked(rows):
        expected *= (np.bincount(line)[line] - 1) / (len(rows) - 1)
        if expected.max() * len(rows) < IMPOSSIBLE:
            break
    return expected


def _matches(keys: np.ndarray, among: np.ndarray) -> int:
    ordered, keys = np.sort(among), np.sort(keys)
    return int((np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys)).sum())


def _outnumber_near_misses(rows: Rows, which: np.ndarray) -> bool:
    """Whether equal pairs among these rows far outnumber what pairs that differ in one column suggest.

    Columns that go together, such as rounded measurements, repeat more than independent ones would. But then
    rows one step apart are just as common, which is not so for copies.
    """
    columns = [(line[which].astype(np.uint64), ordered) for line, ordered in _ranked(rows)]
    weights = mix(np.arange(len(columns), dtype=np.uint64))
    record = np.sum([line * weight for (line, _), weight in zip(columns, weights, strict=True)], axis=0)
    equal, explained = _matches(record, record) - len(record), 0.0
    for (line, ordered), weight in zip(columns, weights, strict=True):
        if ordered:
            explained = max(explained, _matches(record + weight, record))
        elif (alike := ((np.bincount(line.astype(np.int64)) / len(line)) ** 2).sum()) < 0.9:
            rest = record - line * weight
            explained = max(explained, (_matches(rest, rest) - len(record) - equal) * alike / (1 - alike))
    return equal > 2 * explained + 4 * np.sqrt(2 * explained)


def copies(rows: Rows, record: np.ndarray, shuffle: np.ndarray) -> np.ndarray | None:
    """Labels that are equal for rows that are copies of each other, or None if none are."""
    ordered = np.sort(record)
    if not (ordered[1:] == ordered[:-1]).any():
        return None
    _, labels, sizes = np.unique(record, return_inverse=True, return_counts=True)
    repeats, expected = sizes[labels], expected_copies(rows)
    few = repeats <= max(5, len(rows) / 50)
    rare = few & (expected < 1)
    by_chance, seen = -np.expm1(-expected[rare]).sum(), (repeats[rare] > 1).sum()
    excess = seen > 1.5 * by_chance + 4 * np.sqrt(2 * by_chance) + max(4, len(rows) / 200)
    tied = (repeats > 1) & few & (expected * len(rows) < IMPOSSIBLE)
    doubtful = (repeats > 1) & rare & ~tied
    if len(sizes) < 20 or (pasted := int(np.gcd.reduce(sizes))) > 20:
        pasted = 1
    if pasted == 1 and excess and doubtful.any() and _outnumber_near_misses(rows, rare):
        tied |= doubtful
    if pasted == 1 and not tied.any():
        return None
    # If every record comes a multiple of m times, the table was pasted m times: each m copies are one row.
    order = np.lexsort((shuffle, labels))
    place = np.empty(len(rows), np.int64)
    place[order] = np.arange(len(rows))
    first = (np.cumsum(sizes) - sizes)[labels]
    return np.where(tied, first, place // pasted * pasted)


def units(
    rows: Rows, record: np.ndarray, shuffle: np.ndarray, groups: np.ndarray | None
) -> tuple[np.ndarray | None, int]:
    """Each row's unit, numbered from 0 (None if each row is its own), and how many rows are copies."""
    if groups is None:
        if (labels := copies(rows, record, shuffle)) is None:
            return None, 0
        distinct, labels = np.unique(labels, return_inverse=True)
        return labels, len(rows) - len(distinct)
    # Repeats within a group are already together, and are no evidence about repeats between groups.
    _, once = np.unique(record + groups.astype(np.uint64), return_index=True)
    if len(once) < 2 or (labels := copies(rows[once], record[once], shuffle[once])) is None:
        return groups, 0
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = groups.max() + 1
    links = coo_array((np.ones(len(once)), (groups[once], count + labels)), shape=(count + len(once),) * 2)
    joined = connected_components(links, directed=False)[1][groups]
    return np.unique(joined, return_inverse=True)[1], len(once) - len(np.unique(labels))
