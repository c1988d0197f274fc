"""Sort float64 keys together with int32 labels, with few branches for the processor to guess wrong."""

from typing import Any

import numpy as np

from fhat.numerics.compiled import inner
from fhat.numerics.vectors import (
    TILE,
    as_integers,
    at,
    below,
    highest,
    least,
    load,
    lowest,
    most,
    spread,
    store,
    width,
)

_FEW = 256  # up to this many keys are ranked by comparing every pair
_BUCKETS = 2048


def room_to_sort(count: int) -> np.ndarray:
    return np.empty(2 * count + _BUCKETS)


@inner
def _extremes(keys: Any, count: int) -> tuple[float, float]:
    low = high = keys[0]
    if count < TILE:
        for index in range(count):
            low, high = min(low, keys[index]), max(high, keys[index])
        return low, high
    lows = highs = load(keys, count - TILE)
    for index in range(count // TILE):
        lows, highs = least(lows, load(keys, index * TILE)), most(highs, load(keys, index * TILE))
    return lowest(lows), highest(highs)


@inner
def sort(keys: Any, labels: Any, count: int, room: Any, coarse: int) -> None:
    """Put finite keys in increasing order, except within runs of up to `coarse` keys.

    Many keys are dealt into buckets of equal width, and then each bucket is sorted in the same way.
    """
    old_labels = as_integers(at(room, count))
    pending = at(old_labels, count)
    tally = at(pending, count + 2)
    pending[0], pending[1], waiting = 0, count, 2
    while waiting > 0:
        waiting -= 2
        start, size = pending[waiting], pending[waiting + 1]
        key, label = at(keys, start), at(labels, start)
        low, high = _extremes(key, size)
        if low == high:
            continue
        lift = 1e200 if high - low < 1e-200 else 1.0  # keeps the scale finite
        buckets = 1 << 22 if size <= _FEW else min(size // max(coarse // 4, 24) + 4, _BUCKETS)
        scale = (buckets - 0.5) / ((high - low) * lift)
        for index in range(size):
            room[index], old_labels[index] = key[index], label[index]

        if size <= _FEW:
            # A key's bucket and its position make a distinct integer, whose rank is a count.
            ranks = at(tally, 2 * _FEW)
            for index in range(size):
                tally[index] = np.int32((room[index] - low) * lift * scale) * _FEW + index
            for part in range((size + width() - 1) // width()):
                these, smaller = load(tally, part * width()), spread(0)
                for index in range(size):
                    smaller = smaller + below(spread(tally[index]), these)
                store(ranks, part * width(), smaller)
            for index in range(size):
                key[ranks[index]], label[ranks[index]] = room[index], old_labels[index]
            for index in range(1, size):  # keys that shared a bucket may still be out of order
                place = index
                while place > 0 and key[place] < key[place - 1]:
                    key[place], key[place - 1] = key[place - 1], key[place]
                    label[place], label[place - 1] = label[place - 1], label[place]
                    place -= 1
            continue

        for bucket in range(buckets):
            tally[bucket] = 0
        for index in range(size):
            tally[int((room[index] - low) * lift * scale)] += 1
        place = 0
        for bucket in range(buckets):
            held = tally[bucket]
            if held > coarse:
                pending[waiting], pending[waiting + 1] = start + place, held
                waiting += 2
            tally[bucket] = place
            place += held
        for index in range(size):
            bucket = int((room[index] - low) * lift * scale)
            place = tally[bucket]
            key[place], label[place], tally[bucket] = room[index], old_labels[index], place + 1
