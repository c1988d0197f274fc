"""The terms of a spline model, and the few columns that each term's heights are a weighted sum of.

A term has a height at each knot or level, and one more for a gap or a new level. A curve is a line plus cosines
of rising frequency, whose variances fall with the frequency as a smoothing spline's do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import accumulate, groupby
from math import cos, pi, prod, sqrt

import numpy as np

from fhat.design.knots import Knots
from fhat.design.rows import Rows
from fhat.numerics.compiled import kernel
from fhat.numerics.hats import Hats
from fhat.numerics.polylines import Polylines

LINE, BEND, WIGGLE, LEVELS, GAP, PAIR = 0.3, 0.08, 0.004, 0.1, 0.05, 0.03
"""Each term has one or more groups of coefficients, each with a penalty of its own. These are the variances,
in units of the noise, that the search for those penalties starts from."""
PAIR_COLUMNS = 24
"""About how many products make up a pair's surface."""
PANEL = 80
"""Neighbouring blocks with about this many slots in all are multiplied as one, since each call has its own cost."""


@dataclass(frozen=True, eq=False)
class Axis:
    column: int
    """Among the numeric columns and then the text columns."""
    knots: np.ndarray
    """For text, the codes of its levels."""


@dataclass(frozen=True, eq=False)
class Term:
    axes: tuple[Axis, ...]
    """Empty for the intercept, one for an input's own effect, and two for a pair."""

    @property
    def inputs(self) -> tuple[int, ...]:
        return tuple(axis.column for axis in self.axes)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.knots) + 1 for axis in self.axes)

    @cached_property
    def size(self) -> int:
        return prod(self.shape)


def slot_starts(terms: Sequence[Term]) -> np.ndarray:
    return np.array([0, *accumulate(term.size for term in terms)])


class Locator:
    """Each row's place among the knots of these axes. A gap or a new level is one past the last."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes, self.lines = axes, Polylines.of([own.column for own in axes], [own.knots for own in axes])

    def __call__(self, rows: Rows) -> np.ndarray:
        """(axes + 1, rows). The last line is zeros, for the intercept."""
        places = self.lines(rows.numbers, np.empty((len(self.axes) + 1, len(rows))))
        places[-1] = 0.0
        for line, axis in enumerate(self.axes) if len(rows.codes) else ():
            if axis.column >= len(rows.numbers):
                codes, count = rows.line(axis.column), len(axis.knots)
                places[line] = np.where((codes < 0) | (codes > count), count, codes)
        return places


def hat_maker(terms: Sequence[Term]) -> Callable[[Rows], Hats]:
    lines: dict[Axis, int] = {}
    starts, entries = slot_starts(terms).tolist(), []
    for term, start in zip(terms, starts, strict=False):
        own = [lines.setdefault(axis, len(lines)) for axis in term.axes] or [-1]
        entries.append((start, own[0], own[-1], term.shape[1] if len(own) == 2 else 0))
    table = np.array(entries, np.int64)
    table[:, 1:3] %= len(lines) + 1
    return partial(_hats, Locator([*lines]), table, starts[-1])


def _hats(locate: Locator, table: np.ndarray, width: int, rows: Rows) -> Hats:
    return Hats.of(locate(rows), table, width)


def hats_of(terms: Sequence[Term], rows: Rows) -> Hats:
    return hat_maker(terms)(rows)


@dataclass(frozen=True, eq=False)
class Block:
    """A term while it is being fitted."""

    term: Term
    mass: np.ndarray
    """(slots,): the share of the training rows at each."""
    columns: np.ndarray
    """(slots, coefficients). Each averages 0 over the training rows, and is 0 where there were none."""
    shapes: np.ndarray
    """(groups, coefficients): the coefficients' variances when a group adds a variance of 1 to the term."""
    start: np.ndarray
    """(groups,): a first guess at the variance that each adds."""

    @staticmethod
    def of(
        term: Term, mass: np.ndarray, columns: np.ndarray, shapes: np.ndarray, start: np.ndarray
    ) -> "Block":
        variances = shapes @ (mass @ columns**2)
        return Block(term, mass, columns, shapes / np.maximum(variances, 1e-12)[:, None], start)


