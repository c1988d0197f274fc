"""Trees grow by greedy binary splits, one node at a time, depth first.

A node's rows lie side by side in `rows`, each with its tally in `tallies`. A node's random draws follow from
its route alone, so a tree that stops early is the top of the tree that would have gone on.
"""

from typing import Any

import numpy as np

from fhat.numerics.compiled import inner, kernel
from fhat.numerics.hashing import mix
from fhat.numerics.trees.cart.nodes import Nodes
from fhat.numerics.trees.cart.splits import (
    best_cut,
    best_cut_of_classes,
    bits_of,
    leanings,
    list_marked,
    measure,
    measure_classes,
    number_of,
    partition,
    tally_two,
)
from fhat.numerics.trees.cart.training import BY_SET, HAD_GAPS, Training
from fhat.numerics.vectors import at

_mix = inner(mix)
_ORDER, _SIDES, _DECK = 512, 776, 1032
"""Where each list starts in the kernel's spare integers, after two histograms."""
_WORK = 2**24
"""The kernel returns after about this many tallies, so that Ctrl-C is heard."""
_FREE_LEVELS = 5
"""By luck alone, the best set of this many levels gains about as much as the best cut of a number."""
_LUCK = 4 / np.pi
"""Each further level gains 2 / pi variances by luck, and loses as much again on new rows."""
_MIDWAY = 0.5 + 2.0**-26
"""A shade over half, so that a new number exactly midway between two others goes left in any units."""


def tree_keys(seed: int, trees: slice) -> np.ndarray:
    return mix(mix(np.array([seed % 2**63], np.uint64)) + np.arange(trees.start, trees.stop, dtype=np.uint64))


def bootstrap(keys: np.ndarray, size: int) -> np.ndarray:
    """(trees, rows): how often each tree draws each row, in `size` draws with replacement."""
    weights = np.zeros((len(keys), size), np.uint8)
    _draw(keys, weights)
    return weights


@kernel
def _draw(keys: np.ndarray, weights: np.ndarray) -> None:
    size, half = np.uint64(weights.shape[1]), np.uint64(32)
    for tree in range(len(keys)):
        for draw in range(size):
            weights[tree, (_mix(keys[tree] - np.uint64(draw)) >> half) * size >> half] += 1


