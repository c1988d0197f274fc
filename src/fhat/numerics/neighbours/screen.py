"""Search by scoring every point on the integer grid, which wins where the tree's boxes rule little out.

One pass with no branches scores each unit for each query. A unit is a tile, scored by its best point, or
else a single point, where measuring whole tiles would cost more than the extra scores. The k best units
suggest how far the k-th neighbour can be. Units that the grid's bound cannot put beyond that distance are
measured in float64, and the answer stands only if k rows are then found within it.

While it pays, a block of queries scores only the leaves nearest to it, and then those still in reach.
"""

from functools import cached_property
from typing import Any

import numpy as np

from fhat.numerics.compiled import inner, kernel
from fhat.numerics.neighbours.candidates import Search, measure, measure_rows, report, settle, with_ties
from fhat.numerics.neighbours.grid import Grid, score_points
from fhat.numerics.neighbours.layout import aligned, tiled
from fhat.numerics.neighbours.pruning import bound_leaves, leaf_boxes, score_leaves
from fhat.numerics.vectors import (
    TILE,
    at,
    below,
    block,
    first_lane,
    first_lanes,
    lane,
    least,
    load,
    prefetch,
    spread,
    store,
    width,
)

_RUN = 2**14  # int32 values of the points that stay in cache while each block of queries passes


