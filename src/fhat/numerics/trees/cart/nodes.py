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
_BLOCK = 256
"""This many rows walk down a tree together, so that none waits for another's next node."""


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
        _walk(
            self.trees,
            arrays,
            inputs.ravel("K"),
            steps,
            limits,
            skipped,
            np.empty(4 * _BLOCK, np.int64),
            sums,
        )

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

    No branch depends on a row, since the processor could not guess which way it would go.
    """
    tests, children, rules, ranks = at(nodes[0], 0), at(nodes[1], 0), at(nodes[2], 0), at(nodes[3], 0)
    values, outputs, rows = at(nodes[4], 0), nodes[4].shape[1], sums.shape[1]
    scored, reached = at(room, 0), at(room, _BLOCK)
    moving, going = at(room, 2 * _BLOCK), at(room, 3 * _BLOCK)
    for tree in range(trees):
        for start in range(0, rows, _BLOCK):
            block, size = at(inputs, start * steps[1]), _BLOCK if start + _BLOCK < rows else rows - start
            wanted = 0
            for row in range(size):
                reached[row], scored[wanted] = tree, row
                wanted += not (len(skipped) and skipped[tree, start + row])
            for stage in range(len(limits)):
                count, limit = 0, limits[stage]
                for walker in range(wanted):
                    moving[count] = row = scored[walker]
                    count += (children[reached[row]] > 0) & (ranks[reached[row]] >= limit)
                while count:
                    for walker in range(count):
                        row = moving[walker]
                        node = reached[row]
                        test, rule = tests[node], rules[node]
                        value = block[(test >> _FLAGS) * steps[0] + row * steps[1]]
                        by_number = (value > number_of(rule)) | ((value != value) & test)
                        by_set = rule >> (bits_of(value + 2.0**52) & 63)  # a whole number's own lowest bits
                        reached[row] = child = children[node] + ((by_set if test & BY_SET else by_number) & 1)
                        going[walker] = (children[child] > 0) & (ranks[child] >= limit)
                    walkers, count = count, 0
                    for walker in range(walkers):
                        moving[count] = moving[walker]
                        count += going[walker]
                for walker in range(wanted):
                    row = scored[walker]
                    found = at(sums, (stage * rows + start + row) * outputs)
                    for output in range(outputs):
                        found[output] += values[reached[row] * outputs + output]
