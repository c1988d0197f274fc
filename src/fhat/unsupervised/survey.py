"""Everything that `explore` finds in a matrix. The slow steps work on a sample, whatever the table's size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhat.errors import InputError
from fhat.numerics import threads
from fhat.unsupervised.components import Components, principal_components
from fhat.unsupervised.inputs import Inputs
from fhat.unsupervised.kmeans import best_partition, distinct_rows, means, settle
from fhat.unsupervised.structure import Structure, find_structure
from fhat.unsupervised.trees import Tree, column_tree, row_tree

TREE_ROWS = 2000
TREE_COLUMNS = 1000
MOST_K = 50


@dataclass(frozen=True, eq=False)
class Survey:
    inputs: Inputs
    points: np.ndarray
    """[row, column]: centred, and scaled if that was asked for."""
    components: Components
    structure: Structure
    labels: np.ndarray
    """Each row's cluster. They are numbered from 0, largest first."""
    centres: np.ndarray
    rows: Tree
    columns: Tree | None
    linkage: str

    @property
    def k(self) -> int:
        return len(self.centres)

    @property
    def cluster_means(self) -> np.ndarray:
        """[cluster, column], in the table's own units."""
        return self.centres * self.inputs.scales + self.inputs.means

    @cached_property
    def deviations(self) -> np.ndarray:
        """Each column's standard deviation among the points."""
        return np.sqrt(np.einsum("ij,ij->j", self.points, self.points) / (len(self.points) - 1))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels)

    @property
    def explained(self) -> float:
        """The share of the variance that lies between the clusters."""
        return float(self.sizes @ (self.centres**2).sum(axis=1) / np.vdot(self.points, self.points))


def tested_rows(points: np.ndarray) -> int:
    """How many rows the test for clusters uses: fewer in a wide table, as it sorts every column often."""
    return min(len(points), int(np.clip(1_000_000 // points.shape[1], 200, 1000)))


def _sampled(points: np.ndarray, loadings: np.ndarray, seed: int) -> np.ndarray:
    """A random sample of rows that depends on what they hold, and not on the order they came in."""
    mixed = points @ (loadings @ np.sqrt(np.arange(2, loadings.shape[1] + 2)))
    random = np.random.default_rng(seed)
    return mixed.argsort()[random.choice(len(points), min(len(points), TREE_ROWS), replace=False)]


def _clusters(points: np.ndarray, sample: np.ndarray, loadings: np.ndarray, k: int, seed: int) -> np.ndarray:
    if k == 1:
        return np.zeros(len(points), int)
    start = points[sample]
    if k > (distinct := distinct_rows(start)):
        among = "" if len(sample) == len(points) else f" in a sample of {len(sample):,}"
        raise InputError(f"k is {k}, but there are only {distinct} different rows{among}. Use a smaller k.")
    centres = means(start, best_partition(start @ loadings, k, seed).labels)  # the search needs few columns
    labels = settle(points, centres, 1e-10 if len(points) <= 20_000 else 1e-4).labels
    return np.argsort(-np.bincount(labels), kind="stable").argsort()[labels]


def survey(inputs: Inputs, points: np.ndarray, k: int | None, linkage: str, seed: int) -> Survey:
    """`points` is centred, and each of its columns varies."""
    components = principal_components(points)
    sample = _sampled(points, components.loadings, seed)
    with threads.serial_blas():  # on matrices this small, BLAS's threads cost more than they save
        structure = find_structure(points[sample[: tested_rows(points)]], seed)
    labels = _clusters(points, sample, components.loadings, k or structure.suggested, seed)
    held = ((components.loadings * components.deviations)[:, :5] ** 2).sum(axis=1)
    leading = np.sort(np.argsort(-held, kind="stable")[:TREE_COLUMNS])
    columns = column_tree(points, leading) if len(leading) > 1 else None
    rows = row_tree(points, sample, linkage)
    return Survey(
        inputs, points, components, structure, labels, means(points, labels), rows, columns, linkage
    )