class Screen:
    """The tiles of points[rows], rounded to a grid."""

    def __init__(self, points: np.ndarray, rows: np.ndarray, tiles: np.ndarray, grid: Grid) -> None:
        self._points, self._rows, self._grid = points, rows, grid
        self._pairs, sums, errors = grid.round(tiles)
        self._offsets = np.floor(sums / 2).astype(np.int32)
        self._error = float(errors.max())

    @cached_property
    def _boxes(self) -> np.ndarray:
        return leaf_boxes(self._pairs, not self._grid.manhattan)

    def prepare(self, queries: np.ndarray, k: int) -> tuple[Any, ...]:
        """The arguments that `sift` needs after its Search."""
        lanes, (tiles, pairs, _), grid = block(), self._pairs.shape, self._grid
        rounded = grid.round(
            tiled(queries, np.arange(len(queries), dtype=np.int32), lanes), not grid.manhattan
        )
        blocks = aligned((len(rounded.sums) // lanes, pairs, lanes // TILE, TILE), np.int32)
        blocks[:] = rounded.pairs.reshape(len(blocks), -1, pairs, TILE).swapaxes(1, 2)
        unit = 1 if 16 * k * (pairs + 1) > len(self._rows) else TILE
        units = -(-len(self._rows) // unit)
        together = min(len(blocks), 1 + self._pairs.nbytes // 2**22, 8, 1 + pairs * unit // 16)
        boxes = self._boxes if unit == TILE else np.empty((0, pairs, 2), np.int32)
        points = self._points, self._rows, self._pairs, self._offsets, boxes, grid.step, unit
        space = (
            aligned((together, tiles * TILE // unit, lanes), np.int32),
            aligned((min(4 * k + 16, units), lanes), np.int32),
            np.empty((lanes, 2 * k + units // 4 + 2), np.int32),
            aligned((len(boxes) + 1, lanes), np.int32),
            np.arange(tiles * TILE // unit, dtype=np.int32),
            np.empty(lanes),
            np.empty(TILE, np.int64),
        )
        return *points, blocks, rounded.sums, rounded.errors + self._error, *space


@inner
def _kth_lowest(scores: Any, count: int, k: int, groups: Any, grouped: int) -> Any:
    """For each lane, a score that at least k units do not exceed, and not many more.

    The units are dealt round into a few groups, and the k-th of the groups' lowest is found bit by bit.
    """
    for group in range(grouped):
        store(groups, group * width(), spread(2**31 - 1))
    for first in range(0, count, grouped):
        for group in range(min(grouped, count - first)):
            score = load(scores, (first + group) * width())
            store(groups, group * width(), least(score, load(groups, group * width())))
    found = spread(-(2**31))
    for bit in range(32):
        step = spread(1 << (31 - bit))
        trial, under = found + step, spread(0)
        for group in range(grouped):
            under = under + below(load(groups, group * width()), trial)
        found = found + step * below(under, spread(k))
    return found


@inner
def _widen(
    ceilings: Any,
    bases: Any,
    errors: Any,
    step: float,
    noise: float,
    manhattan: bool,
    reach: Any,
    limits: Any,
) -> None:
    """From each query's k-th score to its reach, and back to the most that a point in reach can have.

    That replaces the score in `ceilings`, and goes in `limits` as a raw grid distance.
    """
    for index in range(width()):
        raw, slack = 2.0 * ceilings[index] + 1 + bases[index], errors[index]
        reach[index] = (raw + slack) * step if manhattan else ((np.sqrt(raw) + slack) * step) ** 2
        bound = with_ties(reach[index], noise, manhattan)
        raw = bound / step + slack if manhattan else (np.sqrt(bound) / step + slack) ** 2
        ceilings[index] = min((raw - bases[index]) / 2 + 1, 2**31 - 1)
        limits[index] = min(raw + 1, 2**31 - 1)


@inner
def _list_units(scores: Any, names: Any, count: int, ceilings: Any, lists: Any, length: int) -> None:
    """For each lane, list the units whose score is within its ceiling. A list starts with its own length."""
    for index in range(width()):
        lists[index * length] = 0
    for unit in range(count):
        hits = load(scores, unit * width()) <= ceilings
        while hits:
            listed = at(lists, first_lane(hits) * length)
            listed[0] = size = min(listed[0] + 1, length - 1)
            listed[size] = names[unit]
            hits &= hits - 1


@kernel
def sift(
    search: Search,
    points: np.ndarray,
    rows: np.ndarray,
    grid: np.ndarray,
    offsets: np.ndarray,
    boxes: np.ndarray,
    step: float,
    unit: int,
    blocks: np.ndarray,
    bases: np.ndarray,
    errors: np.ndarray,
    scores: np.ndarray,
    groups: np.ndarray,
    lists: np.ndarray,
    leaf_bounds: np.ndarray,
    unit_names: np.ndarray,
    reaches: np.ndarray,
    places: np.ndarray,
) -> int:
    """Write Candidates until the queries or the space run out, and return how many queries were taken.

    A query gets none if the grid is too coarse for it, or if it lies too far outside.
    """
    starts, distances, slots, room, tiles, counts, queries, k, noise, manhattan = search
    total, columns, pairs, lanes = len(counts), tiles.shape[1], grid.shape[1], width()
    units, stride, length = (total + unit - 1) // unit, scores.shape[1] * lanes, lists.shape[1]
    run = _RUN // (pairs * TILE) + 1
    start, reach, row, place = at(starts, 0), at(reaches, 0), at(rows, 0), at(places, 0)
    ceilings, names = at(groups, 0), at(unit_names, 0)
    limits, bounds = at(leaf_bounds, 0), at(leaf_bounds, lanes)
    x, offset, leaves, grouped = at(grid, 0), at(offsets, 0), len(boxes), len(groups)
    done = used = start[0] = 0
    pruned = len(blocks) if unit == TILE else 0  # how many blocks are to be pruned
    share = 0.6  # a running mean of the share of tiles that they have scored
    for number in range(len(blocks)):
        q, base, error = at(blocks, number * pairs * lanes), at(bases, done), at(errors, done)
        member = max(number - pruned, 0) % len(scores)
        score, scored = at(scores, member * stride), units
        if number < pruned:
            bound_leaves(q, at(boxes, 0), leaves, pairs, manhattan, bounds)
            passed = within = _kth_lowest(bounds, leaves, k + 8, ceilings, grouped)
            scored = 0
            for _ in range(2):
                scored = score_leaves(
                    q, x, offset, leaves, pairs, manhattan, bounds, within, passed, score, names, scored
                )
                store(ceilings, 0, _kth_lowest(score, scored, k, ceilings, grouped))
                _widen(ceilings, base, error, step, noise, manhattan, reach, limits)
                within = load(limits, 0)
        else:
            for first in range(0, len(tiles) if member == 0 else 0, run):
                size = min(run, len(tiles) - first)
                run_x, run_offset = at(x, first * pairs * TILE), at(offset, first * TILE)
                for other in range(min(len(scores), len(blocks) - number)):
                    these = at(q, other * pairs * lanes)
                    theirs = at(score, other * stride + first * TILE // unit * lanes)
                    score_points(these, run_x, run_offset, size, pairs, manhattan, unit, theirs)
            store(ceilings, 0, _kth_lowest(score, scored, k, ceilings, grouped))
            _widen(ceilings, base, error, step, noise, manhattan, reach, limits)
        _list_units(score, names, scored, load(ceilings, 0), at(lists, 0), length)
        share = 0.7 * share + 0.3 * scored / units
        if number < pruned and share > 0.7:
            pruned = number + 1
            for tile in range(units):
                names[tile] = tile

        for index in range(min(lanes, len(queries) - done)):
            if used + total + TILE > len(distances):
                return done
            query, near, slot = at(queries, done * columns), at(distances, used), at(slots, used)
            listed, held = at(lists, index * length + 1), 0
            size = listed[-1] if listed[-1] < length - 1 else 0
            limit = spread(with_ties(reach[index], noise, manhattan))
            for entry in range(0, size, TILE // unit):
                if unit == 1:
                    for part in range(TILE):
                        place[part] = row[listed[min(entry + part, size - 1)]] * columns
                    found = measure_rows(at(points, 0), place, query, columns, manhattan)
                    hits = (found <= limit) & first_lanes(size - entry)
                else:
                    ahead = at(tiles, listed[min(entry + 3, size - 1)] * TILE * columns)
                    for column in range(columns):
                        prefetch(at(ahead, column * TILE))
                    found = measure(at(tiles, listed[entry] * TILE * columns), query, columns, manhattan)
                    hits = (found <= limit) & first_lanes(total - listed[entry] * TILE)
                while hits:
                    hit = first_lane(hits)
                    near[held] = lane(found, hit)
                    slot[held] = listed[entry + hit] if unit == 1 else listed[entry] * TILE + hit
                    hits &= hits - 1
                    held += 1
            held, kth = settle(near, slot, held, at(counts, 0), k, noise, manhattan, at(room, 0))
            if kth <= reach[index]:
                report(near, held, manhattan)
                used += held
            done += 1
            start[done] = used
    return done
