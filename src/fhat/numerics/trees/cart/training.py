"""Training rows as the grower meets them: the same bytes, in the same order, however the table was arranged.

A text column with up to 63 levels keeps a byte for each, and a node may part any set of them from the rest.
With more levels than that, some set would always seem to fit. So such a column is replaced by what each level
says of the target, and a training row sees only what the rows of other folds say. Noise then stays noise.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fhat.numerics import threads
from fhat.numerics.compiled import kernel
from fhat.numerics.trees.binning import EDGES, binned, edges_of
from fhat.numerics.trees.level_means import level_means
from fhat.numerics.trees.ordering import keys_of

MOST_IN_SET = 63
"""A set of levels is one bit for each in a 64-bit word. Bit 0 is for a level that training never saw."""
GAPS_RIGHT, BY_SET, HAD_GAPS, INPUT = 1, 2, 4, 8
"""A node's test is its input's place times INPUT, plus these flags. HAD_GAPS says that its training rows had gaps."""

_FOLDS = 10
_GRADES = 4
"""With many classes, a level is known by the class that it favours, and by one of this many strengths."""


@dataclass(frozen=True, eq=False)
class Coding:
    """How a table's columns become the trees' inputs, and how the trees' outputs become predictions."""

    lookups: tuple[np.ndarray, ...]
    """For each text column, the number that stands for each code. The last is for a new level."""
    classes: np.ndarray
    """The class of each output. With just two, one output gives the first one's share. Empty for a number."""

    @property
    def outputs(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1

    def inputs(self, numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """(numeric and then text columns, rows), as one contiguous array."""
        texts = [own[np.maximum(line, -1)] for own, line in zip(self.lookups, codes, strict=True)]
        if not texts and not len(numbers):  # even a lone leaf looks at the first input
            return np.zeros((1, numbers.shape[1]))
        order: Literal["C", "F"] = "F" if numbers.flags.f_contiguous and not texts else "C"
        return np.require(np.vstack([numbers, *texts]) if texts else numbers, np.float64, [order, "W"])

    def answers(self, outputs: np.ndarray, classes: int) -> np.ndarray:
        """From (..., outputs) to (..., 1) numbers, or to (..., classes) probabilities."""
        if not classes:
            return outputs
        shares = np.zeros((*outputs.shape[:-1], classes))
        if len(self.classes) == 2:
            shares[..., self.classes[1]] = 1 - outputs[..., 0]
        shares[..., self.classes[: self.outputs]] = outputs
        return shares


@dataclass(frozen=True, eq=False)
class Training:
    """Rows and columns stand in an order that follows from what they hold."""

    coding: Coding
    order: np.ndarray
    """(rows,): where each row stood in the table."""
    texts: np.ndarray
    """(text columns, rows as in the table): the numbers that stand for the training rows' levels."""
    bins: np.ndarray
    """(rows, columns) uint8."""
    tests: np.ndarray
    """(columns,): each one's input, and whether it is split by sets."""
    widths: np.ndarray
    """(columns,): how many bins each has, the gaps' among them."""
    ranges: np.ndarray
    """(columns, 256, 2): the least and the greatest number in each bin."""
    target: np.ndarray
    """(rows,): numbers; 1 for the first of two classes and else 0; or the output of one of many classes."""
    steps: np.ndarray
    """(rows,): the target in whole steps. Their sums are exact, so equally good splits tie in any units."""
    step: float
    shift: int
    """A tally is one integer: its rows' weight, plus their steps shifted left by this many bits."""


def _in_steps(target: np.ndarray, shift: int) -> tuple[np.ndarray, float]:
    """A typical row lies 2^28 steps from the median, or fewer if a tally could otherwise overflow."""
    misses = target - np.partition(target, len(target) // 2)[len(target) // 2]
    if not len(sizes := np.sort(np.abs(misses[misses != 0]))):
        return np.zeros(len(target), np.int64), 1.0
    # No row is drawn 16 times. A power of two keeps targets that are round numbers exact.
    typical = sizes[len(sizes) // 2]
    room = np.floor(62.01 - shift - np.log2(16 * sizes.sum() / typical))
    step = typical / 2.0 ** min(28, room)
    return np.floor(misses / step + 0.4987654321).astype(np.int64), float(step)


def _level_classes(codes: np.ndarray, size: int, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `level_means`, for many classes: a byte for the class that a level most favours, and how strongly."""
    totals = np.bincount(labels)[:MOST_IN_SET]
    grades = min(_GRADES, MOST_IN_SET // len(totals))
    most, favoured = np.zeros((_FOLDS + 1, size + 1)), np.zeros((_FOLDS + 1, size + 1))
    cells = np.arange(len(codes)) % _FOLDS * (size + 1) + codes

    def outside_each_fold(own: np.ndarray) -> np.ndarray:
        counts = np.bincount(own, None, most.size).reshape(most.shape)  # the last fold is empty
        return counts.sum(axis=0) - counts

    counts = outside_each_fold(cells)
    for label, total in enumerate(totals):
        excess = (outside_each_fold(cells[labels == label]) - counts * (total / len(codes))) / (counts + 1)
        favoured = np.where(excess > most, 1 + label * grades + np.floor(excess * grades), favoured)
        most = np.maximum(most, excess)
    return favoured[-1], favoured.take(cells)


def _text(
    codes: np.ndarray, size: int, keys: np.ndarray, steps: np.ndarray, labels: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The column's lookup, its training rows' numbers, and whether it is split by sets."""
    if len(present := np.flatnonzero(keys)) <= MOST_IN_SET:
        lookup = np.zeros(size + 1)
        lookup[present[np.argsort(keys[present])]] = np.arange(1, len(present) + 1)
        return lookup, lookup[codes], True
    if labels is None:
        return *level_means(codes, size + 1, steps - np.rint(steps.mean()), _FOLDS), False
    return *_level_classes(codes, size, labels), True


def prepare(
    numbers: np.ndarray, codes: np.ndarray, sizes: tuple[int, ...], target: np.ndarray, by_class: bool
) -> Training:
    """`numbers` and `codes` are (columns, rows), and `sizes` is how many codes each text column can have."""
    size, shift = len(target), len(target).bit_length()
    steps, step = (np.zeros(size, np.int64), 1.0) if by_class else _in_steps(target, shift)
    number_bins = binned(numbers, edges_of(numbers))
    # The keys take the steps coarsely, or the rounding of other units would now and then change them all.
    keys = keys_of(number_bins, [*codes, *[target] * by_class], (steps + 2**11 + 321) >> 12, 0)
    order, classes = keys.shuffle(), np.empty(0, np.int64)
    if by_class:
        counts = np.bincount(target)
        classes = np.lexsort((keys.levels[-1], -counts))[: np.count_nonzero(counts)]
        output = np.zeros(len(counts), np.int64)
        output[classes] = np.arange(len(classes))
        target = output[target] if len(classes) > 2 else output[target] == 0
        steps = target.astype(np.int64) * (len(classes) <= 2)
    target, steps = target[order], steps[order]

    texts, text_bins, lookups = np.empty(codes.shape), np.empty(codes.shape, np.uint8), []
    tests = INPUT * np.arange(len(numbers) + len(codes))
    for place, line in enumerate(codes):
        labels = target if len(classes) > 2 else None
        fine = steps << 20 if by_class else steps
        lookup, texts[place, order], by_set = _text(
            line[order], sizes[place], keys.levels[place], fine, labels
        )
        own = texts[place : place + 1]
        text_bins[place] = own[0] if by_set else binned(own, edges_of(own))[0]
        tests[len(numbers) + place] += BY_SET * by_set
        lookups.append(lookup)

    bins = np.vstack([number_bins, text_bins])
    ranges = np.concatenate([_ranges(numbers, number_bins), _ranges(texts, text_bins)])
    columns = _column_order(np.append(keys.numbers, keys.texts[: len(codes)]), ranges)
    return Training(
        Coding(tuple(lookups), classes),
        order,
        texts,
        np.ascontiguousarray(bins[columns].T).take(order, axis=0),
        tests[columns],
        bins.max(axis=1)[columns].astype(np.int64) + 1,
        ranges[columns],
        target.astype(np.float64),
        steps,
        step,
        shift,
    )


def _column_order(keys: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """A column and its logarithm have one key, so the spacing of their values settles which comes first."""
    if len(np.unique(keys)) == len(keys):
        return np.argsort(keys)
    lows = np.where(ranges[:, :, 0] < np.inf, ranges[:, :, 0], np.nan)
    above = np.nan_to_num(lows - np.fmin.reduce(lows, axis=1, keepdims=True))
    return np.lexsort((np.round(above.sum(axis=1) / np.maximum(above.max(axis=1), 1e-300), 5), keys))


def _ranges(numbers: np.ndarray, bins: np.ndarray) -> np.ndarray:
    ranges = np.empty((len(numbers), EDGES, 2))
    ranges[:, :, 0], ranges[:, :, 1] = np.inf, -np.inf

    def of(span: slice) -> None:
        _widen(np.require(numbers[span], np.float64, ["C", "W"]), bins[span], ranges[span])

    threads.run(of, threads.spans(len(numbers), 2**19 // numbers.shape[1]))
    return ranges


@kernel
def _widen(numbers: np.ndarray, bins: np.ndarray, ranges: np.ndarray) -> None:
    for column in range(len(numbers)):
        for row in range(numbers.shape[1]):
            value, own = numbers[column, row], bins[column, row]
            low, high = ranges[column, own, 0], ranges[column, own, 1]
            ranges[column, own, 0] = value if value < low else low
            ranges[column, own, 1] = value if value > high else high
