"""The steps of splitting one node. They take pointers, which Numba neither checks nor counts.

A cut that leaves weight w of W on the left, and a sum s of S, takes (s W - S w)^2 / (W w (W - w)) off the sum
of squares. Summed over the classes' 0/1 indicators, that is the gain by Gini's index.

`cells` is a column's histogram of tallies, and `order` lists the `held` bins that the node has rows in.
A score is the bits of W times a gain, which sort as the gain does, less the cut's place in the lowest 8.
"""

from typing import Any

from llvmlite import ir
from numba import types

from fhat.numerics.compiled import inner
from fhat.numerics.vectors import intrinsic

_WORD = ir.IntType(64)


@intrinsic
def bits_of(typing: Any, number: Any) -> Any:
    return types.int64(types.float64), lambda _, code, signature, given: code.bitcast(given[0], _WORD)


@intrinsic
def number_of(typing: Any, bits: Any) -> Any:
    return types.float64(types.int64), lambda _, code, signature, given: code.bitcast(
        given[0], ir.DoubleType()
    )


@intrinsic
def list_marked(typing: Any, marks: Any, first: Any, order: Any, held: Any) -> Any:
    """Append to `order` the bins among 64 from `first` that are marked, and clear their marks.

    Returns its new length. It writes four at a time, and up to four too many, to spare a small node any branch.
    """
    block = ir.VectorType(ir.IntType(8), 64)

    def emit(context: Any, code: Any, signature: Any, given: Any) -> Any:
        marks, first, order, held = given
        address = code.bitcast(code.gep(marks, [first]), block.as_pointer())
        filled = code.bitcast(code.icmp_signed("!=", code.load(address, align=1), block(None)), _WORD)
        code.store(block(None), address, align=1)
        length, before = code.add(held, code.ctpop(filled)), code.block
        loop, after = code.append_basic_block(), code.append_basic_block()
        code.branch(loop)
        code.position_at_end(loop)
        word, place = left, end = code.phi(_WORD), code.phi(_WORD)
        for _ in range(4):
            code.store(code.add(first, code.cttz(left, ir.IntType(1)(0))), code.gep(order, [end]))
            left, end = code.and_(left, code.sub(left, _WORD(1))), code.add(end, _WORD(1))
        for variable, start, following in (word, filled, left), (place, held, end):
            variable.add_incoming(start, before)
            variable.add_incoming(following, loop)
        code.cbranch(code.icmp_signed("!=", left, _WORD(0)), loop, after)
        code.position_at_end(after)
        return length

    return types.int64(marks, types.int64, order, types.int64), emit


@inner
def tally_two(
    rows: Any, tallies: Any, size: int, one: Any, two: Any, width: int, cells: Any, marks: Any
) -> None:
    """Fill the histograms of two columns, 256 cells apart, and mark the bins that have rows."""
    if size < 192:
        for place in range(size):
            line, tally = rows[place] * width, tallies[place]
            first, second = one[line], 256 + two[line]
            cells[first] += tally
            cells[second] += tally
            marks[first] = marks[second] = 1
        return
    for place in range(size):
        line, tally = rows[place] * width, tallies[place]
        cells[one[line]] += tally
        cells[256 + two[line]] += tally
    for cell in range(512):
        marks[cell] = cells[cell] != 0


@inner
def best_cut(cells: Any, order: Any, held: int, whole: int, shift: int, least: int) -> int:
    """The best score of sending order[: cut + 1] left, with `least` weight on each side. -1 if there is none."""
    mask = (1 << shift) - 1
    weight, total = float(whole & mask), float(whole >> shift)
    left, best, enough = 0, -1, least * (weight - least)
    for cut in range(held - 1):
        left += cells[order[cut]]
        share = float(left & mask)
        gap, sides = float(left >> shift) * weight - total * share, share * (weight - share)
        score = (bits_of(gap * gap / sides) | 255) - cut | -(sides < enough)
        best = score if score > best else best
    return best


