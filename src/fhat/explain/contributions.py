"""Shapley values: each input's part in how far a prediction lies from the training rows' average.

An input's part is what it adds when the row's values replace a training row's one at a time, averaged over the
orders and the training rows. A model's parts that offer exact values give them. The others are tried on stand-ins
for the training rows: in every order if that is cheap, and otherwise in a few orders that best match many random ones.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

import numpy as np

from fhat.design.background import Background, Orders, blurred, stand_ins
from fhat.design.draw import shuffled
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Held
from fhat.errors import InputError
from fhat.models.protocol.path import Path
from fhat.numerics import threads
from fhat.numerics.hashing import mix

AVERAGING = 2e8
"""The nanoseconds of predictions to spend on the training rows. A table that needs more gives a draw of them."""
GROUPED_CELLS, GROUPED_ROWS = 4e6, 4096
"""Limits on the rows that stand-ins are made from."""
EVERY_ORDER, SOME_ORDERS = 1e6, 2e5
"""The nanoseconds that one row may take."""
FEWEST_ORDERS, MOST_ORDERS = 32, 128
FEWEST_PROBES, MOST_PROBES = 16, 32
"""How many rows the orders are tried on, before some are chosen."""
PROBING = 2e8
"""The nanoseconds for those trials. If even the fewest take longer, they wait until contributions are asked for."""
MOST_CLASSES = 4
"""The orders are chosen to suit this many classes."""
AT_ONCE = 160
"""Stand-ins times inputs, in one batch of those trials."""
RIDGE = 0.02
"""Keeps the orders' weights from fitting those rows too closely."""
MOST_INPUTS = 500
"""The limit for sampled contributions, whose work grows with the square of the number of inputs."""

Parts = Sequence[tuple[float, Path]]


def _inputs(layout: Layout) -> int:
    return layout.numbers + len(layout.levels)


def _values(parts: Parts, rows: Rows, layout: Layout) -> np.ndarray:
    """(rows, 1 or classes): the parts' weighted sum."""
    total = np.zeros((len(rows), max(layout.classes, 1)))
    for span in threads.spans(len(rows), layout.chunk):
        for weight, path in parts:
            total[span] += weight * path.predict(rows[span]).values[:, 0]
    return total


def background_of(path: Path, rows: Rows, layout: Layout, seed: int, exact: bool = False) -> Background:
    """From the training rows. The stand-ins may have their `exact` values if the model holds the rows anyway."""
    sample, parts = Held([rows], layout), path.parts()
    if len(rows) > (most := max(int(AVERAGING / path.cost(layout)), 2000)):
        sample = Held([shuffled(sample, most, seed)[0]], layout)

    def mean(of_chunk: Callable[[Rows], np.ndarray]) -> np.ndarray:
        return sample.scan(lambda chunk: of_chunk(chunk) * (len(chunk) / sample.size))

    with threads.serial_blas():
        averages = tuple(mean(own.averages) for _, own in parts)
        rest = [part for part, own in zip(parts, averages, strict=True) if not own.size]
        base, sampled_base = (
            mean(lambda chunk, own=own: _values(own, chunk, layout).mean(axis=0))  # type: ignore[misc]
            for own in ([(1.0, path)], rest)
        )
        made, keys = rows[:0], np.zeros(_inputs(layout), np.uint64)
        if rest and 0 < _inputs(layout) <= MOST_INPUTS:
            count = int(np.clip(GROUPED_CELLS / max(layout.width, 1), 256, GROUPED_ROWS))
            some = shuffled(sample, count, seed)[0]
            made, keys = stand_ins(some if exact else blurred(some), layout, _values(rest, some, layout))
        background = Background(base, averages, sampled_base, made.numbers, made.codes, keys)
        explainer = Explainer(path, background, layout)
        if not len(made) or explainer.in_every_order or explainer.affordable_probes < FEWEST_PROBES:
            return background
        return replace(background, orders=explainer.chosen_orders())


@dataclass(frozen=True, eq=False)
class _Mixtures:
    """Rows that take some values from the row to explain, and the others from a stand-in."""

    own: np.ndarray
    """(inputs, mixtures): where the row's own value stays."""
    donors: np.ndarray
    weights: np.ndarray
    """(inputs, mixtures): the Shapley values are these times the mixtures' predictions."""


