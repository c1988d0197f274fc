"""Exact Shapley values of symmetric trees against a set of rows.

A leaf's number spells a row's answers to all of a tree's questions. So the share of the rows in each leaf is all
that a tree needs to know of them, and a row's Shapley values depend only on its own leaf. They are worked out once
for each leaf, and then added up as predictions are.
"""

from math import comb

import numpy as np

from fhat.numerics import threads
from fhat.numerics.trees.symmetric import Trees


def leaf_shares(trees: Trees, bins: np.ndarray) -> np.ndarray:
    """(trees, leaves) float32: the share of the (columns, rows) bins that reaches each leaf."""
    shares = np.empty((len(trees), trees.leaves.shape[2]), np.float32)
    for span in threads.spans(len(trees), 2**19 // bins.shape[1]):
        some = trees[span]
        leaves = np.zeros((len(some), bins.shape[1]), np.uint8)
        for columns, cuts in zip(some.columns.T, some.cuts.T, strict=True):
            leaves += leaves
            leaves += bins[columns] > cuts[:, None]
        shares[span] = [np.bincount(own, minlength=shares.shape[1]) for own in leaves]
    return shares / np.float32(bins.shape[1])


def _by_leaf(values: np.ndarray, shares: np.ndarray, same: np.ndarray) -> np.ndarray:
    """(trees, levels, leaves), from (trees, leaves) values. `same` says which two levels ask about one input."""
    count, depth, _ = same.shape
    firsts = same.argmax(axis=2) == np.arange(depth)
    players = firsts.sum(axis=1)
    # weights[n, k]: the chance that, of n players in a random order, just k given ones come before another.
    weights = np.array(
        [[1 / (n * comb(n - 1, k)) if k < n else 0.0 for k in range(depth + 2)] for n in range(depth + 1)]
    )
    cube = (*[2] * depth, count)
    values, shares = (np.ascontiguousarray(own.T, np.float64).reshape(cube) for own in (values, shares))
    found = np.zeros((depth, *cube))
    for subset in np.ndindex(cube[:-1]):
        own = np.array(subset, bool)  # the levels that the row itself answers; the other rows answer the rest
        inside, outside = tuple(np.flatnonzero(own)), tuple(np.flatnonzero(~own))
        worth = (values * shares.sum(axis=inside, keepdims=True)).sum(axis=outside, keepdims=True)
        whole, size = ~same[:, own][:, :, ~own].any(axis=(1, 2)), firsts[:, own].sum(axis=1)
        for level in range(depth):
            weight = weights[players, size - 1] if own[level] else -weights[players, size]
            found[level] += weight * whole * worth
    return found.reshape(depth, -1, count).transpose(2, 0, 1)


def shapley_trees(trees: Trees, shares: np.ndarray, sources: np.ndarray) -> dict[int, Trees]:
    """For each input, trees that add up to its Shapley value. `sources` holds the input behind each byte column."""
    inputs = sources[trees.columns]
    same = inputs[:, :, None] == inputs[:, None, :]
    firsts = same.argmax(axis=2) == np.arange(inputs.shape[1])

    def table(span: slice) -> np.ndarray:
        return _by_leaf(trees.leaves[span, 0], shares[span], same[span]).astype(np.float32)

    tables = np.concatenate(threads.run(table, threads.spans(len(trees), 2**16 // shares.shape[1])))
    found = {}
    for source in np.unique(inputs).tolist():
        which, level = np.nonzero(firsts & (inputs == source))
        leaves = np.ascontiguousarray(tables[which, level][:, None])
        found[source] = Trees(trees.columns[which], trees.cuts[which], leaves)
    return found
