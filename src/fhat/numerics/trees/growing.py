"""The kernel that grows boosted symmetric trees, one after another.

Each level of a tree tries a few columns, and takes the cut with the most gain after some noise is added.
That chance makes the trees differ, so their sum is smoother than greedy trees' would be.
"""

from typing import Any

import numpy as np

from fhat.numerics.compiled import inner, kernel
from fhat.numerics.hashing import mix
from fhat.numerics.trees.gradients import CURVATURE_UNIT, GRADIENT_UNIT, MASS, NOISE, SQUARED, pack
from fhat.numerics.trees.histograms import ABREAST, BLOCK, CANDIDATE, CELLS, STRIDE, add_gains, count
from fhat.numerics.trees.symmetric import MOST_DEPTH, descend
from fhat.numerics.vectors import at

LAG = 4
"""A tree never looks at the last few before it, so that this many can be grown side by side."""
DEEPER = 1.8
"""Each level's penalty is this many times the one above it."""
LONGEST_STEP = 1.5
"""On a log scale. Newton's step is far too long where the curvature is near 0."""
DRAWS = 4096

SETTINGS = np.dtype(
    [
        ("loss", np.int64),
        ("seed", np.uint64),
        ("tries", np.int64),  # columns tried for each level
        ("again", np.float64),  # the chance that a try is of a column that an earlier tree cut
        ("closer", np.float64),  # the chance that such a try looks only at the bins around that cut
        ("noise", np.float64),  # in multiples of a useless cut's gain in one leaf
        ("penalty", np.float64),  # on the step from a node to its child, in units of curvature
    ]
)

_mix = inner(mix)


@inner
def _draw(state: Any) -> float:
    """The next number from 0 up to 1. `state` points to one uint64."""
    state[0] = _mix(state[0])
    return np.int64(state[0] >> np.uint64(32)) / 2**32


@inner
def _propose(
    candidate: Any, settings: Any, state: Any, column: int, ranges: Any, columns: Any, cuts: Any, earlier: int
) -> None:
    """Take this column or that of one of the `earlier` cuts, and lay its bins over the cells.

    Columns that won before get more tries, so a few that matter are not lost among many that do not.
    """
    low, high = 0, 255
    if earlier > 0 and _draw(state) < settings.again:
        place = int(_draw(state) * earlier)
        column = int(columns[place])
        if _draw(state) < settings.closer:
            low, high = cuts[place] - CELLS // 2 + 1, cuts[place] + CELLS // 2
    low = low if low > ranges[2 * column] else ranges[2 * column]
    high = high if high < ranges[2 * column + 1] else ranges[2 * column + 1]
    low = low if low < high else high  # a level that found nothing to cut has its cut beyond every bin
    candidate.column, candidate.low, candidate.high = column, low, high
    candidate.scale = 256 if high - low < CELLS else 256 * (CELLS - 1) // (high - low)
    candidate.offset = int(_draw(state) * 256)


@inner
def _fill_leaves(sums: Any, width: int, penalty: float, values: Any) -> None:
    """A node's value is its parent's plus a shrunk Newton step, so a leaf with few rows stays near its parent.

    Both arrays are heaps: node n has children 2n and 2n + 1, and the leaves start at `width`.
    """
    for node in range(width - 1, 0, -1):
        sums[node] = sums[2 * node] + sums[2 * node + 1]
    values[0], first = 0.0, 1
    while first <= width:
        for node in range(first, 2 * first):
            gradient, curvature, parent = sums[node] >> 32, sums[node] & 0xFFFFFFFF, values[node >> 1]
            values[node] = parent + (gradient - curvature * parent) / (curvature + penalty)
        first, penalty = 2 * first, penalty * DEEPER


def workspace(scores: np.ndarray, usable: int) -> tuple[np.ndarray, ...]:
    """The arrays that `grow` works in. Made here, they do not add to its compile time."""
    outputs, rows = scores.shape
    return (
        np.empty((outputs, rows), np.int64),
        np.empty((outputs, 4)),
        np.empty((3, rows), np.float32),
        np.empty(rows, np.uint8),
        np.empty(usable, np.int64),
        np.empty(ABREAST, CANDIDATE),
        np.empty(ABREAST * BLOCK, np.uint16),
        np.zeros(ABREAST * STRIDE, np.int64),
        np.empty(CELLS, np.float32),
        np.empty(2 << MOST_DEPTH, np.int64),
        np.empty(2 << MOST_DEPTH),
        np.empty(1, np.uint64),
    )