def _every_order(inputs: int, donors: int) -> _Mixtures:
    own = (np.arange(2**inputs) >> np.arange(inputs)[:, None] & 1).astype(bool)
    chances = np.array([1 / (inputs * comb(inputs - 1, before)) for before in range(inputs)])
    weights = np.where(own, 1, -1) * chances[own.sum(axis=0) - own] / donors
    return _Mixtures(np.tile(own, donors), np.repeat(np.arange(donors), 2**inputs), np.tile(weights, donors))


def _some_orders(keys: np.ndarray, donors: np.ndarray, shares: np.ndarray) -> _Mixtures:
    """Each of these stand-ins has a random order and its reverse, which is exact for inputs that act in pairs.

    Each line of `shares` weighs the stand-ins, and gives one set of values.
    """
    inputs = len(keys)
    turns = np.argsort(np.argsort(mix(keys + mix(donors.astype(np.uint64))[:, None])))
    turns = np.concatenate([turns, inputs - 1 - turns]).T[:, :, None]
    steps = np.arange(inputs + 1)
    weights = ((turns + 1 == steps) * 1.0 - (turns == steps)) * np.tile(shares / 2, 2)[:, None, :, None]
    taken = np.repeat(np.tile(donors, 2), inputs + 1)
    return _Mixtures((turns < steps).reshape(inputs, -1), taken, weights.reshape(-1, len(taken)))