@inner
def best_cut_of_classes(
    cells: Any,
    order: Any,
    held: int,
    table: Any,
    totals: Any,
    left: Any,
    classes: int,
    weight: int,
    least: int,
) -> int:
    """As `best_cut`. table[bin * classes + class] is a weight, and `left` is room to add those up."""
    for label in range(classes):
        left[label] = 0.0
    share, best, enough = 0.0, -1, least * (weight - least)
    for cut in range(held - 1):
        share += cells[order[cut]]
        start, squares = order[cut] * classes, 0.0
        for label in range(classes):
            left[label] = own = left[label] + table[start + label]
            gap = own * weight - totals[label] * share
            squares += gap * gap
        sides = share * (weight - share)
        score = (bits_of(squares / sides) | 255) - cut | -(sides < enough)
        best = score if score > best else best
    return best


@inner
def leanings(
    cells: Any, order: Any, held: int, table: Any, totals: Any, means: Any, classes: int, weight: int
) -> None:
    """Put into `means` each level's class shares along the direction in which the levels differ most.

    That direction is their first principal component, found by a few steps of power iteration.
    """
    for place in range(held):
        means[place] = 1.0 / (1 + place)
    for _ in range(4):
        for label in range(classes):
            along, share = 0.0, totals[label] / weight
            for place in range(held):
                along += means[place] * (table[order[place] * classes + label] - share * cells[order[place]])
            for place in range(held):
                means[64 + place] += along * table[order[place] * classes + label]
        for place in range(held):
            means[place], means[64 + place] = means[64 + place] / cells[order[place]], 0.0


@inner
def measure(rows: Any, tallies: Any, size: int, target: Any, mask: int) -> tuple[int, float, float]:
    """A node's whole tally, its mean target, and its sum of squares."""
    whole, origin, total, squares = 0, target[rows[0]], 0.0, 0.0
    for place in range(size):
        miss = target[rows[place]] - origin
        weighted = (tallies[place] & mask) * miss
        whole, total, squares = whole + tallies[place], total + weighted, squares + weighted * miss
    mean = total / (whole & mask)
    return whole, origin + mean, squares - total * mean


@inner
def measure_classes(
    rows: Any,
    tallies: Any,
    size: int,
    target: Any,
    shift: int,
    outputs: int,
    shares: Any,
    slots: Any,
    totals: Any,
) -> tuple[int, int, float]:
    """A node's whole tally, how many classes it holds, and its sum of squares. It fills in their `shares`.

    Those classes are numbered afresh in `slots`, and `totals` gets their weights. If there are just two, the
    tallies then count the second, whose 0/1 indicator says all.
    """
    mask, whole, classes, impurity = (1 << shift) - 1, 0, 0, 0.0
    for label in range(outputs):
        shares[label] = 0.0
    for place in range(size):
        shares[int(target[rows[place]])] += tallies[place] & mask
        whole += tallies[place] & mask
    for label in range(outputs):
        slots[label], totals[classes] = classes, shares[label]
        shares[label] /= whole
        impurity += totals[classes] * (1 - shares[label])
        classes += shares[label] > 0
    if classes == 2:
        whole += int(totals[1]) << shift
        for place in range(size):
            tallies[place] = (tallies[place] & mask) * ((slots[int(target[rows[place]])] << shift) + 1)
    return whole, classes, impurity


@inner
def partition(
    rows: Any, tallies: Any, size: int, bins: Any, width: int, sides: Any, across: int
) -> tuple[int, int]:
    """Move a node's rows `across` places, those whose bin has 0 in `sides` first. Gives their count and tally."""
    front, back, left = across, across + size - 1, 0
    for place in range(size):
        row, tally = rows[place], tallies[place]
        right = sides[bins[row * width]]
        rows[front] = rows[back] = row
        tallies[front] = tallies[back] = tally
        front, back, left = front + 1 - right, back - right, left + (tally & (right - 1))
    return front - across, left
