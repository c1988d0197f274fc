"""Hierarchical clustering: join the two nearest groups, again and again, until one is left."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from fhat.errors import check_count
from fhat.unsupervised.kmeans import distances

LINKAGES = ("complete", "average", "single", "ward")


@dataclass(frozen=True, eq=False)
class Tree:
    merges: np.ndarray
    """SciPy's linkage matrix."""
    members: np.ndarray
    """The position, among the table's rows or the columns used, of each leaf. Ascending."""

    @property
    def heights(self) -> np.ndarray:
        """The distance at which each join was made, in order."""
        return self.merges[:, 2]

    def cut(self, k: int) -> np.ndarray:
        """Each member's group when the last k - 1 joins are undone, from 0 in order of first appearance."""
        check_count("k", k, 1, len(self.members))
        # Cut by the order of the joins, since a cut by height cannot part two joins at one height.
        turns = np.arange(len(self.merges), dtype=float)
        groups = hierarchy.fcluster(self.merges, len(turns) - k, "monocrit", monocrit=turns)
        _, first, labels = np.unique(groups, return_index=True, return_inverse=True)
        return first.argsort().argsort()[labels]


def _grow(apart: np.ndarray, members: np.ndarray, linkage: str) -> Tree:
    """Joins are made in the order of `members`, which settles ties; the leaves are then renumbered."""
    merges = hierarchy.linkage(apart, linkage)
    joined = merges[:, :2].astype(int)
    merges[:, :2] = np.append(members.argsort().argsort(), np.arange(len(members), 2 * len(members)))[joined]
    return Tree(merges, np.sort(members))


def row_tree(centred: np.ndarray, members: np.ndarray, linkage: str) -> Tree:
    """By Euclidean distance. Subtraction keeps every digit, but on wide tables a product is far quicker."""
    points = centred[members]
    return _grow(pdist(points) if points.shape[1] <= 100 else distances(points), members, linkage)


def column_tree(centred: np.ndarray, members: np.ndarray) -> Tree:
    """By average linkage on 1 - |correlation|, so that a column joins its own opposite at once."""
    columns = centred if len(members) == centred.shape[1] else centred[:, members]
    products = columns.T @ columns
    lengths = np.sqrt(products.diagonal())
    apart = 1 - np.minimum(np.abs(products / lengths / lengths[:, None]), 1)
    return _grow(squareform(apart, checks=False), members, "average")
