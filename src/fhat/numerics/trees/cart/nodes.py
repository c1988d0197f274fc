"""Grown trees as plain arrays, and their predictions at several sizes in one walk."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fhat.numerics.compiled import kernel
from fhat.numerics.trees.cart.splits import bits_of, number_of
from fhat.numerics.trees.cart.training import BY_SET, GAPS_RIGHT, INPUT
from fhat.numerics.vectors import at

_NONE = np.empty((0, 0), np.uint8)
_FLAGS = INPUT.bit_length() - 1
_BLOCK = 4096
"""This many rows go down a tree together."""


@dataclass(frozen=True, eq=False)
class Nodes:
    trees: int
    """The first this many nodes are roots."""
    tests: np.ndarray
    """(nodes,) int32: the input that a node asks about, times INPUT, plus its flags."""
    children: np.ndarray
    """(nodes,) int32: the left child, which comes after its parent and just before the right. 0 for a leaf."""
    rules: np.ndarray
    """(nodes,) int64: the bits of the largest number that goes left, or a bit for each level that goes right."""
    sizes: np.ndarray
    """(nodes,) int32: how many different training rows it holds."""
    values: np.ndarray
    """(nodes, outputs): their mean target, or their classes' shares."""

    def add(
        self,
        inputs: np.ndarray,
        ranks: np.ndarray,
        limits: np.ndarray,
        sums: np.ndarray,
        skipped: np.ndarray = _NONE,
    ) -> None:
        """Add each tree's predictions to `sums`, which is (limits, rows, outputs), unless skipped[tree, row].

        A row stops at the first node whose rank is below the limit. `limits` must descend.
        """
        arrays = self.tests, self.children, self.rules, ranks, self.values
        steps = (inputs.shape[1], 1) if inputs.flags.c_contiguous else (1, len(inputs))
        room = np.empty(6 * min(sums.shape[1], _BLOCK), np.int64)
        _walk(self.trees, arrays, inputs.ravel("K"), steps, limits, skipped, room, sums)

    def goes_right(self, node: int, values: np.ndarray) -> np.ndarray:
        """For these values of the node's input."""
        test, rule = self.tests[node], self.rules[node]
        if test & BY_SET:
            return rule >> (values.astype(np.int64) & 63) & 1 == 1
        return np.where(np.isnan(values), test & GAPS_RIGHT > 0, values > rule.view(np.float64))

    def route(self, tree: int, inputs: np.ndarray, ranks: np.ndarray, limit: int) -> list[int]:
        """The nodes that one row passes, as in `add`."""
        route = [tree]
        while (child := int(self.children[node := route[-1]])) and ranks[node] >= limit:
            route.append(child + int(self.goes_right(node, inputs[self.tests[node] // INPUT])))
        return route


@kernel
def _walk(
    trees: int, nodes: Any, inputs: Any, steps: Any, limits: Any, skipped: Any, room: Any, sums: Any
) -> None:
    """`steps` are those from one of the flat inputs to the next column's and to the next row's.

    A node parts its rows with no branch that depends on a row, since the processor could not guess which way it
    would go. It moves them to the other half of `room`, the left child's to the front and the right's to the back.
    """
    tests, children, rules, ranks = at(nodes[0], 0), at(nodes[1], 0), at(nodes[2], 0), at(nodes[3], 0)
    values, outputs, rows = at(nodes[4], 0), nodes[4].shape[1], sums.shape[1]
    half = len(room) // 6
    for start in range(0, rows, _BLOCK):
        for tree in range(trees):
            node, stage, first, count = tree, 0, 0, 0
            for row in range(start, start + half if start + half < rows else rows):
                room[count] = row
                count += not (len(skipped) and skipped[tree, row])
            waiting, depth = at(room, 2 * half), 0
            while count:
                own, child = at(room, first), children[node]
                while stage < len(limits) and (not child or ranks[node] < limits[stage]):
                    for output in range(outputs):
                        found, value = (
                            at(sums, stage * rows * outputs + output),
                            values[node * outputs + output],
                        )
                        for place in range(count):
                            found[own[place] * outputs] += value
                    stage += 1
                if stage < len(limits):
                    first += half if first < half else -half
                    test, rule, parted, left, right = tests[node], rules[node], at(room, first), 0, count - 1
                    column = at(inputs, (test >> _FLAGS) * steps[0])
                    limit, gaps_right, step = number_of(rule), test & GAPS_RIGHT > 0, steps[1]
                    for place in range(count):
                        parted[left] = parted[right] = row = own[place]
                        value = column[row * step]
                        if test & BY_SET:
                            goes_left = (
                                ~rule >> (bits_of(value + 2.0**52) & 63) & 1
                            )  # a whole number's own lowest bits
                        else:
                            goes_left = np.int64(value <= limit if gaps_right else not value > limit)
                        left += goes_left
                        right += goes_left - 1
                    if 0 < left < count:
                        waiting[depth], waiting[depth + 1] = child + 1, stage
                        waiting[depth + 2], waiting[depth + 3] = first + left, count - left
                        depth += 4
                    node, count = child + (left == 0), left if left else count
                elif depth:
                    depth -= 4
                    node, stage, first, count = (
                        waiting[depth],
                        waiting[depth + 1],
                        waiting[depth + 2],
                        waiting[depth + 3],
                    )
                else:
                    count = 0