class Grower:
    """Some trees in the making. The first nodes are their roots.

    `weights` is (trees, rows). A node tries `columns` of the columns, and more if none of those can split it.
    A split takes `smallest` different rows or more, and leaves at least `least` weight on each side.
    It must gain more than `needed`, once a text column's luck is taken off.
    """

    def __init__(
        self,
        training: Training,
        weights: np.ndarray,
        keys: np.ndarray,
        columns: int,
        least: int,
        smallest: int,
        needed: float,
    ) -> None:
        self.training, self.trees, self.settings = training, len(keys), (columns, least, smallest, needed)
        drawn, outputs = np.count_nonzero(weights), training.coding.outputs
        room = 2 * (drawn // least + self.trees)
        # A split moves its rows to the same places in the other half.
        self.rows, self.tallies = np.empty(2 * drawn, np.int32), np.empty(2 * drawn, np.int64)
        self.tests, self.children, self.sizes, self.stack = np.empty((4, room), np.int32)
        self.rules, self.starts, self.keys = np.empty((3, room), np.int64)
        self.middles, self.impurities = np.empty((2, room))  # for pruning, and for rules in words
        self.values = np.empty((room, outputs))
        self.integers = np.zeros(_DECK + 2 * len(training.tests) + outputs, np.int64)
        self.integers[_DECK:][: len(training.tests)] = np.arange(len(training.tests))
        self.means, self.marks = np.zeros(128), np.zeros(512, np.uint8)
        self.by_class = np.zeros(258 * outputs) if outputs > 1 else None
        _plant(weights, training.steps, training.shift, self.rows, self.tallies, self.starts, self.sizes)
        self.keys[: self.trees], self.count = keys.view(np.int64), self.trees

    def grow(self, leaves: np.ndarray, floor: float = 0.0) -> None:
        """Split these leaves, and then their children, wherever the sum of squares is above `floor`."""
        own, waiting = self.training, len(leaves)
        self.stack[:waiting] = leaves
        while waiting:
            waiting, self.count = _grow(
                (own.bins, own.tests, own.widths, own.ranges, own.target, own.step, own.shift),
                (*self.settings, floor),
                (self.tests, self.children, self.rules, self.sizes, self.values),
                (self.starts, self.keys, self.middles, self.impurities),
                (self.rows, self.tallies, self.stack, self.integers, self.means, self.marks),
                self.by_class,
                waiting,
                self.count,
            )

    def nodes(self) -> Nodes:
        arrays = self.tests, self.children, self.rules, self.sizes, self.values
        return Nodes(self.trees, *(array[: self.count].copy() for array in arrays))


@kernel
def _plant(weights: Any, steps: Any, shift: int, rows: Any, tallies: Any, starts: Any, sizes: Any) -> None:
    end = 0
    for tree in range(len(weights)):
        starts[tree] = end
        for row in range(len(steps)):
            rows[end], tallies[end] = row, weights[tree, row] * ((steps[row] << shift) + 1)
            end += weights[tree, row] > 0
        sizes[tree] = end - starts[tree]


@inner
def _scrambled(key: int) -> int:
    return np.int64(_mix(np.uint64(key)))  # type: ignore[return-value]


@kernel
def _grow(
    training: Any, settings: Any, nodes: Any, notes: Any, room: Any, by_class: Any, waiting: int, count: int
) -> tuple[int, int]:
    """Work through the stack for a while. Returns how many nodes still wait, and how many there are.

    Unless there are many classes, `by_class` is None, and Numba does not compile the lines that need it.
    """
    bins, column_tests, widths = at(training[0], 0), at(training[1], 0), at(training[2], 0)
    ranges, target, step, shift = at(training[3], 0), at(training[4], 0), training[5], training[6]
    columns, least, smallest, needed, floor = settings
    tests, children, rules, sizes = at(nodes[0], 0), at(nodes[1], 0), at(nodes[2], 0), at(nodes[3], 0)
    starts, keys, middles, impurities = at(notes[0], 0), at(notes[1], 0), at(notes[2], 0), at(notes[3], 0)
    width, outputs, half, mask = len(training[1]), nodes[4].shape[1], len(room[0]) // 2, (1 << shift) - 1
    values, stack, histograms, means = at(nodes[4], 0), at(room[2], 0), at(room[3], 0), at(room[4], 0)
    order, sides, deck = at(histograms, _ORDER), at(histograms, _SIDES), at(histograms, _DECK)
    swaps, slots, marks, work = at(deck, width), at(deck, 2 * width), at(room[5], 0), 0
    if by_class is not None:
        totals, left, table = at(by_class, 0), at(by_class, outputs), at(by_class, 2 * outputs)
    while waiting and work < _WORK:
        waiting -= 1
        node = stack[waiting]
        start, size = starts[node], sizes[node] + 0  # adding 0 widens it to 64 bits
        rows, tallies = at(room[0], start), at(room[1], start)
        tests[node] = children[node] = rules[node] = 0
        if by_class is None:
            whole, values[node], impurity = measure(rows, tallies, size, target, mask)
            classes, unit = 2, step * step  # `unit` turns squared steps into the sum of squares' own terms
        else:
            shares = at(values, node * outputs)
            whole, classes, impurity = measure_classes(
                rows, tallies, size, target, shift, outputs, shares, slots, totals
            )
            unit = 2.0 if classes == 2 else 1.0
        impurities[node], weight = impurity, whole & mask
        if (impurity <= floor) | (4 * impurity < unit) | (size < smallest) | (weight < 2 * least):
            continue

        # The best split so far cuts `chosen` between the bins `low` and `high`. If that is a text column, `levels`
        # has a bit for each level here, and `sides` says where each goes. `gaps_right` is -1 if there are no gaps.
        best, chosen, low, high, levels, gaps_right, tried, dealt = needed, -1, 0, 0, 0, 0, 0, 0
        while (tried < width) & ((tried < columns) | (chosen < 0)):
            if tried == dealt:  # draw two more columns, and tally both in one pass
                while (dealt < tried + 2) & (dealt < width):
                    chance = _scrambled(keys[node] + 3 + dealt) >> 32 & 0xFFFFFFFF
                    swaps[dealt] = other = dealt + (chance * (width - dealt) >> 32)
                    deck[dealt], deck[other], dealt = deck[other], deck[dealt], dealt + 1
                one, two = at(bins, deck[tried]), at(bins, deck[dealt - 1])
                tally_two(rows, tallies, size, one, two, width, histograms, marks)
            column, offset, held, tried = deck[tried], 256 * (tried & 1), 0, tried + 1
            cells = at(histograms, offset)
            for first in range(0, widths[column], 64):
                held = list_marked(at(marks, offset), first, order, held)
            by_set, luck = column_tests[column] & BY_SET, 0.0
            if by_set:
                for place in range(held):
                    means[place] = (cells[order[place]] >> shift) / (cells[order[place]] & mask)
            if by_class is not None and classes > 2:  # a tally holds only the weight, so count each class too
                for place in range(held):
                    for label in range(classes):
                        table[order[place] * classes + label] = 0.0
                for place in range(size):
                    label = slots[int(target[rows[place]])]
                    table[bins[rows[place] * width + column] * classes + label] += tallies[place]
                if by_set:
                    leanings(cells, order, held, table, totals, means, classes, weight)
            if by_set:  # in order of their means, the best set of levels is one of the cuts
                for place in range(1, held):
                    mean, level, into = means[place], order[place], place
                    while into and means[into - 1] > mean:
                        means[into], order[into], into = means[into - 1], order[into - 1], into - 1
                    means[into], order[into] = mean, level
                if held > _FREE_LEVELS:
                    luck = (
                        _LUCK
                        * (held - _FREE_LEVELS)
                        * impurity
                        * weight
                        / ((size - 1) * (classes - 1) * unit)
                    )

            # Gaps have the first bin. They are tried on the left, and then on the right.
            gappy = (order[0] == 0) & (by_set == 0)
            for first in range(1 + gappy):
                listed = at(order, first)
                if by_class is not None and classes > 2:
                    score = best_cut_of_classes(
                        cells, listed, held - first, table, totals, left, classes, weight, least
                    )
                else:
                    score = best_cut(cells, listed, held - first, whole, shift, least)
                gain, cut = number_of(score | 255) - luck, 255 - (score & 255)
                if gain > best:  # never when the score is -1, whose bits are NaN
                    best, chosen, low, high = gain, column, listed[cut], listed[cut + 1]
                    gaps_right, levels = first if gappy else -1, 0
                    for place in range(held if by_set else 0):
                        sides[order[place]] = place > cut
                        levels |= 1 << order[place]
            for place in range(held):
                cells[order[place]] = 0
        for cell in range(256, 512 if tried & 1 else 0):  # a column was tallied and never tried
            histograms[cell] = marks[cell] = 0
        while dealt:  # put the columns back as they were, so that no node's draw depends on another's
            dealt -= 1
            deck[dealt], deck[swaps[dealt]] = deck[swaps[dealt]], deck[dealt]
        work += (size + 20) * tried * classes
        if chosen < 0:
            continue

        across = half if start < half else -half
        if not levels:
            for cell in range(widths[chosen]):
                sides[cell] = cell > low
            sides[0] = gaps_right > 0
        count_left, tally_left = partition(rows, tallies, size, at(bins, chosen), width, sides, across)
        # Gaps and levels that no row here has will go the way of most rows.
        most_right = 2 * (tally_left & mask) < weight
        if levels:
            rules[node] = ~levels if most_right else 0
            for level in range(widths[chosen]):
                rules[node] |= sides[level] << level & levels
        else:
            below, above = ranges[512 * chosen + 2 * low + 1], ranges[512 * chosen + 2 * high]
            midway = below + (above - below) * _MIDWAY
            rules[node], middles[node] = bits_of(midway if midway < above else below), (below + above) / 2
        tests[node] = column_tests[chosen] + (most_right if gaps_right < 0 else HAD_GAPS + gaps_right)
        children[node], stack[waiting], stack[waiting + 1] = count, count + 1, count
        starts[count], sizes[count], keys[count] = start + across, count_left, _scrambled(keys[node] + 1)
        starts[count + 1], sizes[count + 1] = start + across + count_left, size - count_left
        keys[count + 1] = _scrambled(keys[node] + 2)
        count, waiting = count + 2, waiting + 2
    return waiting, count
