"""The gain of cutting every leaf of a tree at the same place in a column, for four columns at once.

A histogram has 16 cells for each leaf. A column with more bins than that is laid over the cells at a random
offset, so each search is coarse and quick, yet over many trees every edge has its turn.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from fhat.numerics.compiled import inner
from fhat.numerics.vectors import at, intrinsic, shuffle

CELLS = 16
ABREAST = 4
"""Columns that are counted in one pass. Each row's gradient is then read once for all of them."""
STRIDE = 128 * CELLS + 40
"""Room for the deepest level's histogram, and a little more so that the four do not compete in the cache."""
BLOCK = 1024
"""Rows whose cells are worked out at a time."""

CANDIDATE = np.dtype([(name, np.int64) for name in ("column", "low", "high", "scale", "offset")])
"""A bin is held between low and high, and its cell is then ((bin - low) * scale + offset) // 256."""


@intrinsic
def _cell(typing: Any, held: Any, low: Any, high: Any, scale: Any, offset: Any, leaf: Any, first: Any) -> Any:
    """first + leaf * 16 + the bin's cell, in 16 bits. Numba would work in 64, on a quarter as many rows at once."""

    def emit(context: Any, code: Any, signature: Any, values: Any) -> Any:
        held, low, high, scale, offset, leaf, first = values
        held = code.select(code.icmp_unsigned(">", held, low), held, low)
        held = code.select(code.icmp_unsigned("<", held, high), held, high)
        cell = code.lshr(code.add(code.mul(code.sub(held, low), scale), offset), held.type(8))
        return code.add(code.add(cell, first), code.mul(leaf, leaf.type(CELLS)))

    return types.uint16(*[types.uint16] * 7), emit


@inner
def count(
    bins: Any, stride: int, rows: int, candidates: Any, leaf: Any, packed: Any, cells: Any, sums: Any
) -> None:
    """Add every row's `packed` gradient into each candidate's histogram in `sums`. `cells` is spare room."""
    for start in range(0, rows, BLOCK):
        size = BLOCK if start + BLOCK < rows else rows - start
        leaves, values = at(leaf, start), at(packed, start)
        for place in range(len(candidates)):
            own, found = candidates[place], at(cells, place * BLOCK)
            line, low, high, scale, offset = (
                at(bins, own.column * stride + start),
                own.low,
                own.high,
                own.scale,
                own.offset,
            )
            for row in range(size):
                found[row] = _cell(line[row], low, high, scale, offset, leaves[row], place * STRIDE)
        for row in range(size):
            value = values[row]
            for place in range(ABREAST):
                sums[cells[place * BLOCK + row]] += value


@intrinsic
def add_gains(typing: Any, cells: Any, penalty: Any, gains: Any) -> Any:
    """Add to 16 `gains` those of cutting one leaf after each of its 16 `cells`, and empty the cells.

    With sums g and h of gradient and curvature on the left, and G and H in all, the gain is
    (g - h G / H)^2 (1 / (h + penalty) + 1 / (H - h + penalty)).
    """
    halves, reals = ir.VectorType(cgutils.int32_t, 2 * CELLS), ir.VectorType(ir.FloatType(), CELLS)

    def emit(context: Any, code: Any, signature: Any, values: Any) -> None:
        source, out = (
            code.bitcast(values[0], halves.as_pointer()),
            code.bitcast(values[2], reals.as_pointer()),
        )
        both = code.load(source, align=8)
        code.store(halves(None), source, align=8)

        def left_and_all(half: int) -> tuple[Any, Any]:
            sums = shuffle(code, both, both, range(half, 2 * CELLS, 2))
            for step in (1, 2, 4, 8):
                sums = code.add(
                    sums, shuffle(code, sums.type(None), sums, range(CELLS - step, 2 * CELLS - step))
                )
            sums = code.sitofp(sums, reals)
            return sums, shuffle(code, sums, sums, [CELLS - 1] * CELLS)

        (h, all_h), (g, all_g) = left_and_all(0), left_and_all(1)
        first = code.insert_element(reals(None), values[1], cgutils.int32_t(0))
        penalties = shuffle(code, first, first, [0] * CELLS)
        excess = code.fsub(g, code.fmul(h, code.fdiv(all_g, code.fadd(all_h, reals([1.0] * CELLS)))))
        left, right = code.fadd(h, penalties), code.fadd(code.fsub(all_h, h), penalties)
        shares = code.fdiv(code.fadd(left, right), code.fmul(left, right))
        gain = code.fmul(code.fmul(excess, excess), shares)
        code.store(code.fadd(code.load(out, align=4), gain), out, align=4)

    return types.void(cells, types.float32, gains), emit