INTERCEPT = Block(Term(()), np.ones(1), np.ones((1, 1)), np.ones((1, 1)), np.array([1e12]))


def _waves(knots: Knots, mass: np.ndarray, count: int) -> np.ndarray:
    """(knots + 1, count + 2): the number, its evened scale, and cosines of that. They are 0 at a gap."""
    columns = np.zeros((len(mass), count + 2))
    _fill_waves(knots.values, knots.evened, mass, columns)
    return columns


@kernel
def _fill_waves(values: np.ndarray, evened: np.ndarray, mass: np.ndarray, columns: np.ndarray) -> None:
    knots, total = len(values), 0.0
    for knot in range(knots):
        line, place = columns[knot], evened[knot]
        line[0], line[1] = (values[knot] - values[0]) / (values[knots - 1] - values[0]), place
        first = cos(pi * place)
        before, wave = 1.0, first
        for column in range(2, len(line)):
            # Cosines are all level at both ends. A parabola like the second one frees the slopes there.
            line[column] = 9.5 * (place - 0.5) * (place - 0.5) if column == 3 else wave
            before, wave = wave, 2 * first * wave - before
        total += mass[knot]
    total = total if total > 1e-12 else 1e-12
    for column in range(columns.shape[1]):
        mean = squares = 0.0
        for knot in range(knots):
            mean += mass[knot] * columns[knot, column]
        for knot in range(knots):
            columns[knot, column] = centred = columns[knot, column] - mean / total
            squares += mass[knot] * centred * centred
        for knot in range(knots if column < 2 else 0):
            columns[knot, column] /= sqrt(2 * squares / total + 1e-12)