@kernel
def grow(
    bins: np.ndarray,
    start: int,
    target: np.ndarray,
    scores: np.ndarray,
    usable: np.ndarray,
    ranges: np.ndarray,
    options: np.ndarray,
    normals: np.ndarray,
    first: int,
    rates: np.ndarray,
    columns: np.ndarray,
    cuts: np.ndarray,
    leaves: np.ndarray,
    work: tuple[np.ndarray, ...],
) -> None:
    """Fill in a tree for each of `rates` from tree `first` on, and add them into `scores`.

    `bins` is (columns, rows), and `target` and the (outputs, rows) `scores` are for its rows from `start` on.
    `usable` lists the columns to draw from, and `ranges` is (columns, 2) of their lowest and highest bins.
    `options` holds one record of SETTINGS, and `normals` holds DRAWS + CELLS standard normal numbers.
    `columns`, `cuts` and `leaves` are those of `Trees`.
    """
    settings, rows, depth, (_, outputs, width) = options[0], len(target), columns.shape[1], leaves.shape
    packed, units, spare, leaf, pool, candidates, cells, histograms, gains, sums, values, key = work
    state = at(key, 0)
    for tree in range(first, first + len(rates)):
        pack(settings.loss, at(target, 0), scores, packed, units, spare)
        state[0] = _mix(settings.seed) + np.uint64(tree)
        for row in range(rows):
            leaf[row] = 0
        for place in range(len(usable)):
            pool[place] = usable[place]

        for level in range(depth):
            # A level serves one class, and a class that is further from right is likelier to be drawn.
            output, mass = 0, _draw(state) * units[outputs - 1, MASS]
            while units[output, MASS] < mass:
                output += 1
            penalty = np.float32(settings.penalty * units[output, CURVATURE_UNIT] / 2)
            best, best_column, best_cut, drawn = -np.inf, 0, 255, 0
            for _ in range(0, settings.tries, ABREAST):
                for place in range(len(candidates)):
                    other = drawn + int(_draw(state) * (len(pool) - drawn))
                    pool[drawn], pool[other] = pool[other], pool[drawn]
                    earlier = (tree - LAG) * depth if tree > 2 * LAG else 0
                    _propose(
                        candidates[place],
                        settings,
                        state,
                        pool[drawn],
                        at(ranges, 0),
                        at(columns, 0),
                        at(cuts, 0),
                        earlier,
                    )
                    drawn = (drawn + 1) % len(pool)
                count(
                    at(bins, start),
                    bins.shape[1],
                    rows,
                    candidates,
                    at(leaf, 0),
                    at(packed, output * rows),
                    at(cells, 0),
                    at(histograms, 0),
                )
                for place in range(len(candidates)):
                    own, noise = candidates[place], at(normals, int(_draw(state) * DRAWS))
                    for cell in range(len(gains)):
                        gains[cell] = settings.noise * units[output, NOISE] * noise[cell]
                    for node in range(1 << level):
                        add_gains(at(histograms, place * STRIDE + node * CELLS), penalty, at(gains, 0))
                    for cell in range(((own.high - own.low) * own.scale + own.offset) >> 8):
                        if gains[cell] > best:
                            best, best_column = gains[cell], own.column
                            best_cut = own.low + ((cell + 1) * 256 - own.offset - 1) // own.scale
            columns[tree, level], cuts[tree, level] = best_column, best_cut
            descend(at(leaf, 0), at(bins, best_column * bins.shape[1] + start), np.uint8(best_cut), rows)

        for output in range(outputs):
            totals, line, score = at(sums, width), at(packed, output * rows), at(scores, output * rows)
            for node in range(width):
                totals[node] = 0
            for row in range(rows):
                totals[leaf[row]] += line[row]
            _fill_leaves(at(sums, 0), width, settings.penalty * units[output, CURVATURE_UNIT], at(values, 0))
            factor = rates[tree - first] * units[output, CURVATURE_UNIT] / units[output, GRADIENT_UNIT]
            steps = at(leaves, (tree * outputs + output) * width)
            for node in range(width):
                step = values[width + node] * factor
                if settings.loss != SQUARED and abs(step) > LONGEST_STEP:
                    step *= LONGEST_STEP / abs(step)
                steps[node] = step
            for row in range(rows):
                score[row] += steps[leaf[row]]
