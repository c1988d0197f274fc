"""Cost-complexity pruning: the subtrees that minimise the sum of squares + alpha * leaves, as alpha falls.

They are nested, so each node has a number of leaves from which it is in use.
"""

from dataclasses import dataclass

import numpy as np

from fhat.numerics.compiled import kernel
from fhat.numerics.trees.cart.grower import Grower, tree_keys
from fhat.numerics.trees.cart.nodes import Nodes
from fhat.numerics.trees.cart.training import BY_SET, Training
from fhat.numerics.vectors import at

_TIE = 1e-9
"""Values of alpha that differ by less than this share are one."""
_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True, eq=False)
class Pruned:
    nodes: Nodes
    needs: np.ndarray
    """(nodes,) int32: the leaves of the smallest subtree that splits the node. 0 for a leaf."""
    middles: np.ndarray
    """(nodes,): exactly midway between the numbers on the two sides of a split, to show to people."""


def pruned_tree(training: Training, most: int, leaf_size: int) -> Pruned:
    """The largest of the subtrees with at most `most` leaves.

    A node whose sum of squares is at most alpha is never split at that alpha. And growing further can only
    raise the alpha at which there are too many leaves. So the tree grows just until the two meet.
    """
    size, width = training.bins.shape
    grower = Grower(
        training, np.ones((1, size), np.uint8), tree_keys(0, slice(0, 1)), width, leaf_size, 1, -np.inf
    )
    leaves = np.zeros(1, np.intp)
    grower.grow(leaves, np.inf)  # this only measures the root
    lower = grower.impurities[0] / (2 * most) if size > 16 * most * leaf_size else 0.0
    while True:
        grower.grow(leaves, floor := lower)
        needs, alpha = _sequence(grower, most)
        if floor <= alpha:
            break
        lower = max(alpha, floor / 8 if floor > 1e-6 * grower.impurities[0] else 0.0)
        impurities = grower.impurities[: grower.count]
        leaves = np.flatnonzero(
            (grower.children[: grower.count] == 0) & (lower < impurities) & (impurities <= floor)
        )

    kept = np.flatnonzero(needs <= most)
    children = grower.children[kept]
    split = (children > 0) & (needs[children] <= most)
    tests, rules = grower.tests[kept] * split, grower.rules[kept] * split
    children = (np.searchsorted(kept, children) * split).astype(np.int32)
    nodes = Nodes(1, tests, children, rules, grower.sizes[kept], grower.values[kept])
    return Pruned(
        nodes,
        needs[grower.children[kept]] * split,
        np.where(split & (tests & BY_SET == 0), grower.middles[kept], 0.0),
    )


def _sequence(grower: Grower, most: int) -> tuple[np.ndarray, float]:
    """The fewest leaves of a subtree with each node, and an alpha that gives over `most` leaves, or else 0."""
    children, needs = grower.children[: grower.count], np.full(grower.count, _NEVER, np.int32)
    split, gains = np.flatnonzero(children), np.zeros(grower.count)
    left, right = children[split], children[split] + 1
    squares = ((grower.values[left] - grower.values[right]) ** 2).sum(axis=1)
    gains[split] = squares * grower.sizes[left] * grower.sizes[right] / grower.sizes[split]

    alphas = np.zeros(grower.count)
    _weakest_links(gains, children, alphas, np.zeros((5, grower.count), np.int64))
    split = split[np.argsort(-alphas[split])]
    # A split that gains no more than rounding is in no subtree.
    split = split[alphas[split] > 1e-20 * grower.impurities[split]]
    ordered = alphas[split]
    ends = np.flatnonzero(np.append(ordered[1:] < ordered[:-1] * (1 - _TIE), True))
    needs[0] = 1
    needs[children[split]] = needs[children[split] + 1] = (
        2 + ends[np.searchsorted(ends, np.arange(len(split)))]
    )
    return needs, float(ordered[most - 1] * (1 - 2 * _TIE)) if len(split) >= most else 0.0


@kernel
def _weakest_links(gains: np.ndarray, children: np.ndarray, alphas: np.ndarray, room: np.ndarray) -> None:
    """The alpha below which each node is split.

    Splits that pay off only together form a block. From the leaves up, a node's block takes in the blocks just
    below it for as long as their mean gain is above its own. Those below wait in a skew heap.
    """
    count, members, owners = len(gains), at(room, 0), at(room, len(gains))
    # Node 0 is in no heap, so 0 stands for none.
    heaps, lefts, rights = at(room, 2 * count), at(room, 3 * count), at(room, 4 * count)
    for node in range(count - 1, -1, -1):
        if not children[node]:
            continue
        members[node], owners[node] = 1, node
        one, other = heaps[children[node]], heaps[children[node] + 1]
        while True:
            last = 0
            while one or other:  # merge the two heaps into lefts[0]
                if not one or (other and alphas[other] > alphas[one]):
                    one, other = other, one
                lefts[last], last = one, one
                if not other:
                    break
                one, rights[last], lefts[last] = rights[last], lefts[last], 0
            top, alphas[node] = lefts[0] if last else 0, gains[node] / members[node]
            if not top or alphas[top] <= alphas[node]:
                break
            gains[node], members[node], owners[top] = (
                gains[node] + gains[top],
                members[node] + members[top],
                node,
            )
            one, other = lefts[top], rights[top]
        heaps[node], lefts[node] = node, top
    for node in range(1, count):
        if children[node] and owners[node] != node:
            alphas[node] = alphas[owners[node]]
