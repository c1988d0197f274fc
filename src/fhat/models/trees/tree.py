"""One decision tree: split the rows in two, again and again, and predict each leaf's mean or class shares.

Each split is the one that most lowers the sum of squares, or Gini's index. The tree is then pruned to minimise
that sum + alpha * leaves. The dial picks the largest such subtree with at most that many leaves.
"""

from dataclasses import dataclass

import numpy as np

from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.models.protocol.checks import require, shaped
from fhat.models.protocol.family import Dial, Family, Ladder, Option, Shape
from fhat.models.protocol.path import Path, Prediction
from fhat.models.trees import cart, tree_rules
from fhat.numerics.trees.cart.pruning import Pruned, pruned_tree
from fhat.numerics.trees.cart.training import Coding

_LEAVES = (*range(1, 11), 12, 14, 16, 20, 25, 32, 40, 50, 64, 90, 128, 180, 256)


@dataclass(frozen=True, eq=False)
class Tree(Path):
    coding: Coding
    counts: np.ndarray
    pruned: Pruned
    """The subtree for the largest of the dial's values."""

    def predict(self, rows: Rows) -> Prediction:
        ranked = [(self.pruned.nodes, -self.pruned.needs)]
        return cart.averaged(ranked, -self.values, self.coding, self.counts, rows)

    def check(self, layout: Layout) -> None:
        nodes, needs = self.pruned.nodes, self.pruned.needs
        cart.check_coding(self.coding, layout)
        cart.check_nodes(nodes, self.coding, layout)
        shaped("nodes", needs, len(nodes.tests), dtype=np.int32)
        shaped("splits", self.pruned.middles, len(nodes.tests))
        require(nodes.trees == 1 and needs.min() >= 0 and needs.max() <= self.values[0], "leaves")

    def cost(self, layout: Layout) -> float:
        return (
            50
            + 8 * np.log2(len(self.pruned.needs))
            + layout.numbers
            + 4 * (len(layout.levels) + layout.classes)
        )


def fit(train: Sample, values: np.ndarray, leaf_size: int) -> Tree:
    training = cart.training_of(train)
    pruned = pruned_tree(training, int(min(values.max(), train.size)), min(leaf_size, train.size))
    return Tree(values, None, training.coding, cart.class_counts(training, train.layout.classes), pruned)


def _ladder(shape: Shape) -> Ladder:
    most = max(shape.rows // 4, 2)
    rungs = tuple(leaves for leaves in _LEAVES if leaves <= most)
    return Ladder(rungs, slice(None), capped=(False, most > _LEAVES[-1]))


def _cost(shape: Shape) -> float:
    columns = shape.layout.numbers + len(shape.layout.levels)
    return 1e6 + shape.rows * (columns + 2) * (55 + 12 * shape.layout.classes * (shape.layout.classes > 2))


FAMILY = Family(
    "tree",
    "a decision tree",
    ("regression", "classification"),
    fit,
    Dial(
        "leaves",
        "leaves is the most groups that the tree may split the rows into",
        _ladder,
        least=1,
        most=lambda shape: np.inf,
        larger_is_stiffer=False,
        whole=True,
    ),
    options={"leaf_size": Option("the fewest training rows in a leaf", 5, span=(1, 10**9), whole=True)},
    readability=200,
    cost=_cost,
    colour="#44AA99",
    uncoded=True,
    summary=tree_rules.summary,
    working=tree_rules.working,
    figures={"diagram": tree_rules.diagram},
)