@lru_cache(256)
def _groups(count: int, width: int, gappy: bool, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A curve's shapes, before they are scaled, and its starting sizes."""
    line, bend, wiggle, gap = np.zeros((4, width))
    line[0] = gap[-1] = 1.0
    groups, frequencies = [(line, LINE)], np.arange(1.0, count + 1)
    if count > 1:
        bend[1], bend[2 : count + 2] = 1.0, (np.maximum(frequencies, 2) / 2) ** -4.3
        groups.append((bend, BEND))
    if count > 3:
        wiggle[2 : count + 2] = 1 / frequencies
        groups.append((wiggle, min(WIGGLE, 1 / rows)))
    shapes, start = zip(*groups, *[(gap, GAP)] * gappy, strict=True)
    return np.array(shapes), np.array(start)


def curve(term: Term, knots: Knots, mass: np.ndarray, most: int, gappy: bool, rows: int) -> Block:
    """A line, a smooth bend, finer wiggles and the effect of a gap, each as far as the column has room for it."""
    count = min(most, len(knots.values) - 1)
    columns = _waves(knots, mass, count)[:, : count + 2 if count > 1 else 1]
    if gappy:
        columns = np.column_stack([columns, (np.arange(len(mass)) == len(mass) - 1) - mass[-1]])
    return Block.of(term, mass, columns, *_groups(count, columns.shape[1], bool(gappy), rows))


def _contrasts(mass: np.ndarray) -> np.ndarray:
    """(levels + 1, columns): a centred 0/1 column for each level that occurs, or just one if two do."""
    seen = np.flatnonzero(mass)
    columns = np.zeros((len(mass), len(seen)))
    columns[seen] = np.eye(len(seen)) - mass[seen]
    return columns[:, :1] * 2**0.5 if len(seen) == 2 else columns


def levels(term: Term, mass: np.ndarray) -> Block:
    columns = _contrasts(mass)
    start = np.array([LINE if columns.shape[1] == 1 else LEVELS])
    return Block.of(term, mass, columns, np.ones((1, columns.shape[1])), start)


def side(knots: Knots | None, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns that one input brings to a pair, and the frequency of each. `knots` is None for text."""
    if knots is None:
        columns = _contrasts(mass)
        return columns, np.ones(columns.shape[1])
    count = len(knots.values) - 1
    columns = _waves(knots, mass, count)[:, [0, 1, *range(3, count + 2)] if count > 1 else [0]]
    return columns, np.maximum(np.arange(columns.shape[1]), 1.0)


def surface(term: Term, mass: np.ndarray, knots: Sequence[Knots | None]) -> Block:
    """The smoothest products of two inputs' columns. It is 0 where either has a gap or a new level."""
    grid = mass.reshape(term.shape)
    (first, across), (second, along) = side(knots[0], grid.sum(axis=1)), side(knots[1], grid.sum(axis=0))
    frequencies = np.outer(across, along).ravel()
    kept = frequencies <= np.sort(frequencies)[:PAIR_COLUMNS][-1]
    columns = (first[:, None, :, None] * second[None, :, None, :]).reshape(len(mass), -1)[:, kept]
    known = np.outer(first.any(axis=1), second.any(axis=1))
    columns[known.ravel()] -= mass @ columns / max(grid[known].sum(), 1e-12)
    return Block.of(term, mass, columns, frequencies[None, kept] ** -2.0, np.array([PAIR]))


@dataclass(frozen=True, eq=False)
class Basis:
    """All of the blocks side by side. The intercept is first."""

    blocks: tuple[Block, ...]

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(block.term for block in self.blocks)

    @cached_property
    def parts(self) -> list[tuple[np.ndarray, slice, slice]]:
        """Each block's columns, its slots and its coefficients."""
        parts, slot, place = [], 0, 0
        for block in self.blocks:
            slots, count = block.columns.shape
            parts.append((block.columns, slice(slot, slot + slots), slice(place, place + count)))
            slot, place = slot + slots, place + count
        return parts

    @cached_property
    def panels(self) -> list[tuple[np.ndarray, slice, slice]]:
        """As `parts`, with small neighbours joined into one block-diagonal matrix."""
        panels = []
        for _, group in groupby(self.parts, lambda part: (part[1].stop - 1) // PANEL):
            parts = list(group)
            top, left, bottom, right = (
                parts[0][1].start,
                parts[0][2].start,
                parts[-1][1].stop,
                parts[-1][2].stop,
            )
            joined = np.zeros((bottom - top, right - left))
            for columns, slots, own in parts:
                joined[slots.start - top : slots.stop - top, own.start - left : own.stop - left] = columns
            panels.append((joined, slice(top, bottom), slice(left, right)))
        return panels

    @cached_property
    def blocks_of(self) -> np.ndarray:
        """The block of each coefficient."""
        return np.repeat(np.arange(len(self.blocks)), [block.columns.shape[1] for block in self.blocks])

    @property
    def width(self) -> int:
        return self.parts[-1][2].stop

    @cached_property
    def owners(self) -> np.ndarray:
        """The block of each group."""
        return np.repeat(np.arange(len(self.blocks)), [len(block.start) for block in self.blocks])

    @cached_property
    def shapes(self) -> np.ndarray:
        shapes, group = np.zeros((len(self.owners), self.width)), 0
        for block, (_, _, own) in zip(self.blocks, self.parts, strict=True):
            shapes[group : group + len(block.start), own] = block.shapes
            group += len(block.start)
        return shapes

    def by_block(self, kept: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each block's sum of `values`, which belong to the coefficients `kept`."""
        return np.bincount(self.blocks_of[kept], values, len(self.blocks))

    def heights(self, coefficients: np.ndarray) -> np.ndarray:
        """(..., coefficients) to (..., slots)."""
        return np.concatenate(
            [coefficients[..., own] @ columns.T for columns, _, own in self.panels], axis=-1
        )

    def sums(self, by_slot: np.ndarray) -> np.ndarray:
        """(lines, slots) to (lines, coefficients)."""
        return np.concatenate([by_slot[:, slots] @ columns for columns, slots, _ in self.panels], axis=1)

    def cross(self, half: np.ndarray) -> np.ndarray:
        """The coefficients' cross-products, from `Hats.half_cross`."""
        left, both = np.zeros((self.width, len(half))), np.zeros((self.width, self.width))
        for columns, slots, own in self.parts:
            left[own, : slots.stop] = columns.T @ half[slots, : slots.stop]
        for columns, slots, own in self.parts:
            both[own.start :, own] = left[own.start :, slots] @ columns
        return both + both.T
