"""Round points to a grid of 16-bit integers, on which a distance costs a fraction of a float64 one.

Points and queries are centred, pulled in to a ball (for Manhattan distance, a cube), divided by the grid's
step and rounded. Pulling in never lengthens a distance, rounding moves each end by a measured `error`, and
arithmetic on the grid is exact. So by the triangle inequality, whatever the data,

    distance / step >= grid distance - the query's error - the point's error.

The raw grid distance is 2 * score + base, or 1 more, where a pair's score is an int32:

    Euclidean    score = floor(|x|² / 2) - q·x                 base = |q|²
    Manhattan    score = floor(-Σx / 2) + Σ max(q, x)          base = -Σq
"""

from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

from fhat.numerics import threads
from fhat.numerics.compiled import inner, kernel
from fhat.numerics.neighbours.candidates import measure
from fhat.numerics.neighbours.layout import aligned
from fhat.numerics.vectors import (
    TILE,
    at,
    call,
    intrinsic,
    lane,
    least,
    load,
    most,
    register_bits,
    shuffle,
    spread,
    store,
    width,
)

_MULTIPLY_ADD = {
    128: "llvm.x86.sse2.pmadd.wd",
    256: "llvm.x86.avx2.pmadd.wd",
    512: "llvm.x86.avx512.pmaddw.d.512",
}
_X86 = llvm.get_process_triple().startswith("x86_64")


class Rounded(NamedTuple):
    pairs: np.ndarray  # (tiles, pairs of columns, TILE): two int16 in each int32
    sums: np.ndarray  # for each slot, |x|² or -Σx
    errors: np.ndarray  # for each slot, how far rounding moved it, in steps


