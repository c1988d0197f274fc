"""Search by walking the k-d tree, which wins wherever its boxes rule out most of the points."""

from typing import Any

import numpy as np

from fhat.numerics.compiled import inner, kernel
from fhat.numerics.neighbours.candidates import Search, measure, report, settle, with_ties
from fhat.numerics.neighbours.layout import LEAF
from fhat.numerics.vectors import (
    TILE,
    as_integers,
    at,
    first_lane,
    first_lanes,
    lane,
    load,
    lowest,
    most,
    spread,
    store,
)

STACK = 128  # enough for the waiting siblings at every level above 2^31 points


@inner
def _measure_boxes(node: Any, query: Any, columns: int, manhattan: bool) -> Any:
    """Raw distances to a node's boxes. Rounding is monotone, so none exceeds that of a point inside."""
    total = zero = spread(0.0)
    for column in range(columns):
        value = spread(query[column])
        low, high = load(node, column * 2 * TILE), load(node, column * 2 * TILE + TILE)
        gap = most(most(low - value, value - high), zero)
        total = total + (gap if manhattan else gap * gap)
    return total


@kernel
def walk(
    search: Search, nodes: np.ndarray, levels: np.ndarray, stack: np.ndarray, allowance: int
) -> tuple[int, int]:
    """Write Candidates until the queries, the space or the allowance of visits to nodes and leaves run out.

    Returns the queries answered and the visits made. Queries come in k-d order, so the last few give a good
    guess at the next one's k-th distance. A guess that proves too short is dropped and the walk repeated.
    """
    starts, distances, slots, room, tiles, counts, queries, k, noise, manhattan = search
    points, columns = len(counts), tiles.shape[1]
    level_start, start, top = at(levels, 0), at(starts, 0), len(levels) - 1
    gaps, measured = at(stack, 0), at(stack, STACK)
    # 16 * a node's place in its level + the level, which is 0 for a leaf.
    waiting = as_integers(at(stack, STACK + TILE))
    margin = (1 + 2.5 / np.sqrt(k)) ** ((1 if manhattan else 2) / min(columns, 6))
    usual = reach = np.inf
    done = used = visits = start[0] = 0
    while done < len(queries) and used + points + TILE <= len(distances):
        query, near, slot = at(queries, done * columns), at(distances, used), at(slots, used)
        bound = with_ties(reach, noise, manhattan)
        held, settled, kth = 0, 0, np.inf
        limit = k if reach == np.inf else 3 * k + LEAF
        gaps[0], waiting[0], depth = 0.0, top, 1
        while depth > 0:
            if visits > allowance:
                return done, visits
            depth -= 1
            place, level = waiting[depth] >> 4, waiting[depth] & 15
            if gaps[depth] > bound:
                pass
            elif level > 0:
                visits += 1
                node = at(nodes, (level_start[level - 1] + place) * columns * 2 * TILE)
                boxes = _measure_boxes(node, query, columns, manhattan)
                children = (
                    level_start[level - 1] - level_start[level - 2]
                    if level > 1
                    else len(tiles) * TILE // LEAF
                )
                hits = (boxes <= spread(bound)) & first_lanes(children - place * TILE)
                if hits:
                    store(measured, 0, boxes)
                    nearest = first_lane(boxes <= spread(lowest(boxes)))
                    hits ^= 1 << nearest
                    while hits:
                        child = first_lane(hits)
                        gaps[depth], waiting[depth] = measured[child], (place * TILE + child) * 16 + level - 1
                        hits &= hits - 1
                        depth += 1
                    gaps[depth], waiting[depth] = measured[nearest], (place * TILE + nearest) * 16 + level - 1
                    depth += 1
            else:
                visits += 1
                for part in range(LEAF // TILE):
                    first = place * LEAF + part * TILE
                    found = measure(at(tiles, first * columns), query, columns, manhattan)
                    hits = (found <= spread(bound)) & first_lanes(points - first)
                    if hits:
                        for index in range(TILE):
                            near[held], slot[held] = lane(found, index), first + index
                            held += (hits >> index) & 1
            if held >= limit or (depth == 0 and held > settled):
                held, kth = settle(near, slot, held, at(counts, 0), k, noise, manhattan, at(room, 0))
                bound = min(bound, with_ties(kth, noise, manhattan))
                settled, limit = held, 2 * held + LEAF
        if kth > reach:
            reach = np.inf
            continue
        report(near, held, manhattan)
        usual = min(0.7 * usual + 0.3 * kth, 2 * kth)
        reach = usual * margin
        used += held
        done += 1
        start[done] = used
    return done, visits