def _representatives(estimates: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A few of these estimates, and weights for them that sum to 1 and come nearest to the mean of them all.

    Each step adds the one that lowers the least-squares error most. A miss that is the same in every row, which is
    along the last axis, does not count, since it can be subtracted.
    """
    misses = estimates - estimates.mean(axis=0)
    misses = (misses - misses.mean(axis=-1, keepdims=True)).reshape(len(estimates), -1)
    products = misses @ misses.T
    products += np.diag(RIDGE * products.diagonal() + 1e-9 * np.mean(estimates**2) + 1e-200)
    chosen = np.empty(0, np.int64)
    for _ in range(count):
        others = np.delete(np.arange(len(estimates)), chosen)
        between = products[np.ix_(chosen, others)]
        fits = np.linalg.solve(products[np.ix_(chosen, chosen)], between)
        gains = (1 - fits.sum(axis=0)) ** 2 / (products[others, others] - np.sum(fits * between, axis=0))
        chosen = np.append(chosen, others[np.argmax(gains > (1 - 1e-6) * gains.max())])
    weights = np.linalg.solve(products[np.ix_(chosen, chosen)], np.ones(count))
    return chosen, weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Explainer:
    path: Path
    background: Background
    layout: Layout

    @cached_property
    def _exact(self) -> list[tuple[float, Callable[[Rows], np.ndarray]]]:
        pairs = zip(self.path.parts(), self.background.averages, strict=True)
        return [(weight, path.contributor(own)) for (weight, path), own in pairs if own.size]

    @cached_property
    def _rest(self) -> Parts:
        pairs = zip(self.path.parts(), self.background.averages, strict=True)
        return [part for part, own in pairs if not own.size and _inputs(self.layout)]

    @cached_property
    def _cost(self) -> float:
        """The nanoseconds of one mixture."""
        return 3 * _inputs(self.layout) + sum(path.cost(self.layout) for _, path in self._rest)

    @property
    def in_every_order(self) -> bool:
        inputs, donors = _inputs(self.layout), len(self.background.stand_ins)
        return inputs <= 3 or 2.0**inputs * donors * self._cost <= EVERY_ORDER

    @property
    def affordable_probes(self) -> int:
        return int(PROBING / (2 * len(self.background.stand_ins) * _inputs(self.layout) * self._cost))

    def chosen_orders(self) -> Orders:
        """Every stand-in's orders are tried on a few rows, and those that best match their mean are kept."""
        inputs, keys, donors = _inputs(self.layout), self.background.keys, self.background.stand_ins
        probes = donors[: np.clip(self.affordable_probes, FEWEST_PROBES, MOST_PROBES)]
        commonest = np.argsort(-self.background.base, kind="stable")[:MOST_CLASSES]

        def tried(span: slice) -> tuple[np.ndarray, np.ndarray]:
            some = np.arange(span.start, span.stop)
            found = self._mixed(probes, _some_orders(keys, some, np.eye(len(some))))
            found = found.reshape(-1, len(some), inputs, len(probes)).swapaxes(0, 1)
            return found[:, commonest], found.mean(axis=3)

        batches = threads.run(tried, threads.spans(len(donors), AT_ONCE // inputs))
        each, means = map(np.concatenate, zip(*batches, strict=True))
        count = int(np.clip(SOME_ORDERS / (inputs * self._cost), FEWEST_ORDERS, MOST_ORDERS)) // 2
        chosen, shares = _representatives(each, min(count, len(donors)))
        bias = np.tensordot(shares, means[chosen], 1) - means.mean(axis=0)
        return Orders(chosen, shares, self._gap(each) - bias)

    def _gap(self, values: np.ndarray) -> np.ndarray:
        """(1 or classes, inputs): how far the stand-ins' average prediction is from the training rows'.

        It is shared equally by the inputs that have any of these (..., inputs, rows) values.
        """
        sizes = np.abs(values).max(axis=-1).reshape(-1, _inputs(self.layout)).max(axis=0)
        used, average = (
            sizes > 1e-9 * sizes.max(),
            _values(self._rest, self.background.stand_ins, self.layout),
        )
        return (average.mean(axis=0) - self.background.sampled_base)[:, None] * used / max(used.sum(), 1)

    @cached_property
    def _sampler(self) -> tuple[_Mixtures, np.ndarray]:
        """The mixtures for every row, and (1 or classes, inputs) to add to what they give."""
        inputs, donors = _inputs(self.layout), self.background.stand_ins
        if not len(donors):
            raise InputError(
                f"This model's contributions would have to be sampled, and that takes at most {MOST_INPUTS} inputs, "
                f"not {inputs:,}. Fit it on fewer columns."
            )
        if self.in_every_order:
            mixtures = _every_order(inputs, len(donors))
            return mixtures, self._gap(self._mixed(donors[:MOST_PROBES], mixtures))
        orders = self.background.orders or self.chosen_orders()
        return _some_orders(self.background.keys, orders.donors, orders.shares[None]), orders.correction

    @property
    def exact(self) -> bool:
        return not self._rest

    def _mixed(self, rows: Rows, mixtures: _Mixtures) -> np.ndarray:
        """(1 or classes, inputs, rows)."""
        donors, count = self.background.stand_ins[mixtures.donors], self.layout.numbers

        def values(span: slice) -> np.ndarray:
            some, size = rows[span], (span.stop - span.start) * len(donors)
            numbers = np.where(mixtures.own[:count, None], some.numbers[:, :, None], donors.numbers[:, None])
            codes = np.where(mixtures.own[count:, None], some.codes[:, :, None], donors.codes[:, None])
            mixed = Rows(
                numbers.reshape(-1, size), codes.reshape(-1, size), np.zeros(size), rows.gappy or donors.gappy
            )
            found = _values(self._rest, mixed, self.layout).reshape(len(some), len(donors), -1)
            return (mixtures.weights @ (found - found[:, :1])).T

        return np.concatenate(
            threads.run(values, threads.spans(len(rows), self.layout.chunk // len(donors))), 2
        )

    def contributions(self, rows: Rows, predictions: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """(inputs, rows), with numeric inputs first. `outputs` is each row's class to explain, or 0 for a number."""
        found = np.zeros((_inputs(self.layout), len(rows)))
        with threads.serial_blas():
            exact, sampler = self._exact, self._sampler if self._rest else None

            def fill(span: slice) -> None:
                for weight, contributor in exact:
                    found[:, span] += weight * contributor(rows[span])
                if sampler is not None:
                    mixtures, correction = sampler
                    every = self._mixed(rows[span], mixtures) + correction[:, :, None]
                    found[:, span] += every[outputs[span], :, np.arange(every.shape[2])].T

            threads.run(fill, threads.spans(len(rows), 32 if self._rest else min(self.layout.chunk, 4096)))
        # Where a bound holds a prediction in, the inputs share the cut in proportion to their size.
        cut = predictions - self.background.base[outputs] - found.sum(axis=0)
        sizes = np.abs(found)
        sizes[:, ~sizes.any(axis=0)] = 1.0
        return found + cut * sizes / sizes.sum(axis=0)