class Grid(NamedTuple):
    centre: np.ndarray
    step: float
    radius: float  # in steps
    manhattan: bool

    def round(self, tiles: np.ndarray, negate: bool = False) -> Rounded:
        count, columns, _ = tiles.shape
        pairs = aligned((count, (columns + 1) // 2, TILE), np.int32)
        sums, errors = np.empty((2, count, TILE))

        def work(span: slice) -> None:
            _round(tiles[span], *self, -1.0 if negate else 1.0, pairs[span], sums[span], errors[span])

        threads.run(work, threads.spans(count, 2**16 // columns))
        return Rounded(pairs, sums.reshape(-1), errors.reshape(-1))


def grid_for(values: np.ndarray, rows: np.ndarray, manhattan: bool) -> Grid | None:
    """A grid that holds the bulk of values[rows] with room to spare, however far their outliers lie."""
    sample = values[rows[:: len(rows) // 128 + 1]]
    centre = np.sort(sample, axis=0)[len(sample) // 2]
    lengths = np.sort(np.linalg.norm(sample - centre, np.inf if manhattan else 2, axis=1))
    bulk, columns = lengths[3 * len(sample) // 4], len(centre)
    # A wider grid takes in queries from further out, but is coarser, which matters more with many columns.
    extent = min(16 * bulk, max(3 * lengths[-1], 64 * bulk / columns**0.5))
    # These keep every coordinate within int16, and every score within int32.
    radius = min(32000.0, 2**29 / columns) if manhattan else 32700 - columns**0.5
    return Grid(centre, extent / radius, radius, manhattan) if extent > 1e-140 else None


@kernel
def _round(
    tiles: np.ndarray,
    centre: np.ndarray,
    step: float,
    radius: float,
    manhattan: bool,
    sign: float,
    pairs: np.ndarray,
    sums: np.ndarray,
    errors: np.ndarray,
) -> None:
    columns, middle = tiles.shape[1], at(centre, 0)
    zero, whole = spread(0.0), spread(1.5 * 2.0**52)  # adding this leaves no bits for a fraction
    for index in range(len(tiles)):
        tile, error = at(tiles, index * columns * TILE), at(errors, index * TILE)
        store(error, 0, zero if manhattan else measure(tile, middle, columns, manhattan))
        for place in range(TILE):
            error[place] = sign * min(1 / step, radius / np.sqrt(error[place]))
        scale = load(error, 0)
        total = moved = even = zero
        for column in range(columns + columns % 2):
            rounded = zero
            if column < columns:
                exact = (load(tile, column * TILE) - spread(middle[column])) * scale
                exact = most(least(exact, spread(radius)), spread(-radius))
                rounded = (exact + whole) - whole
                gap = exact - rounded
                moved = moved + (most(gap, zero - gap) if manhattan else gap * gap)
                total = total - rounded if manhattan else total + rounded * rounded
            if column % 2:
                pair = at(pairs, (index * pairs.shape[1] + column // 2) * TILE)
                for place in range(TILE):
                    pair[place] = (np.int32(lane(even, place)) & 0xFFFF) | (
                        np.int32(lane(rounded, place)) << 16
                    )
            even = rounded
        store(at(sums, index * TILE), 0, total)
        for place in range(TILE):  # the thousandth covers float64's own rounding many times over
            error[place] = (lane(moved, place) if manhattan else np.sqrt(lane(moved, place))) + 1e-3


def _multiply_add(builder: Any, a: Any, b: Any) -> Any:
    """From two vectors of int16, the int32 sums of neighbouring products."""
    count = a.type.count
    if _X86:
        half = ir.VectorType(ir.IntType(32), count // 4)
        name, parts = _MULTIPLY_ADD[register_bits()], (range(count // 2), range(count // 2, count))
        sums = [
            call(builder, name, half, shuffle(builder, a, a, part), shuffle(builder, b, b, part))
            for part in parts
        ]
        return shuffle(builder, sums[0], sums[1], range(count // 2))
    wide = ir.VectorType(ir.IntType(32), count)
    products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.add(*(shuffle(builder, products, products, range(start, count, 2)) for start in (0, 1)))


def _on_pairs(emit: Any) -> Any:
    """A function of two int32 vectors, which `emit` sees as vectors of int16."""

    @intrinsic
    def function(typing: Any, a: Any, b: Any) -> Any:
        def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            halves = ir.VectorType(ir.IntType(16), 2 * a.lanes)
            result = emit(builder, *(builder.bitcast(value, halves) for value in values))
            return builder.bitcast(result, values[0].type)

        return a(a, b), lowering

    return function


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed(">", a, b), a, b)


# What one pair of columns adds to the score.
products = _on_pairs(_multiply_add)
maxima = _on_pairs(lambda code, a, b: _multiply_add(code, _maximum(code, a, b), a.type([1] * a.type.count)))

_greater = _on_pairs(_maximum)
_minus = _on_pairs(lambda code, a, b: call(code, f"llvm.ssub.sat.v{a.type.count}i16", a.type, a, b))


@inner
def excess(low: Any, high: Any, values: Any) -> Any:
    """How far each int16 lies outside its range, up to the largest int16."""
    return _greater(_greater(_minus(low, values), _minus(values, high)), spread(0))


@inner
def score_points(
    queries: Any, grid: Any, offsets: Any, tiles: int, pairs: int, manhattan: bool, unit: int, scores: Any
) -> None:
    """Score a block of queries, one in each lane, against each point (unit 1) or each tile's best point.

    Nearly all of a search's time is spent here. The sums for four points stay in registers.
    """
    for half in range(2 * tiles):
        offset, x = at(offsets, 4 * half), at(grid, (half >> 1) * pairs * TILE + (half & 1) * 4)
        a, b, c, d = spread(offset[0]), spread(offset[1]), spread(offset[2]), spread(offset[3])
        if manhattan:
            for pair in range(pairs):
                q, y = load(queries, pair * width()), at(x, pair * TILE)
                a, b = a + maxima(q, spread(y[0])), b + maxima(q, spread(y[1]))
                c, d = c + maxima(q, spread(y[2])), d + maxima(q, spread(y[3]))
        else:
            for pair in range(pairs):
                q, y = load(queries, pair * width()), at(x, pair * TILE)
                a, b = a + products(q, spread(y[0])), b + products(q, spread(y[1]))
                c, d = c + products(q, spread(y[2])), d + products(q, spread(y[3]))
        if unit == 1:
            score = at(scores, 4 * half * width())
            store(score, 0, a)
            store(score, width(), b)
            store(score, 2 * width(), c)
            store(score, 3 * width(), d)
        else:
            best, score = least(least(a, b), least(c, d)), at(scores, (half >> 1) * width())
            store(score, 0, least(best, load(score, 0)) if half & 1 else best)
